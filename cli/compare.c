/* nnpool compare: prints the library's findings. */
#include "commands.h"
#include "load.h"

#include <nnpool/axes.h>
#include <nnpool/compare.h>

#include <stdlib.h>
#include <string.h>

enum { REMOVAL_BYTES = 128 };

static bool has_expected_indices(const request *asked) {
    return asked->desc.flags & NNPOOL_INDICES;
}

static bool has_answer(const request *asked) {
    return asked->expected || has_expected_indices(asked);
}

static void report_dialects(report *out, const char *key, uint64_t dialects) {
    report_open_list(out, key);
    int32_t dialect = 0;
    for (int i = 0; nnpool_name_at(NNPOOL_NAME_DIALECT, i, &dialect); i++)
        if (dialects >> dialect & 1)
            report_item(out, nnpool_name(NNPOOL_NAME_DIALECT, dialect));
    report_close_list(out);
}

/* The library names the divisor rule that it replaces, but cannot know that the user set the rule
 * with --include-pad. */
static const char *flags_to_remove(const nnpool_finding *finding, const request *asked,
                                   char text[static REMOVAL_BYTES]) {
    if (!asked->include_pad || finding->desc->divisor_rule == NNPOOL_DIVIDE_PADDED)
        return finding->remove;
    snprintf(text, REMOVAL_BYTES, "%s%s--include-pad", finding->remove,
             *finding->remove ? " " : "");
    return text;
}

static void report_finding(report *out, const nnpool_finding *finding, const request *asked) {
    report_dialects(out, "dialects", finding->dialects);
    if (finding->kind == NNPOOL_FINDING_REFUSAL) {
        report_text(out, "reason", finding->detail);
        return;
    }
    if (finding->kind != NNPOOL_FINDING_GROUP) {
        char removal[REMOVAL_BYTES];
        report_text(out, "add", finding->add);
        report_text(out, "remove", flags_to_remove(finding, asked, removal));
        report_count(out, "skipped", (uint64_t)finding->skipped);
    }
    report_truth(out, "match", finding->flags & NNPOOL_FINDING_MATCHES);
    report_truth(out, "exact", finding->flags & NNPOOL_FINDING_EXACT);
    report_truth(out, "exact_if_ordered", finding->flags & NNPOOL_FINDING_EXACT_IF_ORDERED);
    report_count(out, "compared", (uint64_t)finding->compared);
    report_count(out, "differing", (uint64_t)finding->differing);
    report_real(out, "largest_difference", finding->largest_difference);
    report_text(out, "cause", finding->cause);
    report_text(out, "detail", finding->detail);
}

static void report_findings(report *out, const nnpool_comparison *found, const request *asked) {
    static const char *const keys[] = {[NNPOOL_FINDING_GROUP] = "groups",
                                       [NNPOOL_FINDING_REFUSAL] = "refusals",
                                       [NNPOOL_FINDING_MIX_UP] = "mix_ups",
                                       [NNPOOL_FINDING_CLOSEST] = "closest"};
    int32_t next = 0;
    const nnpool_finding *finding = nnpool_comparison_finding(found, next);
    for (int32_t kind = NNPOOL_FINDING_GROUP; kind < (int32_t)COUNT(keys); kind++) {
        report_open_list(out, keys[kind]);
        for (; finding && finding->kind == kind;
             finding = nnpool_comparison_finding(found, ++next)) {
            report row = report_open_row(out);
            report_finding(&row, finding, asked);
            report_close_row();
        }
        report_close_list(out);
    }
}

static void print_change(const nnpool_finding *finding, const request *asked) {
    char removal[REMOVAL_BYTES];
    const char *removed = flags_to_remove(finding, asked, removal);
    printf("%s", finding->kind == NNPOOL_FINDING_MIX_UP ? "matches" : "closest");
    if (*finding->add)
        printf(" with %s", finding->add);
    if (*removed)
        printf("%s without %s", *finding->add ? " and" : "", removed);
    const bool has_flags = *finding->add || *removed;
    if (finding->skipped)
        printf("%s", has_flags ? ", and a kept last window" : " with a kept last window");
    printf("%s: ", has_flags || finding->skipped ? "" : " as given");
}

static void print_verdict(const nnpool_finding *finding, bool expects) {
    if (finding->kind == NNPOOL_FINDING_REFUSAL)
        printf("refused: %s", finding->detail);
    else if (finding->differing && finding->largest_difference == 0)
        printf("%lld of %lld indices differ; %s: %s", (long long)finding->differing,
               (long long)finding->compared, finding->cause, finding->detail);
    else if (finding->differing)
        printf("%lld of %lld outputs differ, by at most %g; %s: %s", (long long)finding->differing,
               (long long)finding->compared, finding->largest_difference, finding->cause,
               finding->detail);
    else if (!(finding->flags & NNPOOL_FINDING_MATCHES))
        printf("%s: %s", finding->cause, finding->detail);
    else if (finding->flags & NNPOOL_FINDING_EXACT)
        printf("%s", expects ? "the same bits" : "the result that the others are compared with");
    else
        printf("within the bound for floats, and at most %g apart", finding->largest_difference);
}

static void print_finding(const nnpool_finding *finding, const request *asked) {
    const bool expects = has_answer(asked);
    printf("\n\n");
    if (finding->kind == NNPOOL_FINDING_MIX_UP || finding->kind == NNPOOL_FINDING_CLOSEST)
        print_change(finding, asked);
    report names = {0};
    report_dialects(&names, NULL, finding->dialects);
    printf("\n  ");
    print_verdict(finding, expects);
    const nnpool_desc *desc = finding->desc;
    if (expects && finding->compared && desc->dtype == NNPOOL_F32 && desc->op == NNPOOL_AVG)
        printf("\n  --ordered %s the exact bits",
               finding->flags & NNPOOL_FINDING_EXACT_IF_ORDERED ? "gives" : "does not give");
    if (finding->skipped)
        printf(
            "\n  but for a kept last window: it starts beyond the input, so nnpool drops it, and "
            "its %lld outputs are not compared",
            (long long)finding->skipped);
}

static void print_findings(const nnpool_comparison *found, const request *asked) {
    int32_t last_kind = 0;
    for (int32_t i = 0; nnpool_comparison_finding(found, i); i++) {
        print_finding(nnpool_comparison_finding(found, i), asked);
        last_kind = nnpool_comparison_finding(found, i)->kind;
    }
    const char *cause = nnpool_comparison_finding(found, 0)->cause;
    const bool is_a_riddle = strcmp(cause, "shape") == 0 || strcmp(cause, "unknown") == 0;
    if (has_answer(asked) && is_a_riddle && last_kind < NNPOOL_FINDING_MIX_UP)
        printf("\n\nNo usual mix-up gives that output. Check --layout, --window and --stride.");
}

/* Printing just "none" would hide that all the outputs which nnpool does compute match. */
static void report_matches(report *out, const nnpool_comparison *found) {
    if (!out->json && strcmp(nnpool_comparison_finding(found, 0)->cause, "kept last window") == 0)
        report_text(out, "matches", "none, because of a kept last window");
    else
        report_dialects(out, "matches", nnpool_comparison_matches(found));
}

static bool print_comparison(const nnpool_comparison *found, const job *work, const tensor *answer,
                             const request *asked, failure *why) {
    report out = {.json = asked->json};
    job_report_problem(work, &out);
    if (has_answer(asked))
        report_sizes(&out, "expected_shape", answer->shape, answer->rank);
    if (has_answer(asked) || asked->json)
        report_matches(&out, found);
    if (asked->json)
        report_findings(&out, found, asked);
    else
        print_findings(found, asked);
    return report_finish(&out, why);
}

static bool compare(const job *work, const tensor *expected, const request *asked, failure *why) {
    nnpool_desc desc = work->desc;
    desc.dialect = asked->desc.dialect;
    nnpool_compare_args args = {
        .struct_size = sizeof args,
        .threads = asked->threads,
        .input = work->input.data,
        .input_bytes = work->input.bytes,
        .indices = work->indices.data,
        .indices_bytes = work->indices.bytes,
        .expected = expected->data,
        .expected_bytes = expected->bytes,
    };
    const tensor *answer = asked->expected ? expected : &work->indices;
    if (has_answer(asked))
        nnpool_map_axes(answer->axes, answer->shape, full_axes(&desc), 1, args.expected_shape);
    nnpool_comparison *found = NULL;
    nnpool_error error;
    if (nnpool_compare(&found, &desc, &asked->options, &args, &error) != NNPOOL_OK)
        return job_refused(work, asked, &error, why);
    bool printed = print_comparison(found, work, answer, asked, why);
    bool passes = !asked->check || nnpool_comparison_matches(found);
    nnpool_comparison_destroy(found);
    return printed && (passes || FAIL(why, STATUS_NO_MATCH, "no dialect matches"));
}

bool command_compare(const request *asked, failure *why) {
    /* If the chosen dialect refuses, that is a finding and not a failure. */
    request plain = *asked;
    plain.desc.dialect = NNPOOL_DIALECT_DEFAULT;
    job work = {0};
    tensor expected = {0};
    bool done =
        load_job(&work, &plain, why) &&
        (!asked->expected || load_expected(&work, asked, &expected, why)) &&
        (!has_expected_indices(asked) || load_expected_indices(&work, asked, &expected, why)) &&
        compare(&work, &expected, asked, why);
    free(expected.data);
    job_free(&work);
    return done;
}

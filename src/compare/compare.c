/* The comparison of dialects: checks the question, runs the trials, and collects the findings. */
#include <stdio.h>
#include <stdlib.h>

#include "base/float_modes.h"
#include "base/structs.h"
#include "compare/parts.h"
#include "problem/dialect.h"

/* A change of geometry must get one output in this many right, as fewer may be chance. */
enum { CHANCE_MATCH = 10 };

/* A finding with what it points to. */
struct entry {
    nnpool_finding finding;
    struct variant variant;
    struct cause cause;
    bool by_mistake; /* The cause accounts for every expected value. */
};

struct nnpool_comparison {
    uint64_t matches;
    int32_t count;
    struct entry entries[MAX_DIALECTS + MAX_MIX_UPS];
};

static nnpool_status check_expected(const struct question *question, nnpool_error *error) {
    const nnpool_compare_args *args = &question->args;
    uint64_t count = 1;
    for (int i = 0; i < NNPOOL_MAX_RANK; i++) {
        const int64_t size = args->expected_shape[i];
        if (i >= question->desc.rank ? size != 0 : size < 0)
            return INVALID("expected_shape", "has a negative size, or one beyond the rank");
        if (i < question->desc.rank && __builtin_mul_overflow(count, (uint64_t)size, &count))
            return INVALID("expected_shape", "overflows");
    }
    const size_t element = (size_t)dtype_bytes(question->desc.dtype);
    if (args->expected && count > args->expected_bytes / element)
        return INVALID("expected_bytes", "is less than the shape needs");
    if ((uintptr_t)args->expected % element)
        return INVALID("expected", "is not aligned to its type");
    if (!compares_indices(&question->desc))
        return NNPOOL_OK;
    if (!args->indices || (uintptr_t)args->indices % _Alignof(int64_t))
        return INVALID("indices", "is NULL, or not aligned to its type");
    return count > args->indices_bytes / sizeof *args->indices
               ? INVALID("indices_bytes", "is less than the shape needs")
               : NNPOOL_OK;
}

static nnpool_status check_question(struct question *question, const nnpool_desc *desc,
                                    const nnpool_compare_args *args, nnpool_error *error) {
    if (!desc || !args)
        return INVALID(desc ? "args" : "desc", "is NULL");
    TRY(nnpool_adopt_struct(&question->desc, sizeof question->desc, desc, error));
    TRY(nnpool_adopt_struct(&question->args, sizeof question->args, args, error));
    question->desc.struct_size = sizeof question->desc;
    nnpool_desc plain = question->desc;
    if (!nnpool_is_dialect(plain.dialect))
        return INVALID("dialect", "is not a known dialect");
    if (plain.flags & (NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES))
        return UNSUPPORTED("flags", "only dense tensors can be compared");
    if (is_plain_integer(plain.dtype))
        return UNSUPPORTED("dtype", "the dialects have no s32, s64 or bool; convert to f64");
    int64_t shape[NNPOOL_MAX_RANK];
    plain.dialect = NNPOOL_DIALECT_DEFAULT;
    TRY(nnpool_output_shape(&plain, shape, error));
    return expects(question) ? check_expected(question, error) : NNPOOL_OK;
}

/* Whether the change needs a cause of its own, because the command's flags alone do not explain
 * it. */
static bool is_named(const struct variant *variant) {
    return variant->keeps_last || variant->fixes_windows;
}

/* Names the change under which the expected output matches. */
static void blame_change(struct cause *cause, const struct variant *variant) {
    if (variant->keeps_last)
        nnpool_conclude(cause, "kept last window",
                        "the expected output has a last window that starts beyond the input");
    else if (variant->fixes_windows)
        nnpool_conclude(cause, "fixed window",
                        "one window and stride took the place of adaptive ones");
    else
        nnpool_conclude(cause, "geometry", "other geometry gives the expected output");
}

/* Leaves `mistake` alone if there is none. */
static nnpool_status find_mistake(struct cause *mistake, struct trial *trial,
                                  const struct question *question, nnpool_error *error) {
    if (!trial->reference || trial->value_dialects || trial->desc.op == NNPOOL_UNPOOL)
        return NNPOOL_OK;
    if (!is_integer(trial->desc.dtype))
        return nnpool_find_float_mistake(mistake, trial, question, error);
    TRY(nnpool_trial_find_exact(trial, question, error));
    nnpool_find_integer_mistake(mistake, trial);
    return NNPOOL_OK;
}

static void set_score(nnpool_finding *finding, const struct trial *trial,
                      const struct score *score) {
    finding->compared = trial->outputs;
    finding->differing = score->differing;
    finding->largest_difference = score->largest;
    finding->flags = (score->differing ? 0 : NNPOOL_FINDING_MATCHES) |
                     (score->unequal || score->differing ? 0 : NNPOOL_FINDING_EXACT) |
                     (trial->exact_if_ordered ? NNPOOL_FINDING_EXACT_IF_ORDERED : 0);
}

static nnpool_status describe(struct entry *entry, const struct question *question,
                              const struct variant *variant, struct trial *trial,
                              const struct group *group, const struct cause *mistake,
                              nnpool_error *error) {
    *entry = (struct entry){
        .finding = {.kind = NNPOOL_FINDING_GROUP, .dialects = group->dialects},
        .variant = *variant,
        .cause = {.name = ""},
    };
    if (!group->output) {
        entry->finding.kind = NNPOOL_FINDING_REFUSAL;
        snprintf(entry->cause.detail, sizeof entry->cause.detail, "%s: %s", group->refusal.field,
                 group->refusal.reason);
        return NNPOOL_OK;
    }
    if (!is_scored(trial)) {
        nnpool_conclude(&entry->cause, "shape", "the expected output has another shape");
        return NNPOOL_OK;
    }
    set_score(&entry->finding, trial, &group->score);
    if (variant->keeps_last)
        entry->finding.skipped =
            elements_in(question->args.expected_shape, trial->desc.rank) - trial->outputs;
    if (group->score.differing == 0)
        return NNPOOL_OK;
    if (mistake->name) {
        entry->cause = *mistake;
        entry->by_mistake = true;
        return NNPOOL_OK;
    }
    if (group->score.wrong_values == 0) {
        nnpool_find_index_cause(&entry->cause, trial, group, question->args.input);
        return NNPOOL_OK;
    }
    if (is_integer(trial->desc.dtype) && trial->desc.op != NNPOOL_UNPOOL)
        TRY(nnpool_trial_find_exact(trial, question, error));
    nnpool_find_cause(&entry->cause, trial, group);
    return NNPOOL_OK;
}

static nnpool_status compare_as_given(nnpool_comparison *found, const struct question *question,
                                      const struct variant *given, nnpool_error *error) {
    struct trial trial = {0};
    struct cause mistake = {0};
    nnpool_status status = nnpool_trial_run(&trial, question, given, error);
    if (status == NNPOOL_OK)
        status = find_mistake(&mistake, &trial, question, error);
    for (int i = 0; i < trial.count && status == NNPOOL_OK; i++)
        status = describe(&found->entries[found->count++], question, given, &trial,
                          &trial.groups[i], &mistake, error);
    found->matches = trial.reference_dialects;
    nnpool_trial_free(&trial);
    return status;
}

static bool comes_closer(const struct trial *trial, bool by_mistake, const struct entry *than) {
    const struct score *score = &trial->groups[0].score;
    const int64_t right = trial->outputs - score->differing;
    if (by_mistake != than->by_mistake)
        return by_mistake && right > 0;
    if (right == 0 || (!by_mistake && right < trial->outputs / CHANCE_MATCH))
        return false;
    const struct score other = {.differing = than->finding.differing,
                                .largest = than->finding.largest_difference};
    /* If a mistake accounts for both candidates, keep the earlier one, which has no more
     * changes. */
    return !by_mistake && (than->finding.compared == 0 || is_nearer(score, &other));
}

/* Adds a finding if the variant matches, and otherwise keeps `closest` up to date. */
static nnpool_status try_mix_up(nnpool_comparison *found, struct entry *closest,
                                const struct question *question, const struct variant *variant,
                                nnpool_error *error) {
    struct trial trial = {0};
    nnpool_error refusal;
    struct cause mistake = {0};
    nnpool_status status = nnpool_trial_run(&trial, question, variant, &refusal);
    if (status == NNPOOL_OK && !closest->by_mistake)
        status = find_mistake(&mistake, &trial, question, &refusal);
    if (status == NNPOOL_OK && trial.reference_dialects) {
        struct entry *entry = &found->entries[found->count++];
        status = describe(entry, question, variant, &trial, &trial.groups[0], &mistake, &refusal);
        entry->finding.kind = NNPOOL_FINDING_MIX_UP;
        if (is_named(variant))
            blame_change(&entry->cause, variant);
    } else if (status == NNPOOL_OK && comes_closer(&trial, mistake.name != NULL, closest)) {
        status = describe(closest, question, variant, &trial, &trial.groups[0], &mistake, &refusal);
    }
    nnpool_trial_free(&trial);
    /* A variant that is refused is no error: it just does not match. */
    return status == NNPOOL_NO_MEMORY ? out_of_memory(error) : NNPOOL_OK;
}

/* Pairs of changes are tried only if no single change or mistake gives the expected output. */
static nnpool_status search_mix_ups(nnpool_comparison *found, const struct question *question,
                                    const nnpool_desc *given, nnpool_error *error) {
    const int32_t as_given = found->count;
    struct entry closest = found->entries[0];
    struct variant variants[MAX_MIX_UPS];
    const int most_changes = closest.by_mistake ? 1 : MOST_CHANGES;
    for (int changes = 1; changes <= most_changes && found->count == as_given; changes++) {
        const int count = nnpool_list_mix_ups(given, changes, variants);
        for (int i = 0; i < count; i++)
            if (nnpool_variant_fits(&variants[i], question->args.expected_shape))
                TRY(try_mix_up(found, &closest, question, &variants[i], error));
    }
    for (int i = 0; i < as_given && found->count > as_given; i++) {
        const struct variant *change = &found->entries[as_given].variant;
        const nnpool_finding *finding = &found->entries[i].finding;
        const bool is_affected =
            finding->compared || (finding->kind == NNPOOL_FINDING_GROUP && is_named(change));
        if (is_affected && !found->entries[i].by_mistake)
            blame_change(&found->entries[i].cause, change);
    }
    if (found->count == as_given && closest.finding.differing < closest.finding.compared) {
        closest.finding.kind = NNPOOL_FINDING_CLOSEST;
        found->entries[found->count++] = closest;
    }
    return NNPOOL_OK;
}

static void publish(struct entry *entry) {
    nnpool_finding *finding = &entry->finding;
    entry->variant.desc.dialect = __builtin_ctzll(finding->dialects);
    finding->struct_size = sizeof *finding;
    finding->cause = entry->cause.name;
    finding->detail = entry->cause.detail;
    finding->add = entry->variant.add;
    finding->remove = entry->variant.remove;
    finding->desc = &entry->variant.desc;
}

static nnpool_status answer(nnpool_comparison *found, const struct question *question,
                            nnpool_error *error) {
    struct variant given = {.desc = question->desc};
    given.desc.dialect = NNPOOL_DIALECT_DEFAULT;
    TRY(compare_as_given(found, question, &given, error));
    if (!found->matches)
        TRY(search_mix_ups(found, question, &given.desc, error));
    if (!expects(question))
        found->matches = 0;
    for (int i = 0; i < found->count; i++)
        publish(&found->entries[i]);
    return NNPOOL_OK;
}

nnpool_status nnpool_compare(nnpool_comparison **comparison, const nnpool_desc *desc,
                             const nnpool_options *options, const nnpool_compare_args *args,
                             nnpool_error *error) {
    if (!comparison)
        return INVALID("comparison", "is NULL");
    struct question question = {.options = options};
    TRY(check_question(&question, desc, args, error));
    nnpool_comparison *found = calloc(1, sizeof *found);
    if (!found)
        return out_of_memory(error);
    const uint32_t callers_modes = enter_default_float_modes();
    const nnpool_status status = answer(found, &question, error);
    restore_float_modes(callers_modes);
    if (status == NNPOOL_OK)
        *comparison = found;
    else
        free(found);
    return status;
}

const nnpool_finding *nnpool_comparison_finding(const nnpool_comparison *comparison,
                                                int32_t index) {
    const bool exists = comparison && index >= 0 && index < comparison->count;
    return exists ? &comparison->entries[index].finding : NULL;
}

uint64_t nnpool_comparison_matches(const nnpool_comparison *comparison) {
    return comparison ? comparison->matches : 0;
}

void nnpool_comparison_destroy(nnpool_comparison *comparison) { free(comparison); }

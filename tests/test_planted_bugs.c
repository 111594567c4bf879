/* The kernel runner must catch each of these broken kernels, and for the right reason. */
#include "draw.h"
#include "support.h"
#include "trial.h"

#include <math.h>

enum { PROBLEMS = 300 };

static unsigned char *input_of(const trial *t) { return (unsigned char *)t->buffers.input; }

static unsigned char *output_of(const trial *t) { return t->buffers.output; }

static nnpool_status pool_as(const trial *t, const reference_problem *problem) {
    reference_pool(problem, t->buffers.input, t->buffers.output);
    return NNPOOL_OK;
}

/* ---- Wrong values ---- */

static nnpool_status wrong_tie_rule(const trial *t, int32_t part, int32_t parts) {
    if (t->desc.dialect != NNPOOL_DIALECT_TFLITE || t->desc.dtype == NNPOOL_F32 || parts > 1 ||
        t->desc.op != NNPOOL_AVG)
        return run_library(t, part, parts);
    reference_problem other = t->problem;
    other.desc.dialect = NNPOOL_DIALECT_DEFAULT;
    return pool_as(t, &other);
}

static nnpool_status dropped_channel_tail(const trial *t, int32_t part, int32_t parts) {
    reference_problem fewer = t->problem;
    int64_t channels = fewer.output.shape[fewer.channel];
    if (channels < 32 || channels % 32 != 1)
        return run_library(t, part, parts);
    fewer.output.shape[fewer.channel]--;
    fewer.output.elements -= fewer.output.elements / channels;
    return pool_as(t, &fewer);
}

typedef double output_edit(const trial *t, int64_t element, double value);

static nnpool_status run_and_edit(const trial *t, int32_t part, int32_t parts, output_edit *edit) {
    nnpool_status status = run_library(t, part, parts);
    for (int64_t i = 0; parts == 1 && i < t->problem.output.elements; i++) {
        int64_t at = element_offset(&t->problem, &t->problem.output, i);
        double value = reference_load(t->desc.dtype, t->buffers.output, at);
        double edited = edit(t, i, value);
        if (edited < value || edited > value || isnan(edited) != isnan(value))
            reference_store(t->desc.dtype, t->buffers.output, at, edited);
    }
    return status;
}

static double drop_nan(const trial *t, int64_t element, double value) {
    (void)element;
    return t->desc.op == NNPOOL_MAX && isnan(value) ? 1 : value;
}

static double let_padding_win(const trial *t, int64_t element, double value) {
    bool padded_corner = element == 0 && t->problem.axis[0].pad_before > 0;
    return t->desc.op == NNPOOL_MAX && padded_corner && value < 0 ? 0 : value;
}

static double blur_average(const trial *t, int64_t element, double value) {
    bool float_average = t->desc.op == NNPOOL_AVG && t->desc.dtype == NNPOOL_F32;
    return float_average && element == 0 ? value * (1 + 2e-5) : value;
}

static nnpool_status lost_nan(const trial *t, int32_t part, int32_t parts) {
    return run_and_edit(t, part, parts, drop_nan);
}

static nnpool_status padding_wins_max(const trial *t, int32_t part, int32_t parts) {
    return run_and_edit(t, part, parts, let_padding_win);
}

static nnpool_status inaccurate_average(const trial *t, int32_t part, int32_t parts) {
    return run_and_edit(t, part, parts, blur_average);
}

/* ---- Wrong addresses ---- */

static nnpool_status run_and_read(const trial *t, int32_t part, int32_t parts,
                                  const volatile unsigned char *byte) {
    (void)*byte;
    return run_library(t, part, parts);
}

static nnpool_status run_and_write(const trial *t, int32_t part, int32_t parts,
                                   unsigned char *byte) {
    nnpool_status status = run_library(t, part, parts);
    ++*byte;
    return status;
}

static nnpool_status reads_before_input(const trial *t, int32_t part, int32_t parts) {
    return run_and_read(t, part, parts, input_of(t) - 1);
}

static nnpool_status reads_after_input(const trial *t, int32_t part, int32_t parts) {
    return run_and_read(t, part, parts, input_of(t) + t->buffers.input_bytes);
}

static nnpool_status reads_after_output(const trial *t, int32_t part, int32_t parts) {
    return run_and_read(t, part, parts, output_of(t) + t->buffers.output_bytes);
}

static nnpool_status writes_before_output(const trial *t, int32_t part, int32_t parts) {
    return run_and_write(t, part, parts, output_of(t) - 1);
}

static nnpool_status writes_after_output(const trial *t, int32_t part, int32_t parts) {
    return run_and_write(t, part, parts, output_of(t) + t->buffers.output_bytes);
}

static nnpool_status writes_after_workspace(const trial *t, int32_t part, int32_t parts) {
    unsigned char *workspace = t->buffers.workspace;
    return run_and_write(t, part, parts, workspace + t->buffers.workspace_bytes);
}

static nnpool_status writes_to_input(const trial *t, int32_t part, int32_t parts) {
    return run_and_write(t, part, parts, input_of(t));
}

static nnpool_status writes_into_gap(const trial *t, int32_t part, int32_t parts) {
    const reference_tensor *output = &t->problem.output;
    int64_t length = row_length(&t->problem, output);
    bool gap_after_row = output->elements > length;
    for (int i = 0; i < t->desc.rank - 1; i++)
        gap_after_row &= output->strides[i] > length;
    if (!gap_after_row)
        return run_library(t, part, parts);
    return run_and_write(t, part, parts, output_of(t) + (length * t->problem.element_bytes));
}

/* ---- Wrong shares ---- */

static nnpool_status every_part_does_all(const trial *t, int32_t part, int32_t parts) {
    (void)part;
    (void)parts;
    return run_library(t, 0, 1);
}

static nnpool_status last_part_does_nothing(const trial *t, int32_t part, int32_t parts) {
    return part > 0 && part == parts - 1 ? NNPOOL_OK : run_library(t, part, parts);
}

/* ---- The tests ---- */

typedef struct planted_bug {
    const char *name;
    trial_subject *subject;
    verdict verdict;
} planted_bug;

static planted_bug bugs[] = {
    {"wrong tie rule", wrong_tie_rule, WRONG_VALUE},
    {"dropped channel tail", dropped_channel_tail, WRONG_VALUE},
    {"lost NaN", lost_nan, WRONG_VALUE},
    {"padding wins a max", padding_wins_max, WRONG_VALUE},
    {"inaccurate average", inaccurate_average, WRONG_VALUE},
    {"reads before the input", reads_before_input, FAULTED},
    {"reads after the input", reads_after_input, FAULTED},
    {"reads after the output", reads_after_output, FAULTED},
    {"writes before the output", writes_before_output, STRAY_WRITE},
    {"writes after the output", writes_after_output, STRAY_WRITE},
    {"writes after the workspace", writes_after_workspace, STRAY_WRITE},
    {"writes to the input", writes_to_input, STRAY_WRITE},
    {"writes into a gap", writes_into_gap, STRAY_WRITE},
    {"every part does all", every_part_does_all, PARTS_OVERLAP},
    {"last part does nothing", last_part_does_nothing, BITS_DIFFER},
};

static void is_caught_and_its_seed_repeats_it(void **state) {
    const planted_bug *bug = *state;
    trial t = {.seed = 1, .subject = bug->subject};
    run_trials(&t, PROBLEMS);
    assert_int_equal(t.verdict, bug->verdict);

    trial repeat = {.seed = t.seed, .subject = bug->subject};
    assert_int_equal(run_trials(&repeat, 1), 0);
    assert_int_equal(repeat.verdict, bug->verdict);
}

static void the_library_passes_the_same_problems(void **state) {
    (void)state;
    trial t = {.seed = 1, .subject = run_library};
    assert_int_equal(run_trials(&t, PROBLEMS), PROBLEMS);
}

int main(void) {
    struct CMUnitTest tests[1 + COUNT_OF(bugs)] = {
        cmocka_unit_test(the_library_passes_the_same_problems),
    };
    for (int i = 0; i < COUNT_OF(bugs); i++)
        tests[1 + i] = (struct CMUnitTest){
            .name = bugs[i].name,
            .test_func = is_caught_and_its_seed_repeats_it,
            .initial_state = &bugs[i],
        };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

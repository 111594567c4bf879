/* The kernel runner must catch each of these broken kernels, and for the right reason. */
#include "draw.h"
#include "support.h"
#include "trial.h"

#include <float.h>
#include <math.h>

enum { PROBLEMS = 1000 };

static unsigned char *input_of(const trial *t) { return (unsigned char *)t->buffers.input; }

static unsigned char *output_of(const trial *t) { return t->buffers.output; }

static nnpool_status pool_as(const trial *t, const reference_problem *problem) {
    reference_pool(problem, t->buffers.input, t->buffers.output);
    return NNPOOL_OK;
}

/* ---- Wrong values ---- */

static nnpool_status wrong_tie_rule(const trial *t, int32_t part, int32_t parts) {
    if (t->desc.dialect != NNPOOL_DIALECT_TFLITE || reference_is_float(t->desc.dtype) ||
        parts > 1 || t->desc.op != NNPOOL_AVG)
        return run_library(t, part, parts);
    reference_problem other = t->problem;
    other.desc.dialect = NNPOOL_DIALECT_DEFAULT;
    return pool_as(t, &other);
}

static nnpool_status dropped_channel_tail(const trial *t, int32_t part, int32_t parts) {
    reference_problem fewer = t->problem;
    int64_t channels = fewer.output.shape[fewer.channel];
    if (channels < 32 || channels % 32 != 1 || t->desc.op == NNPOOL_UNPOOL)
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
    bool float_average = t->desc.op == NNPOOL_AVG && t->desc.dtype == NNPOOL_F32 &&
                         !(t->desc.flags & NNPOOL_ORDERED);
    return float_average && element == 0 ? value * (1 + 2e-5) : value;
}

static double nudge_ordered(const trial *t, int64_t element, double value) {
    bool ordered =
        t->desc.op == NNPOOL_AVG && t->desc.dtype == NNPOOL_F32 && (t->desc.flags & NNPOOL_ORDERED);
    return ordered && element == 0 ? nextafterf((float)value, 0) : value;
}

static double blur_rms(const trial *t, int64_t element, double value) {
    return t->desc.op == NNPOOL_RMS && element == 0 ? value * (1 + 2e-5) : value;
}

static double unpool_to_code_zero(const trial *t, int64_t element, double value) {
    (void)element;
    return t->desc.op == NNPOOL_UNPOOL && value == t->desc.input_quant.zero_point ? 0 : value;
}

static nnpool_status ordered_one_ulp_off(const trial *t, int32_t part, int32_t parts) {
    return run_and_edit(t, part, parts, nudge_ordered);
}

static nnpool_status inaccurate_rms(const trial *t, int32_t part, int32_t parts) {
    return run_and_edit(t, part, parts, blur_rms);
}

static nnpool_status unpool_ignores_zero_point(const trial *t, int32_t part, int32_t parts) {
    return run_and_edit(t, part, parts, unpool_to_code_zero);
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

/* ---- Wrong indices ---- */

static bool writes_indices(const trial *t) {
    return (t->desc.flags & NNPOOL_INDICES) && t->buffers.indices_bytes > 0;
}

/* Takes the indices from a copy of the input in which `edit` has changed each element. */
static nnpool_status index_edited_input(const trial *t, int32_t part, int32_t parts,
                                        output_edit *edit) {
    nnpool_status status = run_library(t, part, parts);
    if (!writes_indices(t) || parts > 1)
        return status;
    reference_problem doubles = t->problem;
    doubles.desc.dtype = NNPOOL_F64;
    size_t count = t->problem.input.bytes / t->problem.element_bytes;
    double *input = test_malloc(count * sizeof *input);
    for (size_t i = 0; i < count; i++)
        input[i] = edit(t, (int64_t)i, reference_load(t->desc.dtype, t->buffers.input, (int64_t)i));
    reference_indices(&doubles, input, t->buffers.indices);
    test_free(input);
    return status;
}

static double best_value(const trial *t) { return t->desc.op == NNPOOL_MAX ? INFINITY : -INFINITY; }

static double favour_later(const trial *t, int64_t element, double value) {
    return reference_is_float(t->desc.dtype)
               ? value
               : value + copysign(1e-7 * (double)element, best_value(t));
}

static double favour_first_nan(const trial *t, int64_t element, double value) {
    (void)element;
    return isnan(value) ? best_value(t) : value;
}

static double favour_positive_zero(const trial *t, int64_t element, double value) {
    (void)t, (void)element;
    return value == 0 && signbit(value) ? -DBL_TRUE_MIN : value;
}

static nnpool_status last_tie_wins(const trial *t, int32_t part, int32_t parts) {
    return index_edited_input(t, part, parts, favour_later);
}

static nnpool_status first_nan_wins(const trial *t, int32_t part, int32_t parts) {
    return index_edited_input(t, part, parts, favour_first_nan);
}

static nnpool_status zeros_are_ordered(const trial *t, int32_t part, int32_t parts) {
    return index_edited_input(t, part, parts, favour_positive_zero);
}

static nnpool_status torch_indexes_the_tensor(const trial *t, int32_t part, int32_t parts) {
    nnpool_status status = run_library(t, part, parts);
    reference_problem other = t->problem;
    other.desc.dialect = NNPOOL_DIALECT_DEFAULT;
    if (writes_indices(t) && parts == 1)
        reference_indices(&other, t->buffers.input, t->buffers.indices);
    return status;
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

static unsigned char *end_of_indices(const trial *t) {
    return (unsigned char *)t->buffers.indices + t->buffers.indices_bytes;
}

static nnpool_status writes_after_indices(const trial *t, int32_t part, int32_t parts) {
    return writes_indices(t) ? run_and_write(t, part, parts, end_of_indices(t))
                             : run_library(t, part, parts);
}

static nnpool_status reads_after_indices(const trial *t, int32_t part, int32_t parts) {
    return t->desc.op == NNPOOL_UNPOOL ? run_and_read(t, part, parts, end_of_indices(t))
                                       : run_library(t, part, parts);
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

static nnpool_status every_part_writes_all_indices(const trial *t, int32_t part, int32_t parts) {
    if (writes_indices(t))
        reference_indices(&t->problem, t->buffers.input, t->buffers.indices);
    return run_library(t, part, parts);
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
    {"ordered average one ulp off", ordered_one_ulp_off, WRONG_VALUE},
    {"inaccurate rms", inaccurate_rms, WRONG_VALUE},
    {"unpool ignores the zero point", unpool_ignores_zero_point, WRONG_VALUE},
    {"last of equal extremes wins", last_tie_wins, WRONG_INDEX},
    {"first NaN wins", first_nan_wins, WRONG_INDEX},
    {"+0 beats -0", zeros_are_ordered, WRONG_INDEX},
    {"torch indexes the whole tensor", torch_indexes_the_tensor, WRONG_INDEX},
    {"reads after the indices", reads_after_indices, FAULTED},
    {"writes after the indices", writes_after_indices, STRAY_WRITE},
    {"every part writes all indices", every_part_writes_all_indices, PARTS_OVERLAP},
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

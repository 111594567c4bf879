/* Which problems may run in place, and how such a call is shared out. The kernel runner checks the
 * results. */
#include "draw.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 4096 };

/* Whether any tap of the output at `index` lies on an element that is already written. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each dimension. */
static bool reads_written(const reference_problem *p, const int64_t *index, const bool *written,
                          int dimension, int64_t offset) {
    if (dimension == p->desc.rank)
        return written[offset];
    int axis = dimension - p->first_spatial;
    bool spatial = axis >= 0 && axis < p->axes;
    reference_span span = spatial ? reference_window(&p->axis[axis], index[dimension])
                                  : (reference_span){index[dimension], 1};
    for (int64_t tap = 0; tap < span.taps; tap++) {
        int64_t at = span.start + (spatial ? tap * p->axis[axis].dilation : 0);
        if (at >= 0 && at < p->input.shape[dimension] &&
            reads_written(p, index, written, dimension + 1,
                          offset + (at * p->input.strides[dimension])))
            return true;
    }
    return false;
}

static bool safe_by_brute_force(const reference_problem *p) {
    bool written[MOST_BYTES] = {0};
    for (int64_t element = 0; element < p->output.elements; element++) {
        int64_t index[NNPOOL_MAX_RANK] = {0};
        int64_t rest = element;
        for (int i = p->desc.rank - 1; i >= 0; rest /= p->output.shape[i--])
            index[i] = rest % p->output.shape[i];
        if (reads_written(p, index, written, 0, 0))
            return false;
        written[element_offset(p, &p->output, element)] = true;
    }
    return true;
}

static bool is_dense_and_undilated(const reference_problem *p) {
    bool plain = !(p->desc.flags & (NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES));
    for (int i = 0; i < p->axes; i++)
        plain &= p->axis[i].dilation == 1;
    return plain && p->output.bytes <= p->input.bytes;
}

static void the_rule_is_safe_and_exact_for_dense_tensors(void **state) {
    (void)state;
    rng random = {1};
    int answers[2] = {0};
    for (int i = 0; i < 100000; i++) {
        nnpool_desc desc = draw_problem(&random);
        reference_problem p;
        if (desc.op == NNPOOL_UNPOOL || reference_resolve(&desc, &p) || !p.output.bytes ||
            p.input.bytes > MOST_BYTES || p.output.bytes > MOST_BYTES ||
            reference_cost(&p) > 4 * MOST_BYTES)
            continue;
        nnpool_plan plan = plan_for(&desc, NULL);
        bool allowed = nnpool_plan_in_place(&plan);
        if (allowed || is_dense_and_undilated(&p))
            assert_int_equal(allowed, safe_by_brute_force(&p));
        answers[allowed]++;
    }
    assert_true(answers[false] > 1000 && answers[true] > 1000);
}

static void never_called(void *context, int32_t count, nnpool_task *task, void *argument) {
    (void)context, (void)count, (void)task, (void)argument;
    fail_msg("parallel_for was called");
}

static void a_call_in_place_is_one_part(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_S8, NNPOOL_NHWC, 32, 128, 128), 3, 2);
    nnpool_plan plan = plan_for(&desc, NULL);
    assert_true(nnpool_plan_parts(&plan, 4) > 1);
    job work = job_new(&desc);
    job_prepare(&work, &plan, 4);
    nnpool_buffers b = work.buffers;
    b.input = b.output = malloc(b.input_bytes);
    assert_non_null(b.output);
    memcpy(b.output, work.input, b.input_bytes);

    nnpool_error error;
    assert_int_equal(nnpool_run_part(&plan, &b, 0, 2, &error), NNPOOL_INVALID);
    assert_string_equal(error.field, "parts");
    assert_memory_equal(b.output, work.input, b.input_bytes);

    assert_int_equal(nnpool_run_parallel(&plan, &b, 4, never_called, NULL, NULL), NNPOOL_OK);
    memcpy(work.buffers.output, b.output, b.output_bytes);
    assert_output_right(&work, &plan);
    free(b.output);
    job_free(&work);
}

static void an_unsafe_problem_is_refused_untouched(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 1, 3, 3), 3, 1);
    const uint8_t before[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    uint8_t pixels[9];
    memcpy(pixels, before, sizeof pixels);
    nnpool_error error;
    assert_int_equal(nnpool_pool(&desc, pixels, 9, pixels, 9, &error), NNPOOL_INVALID);
    assert_string_equal(error.field, "output");
    assert_memory_equal(pixels, before, sizeof pixels);
    assert_false(nnpool_plan_in_place(NULL));
}

/* This dialect rounds the channels after the last block of 16 in a second pass. */
static void a_second_pass_still_finds_its_input(void **state) {
    (void)state;
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        nnpool_desc desc = with_window(image(NNPOOL_S8, layout, 21, 6, 6), 3, 2);
        desc.shape[0] = 3;
        desc.op = NNPOOL_AVG;
        desc.dialect = NNPOOL_DIALECT_TFLITE_MEAN_KEEPDIMS;
        nnpool_plan plan = plan_for(&desc, NULL);
        job work = job_new(&desc);
        job_run(&work, &plan);
        nnpool_buffers b = work.buffers;
        b.output = work.input;
        assert_int_equal(nnpool_run(&plan, &b, NULL), NNPOOL_OK);
        assert_memory_equal(work.input, work.buffers.output, b.output_bytes);
        job_free(&work);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rule_is_safe_and_exact_for_dense_tensors),
        cmocka_unit_test(a_call_in_place_is_one_part),
        cmocka_unit_test(an_unsafe_problem_is_refused_untouched),
        cmocka_unit_test(a_second_pass_still_finds_its_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

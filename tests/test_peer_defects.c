/* Inputs on which other runtimes overflow, wrap, miscount or crash. A dialect has its runtime's
 * arithmetic but not its defects, so each must give the right value, or be refused. */
#include "support.h"

#include <math.h>

enum { CHANNELS = 19 }; /* Whole vectors and a tail, which some runtimes treat differently. */

typedef struct values {
    const double *list;
    int64_t count;
} values;

#define VALUES(...)                                                                                \
    ((values){(const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__}))})

/* Every channel holds the same plane, and a short list repeats. */
static double value_at(const reference_problem *problem, values plane, int64_t element) {
    bool planar = problem->desc.layout == NNPOOL_NCHW;
    return plane.list[(planar ? element : element / CHANNELS) % plane.count];
}

static job job_of(const nnpool_desc *desc, values input) {
    job work = job_new(desc);
    for (int64_t i = 0; i < work.problem.input.elements; i++)
        reference_store(desc->dtype, work.input, i, value_at(&work.problem, input, i));
    return work;
}

static void assert_gives(nnpool_desc desc, values input, values output) {
    job work = job_of(&desc, input);
    int64_t shape[NNPOOL_MAX_RANK];
    assert_int_equal(nnpool_output_shape(&desc, shape, NULL), NNPOOL_OK);
    assert_memory_equal(shape, work.problem.output.shape, (size_t)desc.rank * sizeof *shape);
    assert_int_equal(work.problem.output.elements, CHANNELS * output.count);
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
        job_run(&work, &plan);
        for (int64_t i = 0; i < work.problem.output.elements; i++) {
            double actual = reference_load(desc.dtype, work.buffers.output, i);
            if (actual != value_at(&work.problem, output, i))
                fail_msg("%s: output %d is %g, not %g", nnpool_plan_kernel(&plan), (int)i, actual,
                         value_at(&work.problem, output, i));
        }
    }
    job_free(&work);
}

static void assert_refused(nnpool_desc desc, const char *field) {
    nnpool_plan plan;
    nnpool_error error;
    assert_int_equal(nnpool_plan_init(&plan, &desc, NULL, &error), NNPOOL_INVALID);
    assert_string_equal(error.field, field);
}

/* An average whose window is the whole plane, at stride 1. */
static nnpool_desc average(int32_t dialect, int32_t dtype, int32_t layout, int32_t height,
                           int32_t width) {
    nnpool_desc desc = image(dtype, layout, CHANNELS, height, width);
    desc.op = NNPOOL_AVG;
    desc.dialect = dialect;
    desc.window[0] = height;
    desc.window[1] = width;
    desc.stride[0] = desc.stride[1] = 1;
    return desc;
}

/* ---- MindSpore Lite ---- */

static nnpool_desc mindspore(int32_t height, int32_t width) {
    return average(NNPOOL_DIALECT_MINDSPORE, NNPOOL_S8, NNPOOL_NHWC, height, width);
}

static nnpool_desc mindspore_plain(int32_t height, int32_t width) {
    return average(NNPOOL_DIALECT_MINDSPORE_PLAIN, NNPOOL_S8, NNPOOL_NHWC, height, width);
}

static void mindspore_overflows_16_bit_lanes(void **state) {
    (void)state;
    assert_gives(mindspore(1, 129), VALUES(127), VALUES(127));
    assert_gives(mindspore(12, 12), VALUES(100), VALUES(100));
    assert_gives(mindspore(14, 14), VALUES(40), VALUES(40));
}

static void mindspore_plain_overflows_a_16_bit_sum(void **state) {
    (void)state;
    assert_gives(mindspore_plain(1, 257), VALUES(-128), VALUES(-128));
    assert_gives(mindspore_plain(1, 259), VALUES(127), VALUES(127));
    assert_gives(mindspore_plain(17, 17), VALUES(127), VALUES(127));
}

static void mindspore_wraps_when_it_requantises(void **state) {
    (void)state;
    const nnpool_desc kernels[] = {mindspore(1, 1), mindspore_plain(1, 1)};
    for (int i = 0; i < COUNT_OF(kernels); i++) {
        nnpool_desc desc = quantised(kernels[i], (nnpool_quant){1, 0}, (nnpool_quant){0.5F, 0});
        for (desc.op = NNPOOL_MAX; desc.op <= NNPOOL_AVG; desc.op++) {
            assert_gives(desc, VALUES(100), VALUES(127));
            assert_gives(desc, VALUES(-100), VALUES(-128));
        }
    }
}

static void mindspore_accepts_a_window_past_the_input(void **state) {
    (void)state;
    nnpool_desc desc = mindspore(1, 2);
    desc.window[1] = 1;
    desc.stride[1] = 3;
    desc.output_size[0] = 1;
    desc.output_size[1] = 2;
    assert_refused(desc, "output_size");
}

/* Neither is wrong, which is why there are two dialects. */
static void mindspore_kernels_differ_on_negative_ties(void **state) {
    (void)state;
    assert_gives(mindspore_plain(1, 2), VALUES(-1, 0), VALUES(-1));
    assert_gives(mindspore(1, 2), VALUES(-1, 0), VALUES(0));
}

/* ---- Arm Compute Library ---- */

/* On a row of two, with counted pads. */
static nnpool_desc acl(int32_t layout, int32_t zero_point, int32_t window, int32_t pad_before) {
    nnpool_desc desc = average(NNPOOL_DIALECT_ACL, NNPOOL_U8, layout, 1, 2);
    desc.window[1] = window;
    desc.pad_before[1] = pad_before;
    desc.pad_after[1] = 1;
    desc.divisor_rule = NNPOOL_DIVIDE_PADDED;
    return quantised(desc, (nnpool_quant){1, zero_point}, (nnpool_quant){1, zero_point});
}

static void acl_sums_pads_without_counting_them(void **state) {
    (void)state;
    assert_gives(acl(NNPOOL_NHWC, 100, 3, 1), VALUES(100), VALUES(100, 100));
    assert_gives(acl(NNPOOL_NHWC, 200, 3, 1), VALUES(200), VALUES(200, 200));
}

static void acl_lets_padding_win_a_max(void **state) {
    (void)state;
    nnpool_desc desc = acl(NNPOOL_NHWC, 100, 3, 1);
    desc.op = NNPOOL_MAX;
    assert_gives(desc, VALUES(5), VALUES(5, 5));
}

static void acl_counts_the_wrong_pad(void **state) {
    (void)state;
    assert_gives(acl(NNPOOL_NCHW, 100, 2, 0), VALUES(100), VALUES(100, 100));
}

/* ---- ONNX Runtime ---- */

static nnpool_desc onnxruntime(int32_t dtype, int32_t height, int32_t width) {
    return average(NNPOOL_DIALECT_ONNXRUNTIME, dtype, NNPOOL_NCHW, height, width);
}

static void onnxruntime_takes_the_left_pad_for_the_bottom(void **state) {
    (void)state;
    nnpool_desc desc = onnxruntime(NNPOOL_F32, 2, 1);
    desc.pad_after[0] = 1;
    desc.divisor_rule = NNPOOL_DIVIDE_PADDED;
    assert_gives(desc, VALUES(1), VALUES(1, 0.5));
}

static void onnxruntime_ignores_dilation_in_same_padding(void **state) {
    (void)state;
    nnpool_desc desc = onnxruntime(NNPOOL_F32, 1, 6);
    desc.op = NNPOOL_MAX;
    desc.padding = NNPOOL_PAD_SAME;
    desc.window[1] = 3;
    desc.dilation[1] = 2;
    assert_gives(desc, VALUES(1, 2, 3, 4, 5, 6), VALUES(3, 4, 5, 6, 5, 6));
}

static void onnxruntime_lets_same_padding_go_negative(void **state) {
    (void)state;
    nnpool_desc desc = onnxruntime(NNPOOL_F32, 1, 6);
    desc.padding = NNPOOL_PAD_SAME;
    desc.window[1] = 1;
    desc.stride[1] = 3;
    for (desc.op = NNPOOL_MAX; desc.op <= NNPOOL_AVG; desc.op++)
        assert_gives(desc, VALUES(1, 2, 3, 4, 5, 6), VALUES(1, 4));
}

/* A max of one window over equal values: channel c's index must be first + c * step. */
static void assert_indices(nnpool_desc desc, double value, int64_t first, int64_t step) {
    desc.op = NNPOOL_MAX;
    desc.flags |= NNPOOL_INDICES;
    job work = job_of(&desc, VALUES(value));
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
        job_run(&work, &plan);
        assert_output_right(&work, &plan);
        for (int64_t channel = 0; channel < CHANNELS; channel++)
            assert_int_equal(work.buffers.indices[channel], first + (channel * step));
    }
    job_free(&work);
}

static void onnxruntime_loses_the_index_of_a_lowest_value(void **state) {
    (void)state;
    assert_indices(onnxruntime(NNPOOL_S8, 1, 2), INT8_MIN, 0, 2);
    assert_indices(onnxruntime(NNPOOL_F32, 1, 2), -INFINITY, 0, 2);
    assert_indices(onnxruntime(NNPOOL_F32, 1, 2), NAN, 1, 2);
}

static void onnxruntime_crashes_on_an_empty_output(void **state) {
    (void)state;
    nnpool_desc desc = average(NNPOOL_DIALECT_ONNXRUNTIME, NNPOOL_U8, NNPOOL_NHWC, 2, 2);
    desc.window[1] = 3;
    assert_refused(desc, "window");
}

/* ---- PyTorch ---- */

static void qnnpack_ignores_the_divisor(void **state) {
    (void)state;
    nnpool_desc desc =
        with_window(average(NNPOOL_DIALECT_TORCH_QNNPACK, NNPOOL_U8, NNPOOL_NCHW, 2, 2), 3, 1);
    assert_gives(desc, VALUES(10), VALUES(10, 10, 10, 10));
    desc.divisor_rule = NNPOOL_DIVIDE_GIVEN;
    desc.divisor = 2;
    assert_gives(desc, VALUES(10), VALUES(20, 20, 20, 20));
}

static void torch_permutes_single_pixels(void **state) {
    (void)state;
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        nnpool_desc desc =
            with_window(average(NNPOOL_DIALECT_TORCH, NNPOOL_U8, layout, 1, 1), 2, 1);
        desc.shape[0] = 2;
        for (int i = 0; i < 2; i++)
            desc.pad_before[i] = desc.pad_after[i] = 1;
        job work = job_new(&desc);
        nnpool_plan plan;
        for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
            job_run(&work, &plan);
            for (int i = 0; i < 2 * 4 * CHANNELS; i++) {
                int from = layout == NNPOOL_NCHW ? i / 4
                                                 : (i / (4 * CHANNELS) * CHANNELS) + (i % CHANNELS);
                assert_int_equal(((uint8_t *)work.buffers.output)[i],
                                 ((uint8_t *)work.input)[from]);
            }
        }
        job_free(&work);
    }
}

static nnpool_desc torch_volume(int32_t dtype, int32_t layout) {
    nnpool_desc desc = tensor(dtype, layout, CHANNELS, 3, (const int64_t[]){3, 1, 3});
    desc.op = NNPOOL_AVG;
    desc.dialect = NNPOOL_DIALECT_TORCH;
    desc.flags = NNPOOL_GLOBAL;
    return desc;
}

static void torch_is_off_by_one_on_a_volume(void **state) {
    (void)state;
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        nnpool_desc desc = torch_volume(NNPOOL_U8, layout);
        assert_gives(desc, VALUES(1, 1, 0, 1, 1, 0, 0, 0, 0), VALUES(0));
        assert_gives(desc, VALUES(1, 1, 1, 1, 0, 0, 1, 0, 0), VALUES(1));
    }
}

static void torch_loses_the_index_in_a_masked_volume(void **state) {
    (void)state;
    nnpool_desc desc = torch_volume(NNPOOL_F32, NNPOOL_NDHWC);
    desc.op = NNPOOL_MAX;
    desc.flags = NNPOOL_INDICES;
    desc.window[0] = desc.window[1] = 1;
    desc.window[2] = 3;
    job work = job_of(&desc, VALUES(-INFINITY));
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
        job_run(&work, &plan);
        for (int i = 0; i < 3 * CHANNELS; i++)
            assert_int_equal(work.buffers.indices[i], i / CHANNELS * 3);
    }
    job_free(&work);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mindspore_overflows_16_bit_lanes),
        cmocka_unit_test(mindspore_plain_overflows_a_16_bit_sum),
        cmocka_unit_test(mindspore_wraps_when_it_requantises),
        cmocka_unit_test(mindspore_accepts_a_window_past_the_input),
        cmocka_unit_test(mindspore_kernels_differ_on_negative_ties),
        cmocka_unit_test(acl_sums_pads_without_counting_them),
        cmocka_unit_test(acl_lets_padding_win_a_max),
        cmocka_unit_test(acl_counts_the_wrong_pad),
        cmocka_unit_test(onnxruntime_takes_the_left_pad_for_the_bottom),
        cmocka_unit_test(onnxruntime_ignores_dilation_in_same_padding),
        cmocka_unit_test(onnxruntime_lets_same_padding_go_negative),
        cmocka_unit_test(onnxruntime_loses_the_index_of_a_lowest_value),
        cmocka_unit_test(onnxruntime_crashes_on_an_empty_output),
        cmocka_unit_test(qnnpack_ignores_the_divisor),
        cmocka_unit_test(torch_permutes_single_pixels),
        cmocka_unit_test(torch_is_off_by_one_on_a_volume),
        cmocka_unit_test(torch_loses_the_index_in_a_masked_volume),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

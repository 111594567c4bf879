/* Sizes at which a float sum drifts, an integer sum overflows, or an offset outgrows 32 bits. */
#include "draw.h"
#include "support.h"

#include <math.h>
#include <sys/mman.h>

static void assert_constant_averages(nnpool_desc desc, double value) {
    if (desc.op != NNPOOL_RMS)
        desc.op = NNPOOL_AVG;
    if (!desc.window[0])
        desc.flags |= NNPOOL_GLOBAL;
    job work = job_new(&desc);
    for (int64_t i = 0; i < work.problem.input.elements; i++)
        reference_store(desc.dtype, work.input, i, value);
    double stored = reference_load(desc.dtype, work.input, 0);
    double tolerance = reference_is_float(desc.dtype) ? 1e-5 : 0;
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
        job_run(&work, &plan);
        for (int64_t i = 0; i < work.problem.output.elements; i++) {
            double mean = reference_load(desc.dtype, work.buffers.output, i);
            if (!(fabs(mean / stored - 1) <= tolerance))
                fail_msg("%s: the mean of %.9g is %.9g, on %lldx%lldx%lld",
                         nnpool_plan_kernel(&plan), value, mean, (long long)desc.shape[1],
                         (long long)desc.shape[2], (long long)desc.shape[3]);
        }
    }
    job_free(&work);
}

static void a_million_float_taps(void **state) {
    (void)state;
    const int64_t shapes[][3] = {{1, 1000, 1000}, {3, 1000, 1000}, {33, 1000, 1000},
                                 {9, 1, 1000000}, {9, 1000000, 1}, {130, 300, 300}};
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++)
        for (int i = 0; i < COUNT_OF(shapes); i++)
            assert_constant_averages(
                image(NNPOOL_F32, layout, shapes[i][0], shapes[i][1], shapes[i][2]), 0.1);
}

static void long_sums_of_squares_and_of_other_floats(void **state) {
    (void)state;
    const int32_t dtypes[] = {NNPOOL_F32, NNPOOL_F16, NNPOOL_BF16, NNPOOL_F64};
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++)
        for (int i = 0; i < COUNT_OF(dtypes); i++) {
            nnpool_desc desc = image(dtypes[i], layout, 9, 400, 500);
            assert_constant_averages(desc, 600.1);
            desc.op = NNPOOL_RMS;
            assert_constant_averages(desc, 600.1);
        }
}

/* These slide, so the global kernels do not apply. */
static void long_sliding_float_windows(void **state) {
    (void)state;
    const int32_t windows[][2] = {{300, 300}, {1, 20000}, {20000, 1}};
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++)
        for (int i = 0; i < COUNT_OF(windows); i++) {
            nnpool_desc desc = image(NNPOOL_F32, layout, 9, windows[i][0] + 1, windows[i][1] + 9);
            for (int axis = 0; axis < 2; axis++) {
                desc.window[axis] = windows[i][axis];
                desc.stride[axis] = 1;
            }
            assert_constant_averages(desc, 0.1);
        }
}

static void integer_sums_past_32_bits(void **state) {
    (void)state;
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        assert_constant_averages(image(NNPOOL_U8, layout, 2, 4200, 4200), UINT8_MAX);
        assert_constant_averages(image(NNPOOL_S8, layout, 2, 4200, 4200), INT8_MIN);
    }
}

/* The planes lie on either side of 2^15, 2^16 and 2^17 taps. The far zero point doubles a sum. */
static void sums_of_16_bit_codes_past_32_bits(void **state) {
    (void)state;
    const int64_t planes[][2] = {{1, 32767}, {128, 256}, {3, 10923}, {255, 257},
                                 {256, 256}, {1, 65537}, {400, 400}};
    for (int32_t dtype = NNPOOL_S16; dtype <= NNPOOL_U16; dtype++)
        for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++)
            for (int i = 0; i < COUNT_OF(planes); i++) {
                nnpool_desc desc = image(dtype, layout, 17, planes[i][0], planes[i][1]);
                double extreme = dtype == NNPOOL_S16 ? INT16_MIN : UINT16_MAX;
                nnpool_quant far = {1, dtype == NNPOOL_S16 ? INT16_MAX : 0};
                assert_constant_averages(desc, extreme);
                assert_constant_averages(quantised(desc, far, far), extreme);
            }
}

/* D is about -32768 * 270 * 270, which is beyond int32_t and beyond a float's integers. */
static void every_dialect_on_sums_past_32_bits(void **state) {
    (void)state;
    for (int32_t dtype = NNPOOL_S16; dtype <= NNPOOL_U16; dtype++)
        for (int32_t dialect = 0; dialect <= last_dialect(); dialect++)
            for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
                nnpool_quant far = {1, (int32_t)reference_highest(dtype)};
                nnpool_desc desc = quantised(image(dtype, layout, 9, 270, 271), far, far);
                desc.op = NNPOOL_AVG;
                desc.dialect = dialect;
                desc.window[0] = desc.window[1] = 270;
                desc.stride[1] = 1;
                job work = job_new(&desc);
                assert_kernels_right(&work, &desc);
                job_free(&work);
            }
}

/* A 16-bit partial sum is fullest when every tap is extreme and the plane has just the right size.
 */
static void saturated_planes_of_every_size(void **state) {
    (void)state;
    for (int64_t width = 1; width <= 9000; width += 29) {
        assert_constant_averages(image(NNPOOL_U8, NNPOOL_NCHW, 9, 1, width), UINT8_MAX);
        assert_constant_averages(image(NNPOOL_S8, NNPOOL_NCHW, 9, 1, width), INT8_MIN);
    }
}

/* Moves the entries of one axis gigabytes apart. Only the pages that hold elements get memory. */
static void assert_far_apart_right(nnpool_desc desc, int axis) {
    job dense = job_new(&desc);
    desc.flags |= NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES;
    for (int i = 0; i < desc.rank; i++) {
        desc.input_strides[i] = i == axis ? (INT64_C(1) << 31) + 3 : dense.problem.input.strides[i];
        desc.output_strides[i] =
            i == axis ? (INT64_C(1) << 32) + 5 : dense.problem.output.strides[i];
    }
    job far = {.buffers = dense.buffers};
    assert_null(reference_resolve(&desc, &far.problem));
    far.buffers.input_bytes = far.problem.input.bytes;
    far.buffers.output_bytes = far.problem.output.bytes;
    far.buffers.input = far.input = map_sparse(far.buffers.input_bytes);
    for (int64_t i = 0; i < far.problem.input.elements; i++)
        reference_store(desc.dtype, far.input, element_offset(&far.problem, &far.problem.input, i),
                        reference_load(desc.dtype, dense.input, i));
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
        job_prepare(&dense, &plan, 1);
        far.buffers.workspace = dense.buffers.workspace;
        far.buffers.workspace_bytes = dense.buffers.workspace_bytes;
        far.buffers.output = map_sparse(far.buffers.output_bytes);
        assert_int_equal(nnpool_run(&plan, &far.buffers, NULL), NNPOOL_OK);
        assert_output_right(&far, &plan);
        munmap(far.buffers.output, far.buffers.output_bytes);
    }
    munmap(far.input, far.buffers.input_bytes);
    job_free(&dense);
}

/* Every image is the same one, so that indices pass 2^32 on a small input. */
static void indices_past_32_bits(void **state) {
    (void)state;
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        nnpool_desc desc = with_window(image(NNPOOL_U8, layout, 16, 1000, 1000), 2, 600);
        reference_problem one_image;
        assert_null(reference_resolve(&desc, &one_image));
        desc.flags = NNPOOL_INDICES | NNPOOL_HAS_INPUT_STRIDES;
        desc.shape[0] = 300;
        for (int i = 1; i < desc.rank; i++)
            desc.input_strides[i] = one_image.input.strides[i];
        job work = job_new(&desc);
        assert_kernels_right(&work, &desc);
        assert_true(work.buffers.indices[work.problem.output.elements - 1] > UINT32_MAX);
        job_free(&work);
    }
}

static void offsets_past_32_bits(void **state) {
    (void)state;
    if (SIZE_MAX <= UINT32_MAX)
        skip();
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        bool planar = layout == NNPOOL_NCHW;
        nnpool_desc desc = image(NNPOOL_U8, layout, planar ? 2 : 40, 3, planar ? 70 : 3);
        desc.shape[0] = 2;
        for (int axis = 0; axis < 3; axis++) {
            assert_far_apart_right(with_window(desc, 2, 1), axis);
            assert_far_apart_right(with_window(desc, 3, 2), axis);
            nnpool_desc indexed = with_window(desc, 2, 1);
            indexed.flags = NNPOOL_INDICES;
            assert_far_apart_right(indexed, axis);
            nnpool_desc global = desc;
            global.flags = NNPOOL_GLOBAL;
            assert_far_apart_right(global, axis);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_million_float_taps),
        cmocka_unit_test(long_sliding_float_windows),
        cmocka_unit_test(integer_sums_past_32_bits),
        cmocka_unit_test(long_sums_of_squares_and_of_other_floats),
        cmocka_unit_test(sums_of_16_bit_codes_past_32_bits),
        cmocka_unit_test(every_dialect_on_sums_past_32_bits),
        cmocka_unit_test(saturated_planes_of_every_size),
        cmocka_unit_test(indices_past_32_bits),
        cmocka_unit_test(offsets_past_32_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

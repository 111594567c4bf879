/* Ratios of scales from 2^-276 to 2^276 are valid. They saturate, or give the zero point. */
#include "support.h"

#include <float.h>
#include <math.h>

enum { CHANNELS = 48, INPUT_ZERO = 100, OUTPUT_ZERO = 7 };

/* Channel c is one below the zero point, on it, or one above, as c modulo 3 says. */
static void assert_thirds(const nnpool_desc *desc, const double expected[3]) {
    job work = job_new(desc);
    for (int64_t i = 0; i < work.problem.input.elements; i++)
        reference_store(desc->dtype, work.input, i,
                        (double)(desc->input_quant.zero_point + (i % 3) - 1));
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(desc, &kernel, &plan);) {
        job_run(&work, &plan);
        for (int64_t i = 0; i < work.problem.output.elements; i++) {
            const double actual = reference_load(desc->dtype, work.buffers.output, i);
            if (actual != expected[i % 3])
                fail_msg("%s, op %d, type %d, dialect %d, scales %a and %a: %g, not %g",
                         nnpool_plan_kernel(&plan), desc->op, desc->dtype, desc->dialect,
                         desc->input_quant.scale, desc->output_quant.scale, actual,
                         expected[i % 3]);
        }
    }
    job_free(&work);
}

static void assert_extremes_saturate(nnpool_desc desc, int32_t input_zero, float large,
                                     float small) {
    const double ends[] = {reference_lowest(desc.dtype), OUTPUT_ZERO,
                           reference_highest(desc.dtype)};
    desc = quantised(desc, (nnpool_quant){large, input_zero}, (nnpool_quant){small, OUTPUT_ZERO});
    assert_thirds(&desc, ends);
    desc.input_quant.scale = small;
    desc.output_quant.scale = large;
    assert_thirds(&desc, (const double[]){OUTPUT_ZERO, OUTPUT_ZERO, OUTPUT_ZERO});
}

static void extreme_ratios_saturate_in_every_dialect(void **state) {
    (void)state;
    const int32_t dtypes[] = {NNPOOL_S8, NNPOOL_U8, NNPOOL_S16, NNPOOL_U16};
    for (int32_t dialect = 0; dialect <= last_dialect(); dialect++)
        for (int i = 0; reference_requantises(dialect) && i < COUNT_OF(dtypes); i++)
            for (int32_t op = NNPOOL_MAX; op <= NNPOOL_AVG; op++) {
                nnpool_desc desc = with_window(image(dtypes[i], NNPOOL_NHWC, CHANNELS, 4, 4), 2, 2);
                desc.op = op;
                desc.dialect = dialect;
                for (int half = 10; half <= 60; half += 5)
                    assert_extremes_saturate(desc, INPUT_ZERO, ldexpf(1, half), ldexpf(1, -half));
                /* With another zero point, one dialect's offset would be infinite. */
                if (reference_lowest(dtypes[i]) < 0)
                    assert_extremes_saturate(desc, 0, FLT_MAX, FLT_TRUE_MIN);
            }
}

static nnpool_desc keepdims(int32_t dtype, int32_t height, int32_t width, nnpool_quant input) {
    nnpool_desc desc =
        quantised(image(dtype, NNPOOL_NHWC, 3, 1, 1), input, (nnpool_quant){1, OUTPUT_ZERO});
    desc.op = NNPOOL_AVG;
    desc.dialect = NNPOOL_DIALECT_TFLITE_MEAN_KEEPDIMS;
    desc.padding = NNPOOL_PAD_SAME;
    desc.divisor_rule = NNPOOL_DIVIDE_WINDOW;
    desc.window[0] = height;
    desc.window[1] = width;
    return desc;
}

/* The product and the folded offset are both far beyond 64 bits, and only their difference counts.
 * With powers of two it is exactly the tap's distance from the zero point, times ratio / N. */
static void keepdims_gives_the_difference_of_huge_terms(void **state) {
    (void)state;
    for (int side = 0; side <= 23; side++)
        for (int ratio = 2 * side; ratio <= 120; ratio++) {
            const nnpool_desc desc = keepdims(NNPOOL_U8, 1 << side, 1 << side,
                                              (nnpool_quant){ldexpf(1, ratio), INPUT_ZERO});
            const double step = ldexp(1, ratio - (2 * side));
            assert_thirds(&desc, (const double[]){fmax(OUTPUT_ZERO - step, 0), OUTPUT_ZERO,
                                                  fmin(OUTPUT_ZERO + step, UINT8_MAX)});
        }
}

static void keepdims_with_any_huge_ratio_and_divisor(void **state) {
    (void)state;
    rng random = {1};
    for (int i = 0; i < 3000; i++) {
        const int32_t height = between(&random, 1, 1 << 23);
        const int32_t width = skewed_between(&random, 1, 1 << 23);
        nnpool_quant input = {.scale = 1.5F + (random_fraction(&random) / 2)};
        input.scale = ldexpf(input.scale, between(&random, 40, 126));
        input.zero_point = between(&random, INT8_MIN, INT8_MAX);
        const nnpool_desc desc = keepdims(NNPOOL_S8, height, width, input);
        job work = job_new(&desc);
        assert_kernels_right(&work, &desc);
        job_free(&work);
    }
}

static void an_infinite_offset_outweighs_any_sum(void **state) {
    (void)state;
    const nnpool_desc desc = keepdims(NNPOOL_U8, 2, 2, (nnpool_quant){0x1p127F, INPUT_ZERO});
    assert_thirds(&desc, (const double[]){0, 0, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(extreme_ratios_saturate_in_every_dialect),
        cmocka_unit_test(keepdims_gives_the_difference_of_huge_terms),
        cmocka_unit_test(keepdims_with_any_huge_ratio_and_divisor),
        cmocka_unit_test(an_infinite_offset_outweighs_any_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

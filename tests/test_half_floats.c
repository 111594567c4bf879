/* Every f16 and bf16 bit pattern, through every kernel. */
#include "support.h"

#include <math.h>

enum { PATTERNS = 1 << 16, CHANNELS = 64, HEIGHT = PATTERNS / CHANNELS / 32, WIDTH = 32 };

/* The reference converts by its own means, so pin it to values that are known. */
static void the_reference_knows_the_formats(void **state) {
    (void)state;
    const struct {
        int32_t dtype;
        uint16_t bits;
        double value, rounds_to_it;
    } known[] = {
        {NNPOOL_F16, 0x3C00, 1, 1 + 0x1p-11},       {NNPOOL_F16, 0x3C02, 1 + 0x1p-9, 1 + 0x3p-11},
        {NNPOOL_F16, 0x8001, -0x1p-24, -0x1.1p-25}, {NNPOOL_F16, 0x7BFF, 65504, 65519},
        {NNPOOL_F16, 0x7C00, INFINITY, 65520},      {NNPOOL_BF16, 0xBF80, -1, -1 - 0x1p-8},
        {NNPOOL_BF16, 0x0002, 0x1p-132, 0x3p-134},  {NNPOOL_BF16, 0x7F80, INFINITY, 0x1.FFp127},
    };
    for (int i = 0; i < COUNT_OF(known); i++) {
        uint16_t bits = 0;
        reference_store(known[i].dtype, &bits, 0, known[i].rounds_to_it);
        assert_int_equal(bits, known[i].bits);
        assert_true(reference_load(known[i].dtype, &bits, 0) == known[i].value);
    }
}

/* Element `i` is pattern i * step. An odd step visits them all. */
static job all_patterns(const nnpool_desc *desc, uint32_t step) {
    job work = job_new(desc);
    for (uint32_t i = 0; i < PATTERNS; i++)
        ((uint16_t *)work.input)[i] = (uint16_t)(i * step);
    return work;
}

static void assert_passes_through(const nnpool_desc *desc) {
    job work = all_patterns(desc, 1);
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(desc, &kernel, &plan);) {
        job_run(&work, &plan);
        for (int32_t i = 0; i < PATTERNS; i++) {
            double in = reference_load(desc->dtype, work.input, i);
            double out = reference_load(desc->dtype, work.buffers.output, i);
            if (isnan(in) ? !isnan(out) : out != in)
                fail_msg("%s, op %d: 0x%04x became %a", nnpool_plan_kernel(&plan), desc->op, i,
                         out);
        }
    }
    job_free(&work);
}

static void one_tap_is_unchanged(void **state) {
    const int32_t *dtype = *state;
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        nnpool_desc desc = with_window(image(*dtype, layout, CHANNELS, HEIGHT, WIDTH), 1, 1);
        for (desc.op = NNPOOL_MAX; desc.op <= NNPOOL_AVG; desc.op++)
            assert_passes_through(&desc);
    }
}

/* Steps that set each pattern beside its neighbour, beside its negative, and beside a stranger. */
static void patterns_are_compared_as_numbers(void **state) {
    const int32_t *dtype = *state;
    const uint32_t steps[] = {1, 0x8001, 0x9E37};
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++)
        for (int i = 0; i < 2 * COUNT_OF(steps); i++) {
            nnpool_desc desc = with_window(image(*dtype, layout, CHANNELS, HEIGHT, WIDTH), 2, 1);
            desc.flags = i % 2 ? NNPOOL_INDICES : 0;
            for (desc.op = NNPOOL_MAX; desc.op <= NNPOOL_MIN; desc.op++) {
                job work = all_patterns(&desc, steps[i / 2]);
                assert_kernels_right(&work, &desc);
                job_free(&work);
            }
        }
}

/* The mean of two neighbours is an exact tie. It stays one in f32, so it must go to the even one.
 */
static void ties_round_to_even(void **state) {
    const int32_t *dtype = *state;
    enum { ROW = 0x7BC0 }; /* Finite in both types, and the sums are too. */
    nnpool_desc desc = image(*dtype, NNPOOL_NHWC, ROW, 2, 1);
    desc.op = NNPOOL_AVG;
    desc.flags = NNPOOL_GLOBAL;
    job work = job_new(&desc);
    for (int32_t i = 0; i < 2 * ROW; i++)
        ((uint16_t *)work.input)[i] = (uint16_t)((i % ROW) + (i / ROW));
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
        job_run(&work, &plan);
        for (int32_t i = 0; i < ROW; i++)
            assert_int_equal(((uint16_t *)work.buffers.output)[i], i + (i % 2));
    }
    job_free(&work);
}

int main(void) {
    int32_t f16 = NNPOOL_F16;
    int32_t bf16 = NNPOOL_BF16;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_knows_the_formats),
        {"f16: one tap is unchanged", one_tap_is_unchanged, .initial_state = &f16},
        {"bf16: one tap is unchanged", one_tap_is_unchanged, .initial_state = &bf16},
        {"f16: compared as numbers", patterns_are_compared_as_numbers, .initial_state = &f16},
        {"bf16: compared as numbers", patterns_are_compared_as_numbers, .initial_state = &bf16},
        {"f16: ties round to even", ties_round_to_even, .initial_state = &f16},
        {"bf16: ties round to even", ties_round_to_even, .initial_state = &bf16},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

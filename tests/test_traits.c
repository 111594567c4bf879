/* A dialect has a trait exactly if it behaves that way. */
#include "support.h"

enum { CHANNELS = 16, SIDE = 30, PIXELS = SIDE * SIDE };

static bool requantises(int32_t dialect) {
    nnpool_desc desc = quantised(with_window(image(NNPOOL_S8, NNPOOL_NHWC, 1, 4, 4), 3, 1),
                                 (nnpool_quant){1, 0}, (nnpool_quant){2, 0});
    desc.dialect = dialect;
    nnpool_plan plan;
    return nnpool_plan_init(&plan, &desc, NULL, NULL) == NNPOOL_OK;
}

/* With planes of one pixel, only an index that counts through the tensor is ever above 0. */
static bool indexes_planes(int32_t dialect) {
    nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NCHW, 2, 1, 1), 1, 1);
    desc.dialect = dialect;
    desc.flags |= NNPOOL_INDICES;
    const nnpool_plan plan = plan_for(&desc, NULL);
    job work = job_new(&desc);
    job_run(&work, &plan);
    const int64_t second = work.buffers.indices[1];
    job_free(&work);
    return second == 0;
}

static ptrdiff_t position(int32_t layout, ptrdiff_t channel, ptrdiff_t pixel) {
    return layout == NNPOOL_NHWC ? (pixel * CHANNELS) + channel : (channel * PIXELS) + pixel;
}

/* The same random image in either layout. An odd zero point and windows of many sizes bring out
 * the differences between formulas. */
static void average(int32_t dialect, int32_t layout, int8_t *output) {
    const nnpool_quant quant = {1, 3};
    nnpool_desc desc = quantised(image(NNPOOL_S8, layout, CHANNELS, SIDE, SIDE), quant, quant);
    desc.op = NNPOOL_AVG;
    desc.dialect = dialect;
    desc.window[0] = 7;
    desc.window[1] = 2;
    desc.stride[0] = desc.stride[1] = 1;
    desc.padding = NNPOOL_PAD_SAME;
    int8_t input[CHANNELS * PIXELS];
    rng random = {1};
    for (int i = 0; i < CHANNELS * PIXELS; i++)
        input[position(layout, i % CHANNELS, i / CHANNELS)] = (int8_t)between(&random, -128, 127);
    assert_int_equal(nnpool_pool(&desc, input, sizeof input, output, sizeof input, NULL),
                     NNPOOL_OK);
}

static bool rounds_by_layout(int32_t dialect) {
    int8_t last[CHANNELS * PIXELS];
    int8_t first[CHANNELS * PIXELS];
    average(dialect, NNPOOL_NHWC, last);
    average(dialect, NNPOOL_NCHW, first);
    for (int i = 0; i < CHANNELS * PIXELS; i++)
        if (last[i] != first[position(NNPOOL_NCHW, i % CHANNELS, i / CHANNELS)])
            return true;
    return false;
}

static void traits_match_behaviour(void **state) {
    (void)state;
    for (int32_t dialect = 0; dialect <= last_dialect(); dialect++) {
        const uint32_t seen = (requantises(dialect) ? NNPOOL_TRAIT_REQUANTISES : 0) |
                              (indexes_planes(dialect) ? NNPOOL_TRAIT_INDEXES_PLANES : 0) |
                              (rounds_by_layout(dialect) ? NNPOOL_TRAIT_ROUNDS_BY_LAYOUT : 0);
        if (nnpool_dialect_traits(dialect) != seen)
            fail_msg("dialect %d claims traits %#x, and shows %#x", (int)dialect,
                     (unsigned)nnpool_dialect_traits(dialect), (unsigned)seen);
    }
}

static void released_values_stay(void **state) {
    (void)state;
    assert_int_equal(NNPOOL_TRAIT_REQUANTISES, 1);
    assert_int_equal(NNPOOL_TRAIT_INDEXES_PLANES, 2);
    assert_int_equal(NNPOOL_TRAIT_ROUNDS_BY_LAYOUT, 4);
}

static void other_values_have_no_traits(void **state) {
    (void)state;
    assert_int_equal(nnpool_dialect_traits(-1), 0);
    assert_int_equal(nnpool_dialect_traits(last_dialect() + 1), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(traits_match_behaviour),
        cmocka_unit_test(released_values_stay),
        cmocka_unit_test(other_values_have_no_traits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

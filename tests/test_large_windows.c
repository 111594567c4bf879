/* What large windows at stride 1 have that the kernel runner's draws seldom reach. */
#include "support.h"

static nnpool_desc sliding(nnpool_desc desc, int32_t height, int32_t width, rng *random) {
    desc.window[0] = height;
    desc.window[1] = width;
    for (int i = 0; i < 2; i++) {
        desc.stride[i] = 1;
        desc.pad_before[i] = between(random, 0, desc.window[i] - 1);
        desc.pad_after[i] = between(random, 0, desc.window[i] - 1);
    }
    return desc;
}

static void assert_right_in_parts(const nnpool_desc *desc, int32_t parts) {
    nnpool_plan plan = plan_for(desc, NULL);
    job work = job_new(desc);
    job_prepare(&work, &plan, 1);
    for (int32_t part = 0; part < parts; part++)
        assert_int_equal(nnpool_run_part(&plan, &work.buffers, part, parts, NULL), NNPOOL_OK);
    assert_output_right(&work, &plan);
    job_free(&work);
}

/* It has loops of its own. */
static void max_over_five(void **state) {
    (void)state;
    rng random = {5};
    for (int i = 0; i < 40; i++) {
        int32_t dtype = between(&random, NNPOOL_F32, NNPOOL_U8);
        int32_t layout = between(&random, 0, 1);
        int32_t channels = between(&random, 32, 99);
        int32_t height = between(&random, 9, 21);
        nnpool_desc desc = image(dtype, layout, channels, height, between(&random, 7, 21));
        desc = sliding(desc, i % 8 == 0 ? 7 : 5, i % 8 == 1 ? 7 : 5, &random);
        desc.activation = between(&random, NNPOOL_ACTIVATION_NONE, NNPOOL_RELU);
        assert_right_in_parts(&desc, between(&random, 1, 24));
    }
}

/* Narrow pixels are taken a piece of a row at a time, and only the end pieces meet padding. */
static void long_rows(void **state) {
    (void)state;
    rng random = {6};
    for (int i = 0; i < 12; i++) {
        int32_t dtype = NNPOOL_F32 + (i % 3);
        int32_t channels = between(&random, 1, 7);
        int32_t elements = dtype == NNPOOL_F32 || i % 2 ? 3500 : 13000;
        int32_t height = i < 9 ? 1 : 2;
        nnpool_desc desc = image(dtype, NNPOOL_NHWC, channels, height, elements / channels);
        desc = sliding(desc, height, between(&random, 41, 70), &random);
        desc.op = i % 2 ? NNPOOL_AVG : NNPOOL_MAX;
        desc.divisor_rule = between(&random, NNPOOL_DIVIDE_INSIDE, NNPOOL_DIVIDE_WINDOW);
        assert_right_in_parts(&desc, between(&random, 1, 3));
    }
}

/* A single chain of additions would lose every small tap that it met after a large one. */
static void long_float_sums_keep_their_bound(void **state) {
    (void)state;
    enum { CHANNELS = 16, WINDOW = 600, INPUTS = WINDOW + 30 };
    for (int axis = 0; axis < 2; axis++) {
        nnpool_desc desc =
            image(NNPOOL_F32, NNPOOL_NHWC, CHANNELS, axis ? 1 : INPUTS, axis ? INPUTS : 1);
        desc.op = NNPOOL_AVG;
        desc.window[0] = desc.window[1] = desc.stride[0] = desc.stride[1] = 1;
        desc.window[axis] = WINDOW;
        job work = job_new(&desc);
        for (int32_t i = 0; i < INPUTS * CHANNELS; i++)
            ((float *)work.input)[i] = i / CHANNELS == WINDOW - 1 ? 1 : 0x1.fp-25F;
        assert_kernels_right(&work, &desc);
        job_free(&work);
    }
}

/* Lanes divide in float32, which is exact up to 2^14 taps. Each channel has a mean just on or
 * beside a tie, at an end of the range, for a divisor on either side of that. */
static void ties_of_the_largest_divisors(void **state) {
    (void)state;
    enum { CHANNELS = 36 };
    static const int32_t dialects[] = {NNPOOL_DIALECT_DEFAULT, NNPOOL_DIALECT_TFLITE,
                                       NNPOOL_DIALECT_MINDSPORE};
    static const int32_t widths[] = {16382, 40000};
    for (int i = 0; i < COUNT_OF(dialects) * COUNT_OF(widths); i++) {
        int32_t width = widths[i % COUNT_OF(widths)];
        nnpool_desc desc = image(NNPOOL_U8, NNPOOL_NHWC, CHANNELS, 1, width + 1);
        desc.op = NNPOOL_AVG;
        desc.dialect = dialects[i / COUNT_OF(widths)];
        desc.window[0] = desc.stride[0] = desc.stride[1] = 1;
        desc.window[1] = width;
        job work = job_new(&desc);
        for (int32_t x = 0; x <= width; x++)
            for (int32_t c = 0; c < CHANNELS; c++)
                ((uint8_t *)work.input)[(x * CHANNELS) + c] =
                    (uint8_t)(254 - (c / 3) + (x < (width / 2) - 1 + (c % 3)));
        assert_kernels_right(&work, &desc);
        job_free(&work);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(max_over_five), cmocka_unit_test(long_rows),
                                       cmocka_unit_test(long_float_sums_keep_their_bound),
                                       cmocka_unit_test(ties_of_the_largest_divisors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

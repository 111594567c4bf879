/* The CMSIS-NN drop-in's averages over more taps than any recorded vector has. On a host it runs
 * the plain loops, as on a Cortex-M0. */
#include "support.h"

#include <nnpool/cmsis_nn.h>

enum { SIDE = 23, CHANNELS = 7, STRIDE = 3 };

static void assert_average_right(int32_t dtype, int32_t window, int32_t limit) {
    nnpool_desc desc = with_window(image(dtype, NNPOOL_NHWC, CHANNELS, SIDE, SIDE), window, STRIDE);
    desc.op = NNPOOL_AVG;
    desc.dialect = NNPOOL_DIALECT_TFLITE;
    desc.flags = NNPOOL_HAS_CLAMP;
    desc.clamp_min = -limit;
    desc.clamp_max = limit;
    job work = job_new(&desc);

    const cmsis_nn_context none = {0};
    const cmsis_nn_pool_params params = {.stride = {STRIDE, STRIDE},
                                         .padding = {desc.pad_before[0], desc.pad_before[0]},
                                         .activation = {-limit, limit}};
    const int32_t out_side = (int32_t)work.problem.output.shape[1];
    const cmsis_nn_dims in = {1, SIDE, SIDE, CHANNELS};
    const cmsis_nn_dims taps = {.h = window, .w = window};
    const cmsis_nn_dims out = {1, out_side, out_side, CHANNELS};
    void *output = work.buffers.output;
    assert_int_equal(dtype == NNPOOL_S8
                         ? arm_avgpool_s8(&none, &params, &in, work.input, &taps, &out, output)
                         : arm_avgpool_s16(&none, &params, &in, work.input, &taps, &out, output),
                     ARM_CMSIS_NN_SUCCESS);
    reference_mismatch mismatch;
    assert_true(reference_check(&work.problem, work.input, output, &mismatch));
    job_free(&work);
}

static void long_averages_round_and_clamp_as_the_reference(void **state) {
    (void)state;
    for (int32_t window = 13; window <= SIDE; window++) {
        assert_average_right(NNPOOL_S8, window, INT8_MAX);
        assert_average_right(NNPOOL_S8, window, 3);
        assert_average_right(NNPOOL_S16, window, INT16_MAX);
        assert_average_right(NNPOOL_S16, window, 500);
    }
}

/* Its sum needs more than 32 bits. One tap in three is lower by 2, so the mean is lower by 2/3. */
static void an_s16_window_of_more_than_65536_taps(void **state) {
    (void)state;
    enum { HEIGHT = 400, WIDTH = 402 };
    static int16_t input[HEIGHT * WIDTH][2];
    for (int i = 0; i < COUNT_OF(input); i++) {
        input[i][0] = (int16_t)(i % 3 ? 32767 : 32765);
        input[i][1] = (int16_t)-input[i][0];
    }
    const cmsis_nn_pool_params params = {.stride = {1, 1}, .activation = {INT16_MIN, INT16_MAX}};
    const cmsis_nn_dims whole = {1, HEIGHT, WIDTH, 2};
    int16_t output[2] = {0};
    assert_int_equal(arm_avgpool_s16(&(cmsis_nn_context){0}, &params, &whole, (int16_t *)input,
                                     &whole, &(cmsis_nn_dims){1, 1, 1, 2}, output),
                     ARM_CMSIS_NN_SUCCESS);
    assert_memory_equal(output, ((int16_t[]){32766, -32766}), sizeof output);
}

/* 2^24 of the lowest value just fit 32 bits, and one more row does not. */
static void s8_windows_on_both_sides_of_a_32_bit_sum(void **state) {
    (void)state;
    enum { WIDTH = 4096 };
    static int8_t input[(WIDTH + 1) * WIDTH];
    for (int i = 0; i < COUNT_OF(input); i++)
        input[i] = INT8_MIN;
    const cmsis_nn_pool_params params = {.stride = {1, 1}, .activation = {INT8_MIN, INT8_MAX}};
    for (int32_t height = WIDTH; height <= WIDTH + 1; height++) {
        const cmsis_nn_dims whole = {1, height, WIDTH, 1};
        int8_t output = 0;
        assert_int_equal(arm_avgpool_s8(&(cmsis_nn_context){0}, &params, &whole, input, &whole,
                                        &(cmsis_nn_dims){1, 1, 1, 1}, &output),
                         ARM_CMSIS_NN_SUCCESS);
        assert_true(output == INT8_MIN);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_averages_round_and_clamp_as_the_reference),
        cmocka_unit_test(an_s16_window_of_more_than_65536_taps),
        cmocka_unit_test(s8_windows_on_both_sides_of_a_32_bit_sum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* ESP-NN has CMSIS-NN's arithmetic, so these only rearrange their arguments for that drop-in. */
#include "nnpool/esp_nn.h"

#include "../common/spatial_axis.h"
#include "nnpool/cmsis_nn.h"

struct arguments {
    cmsis_nn_pool_params params;
    cmsis_nn_dims in, window, out;
};

static struct arguments for_cmsis_nn(const struct spatial_axis *y, const struct spatial_axis *x,
                                     int32_t channels, cmsis_nn_activation bounds) {
    return (struct arguments){.params = {{x->stride, y->stride}, {x->pad, y->pad}, bounds},
                              .in = {1, y->in, x->in, channels},
                              .window = {1, y->window, x->window, 1},
                              .out = {1, y->out, x->out, channels}};
}

void esp_nn_max_pool_s8_ansi(const int8_t *input, uint16_t input_width, uint16_t input_height,
                             int8_t *output, uint16_t output_width, uint16_t output_height,
                             uint16_t stride_x, uint16_t stride_y, uint16_t window_width,
                             uint16_t window_height, uint16_t pad_x, uint16_t pad_y, int32_t lowest,
                             int32_t highest, uint16_t channels) {
    const struct spatial_axis y = {input_height, output_height, window_height, stride_y, pad_y};
    const struct spatial_axis x = {input_width, output_width, window_width, stride_x, pad_x};
    const struct arguments a =
        for_cmsis_nn(&y, &x, channels, (cmsis_nn_activation){lowest, highest});
    /* arm_max_pool_s8() only clamps the outputs of empty windows, so they are filled first. */
    fill_empty_windows(&y, &x, channels, INT8_MIN, output);
    arm_max_pool_s8(NULL, &a.params, &a.in, input, &a.window, &a.out, output);
}

void esp_nn_avg_pool_s8_ansi(const int8_t *input, uint16_t input_width, uint16_t input_height,
                             int8_t *output, uint16_t output_width, uint16_t output_height,
                             uint16_t stride_x, uint16_t stride_y, uint16_t window_width,
                             uint16_t window_height, uint16_t pad_x, uint16_t pad_y, int32_t lowest,
                             int32_t highest, uint16_t channels) {
    const struct spatial_axis y = {input_height, output_height, window_height, stride_y, pad_y};
    const struct spatial_axis x = {input_width, output_width, window_width, stride_x, pad_x};
    const struct arguments a =
        for_cmsis_nn(&y, &x, channels, (cmsis_nn_activation){lowest, highest});
    arm_avgpool_s8(NULL, &a.params, &a.in, input, &a.window, &a.out, output);
}

/* ESP-NN's generic pooling functions, computed by nnpool. Firmware that has ESP-NN's own headers
 * keeps including those. See docs/drop-ins.md. */
#ifndef NNPOOL_ESP_NN_H
#define NNPOOL_ESP_NN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One dense, channels-last image. The pads are the left and the top one. */
typedef void nnpool_esp_nn_pool(const int8_t *input, uint16_t input_width, uint16_t input_height,
                                int8_t *output, uint16_t output_width, uint16_t output_height,
                                uint16_t stride_x, uint16_t stride_y, uint16_t window_width,
                                uint16_t window_height, uint16_t pad_x, uint16_t pad_y,
                                int32_t lowest, int32_t highest, uint16_t channels);

nnpool_esp_nn_pool esp_nn_max_pool_s8_ansi;
nnpool_esp_nn_pool esp_nn_avg_pool_s8_ansi;

#ifdef __cplusplus
}
#endif

#endif

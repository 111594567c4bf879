/* Replacements for the float pooling functions of ST's X-CUBE-AI runtime. Firmware that calls them
 * through ST's own header needs only to link this library first.
 *
 * ST does not publish its arithmetic, so these are nnpool's choices: data is channels-last, x is
 * the width, `pad_x` is the left pad and `pad_y` the top one, an average divides by the taps inside
 * the input, and a NaN reaches the outputs whose windows hold it. The input is only read, and the
 * output may be the same buffer where nnpool can pool in place.
 *
 * On invalid arguments nothing is written: a NULL pointer, a size or stride of 0, a window with no
 * tap inside the input, or any other overlap. */
#ifndef NNPOOL_ST_H
#define NNPOOL_ST_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef void nnpool_st_pool(float *input, uint16_t input_x, uint16_t input_y, uint16_t channels,
                            uint16_t window_x, uint16_t window_y, uint16_t pad_x, uint16_t pad_y,
                            uint16_t stride_x, uint16_t stride_y, uint16_t output_x,
                            uint16_t output_y, float *output);

nnpool_st_pool pool_func_mp_array_f32; /* max */
nnpool_st_pool pool_func_ap_array_f32; /* average */

#ifdef __cplusplus
}
#endif

#endif

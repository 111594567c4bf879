/* Stands for an inference runtime, whose calls come from an archive. */
#include "runtime.h"

#include <nnpool/cmsis_nn.h>
#include <stddef.h>

int calls_that_reach_nnpool(void) {
    const cmsis_nn_dims one = {1, 1, 1, 1};
    const cmsis_nn_pool_params p = {{1, 1}, {0, 0}, {-128, 127}};
    const cmsis_nn_pool_params_f32 p_f32 = {{1, 1}, {0, 0}, {-1, 1}};
    int8_t s8[2] = {0};
    int16_t s16[2] = {0};
    float f32[2] = {0};
    const int32_t answers[] = {
        arm_max_pool_s8(NULL, &p, &one, s8, &one, &one, s8 + 1),
        arm_avgpool_s8(NULL, &p, &one, s8, &one, &one, s8 + 1),
        arm_max_pool_s16(NULL, &p, &one, s16, &one, &one, s16 + 1),
        arm_avgpool_s16(NULL, &p, &one, s16, &one, &one, s16 + 1),
        arm_max_pool_f32(NULL, &p_f32, &one, f32, &one, &one, f32 + 1),
        arm_avg_pool_f32(NULL, &p_f32, &one, f32, &one, &one, f32 + 1),
        arm_max_pool_nhwc_f32(NULL, &p_f32, &one, f32, &one, &one, f32 + 1),
        arm_avg_pool_nhwc_f32(NULL, &p_f32, &one, f32, &one, &one, f32 + 1),
        arm_avgpool_s8_get_buffer_size(1, 1),
        arm_avgpool_s8_get_buffer_size_dsp(1, 1),
        arm_avgpool_s8_get_buffer_size_mve(1, 1),
        arm_avgpool_s16_get_buffer_size(1, 1),
        arm_avgpool_s16_get_buffer_size_dsp(1, 1),
        arm_avgpool_s16_get_buffer_size_mve(1, 1),
    };
    int calls = 0;
    for (size_t i = 0; i < sizeof answers / sizeof answers[0]; i++)
        calls += answers[i] != NOT_NNPOOL;
    return calls;
}

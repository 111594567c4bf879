/* Returns the same scratch sizes as CMSIS-NN, so that a firmware's memory plan does not change. The
 * buffer is never touched. */
#include "nnpool/cmsis_nn.h"

int32_t arm_avgpool_s8_get_buffer_size_dsp(int out_width, int channels) {
    (void)out_width;
    return (int32_t)((uint32_t)channels * sizeof(int32_t));
}

int32_t arm_avgpool_s8_get_buffer_size_mve(int out_width, int channels) {
    (void)out_width, (void)channels;
    return 0;
}

int32_t arm_avgpool_s8_get_buffer_size(int out_width, int channels) {
#if defined(__ARM_FEATURE_DSP) && !defined(__ARM_FEATURE_MVE)
    return arm_avgpool_s8_get_buffer_size_dsp(out_width, channels);
#else
    (void)out_width, (void)channels;
    return 0;
#endif
}

int32_t arm_avgpool_s16_get_buffer_size_dsp(int out_width, int channels) {
    return arm_avgpool_s8_get_buffer_size_dsp(out_width, channels);
}

int32_t arm_avgpool_s16_get_buffer_size_mve(int out_width, int channels) {
    return arm_avgpool_s8_get_buffer_size_mve(out_width, channels);
}

int32_t arm_avgpool_s16_get_buffer_size(int out_width, int channels) {
    return arm_avgpool_s8_get_buffer_size(out_width, channels);
}

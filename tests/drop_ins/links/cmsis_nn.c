/* Stands for CMSIS-NN's integer pooling. Only the names matter to the linker. */
#include "runtime.h"

STAND_IN(arm_max_pool_s8)
STAND_IN(arm_max_pool_s16)
STAND_IN(arm_avgpool_s8)
STAND_IN(arm_avgpool_s16)
STAND_IN(arm_avgpool_s8_get_buffer_size)
STAND_IN(arm_avgpool_s8_get_buffer_size_dsp)
STAND_IN(arm_avgpool_s8_get_buffer_size_mve)
STAND_IN(arm_avgpool_s16_get_buffer_size)
STAND_IN(arm_avgpool_s16_get_buffer_size_dsp)
STAND_IN(arm_avgpool_s16_get_buffer_size_mve)

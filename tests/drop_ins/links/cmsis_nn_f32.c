/* Stands for CMSIS-NN's f32 pooling. Only the names matter to the linker. */
#include "runtime.h"

STAND_IN(arm_max_pool_f32)
STAND_IN(arm_avg_pool_f32)
STAND_IN(arm_max_pool_nhwc_f32)
STAND_IN(arm_avg_pool_nhwc_f32)

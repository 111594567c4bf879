/* Linked with one of these lists as its only root, so that its size is what those functions add to
 * firmware. */
#include "nnpool/cmsis_nn.h"
#include "nnpool/reduce.h"

typedef void function(void);

#define S8_FUNCTIONS                                                                               \
    (function *)arm_max_pool_s8, (function *)arm_avgpool_s8,                                       \
        (function *)arm_avgpool_s8_get_buffer_size

extern function *const s8_entries[], *const s8_and_s16_entries[], *const reduce_entries[];
function *const s8_entries[] = {S8_FUNCTIONS};
function *const s8_and_s16_entries[] = {S8_FUNCTIONS, (function *)arm_max_pool_s16,
                                        (function *)arm_avgpool_s16,
                                        (function *)arm_avgpool_s16_get_buffer_size};
function *const reduce_entries[] = {(function *)nnpool_mean_s8, (function *)nnpool_mean_s16,
                                    (function *)nnpool_reduce_max_s8,
                                    (function *)nnpool_reduce_max_s16};

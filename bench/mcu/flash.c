/* Linked with `entries` as its only root, so that its size is what int8 pooling adds to firmware.
 */
#include "nnpool/cmsis_nn.h"

typedef void function(void);

extern function *const entries[];
function *const entries[] = {(function *)arm_max_pool_s8, (function *)arm_avgpool_s8,
                             (function *)arm_avgpool_s8_get_buffer_size};

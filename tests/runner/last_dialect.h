/* Tests ask the library for its dialects, so that they meet a new one by themselves. */
#ifndef RUNNER_LAST_DIALECT_H
#define RUNNER_LAST_DIALECT_H

#include <nnpool/nnpool.h>

/* One that a small build leaves out counts too: it is unsupported, and not invalid. */
static inline int32_t last_dialect(void) {
    static int32_t last;
    if (last)
        return last;
    nnpool_desc desc = {.struct_size = sizeof desc,
                        .flags = NNPOOL_GLOBAL,
                        .op = NNPOOL_MAX,
                        .dtype = NNPOOL_S8,
                        .rank = 3,
                        .shape = {1, 1, 1}};
    int64_t shape[NNPOOL_MAX_RANK];
    while (nnpool_output_shape(&desc, shape, NULL) != NNPOOL_INVALID)
        desc.dialect++;
    if (desc.dialect <= NNPOOL_DIALECT_ONEDNN) /* Release 1.0's last: loops must not run empty. */
        __builtin_trap();
    last = desc.dialect - 1;
    return last;
}

#endif

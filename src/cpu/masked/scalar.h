/* What the wrappers over scalar registers share. See lanes.h. */
#ifndef NNPOOL_MCU_SCALAR_H
#define NNPOOL_MCU_SCALAR_H

#include "base/dtype.h"

ALWAYS_INLINE int largest_part(bool of_sums, int dtype) {
    (void)of_sums;
    return dtype_bytes(dtype);
}

ALWAYS_INLINE int lane_of(int channel, int dtype) {
    (void)dtype;
    return channel;
}

/* A reciprocal must stay below 2^31. */
ALWAYS_INLINE int reciprocal_bits(ptrdiff_t taps, int dtype) {
    return dtype == NNPOOL_S8 ? 24 : 31 + (taps > 2);
}

ALWAYS_INLINE int32_t scale_one(int32_t sum, int32_t reciprocal, int bits, int dtype) {
    /* The lowest product fits 32 bits only once the half is added. */
    if (dtype == NNPOOL_S8)
        return (int32_t)(((uint32_t)sum * (uint32_t)reciprocal) + (1U << 23)) >> 24;
    const int32_t raised = (int32_t)((uint32_t)sum << (32 - bits));
    return (int32_t)((((int64_t)raised * reciprocal) + (INT64_C(1) << 31)) >> 32);
}

#endif

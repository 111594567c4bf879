/* What each element type is. With a constant argument, each of these folds to a constant. */
#ifndef NNPOOL_DTYPE_H
#define NNPOOL_DTYPE_H

#include <stdbool.h>

#include "base/compiler.h"
#include "nnpool/nnpool.h"

ALWAYS_INLINE bool is_dtype(int dtype) { return dtype >= NNPOOL_F32 && dtype <= NNPOOL_U16; }

ALWAYS_INLINE int dtype_bytes(int dtype) {
    switch (dtype) {
    case NNPOOL_S8:
    case NNPOOL_U8: return 1;
    case NNPOOL_F32: return 4;
    case NNPOOL_F64: return 8;
    default: return 2;
    }
}

ALWAYS_INLINE bool is_integer(int dtype) {
    return dtype == NNPOOL_S8 || dtype == NNPOOL_U8 || dtype == NNPOOL_S16 || dtype == NNPOOL_U16;
}

ALWAYS_INLINE bool is_half(int dtype) { return dtype == NNPOOL_F16 || dtype == NNPOOL_BF16; }

ALWAYS_INLINE int32_t lowest_code(int dtype) {
    if (dtype == NNPOOL_S8)
        return INT8_MIN;
    return dtype == NNPOOL_S16 ? INT16_MIN : 0;
}

ALWAYS_INLINE int32_t highest_code(int dtype) {
    return lowest_code(dtype) + (dtype_bytes(dtype) == 1 ? UINT8_MAX : UINT16_MAX);
}

#endif

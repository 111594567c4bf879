/* What each element type is. With a constant argument, each of these folds to a constant. */
#ifndef NNPOOL_DTYPE_H
#define NNPOOL_DTYPE_H

#include <stdbool.h>

#include "base/compiler.h"
#include "nnpool/nnpool.h"

ALWAYS_INLINE bool is_dtype(int dtype) { return dtype >= NNPOOL_F32 && dtype <= NNPOOL_BOOL; }

/* Booleans are pooled as bytes, so no kernel knows of them. */
ALWAYS_INLINE int pooled_type(int dtype) { return dtype == NNPOOL_BOOL ? NNPOOL_U8 : dtype; }

ALWAYS_INLINE int dtype_bytes(int dtype) {
    static const uint8_t bytes[] = {
        [NNPOOL_S8] = 1,  [NNPOOL_U8] = 1,  [NNPOOL_BOOL] = 1, [NNPOOL_S16] = 2,
        [NNPOOL_U16] = 2, [NNPOOL_F16] = 2, [NNPOOL_BF16] = 2, [NNPOOL_S32] = 4,
        [NNPOOL_F32] = 4, [NNPOOL_S64] = 8, [NNPOOL_F64] = 8};
    return bytes[dtype];
}

ALWAYS_INLINE bool is_quantisable(int dtype) {
    return dtype == NNPOOL_S8 || dtype == NNPOOL_U8 || dtype == NNPOOL_S16 || dtype == NNPOOL_U16;
}

ALWAYS_INLINE bool is_plain_integer(int dtype) {
    return dtype == NNPOOL_S32 || dtype == NNPOOL_S64 || dtype == NNPOOL_BOOL;
}

ALWAYS_INLINE bool is_integer(int dtype) {
    return is_quantisable(dtype) || is_plain_integer(dtype);
}

ALWAYS_INLINE bool is_half(int dtype) { return dtype == NNPOOL_F16 || dtype == NNPOOL_BF16; }

/* A code is a stored integer of up to 32 bits. */
ALWAYS_INLINE int32_t lowest_code(int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return INT8_MIN;
    case NNPOOL_S16: return INT16_MIN;
    case NNPOOL_S32: return INT32_MIN;
    default: return 0;
    }
}

ALWAYS_INLINE int32_t highest_code(int dtype) {
    if (dtype == NNPOOL_S32)
        return INT32_MAX;
    return lowest_code(dtype) + (dtype_bytes(dtype) == 1 ? UINT8_MAX : UINT16_MAX);
}

#endif

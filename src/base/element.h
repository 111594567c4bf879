/* Reading and writing one element of any type. */
#ifndef NNPOOL_ELEMENT_H
#define NNPOOL_ELEMENT_H

#include "base/half.h"

ALWAYS_INLINE int32_t load_code(const char *at, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return *(const int8_t *)at;
    case NNPOOL_U8: return *(const uint8_t *)at;
    case NNPOOL_S16: return *(const int16_t *)at;
    case NNPOOL_S32: return *(const int32_t *)at;
    default: return *(const uint16_t *)at;
    }
}

ALWAYS_INLINE void store_code(char *at, int32_t code, int dtype) {
    if (dtype_bytes(dtype) == 1)
        *(uint8_t *)at = (uint8_t)code;
    else if (dtype == NNPOOL_S32)
        *(int32_t *)at = code;
    else
        *(uint16_t *)at = (uint16_t)code;
}

ALWAYS_INLINE int64_t load_integer(const char *at, int dtype) {
    return dtype == NNPOOL_S64 ? *(const int64_t *)at : load_code(at, dtype);
}

ALWAYS_INLINE double load_real(const char *at, int dtype) {
    if (is_half(dtype))
        return half_to_float(*(const uint16_t *)at, dtype);
    return dtype == NNPOOL_F32 ? *(const float *)at : *(const double *)at;
}

ALWAYS_INLINE void store_real(char *at, double value, int dtype) {
    if (is_half(dtype))
        *(uint16_t *)at = half_of_double(value, dtype);
    else if (dtype == NNPOOL_F32)
        *(float *)at = (float)value;
    else
        *(double *)at = value;
}

#endif

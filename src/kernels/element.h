/* Reading and writing one element of any type. */
#ifndef NNPOOL_ELEMENT_H
#define NNPOOL_ELEMENT_H

#include "core/dtype.h"

ALWAYS_INLINE int32_t load_code(const char *at, int dtype) {
    return dtype == NNPOOL_S8 ? *(const int8_t *)at : *(const uint8_t *)at;
}

ALWAYS_INLINE void store_code(char *at, int32_t code, int dtype) {
    (void)dtype;
    *(uint8_t *)at = (uint8_t)code;
}

ALWAYS_INLINE double load_real(const char *at, int dtype) {
    (void)dtype;
    return *(const float *)at;
}

ALWAYS_INLINE void store_real(char *at, double value, int dtype) {
    (void)dtype;
    *(float *)at = (float)value;
}

#endif

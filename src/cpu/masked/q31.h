/* TFLite's fixed-point product, for the usual sums that need only 32 bits. */
#ifndef NNPOOL_MCU_Q31_H
#define NNPOOL_MCU_Q31_H

#include <stdbool.h>

#include "base/compiler.h"

/* With this many, a sum of 16-bit differences and a zero point still fit 32 bits. */
enum { MOST_QUICK_TAPS = 32768 };

/* x * fraction / 2^31, ties up; then that over 2^shift, ties up or away from zero. The fraction is
 * not negative, and the shift is from 0 to 31. */
ALWAYS_INLINE int32_t multiply_q31(int32_t x, int32_t fraction, int shift, bool away) {
    const int32_t product = (int32_t)((((int64_t)x * fraction) + (1 << 30)) >> 31);
    const uint32_t mask = (1U << shift) - 1;
    return (product >> shift) + (((uint32_t)product & mask) > (mask >> 1) + (away && product < 0));
}

ALWAYS_INLINE int32_t code_within(int64_t code, int32_t low, int32_t high) {
    if (code < low)
        return low;
    return code > high ? high : (int32_t)code;
}

#endif

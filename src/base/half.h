/* f16 and bf16, one value at a time. */
#ifndef NNPOOL_HALF_H
#define NNPOOL_HALF_H

#include "base/dtype.h"

ALWAYS_INLINE int fraction_bits(int dtype) { return dtype == NNPOOL_F16 ? 10 : 7; }
ALWAYS_INLINE int exponent_bias(int dtype) { return dtype == NNPOOL_F16 ? 15 : 127; }
ALWAYS_INLINE uint16_t half_infinity(int dtype) { return dtype == NNPOOL_F16 ? 0x7C00 : 0x7F80; }

static inline float float_of_bits(uint32_t bits) {
    float value;
    copy_bytes(&value, &bits, sizeof value);
    return value;
}

static inline double double_of_bits(uint64_t bits) {
    double value;
    copy_bytes(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t bits_of_double(double value) {
    uint64_t bits;
    copy_bytes(&bits, &value, sizeof bits);
    return bits;
}

static inline float half_to_float(uint16_t half, int dtype) {
    if (dtype == NNPOOL_BF16)
        return float_of_bits((uint32_t)half << 16);
    const uint32_t magnitude = half & 0x7FFFU;
    const uint32_t bits = ((uint32_t)(half ^ magnitude) << 16) | (magnitude << 13);
    /* The product moves the exponent to its place, and normalises a subnormal. */
    return magnitude >= half_infinity(dtype) ? float_of_bits(bits | 0x7F800000U)
                                             : float_of_bits(bits) * 0x1p112F;
}

/* Rounds once, to nearest with ties to even. */
static inline uint16_t half_of_double(double value, int dtype) {
    const uint64_t bits = bits_of_double(value);
    const uint16_t sign = (uint16_t)(bits >> 48) & 0x8000U;
    const int fraction = fraction_bits(dtype);
    const int exponent = (int)((bits >> 52) & 0x7FF) - 1023 + exponent_bias(dtype);
    if (__builtin_isnan(value))
        return sign | 0x7FFF;
    if (exponent > 2 * exponent_bias(dtype))
        return sign | half_infinity(dtype);
    if (exponent < -fraction)
        return sign;
    const uint64_t significand = (bits & ((1ULL << 52) - 1)) | (1ULL << 52);
    const int shift = 52 - fraction + (exponent < 1 ? 1 - exponent : 0);
    const uint64_t rounded =
        (significand + (1ULL << (shift - 1)) - 1 + ((significand >> shift) & 1)) >> shift;
    /* The leading one adds itself to the exponent, and so does a carry out of the fraction. */
    return sign | (uint16_t)(rounded + ((uint64_t)(exponent < 1 ? 0 : exponent - 1) << fraction));
}

#endif

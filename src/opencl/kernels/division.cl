/* Correctly rounded division of floats, which many devices lack. */
#if FINISH == FINISH_MULTIPLY || FINISH == FINISH_EACH

/* A finite float other than zero is significand * 2^exponent, with 2^23 <= significand < 2^24. */
INLINE uint significand_of(float value, int *exponent) {
    const uint bits = as_uint(value) & INT_MAX;
    const uint significand = bits >> 23 ? (bits & 0x7FFFFF) | 0x800000 : bits;
    const int shift = (int)clz(significand) - 8;
    *exponent = max((int)(bits >> 23), 1) - 150 - shift;
    return significand << shift;
}

#if EXACT_DIVISION
#define DIVIDE_EXACTLY(a, b) ((a) / (b))
#else
#define DIVIDE_EXACTLY divide_in_integers

/* a / b, correctly rounded, for b above zero. */
static float divide_in_integers(float a, float b) {
    if (!isfinite(a) || !isfinite(b) || !(as_int(a) & INT_MAX))
        return a / b;
    int up;
    int down;
    const ulong dividend = (ulong)significand_of(a, &up) << 26;
    const ulong divisor = significand_of(b, &down);
    const ulong quotient = (dividend / divisor << 1) | (dividend % divisor != 0);
    const int bits = 64 - (int)clz(quotient);
    const int exponent = up - down - 27 + bits + 126;
    const int shift = min(bits - 24 + max(1 - exponent, 0), 40);
    const ulong rounded =
        (quotient + (1UL << (shift - 1)) - 1 + ((quotient >> shift) & 1)) >> shift;
    const uint magnitude =
        exponent > 254 ? 0x7F800000 : (uint)rounded + ((uint)max(exponent - 1, 0) << 23);
    return as_float(magnitude | (as_uint(a) & 0x80000000));
}
#endif
#endif

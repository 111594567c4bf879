/* The DSP extension: a 32-bit register as four or two lanes. See lanes.h.
 * It is in assembly because GCC's intrinsics cannot rotate an operand. */
#ifndef NNPOOL_MCU_DSP_H
#define NNPOOL_MCU_DSP_H

#include "cpu/masked/scalar.h"

#define HAS_MASKS 0
enum { HAS_PARTS = true, MOST_LANES = 4 };

typedef uint32_t vector;
typedef uint32_t quotients;

struct sums {
    uint32_t even, odd; /* Channels 0 and 2, and channels 1 and 3. */
};

ALWAYS_INLINE int vector_bytes(int dtype) {
    (void)dtype;
    return 4;
}

ALWAYS_INLINE vector splat(int32_t code, int dtype) {
    return dtype == NNPOOL_S8 ? (uint8_t)code * 0x01010101U : (uint16_t)code * 0x00010001U;
}

ALWAYS_INLINE vector load(const char *from, int part, int dtype) {
    if (!part) {
        uint32_t word;
        copy_bytes(&word, from, sizeof word);
        return word;
    }
    return dtype == NNPOOL_S8 ? *(const uint8_t *)from : *(const uint16_t *)from;
}

ALWAYS_INLINE void store(char *to, vector v, int part, int dtype) {
    if (!part)
        copy_bytes(to, &v, sizeof v);
    else if (dtype == NNPOOL_S8)
        *(uint8_t *)to = (uint8_t)v;
    else
        *(uint16_t *)to = (uint16_t)v;
}

/* In each lane, a >= b ? yes : no. */
ALWAYS_INLINE vector choose(vector a, vector b, vector yes, vector no, int dtype) {
    vector chosen;
    if (dtype == NNPOOL_S8)
        __asm__("ssub8 %0, %1, %2\n\tsel %0, %3, %4"
                : "=&r"(chosen)
                : "r"(a), "r"(b), "r"(yes), "r"(no)
                : "cc");
    else
        __asm__("ssub16 %0, %1, %2\n\tsel %0, %3, %4"
                : "=&r"(chosen)
                : "r"(a), "r"(b), "r"(yes), "r"(no)
                : "cc");
    return chosen;
}

ALWAYS_INLINE vector larger(vector a, vector b, int dtype) { return choose(a, b, a, b, dtype); }
ALWAYS_INLINE vector smaller(vector a, vector b, int dtype) { return choose(a, b, b, a, dtype); }

ALWAYS_INLINE struct sums no_sums(void) { return (struct sums){0, 0}; }

ALWAYS_INLINE struct sums add_tap(struct sums s, const char *tap, int part, int dtype) {
    if (part) {
        s.even += (uint32_t)(dtype == NNPOOL_S8 ? *(const int8_t *)tap : *(const int16_t *)tap);
        return s;
    }
    const vector v = load(tap, part, dtype);
    if (dtype == NNPOOL_S16)
        return (struct sums){s.even + (uint32_t)(int16_t)v, s.odd + (uint32_t)((int32_t)v >> 16)};
    struct sums next;
    __asm__("sxtab16 %0, %2, %4\n\tsxtab16 %1, %3, %4, ror #8"
            : "=&r"(next.even), "=r"(next.odd)
            : "r"(s.even), "r"(s.odd), "r"(v));
    return next;
}

ALWAYS_INLINE void clear_totals(int32_t *totals) {
    totals[0] = totals[1] = totals[2] = totals[3] = 0;
}

ALWAYS_INLINE void add_lanes(int32_t *totals, struct sums s, int part, int dtype) {
    (void)part;
    totals[0] += dtype == NNPOOL_S8 ? (int16_t)s.even : (int32_t)s.even;
    totals[1] += dtype == NNPOOL_S8 ? (int16_t)s.odd : (int32_t)s.odd;
    if (dtype == NNPOOL_S8) {
        totals[2] += (int32_t)s.even >> 16;
        totals[3] += (int32_t)s.odd >> 16;
    }
}

ALWAYS_INLINE uint32_t low_halves(uint32_t low, uint32_t high) {
    uint32_t both;
    __asm__("pkhbt %0, %1, %2, lsl #16" : "=r"(both) : "r"(low), "r"(high));
    return both;
}

/* Leaves the quotient of the low 16-bit sum in byte 1. */
ALWAYS_INLINE uint32_t scale_low(uint32_t pair, int32_t reciprocal) {
    uint32_t low;
    __asm__("smlawb %0, %1, %2, %3" : "=r"(low) : "r"(reciprocal), "r"(pair), "r"(128));
    return low;
}

/* And that of the high one in byte 3. */
ALWAYS_INLINE uint32_t scale_pair(uint32_t pair, int32_t reciprocal) {
    uint32_t high;
    __asm__("smlawt %0, %1, %2, %3" : "=r"(high) : "r"(reciprocal), "r"(pair), "r"(128));
    return low_halves(scale_low(pair, reciprocal), high) & 0xFF00FF00U;
}

ALWAYS_INLINE uint32_t scale_word(uint32_t sum, int32_t reciprocal, int bits) {
    uint32_t quotient;
    __asm__("smmulr %0, %1, %2" : "=r"(quotient) : "r"(sum << (32 - bits)), "r"(reciprocal));
    return quotient;
}

ALWAYS_INLINE quotients scale(struct sums s, int32_t reciprocal, int bits, int part, int dtype) {
    if (dtype == NNPOOL_S8)
        return part ? scale_low(s.even, reciprocal) >> 8
                    : (scale_pair(s.even, reciprocal) >> 8) | scale_pair(s.odd, reciprocal);
    const uint32_t even = scale_word(s.even, reciprocal, bits);
    return part ? even : low_halves(even, scale_word(s.odd, reciprocal, bits));
}

ALWAYS_INLINE quotients even_of(quotients a, quotients b, int32_t zero_point, int dtype) {
    const vector odd = (a ^ splat(zero_point, dtype)) & splat(1, dtype);
    return choose(0, odd, a, b, dtype);
}

ALWAYS_INLINE void store_quotients(char *to, quotients q, int part, int dtype) {
    store(to, q, part, dtype);
}

#endif

/* Helium: 16-byte vectors, whose loads and stores can widen, narrow and be masked. See lanes.h. */
#ifndef NNPOOL_MCU_HELIUM_H
#define NNPOOL_MCU_HELIUM_H

#include <arm_mve.h>

#include "base/dtype.h"

enum { MOST_LANES = 16 };

typedef int8x16_t vector;

struct sums {
    int16x8_t low, high; /* Of the first and the last 8 bytes. For s16 they hold 32-bit lanes. */
};

typedef struct sums quotients;

ALWAYS_INLINE int vector_bytes(int dtype) {
    (void)dtype;
    return 16;
}

/* GCC 12 takes a masked store to write every lane, and deletes earlier stores to the others. */
ALWAYS_INLINE void keep_earlier_stores(void) { __asm__ volatile("" ::: "memory"); }

ALWAYS_INLINE vector splat(int32_t code, int dtype) {
    return dtype == NNPOOL_S8 ? vdupq_n_s8((int8_t)code) : (vector)vdupq_n_s16((int16_t)code);
}

ALWAYS_INLINE vector load(const char *from, int part, int dtype) {
    (void)dtype;
    const int8_t *bytes = (const int8_t *)from;
    return part ? vldrbq_z_s8(bytes, vctp8q((uint32_t)part)) : vldrbq_s8(bytes);
}

ALWAYS_INLINE void store(char *to, vector v, int part, int dtype) {
    (void)dtype;
    if (part) {
        keep_earlier_stores();
        vstrbq_p_s8((int8_t *)to, v, vctp8q((uint32_t)part));
    } else {
        vstrbq_s8((int8_t *)to, v);
    }
}

ALWAYS_INLINE vector larger(vector a, vector b, int dtype) {
    return dtype == NNPOOL_S8 ? vmaxq_s8(a, b) : (vector)vmaxq_s16((int16x8_t)a, (int16x8_t)b);
}

ALWAYS_INLINE vector smaller(vector a, vector b, int dtype) {
    return dtype == NNPOOL_S8 ? vminq_s8(a, b) : (vector)vminq_s16((int16x8_t)a, (int16x8_t)b);
}

ALWAYS_INLINE struct sums no_sums(void) { return (struct sums){vdupq_n_s16(0), vdupq_n_s16(0)}; }

/* The mask for the half of a part that starts at byte `half`. Widened, each byte takes two. */
ALWAYS_INLINE mve_pred16_t half_mask(int part, int half) {
    return vctp16q((uint32_t)greater(part - half, 0));
}

ALWAYS_INLINE int16x8_t add_half(int16x8_t sum, const char *tap, int part, int half, int dtype) {
    if (dtype == NNPOOL_S8) {
        const int8_t *from = (const int8_t *)(tap + half);
        return sum + (part ? vldrbq_z_s16(from, half_mask(part, half)) : vldrbq_s16(from));
    }
    const int16_t *from = (const int16_t *)(tap + half);
    return (int16x8_t)((int32x4_t)sum +
                       (part ? vldrhq_z_s32(from, half_mask(part, half)) : vldrhq_s32(from)));
}

ALWAYS_INLINE struct sums add_tap(struct sums s, const char *tap, int part, int dtype) {
    return (struct sums){add_half(s.low, tap, part, 0, dtype),
                         add_half(s.high, tap, part, 8, dtype)};
}

ALWAYS_INLINE void add_words(int32_t *totals, int32x4_t words) {
    vstrwq_s32(totals, vaddq_s32(vldrwq_s32(totals), words));
}

ALWAYS_INLINE void add_lanes(int32_t *totals, struct sums s, int dtype) {
    add_words(totals, dtype == NNPOOL_S8 ? vmovlbq_s16(s.low) : (int32x4_t)s.low);
    add_words(totals + 4, dtype == NNPOOL_S8 ? vmovlbq_s16(s.high) : (int32x4_t)s.high);
    if (dtype == NNPOOL_S8) {
        add_words(totals + 8, vmovltq_s16(s.low));
        add_words(totals + 12, vmovltq_s16(s.high));
    }
}

/* Widening puts the even channels first. */
ALWAYS_INLINE int lane_of(int channel, int dtype) {
    return dtype == NNPOOL_S8 ? (channel >> 1) + (8 * (channel & 1)) : channel;
}

/* 15 bits, which fit the lanes of s8 sums, are exact for up to 11 taps. */
ALWAYS_INLINE int reciprocal_bits(ptrdiff_t taps, int dtype) {
    return dtype == NNPOOL_S8 && taps <= 11 ? 15 : 31;
}

ALWAYS_INLINE int16x8_t scale_half(int16x8_t sum, int32_t reciprocal, int bits, int dtype) {
    if (dtype == NNPOOL_S16)
        return (int16x8_t)vqrdmulhq_n_s32((int32x4_t)sum, reciprocal);
    if (bits == 15)
        return vqrdmulhq_n_s16(sum, (int16_t)reciprocal);
    return vmovntq_s32((int16x8_t)vqrdmulhq_n_s32(vmovlbq_s16(sum), reciprocal),
                       vqrdmulhq_n_s32(vmovltq_s16(sum), reciprocal));
}

ALWAYS_INLINE quotients scale(struct sums s, int32_t reciprocal, int bits, int dtype) {
    return (quotients){scale_half(s.low, reciprocal, bits, dtype),
                       scale_half(s.high, reciprocal, bits, dtype)};
}

/* Right for s16 too, as only the low half of its lanes is stored. */
ALWAYS_INLINE int16x8_t even_half(int16x8_t a, int16x8_t b, int32_t zero_point) {
    const int16x8_t odd = vshlq_n_s16(vaddq_n_s16(a, (int16_t)zero_point), 15);
    return vpselq_s16(a, b, vcmpeqq_n_s16(odd, 0));
}

ALWAYS_INLINE quotients even_of(quotients a, quotients b, int32_t zero_point, int dtype) {
    (void)dtype;
    return (quotients){even_half(a.low, b.low, zero_point), even_half(a.high, b.high, zero_point)};
}

ALWAYS_INLINE void store_half(char *to, int16x8_t q, int part, int half, int dtype) {
    if (part)
        keep_earlier_stores();
    if (part && dtype == NNPOOL_S8)
        vstrbq_p_s16((int8_t *)(to + half), q, half_mask(part, half));
    else if (part)
        vstrhq_p_s32((int16_t *)(to + half), (int32x4_t)q, half_mask(part, half));
    else if (dtype == NNPOOL_S8)
        vstrbq_s16((int8_t *)(to + half), q);
    else
        vstrhq_s32((int16_t *)(to + half), (int32x4_t)q);
}

ALWAYS_INLINE void store_quotients(char *to, quotients q, int part, int dtype) {
    store_half(to, q.low, part, 0, dtype);
    store_half(to, q.high, part, 8, dtype);
}

#endif

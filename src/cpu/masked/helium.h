/* Helium: 16-byte vectors, whose loads and stores can widen, narrow and be masked. See lanes.h. */
#ifndef NNPOOL_MCU_HELIUM_H
#define NNPOOL_MCU_HELIUM_H

#include <arm_mve.h>

#include "base/dtype.h"

#define HAS_MASKS 1
enum { HAS_PARTS = true, MOST_LANES = 16, HALF_VECTOR = 8 };

typedef int8x16_t vector;

struct sums {
    int16x8_t low, high; /* Of the first and the last 8 bytes. For s16 they hold 32-bit lanes. */
};

typedef struct sums quotients;

ALWAYS_INLINE int vector_bytes(int dtype) {
    (void)dtype;
    return 16;
}

/* Sums take half a vector at a time, as a second mask would be loaded anew for every tap. */
ALWAYS_INLINE int largest_part(bool of_sums, int dtype) {
    return of_sums ? HALF_VECTOR : vector_bytes(dtype);
}

/* GCC 12 assumes that a masked store writes every lane, and so deletes earlier stores to the lanes
 * that are masked off. */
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

/* Widened, each byte of a part takes two. */
ALWAYS_INLINE mve_pred16_t half_mask(int part) { return vctp16q((uint32_t)part); }

ALWAYS_INLINE int16x8_t add_wide(int16x8_t a, int16x8_t b, int dtype) {
    int16x8_t sum = dtype == NNPOOL_S8 ? a + b : (int16x8_t)((int32x4_t)a + (int32x4_t)b);
    /* Keeps each load beside its addition. If the compiler groups the loads, they need more
     * registers, which must then be saved. */
    __asm__ volatile("" : "+w"(sum));
    return sum;
}

ALWAYS_INLINE int16x8_t load_half(const char *tap, int part, int dtype) {
    if (dtype == NNPOOL_S8) {
        const int8_t *from = (const int8_t *)tap;
        return part ? vldrbq_z_s16(from, half_mask(part)) : vldrbq_s16(from);
    }
    const int16_t *from = (const int16_t *)tap;
    return (int16x8_t)(part ? vldrhq_z_s32(from, half_mask(part)) : vldrhq_s32(from));
}

ALWAYS_INLINE struct sums add_tap(struct sums s, const char *tap, int part, int dtype) {
    s.low = add_wide(s.low, load_half(tap, part, dtype), dtype);
    if (!part)
        s.high = add_wide(s.high, load_half(tap + HALF_VECTOR, WHOLE, dtype), dtype);
    return s;
}

ALWAYS_INLINE void clear_totals(int32_t *totals) {
    UNROLL
    for (int i = 0; i < MOST_LANES; i += 4)
        vstrwq_s32(totals + i, vdupq_n_s32(0));
}

ALWAYS_INLINE void add_words(int32_t *totals, int32x4_t words) {
    vstrwq_s32(totals, vaddq_s32(vldrwq_s32(totals), words));
    keep_earlier_stores(); /* One at a time, they need few registers. */
}

ALWAYS_INLINE void add_half_lanes(int32_t *totals, int16x8_t half, int dtype) {
    add_words(totals, dtype == NNPOOL_S8 ? vmovlbq_s16(half) : (int32x4_t)half);
    if (dtype == NNPOOL_S8)
        add_words(totals + 8, vmovltq_s16(half));
}

ALWAYS_INLINE void add_lanes(int32_t *totals, struct sums s, int part, int dtype) {
    add_half_lanes(totals, s.low, dtype);
    if (!part)
        add_half_lanes(totals + 4, s.high, dtype);
}

/* Widening puts the even channels first. */
ALWAYS_INLINE int lane_of(int channel, int dtype) {
    return dtype == NNPOOL_S8 ? (channel >> 1) + (8 * (channel & 1)) : channel;
}

/* 15 bits, which fit the lanes of s8 sums, are exact for up to 11 taps. */
ALWAYS_INLINE int reciprocal_bits(ptrdiff_t taps, int dtype) {
    if (dtype == NNPOOL_S8)
        return taps <= 11 ? 15 : 31;
    return 31 + (taps > 2);
}

ALWAYS_INLINE int16x8_t scale_half(int16x8_t sum, int32_t reciprocal, int bits, int dtype) {
    if (dtype == NNPOOL_S16 && bits == 31)
        return (int16x8_t)vqrdmulhq_n_s32((int32x4_t)sum, reciprocal);
    if (dtype == NNPOOL_S16)
        return (int16x8_t)vrmulhq_s32((int32x4_t)sum, vdupq_n_s32(reciprocal));
    if (bits == 15)
        return vqrdmulhq_n_s16(sum, (int16_t)reciprocal);
    return vmovntq_s32((int16x8_t)vqrdmulhq_n_s32(vmovlbq_s16(sum), reciprocal),
                       vqrdmulhq_n_s32(vmovltq_s16(sum), reciprocal));
}

ALWAYS_INLINE quotients scale(struct sums s, int32_t reciprocal, int bits, int part, int dtype) {
    return (quotients){scale_half(s.low, reciprocal, bits, dtype),
                       part ? s.high : scale_half(s.high, reciprocal, bits, dtype)};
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

ALWAYS_INLINE void store_half(char *to, int16x8_t q, int part, int dtype) {
    if (part)
        keep_earlier_stores();
    if (part && dtype == NNPOOL_S8)
        vstrbq_p_s16((int8_t *)to, q, half_mask(part));
    else if (part)
        vstrhq_p_s32((int16_t *)to, (int32x4_t)q, half_mask(part));
    else if (dtype == NNPOOL_S8)
        vstrbq_s16((int8_t *)to, q);
    else
        vstrhq_s32((int16_t *)to, (int32x4_t)q);
}

ALWAYS_INLINE void store_quotients(char *to, quotients q, int part, int dtype) {
    store_half(to, q.low, part, dtype);
    if (!part)
        store_half(to + HALF_VECTOR, q.high, WHOLE, dtype);
}

/* The two halves start and end with the part, so neither needs a mask. */
ALWAYS_INLINE struct sums add_overlapping(struct sums s, const char *tap, int part, int dtype) {
    s.low = add_wide(s.low, load_half(tap, WHOLE, dtype), dtype);
    s.high = add_wide(s.high, load_half(tap + (part - HALF_VECTOR), WHOLE, dtype), dtype);
    return s;
}

ALWAYS_INLINE void store_overlapping(char *to, quotients q, int part, int dtype) {
    store_half(to, q.low, WHOLE, dtype);
    store_half(to + (part - HALF_VECTOR), q.high, WHOLE, dtype);
}

/* For pixels of `bytes` that are `step` apart. Lanes beyond the part repeat the first. */
ALWAYS_INLINE vector gather_offsets(ptrdiff_t bytes, ptrdiff_t step, int part, int dtype) {
    const uint8x16_t byte = vidupq_n_u8(0, 1);
    const uint8x16_t pixel = /* byte / bytes, by a reciprocal of seven bits */
        vmulhq_u8(vaddq_u8(byte, byte), vdupq_n_u8((uint8_t)((128 / bytes) + 1)));
    const uint8x16_t all = vmlaq_n_u8(byte, pixel, (uint8_t)(step - bytes));
    const uint8x16_t offsets = vpselq_u8(all, vdupq_n_u8(0), vctp8q((uint32_t)part));
    return dtype == NNPOOL_S8 ? (vector)offsets : (vector)vmovlbq_u8(offsets);
}

ALWAYS_INLINE vector gather(const char *from, vector offsets, int dtype) {
    if (dtype == NNPOOL_S8)
        return vldrbq_gather_offset_s8((const int8_t *)from, (uint8x16_t)offsets);
    return (vector)vldrhq_gather_offset_s16((const int16_t *)from, (uint16x8_t)offsets);
}

/* The even lanes go to `low`, and the odd ones to `high`. */
ALWAYS_INLINE struct sums add_gathered(struct sums s, vector v, int dtype) {
    const bool s8 = dtype == NNPOOL_S8;
    s.low = add_wide(s.low, s8 ? vmovlbq_s8(v) : (int16x8_t)vmovlbq_s16((int16x8_t)v), dtype);
    s.high = add_wide(s.high, s8 ? vmovltq_s8(v) : (int16x8_t)vmovltq_s16((int16x8_t)v), dtype);
    return s;
}

ALWAYS_INLINE vector narrow_gathered(quotients q, int dtype) {
    return dtype == NNPOOL_S8 ? vmovntq_s16((vector)q.low, q.high)
                              : (vector)vmovntq_s32(q.low, (int32x4_t)q.high);
}

#endif

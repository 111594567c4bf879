/* Plain C, for little-endian hosts that no other header fits. The compiler turns its vectors into
 * whatever the CPU has. Only the general kernel is built over it, so it leaves out the wrappers
 * that move lanes for the others. simd.h states what each one does. */

#define SIMD_NAME(name) name##_portable
#define SIMD_TEXT "portable"
#define SIMD_ISA NNPOOL_ISA_PORTABLE
#define SIMD_FEW_KINDS 1
#define SIMD_EVERY_KIND 1
#define SIMD_DOUBT_FLAGS 0
#define SIMD_FLUSHES 0
#define SIMD_HAS_ONE_NAN 0
#define SIMD_ONE_NAN_MODE 0
#define SIMD_SHORT_BITS 16
#define SIMD_REGISTERS 16
#define VECTOR_BYTES 16

#include "cpu/simd/lane_types.h"

typedef u32_lanes vec;

#define S8(v) ((s8_lanes)(v))
#define U8(v) ((u8_lanes)(v))
#define S16(v) ((s16_lanes)(v))
#define U16(v) ((u16_lanes)(v))
#define S32(v) ((s32_lanes)(v))
#define F32(v) ((f32_lanes)(v))
#define EACH_LANE(i, size)                                                                         \
    for (int i = 0; (i) < VECTOR_BYTES / (size); (i)++) // NOLINT(*macro-paren*)

ALWAYS_INLINE vec v_load(const void *from) {
    vec v;
    copy_bytes(&v, from, sizeof v);
    return v;
}

ALWAYS_INLINE void v_store(void *to, vec v) { copy_bytes(to, &v, sizeof v); }

#include "cpu/simd/lane_by_lane.h"
#include "cpu/simd/one_segment.h"

ALWAYS_INLINE vec v_splat(int32_t value, int size) {
    if (size == 1)
        return (vec)((u8_lanes){0} + (uint8_t)value);
    return size == 2 ? (vec)((u16_lanes){0} + (uint16_t)value) : (vec){0} + (uint32_t)value;
}

ALWAYS_INLINE vec v_splat_f32(float value) { return (vec)(f32_lanes){value, value, value, value}; }

ALWAYS_INLINE vec v_and(vec a, vec b) { return a & b; }
ALWAYS_INLINE vec v_or(vec a, vec b) { return a | b; }
ALWAYS_INLINE vec v_xor(vec a, vec b) { return a ^ b; }
ALWAYS_INLINE vec v_select(vec mask, vec a, vec b) { return (mask & a) | (~mask & b); }

ALWAYS_INLINE vec v_add(vec a, vec b, int size) {
    if (size == 1)
        return (vec)(U8(a) + U8(b));
    return size == 2 ? (vec)(U16(a) + U16(b)) : a + b;
}

ALWAYS_INLINE vec v_greater(vec a, vec b, int size) {
    return size == 2 ? (vec)(S16(a) > S16(b)) : (vec)(S32(a) > S32(b));
}

ALWAYS_INLINE vec v_sub(vec a, vec b, int size) {
    return size == 2 ? (vec)(U16(a) - U16(b)) : a - b;
}
ALWAYS_INLINE vec v_mul_32(vec a, vec b) { return a * b; }
ALWAYS_INLINE vec v_shift_right_u32(vec v, int bits) { return v >> bits; }
ALWAYS_INLINE vec v_shift_right_s32(vec v, int bits) { return (vec)(S32(v) >> bits); }
ALWAYS_INLINE vec v_shift_left_32(vec v, int bits) { return v << bits; }
ALWAYS_INLINE vec v_max_s32(vec a, vec b) { return v_select(v_greater(a, b, 4), a, b); }
ALWAYS_INLINE vec v_min_s32(vec a, vec b) { return v_select(v_greater(b, a, 4), a, b); }

ALWAYS_INLINE vec v_add_saturated_s16(vec a, vec b) {
    const vec sum = v_add(a, b, 2);
    const vec overflowed = (vec)(S16((a ^ sum) & (b ^ sum)) >> 15);
    return v_select(overflowed, (vec)((S16(a) >> 15) ^ INT16_MAX), sum);
}

ALWAYS_INLINE vec v_mul_short(vec a, vec b) {
    const vec even = ((a & UINT16_MAX) * (b & UINT16_MAX)) >> 16;
    return even | (((a >> 16) * (b >> 16)) & ~(uint32_t)UINT16_MAX);
}

ALWAYS_INLINE vec v_mul_q31(vec v, vec fraction, bool rounds) {
    EACH_LANE(i, 4)
    v[i] = (uint32_t)((((int64_t)S32(v)[i] * fraction[0]) + (rounds ? 1 << 30 : 0)) >> 31);
    return v;
}

ALWAYS_INLINE vec v_add_f32(vec a, vec b) { return (vec)(F32(a) + F32(b)); }
ALWAYS_INLINE vec v_mul_f32(vec a, vec b) { return (vec)(F32(a) * F32(b)); }
ALWAYS_INLINE vec v_sub_f32(vec a, vec b) { return (vec)(F32(a) - F32(b)); }
ALWAYS_INLINE vec v_div_f32(vec a, vec b) { return (vec)(F32(a) / F32(b)); }
ALWAYS_INLINE vec v_s32_to_f32(vec v) { return (vec) __builtin_convertvector(S32(v), f32_lanes); }
ALWAYS_INLINE vec v_greater_f32(vec a, vec b) { return (vec)(F32(a) > F32(b)); }

ALWAYS_INLINE vec v_either_nan(vec a, vec b) {
    return (vec)((F32(a) != F32(a)) | (F32(b) != F32(b))); // NOLINT(misc-redundant-expression)
}

ALWAYS_INLINE vec v_sqrt_f32(vec v) {
    f32_lanes lanes = F32(v);
    EACH_LANE(i, 4)
    lanes[i] = __builtin_sqrtf(lanes[i]);
    return (vec)lanes;
}

/* C leaves a conversion that overflows undefined. */
ALWAYS_INLINE vec v_truncate_to_s32(vec v) {
    const vec fits = (vec)(F32(v & INT32_MAX) < 0x1p31F);
    return (vec) __builtin_convertvector(F32(v_select(fits, v, v_splat_f32(-0x1p31F))), s32_lanes);
}

/* Adding 2^23 rounds the fraction away. Larger floats have none. */
ALWAYS_INLINE vec v_round_to_s32(vec v) {
    const vec has_fraction = (vec)(F32(v & INT32_MAX) < 0x1p23F);
    const vec shifter = (v & ~(uint32_t)INT32_MAX) | (v_splat_f32(0x1p23F) & has_fraction);
    return v_truncate_to_s32(v_sub_f32(v_add_f32(v, shifter), shifter));
}

ALWAYS_INLINE vec is_above(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return (vec)(S8(a) > S8(b));
    case NNPOOL_U8: return (vec)(U8(a) > U8(b));
    case NNPOOL_S16: return (vec)(S16(a) > S16(b));
    case NNPOOL_U16: return (vec)(U16(a) > U16(b));
    default: return v_greater_f32(a, b);
    }
}

ALWAYS_INLINE vec v_max(vec a, vec b, int dtype) { return v_select(is_above(a, b, dtype), a, b); }
ALWAYS_INLINE vec v_min(vec a, vec b, int dtype) { return v_select(is_above(b, a, dtype), a, b); }

#include "cpu/simd/picking_max.h"

ALWAYS_INLINE vec v_load_widened(const void *from, int type, int lane) {
    return widen_each(from, type, lane);
}

ALWAYS_INLINE vec v_widen(vec v, int half, int size, int dtype) {
    const char *lanes = (const char *)&v + (half ? VECTOR_BYTES / 2 : 0);
    if (size == 1)
        return widen_each(lanes, dtype, 2);
    return widen_each(lanes, dtype == NNPOOL_U16 ? dtype : NNPOOL_S16, 4);
}

ALWAYS_INLINE vec v_widen_sum(vec a, vec b, int half, int size, int dtype) {
    return v_add(v_widen(a, half, size, dtype), v_widen(b, half, size, dtype), 2 * size);
}

/* Keeps the lower half of each lane of twice the size. */
ALWAYS_INLINE vec lower_halves(vec a, vec b, int size) {
    typedef uint8_t eight_bytes __attribute__((vector_size(8)));
    typedef uint16_t four_words __attribute__((vector_size(8)));
    if (size == 1)
        return (vec)(u64_lanes){(uint64_t)__builtin_convertvector(U16(a), eight_bytes),
                                (uint64_t)__builtin_convertvector(U16(b), eight_bytes)};
    return (vec)(u64_lanes){(uint64_t)__builtin_convertvector(a, four_words),
                            (uint64_t)__builtin_convertvector(b, four_words)};
}

ALWAYS_INLINE vec within_narrow_range(vec v, int size, int dtype) {
    const int narrow = size == 1 || dtype == NNPOOL_U16 ? dtype : NNPOOL_S16;
    const vec low = v_splat(lowest_code(narrow), 2 * size);
    const vec high = v_splat(highest_code(narrow), 2 * size);
    if (size == 2)
        return v_min_s32(v_max_s32(v, low), high);
    return v_min(v_max(v, low, NNPOOL_S16), high, NNPOOL_S16);
}

static NEVER_INLINE __attribute__((unused)) vec v_narrow(vec a, vec b, int size, int dtype) {
    return lower_halves(within_narrow_range(a, size, dtype), within_narrow_range(b, size, dtype),
                        size);
}

ALWAYS_INLINE vec v_halves_to_f32(vec v, int half, int dtype) {
    return widen_each((const char *)&v + (half ? VECTOR_BYTES / 2 : 0), dtype, 4);
}

static NEVER_INLINE __attribute__((unused)) vec v_f32_to_halves(vec a, vec b, int dtype) {
    u16_lanes halves = {0};
    EACH_LANE(i, 2)
    halves[i] = half_of_double(F32(i < 4 ? a : b)[i % 4], dtype);
    return (vec)halves;
}

ALWAYS_INLINE vec v_shuffle(vec v, struct shuffle shuffle) {
    u8_lanes bytes = {0};
    EACH_LANE(i, 1)
    bytes[i] = U8(v)[U8(shuffle.indices)[i] % VECTOR_BYTES];
    return (vec)bytes;
}

#undef S8
#undef U8
#undef S16
#undef U16
#undef S32
#undef F32
#undef EACH_LANE

ALWAYS_INLINE vec v_shift_in(vec before, vec v, int size) {
    const vec both[2] = {before, v};
    return v_load((const char *)both + VECTOR_BYTES - size);
}

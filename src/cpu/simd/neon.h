/* NEON, on little-endian AArch64 and ARMv7. simd.h states what each wrapper does. What differs
 * between the two is in neon_a64.h and neon_a32.h. */
#include <arm_neon.h>

#define SIMD_NAME(name) name##_neon
#define SIMD_TEXT "neon"
#define SIMD_ISA NNPOOL_ISA_NEON
#define SIMD_FEW_KINDS 0
#define SIMD_EVERY_KIND 1
#define SIMD_HAS_ONE_NAN 1
#define SIMD_SHORT_BITS 15
#define VECTOR_BYTES 16

typedef uint8x16_t vec;

#include "cpu/simd/lane_types.h"

#define S8(v) ((int8x16_t)(v))
#define S16(v) ((int16x8_t)(v))
#define U16(v) ((uint16x8_t)(v))
#define S32(v) ((int32x4_t)(v))
#define U32(v) ((uint32x4_t)(v))
#define F32(v) ((float32x4_t)(v))

ALWAYS_INLINE vec v_load(const void *from) { return vld1q_u8(from); }
ALWAYS_INLINE void v_store(void *to, vec v) { vst1q_u8(to, v); }

#include "cpu/simd/lane_by_lane.h"
#include "cpu/simd/one_segment.h"

ALWAYS_INLINE vec v_splat(int32_t value, int size) {
    if (size == 1)
        return vdupq_n_u8((uint8_t)value);
    return size == 2 ? (vec)vdupq_n_u16((uint16_t)value) : (vec)vdupq_n_s32(value);
}

ALWAYS_INLINE vec v_splat_f32(float value) { return (vec)vdupq_n_f32(value); }

ALWAYS_INLINE vec v_and(vec a, vec b) { return vandq_u8(a, b); }
ALWAYS_INLINE vec v_or(vec a, vec b) { return vorrq_u8(a, b); }
ALWAYS_INLINE vec v_xor(vec a, vec b) { return veorq_u8(a, b); }
ALWAYS_INLINE vec v_select(vec mask, vec a, vec b) { return vbslq_u8(mask, a, b); }

ALWAYS_INLINE vec v_add(vec a, vec b, int size) {
    if (size == 1)
        return vaddq_u8(a, b);
    return size == 2 ? (vec)vaddq_u16(U16(a), U16(b)) : (vec)vaddq_u32(U32(a), U32(b));
}

ALWAYS_INLINE vec v_greater(vec a, vec b, int size) {
    return size == 2 ? (vec)vcgtq_s16(S16(a), S16(b)) : (vec)vcgtq_s32(S32(a), S32(b));
}

ALWAYS_INLINE vec v_sub(vec a, vec b, int size) {
    return size == 2 ? (vec)vsubq_u16(U16(a), U16(b)) : (vec)vsubq_u32(U32(a), U32(b));
}

ALWAYS_INLINE vec v_mul_32(vec a, vec b) { return (vec)vmulq_u32(U32(a), U32(b)); }
ALWAYS_INLINE vec v_shift_right_u32(vec v, int bits) { return (vec)(U32(v) >> bits); }
ALWAYS_INLINE vec v_shift_right_s32(vec v, int bits) { return (vec)(S32(v) >> bits); }
ALWAYS_INLINE vec v_shift_left_32(vec v, int bits) { return (vec)(U32(v) << bits); }
ALWAYS_INLINE vec v_max_s32(vec a, vec b) { return (vec)vmaxq_s32(S32(a), S32(b)); }
ALWAYS_INLINE vec v_min_s32(vec a, vec b) { return (vec)vminq_s32(S32(a), S32(b)); }
ALWAYS_INLINE vec v_add_saturated_s16(vec a, vec b) { return (vec)vqaddq_s16(S16(a), S16(b)); }
ALWAYS_INLINE vec v_mul_short(vec a, vec b) { return (vec)vqdmulhq_s16(S16(a), S16(b)); }

ALWAYS_INLINE vec v_mul_q31(vec v, vec fraction, bool rounds) {
    return (vec)(rounds ? vqrdmulhq_s32(S32(v), S32(fraction))
                        : vqdmulhq_s32(S32(v), S32(fraction)));
}

ALWAYS_INLINE vec v_add_f32(vec a, vec b) { return (vec)vaddq_f32(F32(a), F32(b)); }
ALWAYS_INLINE vec v_mul_f32(vec a, vec b) { return (vec)vmulq_f32(F32(a), F32(b)); }
ALWAYS_INLINE vec v_sub_f32(vec a, vec b) { return (vec)vsubq_f32(F32(a), F32(b)); }
ALWAYS_INLINE vec v_truncate_to_s32(vec v) { return (vec)vcvtq_s32_f32(F32(v)); }
ALWAYS_INLINE vec v_s32_to_f32(vec v) { return (vec)vcvtq_f32_s32(S32(v)); }
ALWAYS_INLINE vec v_greater_f32(vec a, vec b) { return (vec)vcgtq_f32(F32(a), F32(b)); }

ALWAYS_INLINE vec v_either_nan(vec a, vec b) {
    return (vec)vmvnq_u32(vandq_u32(vceqq_f32(F32(a), F32(a)), vceqq_f32(F32(b), F32(b))));
}

ALWAYS_INLINE vec v_max(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return (vec)vmaxq_s8(S8(a), S8(b));
    case NNPOOL_U8: return vmaxq_u8(a, b);
    case NNPOOL_S16: return (vec)vmaxq_s16(S16(a), S16(b));
    case NNPOOL_U16: return (vec)vmaxq_u16(U16(a), U16(b));
    default: return (vec)vmaxq_f32(F32(a), F32(b));
    }
}

ALWAYS_INLINE vec v_min(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return (vec)vminq_s8(S8(a), S8(b));
    case NNPOOL_U8: return vminq_u8(a, b);
    case NNPOOL_S16: return (vec)vminq_s16(S16(a), S16(b));
    case NNPOOL_U16: return (vec)vminq_u16(U16(a), U16(b));
    default: return (vec)vminq_f32(F32(a), F32(b));
    }
}

ALWAYS_INLINE vec v_bound_f32(vec v, vec low, vec high) {
    return v_select(v_greater_f32(low, v), low, v_select(v_greater_f32(v, high), high, v));
}

ALWAYS_INLINE vec v_zip(vec a, vec b, int half, int size) {
    if (size == 1)
        return vzipq_u8(a, b).val[half];
    return size == 2 ? (vec)vzipq_u16(U16(a), U16(b)).val[half]
                     : (vec)vzipq_u32(U32(a), U32(b)).val[half];
}

ALWAYS_INLINE vec v_unzip(vec a, vec b, int odd, int size) {
    if (size == 1)
        return vuzpq_u8(a, b).val[odd];
    return size == 2 ? (vec)vuzpq_u16(U16(a), U16(b)).val[odd]
                     : (vec)vuzpq_u32(U32(a), U32(b)).val[odd];
}

ALWAYS_INLINE vec v_evens_and_odds(vec a, vec b) {
    return v_unzip(a, (vec)vrev64q_u32(U32(b)), 0, 4);
}

ALWAYS_INLINE vec v_sum_neighbours(vec v, int size, int dtype) {
    if (size == 2)
        return (vec)vpaddlq_s16(S16(v));
    return dtype == NNPOOL_S8 ? (vec)vpaddlq_s8(S8(v)) : (vec)vpaddlq_u8(v);
}

ALWAYS_INLINE vec v_odd_bytes(vec v, int dtype) {
    return dtype == NNPOOL_S8 ? (vec)(S16(v) >> 8) : (vec)(U16(v) >> 8);
}

ALWAYS_INLINE vec v_shift_in(vec before, vec v, int size) {
    if (size == 1)
        return vextq_u8(before, v, 15);
    if (size == 8)
        return vextq_u8(before, v, 8);
    return size == 2 ? vextq_u8(before, v, 14) : vextq_u8(before, v, 12);
}

ALWAYS_INLINE vec v_shift_out(vec v, vec after, int size) {
    if (size == 1)
        return vextq_u8(v, after, 1);
    return size == 2 ? vextq_u8(v, after, 2) : vextq_u8(v, after, 4);
}

/* These work on the lower half of a vector. */
ALWAYS_INLINE vec widen_low(uint8x8_t v, int size, int dtype) {
    if (size == 2)
        return dtype == NNPOOL_U16 ? (vec)vmovl_u16((uint16x4_t)v) : (vec)vmovl_s16((int16x4_t)v);
    return dtype == NNPOOL_S8 ? (vec)vmovl_s8((int8x8_t)v) : (vec)vmovl_u8(v);
}

ALWAYS_INLINE vec widen_sum_low(uint8x8_t a, uint8x8_t b, int size, int dtype) {
    if (size == 2)
        return (vec)vaddl_s16((int16x4_t)a, (int16x4_t)b);
    return dtype == NNPOOL_S8 ? (vec)vaddl_s8((int8x8_t)a, (int8x8_t)b) : (vec)vaddl_u8(a, b);
}

ALWAYS_INLINE uint8x8_t narrow_low(vec v, int size, int dtype) {
    if (size == 2)
        return dtype == NNPOOL_U16 ? (uint8x8_t)vqmovun_s32(S32(v)) : (uint8x8_t)vqmovn_s32(S32(v));
    return dtype == NNPOOL_S8 ? (uint8x8_t)vqmovn_s16(S16(v)) : vqmovun_s16(S16(v));
}

#if defined(__aarch64__)
#include "cpu/simd/neon_a64.h"
#else
#include "cpu/simd/neon_a32.h"
#endif

ALWAYS_INLINE vec v_widen(vec v, int half, int size, int dtype) {
    return half ? widen_high(v, size, dtype) : widen_low(vget_low_u8(v), size, dtype);
}

ALWAYS_INLINE vec v_widen_sum(vec a, vec b, int half, int size, int dtype) {
    return half ? widen_sum_high(a, b, size, dtype)
                : widen_sum_low(vget_low_u8(a), vget_low_u8(b), size, dtype);
}

ALWAYS_INLINE vec v_narrow(vec a, vec b, int size, int dtype) {
    return narrow_high(narrow_low(a, size, dtype), b, size, dtype);
}

ALWAYS_INLINE vec v_halves_to_f32(vec v, int half, int dtype) {
    if (dtype == NNPOOL_BF16)
        return v_zip(v_splat(0, 4), v, half, 2);
    return f16_to_f32(half ? vget_high_u16(U16(v)) : vget_low_u16(U16(v)));
}

/* In the high half of each lane. */
ALWAYS_INLINE vec rounded_bf16(vec v) {
    const vec bias = (vec)(((U32(v) >> 16) & 1) + 0x7FFF);
    return v_select(v_either_nan(v, v), v, v_add(v, bias, 4));
}

ALWAYS_INLINE vec v_f32_to_halves(vec a, vec b, int dtype) {
    if (dtype == NNPOOL_BF16)
        return v_unzip(rounded_bf16(a), rounded_bf16(b), 1, 2);
    return (vec)vcombine_u16(f32_to_f16(a), f32_to_f16(b));
}

ALWAYS_INLINE uint8x8_t load_low(const void *from, int bytes) {
    if (bytes == 8)
        return vld1_u8(from);
    uint32_t word = 0;
    copy_bytes(&word, from, bytes == 2 ? 2 : sizeof word);
    return (uint8x8_t)vdup_n_u32(word);
}

ALWAYS_INLINE vec widen_four(uint8x8_t low, int type) {
    switch (type) {
    case NNPOOL_S8:
    case NNPOOL_U8: return v_widen(widen_low(low, 1, type), 0, 2, type);
    case NNPOOL_S16:
    case NNPOOL_U16: return widen_low(low, 2, type);
    case NNPOOL_F16: return f16_to_f32((uint16x4_t)low);
    case NNPOOL_BF16: return (vec)vshll_n_u16((uint16x4_t)low, 16);
    default: return vcombine_u8(low, low);
    }
}

ALWAYS_INLINE vec v_load_widened(const void *from, int type, int lane) {
    const uint8x8_t low = load_low(from, VECTOR_BYTES / lane * type_bytes(type));
    if (lane == 2)
        return widen_low(low, 1, type);
    const vec wide = widen_four(low, type);
    return lane == 4 ? wide : two_doubles(wide, !is_integer(type));
}

ALWAYS_INLINE void v_store_from_f32(void *to, vec v, int dtype) {
    if (dtype_bytes(dtype) == 1) {
        const uint8x8_t words = narrow_low(v_round_to_s32(v), 2, dtype);
        const uint8x8_t bytes = narrow_low(vcombine_u8(words, words), 1, dtype);
        copy_bytes(to, &bytes, 4);
        return;
    }
    switch (dtype) {
    case NNPOOL_S16: vst1_u8(to, narrow_low(v_round_to_s32(v), 2, dtype)); break;
    case NNPOOL_F16: vst1_u8(to, (uint8x8_t)f32_to_f16(v)); break;
    case NNPOOL_BF16: vst1_u8(to, (uint8x8_t)vshrn_n_u32(U32(v), 16)); break;
    default: v_store(to, v); break;
    }
}

ALWAYS_INLINE void v_store_indices(int64_t *to, int64_t base, vec offsets) {
    const uint64x2_t bases = vdupq_n_u64((uint64_t)base);
    v_store(to, (vec)vaddw_u32(bases, vget_low_u32(U32(offsets))));
    v_store(to + 2, (vec)vaddw_u32(bases, vget_high_u32(U32(offsets))));
}

#undef S8
#undef S16
#undef U16
#undef S32
#undef U32
#undef F32

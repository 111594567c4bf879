/* WebAssembly's SIMD128. simd.h states what each wrapper does. */
#include <wasm_simd128.h>

#define SIMD_NAME(name) name##_wasm
#define SIMD_TEXT "wasm"
#define SIMD_ISA NNPOOL_ISA_WASM
#define SIMD_FEW_KINDS 1 /* A module is downloaded and compiled before it runs. */
#define SIMD_EVERY_KIND 0
#define SIMD_DOUBT_FLAGS 0
#define SIMD_FLUSHES 0
#define SIMD_HAS_ONE_NAN 0
#define SIMD_ONE_NAN_MODE 0
#define SIMD_SHORT_BITS 16
#define SIMD_REGISTERS 16
#define VECTOR_BYTES 16

typedef v128_t vec;

#include "cpu/simd/lane_types.h"

ALWAYS_INLINE vec v_load(const void *from) { return wasm_v128_load(from); }
ALWAYS_INLINE void v_store(void *to, vec v) { wasm_v128_store(to, v); }

ALWAYS_INLINE vec v_splat(int32_t value, int size) {
    if (size == 1)
        return wasm_i8x16_splat((int8_t)value);
    return size == 2 ? wasm_i16x8_splat((int16_t)value) : wasm_i32x4_splat(value);
}

ALWAYS_INLINE vec v_splat_f32(float value) { return wasm_f32x4_splat(value); }

ALWAYS_INLINE vec v_and(vec a, vec b) { return wasm_v128_and(a, b); }
ALWAYS_INLINE vec v_or(vec a, vec b) { return wasm_v128_or(a, b); }
ALWAYS_INLINE vec v_xor(vec a, vec b) { return wasm_v128_xor(a, b); }
ALWAYS_INLINE vec v_select(vec mask, vec a, vec b) { return wasm_v128_bitselect(a, b, mask); }

ALWAYS_INLINE vec v_add(vec a, vec b, int size) {
    if (size == 1)
        return wasm_i8x16_add(a, b);
    return size == 2 ? wasm_i16x8_add(a, b) : wasm_i32x4_add(a, b);
}

ALWAYS_INLINE vec v_greater(vec a, vec b, int size) {
    return size == 2 ? wasm_i16x8_gt(a, b) : wasm_i32x4_gt(a, b);
}

ALWAYS_INLINE vec v_sub(vec a, vec b, int size) {
    return size == 2 ? wasm_i16x8_sub(a, b) : wasm_i32x4_sub(a, b);
}

ALWAYS_INLINE vec v_mul_32(vec a, vec b) { return wasm_i32x4_mul(a, b); }
ALWAYS_INLINE vec v_shift_right_u32(vec v, int bits) { return wasm_u32x4_shr(v, bits); }
ALWAYS_INLINE vec v_shift_right_s32(vec v, int bits) { return wasm_i32x4_shr(v, bits); }
ALWAYS_INLINE vec v_shift_left_32(vec v, int bits) { return wasm_i32x4_shl(v, bits); }
ALWAYS_INLINE vec v_max_s32(vec a, vec b) { return wasm_i32x4_max(a, b); }
ALWAYS_INLINE vec v_min_s32(vec a, vec b) { return wasm_i32x4_min(a, b); }
ALWAYS_INLINE vec v_add_saturated_s16(vec a, vec b) { return wasm_i16x8_add_sat(a, b); }

ALWAYS_INLINE vec v_add_f32(vec a, vec b) { return wasm_f32x4_add(a, b); }
ALWAYS_INLINE vec v_mul_f32(vec a, vec b) { return wasm_f32x4_mul(a, b); }
ALWAYS_INLINE vec v_sub_f32(vec a, vec b) { return wasm_f32x4_sub(a, b); }
ALWAYS_INLINE vec v_div_f32(vec a, vec b) { return wasm_f32x4_div(a, b); }
ALWAYS_INLINE vec v_sqrt_f32(vec v) { return wasm_f32x4_sqrt(v); }
ALWAYS_INLINE vec v_truncate_to_s32(vec v) { return wasm_i32x4_trunc_sat_f32x4(v); }
ALWAYS_INLINE vec v_s32_to_f32(vec v) { return wasm_f32x4_convert_i32x4(v); }
ALWAYS_INLINE vec v_round_to_s32(vec v) { return v_truncate_to_s32(wasm_f32x4_nearest(v)); }
ALWAYS_INLINE vec v_greater_f32(vec a, vec b) { return wasm_f32x4_gt(a, b); }

ALWAYS_INLINE vec v_either_nan(vec a, vec b) {
    return v_or(wasm_f32x4_ne(a, a), wasm_f32x4_ne(b, b));
}

/* f32x4.max would keep NaNs, but with bits of the engine's choosing. pmax picks an operand. */
ALWAYS_INLINE vec v_max(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return wasm_i8x16_max(a, b);
    case NNPOOL_U8: return wasm_u8x16_max(a, b);
    case NNPOOL_S16: return wasm_i16x8_max(a, b);
    case NNPOOL_U16: return wasm_u16x8_max(a, b);
    default: return wasm_f32x4_pmax(b, a);
    }
}

ALWAYS_INLINE vec v_min(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return wasm_i8x16_min(a, b);
    case NNPOOL_U8: return wasm_u8x16_min(a, b);
    case NNPOOL_S16: return wasm_i16x8_min(a, b);
    case NNPOOL_U16: return wasm_u16x8_min(a, b);
    default: return wasm_f32x4_pmin(b, a);
    }
}

ALWAYS_INLINE vec v_zip(vec a, vec b, int half, int size) {
    if (size == 1 && half)
        return wasm_i8x16_shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15,
                                  31);
    if (size == 1)
        return wasm_i8x16_shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    if (size == 2)
        return half ? wasm_i16x8_shuffle(a, b, 4, 12, 5, 13, 6, 14, 7, 15)
                    : wasm_i16x8_shuffle(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    return half ? wasm_i32x4_shuffle(a, b, 2, 6, 3, 7) : wasm_i32x4_shuffle(a, b, 0, 4, 1, 5);
}

ALWAYS_INLINE vec v_unzip(vec a, vec b, int odd, int size) {
    if (size == 1 && odd)
        return wasm_i8x16_shuffle(a, b, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
    if (size == 1)
        return wasm_i8x16_shuffle(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    if (size == 2)
        return odd ? wasm_i16x8_shuffle(a, b, 1, 3, 5, 7, 9, 11, 13, 15)
                   : wasm_i16x8_shuffle(a, b, 0, 2, 4, 6, 8, 10, 12, 14);
    return odd ? wasm_i32x4_shuffle(a, b, 1, 3, 5, 7) : wasm_i32x4_shuffle(a, b, 0, 2, 4, 6);
}

ALWAYS_INLINE vec v_evens_and_odds(vec a, vec b) { return wasm_i32x4_shuffle(a, b, 0, 2, 5, 7); }

ALWAYS_INLINE vec v_mul_short(vec a, vec b) {
    return v_unzip(wasm_u32x4_extmul_low_u16x8(a, b), wasm_u32x4_extmul_high_u16x8(a, b), 1, 2);
}

ALWAYS_INLINE vec v_mul_q31(vec v, vec fraction, bool rounds) {
    const vec half = wasm_i64x2_splat(rounds ? 1 << 30 : 0);
    const vec low = wasm_i64x2_add(wasm_i64x2_extmul_low_i32x4(v, fraction), half);
    const vec high = wasm_i64x2_add(wasm_i64x2_extmul_high_i32x4(v, fraction), half);
    return v_unzip(wasm_u64x2_shr(low, 31), wasm_u64x2_shr(high, 31), 0, 4);
}

ALWAYS_INLINE vec v_sum_neighbours(vec v, int size, int dtype) {
    if (size == 2)
        return wasm_i32x4_extadd_pairwise_i16x8(v);
    return dtype == NNPOOL_S8 ? wasm_i16x8_extadd_pairwise_i8x16(v)
                              : wasm_u16x8_extadd_pairwise_u8x16(v);
}

ALWAYS_INLINE vec v_odd_bytes(vec v, int dtype) {
    return dtype == NNPOOL_S8 ? wasm_i16x8_shr(v, 8) : wasm_u16x8_shr(v, 8);
}

ALWAYS_INLINE vec v_widen(vec v, int half, int size, int dtype) {
    if (dtype == NNPOOL_U16)
        return half ? wasm_u32x4_extend_high_u16x8(v) : wasm_u32x4_extend_low_u16x8(v);
    if (size == 2)
        return half ? wasm_i32x4_extend_high_i16x8(v) : wasm_i32x4_extend_low_i16x8(v);
    if (dtype == NNPOOL_S8)
        return half ? wasm_i16x8_extend_high_i8x16(v) : wasm_i16x8_extend_low_i8x16(v);
    return half ? wasm_u16x8_extend_high_u8x16(v) : wasm_u16x8_extend_low_u8x16(v);
}

ALWAYS_INLINE vec v_widen_sum(vec a, vec b, int half, int size, int dtype) {
    return v_sum_neighbours(v_zip(a, b, half, size), size, dtype);
}

ALWAYS_INLINE vec v_narrow(vec a, vec b, int size, int dtype) {
    if (size == 2)
        return dtype == NNPOOL_U16 ? wasm_u16x8_narrow_i32x4(a, b) : wasm_i16x8_narrow_i32x4(a, b);
    return dtype == NNPOOL_S8 ? wasm_i8x16_narrow_i16x8(a, b) : wasm_u8x16_narrow_i16x8(a, b);
}

ALWAYS_INLINE vec v_shift_in(vec before, vec v, int size) {
    if (size == 1)
        return wasm_i8x16_shuffle(before, v, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
                                  29, 30);
    if (size == 8)
        return wasm_i64x2_shuffle(before, v, 1, 2);
    return size == 2 ? wasm_i16x8_shuffle(before, v, 7, 8, 9, 10, 11, 12, 13, 14)
                     : wasm_i32x4_shuffle(before, v, 3, 4, 5, 6);
}

ALWAYS_INLINE vec v_shift_out(vec v, vec after, int size) {
    if (size == 1)
        return wasm_i8x16_shuffle(v, after, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    return size == 2 ? wasm_i16x8_shuffle(v, after, 1, 2, 3, 4, 5, 6, 7, 8)
                     : wasm_i32x4_shuffle(v, after, 1, 2, 3, 4);
}

ALWAYS_INLINE void v_store_indices(int64_t *to, int64_t base, vec offsets) {
    const vec bases = wasm_i64x2_splat(base);
    v_store(to, wasm_i64x2_add(bases, wasm_u64x2_extend_low_u32x4(offsets)));
    v_store(to + 2, wasm_i64x2_add(bases, wasm_u64x2_extend_high_u32x4(offsets)));
}

#include "cpu/simd/lane_by_lane.h"
#include "cpu/simd/one_segment.h"
#include "cpu/simd/picking_max.h"

ALWAYS_INLINE vec v_load_widened(const void *from, int type, int lane) {
    if (lane == 8 || !is_integer(type))
        return widen_each(from, type, lane);
    if (lane == 2 * type_bytes(type))
        return v_widen(wasm_v128_load64_zero(from), 0, type_bytes(type), type);
    return v_widen(v_widen(wasm_v128_load32_zero(from), 0, 1, type), 0, 2, type);
}

ALWAYS_INLINE vec v_shuffle(vec v, struct shuffle shuffle) {
    return wasm_i8x16_swizzle(v, shuffle.indices);
}

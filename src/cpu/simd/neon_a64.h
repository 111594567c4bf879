/* The part of neon.h that is particular to AArch64. */

#define SIMD_DOUBT_FLAGS 0
#define SIMD_REGISTERS 32
#define SIMD_FLUSHES 0
#define SIMD_ONE_NAN_MODE (1U << 25) /* FPCR.DN */

ALWAYS_INLINE vec v_div_f32(vec a, vec b) { return (vec)vdivq_f32(F32(a), F32(b)); }
ALWAYS_INLINE vec v_sqrt_f32(vec v) { return (vec)vsqrtq_f32(F32(v)); }
ALWAYS_INLINE vec v_round_to_s32(vec v) { return (vec)vcvtnq_s32_f32(F32(v)); }

ALWAYS_INLINE vec v_extreme_f32(vec a, vec b, bool largest) {
    return largest ? v_max(a, b, NNPOOL_F32) : v_min(a, b, NNPOOL_F32);
}

ALWAYS_INLINE vec v_shuffle(vec v, struct shuffle shuffle) {
    return vqtbl1q_u8(v, shuffle.indices);
}

ALWAYS_INLINE vec widen_high(vec v, int size, int dtype) {
    if (size == 2)
        return dtype == NNPOOL_U16 ? (vec)vmovl_high_u16(U16(v)) : (vec)vmovl_high_s16(S16(v));
    return dtype == NNPOOL_S8 ? (vec)vmovl_high_s8(S8(v)) : (vec)vmovl_high_u8(v);
}

ALWAYS_INLINE vec widen_sum_high(vec a, vec b, int size, int dtype) {
    if (size == 2)
        return (vec)vaddl_high_s16(S16(a), S16(b));
    return dtype == NNPOOL_S8 ? (vec)vaddl_high_s8(S8(a), S8(b)) : (vec)vaddl_high_u8(a, b);
}

ALWAYS_INLINE vec narrow_high(uint8x8_t low, vec v, int size, int dtype) {
    if (dtype == NNPOOL_U16)
        return (vec)vqmovun_high_s32((uint16x4_t)low, S32(v));
    if (size == 2)
        return (vec)vqmovn_high_s32((int16x4_t)low, S32(v));
    return dtype == NNPOOL_S8 ? (vec)vqmovn_high_s16((int8x8_t)low, S16(v))
                              : vqmovun_high_s16(low, S16(v));
}

ALWAYS_INLINE vec two_doubles(vec v, bool from_floats) {
    return (vec)(from_floats ? vcvt_f64_f32(vget_low_f32(F32(v)))
                             : vcvtq_f64_s64(vmovl_s32(vget_low_s32(S32(v)))));
}

ALWAYS_INLINE vec f16_to_f32(uint16x4_t halves) { return (vec)vcvt_f32_f16((float16x4_t)halves); }
ALWAYS_INLINE uint16x4_t f32_to_f16(vec v) { return (uint16x4_t)vcvt_f16_f32(F32(v)); }

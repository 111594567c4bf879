/* The part of neon.h that is particular to ARMv7. Its NEON always flushes subnormals and gives the
 * default NaN. It cannot divide or round to an integer, and f16 conversion is optional. */

#define SIMD_DOUBT_FLAGS 0x88 /* FPSCR.IDC and UFC: an input or a result was flushed. */
#define SIMD_REGISTERS 16
#define SIMD_FLUSHES 1
#define SIMD_ONE_NAN_MODE 0

/* These two run a lane at a time in the scalar unit, which rounds correctly. */
ALWAYS_INLINE vec v_div_f32(vec a, vec b) { return (vec)(F32(a) / F32(b)); }

ALWAYS_INLINE vec v_sqrt_f32(vec v) {
    float32x4_t lanes = F32(v);
    UNROLL
    for (int i = 0; i < 4; i++)
        lanes[i] = __builtin_sqrtf(lanes[i]);
    return (vec)lanes;
}

/* These are rare, and slow anyway, so they are called. The assembly keeps them out of NEON. */
static NEVER_INLINE __attribute__((unused)) vec v_add_gradual(vec a, vec b) {
    float32x4_t lanes = F32(a);
    for (int i = 0; i < 4; i++) {
        float lane = lanes[i];
        __asm__("vadd.f32 %0, %0, %1" : "+t"(lane) : "t"(F32(b)[i]));
        lanes[i] = lane;
    }
    return (vec)lanes;
}

static NEVER_INLINE __attribute__((unused)) vec v_mul_gradual(vec a, vec b) {
    float32x4_t lanes = F32(a);
    for (int i = 0; i < 4; i++) {
        float lane = lanes[i];
        __asm__("vmul.f32 %0, %0, %1" : "+t"(lane) : "t"(F32(b)[i]));
        lanes[i] = lane;
    }
    return (vec)lanes;
}

/* Adding 2^23 rounds the fraction away. Larger floats have none. */
ALWAYS_INLINE vec v_round_to_s32(vec v) {
    const vec limit = v_splat_f32(0x1p23F);
    const vec has_fraction = (vec)vcaltq_f32(F32(v), F32(limit));
    const vec shifter = v_select(v_splat(INT32_MIN, 4), v, v_and(limit, has_fraction));
    return v_truncate_to_s32(v_sub_f32(v_add_f32(v, shifter), shifter));
}

/* Integers in the order of these floats, with -0 below +0 as vmax has it. */
ALWAYS_INLINE vec ordered_bits(vec v) { return v_xor(v, (vec)(U32(S32(v) >> 31) >> 1)); }

ALWAYS_INLINE vec v_extreme_f32(vec a, vec b, bool largest) {
    const vec a_larger = v_greater(ordered_bits(a), ordered_bits(b), 4);
    const vec bare = v_max(a, b, NNPOOL_F32);
    return v_select((vec)vceqq_f32(F32(bare), F32(bare)),
                    largest ? v_select(a_larger, a, b) : v_select(a_larger, b, a), bare);
}

ALWAYS_INLINE vec v_shuffle(vec v, struct shuffle shuffle) {
    const uint8x8x2_t table = {{vget_low_u8(v), vget_high_u8(v)}};
    return vcombine_u8(vtbl2_u8(table, vget_low_u8(shuffle.indices)),
                       vtbl2_u8(table, vget_high_u8(shuffle.indices)));
}

ALWAYS_INLINE vec widen_high(vec v, int size, int dtype) {
    return widen_low(vget_high_u8(v), size, dtype);
}

ALWAYS_INLINE vec widen_sum_high(vec a, vec b, int size, int dtype) {
    return widen_sum_low(vget_high_u8(a), vget_high_u8(b), size, dtype);
}

ALWAYS_INLINE vec narrow_high(uint8x8_t low, vec v, int size, int dtype) {
    return vcombine_u8(low, narrow_low(v, size, dtype));
}

ALWAYS_INLINE vec two_doubles(vec v, bool from_floats) {
    return (vec)(from_floats ? (f64_lanes){F32(v)[0], F32(v)[1]}
                             : (f64_lanes){S32(v)[0], S32(v)[1]});
}

enum { F16_REBIAS = (127 - 15) << 23, F16_SHIFT = 23 - 10 };

ALWAYS_INLINE vec f16_to_f32(uint16x4_t halves) {
    const uint32x4_t bits = vmovl_u16(halves);
    const uint32x4_t magnitude = bits & 0x7FFF;
    const uint32x4_t special = U32(magnitude >= 0x7C00) & 0x7F800000;
    const uint32x4_t normal = ((magnitude << F16_SHIFT) + F16_REBIAS) | special;
    const vec subnormal = (vec)vcvtq_n_f32_u32(magnitude, 24);
    return v_or(v_select((vec)(magnitude < 0x400), subnormal, (vec)normal),
                (vec)((bits ^ magnitude) << 16));
}

ALWAYS_INLINE uint16x4_t f32_to_f16(vec v) {
    const uint32x4_t magnitude = U32(v) & INT32_MAX;
    const uint32x4_t rounded = magnitude + 0xFFF + ((magnitude >> F16_SHIFT) & 1);
    const uint32x4_t normal = vminq_u32((rounded - F16_REBIAS) >> F16_SHIFT, vdupq_n_u32(0x7C00));
    /* The floats from 0.5 up are spaced as f16's subnormals are. */
    const vec grid = v_splat_f32(0.5F);
    const vec subnormal = v_sub(v_add_f32((vec)magnitude, grid), grid, 4);
    const vec finite = v_select((vec)(magnitude < F16_REBIAS + (1 << 23)), subnormal, (vec)normal);
    const uint32x4_t nan = U32(magnitude > 0x7F800000) >> 17;
    return vmovn_u32(U32(finite) | nan | ((U32(v) ^ magnitude) >> 16));
}

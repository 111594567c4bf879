/* SSE4.1, for x86-64 CPUs without AVX2. simd.h states what each wrapper does. */
#include <smmintrin.h>

#define SIMD_NAME(name) name##_sse41
#define SIMD_TEXT "sse41"
#define SIMD_ISA NNPOOL_ISA_SSE41
#define SIMD_FEW_KINDS 1 /* It shares a library with AVX2, and few CPUs need it. */
#define SIMD_EVERY_KIND 0
#define SIMD_DOUBT_FLAGS 1 /* Invalid: a max met a NaN, and may have dropped it. */
#define SIMD_FLUSHES 0
#define SIMD_HAS_ONE_NAN 0
#define SIMD_ONE_NAN_MODE 0
#define SIMD_SHORT_BITS 16
#define SIMD_REGISTERS 16
#define VECTOR_BYTES 16

typedef __m128i vec;

#include "cpu/simd/lane_types.h"
#include "cpu/simd/x86_low.h"

#define PS(v) _mm_castsi128_ps(v)
#define SI(v) _mm_castps_si128(v)

ALWAYS_INLINE vec v_load(const void *from) { return _mm_loadu_si128(from); }
ALWAYS_INLINE void v_store(void *to, vec v) { _mm_storeu_si128(to, v); }

ALWAYS_INLINE vec v_splat(int32_t value, int size) {
    if (size == 1)
        return _mm_set1_epi8((char)value);
    return size == 2 ? _mm_set1_epi16((short)value) : _mm_set1_epi32(value);
}

ALWAYS_INLINE vec v_splat_f32(float value) { return SI(_mm_set1_ps(value)); }

ALWAYS_INLINE vec v_and(vec a, vec b) { return _mm_and_si128(a, b); }
ALWAYS_INLINE vec v_or(vec a, vec b) { return _mm_or_si128(a, b); }
ALWAYS_INLINE vec v_xor(vec a, vec b) { return _mm_xor_si128(a, b); }
ALWAYS_INLINE vec v_select(vec mask, vec a, vec b) { return _mm_blendv_epi8(b, a, mask); }

ALWAYS_INLINE vec v_add(vec a, vec b, int size) {
    if (size == 1)
        return _mm_add_epi8(a, b);
    return size == 2 ? _mm_add_epi16(a, b) : _mm_add_epi32(a, b);
}

ALWAYS_INLINE vec v_greater(vec a, vec b, int size) {
    return size == 2 ? _mm_cmpgt_epi16(a, b) : _mm_cmpgt_epi32(a, b);
}

ALWAYS_INLINE vec v_sub(vec a, vec b, int size) {
    return size == 2 ? _mm_sub_epi16(a, b) : _mm_sub_epi32(a, b);
}

ALWAYS_INLINE vec v_mul_32(vec a, vec b) { return _mm_mullo_epi32(a, b); }
ALWAYS_INLINE vec v_shift_right_u32(vec v, int bits) { return _mm_srli_epi32(v, bits); }
ALWAYS_INLINE vec v_shift_right_s32(vec v, int bits) { return _mm_srai_epi32(v, bits); }
ALWAYS_INLINE vec v_shift_left_32(vec v, int bits) { return _mm_slli_epi32(v, bits); }
ALWAYS_INLINE vec v_max_s32(vec a, vec b) { return _mm_max_epi32(a, b); }
ALWAYS_INLINE vec v_min_s32(vec a, vec b) { return _mm_min_epi32(a, b); }
ALWAYS_INLINE vec v_add_saturated_s16(vec a, vec b) { return _mm_adds_epi16(a, b); }
ALWAYS_INLINE vec v_mul_short(vec a, vec b) { return _mm_mulhi_epu16(a, b); }

ALWAYS_INLINE vec v_mul_q31(vec v, vec fraction, bool rounds) {
    const vec half = _mm_set1_epi64x(rounds ? 1 << 30 : 0);
    const vec even = _mm_add_epi64(_mm_mul_epi32(v, fraction), half);
    const vec odd = _mm_add_epi64(_mm_mul_epi32(_mm_srli_epi64(v, 32), fraction), half);
    return _mm_blend_epi16(_mm_srli_epi64(even, 31), _mm_slli_epi64(odd, 1), 0xCC);
}

ALWAYS_INLINE vec v_add_f32(vec a, vec b) { return SI(_mm_add_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_mul_f32(vec a, vec b) { return SI(_mm_mul_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_sub_f32(vec a, vec b) { return SI(_mm_sub_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_div_f32(vec a, vec b) { return SI(_mm_div_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_sqrt_f32(vec v) { return SI(_mm_sqrt_ps(PS(v))); }
ALWAYS_INLINE vec v_truncate_to_s32(vec v) { return _mm_cvttps_epi32(PS(v)); }
ALWAYS_INLINE vec v_s32_to_f32(vec v) { return SI(_mm_cvtepi32_ps(v)); }
ALWAYS_INLINE vec v_round_to_s32(vec v) { return _mm_cvtps_epi32(PS(v)); }
ALWAYS_INLINE vec v_greater_f32(vec a, vec b) { return SI(_mm_cmpgt_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_either_nan(vec a, vec b) { return SI(_mm_cmpunord_ps(PS(a), PS(b))); }

ALWAYS_INLINE vec v_max(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return _mm_max_epi8(a, b);
    case NNPOOL_U8: return _mm_max_epu8(a, b);
    case NNPOOL_S16: return _mm_max_epi16(a, b);
    case NNPOOL_U16: return _mm_max_epu16(a, b);
    default: return SI(_mm_max_ps(PS(a), PS(b)));
    }
}

ALWAYS_INLINE vec v_min(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return _mm_min_epi8(a, b);
    case NNPOOL_U8: return _mm_min_epu8(a, b);
    case NNPOOL_S16: return _mm_min_epi16(a, b);
    case NNPOOL_U16: return _mm_min_epu16(a, b);
    default: return SI(_mm_min_ps(PS(a), PS(b)));
    }
}

ALWAYS_INLINE vec v_zip(vec a, vec b, int half, int size) {
    if (size == 1)
        return half ? _mm_unpackhi_epi8(a, b) : _mm_unpacklo_epi8(a, b);
    if (size == 2)
        return half ? _mm_unpackhi_epi16(a, b) : _mm_unpacklo_epi16(a, b);
    return half ? _mm_unpackhi_epi32(a, b) : _mm_unpacklo_epi32(a, b);
}

ALWAYS_INLINE vec v_unzip(vec a, vec b, int odd, int size) {
    if (size == 4)
        return SI(odd ? _mm_shuffle_ps(PS(a), PS(b), 0xDD) : _mm_shuffle_ps(PS(a), PS(b), 0x88));
    const vec evens_first = evens_then_odds(size);
    a = _mm_shuffle_epi8(a, evens_first);
    b = _mm_shuffle_epi8(b, evens_first);
    return odd ? _mm_unpackhi_epi64(a, b) : _mm_unpacklo_epi64(a, b);
}

ALWAYS_INLINE vec v_evens_and_odds(vec a, vec b) { return SI(_mm_shuffle_ps(PS(a), PS(b), 0xD8)); }

ALWAYS_INLINE vec v_sum_neighbours(vec v, int size, int dtype) {
    const vec ones = v_splat(1, size);
    if (size == 2)
        return _mm_madd_epi16(v, ones);
    return dtype == NNPOOL_S8 ? _mm_maddubs_epi16(ones, v) : _mm_maddubs_epi16(v, ones);
}

ALWAYS_INLINE vec v_odd_bytes(vec v, int dtype) {
    return dtype == NNPOOL_S8 ? _mm_srai_epi16(v, 8) : _mm_srli_epi16(v, 8);
}

ALWAYS_INLINE vec v_widen_sum(vec a, vec b, int half, int size, int dtype) {
    return v_sum_neighbours(v_zip(a, b, half, size), size, dtype);
}

ALWAYS_INLINE vec v_widen(vec v, int half, int size, int dtype) {
    if (dtype == (size == 1 ? NNPOOL_U8 : NNPOOL_U16))
        return v_zip(v, _mm_setzero_si128(), half, size);
    v = half ? _mm_unpackhi_epi64(v, v) : v;
    return size == 1 ? _mm_cvtepi8_epi16(v) : _mm_cvtepi16_epi32(v);
}

ALWAYS_INLINE vec v_narrow(vec a, vec b, int size, int dtype) {
    if (size == 2)
        return dtype == NNPOOL_U16 ? _mm_packus_epi32(a, b) : _mm_packs_epi32(a, b);
    return dtype == NNPOOL_S8 ? _mm_packs_epi16(a, b) : _mm_packus_epi16(a, b);
}

ALWAYS_INLINE vec v_shift_in(vec before, vec v, int size) {
    if (size == 1)
        return _mm_alignr_epi8(v, before, 15);
    if (size == 8)
        return _mm_alignr_epi8(v, before, 8);
    return size == 2 ? _mm_alignr_epi8(v, before, 14) : _mm_alignr_epi8(v, before, 12);
}

ALWAYS_INLINE vec v_shift_out(vec v, vec after, int size) {
    if (size == 1)
        return _mm_alignr_epi8(after, v, 1);
    return size == 2 ? _mm_alignr_epi8(after, v, 2) : _mm_alignr_epi8(after, v, 4);
}

ALWAYS_INLINE vec v_load_widened(const void *from, int type, int lane) {
    const vec low = load_low(from, VECTOR_BYTES / lane * type_bytes(type));
    if (lane == 2)
        return type == NNPOOL_S8 ? _mm_cvtepi8_epi16(low) : _mm_cvtepu8_epi16(low);
    const vec wide = widen_four(low, type);
    if (lane == 4)
        return wide;
    return (vec)(is_integer(type) ? _mm_cvtepi32_pd(wide) : _mm_cvtps_pd(PS(wide)));
}

ALWAYS_INLINE vec v_f64_to_32(vec a, vec b, int type) {
    if (type == NNPOOL_F32)
        return SI(_mm_movelh_ps(_mm_cvtpd_ps((__m128d)a), _mm_cvtpd_ps((__m128d)b)));
    return _mm_unpacklo_epi64(_mm_cvttpd_epi32((__m128d)a), _mm_cvttpd_epi32((__m128d)b));
}

ALWAYS_INLINE void v_store_indices(int64_t *to, int64_t base, vec offsets) {
    const vec bases = _mm_set1_epi64x(base);
    v_store(to, _mm_add_epi64(bases, v_zip(offsets, _mm_setzero_si128(), 0, 4)));
    v_store(to + 2, _mm_add_epi64(bases, v_zip(offsets, _mm_setzero_si128(), 1, 4)));
}

#include "cpu/simd/one_segment.h"
#include "cpu/simd/picking_max.h"

ALWAYS_INLINE vec v_shuffle(vec v, struct shuffle shuffle) {
    return _mm_shuffle_epi8(v, shuffle.indices);
}

#undef PS
#undef SI

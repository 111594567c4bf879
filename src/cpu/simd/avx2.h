/* AVX2, with FMA and F16C. simd.h states what each wrapper does. */
#include <immintrin.h>

#define SIMD_NAME(name) name##_avx2
#define SIMD_TEXT "avx2"
#define SIMD_ISA NNPOOL_ISA_AVX2
#define SIMD_FEW_KINDS 0
#define SIMD_EVERY_KIND 1
#define SIMD_DOUBT_FLAGS 1 /* Invalid: a max met a NaN, and may have dropped it. */
#define SIMD_FLUSHES 0
#define SIMD_HAS_ONE_NAN 0
#define SIMD_ONE_NAN_MODE 0
#define SIMD_SHORT_BITS 16
#define SIMD_REGISTERS 16
#define VECTOR_BYTES 32

typedef __m256i vec;

#include "cpu/simd/lane_types.h"
#include "cpu/simd/x86_low.h"

#define PS(v) _mm256_castsi256_ps(v)
#define SI(v) _mm256_castps_si256(v)

ALWAYS_INLINE vec v_load(const void *from) { return _mm256_loadu_si256(from); }
ALWAYS_INLINE void v_store(void *to, vec v) { _mm256_storeu_si256(to, v); }

ALWAYS_INLINE vec v_load_segments(const char *base, const ptrdiff_t *offsets, int spacing) {
    return _mm256_loadu2_m128i((const void *)(base + offsets[spacing]),
                               (const void *)(base + offsets[0]));
}

ALWAYS_INLINE void v_store_segments(char *base, const ptrdiff_t *offsets, int spacing, vec v) {
    _mm256_storeu2_m128i((void *)(base + offsets[spacing]), (void *)(base + offsets[0]), v);
}

ALWAYS_INLINE vec v_splat(int32_t value, int size) {
    if (size == 1)
        return _mm256_set1_epi8((char)value);
    return size == 2 ? _mm256_set1_epi16((short)value) : _mm256_set1_epi32(value);
}

ALWAYS_INLINE vec v_splat_f32(float value) { return SI(_mm256_set1_ps(value)); }

ALWAYS_INLINE vec v_and(vec a, vec b) { return _mm256_and_si256(a, b); }
ALWAYS_INLINE vec v_or(vec a, vec b) { return _mm256_or_si256(a, b); }
ALWAYS_INLINE vec v_xor(vec a, vec b) { return _mm256_xor_si256(a, b); }

/* GCC 12 puts a needless comparison before the intrinsic. */
ALWAYS_INLINE vec v_select(vec mask, vec a, vec b) {
    __asm__("vpblendvb %3, %2, %1, %0" : "=x"(b) : "x"(b), "xm"(a), "x"(mask));
    return b;
}

ALWAYS_INLINE vec v_add(vec a, vec b, int size) {
    if (size == 1)
        return _mm256_add_epi8(a, b);
    return size == 2 ? _mm256_add_epi16(a, b) : _mm256_add_epi32(a, b);
}

ALWAYS_INLINE vec v_greater(vec a, vec b, int size) {
    return size == 2 ? _mm256_cmpgt_epi16(a, b) : _mm256_cmpgt_epi32(a, b);
}

ALWAYS_INLINE vec v_sub(vec a, vec b, int size) {
    return size == 2 ? _mm256_sub_epi16(a, b) : _mm256_sub_epi32(a, b);
}

ALWAYS_INLINE vec v_mul_32(vec a, vec b) { return _mm256_mullo_epi32(a, b); }
ALWAYS_INLINE vec v_shift_right_u32(vec v, int bits) { return _mm256_srli_epi32(v, bits); }
ALWAYS_INLINE vec v_shift_right_s32(vec v, int bits) { return _mm256_srai_epi32(v, bits); }
ALWAYS_INLINE vec v_shift_left_32(vec v, int bits) { return _mm256_slli_epi32(v, bits); }
ALWAYS_INLINE vec v_max_s32(vec a, vec b) { return _mm256_max_epi32(a, b); }
ALWAYS_INLINE vec v_min_s32(vec a, vec b) { return _mm256_min_epi32(a, b); }
ALWAYS_INLINE vec v_add_saturated_s16(vec a, vec b) { return _mm256_adds_epi16(a, b); }
ALWAYS_INLINE vec v_mul_short(vec a, vec b) { return _mm256_mulhi_epu16(a, b); }

ALWAYS_INLINE vec v_mul_q31(vec v, vec fraction, bool rounds) {
    const vec half = _mm256_set1_epi64x(rounds ? 1 << 30 : 0);
    const vec even = _mm256_add_epi64(_mm256_mul_epi32(v, fraction), half);
    const vec odd = _mm256_add_epi64(_mm256_mul_epi32(_mm256_srli_epi64(v, 32), fraction), half);
    return _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_slli_epi64(odd, 1), 0xAA);
}

ALWAYS_INLINE vec v_add_f32(vec a, vec b) { return SI(_mm256_add_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_mul_f32(vec a, vec b) { return SI(_mm256_mul_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_sub_f32(vec a, vec b) { return SI(_mm256_sub_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_div_f32(vec a, vec b) { return SI(_mm256_div_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_sqrt_f32(vec v) { return SI(_mm256_sqrt_ps(PS(v))); }
ALWAYS_INLINE vec v_truncate_to_s32(vec v) { return _mm256_cvttps_epi32(PS(v)); }
ALWAYS_INLINE vec v_s32_to_f32(vec v) { return SI(_mm256_cvtepi32_ps(v)); }
ALWAYS_INLINE vec v_round_to_s32(vec v) { return _mm256_cvtps_epi32(PS(v)); }

ALWAYS_INLINE vec v_greater_f32(vec a, vec b) {
    return SI(_mm256_cmp_ps(PS(a), PS(b), _CMP_GT_OQ));
}

ALWAYS_INLINE vec v_either_nan(vec a, vec b) {
    return SI(_mm256_cmp_ps(PS(a), PS(b), _CMP_UNORD_Q));
}

ALWAYS_INLINE vec v_max(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return _mm256_max_epi8(a, b);
    case NNPOOL_U8: return _mm256_max_epu8(a, b);
    case NNPOOL_S16: return _mm256_max_epi16(a, b);
    case NNPOOL_U16: return _mm256_max_epu16(a, b);
    default: return SI(_mm256_max_ps(PS(a), PS(b)));
    }
}

ALWAYS_INLINE vec v_min(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return _mm256_min_epi8(a, b);
    case NNPOOL_U8: return _mm256_min_epu8(a, b);
    case NNPOOL_S16: return _mm256_min_epi16(a, b);
    case NNPOOL_U16: return _mm256_min_epu16(a, b);
    default: return SI(_mm256_min_ps(PS(a), PS(b)));
    }
}

#include "cpu/simd/picking_max.h"

/* Keeps a vector in a register. GCC would otherwise load it again for each use. */
ALWAYS_INLINE vec in_register(vec v) {
    __asm__("" : "+x"(v));
    return v;
}

ALWAYS_INLINE vec v_zip(vec a, vec b, int half, int size) {
    if (size == 1)
        return half ? _mm256_unpackhi_epi8(a, b) : _mm256_unpacklo_epi8(a, b);
    if (size == 2)
        return half ? _mm256_unpackhi_epi16(a, b) : _mm256_unpacklo_epi16(a, b);
    return half ? _mm256_unpackhi_epi32(a, b) : _mm256_unpacklo_epi32(a, b);
}

ALWAYS_INLINE vec v_unzip(vec a, vec b, int odd, int size) {
    if (size == 4)
        return SI(odd ? _mm256_shuffle_ps(PS(a), PS(b), 0xDD)
                      : _mm256_shuffle_ps(PS(a), PS(b), 0x88));
    const vec evens_first = _mm256_broadcastsi128_si256(evens_then_odds(size));
    a = _mm256_shuffle_epi8(a, evens_first);
    b = _mm256_shuffle_epi8(b, evens_first);
    return odd ? _mm256_unpackhi_epi64(a, b) : _mm256_unpacklo_epi64(a, b);
}

ALWAYS_INLINE vec v_evens_and_odds(vec a, vec b) {
    return SI(_mm256_shuffle_ps(PS(a), PS(b), 0xD8));
}

ALWAYS_INLINE vec v_sum_neighbours(vec v, int size, int dtype) {
    const vec ones = v_splat(1, size);
    if (size == 2)
        return _mm256_madd_epi16(v, ones);
    return dtype == NNPOOL_S8 ? _mm256_maddubs_epi16(ones, v) : _mm256_maddubs_epi16(v, ones);
}

ALWAYS_INLINE vec v_odd_bytes(vec v, int dtype) {
    return dtype == NNPOOL_S8 ? _mm256_srai_epi16(v, 8) : _mm256_srli_epi16(v, 8);
}

ALWAYS_INLINE vec v_widen_sum(vec a, vec b, int half, int size, int dtype) {
    return v_sum_neighbours(v_zip(in_register(a), in_register(b), half, size), size, dtype);
}

ALWAYS_INLINE vec v_widen(vec v, int half, int size, int dtype) {
    const vec zipped = v_zip(in_register(v), _mm256_setzero_si256(), half, size);
    if (dtype == (size == 1 ? NNPOOL_U8 : NNPOOL_U16))
        return zipped;
    return v_sum_neighbours(zipped, size, dtype);
}

ALWAYS_INLINE vec v_narrow(vec a, vec b, int size, int dtype) {
    if (size == 2)
        return dtype == NNPOOL_U16 ? _mm256_packus_epi32(a, b) : _mm256_packs_epi32(a, b);
    return dtype == NNPOOL_S8 ? _mm256_packs_epi16(a, b) : _mm256_packus_epi16(a, b);
}

ALWAYS_INLINE vec v_join_segments(vec a, vec b, int half) {
    return half ? _mm256_permute2x128_si256(a, b, 0x31) : _mm256_permute2x128_si256(a, b, 0x20);
}

ALWAYS_INLINE vec v_sort_segments(vec v) { return _mm256_permute4x64_epi64(v, 0xD8); }

ALWAYS_INLINE vec v_split_segments(vec a, vec b, int odd) { return v_join_segments(a, b, odd); }

ALWAYS_INLINE vec v_sort_quarters(vec v) {
    return _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

ALWAYS_INLINE vec v_shift_in(vec before, vec v, int size) {
    const vec middle = _mm256_permute2x128_si256(before, v, 0x21);
    if (size >= 8)
        return size == 8 ? _mm256_alignr_epi8(v, middle, 8) : middle;
    if (size == 1)
        return _mm256_alignr_epi8(v, middle, 15);
    return size == 2 ? _mm256_alignr_epi8(v, middle, 14) : _mm256_alignr_epi8(v, middle, 12);
}

ALWAYS_INLINE vec v_shift_out(vec v, vec after, int size) {
    const vec middle = _mm256_permute2x128_si256(v, after, 0x21);
    if (size == 1)
        return _mm256_alignr_epi8(middle, v, 1);
    return size == 2 ? _mm256_alignr_epi8(middle, v, 2) : _mm256_alignr_epi8(middle, v, 4);
}

ALWAYS_INLINE vec v_halves_to_f32(vec v, int half, int dtype) {
    if (dtype == NNPOOL_BF16)
        return v_zip(_mm256_setzero_si256(), v, half, 2);
    return SI(_mm256_cvtph_ps(half ? _mm256_extracti128_si256(v, 1) : _mm256_castsi256_si128(v)));
}

/* In the low half of each lane. */
ALWAYS_INLINE vec rounded_bf16(vec v) {
    const vec upper = _mm256_srli_epi32(v, 16);
    const vec bias = v_add(v_and(upper, v_splat(1, 4)), v_splat(0x7FFF, 4), 4);
    return v_select(v_either_nan(v, v), upper, _mm256_srli_epi32(v_add(v, bias, 4), 16));
}

ALWAYS_INLINE __m128i rounded_f16(vec v) {
    return _mm256_cvtps_ph(PS(v), _MM_FROUND_TO_NEAREST_INT);
}

ALWAYS_INLINE vec v_f32_to_halves(vec a, vec b, int dtype) {
    if (dtype == NNPOOL_BF16)
        return _mm256_packus_epi32(rounded_bf16(a), rounded_bf16(b));
    return _mm256_setr_m128i(rounded_f16(a), rounded_f16(b));
}

ALWAYS_INLINE vec v_load_widened(const void *from, int type, int lane) {
    const __m128i low = load_low(from, VECTOR_BYTES / lane * type_bytes(type));
    if (lane == 2)
        return type == NNPOOL_S8 ? _mm256_cvtepi8_epi16(low) : _mm256_cvtepu8_epi16(low);
    if (lane == 8 && is_integer(type))
        return (vec)_mm256_cvtepi32_pd(widen_four(low, type));
    if (lane == 8)
        return (vec)_mm256_cvtps_pd(type == NNPOOL_F16 ? _mm_cvtph_ps(low)
                                                       : (__m128)widen_four(low, type));
    return widen_eight(low, type);
}

ALWAYS_INLINE vec v_extreme_f64(vec a, vec b, bool largest) {
    const __m256d x = (__m256d)a;
    const __m256d y = (__m256d)b;
    const __m256d bare = largest ? _mm256_max_pd(x, y) : _mm256_min_pd(x, y);
    return (vec)_mm256_or_pd(bare, _mm256_cmp_pd(x, y, _CMP_UNORD_Q));
}

ALWAYS_INLINE vec v_f64_to_32(vec a, vec b, int type) {
    if (type == NNPOOL_F32)
        return SI(_mm256_setr_m128(_mm256_cvtpd_ps((__m256d)a), _mm256_cvtpd_ps((__m256d)b)));
    return _mm256_setr_m128i(_mm256_cvttpd_epi32((__m256d)a), _mm256_cvttpd_epi32((__m256d)b));
}

ALWAYS_INLINE void v_store_from_f32(void *to, vec v, int dtype) {
    const vec codes = dtype == NNPOOL_BF16 ? _mm256_srai_epi32(v, 16) : v_round_to_s32(v);
    const __m128i words =
        _mm_packs_epi32(_mm256_castsi256_si128(codes), _mm256_extracti128_si256(codes, 1));
    switch (dtype) {
    case NNPOOL_S8: _mm_storel_epi64(to, _mm_packs_epi16(words, words)); break;
    case NNPOOL_U8: _mm_storel_epi64(to, _mm_packus_epi16(words, words)); break;
    case NNPOOL_F16: _mm_storeu_si128(to, rounded_f16(v)); break;
    case NNPOOL_F32: v_store(to, v); break;
    default: _mm_storeu_si128(to, words); break;
    }
}

ALWAYS_INLINE void v_store_indices(int64_t *to, int64_t base, vec offsets) {
    const vec bases = _mm256_set1_epi64x(base);
    const vec spread = v_sort_segments(offsets);
    v_store(to, _mm256_add_epi64(bases, v_zip(spread, _mm256_setzero_si256(), 0, 4)));
    v_store(to + 4, _mm256_add_epi64(bases, v_zip(spread, _mm256_setzero_si256(), 1, 4)));
}

/* vpshufb stays within a segment, so each byte is taken from the vector or from its mirror. */
struct shuffle {
    vec own, other;
};

ALWAYS_INLINE struct shuffle v_shuffle_from(vec indices) {
    const vec segment = _mm256_setr_m128i(_mm_setzero_si128(), _mm_set1_epi8(16));
    const vec crosses = v_and(_mm256_slli_epi16(_mm256_xor_si256(indices, segment), 3),
                              _mm256_set1_epi8((char)0x80));
    const vec own = v_or(v_and(indices, _mm256_set1_epi8(15)), crosses);
    return (struct shuffle){own, _mm256_xor_si256(own, _mm256_set1_epi8((char)0x80))};
}

ALWAYS_INLINE vec v_shuffle(vec v, struct shuffle shuffle) {
    return v_or(_mm256_shuffle_epi8(v, shuffle.own),
                _mm256_shuffle_epi8(_mm256_permute2x128_si256(v, v, 1), shuffle.other));
}

#undef PS
#undef SI

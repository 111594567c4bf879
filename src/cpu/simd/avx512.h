/* AVX-512 with BW, VL, DQ, VBMI and VNNI. simd.h states what each wrapper does. */
#include <immintrin.h>

#define SIMD_NAME(name) name##_avx512
#define SIMD_TEXT "avx512"
#define SIMD_ISA NNPOOL_ISA_AVX512
#define SIMD_FEW_KINDS 0
#define SIMD_EVERY_KIND 0  /* AVX2 takes the rest. */
#define SIMD_DOUBT_FLAGS 1 /* Invalid: a max met a NaN, and may have dropped it. */
#define SIMD_FLUSHES 0
#define SIMD_HAS_ONE_NAN 0
#define SIMD_ONE_NAN_MODE 0
#define SIMD_SHORT_BITS 16
#define SIMD_HAS_MASKS 1
#define SIMD_REGISTERS 32
#define SIMD_HAS_PERMUTES 1
#define VECTOR_BYTES 64

typedef __m512i vec;

#include "cpu/simd/lane_types.h"
#include "cpu/simd/x86_low.h"

#define PS(v) _mm512_castsi512_ps(v)
#define SI(v) _mm512_castps_si512(v)

ALWAYS_INLINE vec v_load(const void *from) { return _mm512_loadu_si512(from); }
ALWAYS_INLINE void v_store(void *to, vec v) { _mm512_storeu_si512(to, v); }

ALWAYS_INLINE __mmask64 first_bits(ptrdiff_t count) { return _bzhi_u64(~0ULL, (unsigned)count); }

ALWAYS_INLINE vec v_load_first(const char *from, ptrdiff_t bytes) {
    return _mm512_maskz_loadu_epi8(first_bits(bytes), from);
}

ALWAYS_INLINE void v_store_first(char *to, vec v, ptrdiff_t bytes) {
    _mm512_mask_storeu_epi8(to, first_bits(bytes), v);
}

ALWAYS_INLINE vec v_load_segments(const char *base, const ptrdiff_t *offsets, int spacing) {
    vec v = _mm512_castsi128_si512(load_low(base + offsets[0], 16));
    v = _mm512_inserti32x4(v, load_low(base + offsets[spacing], 16), 1);
    v = _mm512_inserti32x4(v, load_low(base + offsets[(ptrdiff_t)2 * spacing], 16), 2);
    return _mm512_inserti32x4(v, load_low(base + offsets[(ptrdiff_t)3 * spacing], 16), 3);
}

ALWAYS_INLINE void v_store_segments(char *base, const ptrdiff_t *offsets, int spacing, vec v) {
    _mm_storeu_si128((void *)(base + offsets[0]), _mm512_castsi512_si128(v));
    _mm_storeu_si128((void *)(base + offsets[spacing]), _mm512_extracti32x4_epi32(v, 1));
    _mm_storeu_si128((void *)(base + offsets[(ptrdiff_t)2 * spacing]),
                     _mm512_extracti32x4_epi32(v, 2));
    _mm_storeu_si128((void *)(base + offsets[(ptrdiff_t)3 * spacing]),
                     _mm512_extracti32x4_epi32(v, 3));
}

ALWAYS_INLINE vec v_splat(int32_t value, int size) {
    if (size == 1)
        return _mm512_set1_epi8((char)value);
    return size == 2 ? _mm512_set1_epi16((short)value) : _mm512_set1_epi32(value);
}

ALWAYS_INLINE vec v_splat_f32(float value) { return SI(_mm512_set1_ps(value)); }

ALWAYS_INLINE vec v_and(vec a, vec b) { return _mm512_and_si512(a, b); }
ALWAYS_INLINE vec v_or(vec a, vec b) { return _mm512_or_si512(a, b); }
ALWAYS_INLINE vec v_xor(vec a, vec b) { return _mm512_xor_si512(a, b); }
ALWAYS_INLINE vec v_select(vec mask, vec a, vec b) {
    return _mm512_ternarylogic_epi32(a, b, mask, 0xE4);
}

ALWAYS_INLINE vec v_add(vec a, vec b, int size) {
    if (size == 1)
        return _mm512_add_epi8(a, b);
    return size == 2 ? _mm512_add_epi16(a, b) : _mm512_add_epi32(a, b);
}

ALWAYS_INLINE vec v_greater(vec a, vec b, int size) {
    return size == 2 ? _mm512_movm_epi16(_mm512_cmpgt_epi16_mask(a, b))
                     : _mm512_movm_epi32(_mm512_cmpgt_epi32_mask(a, b));
}

ALWAYS_INLINE vec v_sub(vec a, vec b, int size) {
    return size == 2 ? _mm512_sub_epi16(a, b) : _mm512_sub_epi32(a, b);
}

ALWAYS_INLINE vec v_mul_32(vec a, vec b) { return _mm512_mullo_epi32(a, b); }
ALWAYS_INLINE vec v_shift_right_u32(vec v, int bits) { return (vec)((u32_lanes)v >> bits); }
ALWAYS_INLINE vec v_shift_right_s32(vec v, int bits) { return (vec)((s32_lanes)v >> bits); }
ALWAYS_INLINE vec v_shift_left_32(vec v, int bits) { return (vec)((u32_lanes)v << bits); }
ALWAYS_INLINE vec v_max_s32(vec a, vec b) { return _mm512_max_epi32(a, b); }
ALWAYS_INLINE vec v_min_s32(vec a, vec b) { return _mm512_min_epi32(a, b); }
ALWAYS_INLINE vec v_add_saturated_s16(vec a, vec b) { return _mm512_adds_epi16(a, b); }
ALWAYS_INLINE vec v_mul_short(vec a, vec b) { return _mm512_mulhi_epu16(a, b); }

ALWAYS_INLINE vec v_mul_q31(vec v, vec fraction, bool rounds) {
    const vec half = _mm512_set1_epi64(rounds ? 1 << 30 : 0);
    const vec even = _mm512_add_epi64(_mm512_mul_epi32(v, fraction), half);
    const vec odd = _mm512_add_epi64(_mm512_mul_epi32(_mm512_srli_epi64(v, 32), fraction), half);
    return _mm512_mask_blend_epi32(0xAAAA, _mm512_srli_epi64(even, 31), _mm512_slli_epi64(odd, 1));
}

ALWAYS_INLINE vec v_add_f32(vec a, vec b) { return SI(_mm512_add_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_mul_f32(vec a, vec b) { return SI(_mm512_mul_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_sub_f32(vec a, vec b) { return SI(_mm512_sub_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_div_f32(vec a, vec b) { return SI(_mm512_div_ps(PS(a), PS(b))); }
ALWAYS_INLINE vec v_sqrt_f32(vec v) { return SI(_mm512_sqrt_ps(PS(v))); }
ALWAYS_INLINE vec v_truncate_to_s32(vec v) { return _mm512_cvttps_epi32(PS(v)); }
ALWAYS_INLINE vec v_s32_to_f32(vec v) { return SI(_mm512_cvtepi32_ps(v)); }
ALWAYS_INLINE vec v_round_to_s32(vec v) { return _mm512_cvtps_epi32(PS(v)); }

ALWAYS_INLINE vec v_greater_f32(vec a, vec b) {
    return _mm512_movm_epi32(_mm512_cmp_ps_mask(PS(a), PS(b), _CMP_GT_OQ));
}

ALWAYS_INLINE vec v_either_nan(vec a, vec b) {
    return _mm512_movm_epi32(_mm512_cmp_ps_mask(PS(a), PS(b), _CMP_UNORD_Q));
}

ALWAYS_INLINE vec v_select_winner(vec rival, vec holder, vec a, vec b, bool largest) {
    const __mmask16 numbers = _mm512_cmp_ps_mask(PS(rival), PS(rival), _CMP_ORD_Q);
    const __mmask16 holds = _mm512_mask_cmp_ps_mask(numbers, PS(largest ? rival : holder),
                                                    PS(largest ? holder : rival), _CMP_NGT_UQ);
    return _mm512_mask_blend_epi32(holds, a, b);
}

ALWAYS_INLINE vec v_max(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return _mm512_max_epi8(a, b);
    case NNPOOL_U8: return _mm512_max_epu8(a, b);
    case NNPOOL_S16: return _mm512_max_epi16(a, b);
    case NNPOOL_U16: return _mm512_max_epu16(a, b);
    default: return SI(_mm512_max_ps(PS(a), PS(b)));
    }
}

ALWAYS_INLINE vec v_min(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return _mm512_min_epi8(a, b);
    case NNPOOL_U8: return _mm512_min_epu8(a, b);
    case NNPOOL_S16: return _mm512_min_epi16(a, b);
    case NNPOOL_U16: return _mm512_min_epu16(a, b);
    default: return SI(_mm512_min_ps(PS(a), PS(b)));
    }
}

#include "cpu/simd/picking_max.h"

/* Keeps a vector in a register. GCC would otherwise load it again for each use. */
ALWAYS_INLINE vec in_register(vec v) {
    __asm__("" : "+v"(v));
    return v;
}

ALWAYS_INLINE vec v_zip(vec a, vec b, int half, int size) {
    if (size == 1)
        return half ? _mm512_unpackhi_epi8(a, b) : _mm512_unpacklo_epi8(a, b);
    if (size == 2)
        return half ? _mm512_unpackhi_epi16(a, b) : _mm512_unpacklo_epi16(a, b);
    return half ? _mm512_unpackhi_epi32(a, b) : _mm512_unpacklo_epi32(a, b);
}

ALWAYS_INLINE vec v_unzip(vec a, vec b, int odd, int size) {
    if (size == 4)
        return SI(odd ? _mm512_shuffle_ps(PS(a), PS(b), 0xDD)
                      : _mm512_shuffle_ps(PS(a), PS(b), 0x88));
    const vec evens_first = _mm512_broadcast_i32x4(evens_then_odds(size));
    a = _mm512_shuffle_epi8(a, evens_first);
    b = _mm512_shuffle_epi8(b, evens_first);
    return odd ? _mm512_unpackhi_epi64(a, b) : _mm512_unpacklo_epi64(a, b);
}

ALWAYS_INLINE vec v_evens_and_odds(vec a, vec b) {
    return SI(_mm512_shuffle_ps(PS(a), PS(b), 0xD8));
}

ALWAYS_INLINE vec v_sum_neighbours(vec v, int size, int dtype) {
    const vec ones = v_splat(1, size);
    if (size == 2)
        return _mm512_madd_epi16(v, ones);
    return dtype == NNPOOL_S8 ? _mm512_maddubs_epi16(ones, v) : _mm512_maddubs_epi16(v, ones);
}

ALWAYS_INLINE vec v_odd_bytes(vec v, int dtype) {
    return dtype == NNPOOL_S8 ? _mm512_srai_epi16(v, 8) : _mm512_srli_epi16(v, 8);
}

ALWAYS_INLINE vec v_widen_sum(vec a, vec b, int half, int size, int dtype) {
    return v_sum_neighbours(v_zip(in_register(a), in_register(b), half, size), size, dtype);
}

ALWAYS_INLINE vec v_widen(vec v, int half, int size, int dtype) {
    const vec zipped = v_zip(in_register(v), _mm512_setzero_si512(), half, size);
    if (dtype == (size == 1 ? NNPOOL_U8 : NNPOOL_U16))
        return zipped;
    return v_sum_neighbours(zipped, size, dtype);
}

ALWAYS_INLINE vec v_narrow(vec a, vec b, int size, int dtype) {
    if (size == 2)
        return dtype == NNPOOL_U16 ? _mm512_packus_epi32(a, b) : _mm512_packs_epi32(a, b);
    return dtype == NNPOOL_S8 ? _mm512_packs_epi16(a, b) : _mm512_packus_epi16(a, b);
}

ALWAYS_INLINE vec v_join_segments(vec a, vec b, int half) {
    const vec lower = _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11);
    const vec upper = _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15);
    return half ? _mm512_permutex2var_epi64(a, upper, b) : _mm512_permutex2var_epi64(a, lower, b);
}

ALWAYS_INLINE vec v_split_segments(vec a, vec b, int odd) {
    return odd ? _mm512_shuffle_i64x2(a, b, 0xDD) : _mm512_shuffle_i64x2(a, b, 0x88);
}

ALWAYS_INLINE vec v_sort_segments(vec v) {
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), v);
}

ALWAYS_INLINE vec v_sort_quarters(vec v) {
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), v);
}

ALWAYS_INLINE vec v_shift_in(vec before, vec v, int size) {
    if (size == 4)
        return _mm512_alignr_epi32(v, before, 15);
    if (size == 8)
        return _mm512_alignr_epi32(v, before, 14);
    if (size == 32)
        return _mm512_alignr_epi32(v, before, 8);
    const vec middle = _mm512_alignr_epi32(v, before, 12);
    if (size == 16)
        return middle;
    return size == 1 ? _mm512_alignr_epi8(v, middle, 15) : _mm512_alignr_epi8(v, middle, 14);
}

ALWAYS_INLINE vec v_shift_out(vec v, vec after, int size) {
    if (size == 4)
        return _mm512_alignr_epi32(after, v, 1);
    const vec middle = _mm512_alignr_epi32(after, v, 4);
    return size == 1 ? _mm512_alignr_epi8(middle, v, 1) : _mm512_alignr_epi8(middle, v, 2);
}

ALWAYS_INLINE vec join_halves(__m256i lower, __m256i upper) {
    return _mm512_inserti64x4(_mm512_castsi256_si512(lower), upper, 1);
}

ALWAYS_INLINE vec v_halves_to_f32(vec v, int half, int dtype) {
    if (dtype == NNPOOL_BF16)
        return v_zip(_mm512_setzero_si512(), v, half, 2);
    return SI(_mm512_cvtph_ps(half ? _mm512_extracti64x4_epi64(v, 1) : _mm512_castsi512_si256(v)));
}

/* In the low half of each lane. */
ALWAYS_INLINE vec rounded_bf16(vec v) {
    const vec upper = _mm512_srli_epi32(v, 16);
    const vec bias = v_add(v_and(upper, v_splat(1, 4)), v_splat(0x7FFF, 4), 4);
    const __mmask16 are_numbers = _mm512_cmp_ps_mask(PS(v), PS(v), _CMP_ORD_Q);
    return _mm512_mask_srli_epi32(upper, are_numbers, v_add(v, bias, 4), 16);
}

ALWAYS_INLINE __m256i rounded_f16(vec v) {
    return _mm512_maskz_cvtps_ph(UINT16_MAX, PS(v), _MM_FROUND_TO_NEAREST_INT);
}

ALWAYS_INLINE vec v_f32_to_halves(vec a, vec b, int dtype) {
    if (dtype == NNPOOL_BF16)
        return _mm512_packus_epi32(rounded_bf16(a), rounded_bf16(b));
    return join_halves(rounded_f16(a), rounded_f16(b));
}

ALWAYS_INLINE vec widen_to_f64(const void *from, int type) {
    if (type_bytes(type) == 4) {
        const __m256i eight = _mm256_loadu_si256(from);
        return (vec)(type == NNPOOL_F32 ? _mm512_cvtps_pd((__m256)eight)
                                        : _mm512_cvtepi32_pd(eight));
    }
    const __m256i eight = widen_eight(load_low(from, 8 * type_bytes(type)), type);
    return (vec)(is_integer(type) ? _mm512_cvtepi32_pd(eight) : _mm512_cvtps_pd((__m256)eight));
}

ALWAYS_INLINE vec v_load_widened(const void *from, int type, int lane) {
    if (lane == 8)
        return widen_to_f64(from, type);
    if (lane == 4 && type_bytes(type) == 1)
        return type == NNPOOL_S8 ? _mm512_cvtepi8_epi32(load_low(from, 16))
                                 : _mm512_cvtepu8_epi32(load_low(from, 16));
    const __m256i half = _mm256_loadu_si256(from);
    switch (type) {
    case NNPOOL_S8: return _mm512_cvtepi8_epi16(half);
    case NNPOOL_U8: return _mm512_cvtepu8_epi16(half);
    case NNPOOL_S16: return _mm512_cvtepi16_epi32(half);
    case NNPOOL_U16: return _mm512_cvtepu16_epi32(half);
    case NNPOOL_F16: return SI(_mm512_cvtph_ps(half));
    default: return _mm512_slli_epi32(_mm512_cvtepu16_epi32(half), 16);
    }
}

ALWAYS_INLINE vec v_extreme_f64(vec a, vec b, bool largest) {
    const __m512d x = (__m512d)a;
    const __m512d y = (__m512d)b;
    const __mmask8 is_number = _mm512_cmp_pd_mask(x, x, _CMP_ORD_Q);
    return (vec)(largest ? _mm512_mask_max_pd(x, is_number, x, y)
                         : _mm512_mask_min_pd(x, is_number, x, y));
}

ALWAYS_INLINE vec v_f64_to_32(vec a, vec b, int type) {
    if (type == NNPOOL_F32)
        return join_halves((__m256i)_mm512_cvtpd_ps((__m512d)a),
                           (__m256i)_mm512_cvtpd_ps((__m512d)b));
    return join_halves(_mm512_cvttpd_epi32((__m512d)a), _mm512_cvttpd_epi32((__m512d)b));
}

ALWAYS_INLINE void v_store_from_f32(void *to, vec v, int dtype) {
    if (dtype == NNPOOL_F32) {
        v_store(to, v);
        return;
    }
    const vec codes = dtype == NNPOOL_BF16 ? _mm512_srli_epi32(v, 16) : v_round_to_s32(v);
    if (dtype_bytes(dtype) == 1)
        _mm_storeu_si128(to, _mm512_cvtepi32_epi8(codes));
    else
        _mm256_storeu_si256(to,
                            dtype == NNPOOL_F16 ? rounded_f16(v) : _mm512_cvtepi32_epi16(codes));
}

ALWAYS_INLINE void v_store_indices(int64_t *to, int64_t base, vec offsets) {
    v_store(to, base + _mm512_cvtepu32_epi64(_mm512_castsi512_si256(offsets)));
    v_store(to + 8, base + _mm512_cvtepu32_epi64(_mm512_extracti64x4_epi64(offsets, 1)));
}

struct shuffle {
    vec indices;
};

ALWAYS_INLINE struct shuffle v_shuffle_from(vec indices) { return (struct shuffle){indices}; }

ALWAYS_INLINE vec v_shuffle(vec v, struct shuffle shuffle) {
    return _mm512_permutexvar_epi8(shuffle.indices, v);
}

ALWAYS_INLINE vec v_alternate(vec a, vec b, int odd, int size) {
    const vec twice = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    if (size == 4)
        return _mm512_permutex2var_epi32(a, (vec)((s32_lanes)twice + odd), b);
    const s32_lanes bytes = ((s32_lanes)twice * 0x04040404) + 0x06040200 + (odd * 0x01010101);
    return _mm512_permutex2var_epi8(a, (vec)bytes, b);
}

struct picker {
    vec indices;
    __mmask64 wanted;
};

ALWAYS_INLINE struct picker v_picker_from(vec indices) {
    return (struct picker){indices, _mm512_testn_epi8_mask(indices, v_splat(INT8_MIN, 1))};
}

ALWAYS_INLINE vec v_pick(vec v, struct picker picker) {
    return _mm512_maskz_permutexvar_epi8(picker.wanted, picker.indices, v);
}

/* A masked access that crosses a cache line costs double, even if all its bytes in the second line
 * are masked off. So each access is no wider than its piece. */
ALWAYS_INLINE vec v_load_pieces(const char *from, ptrdiff_t apart, ptrdiff_t bytes, int pieces) {
    const __mmask64 mask = first_bits(bytes);
    if (pieces == 1)
        return _mm512_maskz_loadu_epi8(mask, from);
    if (pieces == 2)
        return join_halves(_mm256_maskz_loadu_epi8((__mmask32)mask, from),
                           _mm256_maskz_loadu_epi8((__mmask32)mask, from + apart));
    __m128i quarters[4];
    UNROLL
    for (ptrdiff_t i = 0; i < 4; i++)
        quarters[i] = _mm_maskz_loadu_epi8((__mmask16)mask, from + (i * apart));
    return join_halves(_mm256_setr_m128i(quarters[0], quarters[1]),
                       _mm256_setr_m128i(quarters[2], quarters[3]));
}

/* The vector from a multiple of 8 bytes on. */
ALWAYS_INLINE vec bytes_from(vec v, int first) {
    switch (first) {
    case 0: return v;
    case 8: return _mm512_castsi128_si512(_mm_srli_si128(_mm512_castsi512_si128(v), 8));
    case 16: return _mm512_castsi128_si512(_mm256_extracti128_si256(_mm512_castsi512_si256(v), 1));
    case 24: return _mm512_castsi256_si512(_mm256_permute4x64_epi64(_mm512_castsi512_si256(v), 3));
    case 32: return _mm512_castsi256_si512(_mm512_extracti64x4_epi64(v, 1));
    default: return _mm512_castsi128_si512(_mm512_extracti32x4_epi32(v, 3));
    }
}

ALWAYS_INLINE void v_store_pieces(char *to, ptrdiff_t apart, vec v, ptrdiff_t bytes, int pieces,
                                  int piece_bytes) {
    const __mmask64 mask = first_bits(bytes);
    UNROLL
    for (int i = 0; i < pieces; i++) {
        const vec piece = bytes_from(v, i * piece_bytes);
        if (piece_bytes == 64)
            _mm512_mask_storeu_epi8(to, mask, piece);
        else if (piece_bytes == 32)
            _mm256_mask_storeu_epi8(to + (i * apart), (__mmask32)mask,
                                    _mm512_castsi512_si256(piece));
        else
            _mm_mask_storeu_epi8(to + (i * apart), (__mmask16)mask, _mm512_castsi512_si128(piece));
    }
}

ALWAYS_INLINE vec v_look_up(const vec table[4], vec codes) {
    codes = in_register(codes);
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(codes),
                                  _mm512_permutex2var_epi8(table[0], codes, table[1]),
                                  _mm512_permutex2var_epi8(table[2], codes, table[3]));
}

#undef PS
#undef SI

/* What the x86 sets share: the first few bytes of a segment. */

ALWAYS_INLINE __m128i load_low(const void *from, int bytes) {
    if (bytes == 16)
        return _mm_loadu_si128(from);
    if (bytes == 8)
        return _mm_loadl_epi64(from);
    int32_t word = 0;
    copy_bytes(&word, from, bytes == 2 ? 2 : sizeof word);
    return _mm_cvtsi32_si128(word);
}

/* Four integers, or bf16, in 32-bit lanes. */
ALWAYS_INLINE __m128i widen_four(__m128i low, int type) {
    switch (type) {
    case NNPOOL_S8: return _mm_cvtepi8_epi32(low);
    case NNPOOL_U8: return _mm_cvtepu8_epi32(low);
    case NNPOOL_S16: return _mm_cvtepi16_epi32(low);
    case NNPOOL_U16: return _mm_cvtepu16_epi32(low);
    case NNPOOL_BF16: return _mm_slli_epi32(_mm_cvtepu16_epi32(low), 16);
    default: return low;
    }
}

#if VECTOR_BYTES >= 32
/* Eight integers or halves, as s32 or f32. */
ALWAYS_INLINE __m256i widen_eight(__m128i low, int type) {
    switch (type) {
    case NNPOOL_S8: return _mm256_cvtepi8_epi32(low);
    case NNPOOL_U8: return _mm256_cvtepu8_epi32(low);
    case NNPOOL_S16: return _mm256_cvtepi16_epi32(low);
    case NNPOOL_U16: return _mm256_cvtepu16_epi32(low);
    case NNPOOL_F16: return (__m256i)_mm256_cvtph_ps(low);
    default: return _mm256_slli_epi32(_mm256_cvtepu16_epi32(low), 16);
    }
}
#endif

/* The shuffle that puts a segment's even bytes or words first, and then its odd ones. */
ALWAYS_INLINE __m128i evens_then_odds(int size) {
    return size == 1 ? _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15)
                     : _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15);
}

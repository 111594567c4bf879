/* The vector operations that kernels are written in. The build picks one header that has them all.
 *
 * A `vec` is VECTOR_BYTES untyped bytes, made of 16-byte segments. `size` is a lane's width in
 * bytes; it, `dtype`, `half` and `odd` are always constants. Names without a comment do the
 * obvious.
 *
 *   v_load, v_store                any alignment
 *   v_load_segments, v_store_...   segment s is at base + offsets[s * spacing]
 *   v_load_widened(from, type, lane)  as many elements as fill lanes of that size: 2 for bytes; 4,
 *                                  as s32 or f32; 8, as f64
 *   v_f64_to_32(a, b, type)        to f32, or whole numbers to s32, in memory order
 *   v_load_as_f32                  LANES elements, converted exactly
 *   v_store_from_f32               the reverse; integers round to even and are within their range,
 *                                  f16 and bf16 are exact already
 *   v_store_indices                base + each unsigned 32-bit lane, as int64
 *   v_splat, v_splat_f32, v_and, v_or, v_xor, v_add, v_mul_32, v_max_s32, v_min_s32
 *   v_sub                          of 16 or 32 bits
 *   v_shift_left_32, v_shift_right_u32, v_shift_right_s32    by 0 to 31 bits, not always constant
 *   v_add_saturated_s16
 *   v_mul_short                    floor(a * b / 2^SIMD_SHORT_BITS), of 16-bit lanes below that
 *   v_mul_q31(v, fraction, rounds) floor(v * fraction / 2^31 + rounds / 2); `fraction` is a
 *                                  splat, and not negative
 *   v_add_f32, v_sub_f32, v_mul_f32, v_div_f32, v_sqrt_f32, v_s32_to_f32    as IEEE 754 has them
 *   v_round_to_s32                 ties to even; anything below the range gives INT32_MIN
 *   v_truncate_to_s32
 *   v_greater, v_greater_f32, v_either_nan    all ones where true; v_greater is signed, and of
 *                                  16 or 32 bits
 *   v_select(mask, a, b)           a where the mask is set
 *   v_select_winner(rival, holder, a, b, largest)    a where the float `rival` is a NaN, or is
 *                                  above `holder` if `largest` and otherwise below it
 *   v_max, v_min                   a NaN in b always comes through; where there are
 *                                  SIMD_DOUBT_FLAGS, floats are exact unless one rises
 *   v_extreme_f32(a, b, largest)   always exact, and with the same bits where those are
 *   v_extreme_f64                  the same, giving any NaN
 *   v_bound_f32(v, low, high)      keeps the very bits of a NaN or a zero that is not out of bounds
 *   v_sum_neighbours, v_odd_bytes  lanes 2i + (2i + 1), or just 2i + 1, at twice the width
 *   v_shift_in(before, v)          v moved up a lane, with the last of `before` first; here a lane
 *                                  may be as large as half a vector
 *   v_shift_out(v, after)          v moved down a lane, with the first of `after` last
 *   v_shuffle_from, v_shuffle      byte i of the result is byte indices[i] of v
 *
 * These are there only if SIMD_HAS_PERMUTES, where any byte can move to any other in one step:
 *
 *   v_look_up(table, codes)        v_shuffle from 256 bytes of vectors
 *   v_picker_from, v_pick          v_shuffle, but a negative index gives zero
 *   v_alternate(a, b, odd, size)   the even or odd lanes of a and then of b, of 8 or 32 bits
 *   v_load_pieces(from, apart, bytes, pieces)    each of 1, 2 or 4 equal pieces gets `bytes` from a
 *                                  place of its own, and then zeros
 *   v_store_pieces(..., piece_bytes)    the reverse, for pieces that may fill only half the vector
 *
 * These work on each segment by itself, as AVX2 does. Their lanes come out in "segment order":
 *
 *   v_zip, v_unzip                 interleave the lower or upper halves; take even or odd lanes
 *   v_evens_and_odds               the even 32-bit lanes of a, then the odd ones of b
 *   v_halves_to_f32, v_f32_to_...  bf16 as v_widen and v_narrow order it, but f16 in memory order;
 *                                  narrowing rounds to even and keeps a NaN
 *   v_widen, v_widen_sum           one half's lanes of `size`, or those of a + b, twice as wide
 *   v_narrow                       undoes v_widen, with saturation, giving lanes of `size`
 *   v_join_segments(a, b, half)    interleaves the segments of two vectors' lower or upper halves,
 *                                  which turns a widened pair from segment to memory order
 *   v_split_segments(a, b, odd)    the reverse: their even or odd segments
 *   v_sort_segments                puts v_unzip or v_narrow of a memory-order pair in memory order
 *   v_sort_quarters                the same for four vectors that were narrowed twice
 *
 * 16-bit lanes that hold widened bytes are signed, whatever `dtype` says. Of the wrappers that
 * change a lane's size, only v_widen and v_narrow take u16. tests/wrappers/simd.c has each wrapper
 * in plain C.
 *
 * The header also says what it is compiled for, and how its floats behave:
 *
 *   SIMD_NAME(name), SIMD_TEXT     the set's suffix for a symbol, and prefix for a kernel's name
 *   SIMD_ISA                       its NNPOOL_ISA_ constant
 *   SIMD_REGISTERS                 how many vectors the registers hold
 *   VECTOR_BYTES, SIMD_SHORT_BITS  as used above
 *   SIMD_FEW_KINDS                 whether it goes without the TOP cells of kinds.h
 *   SIMD_EVERY_KIND                whether it has the FUL ones; a set with few kinds and without
 *                                  those leaves out the wrappers that convert f16 and bf16
 *   SIMD_MORE_KINDS                if defined, it has the MOR and WID ones all the same
 *   SIMD_HAS_MASKS                 if defined, it has its own v_load_first, v_store_first and
 *                                  v_select_winner
 *   SIMD_DOUBT_FLAGS               the flags in the float control word that mean "perhaps wrong"
 *   SIMD_FLUSHES                   whether arithmetic takes subnormals for zero, raising those;
 *                                  if so, v_add_gradual and v_mul_gradual do not
 *   SIMD_HAS_ONE_NAN               whether arithmetic, max and min give only one NaN, once the
 *                                  control word has SIMD_ONE_NAN_MODE set */
#ifndef NNPOOL_SIMD_H
#define NNPOOL_SIMD_H

#include "base/dtype.h"

#include NNPOOL_SIMD_HEADER

#ifndef SIMD_HAS_MASKS
#define SIMD_HAS_MASKS 0
#endif

#ifndef SIMD_MORE_KINDS
#define SIMD_MORE_KINDS 0
#endif

#ifndef SIMD_HAS_PERMUTES
#define SIMD_HAS_PERMUTES 0
#endif

enum { SEGMENT_BYTES = 16, SEGMENTS = VECTOR_BYTES / SEGMENT_BYTES };
enum { LANES = VECTOR_BYTES / 4 }; /* Of 32 bits. */
_Static_assert(SEGMENTS == 1 || SEGMENTS == 2 || SEGMENTS == 4, "the helpers below go to 64 bytes");

#if SIMD_FEW_KINDS
/* None of the few kinds needs a conversion, so these only let the other kinds' branches compile. */
ALWAYS_INLINE void v_store_from_f32(void *to, vec v, int dtype) {
    if (dtype != NNPOOL_F32)
        __builtin_trap();
    v_store(to, v);
}
#endif

#if SIMD_FEW_KINDS && !SIMD_EVERY_KIND
ALWAYS_INLINE vec v_halves_to_f32(vec v, int half, int dtype) {
    (void)v, (void)half, (void)dtype;
    __builtin_trap();
}

ALWAYS_INLINE vec v_f32_to_halves(vec a, vec b, int dtype) {
    (void)a, (void)b, (void)dtype;
    __builtin_trap();
}
#endif

ALWAYS_INLINE vec v_load_as_f32(const void *from, int dtype) {
    if (dtype == NNPOOL_F32)
        return v_load(from);
    const vec lanes = v_load_widened(from, dtype, 4);
    return is_integer(dtype) ? v_s32_to_f32(lanes) : lanes;
}

#if VECTOR_BYTES == 16
ALWAYS_INLINE vec v_extreme_f64(vec a, vec b, bool largest) {
    const f64_lanes x = (f64_lanes)a;
    const f64_lanes y = (f64_lanes)b;
    const s64_lanes is_nan = (s64_lanes)(x != x); // NOLINT(misc-redundant-expression)
    return v_select((vec)((s64_lanes)(largest ? x > y : x < y) | is_nan), a, b);
}
#endif

ALWAYS_INLINE f64_lanes v_splat_f64(double value) { return value - (f64_lanes){0}; }

ALWAYS_INLINE vec v_zero(void) { return v_splat(0, 4); }

/* All ones in the first `bytes` bytes. */
ALWAYS_INLINE vec v_first_bytes(ptrdiff_t bytes) {
    static const int64_t edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return v_load((const char *)&edge[8] - lesser(greater(bytes, 0), VECTOR_BYTES));
}

/* The bytes first, first + 1, ... */
ALWAYS_INLINE vec v_count_from(ptrdiff_t first) {
    static const uint8_t ascending[64] = {
        0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
        22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43,
        44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63};
    return v_add(v_load(ascending), v_splat((int32_t)first, 1), 1);
}

/* The indices that close the gaps between pieces of `bytes`, which start `step` apart in a vector.
 * Sets how many whole pieces it holds, or 1. */
static inline vec v_packing(ptrdiff_t bytes, ptrdiff_t step, ptrdiff_t *pieces) {
    vec indices = v_count_from(0);
    ptrdiff_t n = 1;
    for (; step <= VECTOR_BYTES && (n * step) + bytes <= VECTOR_BYTES; n++)
        indices = v_select(v_first_bytes(n * bytes), indices, v_count_from(n * (step - bytes)));
    *pieces = n;
    return indices;
}

ALWAYS_INLINE void copy_both_ends(char *to, const char *from, ptrdiff_t bytes, size_t piece) {
    copy_bytes(to, from, piece);
    copy_bytes(to + bytes - piece, from + bytes - piece, piece);
}

/* Copies 1 to VECTOR_BYTES bytes, without the cost of a call. */
ALWAYS_INLINE void copy_short(char *to, const char *from, ptrdiff_t bytes) {
    if (VECTOR_BYTES > 32 && bytes >= 32)
        copy_both_ends(to, from, bytes, 32);
    else if (bytes >= 16)
        copy_both_ends(to, from, bytes, 16);
    else if (bytes >= 8)
        copy_both_ends(to, from, bytes, 8);
    else if (bytes >= 4)
        copy_both_ends(to, from, bytes, 4);
    else if (bytes >= 2)
        copy_both_ends(to, from, bytes, 2);
    else
        *to = *from;
}

#if !SIMD_HAS_MASKS
ALWAYS_INLINE vec v_select_winner(vec rival, vec holder, vec a, vec b, bool largest) {
    const vec beats = largest ? v_greater_f32(rival, holder) : v_greater_f32(holder, rival);
    return v_select(v_or(beats, v_either_nan(rival, rival)), a, b);
}

/* These touch only the first 1 to VECTOR_BYTES bytes. The others are loaded as zeros. */
ALWAYS_INLINE vec v_load_first(const char *from, ptrdiff_t bytes) {
    vec v = v_zero();
    if (bytes < 1 || bytes > VECTOR_BYTES)
        __builtin_unreachable();
    copy_short((char *)&v, from, bytes);
    return v;
}

ALWAYS_INLINE void v_store_first(char *to, vec v, ptrdiff_t bytes) {
    if (bytes < 1 || bytes > VECTOR_BYTES)
        __builtin_unreachable();
    copy_short(to, (const char *)&v, bytes);
}
#endif

/* Like v_load, but reads nothing from `end` on, where the result may hold anything. The buffer must
 * be at least a vector long. */
ALWAYS_INLINE vec v_load_before(const char *from, const char *end) {
    if (!UNLIKELY(end - from < VECTOR_BYTES))
        return v_load(from);
    if (SIMD_HAS_MASKS)
        return v_load_first(from, greater(end - from, 0));
    return v_shuffle(v_load(end - VECTOR_BYTES),
                     v_shuffle_from(v_count_from(VECTOR_BYTES - (end - from))));
}

ALWAYS_INLINE void v_store_halves(char *lower, char *upper, vec v) {
    if (SEGMENTS == 2) {
        v_store_segments(lower, (const ptrdiff_t[]){0, upper - lower}, 1, v);
        return;
    }
    copy_bytes(lower, &v, VECTOR_BYTES / 2);
    copy_bytes(upper, (const char *)&v + (VECTOR_BYTES / 2), VECTOR_BYTES / 2);
}

/* The first `bytes` of each half. */
ALWAYS_INLINE void v_store_short_halves(char *lower, char *upper, vec v, ptrdiff_t bytes) {
    char halves[2][VECTOR_BYTES];
    if (bytes < 1 || bytes > VECTOR_BYTES / 2)
        __builtin_unreachable();
    v_store_halves(halves[0], halves[1], v);
    copy_short(lower, halves[0], bytes);
    copy_short(upper, halves[1], bytes);
}

ALWAYS_INLINE void v_store_at_most(char *to, vec v, ptrdiff_t bytes) {
    if (bytes >= VECTOR_BYTES)
        v_store(to, v);
    else
        v_store_first(to, v, bytes);
}

#endif

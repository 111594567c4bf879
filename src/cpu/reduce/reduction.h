/* The reductions, one vector of input at a time.
 *
 * A `kind` names a reduction and an element type. Kernels are always-inline functions that take it
 * as a constant, so every choice below is made by the compiler. */
#ifndef NNPOOL_REDUCTION_H
#define NNPOOL_REDUCTION_H

#include "base/half.h"
#include "cpu/simd/simd.h"
#include "problem/rounding.h"

enum reduction {
    REDUCE_MAX,
    REDUCE_MIN,
    REDUCE_HASTY_MAX, /* May lose a NaN or a subnormal, but then raises a flag. */
    /* Only the general kernel has these: the largest magnitude, and extremes with their places. */
    REDUCE_MAGNITUDE,
    REDUCE_INDEXED_MAX,
    REDUCE_INDEXED_MIN,
    REDUCE_SUM,
    REDUCE_SQUARES,
    REDUCE_SHORT_SUM, /* Of bytes, and so few that dividing fits 16 bits too. */
    /* The general kernel alone has these too. They add in 64 bits: s32 as integers, the rest in
     * f64. */
    REDUCE_WIDE_SUM,
    REDUCE_WIDE_SQUARES,
    REDUCE_POWERS,
};

/* Where vectors flush subnormals: the same sums in the same order, but keeping them. */
enum {
    GRADUAL = 16,
    REDUCE_GRADUAL_SUM = GRADUAL | REDUCE_SUM,
    REDUCE_GRADUAL_SQUARES = GRADUAL | REDUCE_SQUARES,
};

#define KIND(reduction, dtype) (((reduction) << 4) | (dtype))

ALWAYS_INLINE enum reduction reduction_of(int kind) {
    return (enum reduction)((kind >> 4) & ~GRADUAL);
}
ALWAYS_INLINE bool is_gradual(int kind) { return SIMD_FLUSHES && ((kind >> 4) & GRADUAL); }
ALWAYS_INLINE int dtype_of(int kind) { return kind & 15; }
ALWAYS_INLINE int size_of(int kind) { return type_bytes(dtype_of(kind)); }
ALWAYS_INLINE bool is_sum(int kind) { return reduction_of(kind) >= REDUCE_SUM; }
ALWAYS_INLINE bool is_wide(int kind) { return reduction_of(kind) >= REDUCE_WIDE_SUM; }
ALWAYS_INLINE bool is_byte_sum(int kind) { return is_sum(kind) && size_of(kind) == 1; }
ALWAYS_INLINE bool is_float_sum(int kind) { return is_sum(kind) && !is_integer(dtype_of(kind)); }

ALWAYS_INLINE bool is_max(int kind) {
    return reduction_of(kind) == REDUCE_MAX || reduction_of(kind) == REDUCE_HASTY_MAX;
}

/* Networks seldom use these, so their loops are not unrolled at the cost of code. */
ALWAYS_INLINE bool is_rare(int kind) {
    return reduction_of(kind) == REDUCE_MIN ||
           (reduction_of(kind) == REDUCE_SQUARES && is_half(dtype_of(kind)));
}

ALWAYS_INLINE bool is_careful(int kind) {
    return dtype_of(kind) == NNPOOL_F32 && reduction_of(kind) < REDUCE_HASTY_MAX;
}

ALWAYS_INLINE vec add_floats(vec a, vec b, int kind) {
#if SIMD_FLUSHES
    if (is_gradual(kind))
        return v_add_gradual(a, b);
#endif
    (void)kind;
    return v_add_f32(a, b);
}

ALWAYS_INLINE vec multiply_floats(vec a, vec b, int kind) {
#if SIMD_FLUSHES
    if (is_gradual(kind))
        return v_mul_gradual(a, b);
#endif
    (void)kind;
    return v_mul_f32(a, b);
}

/* The state of a reduction over one vector of input. Where its lanes are wider than the elements,
 * it has several parts, in segment order.
 *
 * As a `partial` it holds up to PARTIAL_TAPS taps: that many bytes fit 16 bits, and that many
 * floats add up within the error bound. As a `total`, sums have 32-bit lanes. */
struct state {
    vec part[4];
};

enum { PARTIAL_TAPS = 128 };

ALWAYS_INLINE int partial_lane(int kind) {
    return is_sum(kind) && size_of(kind) < 4 ? 2 * size_of(kind) : size_of(kind);
}
ALWAYS_INLINE int total_lane(int kind) { return is_sum(kind) ? 4 : size_of(kind); }
ALWAYS_INLINE int partial_parts(int kind) { return partial_lane(kind) / size_of(kind); }
ALWAYS_INLINE int total_parts(int kind) { return total_lane(kind) / size_of(kind); }

/* f16 and bf16 are compared as 16-bit integer keys. Keys are in the order of their values, plus an
 * offset that wraps every NaN round to the winning end. */
ALWAYS_INLINE bool is_keyed(int kind) {
    return reduction_of(kind) <= REDUCE_MIN && is_half(dtype_of(kind));
}

ALWAYS_INLINE vec key_turn(int kind) {
    const int nans = (1 << fraction_bits(dtype_of(kind))) - 1;
    return v_splat(is_max(kind) ? -nans : nans, 2);
}

ALWAYS_INLINE vec flip_negatives(vec v) {
    return v_xor(v, v_and(v_greater(v_zero(), v, 2), v_splat(INT16_MAX, 2)));
}

ALWAYS_INLINE vec to_key(vec v, int kind) { return v_add(flip_negatives(v), key_turn(kind), 2); }
ALWAYS_INLINE vec from_key(vec v, int kind) { return flip_negatives(v_sub(v, key_turn(kind), 2)); }

/* The type of a max or min's lanes. */
ALWAYS_INLINE int lane_dtype(int kind) { return is_keyed(kind) ? NNPOOL_S16 : dtype_of(kind); }

/* The lanes that change no result. */
ALWAYS_INLINE vec neutral(int kind) {
    const int dtype = lane_dtype(kind);
    if (is_sum(kind))
        return v_zero();
    if (!is_integer(dtype))
        return v_splat_f32(is_max(kind) ? -INFINITE : INFINITE);
    return v_splat(is_max(kind) ? lowest_code(dtype) : highest_code(dtype), size_of(kind));
}

/* The elements that become those lanes. */
ALWAYS_INLINE vec neutral_taps(int kind) {
    return is_keyed(kind) ? from_key(neutral(kind), kind) : neutral(kind);
}

ALWAYS_INLINE struct state empty_state(int kind) {
    return (struct state){{neutral(kind), neutral(kind), neutral(kind), neutral(kind)}};
}

ALWAYS_INLINE vec merge_lanes(vec a, vec b, int lane, int kind) {
    const int dtype = lane_dtype(kind);
    if (is_sum(kind))
        return is_integer(dtype) ? v_add(a, b, lane) : add_floats(a, b, kind);
    if (is_careful(kind))
        return v_extreme_f32(a, b, is_max(kind));
    return is_max(kind) ? v_max(a, b, dtype) : v_min(a, b, dtype);
}

ALWAYS_INLINE vec merge_part(vec a, vec b, int kind) {
    return merge_lanes(a, b, partial_lane(kind), kind);
}

ALWAYS_INLINE struct state merge_states(struct state a, struct state b, int lane, int kind) {
    const int parts = lane / size_of(kind);
    UNROLL
    for (int i = 0; i < parts; i++)
        a.part[i] = merge_lanes(a.part[i], b.part[i], lane, kind);
    return a;
}

ALWAYS_INLINE struct state merge(struct state a, struct state b, int kind) {
    return merge_states(a, b, partial_lane(kind), kind);
}

ALWAYS_INLINE struct state merge_totals(struct state a, struct state b, int kind) {
    return merge_states(a, b, total_lane(kind), kind);
}

ALWAYS_INLINE struct state partial_of(vec taps, int kind) {
    const int dtype = dtype_of(kind);
    struct state state = {{is_keyed(kind) ? to_key(taps, kind) : taps}};
    const int parts = is_sum(kind) ? partial_parts(kind) : 0;
    UNROLL
    for (int i = 0; i < parts; i++) {
        if (is_half(dtype))
            state.part[i] = v_halves_to_f32(taps, i, dtype);
        else if (is_integer(dtype))
            state.part[i] = v_widen(taps, i, size_of(kind), dtype);
        if (reduction_of(kind) == REDUCE_SQUARES)
            state.part[i] = multiply_floats(state.part[i], state.part[i], kind);
    }
    return state;
}

ALWAYS_INLINE struct state one_tap(const char *at, int kind) {
    return partial_of(v_load(at), kind);
}

/* Integers widen and add in one step, so loops take taps in twos. */
ALWAYS_INLINE struct state partial_of_two(vec a, vec b, int kind) {
    const int dtype = dtype_of(kind);
    if (!is_sum(kind) || !is_integer(dtype) || dtype == NNPOOL_U16)
        return merge(partial_of(a, kind), partial_of(b, kind), kind);
    return (struct state){
        {v_widen_sum(a, b, 0, size_of(kind), dtype), v_widen_sum(a, b, 1, size_of(kind), dtype)}};
}

ALWAYS_INLINE struct state two_taps(const char *first, const char *second, int kind) {
    return partial_of_two(v_load(first), v_load(second), kind);
}

ALWAYS_INLINE struct state total_of(struct state partial, int kind) {
    if (!is_byte_sum(kind))
        return partial;
    struct state total;
    UNROLL
    for (int i = 0; i < 4; i++)
        total.part[i] = v_widen(partial.part[i / 2], i % 2, 2, dtype_of(kind));
    return total;
}

ALWAYS_INLINE struct state load_state(const void *from, int parts) {
    struct state state = {0};
    UNROLL
    for (ptrdiff_t i = 0; i < parts; i++)
        state.part[i] = v_load((const char *)from + (i * VECTOR_BYTES));
    return state;
}

ALWAYS_INLINE void store_state(void *to, struct state state, int parts) {
    UNROLL
    for (ptrdiff_t i = 0; i < parts; i++)
        v_store((char *)to + (i * VECTOR_BYTES), state.part[i]);
}

ALWAYS_INLINE bool has_segment_order(int kind) {
    return total_parts(kind) > 1 && SEGMENTS > 1 && dtype_of(kind) != NNPOOL_F16;
}

/* A total, from segment order to memory order. Each round interleaves the segments of its two
 * halves, and a segment of input must end up with all its parts together. */
ALWAYS_INLINE struct state in_memory_order(struct state state, int kind) {
    const int parts = has_segment_order(kind) ? total_parts(kind) : 1;
    UNROLL
    for (int together = 1; together < parts; together *= 2) {
        const struct state before = state;
        UNROLL
        for (int i = 0; i < parts; i++)
            state.part[i] =
                v_join_segments(before.part[i / 2], before.part[(i + parts) / 2], i % 2);
    }
    return state;
}

/* Puts outputs into memory order, if they were finished from a total that was in memory order and
 * not in segment order. */
ALWAYS_INLINE vec sorted_outputs(vec outputs, int kind) {
    if (!has_segment_order(kind))
        return outputs;
    return total_parts(kind) == 2 ? v_sort_segments(outputs) : v_sort_quarters(outputs);
}

#endif

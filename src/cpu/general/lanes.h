/* The general kernel's reductions, one vector of lanes at a time.
 *
 * Elements become lanes as they are loaded from the tensor, and stay in memory order. Every later
 * pass reads lanes from the workspace, as the plainer kind that lane_kind() gives. */
#ifndef NNPOOL_LANES_H
#define NNPOOL_LANES_H

#include "cpu/frame/frame.h"

ALWAYS_INLINE bool is_indexed(int kind) {
    return reduction_of(kind) == REDUCE_INDEXED_MAX || reduction_of(kind) == REDUCE_INDEXED_MIN;
}

ALWAYS_INLINE int lane_type(int kind) {
    const int dtype = dtype_of(kind);
    if (is_indexed(kind))
        return size_of(kind) == 8 ? NNPOOL_PAIR : NNPOOL_S64;
    if (kind == KIND(REDUCE_WIDE_SUM, NNPOOL_S32) || dtype == NNPOOL_S64)
        return NNPOOL_S64;
    if (is_wide(kind) || reduction_of(kind) == REDUCE_MAGNITUDE)
        return NNPOOL_F64;
    if (reduction_of(kind) == REDUCE_SHORT_SUM || is_keyed(kind))
        return NNPOOL_S16;
    if (is_sum(kind) && is_integer(dtype))
        return NNPOOL_S32;
    return is_half(dtype) ? NNPOOL_F32 : dtype;
}

ALWAYS_INLINE int lane_bytes(int kind) { return type_bytes(lane_type(kind)); }
ALWAYS_INLINE ptrdiff_t lanes_per_vector(int kind) { return VECTOR_BYTES / lane_bytes(kind); }

ALWAYS_INLINE int lane_kind(int kind) {
    int reduction = reduction_of(kind);
    if (is_indexed(kind) || reduction == REDUCE_MAGNITUDE)
        reduction = REDUCE_MAX;
    else if (is_sum(kind) && reduction != REDUCE_SHORT_SUM)
        reduction = is_gradual(kind) ? REDUCE_GRADUAL_SUM : REDUCE_SUM;
    return KIND(reduction, lane_type(kind));
}

ALWAYS_INLINE f64_lanes load_doubles(const char *at, int type) {
    return (f64_lanes)(type == NNPOOL_F64 ? v_load(at) : v_load_widened(at, type, 8));
}

ALWAYS_INLINE s64_lanes load_s32_as_s64(const char *at) {
    int32_t values __attribute__((vector_size(VECTOR_BYTES / 2)));
    __builtin_memcpy(&values, at, sizeof values);
    return __builtin_convertvector(values, s64_lanes);
}

/* ---- Extremes with their places ----
 *
 * A lane has a key for the value above a key for its place, so that the largest lane is the first
 * of equal extremes, or the last NaN. A value of up to 32 bits shares one 64-bit word with its
 * place, which takes the lowest bits. A value of 64 bits takes a pair of words. */

enum { PLACE_BITS = 29, LAST_PLACE = (1 << PLACE_BITS) - 1 };
#define NAN_KEY (INT64_MAX - LAST_PLACE)

/* Integers in the order of the values, in which the two zeros are equal. */
ALWAYS_INLINE s64_lanes value_keys(f64_lanes values, int kind) {
    const s64_lanes bits =
        (s64_lanes)(reduction_of(kind) == REDUCE_INDEXED_MAX ? 0 + values : 0 - values);
    const s64_lanes is_negative = bits < 0;
    return ((bits & INT64_MAX) ^ is_negative) - is_negative;
}

ALWAYS_INLINE vec are_nan(f64_lanes values) {
    return (vec)(values != values); // NOLINT(misc-redundant-expression)
}

/* Inverting the bits reverses the order, and unlike negating it cannot overflow. */
ALWAYS_INLINE s64_lanes integer_keys(s64_lanes values, int kind) {
    return reduction_of(kind) == REDUCE_INDEXED_MAX ? values : ~values;
}

ALWAYS_INLINE vec placed_keys(const char *at, ptrdiff_t first_place, int kind) {
    static const int64_t ascending[] = {0, 1, 2, 3, 4, 5, 6, 7};
    _Static_assert(sizeof ascending >= VECTOR_BYTES, "each lane needs its number");
    const s64_lanes places = ((s64_lanes)v_load(ascending) + first_place) & LAST_PLACE;
    const s64_lanes earliness = places ^ LAST_PLACE;
    if (dtype_of(kind) == NNPOOL_S32)
        return (vec)((integer_keys(load_s32_as_s64(at), kind) * (1 << PLACE_BITS)) | earliness);
    const f64_lanes values = load_doubles(at, dtype_of(kind));
    const vec keys = (vec)(value_keys(values, kind) | earliness);
    if (is_integer(dtype_of(kind)))
        return keys;
    return v_select(are_nan(values), (vec)(places | NAN_KEY), keys);
}

ALWAYS_INLINE vec paired_keys(const char *at, ptrdiff_t first_place, int kind) {
    s64_lanes pairs = {0};
    UNROLL
    for (ptrdiff_t i = 0; i < lanes_per_vector(kind); i++) {
        if (dtype_of(kind) == NNPOOL_S64) {
            pairs[2 * i] = integer_keys((s64_lanes){((const int64_t *)at)[i]}, kind)[0];
            pairs[(2 * i) + 1] = ~(first_place + i);
            continue;
        }
        const double value = ((const double *)at)[i];
        const bool is_nan = __builtin_isnan(value);
        pairs[2 * i] = is_nan ? NAN_KEY : value_keys(v_splat_f64(value), kind)[0];
        pairs[(2 * i) + 1] = is_nan ? first_place + i : ~(first_place + i);
    }
    return (vec)pairs;
}

ALWAYS_INLINE vec larger_pairs(s64_lanes a, s64_lanes b) {
    UNROLL
    for (int i = 0; i < VECTOR_BYTES / 8; i += 2) {
        const bool b_wins = b[i] > a[i] || (b[i] == a[i] && b[i + 1] > a[i + 1]);
        a[i] = b_wins ? b[i] : a[i];
        a[i + 1] = b_wins ? b[i + 1] : a[i + 1];
    }
    return (vec)a;
}

/* The place in a lane, in elements from the start of its plane. */
ALWAYS_INLINE int64_t place_in(const int64_t *lane, int kind) {
    if (lane_type(kind) == NNPOOL_PAIR)
        return lane[1] < 0 ? ~lane[1] : lane[1];
    return (lane[0] >= NAN_KEY ? lane[0] : ~lane[0]) & LAST_PLACE;
}

/* ---- Loading and merging ---- */

ALWAYS_INLINE f64_lanes magnitudes(f64_lanes x) { return (f64_lanes)((s64_lanes)x & INT64_MAX); }

/* Only indexed kinds use `place`. Powers are left as magnitudes. */
ALWAYS_INLINE vec load_lanes(const char *at, ptrdiff_t place, int kind) {
    const int dtype = dtype_of(kind);
    switch (reduction_of(kind)) {
    case REDUCE_INDEXED_MAX:
    case REDUCE_INDEXED_MIN:
        return size_of(kind) == 8 ? paired_keys(at, place, kind) : placed_keys(at, place, kind);
    case REDUCE_MAGNITUDE:
    case REDUCE_POWERS: return (vec)magnitudes(load_doubles(at, dtype));
    case REDUCE_WIDE_SQUARES: {
        const f64_lanes x = load_doubles(at, dtype);
        return (vec)(x * x);
    }
    default: break;
    }
    if (kind == KIND(REDUCE_WIDE_SUM, NNPOOL_S32))
        return (vec)load_s32_as_s64(at);
    const bool widens = lane_bytes(kind) > size_of(kind);
    const vec lanes = widens ? v_load_widened(at, dtype, lane_bytes(kind)) : v_load(at);
    if (reduction_of(kind) == REDUCE_SQUARES)
        return multiply_floats(lanes, lanes, kind);
    return is_keyed(kind) ? to_key(lanes, kind) : lanes;
}

ALWAYS_INLINE vec neutral_lanes(int any_kind) {
    const int kind = lane_kind(any_kind);
    if (is_sum(kind))
        return v_zero();
    if (dtype_of(kind) == NNPOOL_F64)
        return (vec)v_splat_f64(is_max(kind) ? -INFINITE : INFINITE);
    if (size_of(kind) < 8)
        return neutral(kind);
    return (vec)((s64_lanes){0} + (is_max(kind) ? INT64_MIN : INT64_MAX));
}

ALWAYS_INLINE vec extreme_s64(vec a, vec b, bool largest) {
    const vec a_is_larger = (vec)((s64_lanes)a > (s64_lanes)b);
    return largest ? v_select(a_is_larger, a, b) : v_select(a_is_larger, b, a);
}

ALWAYS_INLINE vec merged(vec a, vec b, int any_kind) {
    const int kind = lane_kind(any_kind);
    const f64_lanes x = (f64_lanes)a;
    const f64_lanes y = (f64_lanes)b;
    switch (dtype_of(kind)) {
    case NNPOOL_S32:
        if (is_sum(kind))
            return v_add(a, b, 4);
        return is_max(kind) ? v_max_s32(a, b) : v_min_s32(a, b);
    case NNPOOL_S64:
        /* Spare lanes hold anything, and must be free to wrap. */
        if (is_sum(kind))
            return (vec)((u64_lanes)a + (u64_lanes)b);
        return extreme_s64(a, b, is_max(kind));
    case NNPOOL_PAIR: return larger_pairs((s64_lanes)a, (s64_lanes)b);
    case NNPOOL_F64:
        if (is_sum(kind))
            return (vec)(x + y);
        return v_extreme_f64(a, b, is_max(kind));
    default: return merge_lanes(a, b, size_of(kind), kind);
    }
}

#endif

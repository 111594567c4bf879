/* For sets whose float max is `a > b ? a : b`, and whose min is alike. */

ALWAYS_INLINE vec v_extreme_f32(vec a, vec b, bool largest) {
    return v_or(largest ? v_max(a, b, NNPOOL_F32) : v_min(a, b, NNPOOL_F32), v_either_nan(a, b));
}

ALWAYS_INLINE vec v_bound_f32(vec v, vec low, vec high) {
    return v_min(high, v_max(low, v, NNPOOL_F32), NNPOOL_F32);
}

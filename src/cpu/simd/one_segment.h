/* The wrappers that have nothing to do where a vector is a single segment. */

ALWAYS_INLINE vec v_load_segments(const char *base, const ptrdiff_t *offsets, int spacing) {
    (void)spacing;
    return v_load(base + offsets[0]);
}

ALWAYS_INLINE void v_store_segments(char *base, const ptrdiff_t *offsets, int spacing, vec v) {
    (void)spacing;
    v_store(base + offsets[0], v);
}

ALWAYS_INLINE vec v_join_segments(vec a, vec b, int half) { return half ? b : a; }
ALWAYS_INLINE vec v_split_segments(vec a, vec b, int odd) { return odd ? b : a; }
ALWAYS_INLINE vec v_sort_segments(vec v) { return v; }
ALWAYS_INLINE vec v_sort_quarters(vec v) { return v; }

struct shuffle {
    vec indices;
};

ALWAYS_INLINE struct shuffle v_shuffle_from(vec indices) { return (struct shuffle){indices}; }

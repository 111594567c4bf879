/* Each lane walks one window in row-major order, and stays in a register from first tap to store.
 */
#include "cpu/scalable/outputs.h"

/* How lanes lie in the input. In PAIRED rows, a lane's first two taps follow its neighbour's. */
enum access { DENSE, STRIDED, PAIRED };

enum {
    ANY_WINDOW = 0,      /* If it is a sum, it has at most PARTIAL_TAPS taps. */
    LONG_WINDOW = -1,    /* A sum of more. */
    ORDERED_WINDOW = -2, /* A sum in the order of its taps. */
};

/* The constants that a copy of the loop is compiled for. */
struct form {
    int kind;
    enum access access;
    int side; /* 2 or 3 for such a square window, or else one of the three above. */
};

/* RVV register types have no size, so a struct can only point to them. */
struct reducing {
    group *partial;
    vbool8_t *numbers; /* Of a float max or min: the lanes that have met no NaN. */
    size_t n;
};

ALWAYS_INLINE struct shape shape_of(struct form form) {
    return (struct shape){size_of(form.kind),
                          form.side == ORDERED_WINDOW ? 4 : partial_lane(form.kind)};
}

ALWAYS_INLINE group load_tap(const struct line *l, const char *at, size_t n, struct form form) {
    OPAQUE(at);
    return form.access == DENSE ? load_dense(at, n, shape_of(form))
                                : load_strided(at, l->lanes.in_step, n, shape_of(form));
}

ALWAYS_INLINE void start_empty(struct reducing r, struct form form) {
    const int dtype = dtype_of(form.kind);
    if (is_sum(form.kind) && shape_of(form).lane == 2) {
        *r.partial = OF_UNSIGNED(__riscv_vmv_v_x_u16m4(0, r.n));
    } else if (is_sum(form.kind)) {
        *r.partial = OF_UNSIGNED(__riscv_vmv_v_x_u32m4(0, r.n));
    } else if (is_integer(dtype)) {
        const int32_t code = is_max(form.kind) ? lowest_code(dtype) : highest_code(dtype);
        *r.partial = __riscv_vmv_v_x_u8m4((uint8_t)code, r.n);
    } else {
        *r.partial = OF_F32(__riscv_vfmv_v_f_f32m4(is_max(form.kind) ? -INFINITE : INFINITE, r.n));
        *r.numbers = __riscv_vmset_m_b8(r.n);
    }
}

ALWAYS_INLINE void take(const struct line *l, struct reducing r, group tap, struct form form) {
    const int dtype = dtype_of(form.kind);
    if (!is_sum(form.kind)) {
        *r.partial = extreme_of(*r.partial, tap, r.n, is_max(form.kind), dtype);
        if (dtype == NNPOOL_F32)
            *r.numbers = __riscv_vmand(*r.numbers, are_numbers(AS_F32(tap), r.n), r.n);
    } else if (dtype == NNPOOL_F32) {
        *r.partial = OF_F32(__riscv_vfadd(AS_F32(*r.partial), AS_F32(tap), r.n));
    } else if (form.side == ORDERED_WINDOW) {
        const nnpool_quant in = l->problem->finish.in;
        const vint32m4_t centred = __riscv_vsub(codes_of(tap, r.n, dtype), in.zero_point, r.n);
        const vfloat32m4_t real = __riscv_vfmul(__riscv_vfcvt_f(centred, r.n), in.scale, r.n);
        *r.partial = OF_F32(__riscv_vfadd(AS_F32(*r.partial), real, r.n));
    } else {
        *r.partial = add_bytes(*r.partial, tap, r.n, dtype);
    }
}

ALWAYS_INLINE void start_with_two(const struct line *l, struct reducing r, group a, group b,
                                  struct form form) {
    if (is_byte_sum(form.kind)) {
        *r.partial = sum_of_bytes(a, b, r.n, dtype_of(form.kind));
        return;
    }
    *r.partial = a;
    if (is_careful(form.kind))
        *r.numbers = are_numbers(AS_F32(a), r.n);
    take(l, r, b, form);
}

ALWAYS_INLINE void take_square(const struct line *l, struct reducing r, const char *row,
                               struct form form) {
    const ptrdiff_t step = l->taps[WIDTH].step;
    UNROLL
    for (int y = 0; y < form.side; y++, row += l->taps[HEIGHT].step) {
        group first;
        group second;
        OPAQUE(row);
        if (form.access == PAIRED) {
            load_pairs(&first, &second, row, r.n, shape_of(form));
        } else {
            first = load_tap(l, row, r.n, form);
            second = load_tap(l, row + step, r.n, form);
        }
        if (y == 0) {
            start_with_two(l, r, first, second, form);
        } else {
            take(l, r, first, form);
            take(l, r, second, form);
        }
        if (form.side == 3)
            take(l, r, load_tap(l, row + (2 * step), r.n, form), form);
    }
}

ALWAYS_INLINE void take_run(const struct line *l, struct reducing r, const char *at,
                            ptrdiff_t count, struct form form) {
    const ptrdiff_t step = l->taps[WIDTH].step;
    for (; form.side != ORDERED_WINDOW && count >= 4; count -= 4) {
        UNROLL
        for (int i = 0; i < 4; i++, at += step) {
            OPAQUE(at);
            take(l, r, load_tap(l, at, r.n, form), form);
        }
    }
    for (; count; count--, at += step) {
        OPAQUE(at);
        take(l, r, load_tap(l, at, r.n, form), form);
    }
}

ALWAYS_INLINE void take_window(const struct line *l, struct reducing r, const char *in,
                               struct form form) {
    start_empty(r, form);
    for (ptrdiff_t z = l->taps[DEPTH].count; z; z--, in += l->taps[DEPTH].step) {
        const char *row = in;
        for (ptrdiff_t y = l->taps[HEIGHT].count; y; y--, row += l->taps[HEIGHT].step)
            take_run(l, r, row, l->taps[WIDTH].count, form);
    }
}

/* Partial sums go into totals that are twice as wide. */
ALWAYS_INLINE group long_means(const struct line *line, const struct line *l, struct reducing r,
                               const char *in, struct form form) {
    const struct run *taps = l->taps;
    vint32m8_t codes = __riscv_vmv_v_x_i32m8(0, r.n);
    vfloat64m8_t reals = __riscv_vfmv_v_f_f64m8(0, r.n);
    for (ptrdiff_t z = 0; z < taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < taps[HEIGHT].count; y++)
            for (ptrdiff_t x = 0; x < taps[WIDTH].count; x += PARTIAL_TAPS) {
                start_empty(r, form);
                take_run(l, r, in + tap_offset(taps, z, y, x),
                         lesser(taps[WIDTH].count - x, PARTIAL_TAPS), form);
                if (is_byte_sum(form.kind))
                    codes = __riscv_vwadd_wv(codes, AS_S16(*r.partial), r.n);
                else
                    reals = __riscv_vfwadd_wv(reals, AS_F32(*r.partial), r.n);
            }
    if (is_byte_sum(form.kind))
        return byte_means(line, l->constants, codes, r.n, dtype_of(form.kind));
    const vfloat32m4_t means =
        __riscv_vfncvt_f(__riscv_vfdiv(reals, (double)l->tally.divisor, r.n), r.n);
    return bounded_floats(l->constants, means, are_numbers(means, r.n), r.n);
}

/* `l` is a copy of `line` that lives in registers. */
ALWAYS_INLINE group pool_group(const struct line *line, const struct line *l, const char *in,
                               size_t n, struct form form) {
    const struct finish_constants *c = l->constants;
    const int dtype = dtype_of(form.kind);
    group partial;
    vbool8_t numbers;
    const struct reducing r = {&partial, &numbers, n};
    if (form.side == LONG_WINDOW)
        return long_means(line, l, r, in, form);
    if (form.side > 0)
        take_square(l, r, in, form);
    else
        take_window(l, r, in, form);

    if (form.side == ORDERED_WINDOW)
        return ordered_means(l, AS_F32(partial), n, dtype);
    if (!is_sum(form.kind))
        return is_integer(dtype) ? bounded_bytes(c, partial, n, dtype)
                                 : bounded_floats(c, AS_F32(partial), numbers, n);
    if (reduction_of(form.kind) == REDUCE_SHORT_SUM)
        return short_means(c, partial, n, dtype);
    if (is_integer(dtype))
        return byte_means(line, c, __riscv_vsext_vf2(AS_S16(partial), n), n, dtype);
    const vfloat32m4_t means = __riscv_vfmul(AS_F32(partial), float_of(c->multiplier), n);
    return bounded_floats(c, means, are_numbers(means, n), n);
}

ALWAYS_INLINE void pool_line(const struct line *line, struct form form) {
    /* Local copies, so that the compiler knows that no store to the output changes them. */
    const struct finish_constants constants = *line->constants;
    struct line l = *line;
    l.constants = &constants;
    const ptrdiff_t in_step = form.access == DENSE ? size_of(form.kind) : l.lanes.in_step;
    do {
        const char *in = l.in;
        char *out = l.out;
        ptrdiff_t left = l.lanes.count;
        do {
            const size_t n = group_lanes(left, shape_of(form).lane);
            store_group(out, l.lanes.out_step, pool_group(line, &l, in, n, form), n,
                        shape_of(form));
            in += (ptrdiff_t)n * in_step;
            out += (ptrdiff_t)n * l.lanes.out_step;
            left -= (ptrdiff_t)n;
        } while (left);
        l.in += l.runs.in_step;
        l.out += l.runs.out_step;
    } while (--l.runs.count);
}

ALWAYS_INLINE void pool_by_access(const struct line *l, int kind, int side) {
    const ptrdiff_t size = size_of(kind);
    if (l->lanes.in_step == size)
        pool_line(l, (struct form){kind, DENSE, side});
    else if (side > 0 && l->lanes.in_step == 2 * size && l->taps[WIDTH].step == size)
        pool_line(l, (struct form){kind, PAIRED, side});
    else
        pool_line(l, (struct form){kind, STRIDED, side});
}

ALWAYS_INLINE bool is_square(const struct line *l, int side) {
    return l->taps[WIDTH].count == side && l->taps[HEIGHT].count == side &&
           l->taps[DEPTH].count == 1;
}

ALWAYS_INLINE void pool_by_window(const struct line *l, int kind) {
    const bool has_totals = reduction_of(kind) == REDUCE_SUM;
    const bool unrolls = !is_rare(kind) && !(has_totals && is_byte_sum(kind));
    if (unrolls && is_square(l, 2))
        pool_by_access(l, kind, 2);
    else if (unrolls && is_square(l, 3))
        pool_by_access(l, kind, 3);
    else if (has_totals && l->tally.inside > PARTIAL_TAPS)
        pool_by_access(l, kind, LONG_WINDOW);
    else
        pool_by_access(l, kind, ANY_WINDOW);
}

ALWAYS_INLINE void pool_in_order(const struct line *l, int kind) {
    pool_by_access(l, kind, ORDERED_WINDOW);
}

#define EACH_BYTE(X, loop, reduction) X(loop, reduction, S8) X(loop, reduction, U8)
#define EACH_TYPE(X, loop, reduction) X(loop, reduction, F32) EACH_BYTE(X, loop, reduction)
#define EACH_KIND(X, loop)                                                                         \
    EACH_TYPE(X, loop, MAX)                                                                        \
    EACH_TYPE(X, loop, MIN) EACH_TYPE(X, loop, SUM) EACH_BYTE(X, loop, SHORT_SUM)

EACH_KIND(COPY_FOR_KIND, pool_by_window)
EACH_TYPE(COPY_FOR_KIND, pool_in_order, SUM)

loop_function *nnpool_scalable_line_for(int kind) {
    switch (kind) {
        EACH_KIND(CASE_FOR_KIND, pool_by_window)
    default: return NULL;
    }
}

loop_function *nnpool_scalable_ordered_line_for(int kind) {
    switch (kind) {
        EACH_TYPE(CASE_FOR_KIND, pool_in_order, SUM)
    default: return NULL;
    }
}

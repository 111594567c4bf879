/* The loops of planar_window.c.
 *
 * Each input vector is loaded once per output row. Lanes here are in memory order. */
#ifndef NNPOOL_PLANAR_ROWS_H
#define NNPOOL_PLANAR_ROWS_H

#include "base/element.h"
#include "cpu/frame/frame.h"

enum { MOST_ROWS = 9 };

struct planar_rows {
    const struct finish_constants *constants; /* Of the outputs between a row's ends. */
    bool has_ties;                            /* There, or at the ends. */
    /* One for each part. A row's first and last output may have divisors of their own. */
    struct divider first[2], middle[2], last[2];
    const struct block *block;
    const struct problem *problem;
    ptrdiff_t skipped;    /* The bytes of a row that come before its first vector. */
    ptrdiff_t vectors;    /* Of output, in a row. */
    ptrdiff_t edge_bytes; /* The input that the last of them has inside the row. */
    struct row *next;     /* Where a loop starts, and where it leaves off. */
    int kind;
    int rows; /* Under each output row, at these offsets. */
    ptrdiff_t offsets[MOST_ROWS];
};

/* A loop's constants. A `square` loop takes windows with as many rows as columns, and stops short
 * of the tensor's end. The other loops take any number of rows, and check their loads at the
 * edge. */
struct row_shape {
    int width, stride;
    bool square;
    int rows;
    ptrdiff_t offsets[3];
    const ptrdiff_t *all_offsets;
    const char *end;
    vec masks[2]; /* The bytes of a row's last vectors that lie inside it. */
};

ALWAYS_INLINE ptrdiff_t row_offset(const struct row_shape *s, int row) {
    return s->square ? s->offsets[row] : s->all_offsets[row];
}

/* Bytes that are summed become the sums of neighbours, and the odd ones alone. */
ALWAYS_INLINE struct state load_columns(const struct row_shape *s, const char *in, ptrdiff_t v,
                                        bool edge, int kind) {
    const char *at = in + (v * VECTOR_BYTES);
    vec taps = edge && !s->square ? v_load_before(at, s->end) : v_load(at);
    if (!is_byte_sum(kind))
        return partial_of(taps, kind);
    taps = edge ? v_and(taps, s->masks[v]) : taps;
    return (struct state){
        {v_sum_neighbours(taps, 1, dtype_of(kind)), v_odd_bytes(taps, dtype_of(kind))}};
}

ALWAYS_INLINE struct state reduce_down(const struct row_shape *s, const char *in, ptrdiff_t v,
                                       bool edge, int kind) {
    struct state columns = load_columns(s, in, v, edge, kind);
    if (s->square) {
        UNROLL
        for (int row = 1; row < s->width; row++)
            columns = merge(columns, load_columns(s, in + row_offset(s, row), v, edge, kind), kind);
    }
    for (int row = 1; !s->square && row < s->rows; row++)
        columns = merge(columns, load_columns(s, in + row_offset(s, row), v, edge, kind), kind);
    if (edge && !is_byte_sum(kind))
        columns.part[0] = v_select(s->masks[v], columns.part[0], neutral(kind));
    return columns;
}

/* Neighbouring columns, a pair to a lane. */
struct pairs {
    vec evens, odds, merged;
};

/* One part of the pairs in two vectors of columns. Bytes that are summed are in pairs already. */
ALWAYS_INLINE struct pairs pairs_of(const struct state columns[2], int part, int kind) {
    if (is_byte_sum(kind)) {
        const vec merged = columns[part].part[0];
        const vec odds = columns[part].part[1];
        return (struct pairs){v_sub(merged, odds, 2), odds, merged};
    }
#if SIMD_HAS_PERMUTES
    const vec evens = v_alternate(columns[0].part[0], columns[1].part[0], 0, size_of(kind));
    const vec odds = v_alternate(columns[0].part[0], columns[1].part[0], 1, size_of(kind));
    return (struct pairs){evens, odds, merge_part(evens, odds, kind)};
#else
    const vec evens = v_unzip(columns[0].part[0], columns[1].part[0], 0, size_of(kind));
    const vec odds = v_unzip(columns[0].part[0], columns[1].part[0], 1, size_of(kind));
    const vec merged = v_sort_segments(merge_part(evens, odds, kind));
    return (struct pairs){v_sort_segments(evens), v_sort_segments(odds), merged};
#endif
}

/* Windows at stride 2: each pair of columns, and for width 3 the column before it, which for the
 * first pair is the last lane of `carry`. */
ALWAYS_INLINE struct state halve(const struct row_shape *s, vec *carry, const char *in, bool edge,
                                 int kind) {
    const struct state columns[2] = {reduce_down(s, in, 0, edge, kind),
                                     reduce_down(s, in, 1, edge, kind)};
    struct state windows = {0};
    UNROLL
    for (int i = 0; i < partial_parts(kind); i++) {
        const struct pairs pairs = pairs_of(columns, i, kind);
        const vec before = v_shift_in(*carry, pairs.odds, partial_lane(kind));
        windows.part[i] = s->width == 2 ? pairs.merged : merge_part(before, pairs.merged, kind);
        *carry = pairs.odds;
    }
    return windows;
}

/* Windows at stride 1: each column and its two neighbours. For bytes that are summed, the parts of
 * the result are the even and the odd outputs. */
ALWAYS_INLINE struct state spread(vec *carry, struct state columns, struct state after, int kind) {
    const int lane = partial_lane(kind);
    const vec own = columns.part[0];
    const vec last = columns.part[is_byte_sum(kind)];
    const vec with_left = merge_part(v_shift_in(*carry, last, lane), own, kind);
    *carry = last;
    if (!is_byte_sum(kind))
        return (struct state){{merge_part(with_left, v_shift_out(own, after.part[0], lane), kind)}};
    const vec next_evens =
        v_shift_out(v_sub(own, last, 2), v_sub(after.part[0], after.part[1], 2), 2);
    return (struct state){{with_left, v_add(own, next_evens, 2)}};
}

ALWAYS_INLINE vec finish_windows(const struct row_shape *s, const struct finisher *f,
                                 const struct divider d[2], struct state windows, int kind) {
    const int dtype = dtype_of(kind);
    if (!is_byte_sum(kind))
        return clamp_as(f, is_sum(kind) ? divide_floats(d, windows.part[0], kind) : windows.part[0],
                        kind);
    if (reduction_of(kind) == REDUCE_SUM)
        return v_sort_segments(finish_partial(f, windows, kind));
    const vec a = divide_short(f, &d[0], windows.part[0]);
    const vec b = divide_short(f, &d[1], windows.part[1]);
    return clamp(f,
                 s->stride == 2 ? v_sort_segments(v_narrow(a, b, 1, dtype))
                                : v_narrow(v_zip(a, b, 0, 2), v_zip(a, b, 1, 2), 1, dtype),
                 dtype);
}

ALWAYS_INLINE vec splat_tap(const char *at, int kind) {
    return is_integer(dtype_of(kind)) ? v_splat(load_code(at, dtype_of(kind)), partial_lane(kind))
                                      : v_splat_f32(*(const float *)at);
}

/* The first column of a row, in every lane. */
ALWAYS_INLINE vec first_column(const struct row_shape *s, const char *in, int kind) {
    vec column = splat_tap(in, kind);
    if (s->square)
        return merge_part(merge_part(column, splat_tap(in + s->offsets[1], kind), kind),
                          splat_tap(in + s->offsets[2], kind), kind);
    for (int row = 1; row < s->rows; row++)
        column = merge_part(column, splat_tap(in + row_offset(s, row), kind), kind);
    return column;
}

/* Stores a row's first `body` bytes, and returns the windows of its last vector. */
ALWAYS_INLINE struct state pool_row(const struct row_shape *s, const struct finisher *f,
                                    const struct planar_rows *work, const char *in, char *out,
                                    ptrdiff_t body, vec carry, int kind) {
    const struct divider *divider = work->first;
    if (s->stride == 2) {
        for (ptrdiff_t at = 0; at < body; at += VECTOR_BYTES, divider = work->middle)
            v_store(out + at, finish_windows(s, f, divider,
                                             halve(s, &carry, in + (2 * at), false, kind), kind));
        return halve(s, &carry, in + (2 * body), true, kind);
    }
    if (!body)
        return spread(&carry, reduce_down(s, in, 0, true, kind), empty_state(kind), kind);
    struct state held = reduce_down(s, in, 0, false, kind);
    for (ptrdiff_t at = VECTOR_BYTES; at < body; at += VECTOR_BYTES, divider = work->middle) {
        const struct state next = reduce_down(s, in + at, 0, false, kind);
        v_store(out + at - VECTOR_BYTES,
                finish_windows(s, f, divider, spread(&carry, held, next, kind), kind));
        held = next;
    }
    const struct state last = reduce_down(s, in + body, 0, true, kind);
    v_store(out + body - VECTOR_BYTES,
            finish_windows(s, f, divider, spread(&carry, held, last, kind), kind));
    return spread(&carry, last, empty_state(kind), kind);
}

/* A window of even width nearly always has ties, so assuming that it does saves its loops a
 * branch. */
ALWAYS_INLINE struct finisher row_finisher(const struct planar_rows *work, int width) {
    struct finisher f = finisher_of(work->constants, work->problem);
    f.has_ties = width == 2 || work->has_ties;
    return f;
}

ALWAYS_INLINE struct row_shape shape_of(const struct planar_rows *work, int width, int stride,
                                        bool square, ptrdiff_t edge_bytes) {
    return (struct row_shape){
        width,
        stride,
        square,
        work->rows,
        {0, work->offsets[1], work->offsets[2]},
        work->offsets,
        work->block->job->in + work->problem->in_bytes,
        {v_first_bytes(edge_bytes), v_first_bytes(edge_bytes - VECTOR_BYTES)}};
}

/* How many of a plane's rows, from `first` on, can load `reach` bytes within the tensor. */
ALWAYS_INLINE ptrdiff_t safe_rows(const struct row_shape *s, struct loop rows, struct row first,
                                  ptrdiff_t reach) {
    const ptrdiff_t left = rows.count - first.index;
    const ptrdiff_t spare = s->end - first.in - reach;
    if (!s->square || spare >= (left - 1) * rows.in_step)
        return left;
    return spare < 0 ? 0 : (spare / rows.in_step) + 1;
}

/* Whether the plane has more rows than those done. If so, the next loop starts with them. */
ALWAYS_INLINE bool hands_over(const struct planar_rows *work, struct row first, ptrdiff_t done) {
    const struct loop rows = work->block->rows;
    if (first.index + done == rows.count)
        return false;
    *work->next = (struct row){first.in + (done * rows.in_step), first.out + (done * rows.out_step),
                               first.plane, first.index + done};
    return true;
}

ALWAYS_INLINE void pool_rows(const struct planar_rows *work, int width, int stride, bool square,
                             int kind) {
    const struct block *b = work->block;
    const struct finisher f = row_finisher(work, width);
    const struct row_shape s = shape_of(work, width, stride, square, work->edge_bytes);
    const ptrdiff_t body = (work->vectors - 1) * VECTOR_BYTES;
    const ptrdiff_t row_bytes = work->problem->axis[WIDTH].out * size_of(kind);
    const ptrdiff_t skipped = width == 3 && stride == 2 ? work->skipped : 0;
    const ptrdiff_t reach =
        work->offsets[s.rows - 1] + skipped + (work->vectors * stride * VECTOR_BYTES);
    const struct loop rows = b->rows;
    for (struct row first = *work->next; first.in; next_plane(b, &first)) {
        const char *in = first.in;
        char *out = first.out;
        const uintptr_t last_whole =
            (uintptr_t)overrun_limit(b, first, row_bytes) - (uintptr_t)(body + VECTOR_BYTES);
        const ptrdiff_t count = safe_rows(&s, rows, first, reach);
        for (ptrdiff_t left = count; left; left--, in += rows.in_step, out += rows.out_step) {
            OPAQUE(in);
            const vec carry = skipped ? first_column(&s, in, kind) : neutral(kind);
            const struct state windows =
                pool_row(&s, &f, work, in + skipped, out, body, carry, kind);
            const vec outputs = finish_windows(&s, &f, work->last, windows, kind);
            if (UNLIKELY((uintptr_t)out > last_whole))
                v_store_first(out + body, outputs, row_bytes - body);
            else
                v_store(out + body, outputs);
        }
        if (square && hands_over(work, first, count))
            return;
    }
    work->next->in = NULL;
}

#endif

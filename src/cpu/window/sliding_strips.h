/* The loops of sliding_square.c. A strip of a few vectors walks down a band of rows. Each row is
 * reduced along once, and kept in registers for all the windows that hold it. */
#ifndef NNPOOL_SLIDING_STRIPS_H
#define NNPOOL_SLIDING_STRIPS_H

#include "cpu/frame/frame.h"

/* A window's reach is how many taps it has on either side of its centre. */
enum { MOST_REACH = 2, STRIP_VECTORS = 4 };

/* Bytes of a band's rows whose windows are equally wide.
 *
 * A row's overhang is how many rows of its windows are padding: negative above, and positive below.
 * A band has `inner_rows` with none, and one row with each other overhang in its range. */
struct walk {
    const struct problem *problem;
    const char *in; /* The first tap inside the input. */
    char *out;
    ptrdiff_t bytes; /* At least a vector. */
    ptrdiff_t tap_step, in_step, out_step;
    ptrdiff_t first_overhang, last_overhang, inner_rows;
    ptrdiff_t lost_columns;
    bool clamps;
    const struct finish_constants *const *constants; /* By the rows that are lost. */
};

/* A tap that may be padding, which then does not move. */
struct outer_tap {
    const char *at;
    ptrdiff_t step;
};

/* The latest rows of one vector, merged in ones, twos and fours. */
struct recent {
    struct state one, two, two_before, four;
};

/* What moves down a strip. */
struct cursor {
    const char *in;
    char *out;
    ptrdiff_t tap_step, in_step, out_step;
    struct outer_tap outer[MOST_REACH];
    struct recent recent[STRIP_VECTORS];
};

/* For windows that meet neither a tie nor a bound, as most do. Only wide strips have a loop for it.
 */
ALWAYS_INLINE vec finish_plainly(const struct finisher *f, struct state s, int kind) {
    if (!is_byte_sum(kind))
        return is_sum(kind) ? divide_floats(&f->divider, s.part[0], kind) : s.part[0];
    const struct finisher without_ties = {.has_ties = false};
    return v_narrow(divide_short(&without_ties, &f->divider, s.part[0]),
                    divide_short(&without_ties, &f->divider, s.part[1]), 1, dtype_of(kind));
}

ALWAYS_INLINE struct state reduce_along(const struct cursor *c, const char *second, ptrdiff_t at,
                                        int reach, int kind) {
    struct state row = two_taps(c->in + at, second + at, kind);
    if (reach == 2)
        row = merge(row, two_taps(second + c->tap_step + at, c->outer[0].at + at, kind), kind);
    return merge(row, one_tap(c->outer[reach - 1].at + at, kind), kind);
}

/* Takes in a row, and returns the windows that end with it. */
ALWAYS_INLINE struct state slide(struct recent *r, struct state row, int reach, int kind) {
    const struct state windows = merge(reach == 1 ? r->two : r->four, row, kind);
    const struct state two = merge(r->one, row, kind);
    *r = (struct recent){row, two, r->two, merge(r->two_before, two, kind)};
    return windows;
}

/* Moves on by one row and, given a finisher, stores the windows that end with it. */
ALWAYS_INLINE void step(struct cursor *c, const struct finisher *f, bool is_plain, int count,
                        int reach, int kind) {
    vec outputs[STRIP_VECTORS];
    const char *second = c->in + c->tap_step;
    OPAQUE(second);
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++) {
        const struct state row = reduce_along(c, second, v * VECTOR_BYTES, reach, kind);
        const struct state windows = slide(&c->recent[v], row, reach, kind);
        if (f)
            outputs[v] =
                is_plain ? finish_plainly(f, windows, kind) : finish_partial(f, windows, kind);
    }
    c->in += c->in_step;
    UNROLL
    for (int i = 0; i < reach; i++)
        c->outer[i].at += c->outer[i].step;
    if (!f)
        return;
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        v_store(c->out + (v * VECTOR_BYTES), outputs[v]);
    c->out += c->out_step;
}

ALWAYS_INLINE void steps(struct cursor *c, const struct finisher *f, ptrdiff_t rows, bool clamps,
                         int count, int reach, int kind) {
    if (count > 1 && !clamps && !(is_byte_sum(kind) && f->has_ties))
        for (; rows; rows--)
            step(c, f, true, count, reach, kind);
    else
        for (; rows; rows--)
            step(c, f, false, count, reach, kind);
}

ALWAYS_INLINE void enter_padding(struct cursor *c, const char *padding) {
    c->in = padding;
    c->tap_step = c->in_step = 0;
    c->outer[0] = c->outer[1] = (struct outer_tap){padding, 0};
}

/* Takes in all rows of the strip's first windows but the last. At either edge the taps that are
 * inside come first, so only the outer ones can be padding:
 *
 *     5x5, one column lost     in  second  third  outer[0]  (outer[1])
 */
ALWAYS_INLINE void start_strip(struct cursor *c, const struct walk *w, const char *padding,
                               ptrdiff_t at, int count, int reach, int kind) {
    c->in = w->in + at;
    c->out = w->out + at;
    c->tap_step = w->tap_step;
    c->in_step = w->in_step;
    c->out_step = w->out_step;
    UNROLL
    for (ptrdiff_t i = 0; i < reach; i++) {
        c->outer[i] = (struct outer_tap){padding, 0};
        if (w->lost_columns < reach - i)
            c->outer[i] = (struct outer_tap){c->in + ((reach + 1 + i) * w->tap_step), w->in_step};
    }
    const struct state empty = empty_state(kind);
    UNROLL
    for (int v = 0; v < count; v++)
        c->recent[v] = (struct recent){empty, empty, empty, empty};
    ptrdiff_t lead = (2 * (ptrdiff_t)reach) + lesser(w->first_overhang, 0);
    do {
        OPAQUE(lead);
        /* A band that starts in the bottom row has too few rows left to lead with. */
        if (reach > 1 && lead < w->first_overhang)
            enter_padding(c, padding);
        step(c, NULL, false, count, reach, kind);
    } while (--lead);
}

ALWAYS_INLINE void walk_strip(const struct walk *w, const char *padding, ptrdiff_t at, int count,
                              int reach, int kind) {
    struct cursor c;
    start_strip(&c, w, padding, at, count, reach, kind);
    /* A 3x3 max has one finish for all rows, and its last windows are in the registers already. */
    if (reach == 1 && !is_sum(kind) && !is_keyed(kind)) {
        const struct finisher f = finisher_of(w->constants[0], w->problem);
        steps(&c, &f, (w->first_overhang < 0) + w->inner_rows, w->clamps, count, reach, kind);
        if (w->last_overhang <= 0)
            return;
        UNROLL
        for (ptrdiff_t v = 0; v < count; v++)
            v_store(c.out + (v * VECTOR_BYTES), finish_partial(&f, c.recent[v].two, kind));
        return;
    }
    for (ptrdiff_t overhang = w->first_overhang; overhang <= w->last_overhang; overhang++) {
        OPAQUE(overhang); /* Keeps the compiler from copying the loop body for each overhang. */
        const ptrdiff_t lost_rows = is_sum(kind) ? greater(overhang, -overhang) : 0;
        const struct finisher f = finisher_of(w->constants[lost_rows], w->problem);
        if (overhang > 0)
            enter_padding(&c, padding);
        steps(&c, &f, overhang ? 1 : w->inner_rows, w->clamps, count, reach, kind);
    }
}

/* As many as the registers hold, for the kinds that are worth the code. */
ALWAYS_INLINE int strip_vectors(int reach, int kind) {
    if (reduction_of(kind) == REDUCE_SHORT_SUM)
        return 2;
    const bool is_repeat = is_gradual(kind) || (SIMD_DOUBT_FLAGS && is_careful(kind));
    const bool is_common = is_max(kind) || reduction_of(kind) == REDUCE_SUM;
    const bool is_narrow = partial_parts(kind) == 1 && size_of(kind) != 2;
    return is_common && is_narrow && !is_repeat ? STRIP_VECTORS / reach : 1;
}

/* The last vector may overlap the one before it. */
ALWAYS_INLINE void walk(const struct walk *w, int reach, int kind) {
    const int count = strip_vectors(reach, kind);
    const ptrdiff_t strip = (ptrdiff_t)count * VECTOR_BYTES;
    vec padding[STRIP_VECTORS];
    UNROLL
    for (int v = 0; v < count; v++)
        padding[v] = neutral_taps(kind);
    ptrdiff_t at = 0;
    for (; count > 1 && at + strip <= w->bytes; at += strip)
        walk_strip(w, (const char *)padding, at, count, reach, kind);
    for (; at < w->bytes; at += VECTOR_BYTES)
        walk_strip(w, (const char *)padding, lesser(at, w->bytes - VECTOR_BYTES), 1, reach, kind);
}

#endif

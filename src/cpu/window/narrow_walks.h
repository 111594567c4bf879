/* The loops of narrow_pixels.c. A strip walks down a band of rows and loads each of them once.
 * Registers keep what the next windows share, and permutes reduce along the row. */
#ifndef NNPOOL_NARROW_WALKS_H
#define NNPOOL_NARROW_WALKS_H

#include "cpu/window/narrow_strip.h"

enum { MOST_BAND_ROWS = 64 };

/* Walks that are alike: down neighbouring strips, or down one strip of several groups of planes. */
struct walks {
    const struct job *job;
    const struct strip *strip;
    const char *in; /* The first row that is no padding. */
    char *out;
    struct loop repeat;
    struct place apart;     /* The planes of a group. */
    ptrdiff_t pads;         /* The rows of padding that come first. */
    ptrdiff_t to_bottom;    /* From `in` to the plane's last row. */
    ptrdiff_t rows[THIRDS]; /* Of output. Under a max all count as the middle. */
    bool clamps;
};

/* The constants that a loop is compiled for. */
struct walk_shape {
    int window, stride, pieces;
};

/* One walk under way. */
struct descent {
    vec doublings[MOST_DOUBLINGS];
    struct picker picks[3];
    struct finisher finisher;
    const char *in, *bottom;
    char *out;
    ptrdiff_t in_step, out_step, in_bytes, out_bytes;
    struct place apart;
    bool clamps;
};

ALWAYS_INLINE vec pick_and_add(const struct descent *d, vec v, int pick, int kind) {
    return v_sum_neighbours(v_pick(v, d->picks[pick]), 1, dtype_of(kind));
}

/* At stride 1 the parts are the even and the odd outputs, which share two taps. */
ALWAYS_INLINE struct state add_bytes_along(const struct descent *d, vec v, struct walk_shape shape,
                                           int kind) {
    const vec two = pick_and_add(d, v, 0, kind);
    if (shape.window == 2)
        return (struct state){{two}};
    const vec three = v_add(two, pick_and_add(d, v, 1, kind), 2);
    if (shape.stride == 2)
        return (struct state){{three}};
    return (struct state){{three, v_add(two, pick_and_add(d, v, 2, kind), 2)}};
}

ALWAYS_INLINE vec reduce_along(const struct descent *d, vec v, struct walk_shape shape, int kind) {
    const int doublings = is_sum(kind) ? 0 : doublings_for(shape.window);
    UNROLL
    for (int i = 0; i < doublings; i++)
        v = merge_part(v, v_shuffle(v, v_shuffle_from(d->doublings[i])), kind);
    const vec two = merge_part(v_pick(v, d->picks[0]), v_pick(v, d->picks[1]), kind);
    return is_sum(kind) && shape.window == 3 ? merge_part(two, v_pick(v, d->picks[2]), kind) : two;
}

/* Sums of bytes are reduced along the row first, because that step also widens them. All other
 * kinds are reduced down the columns first, which at stride 2 leaves half as many rows to
 * permute. */
ALWAYS_INLINE struct state take_row(struct descent *d, bool may_be_padding, struct walk_shape shape,
                                    int kind) {
    vec row = neutral(kind);
    if (!may_be_padding || !UNLIKELY((uintptr_t)d->in > (uintptr_t)d->bottom))
        row = v_load_pieces(d->in, d->apart.in, d->in_bytes, shape.pieces);
    d->in += d->in_step;
    return is_byte_sum(kind) ? add_bytes_along(d, row, shape, kind) : (struct state){{row}};
}

ALWAYS_INLINE vec scale_half(const struct divider *d, vec sums, int half, int dtype) {
    return multiply_sums(d, v_add(v_widen(sums, half, 2, dtype), d->bias, 4));
}

ALWAYS_INLINE vec scale_words(const struct part_divider *d, vec sums, int dtype) {
    const struct divider upper = {.bias = d->upper_bias, .multiplier = d->upper_multiplier};
    const vec codes = v_narrow(scale_half(&d->lower, sums, 0, dtype),
                               scale_half(&upper, sums, 1, dtype), 2, dtype);
    return v_add_saturated_s16(codes, d->lower.offset);
}

ALWAYS_INLINE vec divide_bytes(const struct descent *d, const struct part_divider *dividers,
                               struct state sums, int stride, int kind) {
    const int dtype = dtype_of(kind);
    const int parts = stride == 1 ? 2 : 1;
    UNROLL
    for (ptrdiff_t i = 0; i < parts; i++)
        sums.part[i] = reduction_of(kind) == REDUCE_SHORT_SUM
                           ? divide_short(&d->finisher, &dividers[i].lower, sums.part[i])
                           : scale_words(&dividers[i], sums.part[i], dtype);
    if (stride == 2)
        return v_sort_segments(v_narrow(sums.part[0], sums.part[0], 1, dtype));
    return v_narrow(v_zip(sums.part[0], sums.part[1], 0, 2),
                    v_zip(sums.part[0], sums.part[1], 1, 2), 1, dtype);
}

ALWAYS_INLINE void put_row(struct descent *d, const struct part_divider *dividers,
                           struct state columns, struct walk_shape shape, int kind) {
    vec outputs = is_byte_sum(kind) ? divide_bytes(d, dividers, columns, shape.stride, kind)
                                    : reduce_along(d, columns.part[0], shape, kind);
    if (is_float_sum(kind))
        outputs = divide_floats(&dividers->lower, outputs, kind);
    if (UNLIKELY(d->clamps))
        outputs = clamp_as(&d->finisher, outputs, kind);
    v_store_pieces(d->out, d->apart.out, outputs, d->out_bytes, shape.pieces,
                   VECTOR_BYTES / shape.stride / shape.pieces);
    d->out += d->out_step;
}

/* The latest row, and the latest two. */
struct latest {
    struct state one, two;
};

ALWAYS_INLINE void step_small(struct descent *d, struct latest *l,
                              const struct part_divider *dividers, struct walk_shape shape,
                              int kind) {
    if (shape.stride == 2) {
        const struct state upper = take_row(d, false, shape, kind);
        l->two = shape.window == 3 ? merge(l->one, upper, kind) : upper;
    }
    const struct state row = take_row(d, true, shape, kind);
    put_row(d, dividers, merge(l->two, row, kind), shape, kind);
    *l = (struct latest){row, merge(l->one, row, kind)};
}

ALWAYS_INLINE void walk_small(struct descent *d, const struct walks *w, struct walk_shape shape,
                              int kind) {
    struct latest l = {empty_state(kind), empty_state(kind)};
    if (shape.window == 3 && !w->pads)
        l.one = take_row(d, false, shape, kind);
    if (shape.stride == 1) {
        const struct state row = take_row(d, false, shape, kind);
        l = (struct latest){row, merge(l.one, row, kind)};
    }
    if (!is_sum(kind)) {
        ptrdiff_t left = w->rows[MIDDLE];
        do
            step_small(d, &l, NULL, shape, kind);
        while (--left);
        return;
    }
    for (ptrdiff_t third = FIRST; third < THIRDS; third++) {
        OPAQUE(third); /* Keeps the compiler from copying the loop body for each third. */
        if (!w->rows[third])
            continue;
        const struct row_dividers row = *w->strip->dividers[third];
        d->finisher.has_ties = shape.window == 2 || row.has_ties;
        for (ptrdiff_t left = w->rows[third]; left; left--)
            step_small(d, &l, row.parts, shape, kind);
    }
}

/* The rows of a large max are merged in twos and then in fours. */
struct doubling {
    vec one, two, two_before;
};

ALWAYS_INLINE vec next_four(struct descent *d, struct doubling *r, struct walk_shape shape,
                            int kind) {
    const vec row = take_row(d, true, shape, kind).part[0];
    const vec two = merge_part(r->one, row, kind);
    const vec four = merge_part(r->two_before, two, kind);
    *r = (struct doubling){row, two, r->two};
    return four;
}

/* A window is made of its last four rows and one or three earlier fours, which may overlap. */
ALWAYS_INLINE void walk_large(struct descent *d, const struct walks *w, struct walk_shape shape,
                              int kind) {
    const ptrdiff_t window = w->job->problem->axis[HEIGHT].window;
    const int earlier_fours = (shape.window / 4) - 1;
    /* How far back each ends: the window's first four rows, its second four, and the four before
     * its last. In a short window they coincide. */
    const ptrdiff_t earlier[3] = {4 - window, lesser(8 - window, 0), greater(4 - window, -4)};
    vec fours[MOST_BAND_ROWS + LONGEST_WINDOW]; /* By the last of their rows. */
    struct doubling r = {neutral(kind), neutral(kind), neutral(kind)};
    for (vec *four = fours + 3; four < fours + w->pads; four++)
        *four = neutral(kind);
    vec *four = fours + w->pads;
    for (; four < fours + window - 1; four++)
        *four = next_four(d, &r, shape, kind);
    const vec *const end = four + w->rows[MIDDLE];
    do {
        vec columns = *four = next_four(d, &r, shape, kind);
        UNROLL
        for (int i = earlier_fours - 1; i >= 0; i--)
            columns = merge_part(four[earlier[i]], columns, kind);
        put_row(d, NULL, (struct state){{columns}}, shape, kind);
    } while (++four < end);
}

ALWAYS_INLINE void walk_strips(const struct walks *w, struct walk_shape shape, int kind) {
    const struct problem *p = w->job->problem;
    const struct strip *s = w->strip;
    struct descent d = {.in_step = p->axis[HEIGHT].in_step,
                        .out_step = p->axis[HEIGHT].out_step,
                        .in_bytes = s->in_bytes,
                        .out_bytes = s->out_bytes,
                        .apart = w->apart,
                        .doublings = {s->doublings[0], s->doublings[1], s->doublings[2]},
                        .picks = {s->picks[0], s->picks[1], s->picks[2]},
                        .finisher = finisher_of(&w->job->schedule->constants, p),
                        .clamps = w->clamps};
    ptrdiff_t i = 0;
    do {
        OPAQUE(w); /* Keeps the fields of `w` out of the registers that the walk needs. */
        d.in = w->in + (i * w->repeat.in_step);
        d.out = w->out + (i * w->repeat.out_step);
        d.bottom = d.in + w->to_bottom;
        if (shape.window <= 3)
            walk_small(&d, w, shape, kind);
        else
            walk_large(&d, w, shape, kind);
    } while (++i < w->repeat.count);
}

#endif

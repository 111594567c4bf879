/* 3x3 at stride 1, in memory order. A row is a flat run of bytes whose neighbours lie one pixel
 * either way, so vectors are full for any channel count. A strip of it walks down a band of rows,
 * and each row is reduced once and kept in registers for the three windows that hold it. */
#include "cpu/frame/frame.h"
#include "cpu/slices.h"

enum { STRIP_VECTORS = 4 };

/* Whether a window loses taps to padding along an axis. */
enum { INNER, EDGE };

/* The stretches of a band. It has at most one row of EDGE windows at either end. */
enum { TOP, MIDDLE, BOTTOM, STRETCHES };

/* Bytes of a band's rows whose windows are equally wide. */
struct walk {
    const struct problem *problem;
    const char *in; /* The first tap inside the input. */
    char *out;
    ptrdiff_t bytes; /* At least a vector. */
    ptrdiff_t side, in_step, out_step;
    ptrdiff_t rows[STRETCHES];
    bool is_edge; /* Whether the windows are only two taps wide. */
    bool clamps;
    const struct finish_constants *const *constants; /* For INNER and EDGE rows. */
};

/* What moves down a strip. `one` is the latest row, and `two` the latest two together. */
struct cursor {
    const char *in, *third;
    ptrdiff_t side, in_step, third_step, out_step;
    char *out;
    struct state one[STRIP_VECTORS], two[STRIP_VECTORS];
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

/* Takes in one more row and, given a finisher, stores the windows that end with it. */
ALWAYS_INLINE void step(struct cursor *c, const struct finisher *f, bool is_plain, int count,
                        int kind) {
    vec outputs[STRIP_VECTORS];
    const char *second = c->in + c->side;
    OPAQUE(second);
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++) {
        const ptrdiff_t at = v * VECTOR_BYTES;
        const struct state row =
            merge(two_taps(c->in + at, second + at, kind), one_tap(c->third + at, kind), kind);
        if (f) {
            const struct state windows = merge(c->two[v], row, kind);
            outputs[v] =
                is_plain ? finish_plainly(f, windows, kind) : finish_partial(f, windows, kind);
        }
        c->two[v] = merge(c->one[v], row, kind);
        c->one[v] = row;
    }
    c->in += c->in_step;
    c->third += c->third_step;
    if (!f)
        return;
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        v_store(c->out + (v * VECTOR_BYTES), outputs[v]);
    c->out += c->out_step;
}

ALWAYS_INLINE void steps(struct cursor *c, const struct finisher *f, ptrdiff_t rows, bool clamps,
                         int count, int kind) {
    if (count > 1 && !clamps && !(is_byte_sum(kind) && f->has_ties))
        for (; rows; rows--)
            step(c, f, true, count, kind);
    else
        for (; rows; rows--)
            step(c, f, false, count, kind);
}

ALWAYS_INLINE void walk_strip(const struct walk *w, const char *padding, ptrdiff_t at, int count,
                              int kind) {
    struct cursor c = {.in = w->in + at,
                       .third = w->is_edge ? padding : w->in + at + (2 * w->side),
                       .side = w->side,
                       .in_step = w->in_step,
                       .third_step = w->is_edge ? 0 : w->in_step,
                       .out_step = w->out_step,
                       .out = w->out + at};
    UNROLL
    for (int v = 0; v < count; v++)
        c.one[v] = empty_state(kind);
    ptrdiff_t lead = 2 - w->rows[TOP];
    do {
        OPAQUE(lead);
        step(&c, NULL, false, count, kind);
    } while (--lead);

    if (!is_sum(kind) && !is_keyed(kind)) {
        const struct finisher f = finisher_of(w->constants[INNER], w->problem);
        steps(&c, &f, w->rows[TOP] + w->rows[MIDDLE], w->clamps, count, kind);
        if (!w->rows[BOTTOM])
            return;
        UNROLL
        for (ptrdiff_t v = 0; v < count; v++)
            v_store(c.out + (v * VECTOR_BYTES), finish_partial(&f, c.two[v], kind));
        return;
    }
    /* A longer finish is compiled once, and the bottom row takes in padding to reach it. */
    for (ptrdiff_t stretch = !w->rows[TOP]; stretch < BOTTOM + w->rows[BOTTOM]; stretch++) {
        OPAQUE(stretch);
        const struct finisher f = finisher_of(w->constants[stretch != MIDDLE], w->problem);
        if (stretch == BOTTOM) {
            c.in = c.third = padding;
            c.side = 0;
        }
        steps(&c, &f, w->rows[stretch], w->clamps, count, kind);
    }
}

/* As many as the registers hold, for the kinds that are worth the code. */
ALWAYS_INLINE int strip_vectors(int kind) {
    if (reduction_of(kind) == REDUCE_SHORT_SUM)
        return 2;
    const bool is_repeat = is_gradual(kind) || (SIMD_DOUBT_FLAGS && is_careful(kind));
    const bool is_common = is_max(kind) || reduction_of(kind) == REDUCE_SUM;
    const bool is_narrow = partial_parts(kind) == 1 && size_of(kind) != 2;
    return is_common && is_narrow && !is_repeat ? STRIP_VECTORS : 1;
}

/* The last vector may overlap the one before it. */
ALWAYS_INLINE void walk(const struct walk *w, int kind) {
    const int count = strip_vectors(kind);
    const ptrdiff_t strip = (ptrdiff_t)count * VECTOR_BYTES;
    vec padding[STRIP_VECTORS];
    UNROLL
    for (int v = 0; v < count; v++)
        padding[v] = neutral_taps(kind);
    ptrdiff_t at = 0;
    for (; count > 1 && at + strip <= w->bytes; at += strip)
        walk_strip(w, (const char *)padding, at, count, kind);
    for (; at < w->bytes; at += VECTOR_BYTES)
        walk_strip(w, (const char *)padding, lesser(at, w->bytes - VECTOR_BYTES), 1, kind);
}
SPECIALISE(walk, ANY_TAPS)

struct walker {
    const struct job *job;
    struct walk walk;
    const struct finish_constants *constants[2][2]; /* By width, then height. */
    struct finish_constants spares[2][2];
};

/* Walks some columns of the band whose first row is at `rows`. A run that is shorter than a vector
 * grows towards the middle of the row. */
static NEVER_INLINE void walk_columns(struct walker *s, struct place rows, struct range columns,
                                      int width) {
    const struct job *job = s->job;
    const struct axis *a = &job->problem->axis[WIDTH];
    const ptrdiff_t bytes = length(job->region.bytes);
    const ptrdiff_t joined = bytes == a->in_step && bytes == a->out_step ? length(columns) : 1;
    struct walk *w = &s->walk;
    w->bytes = greater(joined * bytes, VECTOR_BYTES);
    w->is_edge = width == EDGE;
    w->constants = s->constants[width];
    for (ptrdiff_t x = columns.begin; x < columns.end; x += joined) {
        const bool is_left = x < a->interior.begin;
        const ptrdiff_t back = is_left ? 0 : w->bytes - (joined * bytes);
        const ptrdiff_t first = x - a->pad_before + (is_left ? a->dilation : 0);
        w->in = job->in + (rows.in + (first * a->in_step) - back);
        w->out = job->out + (rows.out + (x * a->out_step) - back);
        job->schedule->loop(w);
    }
}

/* Output rows `first`, `first + dilation` and so on. Edges that store beyond themselves go
 * before the middle. */
static void walk_band(struct walker *s, struct place slice, ptrdiff_t first, ptrdiff_t rows) {
    const struct axis *height = &s->job->problem->axis[HEIGHT];
    const struct axis *width = &s->job->problem->axis[WIDTH];
    struct walk *w = &s->walk;
    w->rows[TOP] = first < height->interior.begin;
    w->rows[BOTTOM] = first + ((rows - 1) * height->dilation) >= height->interior.end;
    w->rows[MIDDLE] = rows - w->rows[TOP] - w->rows[BOTTOM];
    slice.in += ((first - height->pad_before) * height->in_step) + (w->rows[TOP] * w->in_step);
    slice.out += first * height->out_step;
    walk_columns(s, slice, (struct range){0, width->interior.begin}, EDGE);
    const struct range right = {width->interior.end, width->out};
    const bool overruns = length(s->job->region.bytes) < VECTOR_BYTES;
    if (overruns)
        walk_columns(s, slice, right, EDGE);
    walk_columns(s, slice, width->interior, INNER);
    if (!overruns)
        walk_columns(s, slice, right, EDGE);
}

/* Each band reads two rows again, so it is as tall as the caches allow. A prefetcher follows some
 * 32 pages at once, and rows that lie whole pages apart compete for the ways of one set. With
 * narrow vectors, arithmetic costs more than either. */
static ptrdiff_t band_rows(ptrdiff_t row_step) {
    enum { PAGE = 4096 };
    if (VECTOR_BYTES <= 16 || row_step < PAGE / 2)
        return 32;
    return row_step % PAGE ? 14 : 5;
}

static void walk_slice(struct walker *s, struct place slice) {
    const ptrdiff_t dilation = s->job->problem->axis[HEIGHT].dilation;
    const struct range rows = s->job->region.axis[HEIGHT];
    const ptrdiff_t most = band_rows(s->walk.in_step);
    for (ptrdiff_t phase = 0; phase < lesser(dilation, length(rows)); phase++) {
        ptrdiff_t y = rows.begin + phase;
        ptrdiff_t left = dilation == 1 ? rows.end - y : divide_up(rows.end - y, dilation);
        while (left) {
            const ptrdiff_t band = left <= most ? left : lesser(most, (left + 1) / 2);
            walk_band(s, slice, y, band);
            y += band * dilation;
            left -= band;
        }
    }
}

/* Windows at either end of an axis have the same tally. */
static struct span span_of(const struct problem *p, int axis, int where) {
    const ptrdiff_t inside = where == EDGE && has_borders(&p->axis[axis]) ? 2 : 3;
    return (struct span){0, inside, p->divisor_rule == NNPOOL_DIVIDE_INSIDE ? inside : 3, 1};
}

static NEVER_INLINE void prepare_finish(struct walker *s, int width, int height) {
    const struct problem *p = s->job->problem;
    const struct tally tally = tally_of(p, (struct span){0, 1, 1, 1}, span_of(p, HEIGHT, height),
                                        span_of(p, WIDTH, width));
    s->constants[width][height] = constants_for(s->job, tally, &s->spares[width][height]);
}

static bool has_bounds(const struct problem *p) {
    const struct finish *f = &p->finish;
    if (!is_integer(p->dtype))
        return f->low > -INFINITE || f->high < INFINITE;
    return f->low_code > lowest_code(p->dtype) || f->high_code < highest_code(p->dtype);
}

static void pool(const struct job *job) {
    const struct problem *p = job->problem;
    struct walker s;
    s.job = job;
    s.walk.problem = p;
    s.walk.clamps = has_bounds(p);
    s.walk.side = tap_step(&p->axis[WIDTH]);
    s.walk.in_step = tap_step(&p->axis[HEIGHT]);
    s.walk.out_step = p->axis[HEIGHT].dilation * p->axis[HEIGHT].out_step;
    for (int width = INNER; width <= EDGE; width++)
        for (int height = INNER; height <= EDGE; height++)
            prepare_finish(&s, width, height);
    for (struct slice slice = first_slice(job); slice.left; next_slice(job, &slice))
        walk_slice(&s, slice.place);
}

/* Whether no window loses more than one tap, or runs off the padding. */
static bool can_walk(const struct axis *a) {
    return a->window == 3 && !a->uneven && a->stride == 1 && length(a->interior) > 0 &&
           a->pad_before <= a->dilation && a->out <= a->interior.end + a->dilation &&
           padded_taps(a, a->out - 1) == 3;
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    const struct axis *width = &p->axis[WIDTH];
    const ptrdiff_t run = p->pixel_bytes * (has_dense_rows(p) ? length(width->interior) : 1);
    if (run < VECTOR_BYTES || !is_flat(p) || !can_walk(&p->axis[HEIGHT]) || !can_walk(width) ||
        !nnpool_has_vector_form(p))
        return UNABLE;
    const int kind = nnpool_kind_for_all(p);
    return nnpool_schedule_loop(schedule, p, request, walk_for, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(channels_3x3, .family = FAMILY_CHANNELS_3X3, .whole_rows = true);

/* 3x3 and 5x5 at stride 1, in memory order. A row is a flat run of bytes whose neighbours lie whole
 * pixels either way, so vectors are full for any channel count. This file cuts a job into bands of
 * rows, and those into columns whose windows are equally wide. */
#include "cpu/slices.h"
#include "cpu/window/sliding_strips.h"

ALWAYS_INLINE void walk_3x3(const struct walk *w, int kind) { walk(w, 1, kind); }
ALWAYS_INLINE void walk_5x5(const struct walk *w, int kind) { walk(w, 2, kind); }
SPECIALISE(walk_3x3, ANY_TAPS)
SPECIALISE(walk_5x5, FIVES)

struct walker {
    const struct job *job;
    struct walk walk;
    /* By the columns that a window loses to padding, and then by the rows. */
    const struct finish_constants *constants[MOST_REACH + 1][MOST_REACH + 1];
    struct finish_constants spares[MOST_REACH + 1][MOST_REACH + 1];
};

static ptrdiff_t reach_of(const struct axis *a) { return a->window >> 1; }

/* Walks some columns of the band whose first row is at `rows`. A run that is shorter than a vector
 * grows towards the middle of the row. */
static NEVER_INLINE void walk_columns(struct walker *s, struct place rows, struct range columns,
                                      ptrdiff_t lost) {
    const struct job *job = s->job;
    const struct axis *a = &job->problem->axis[WIDTH];
    const ptrdiff_t bytes = length(job->region.bytes);
    const ptrdiff_t joined = bytes == a->in_step && bytes == a->out_step ? length(columns) : 1;
    struct walk *w = &s->walk;
    w->bytes = greater(joined * bytes, VECTOR_BYTES);
    w->lost_columns = lost;
    w->constants = s->constants[lost];
    for (ptrdiff_t x = columns.begin; x < columns.end; x += joined) {
        const bool is_left = x < a->interior.begin;
        const ptrdiff_t back = is_left ? 0 : w->bytes - (joined * bytes);
        const ptrdiff_t first = x - a->pad_before + (is_left ? lost * a->dilation : 0);
        w->in = job->in + (rows.in + (first * a->in_step) - back);
        w->out = job->out + (rows.out + (x * a->out_step) - back);
        job->schedule->loop(w);
    }
}

/* The outputs at either end of a row whose windows lose so many columns. */
static struct range left_edge(const struct axis *a, ptrdiff_t lost) {
    const ptrdiff_t begin = a->interior.begin - (lost * a->dilation);
    return (struct range){greater(begin, 0), greater(begin + a->dilation, 0)};
}

static struct range right_edge(const struct axis *a, ptrdiff_t lost) {
    const ptrdiff_t end = a->interior.end + (lost * a->dilation);
    return (struct range){lesser(end - a->dilation, a->out), lesser(end, a->out)};
}

/* See struct walk. */
static ptrdiff_t overhang_at(const struct axis *height, ptrdiff_t y) {
    const ptrdiff_t start = y - height->pad_before;
    return height->window - taps_within(height, height->in - start) - taps_within(height, -start);
}

/* Output rows `first`, `first + dilation` and so on. Edges that store beyond themselves go
 * before the middle. */
static void walk_band(struct walker *s, struct place slice, ptrdiff_t first, ptrdiff_t rows) {
    const struct axis *height = &s->job->problem->axis[HEIGHT];
    const struct axis *width = &s->job->problem->axis[WIDTH];
    struct walk *w = &s->walk;
    w->first_overhang = overhang_at(height, first);
    w->last_overhang = overhang_at(height, first + ((rows - 1) * height->dilation));
    const ptrdiff_t lost_above = greater(-w->first_overhang, 0);
    w->inner_rows = greater(rows - lost_above - greater(w->last_overhang, 0), 0);
    slice.in += ((first - height->pad_before) * height->in_step) + (lost_above * w->in_step);
    slice.out += first * height->out_step;
    const bool overruns = length(s->job->region.bytes) < VECTOR_BYTES;
    for (ptrdiff_t lost = reach_of(width); lost; lost--) {
        walk_columns(s, slice, left_edge(width, lost), lost);
        if (overruns)
            walk_columns(s, slice, right_edge(width, lost), lost);
    }
    walk_columns(s, slice, width->interior, 0);
    for (ptrdiff_t lost = 1; !overruns && lost <= reach_of(width); lost++)
        walk_columns(s, slice, right_edge(width, lost), lost);
}

static void walk_slice(struct walker *s, struct place slice) {
    const ptrdiff_t dilation = s->job->problem->axis[HEIGHT].dilation;
    const struct range rows = s->job->region.axis[HEIGHT];
    const ptrdiff_t most = sliding_band_rows(s->walk.in_step, VECTOR_BYTES);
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

/* Windows that lose as many taps at either end of an axis have the same tally. */
static struct span span_of(const struct problem *p, int axis, ptrdiff_t lost) {
    const struct axis *a = &p->axis[axis];
    const ptrdiff_t inside = a->window - (has_borders(a) ? lost : 0);
    return (struct span){0, inside, p->divisor_rule == NNPOOL_DIVIDE_INSIDE ? inside : a->window,
                         1};
}

static NEVER_INLINE void prepare_finish(struct walker *s, ptrdiff_t columns, ptrdiff_t rows) {
    const struct problem *p = s->job->problem;
    const struct tally tally = tally_of(p, (struct span){0, 1, 1, 1}, span_of(p, HEIGHT, rows),
                                        span_of(p, WIDTH, columns));
    s->constants[columns][rows] = constants_for(s->job, tally, &s->spares[columns][rows]);
}

static void pool(const struct job *job) {
    const struct problem *p = job->problem;
    struct walker s;
    s.job = job;
    s.walk.problem = p;
    s.walk.clamps = has_bounds(p);
    s.walk.tap_step = tap_step(&p->axis[WIDTH]);
    s.walk.in_step = tap_step(&p->axis[HEIGHT]);
    s.walk.out_step = p->axis[HEIGHT].dilation * p->axis[HEIGHT].out_step;
    const ptrdiff_t reach = reach_of(&p->axis[WIDTH]);
    for (ptrdiff_t columns = 0; columns <= reach; columns++)
        for (ptrdiff_t rows = 0; rows <= reach; rows++)
            prepare_finish(&s, columns, rows);
    for (struct slice slice = first_slice(job); slice.left; next_slice(job, &slice))
        walk_slice(&s, slice.place);
}

/* Whether every window has its centre inside the input, and none runs off the padding. */
static bool can_walk(const struct axis *a, ptrdiff_t side) {
    if (a->window != side || a->uneven || a->stride != 1 || length(a->interior) <= 0)
        return false;
    const ptrdiff_t border = reach_of(a) * a->dilation;
    return a->pad_before <= border && a->out - a->interior.end <= border &&
           padded_taps(a, a->out - 1) == side;
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    const struct axis *width = &p->axis[WIDTH];
    const ptrdiff_t side = width->window == 5 ? 5 : 3;
    const ptrdiff_t run = p->pixel_bytes * (has_dense_rows(p) ? length(width->interior) : 1);
    if (run < VECTOR_BYTES || !is_flat(p) || !can_walk(&p->axis[HEIGHT], side) ||
        !can_walk(width, side) || !nnpool_has_vector_form(p))
        return UNABLE;
    loop_copies *copies = side == 3 ? walk_3x3_for : walk_5x5_for;
    return nnpool_schedule_loop(schedule, p, request, copies, nnpool_kind_for_all(p)) ? 0 : UNABLE;
}

VECTOR_KERNEL(sliding_square, .family = FAMILY_SLIDING_SQUARE, .whole_rows = true);

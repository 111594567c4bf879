/* Large windows at stride 1 on narrow pixels, with each row taken as one flat array.
 *
 * Rows are scanned down into the workspace. Along a row, each rung of a ladder reduces four entries
 * of the rung below, so that its entries stand for 4, 16, 64... pixels; a window is then a few
 * entries from the rungs. */
#include "kernels/vector/scan.h"

enum { RADIX = 4, MOST_RUNGS = 16, AT_ONCE = 4, STRIP = AT_ONCE * VECTOR_BYTES };

/* Reduces `taps` flat arrays, whole strips at a time. */
struct gather {
    const char *from[RADIX * MOST_RUNGS];
    int taps;
    char *to;
    ptrdiff_t bytes;
    const struct finisher *finisher;
};

ALWAYS_INLINE void gather(const struct gather *g, int kind) {
    const struct finisher f = *g->finisher;
    const int taps = g->taps;
    char *to = g->to;
    for (ptrdiff_t at = 0, bytes = g->bytes; at < bytes; at += STRIP) {
        struct state lanes = load_state(g->from[0] + at, AT_ONCE);
        for (int i = 1; i < taps; i++) {
            UNROLL
            for (ptrdiff_t v = 0; v < AT_ONCE; v++)
                lanes.part[v] =
                    merge_lanes(lanes.part[v], v_load(g->from[i] + at + (v * VECTOR_BYTES)),
                                total_lane(kind), kind);
        }
        /* Clamping a max or min on every rung is as good as clamping it once. */
        UNROLL
        for (int v = 0; v < AT_ONCE; v++)
            lanes.part[v] = is_sum(kind) ? lanes.part[v] : clamp(&f, lanes.part[v], dtype_of(kind));
        store_state(to + at, lanes, AT_ONCE);
    }
}
SPECIALISE(gather, GENERAL_KINDS)

/* How the workspace is laid out. Rows and rungs hold totals in memory order, pads included. */
struct layout {
    ptrdiff_t pixel, pitch;
    int rungs; /* Above the row itself. */
    ptrdiff_t rows, ladder, end;
};

static struct layout layout_of(const struct problem *p, int kind) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    struct layout l = {.pixel = p->pixel_bytes * total_parts(kind)};
    for (ptrdiff_t entries = width->window; entries > RADIX + 1; entries /= RADIX)
        l.rungs++;
    const ptrdiff_t pixels = greater(width->out + width->window - 1, width->pad_before + width->in);
    l.pitch = round_up(pixels * l.pixel, STRIP) + STRIP;
    l.rows = scan_workspace(height, kind);
    l.ladder = l.rows + (lesser(height->window, height->out) * l.pitch);
    l.end = l.ladder + ((l.rungs + 1) * l.pitch);
    return l;
}

struct climb {
    const struct job *job;
    int kind;
    struct layout layout;
    struct place slice;
    struct group rows;
    struct finisher_cache cache;
};

ALWAYS_INLINE void scan_down(const struct climb *c, int kind) {
    const struct job *job = c->job;
    const struct axis height = job->problem->axis[HEIGHT];
    const struct axis *width = &job->problem->axis[WIDTH];
    const struct group rows = c->rows;
    const ptrdiff_t parts = total_parts(kind);
    const ptrdiff_t last = (width->in * job->problem->pixel_bytes) - VECTOR_BYTES;
    char *first_row = job->workspace + c->layout.rows + (width->pad_before * c->layout.pixel);
    for (ptrdiff_t at = 0; at < last + VECTOR_BYTES; at += (ptrdiff_t)2 * VECTOR_BYTES) {
        const ptrdiff_t first = lesser(at, last);
        const ptrdiff_t second = lesser(VECTOR_BYTES, last - first);
        const struct line down = {job->in + c->slice.in + first,
                                  0,
                                  height.in_step,
                                  second,
                                  first_row + (first * parts),
                                  c->layout.pitch,
                                  second * parts};
        scan_group(down, &height, rows, (vec *)job->workspace, NULL, DOWN_TO_TOTALS, kind);
    }
}
SPECIALISE(scan_down, GENERAL_KINDS)

/* Builds the rungs above `row`, and lists in `window` the entries that make up a window: the top
 * rung's, then what is left over from those below. A max or min lets the last one overlap instead.
 */
static void build_ladder(const struct climb *c, const char *row, struct gather *window) {
    const struct axis *width = &c->job->problem->axis[WIDTH];
    const struct layout *l = &c->layout;
    ptrdiff_t uncovered = width->window;
    ptrdiff_t span = 1;
    window->taps = 0;
    for (int rung = 0; rung < l->rungs; rung++, span *= RADIX) {
        for (; is_sum(c->kind) && uncovered & ((span * RADIX) - 1); uncovered -= span)
            window->from[window->taps++] = row + ((uncovered - span) * l->pixel);
        struct gather up;
        for (up.taps = 0; up.taps < RADIX; up.taps++)
            up.from[up.taps] = row + (up.taps * span * l->pixel);
        row = up.to = c->job->workspace + l->ladder + (rung * l->pitch);
        up.bytes = (width->out + width->window - (span * RADIX)) * l->pixel;
        up.finisher = window->finisher;
        gather_for(c->kind)(&up);
    }
    for (ptrdiff_t x = 0; x < uncovered; x += span)
        window->from[window->taps++] = row + (lesser(x, uncovered - span) * l->pixel);
}

static void finish_sums(struct climb *c, const char *totals, char *out, ptrdiff_t y) {
    const struct problem *p = c->job->problem;
    const struct span height = span_at(p, HEIGHT, y);
    for (ptrdiff_t x = 0; x < p->axis[WIDTH].out;) {
        const struct span width = span_at(p, WIDTH, x);
        const struct tally tally = tally_of(p, span_at(p, DEPTH, 0), height, width);
        nnpool_finish_totals(finisher_for(&c->cache, p, tally, c->kind),
                             totals + (x * c->layout.pixel), width.outputs * p->channels,
                             out + (x * p->pixel_bytes), p->dtype);
        x += width.outputs;
    }
}

static void pool_row(struct climb *c, ptrdiff_t y) {
    const struct job *job = c->job;
    const struct layout *l = &c->layout;
    char *out = job->out + c->slice.out + (y * job->problem->axis[HEIGHT].out_step);
    struct gather window;
    window.finisher = &c->cache.finisher;
    build_ladder(c, job->workspace + l->rows + ((y - c->rows.outputs.begin) * l->pitch), &window);
    window.bytes = job->problem->axis[WIDTH].out * l->pixel;
    window.to = job->workspace + l->ladder + (l->rungs * l->pitch);
    /* The last strip of a row may overrun into the next, if this job is going to write that. */
    const bool has_room = y + 1 < job->region.axis[HEIGHT].end && window.bytes >= STRIP &&
                          job->problem->axis[HEIGHT].out_step == window.bytes;
    if (!is_sum(c->kind) && has_room)
        window.to = out;
    gather_for(c->kind)(&window);
    if (is_sum(c->kind))
        finish_sums(c, window.to, out, y);
    else if (!has_room)
        copy_bytes(out, window.to, (size_t)window.bytes);
}

static void pool(const struct job *job, int kind) {
    const struct axis *height = &job->problem->axis[HEIGHT];
    const struct range rows = job->region.axis[HEIGHT];
    struct climb c;
    c.job = job;
    c.kind = kind;
    c.layout = layout_of(job->problem, kind);
    c.cache.tally = (struct tally){0, 0};
    finisher_for(&c.cache, job->problem, LONE_TAP, kind);
    const vec padding = neutral(kind);
    for (ptrdiff_t at = c.layout.rows; at < c.layout.end; at += VECTOR_BYTES)
        v_store(job->workspace + at, padding);
    for (struct slice slice = first_slice(job); slice.left; next_slice(job, &slice)) {
        c.slice = slice.place;
        for (c.rows = group_at(height, rows.begin, rows.end); c.rows.outputs.begin < rows.end;
             c.rows = next_group(height, c.rows, rows.end)) {
            scan_down_for(kind)(&c);
            for (ptrdiff_t y = c.rows.outputs.begin; y < c.rows.outputs.end; y++)
                pool_row(&c, y);
        }
    }
}

static struct fit fit(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    const int64_t row_bytes = ((int64_t)width->in + width->out + width->window) * p->channels * 4;
    /* The pads are stored, so they must not dwarf the row. */
    if (p->pixel_bytes >= 2 * VECTOR_BYTES || width->in * p->pixel_bytes < VECTOR_BYTES ||
        !has_dense_rows(p) || !is_flat(p) || !scans(height) || !scans(width) ||
        width->window / 4 > width->in || !has_vector_form(p) || !scan_is_accurate(p, 32) ||
        row_bytes > MOST_WORKSPACE / (lesser(height->window, height->out) + MOST_RUNGS))
        return (struct fit){UNABLE, 0};
    return fit_if(true, overlaps_much(p), layout_of(p, general_kind(p)).end);
}

VECTOR_KERNEL(ladder, .whole_rows = true);

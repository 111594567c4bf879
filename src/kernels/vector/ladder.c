/* Large windows at stride 1 on narrow pixels, with each row taken as one flat array.
 *
 * Rows are scanned down into the workspace. Along a row, each rung of a ladder reduces four entries
 * of the rung below, so that its entries stand for 4, 16, 64... pixels; a window is then a few
 * entries from the rungs. */
#include "kernels/vector/scan.h"

enum { RADIX = 4, MOST_RUNGS = 16, AT_ONCE = 4, STRIP = AT_ONCE * VECTOR_BYTES };

/* Reduces `taps` arrays that lie at these offsets, for each of some rows. */
struct gather {
    const char *from;
    ptrdiff_t offsets[RADIX * MOST_RUNGS];
    int taps;
    char *to;
    ptrdiff_t bytes;
    struct loop rows;
    const char *limit; /* Up to where a row's last vector may overrun. */
    const struct finisher *finisher;
};

ALWAYS_INLINE struct state merge_vectors(struct state lanes, const char *from, int count,
                                         int kind) {
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        lanes.part[v] =
            merge_lanes(lanes.part[v], v_load(from + (v * VECTOR_BYTES)), total_lane(kind), kind);
    return lanes;
}

/* Clamping a max or min on every rung is as good as clamping it once. */
ALWAYS_INLINE struct state gather_vectors(const struct finisher *f, const char *from,
                                          const ptrdiff_t *offsets, int taps, int count, int kind) {
    struct state lanes = load_state(from + offsets[0], count);
    UNROLL
    for (int i = 1; i < RADIX + 1; i++)
        if (i < taps)
            lanes = merge_vectors(lanes, from + offsets[i], count, kind);
    for (int i = RADIX + 1; is_sum(kind) && i < taps; i++)
        lanes = merge_vectors(lanes, from + offsets[i], count, kind);
    UNROLL
    for (int v = 0; v < count; v++)
        lanes.part[v] = is_sum(kind) ? lanes.part[v] : clamp_as(f, lanes.part[v], kind);
    return lanes;
}

ALWAYS_INLINE void gather_taps(const struct gather *g, int taps, int kind) {
    const struct finisher f = *g->finisher;
    const ptrdiff_t few[RADIX + 1] = {g->offsets[0], g->offsets[1], g->offsets[2], g->offsets[3],
                                      g->offsets[4]};
    const ptrdiff_t *offsets = is_sum(kind) ? g->offsets : few;
    const struct loop rows = g->rows;
    const ptrdiff_t bytes = g->bytes;
    for (ptrdiff_t y = 0; y < rows.count; y++) {
        const char *from = g->from + (y * rows.in_step);
        char *to = g->to + (y * rows.out_step);
        ptrdiff_t at = 0;
        for (; at + STRIP <= bytes; at += STRIP)
            store_state(to + at, gather_vectors(&f, from + at, offsets, taps, AT_ONCE, kind),
                        AT_ONCE);
        for (; at < bytes; at += VECTOR_BYTES) {
            const vec lanes = gather_vectors(&f, from + at, offsets, taps, 1, kind).part[0];
            if (UNLIKELY(at + VECTOR_BYTES > bytes && g->limit - to < at + VECTOR_BYTES))
                v_store_first(to + at, lanes, bytes - at);
            else
                v_store(to + at, lanes);
        }
    }
}

ALWAYS_INLINE void gather(const struct gather *g, int kind) {
    if (g->taps == RADIX)
        gather_taps(g, RADIX, kind);
    else
        gather_taps(g, g->taps, kind);
}
SPECIALISE(gather, BASIC_KINDS)

/* How the workspace is laid out. Each rung is a band of rows, which hold totals in memory order.
 * The pads between two rows serve both, and the ladder runs over the band as one array. Long rows
 * are cut into pieces, so that the rungs stay in the cache. */
struct layout {
    ptrdiff_t pixel, pitch;
    ptrdiff_t piece;                /* In outputs. */
    ptrdiff_t band_rows, step_rows; /* Scanned together; climbed together. */
    int rungs;                      /* Above the rows themselves. */
    ptrdiff_t tables, rows, ladder, rung_bytes, end;
};

static struct layout layout_of(const struct problem *p, int kind) {
    enum { STEP_BYTES = 4096 };
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    struct layout l = {.pixel = p->pixel_bytes * total_parts(kind), .piece = width->out};
    for (ptrdiff_t span = 1; divide_up(width->window, span) > RADIX + 1; span *= RADIX)
        l.rungs++;
    const ptrdiff_t overhang = window_start(width, width->out - 1) + width->window - width->in;
    l.pitch = greater(width->in + greater(width->pad_before, overhang), width->out) * l.pixel;
    const ptrdiff_t pieces = width->out / greater(STEP_BYTES / l.pixel, 6 * width->window);
    if (pieces > 1) {
        l.piece = divide_up(width->out, pieces);
        l.pitch = (l.piece + width->window - 1) * l.pixel;
    }
    if (l.pitch > STRIP)
        l.pitch = round_up(l.pitch, VECTOR_BYTES);
    l.step_rows = lesser(greater(1, STEP_BYTES / l.pitch), height->out);
    l.band_rows = lesser(round_up(l.step_rows, height->window), height->out);
    const ptrdiff_t slack = (width->window * l.pixel) + (2 * STRIP);
    l.tables = scan_workspace(height, kind);
    l.rows = l.tables + nnpool_divisors_bytes(p, p->channels);
    l.ladder = l.rows + round_up((l.band_rows * l.pitch) + slack, VECTOR_BYTES);
    l.rung_bytes = round_up((l.step_rows * l.pitch) + slack, VECTOR_BYTES);
    /* A max or min needs only the top rung, and builds each over the last. */
    l.end = l.ladder + ((is_sum(kind) ? l.rungs + 1 : l.rungs > 0) * l.rung_bytes);
    return l;
}

struct climb {
    const struct job *job;
    int kind;
    struct layout layout;
    struct place slice;
    struct range band, piece;
    struct divisors divisors;
};

ALWAYS_INLINE void band_down(const struct climb *c, int kind) {
    const struct job *job = c->job;
    const struct axis *height = &job->problem->axis[HEIGHT];
    const struct axis *width = &job->problem->axis[WIDTH];
    const struct range xs = inputs_under(width, c->piece);
    const ptrdiff_t parts = total_parts(kind);
    const ptrdiff_t pitch = c->layout.pitch;
    const ptrdiff_t bytes =
        (length(c->piece) < width->out ? length(xs) : width->in) * width->in_step;
    const bool one_row = height->window == 1;
    const char *in = job->in + c->slice.in + (xs.begin * width->in_step);
    char *out = job->workspace + c->layout.rows +
                ((xs.begin - window_start(width, c->piece.begin)) * c->layout.pixel);
    for (struct group rows = group_at(height, c->band.begin, c->band.end);
         rows.outputs.begin < c->band.end;
         out += length(rows.outputs) * pitch, rows = next_group(height, rows, c->band.end)) {
        const struct scan scan = scan_of(height, rows, 0, height->in_step, pitch, job->workspace);
        for (ptrdiff_t at = 0; at < bytes; at += TWIN_BYTES) {
            const struct pair pair = pair_at(at, bytes);
            const struct line line = {in + pair.first, out + (pair.first * parts), pair.second,
                                      pair.second * parts};
            scan_down(&scan, one_row, line, DOWN_TO_TOTALS, kind);
        }
    }
}
SPECIALISE(band_down, BASIC_KINDS)

/* Builds the rungs above some rows, and lists in `window` the entries that make up a window: the
 * top rung's, and what is left over from those below. A max or min lets the last one overlap
 * instead. */
static void build_ladder(const struct climb *c, struct gather *window) {
    const struct axis *width = &c->job->problem->axis[WIDTH];
    const struct layout *l = &c->layout;
    const ptrdiff_t last_window =
        ((window->rows.count - 1) * l->pitch) + ((l->piece - 1) * l->pixel);
    ptrdiff_t uncovered = width->window;
    ptrdiff_t span = 1;
    const char *rung = window->from;
    window->taps = 0;
    for (int i = 0; i < l->rungs; i++, span *= RADIX) {
        for (; is_sum(c->kind) && uncovered & ((span * RADIX) - 1); uncovered -= span)
            window->offsets[window->taps++] =
                (rung - window->from) + ((uncovered - span) * l->pixel);
        struct gather up;
        for (int tap = 0; tap <= RADIX; tap++)
            up.offsets[tap] = tap * span * l->pixel;
        up.taps = RADIX;
        up.from = rung;
        up.limit = rung = up.to =
            c->job->workspace + l->ladder + (is_sum(c->kind) ? i * l->rung_bytes : 0);
        up.bytes = round_up(last_window + ((width->window - (span * RADIX) + 1) * l->pixel), STRIP);
        up.rows = (struct loop){1, 0, 0};
        up.finisher = window->finisher;
        gather_for(c->kind)(&up);
    }
    for (ptrdiff_t x = 0; x < uncovered; x += span)
        window->offsets[window->taps++] =
            (rung - window->from) + (lesser(x, uncovered - span) * l->pixel);
}

static void pool_rows(struct climb *c, struct range rows) {
    const struct job *job = c->job;
    const struct layout *l = &c->layout;
    const ptrdiff_t out_step = job->problem->axis[HEIGHT].out_step;
    char *out = job->out + c->slice.out + (rows.begin * out_step) +
                (c->piece.begin * job->problem->pixel_bytes);
    struct gather window;
    fill_bytes(window.offsets, 0, (RADIX + 1) * sizeof window.offsets[0]);
    window.from = job->workspace + l->rows + ((rows.begin - c->band.begin) * l->pitch);
    window.bytes = l->piece * l->pixel;
    window.rows = (struct loop){length(rows), l->pitch, out_step};
    window.finisher = &c->divisors.cache.finisher;
    build_ladder(c, &window);
    if (!is_sum(c->kind)) {
        window.to = out;
        window.limit = out + (out_step == window.bytes ? length(rows) * out_step : 0);
        gather_for(c->kind)(&window);
        return;
    }
    window.limit = window.to = job->workspace + l->end - l->rung_bytes;
    window.bytes = round_up(window.bytes + ((length(rows) - 1) * l->pitch), STRIP);
    window.rows.count = 1;
    gather_for(c->kind)(&window);
    for (ptrdiff_t y = 0; y < length(rows); y++)
        nnpool_finish_row(&c->divisors, window.to + (y * l->pitch), out + (y * out_step),
                          rows.begin + y, c->piece, c->kind);
}

static void pool_piece(struct climb *c) {
    const struct range rows = c->job->region.axis[HEIGHT];
    const struct layout *l = &c->layout;
    for (struct slice slice = first_slice(c->job); slice.left; next_slice(c->job, &slice)) {
        c->slice = slice.place;
        for (c->band.begin = rows.begin; c->band.begin < rows.end; c->band.begin = c->band.end) {
            c->band.end = lesser(round_up(c->band.begin + 1, l->band_rows), rows.end);
            band_down_for(c->kind)(c);
            for (ptrdiff_t y = c->band.begin; y < c->band.end; y += l->step_rows)
                pool_rows(c, (struct range){y, lesser(y + l->step_rows, c->band.end)});
        }
    }
}

static void fill_with_padding(char *from, const char *to, int kind) {
    const vec padding = neutral(kind);
    for (; from < to; from += VECTOR_BYTES)
        v_store(from, padding);
}

static void pool(const struct job *job, int kind) {
    const struct problem *p = job->problem;
    const struct axis *width = &p->axis[WIDTH];
    struct climb c;
    const struct layout *l = &c.layout;
    c.job = job;
    c.kind = kind;
    c.layout = layout_of(p, kind);
    nnpool_divisors_init(&c.divisors, p, p->channels, job->workspace + l->tables, kind);
    fill_with_padding(job->workspace + l->ladder, job->workspace + l->end, kind);
    for (ptrdiff_t x = 0; x < width->out; x += l->piece) {
        c.piece.end = lesser(x + l->piece, width->out);
        c.piece.begin = c.piece.end - l->piece;
        if (!x || c.piece.end > width->interior.end)
            fill_with_padding(job->workspace + l->rows, job->workspace + l->ladder, kind);
        pool_piece(&c);
    }
}

static struct fit fit(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    const int64_t row_bytes = ((int64_t)width->in + width->out + width->window) * p->channels * 4;
    /* The pads are stored, so they must not dwarf the row. */
    if (p->pixel_bytes >= 2 * VECTOR_BYTES || width->in * p->pixel_bytes < VECTOR_BYTES ||
        !gather_for(general_kind(p)) || !has_dense_rows(p) || !is_flat(p) || !scans(height) ||
        !scans(width) || width->window / 4 > width->in || !nnpool_has_vector_form(p) ||
        !scan_is_accurate(p, 32) ||
        row_bytes > MOST_WORKSPACE / (lesser(height->window, height->out) + MOST_RUNGS))
        return (struct fit){UNABLE, 0};
    return fit_if(true, overlaps_much(p), layout_of(p, general_kind(p)).end);
}

VECTOR_KERNEL(ladder, .whole_rows = true);

/* Large windows at stride 1, with each row taken as one flat array, so that pixels may be narrow.
 *
 * Rows are scanned down into the workspace. Along a row, each rung of a ladder reduces four entries
 * of the rung below, so that its entries stand for 4, 16, 64... pixels; a window is then a few
 * entries from the rungs. */
#include "cpu/general/scan.h"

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
    /* The finish of a window, which a sum of bytes leaves for later; and its first output. */
    const struct divisors *divisors;
    ptrdiff_t y, entry;
};

ALWAYS_INLINE struct state merge_vectors(struct state lanes, const char *from, int count,
                                         int kind) {
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        lanes.part[v] =
            merge_lanes(lanes.part[v], v_load(from + (v * VECTOR_BYTES)), total_lane(kind), kind);
    return lanes;
}

ALWAYS_INLINE struct state gather_vectors(const char *from, const ptrdiff_t *offsets, int taps,
                                          int count, int kind) {
    struct state lanes = load_state(from + offsets[0], count);
    UNROLL
    for (int i = 1; i < RADIX + 1; i++)
        if (i < taps)
            lanes = merge_vectors(lanes, from + offsets[i], count, kind);
    for (int i = RADIX + 1; is_sum(kind) && i < taps; i++)
        lanes = merge_vectors(lanes, from + offsets[i], count, kind);
    return lanes;
}

ALWAYS_INLINE struct state finish_vectors(struct state lanes, const struct divisors *d,
                                          struct row_factors row, ptrdiff_t entry, int count,
                                          int kind) {
    const struct finisher *bounds = &d->cache.finisher;
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        if (is_float_sum(kind)) {
            const float *counted = d->counted + table_index(d, entry) + (v * LANES);
            lanes.part[v] =
                average_floats(bounds, row, v_load(counted), (struct state){{lanes.part[v]}}, kind);
        } else if (!is_sum(kind)) {
            lanes.part[v] = clamp_as(bounds, lanes.part[v], kind);
        }
    return lanes;
}

ALWAYS_INLINE void gather(const struct gather *g, int kind) {
    const struct divisors d = *g->divisors;
    const ptrdiff_t few[RADIX + 1] = {g->offsets[0], g->offsets[1], g->offsets[2], g->offsets[3],
                                      g->offsets[4]};
    const ptrdiff_t *offsets = is_sum(kind) ? g->offsets : few;
    const struct loop rows = g->rows;
    const ptrdiff_t bytes = g->bytes;
    const ptrdiff_t entry = g->entry;
    const int taps = g->taps;
    for (ptrdiff_t y = 0; y < rows.count; y++) {
        const char *from = g->from + (y * rows.in_step);
        char *to = g->to + (y * rows.out_step);
        const struct row_factors row =
            is_float_sum(kind) ? row_factors(d.problem, g->y + y, kind) : (struct row_factors){0};
        ptrdiff_t at = 0;
        for (; at + STRIP <= bytes; at += STRIP) {
            const struct state lanes = gather_vectors(from + at, offsets, taps, AT_ONCE, kind);
            store_state(to + at, finish_vectors(lanes, &d, row, entry + (at / 4), AT_ONCE, kind),
                        AT_ONCE);
        }
        for (; at < bytes; at += VECTOR_BYTES) {
            const struct state lanes = gather_vectors(from + at, offsets, taps, 1, kind);
            const vec outputs = finish_vectors(lanes, &d, row, entry + (at / 4), 1, kind).part[0];
            if (UNLIKELY(at + VECTOR_BYTES > bytes && g->limit - to < at + VECTOR_BYTES))
                v_store_first(to + at, outputs, bytes - at);
            else
                v_store(to + at, outputs);
        }
    }
}
SPECIALISE(gather, BASIC_KINDS)

/* A whole number of strips of a rung, whose taps lie `step` apart on the rung below. */
struct rung {
    const char *below;
    char *first;
    ptrdiff_t step, bytes;
};

ALWAYS_INLINE void build_rung(const struct rung *rung, int kind) {
    const struct rung r = *rung;
    const ptrdiff_t offsets[RADIX + 1] = {0, r.step, 2 * r.step, 3 * r.step};
    for (ptrdiff_t at = 0; at < r.bytes; at += STRIP)
        store_state(r.first + at, gather_vectors(r.below + at, offsets, RADIX, AT_ONCE, kind),
                    AT_ONCE);
}
SPECIALISE(build_rung, BASIC_KINDS)

/* How the workspace is laid out. Each rung is a band of rows, which hold totals in memory order.
 * The pads between two rows serve both, and the ladder runs over the band as one array. Long rows
 * are cut into pieces, so that the rungs stay in the cache. */
struct layout {
    ptrdiff_t pixel, pitch;
    ptrdiff_t piece;                /* In outputs. */
    ptrdiff_t band_rows, step_rows; /* Scanned together; climbed together. */
    int rungs;                      /* Above the rows themselves. */
    ptrdiff_t tables, copies, rows, ladder, rung_bytes, end;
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
    const ptrdiff_t pieces =
        width->out / greater(STEP_BYTES / greater(l.pixel, 1), 6 * width->window);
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
    l.copies = l.tables + nnpool_divisors_bytes(p, p->channels);
    l.rows = l.copies;
    if (width->in * p->pixel_bytes < VECTOR_BYTES)
        l.rows += lesser(2 * most_inside(height), height->in) * VECTOR_BYTES;
    l.ladder = l.rows + round_up((l.band_rows * l.pitch) + slack, VECTOR_BYTES);
    l.rung_bytes = round_up((l.step_rows * l.pitch) + slack, VECTOR_BYTES);
    /* A max or min needs only the top rung, and builds each over the last. */
    l.end = l.ladder + ((is_sum(kind) ? l.rungs + is_byte_sum(kind) : l.rungs > 0) * l.rung_bytes);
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

/* Copies rows that are shorter than a vector into vectors of padding, which are then scanned. */
static const char *widen_rows(const struct climb *c, const char *in, struct range ys,
                              ptrdiff_t bytes) {
    char *copies = c->job->workspace + c->layout.copies;
    for (ptrdiff_t y = 0; y < length(ys); y++)
        copy_short(copies + (y * VECTOR_BYTES), in + (y * c->job->problem->axis[HEIGHT].in_step),
                   bytes);
    return copies;
}

ALWAYS_INLINE void band_down(const struct climb *c, int kind) {
    const struct job *job = c->job;
    const struct axis *height = &job->problem->axis[HEIGHT];
    const struct axis *width = &job->problem->axis[WIDTH];
    const struct range xs = inputs_under(width, c->piece);
    const ptrdiff_t pitch = c->layout.pitch;
    const ptrdiff_t bytes =
        (length(c->piece) < width->out ? length(xs) : width->in) * width->in_step;
    char *out = job->workspace + c->layout.rows +
                ((xs.begin - window_start(width, c->piece.begin)) * c->layout.pixel);
    for (struct group rows = group_at(height->window, c->band.begin, c->band.end);
         rows.outputs.begin < c->band.end; out += length(rows.outputs) * pitch,
                      rows = next_group(height->window, rows, c->band.end)) {
        const struct range ys = inputs_under(height, rows.outputs);
        const char *in =
            job->in + c->slice.in + (ys.begin * height->in_step) + (xs.begin * width->in_step);
        const bool is_short = bytes < VECTOR_BYTES;
        if (is_short)
            in = widen_rows(c, in, ys, bytes);
        const struct scan scan =
            scan_of(height, rows, ys.begin, is_short ? VECTOR_BYTES : height->in_step, pitch,
                    job->workspace);
        if (height->window == 1)
            convert_run(in, out, greater(bytes, VECTOR_BYTES), DOWN_TO_TOTALS, kind);
        else
            scan_run(&scan, in, out, greater(bytes, VECTOR_BYTES), NULL, DOWN_TO_TOTALS, kind);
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
        const struct rung up = {
            rung, c->job->workspace + l->ladder + (is_sum(c->kind) ? i * l->rung_bytes : 0),
            span * l->pixel,
            round_up(last_window + ((width->window - (span * RADIX) + 1) * l->pixel), STRIP)};
        build_rung_for(c->kind)(&up);
        rung = up.first;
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
    window.divisors = &c->divisors;
    window.y = rows.begin;
    window.entry = c->piece.begin * job->problem->channels;
    build_ladder(c, &window);
    if (!is_byte_sum(c->kind)) {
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
    fill_with_padding(job->workspace + l->copies, job->workspace + l->rows, kind);
    fill_with_padding(job->workspace + l->ladder, job->workspace + l->end, kind);
    for (ptrdiff_t x = 0; x < width->out; x += l->piece) {
        c.piece.end = lesser(x + l->piece, width->out);
        c.piece.begin = c.piece.end - l->piece;
        if (!x || c.piece.end > width->interior.end)
            fill_with_padding(job->workspace + l->rows, job->workspace + l->ladder, kind);
        pool_piece(&c);
    }
}

/* Scans across planes or channels do less work than the ladder, if they fill their vectors. */
static bool beats_scans(const struct problem *p, int kind) {
    const struct axis *width = &p->axis[WIDTH];
    if (p->channels > 1) {
        const bool sparse = 4 * p->pixel_bytes < 3 * round_up(p->pixel_bytes, TWIN_BYTES);
        return p->pixel_bytes < VECTOR_BYTES || width->window <= 3 ||
               (sparse && p->pixel_bytes < QUAD_BYTES && !is_byte_sum(kind));
    }
    /* Planes must be transposed first, which pays for rows of up to so many vectors. */
    const ptrdiff_t short_row = is_byte_sum(kind) ? 8 : 3;
    const ptrdiff_t lanes = lesser(p->planes.count * p->pixel_bytes, TWIN_BYTES);
    return lanes < VECTOR_BYTES / 2 || width->out * p->pixel_bytes >= short_row * lanes / 2;
}

/* A few bytes add faster in 16-bit lanes, one by one, where borders hardly count. */
static bool is_brief_sum(const struct problem *p, int kind) {
    const struct axis *width = &p->axis[WIDTH];
    return is_byte_sum(kind) && most_taps(p) <= 40 && width->out > (int64_t)64 * width->window;
}

static struct fit fit(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    const int kind = general_kind(p);
    /* The pads are stored, so they must not dwarf the row. */
    if (!has_unit_steps(height) || !has_unit_steps(width) || !gather_for(kind) ||
        !has_dense_rows(p) || !is_flat(p) || width->window / 4 > greater(width->in, VECTOR_BYTES) ||
        !nnpool_has_vector_form(p) || !scan_is_accurate(p, 32))
        return (struct fit){UNABLE, 0};
    const int64_t row_bytes = ((int64_t)width->in + width->out + width->window) * p->channels * 4;
    const int64_t rows =
        (int64_t)lesser(height->window, greater(height->in, height->out)) + MOST_RUNGS;
    if (row_bytes > MOST_WORKSPACE / rows || rows > MOST_WORKSPACE / (4 * QUAD_BYTES))
        return (struct fit){UNABLE, 0};
    return fit_if(true, overlaps_much(p) && beats_scans(p, kind) && !is_brief_sum(p, kind),
                  layout_of(p, kind).end);
}

VECTOR_KERNEL(ladder, .whole_rows = true, .whole_pixels = true);

/* Large windows at stride 1, across channels. A band of rows is scanned down into the workspace, a
 * strip of each pixel at a time, and each of its rows is then scanned along. */
#include "cpu/general/scan.h"

/* The workspace holds a group's backward results, the divisors' tables, and a band's partials: a
 * cell for each pixel. */
struct layout {
    ptrdiff_t band_rows, strip, cell, pitch;
    ptrdiff_t tables, partials;
    int64_t end;
};

/* Whether the input already is the partials of its rows. */
static bool skips_down(const struct problem *p, int kind) {
    return p->axis[HEIGHT].window == 1 && partial_parts(kind) == 1 && !is_keyed(kind) &&
           reduction_of(kind) != REDUCE_SQUARES;
}

/* Bands of even height need less room. A strip is as wide as keeps the band within the first-level
 * cache; failing that, wide enough for memory to be read nearly in order. */
static struct layout layout_of(const struct problem *p, int kind) {
    enum { NEAR_BYTES = 28 * 1024, FAR_BYTES = 4 << 20, WIDEST_STRIP = 512 };
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    struct layout l = {.band_rows = height->window, .strip = TWIN_BYTES};
    if (height->window > 5)
        l.band_rows = divide_up(height->out, divide_up(height->out, height->window));
    const int64_t rows = skips_down(p, kind) ? 0 : lesser(l.band_rows, height->out);
    const int64_t per_byte = rows * width->in * partial_parts(kind);
    const int64_t budget = per_byte * TWIN_BYTES <= NEAR_BYTES ? NEAR_BYTES : FAR_BYTES;
    while (l.strip < lesser(p->pixel_bytes, WIDEST_STRIP) && per_byte * 2 * l.strip <= budget)
        l.strip *= 2;
    l.strip = lesser(l.strip, round_up(p->pixel_bytes, TWIN_BYTES));
    l.cell = l.strip * partial_parts(kind);
    /* An odd number of cache lines, so that a column spreads over the cache's sets. */
    const int64_t pitch = ((int64_t)width->in * l.cell) | CACHE_LINE;
    l.pitch = (ptrdiff_t)pitch;
    l.tables = greater(scan_workspace(height, kind), scan_workspace(width, kind));
    l.partials = l.tables + nnpool_divisors_bytes(p, 1);
    l.end = l.partials + (rows * pitch);
    return l;
}

/* A strip of some rows. Its input starts at the first pixel under the region's outputs, and in the
 * top row under the band's. */
struct band {
    const struct job *job;
    struct divisors *divisors;
    struct group rows;
    struct range ys, xs; /* The inputs. */
    const char *in;
    char *out;
    ptrdiff_t bytes;
    char *partials;
    ptrdiff_t cell, pitch;
};

ALWAYS_INLINE void band_down(const struct band *band, int kind) {
    const struct band b = *band;
    const struct axis *height = &b.job->problem->axis[HEIGHT];
    const ptrdiff_t pixel = b.job->problem->axis[WIDTH].in_step;
    const bool one_row = partial_parts(kind) > 1 && height->window == 1;
    const struct scan scan =
        scan_of(height, b.rows, b.ys.begin, height->in_step, b.pitch, b.job->workspace);
    for (ptrdiff_t x = 0; x < length(b.xs); x++) {
        const char *in = b.in + (x * pixel);
        char *cell = b.partials + (x * b.cell);
        if (one_row)
            convert_run(in, cell, b.bytes, DOWN_TO_PARTIALS, kind);
        else
            scan_run(&scan, in, cell, b.bytes, NULL, DOWN_TO_PARTIALS, kind);
    }
}
SPECIALISE(band_down, GENERAL_KINDS)

ALWAYS_INLINE void band_along_as(const struct band *band, enum pass pass, int kind) {
    const struct band b = *band;
    const struct problem *p = b.job->problem;
    const struct axis *width = &p->axis[WIDTH];
    const struct range outputs = b.job->region.axis[WIDTH];
    struct row_finish finish = {.divisors = b.divisors, .bounds = b.divisors->cache.finisher};
    for (struct group group = group_at(width->window, outputs.begin, outputs.end);
         group.outputs.begin < outputs.end; group = next_group(width->window, group, outputs.end)) {
        const struct scan scan =
            scan_of(width, group, b.xs.begin, b.cell, width->out_step, b.job->workspace);
        const char *in = b.partials;
        char *out = b.out + ((group.outputs.begin - outputs.begin) * width->out_step);
        finish.x = group.outputs.begin;
        for (finish.y = b.rows.outputs.begin; finish.y < b.rows.outputs.end; finish.y++) {
            if (pass == ALONG_TO_AVERAGES)
                finish.factors = row_factors(p, finish.y, kind);
            scan_run(&scan, in, out, b.bytes, &finish, pass, kind);
            in += b.pitch;
            out += p->axis[HEIGHT].out_step;
        }
    }
}

ALWAYS_INLINE void band_along(const struct band *band, int kind) {
    if (is_float_sum(kind) || (is_byte_sum(kind) && band->divisors->by_lanes))
        band_along_as(band, ALONG_TO_AVERAGES, kind);
    else
        band_along_as(band, ALONG_TO_OUTPUTS, kind);
}
SPECIALISE(band_along, GENERAL_KINDS)

/* A 5x5 max has scans too short to pay for their loops, and keeps them in registers. */
ALWAYS_INLINE void five_down(char *to, ptrdiff_t pitch, const char *in, const ptrdiff_t rows[9],
                             int kind) {
    struct state windows[5];
    windows[4] = one_tap(in + rows[4], kind);
    UNROLL
    for (int i = 3; i >= 0; i--)
        windows[i] = merge(windows[i + 1], one_tap(in + rows[i], kind), kind);
    struct state forward = one_tap(in + rows[5], kind);
    store_state(to, windows[0], 1);
    UNROLL
    for (ptrdiff_t i = 1; i < 5; i++) {
        if (i > 1)
            forward = merge(forward, one_tap(in + rows[4 + i], kind), kind);
        store_state(to + (i * pitch), merge(windows[i], forward, kind), 1);
    }
}

/* Always scans a whole group. Padding repeats the nearest row. */
ALWAYS_INLINE void fives_down(const struct band *band, int kind) {
    const struct band b = *band;
    const struct axis *axis = b.job->problem->axis;
    const ptrdiff_t first_row = b.rows.next - 5;
    const ptrdiff_t top = window_start(&axis[HEIGHT], first_row) - b.ys.begin;
    char *partials = b.partials - ((b.rows.outputs.begin - first_row) * b.pitch);
    const ptrdiff_t pixel = axis[WIDTH].in_step;
    ptrdiff_t rows[9];
    for (int i = 0; i < 9; i++)
        rows[i] = lesser(greater(top + i, 0), length(b.ys) - 1) * axis[HEIGHT].in_step;
    for (ptrdiff_t x = 0; x < length(b.xs); x++)
        for (ptrdiff_t at = 0; at < b.bytes; at += VECTOR_BYTES) {
            const ptrdiff_t first = lesser(at, b.bytes - VECTOR_BYTES);
            five_down(partials + (x * b.cell) + first, b.pitch, b.in + (x * pixel) + first, rows,
                      kind);
        }
}

/* The latest columns of a row, merged in ones, twos and fours. */
struct recent {
    struct state one, two, two_before, four;
};

/* Takes in a column, and returns the five that end with it. */
ALWAYS_INLINE struct state five_along(struct recent *r, const char *column, int kind) {
    const struct state one = load_state(column, 1);
    const struct state five = merge(r->four, one, kind);
    const struct state two = merge(r->one, one, kind);
    *r = (struct recent){one, two, r->two, merge(r->two_before, two, kind)};
    return five;
}

ALWAYS_INLINE void fives_along(const struct band *band, int kind) {
    const struct band b = *band;
    const struct axis *axis = b.job->problem->axis;
    const struct finisher f = b.divisors->cache.finisher;
    const struct range outputs = b.job->region.axis[WIDTH];
    const ptrdiff_t lead = window_start(&axis[WIDTH], outputs.begin) + 4 - b.xs.begin;
    const ptrdiff_t out_step = axis[WIDTH].out_step;
    const struct state empty = empty_state(kind);
    for (ptrdiff_t y = 0; y < length(b.rows.outputs); y++)
        for (ptrdiff_t at = 0; at < b.bytes; at += TWIN_BYTES) {
            const struct pair pair = pair_at(at, b.bytes, 2);
            const char *column = b.partials + (y * b.pitch) + pair.first;
            const char *last = column + ((length(b.xs) - 1) * b.cell);
            char *out = b.out + (y * axis[HEIGHT].out_step) + pair.first;
            struct recent recent[2] = {{empty, empty, empty, empty}, {empty, empty, empty, empty}};
            for (ptrdiff_t x = -lead; x < length(outputs); x++) {
                const struct state first = five_along(&recent[0], column, kind);
                const struct state second = five_along(&recent[1], column + pair.second, kind);
                column += column < last ? b.cell : 0;
                if (x < 0)
                    continue;
                v_store(out, finish_total(&f, &f, first, kind));
                v_store(out + pair.second, finish_total(&f, &f, second, kind));
                out += out_step;
            }
        }
}
#define FIVES_KINDS(X, loop) RARE(F32_KINDS(X, loop, MAX) BYTE_KINDS(X, loop, MAX))
SPECIALISE(fives_down, FIVES_KINDS)
SPECIALISE(fives_along, FIVES_KINDS)

struct passes {
    specialised *down, *along;
};

static struct passes passes_for(const struct problem *p, int kind) {
    const struct axis *height = &p->axis[HEIGHT];
    struct passes passes = {band_down_for(kind), band_along_for(kind)};
    if (!passes.along) /* fit() has seen to that. */
        __builtin_unreachable();
    if (skips_down(p, kind))
        passes.down = NULL;
    if (height->window == 5 && height->out >= 5 && fives_down_for(kind))
        passes.down = fives_down_for(kind);
    if (p->axis[WIDTH].window == 5 && fives_along_for(kind))
        passes.along = fives_along_for(kind);
    return passes;
}

static void pool_band(struct band *b, struct place slice, struct passes passes,
                      const struct layout *l) {
    const struct job *job = b->job;
    const struct axis *axis = job->problem->axis;
    const ptrdiff_t bytes = length(job->region.bytes);
    b->ys = inputs_under(&axis[HEIGHT], b->rows.outputs);
    b->partials = job->workspace + l->partials +
                  ((b->rows.outputs.begin - (b->rows.next - l->band_rows)) * l->pitch);
    slice.in += (b->ys.begin * axis[HEIGHT].in_step) + (b->xs.begin * axis[WIDTH].in_step);
    slice.out += (b->rows.outputs.begin * axis[HEIGHT].out_step) +
                 (job->region.axis[WIDTH].begin * axis[WIDTH].out_step);
    for (ptrdiff_t at = 0; at < bytes; at += l->strip) {
        const ptrdiff_t first = lesser(at, bytes - VECTOR_BYTES);
        b->bytes = lesser(l->strip, bytes - first);
        b->in = job->in + (slice.in + first);
        b->out = job->out + (slice.out + first);
        if (passes.down)
            passes.down(b);
        else
            b->partials = (char *)b->in; /* Only read. */
        passes.along(b);
    }
}

static void pool(const struct job *job, int kind) {
    const struct problem *p = job->problem;
    const struct range rows = job->region.axis[HEIGHT];
    const struct layout l = layout_of(p, kind);
    const struct passes passes = passes_for(p, kind);
    struct divisors divisors;
    nnpool_divisors_init(&divisors, p, 1, job->workspace + l.tables, kind);
    struct band band = {.job = job,
                        .divisors = &divisors,
                        .xs = inputs_under(&p->axis[WIDTH], job->region.axis[WIDTH]),
                        .cell = passes.down ? l.cell : p->axis[WIDTH].in_step,
                        .pitch = l.pitch};
    for (struct slice slice = first_slice(job); slice.left; next_slice(job, &slice))
        for (band.rows = group_at(l.band_rows, rows.begin, rows.end);
             band.rows.outputs.begin < rows.end;
             band.rows = next_group(l.band_rows, band.rows, rows.end))
            pool_band(&band, slice.place, passes, &l);
}

static struct fit fit(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    if (p->pixel_bytes < VECTOR_BYTES || !is_flat(p) || !has_unit_steps(height) ||
        !has_unit_steps(width) || !nnpool_has_vector_form(p) ||
        !scan_is_accurate(p, scan_chain(width)) ||
        greater(height->window, width->window) > MOST_WORKSPACE / (8 * TWIN_BYTES))
        return (struct fit){UNABLE, 0};
    const int64_t workspace = layout_of(p, general_kind(p)).end;
    return fit_if(workspace < MOST_WORKSPACE, overlaps_much(p), (ptrdiff_t)workspace);
}

VECTOR_KERNEL(separable, .whole_rows = false);

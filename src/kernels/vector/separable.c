/* Large windows at stride 1, across channels. A group of rows is scanned down into the workspace,
 * two vectors of each pixel at a time, and each of its rows is then scanned along. */
#include "kernels/vector/scan.h"

struct band {
    const struct job *job;
    struct place slice;
    struct group rows;
    struct row_finish *finish;
};

static ptrdiff_t backward_bytes(const struct problem *p, int kind) {
    return greater(scan_workspace(&p->axis[HEIGHT], kind), scan_workspace(&p->axis[WIDTH], kind));
}

ALWAYS_INLINE ptrdiff_t cell_bytes(int kind) {
    return (ptrdiff_t)2 * partial_parts(kind) * VECTOR_BYTES;
}

ALWAYS_INLINE void pool_band(const struct band *band, int kind) {
    const struct job *job = band->job;
    const struct problem *p = job->problem;
    const struct axis height = p->axis[HEIGHT];
    const struct axis width = p->axis[WIDTH];
    const struct group rows = band->rows;
    const struct range outputs = job->region.axis[WIDTH];
    const struct range inputs = inputs_under(&width, outputs);
    const ptrdiff_t top = inputs_under(&height, rows.outputs).begin;
    const ptrdiff_t cell = cell_bytes(kind);
    const ptrdiff_t pitch = length(inputs) * cell;
    const ptrdiff_t last = length(job->region.bytes) - VECTOR_BYTES;
    vec *backward = (vec *)job->workspace;
    char *partials = job->workspace + backward_bytes(p, kind);

    for (ptrdiff_t at = 0; at < last + VECTOR_BYTES; at += (ptrdiff_t)2 * VECTOR_BYTES) {
        const ptrdiff_t first = lesser(at, last);
        const ptrdiff_t second = lesser(VECTOR_BYTES, last - first);
        for (ptrdiff_t x = inputs.begin; x < inputs.end; x++) {
            const ptrdiff_t from =
                band->slice.in + (top * height.in_step) + (x * width.in_step) + first;
            const struct line down = {job->in + from,
                                      top,
                                      height.in_step,
                                      second,
                                      partials + ((x - inputs.begin) * cell),
                                      pitch,
                                      cell / 2};
            scan_group(down, &height, rows, backward, NULL, DOWN_TO_PARTIALS, kind);
        }
        for (ptrdiff_t y = rows.outputs.begin; y < rows.outputs.end; y++) {
            if (is_sum(kind))
                band->finish->height = span_at(p, HEIGHT, y);
            struct group group = group_at(&width, outputs.begin, outputs.end);
            for (; group.outputs.begin < outputs.end;
                 group = next_group(&width, group, outputs.end)) {
                const ptrdiff_t to = band->slice.out + (y * height.out_step) +
                                     (group.outputs.begin * width.out_step) + first;
                const struct line along = {partials + ((y - rows.outputs.begin) * pitch),
                                           inputs.begin,
                                           cell,
                                           cell / 2,
                                           job->out + to,
                                           width.out_step,
                                           second};
                scan_group(along, &width, group, backward, band->finish, ALONG_TO_OUTPUTS, kind);
            }
        }
    }
}
SPECIALISE(pool_band, GENERAL_KINDS)

/* The same scan down for a max over five rows, in registers. Padding repeats the nearest row. */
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

/* A band of a 5x5 max, whose scans are too short to pay for their loops. */
ALWAYS_INLINE void pool_fives(const struct band *band, int kind) {
    const struct job *job = band->job;
    const struct axis height = job->problem->axis[HEIGHT];
    const struct axis width = job->problem->axis[WIDTH];
    const struct finisher f = band->finish->cache.finisher;
    const struct range ys = band->rows.outputs;
    const struct range xs = job->region.axis[WIDTH];
    const struct range down = inputs_under(&height, ys);
    const struct range along = inputs_under(&width, xs);
    const ptrdiff_t cell = cell_bytes(kind);
    const ptrdiff_t pitch = length(along) * cell;
    const ptrdiff_t last = length(job->region.bytes) - VECTOR_BYTES;
    const ptrdiff_t top = band->rows.split - 5;
    const char *in =
        job->in + (band->slice.in + (down.begin * height.in_step) + (along.begin * width.in_step));
    char *partials = job->workspace;
    ptrdiff_t rows[9];
    for (int i = 0; i < 9; i++)
        rows[i] =
            (lesser(greater(top + i, down.begin), down.end - 1) - down.begin) * height.in_step;

    for (ptrdiff_t at = 0; at < last + VECTOR_BYTES; at += cell) {
        const ptrdiff_t first = lesser(at, last);
        const ptrdiff_t second = lesser(VECTOR_BYTES, last - first);
        for (ptrdiff_t x = 0; x < length(along); x++) {
            const char *pixel = in + (x * width.in_step) + first;
            five_down(partials + (x * cell), pitch, pixel, rows, kind);
            five_down(partials + (x * cell) + VECTOR_BYTES, pitch, pixel + second, rows, kind);
        }
        for (ptrdiff_t y = ys.begin; y < ys.end; y++) {
            const char *row = partials + ((window_start(&height, y) - top) * pitch);
            char *out = job->out + (band->slice.out + (y * height.out_step) +
                                    (xs.begin * width.out_step) + first);
            const struct state empty = empty_state(kind);
            struct recent recent[2] = {{empty, empty, empty, empty}, {empty, empty, empty, empty}};
            const ptrdiff_t lead = window_start(&width, xs.begin) + 4 - along.begin;
            for (ptrdiff_t x = 0; x < lead + length(xs); x++) {
                const char *column = row + lesser(x * cell, pitch - cell);
                const struct state a = five_along(&recent[0], column, kind);
                const struct state b = five_along(&recent[1], column + VECTOR_BYTES, kind);
                if (x < lead)
                    continue;
                v_store(out, finish_total(&f, &f, a, kind));
                v_store(out + second, finish_total(&f, &f, b, kind));
                out += width.out_step;
            }
        }
    }
}
#define FIVES_KINDS(X, loop) RARE(F32_KINDS(X, loop, MAX) BYTE_KINDS(X, loop, MAX))
SPECIALISE(pool_fives, FIVES_KINDS)

static specialised *loop_for(const struct problem *p, int kind) {
    const bool fives =
        p->axis[HEIGHT].window == 5 && p->axis[WIDTH].window == 5 && p->axis[HEIGHT].out >= 5;
    return fives && pool_fives_for(kind) ? pool_fives_for(kind) : pool_band_for(kind);
}

static void pool(const struct job *job, int kind) {
    const struct axis *height = &job->problem->axis[HEIGHT];
    const struct range rows = job->region.axis[HEIGHT];
    struct row_finish finish;
    finish.problem = job->problem;
    finish.cache.tally = (struct tally){0};
    finisher_for(&finish.cache, job->problem, LONE_TAP, kind);
    for (struct slice slice = first_slice(job); slice.left; next_slice(job, &slice)) {
        struct band band = {job, slice.place, group_at(height, rows.begin, rows.end), &finish};
        for (; band.rows.outputs.begin < rows.end;
             band.rows = next_group(height, band.rows, rows.end))
            loop_for(job->problem, kind)(&band);
    }
}

static struct fit fit(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    const int kind = general_kind(p);
    if (p->pixel_bytes < VECTOR_BYTES || !is_flat(p) || !scans(height) || !scans(width) ||
        !nnpool_has_vector_form(p) || !scan_is_accurate(p, most_inside(width)))
        return (struct fit){UNABLE, 0};
    const int64_t partials =
        (int64_t)lesser(height->window, height->out) * width->in * cell_bytes(kind);
    return fit_if(partials < MOST_WORKSPACE, overlaps_much(p),
                  backward_bytes(p, kind) + (ptrdiff_t)partials);
}

VECTOR_KERNEL(separable, .whole_rows = false);

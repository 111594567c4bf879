/* The width, where a pixel is narrower than a vector. Rows lie in the workspace with their pads,
 * and are reduced as one flat array at stride 1. The outputs are then picked from that.
 *
 * Each rung of a ladder merges four entries of the one below, so that its own stand for 4,
 * 16, 64... taps. A window is a few entries of the top rung, and what is left over from those
 * below:
 *
 *     window of 39   [      16      ][      16      ][ 4 ] 1 1 1
 *
 * Windows of 6, 7 and 9 take fewer loads from a single rung of threes.
 *
 * A max or min lets its last entry overlap instead. Once entries lie several vectors apart, a scan
 * reduces any number of them, so the ladder's height does not grow with the window. */
#include "cpu/general/tile.h"

enum {
    RADIX = 4,
    /* The most entries that a window takes from the top rung. */
    MOST_ENTRIES = RADIX + 1,
    /* The most entries that one more rung would bring down to MOST_ENTRIES. */
    MOST_UNSCANNED = RADIX * MOST_ENTRIES,
    MOST_RUNGS = 5,
};
_Static_assert(STRIP_BYTES <= 256, "four rungs take single bytes no further apart");

/* Merges arrays into one, for each of some rows. A row shorter than a strip is processed as a whole
 * strip. */
struct merging {
    const char *from[((RADIX - 1) * MOST_RUNGS) + MOST_ENTRIES];
    int count;
    char *to;
    ptrdiff_t bytes;
    struct loop rows;
    uintptr_t needed_soon; /* If not 0, an address to prefetch from during the merge. */
};

ALWAYS_INLINE struct state merge_strip(struct state lanes, const char *from, int kind) {
    UNROLL
    for (ptrdiff_t v = 0; v < ABREAST; v++)
        lanes.part[v] = merged(lanes.part[v], v_load(from + (v * VECTOR_BYTES)), kind);
    return lanes;
}

ALWAYS_INLINE void fetch_strip(uintptr_t address) {
    UNROLL
    for (int at = 0; at < STRIP_BYTES; at += CACHE_LINE)
        __builtin_prefetch((const void *)(address + at), 0, 2); // NOLINT(performance-no-int-to-ptr)
}

ALWAYS_INLINE void merge_arrays(const struct merging *m, int kind) {
    const char *const few[MOST_ENTRIES] = {m->from[0], m->from[1], m->from[2], m->from[3],
                                           m->from[4]};
    const bool has_long_integers = dtype_of(kind) == NNPOOL_S64 || dtype_of(kind) == NNPOOL_PAIR;
    const int unrolled = has_long_integers || SIMD_ISA == NNPOOL_ISA_PORTABLE ? 1 : MOST_ENTRIES;
    /* Only a sum takes entries from the lower rungs too. */
    const bool may_have_more = is_sum(kind) || unrolled < MOST_ENTRIES;
    const struct loop rows = m->rows;
    const ptrdiff_t last = greater(m->bytes - STRIP_BYTES, 0);
    const int count = m->count;
    const uintptr_t needed_soon = m->needed_soon;
    char *to = m->to;
    for (ptrdiff_t y = 0; y < rows.count; y++, to += rows.out_step)
        for (ptrdiff_t next = 0; next < last + STRIP_BYTES; next += STRIP_BYTES) {
            const ptrdiff_t x = lesser(next, last);
            const ptrdiff_t at = (y * rows.in_step) + x;
            if (UNLIKELY(needed_soon))
                fetch_strip(needed_soon + at);
            struct state lanes = load_state(few[0] + at, ABREAST);
            UNROLL
            for (int i = 1; i < unrolled; i++)
                if (i < count)
                    lanes = merge_strip(lanes, few[i] + at, kind);
            for (int i = unrolled; may_have_more && i < count; i++)
                lanes = merge_strip(lanes, m->from[i] + at, kind);
            store_state(to + x, lanes, ABREAST);
        }
}
SPECIALISE(merge_arrays, LANE_KINDS)

static void start_merging(struct merging *m, char *to, ptrdiff_t bytes) {
    for (int i = 0; i < MOST_ENTRIES; i++)
        m->from[i] = NULL;
    m->count = 0;
    m->to = to;
    m->bytes = bytes;
    m->rows = (struct loop){1, 0, 0};
    m->needed_soon = 0;
}

/* Adaptive bins have the window's length, or one less. The ladder makes the shorter. */
static ptrdiff_t climbed_window(const struct axis *width) {
    return width->uneven ? greater(width->window - 1, 1) : width->window;
}

struct ladder_shape nnpool_ladder_shape(const struct axis *width, ptrdiff_t pixel_bytes, int kind) {
    const ptrdiff_t window = climbed_window(width);
    const int64_t tap = (int64_t)width->dilation * pixel_bytes;
    const bool takes_fewer_in_threes = window <= 9 && window % RADIX;
    struct ladder_shape shape = {.radix = takes_fewer_in_threes ? 3 : RADIX, .span = 1};
    shape.subtracts = window > MOST_ENTRIES && tap <= VECTOR_BYTES && !(tap & (tap - 1)) &&
                      nnpool_running_sum_for(lane_kind(kind));
    for (; !shape.subtracts && divide_up(window, shape.span) > MOST_ENTRIES;
         shape.span *= shape.radix, shape.rungs++) {
        const int64_t entry_step = shape.span * tap;
        shape.scans = entry_step >= STRIP_BYTES && divide_up(window, shape.span) > MOST_UNSCANNED;
        if (shape.scans)
            break;
    }
    shape.entries = window / shape.span;
    return shape;
}

void nnpool_start_ladder(struct tile *t) {
    const ptrdiff_t pixel = t->job->problem->channels * t->lanes.lane;
    t->merge = merge_arrays_for(t->lanes.kind);
    t->ladder = nnpool_ladder_shape(&t->width, pixel, t->lanes.kind);
    if (t->width.stride > 1 && !t->width.uneven)
        t->packing =
            v_packing(pixel, lesser(t->width.stride, VECTOR_BYTES) * pixel, &t->picked_pixels);
}

/* ---- Pads ---- */

void nnpool_fill_neutral(char *from, const char *to, int kind) {
    const vec none = neutral_lanes(kind);
    for (; from < to; from += VECTOR_BYTES)
        v_store(from, none);
}

/* A scan's groups are counted from the start of the ladder's rows, so that start must not depend on
 * the region. */
static ptrdiff_t first_position(const struct tile *t) { return window_start(&t->width, t->grid_x); }

bool nnpool_has_pads(const struct tile *t) {
    const ptrdiff_t last_start = window_start(&t->width, t->outputs[WIDTH].end - 1);
    return !t->width.uneven &&
           (first_position(t) < 0 || last_start + window_extent(&t->width) > t->width.in);
}

static ptrdiff_t pad_bytes(const struct tile *t) {
    return (t->inputs[WIDTH].begin - first_position(t)) * t->pixel_bytes;
}

char *nnpool_pad_rows(struct tile *t) {
    const struct range xs = t->outputs[WIDTH];
    char *rows = t->job->workspace + t->layout->rows;
    const bool is_new = xs.begin != t->padded.begin || xs.end != t->padded.end;
    if (is_new && nnpool_has_pads(t))
        nnpool_fill_neutral(rows, t->job->workspace + t->layout->results, t->lanes.kind);
    t->padded = xs;
    return rows + round_up(pad_bytes(t), VECTOR_BYTES);
}

/* Restores the pad after each row, which a pass overwrites when its runs are shorter than a
 * vector. */
void nnpool_mend_pads(const struct tile *t, char *first, ptrdiff_t rows) {
    const ptrdiff_t bytes = length(t->inputs[WIDTH]) * t->pixel_bytes;
    const ptrdiff_t spoilt = lesser(t->layout->pitch - bytes, VECTOR_BYTES);
    const vec none = neutral_lanes(t->lanes.kind);
    for (ptrdiff_t y = 0; spoilt && y < rows; y++)
        v_store_first(first + (y * t->layout->pitch) + bytes, none, spoilt);
}

/* ---- Climbing ---- */

static char *result_buffer(const struct tile *t, ptrdiff_t index) {
    return t->job->workspace + t->layout->results + (index * t->layout->result_bytes);
}

/* Reduces every `entries` entries of a rung, which lie `step` bytes apart. */
static void scan_rung(const struct tile *t, char *to, const char *rung, ptrdiff_t step,
                      ptrdiff_t entries, ptrdiff_t bytes) {
    const ptrdiff_t outputs = divide_up(bytes, step);
    const struct axis axis = {.in = t->layout->pitch / step + entries + outputs,
                              .out = outputs,
                              .window = entries,
                              .stride = 1,
                              .dilation = 1,
                              .interior = {0, outputs}};
    nnpool_reduce_axis(&(struct pass){.source = &t->lanes,
                                      .axis = &axis,
                                      .outputs = {0, outputs},
                                      .band_length = entries,
                                      .from = rung,
                                      .to = to,
                                      .from_step = step,
                                      .to_step = step,
                                      .rows = {1, 0, 0},
                                      .pixels = {1, 0, 0},
                                      .elements = step / t->lanes.lane});
}

/* Some padded rows. Windows start `skipped` bytes into each, and for `row_bytes` from there. */
struct padded_rows {
    const char *first;
    ptrdiff_t skipped, row_bytes, all_bytes;
};

/* Builds the rungs above the rows, and lists the entries that make up the first window. */
static void build_ladder(const struct tile *t, struct merging *window, struct padded_rows rows,
                         uintptr_t next_input) {
    const struct ladder_shape shape = t->ladder;
    const bool sums = is_sum(t->lanes.kind);
    const ptrdiff_t taps = climbed_window(&t->width);
    const ptrdiff_t tap = taps > 1 ? t->width.dilation * t->pixel_bytes : 0;
    const ptrdiff_t bytes = rows.skipped + rows.all_bytes;
    const char *rung = rows.first;
    ptrdiff_t uncovered = taps;
    ptrdiff_t span = 1;
    for (int i = 0; i < shape.rungs; i++, span *= shape.radix) {
        const ptrdiff_t next_span = span * shape.radix;
        for (ptrdiff_t left = sums ? uncovered % next_span : 0; left; left -= span) {
            uncovered -= span;
            window->from[window->count++] = rung + rows.skipped + (uncovered * tap);
        }
        /* A max or min needs only the top rung. */
        struct merging up;
        start_merging(&up, result_buffer(t, 1 + (sums ? i : i % 2)),
                      bytes + ((taps - next_span) * tap));
        for (ptrdiff_t k = 0; k < shape.radix; k++)
            up.from[up.count++] = rung + (k * span * tap);
        up.needed_soon = i ? 0 : next_input;
        t->merge(&up);
        rung = up.to;
    }
    if (taps > 1 && shape.scans) {
        char *top = result_buffer(t, 1 + (sums ? shape.rungs : shape.rungs % 2));
        const ptrdiff_t overlapping = uncovered - (shape.entries * span);
        scan_rung(t, top, rung, span * tap, shape.entries, bytes + (overlapping * tap));
        rung = top;
        span *= shape.entries;
    }
    for (ptrdiff_t x = 0; x < uncovered; x += span)
        window->from[window->count++] = rung + rows.skipped + (lesser(x, uncovered - span) * tap);
}

/* ---- Picking ---- */

static bool picks_outputs(const struct tile *t) { return t->width.uneven || t->width.stride > 1; }

/* Copies the pixel at every stride. Each vector brings as many as it holds. */
static void pick_strided(const struct tile *t, struct rows from, char *to, ptrdiff_t to_pitch,
                         ptrdiff_t rows) {
    const ptrdiff_t pixel = t->pixel_bytes;
    const ptrdiff_t step = lesser(t->width.stride, t->layout->pitch) * pixel;
    const ptrdiff_t bytes = length(t->outputs[WIDTH]) * pixel;
    const ptrdiff_t group = t->picked_pixels;
    const struct shuffle packing = v_shuffle_from(t->packing);
    for (ptrdiff_t y = 0; y < rows; y++, to += to_pitch) {
        const char *in = from.first + (y * from.row_step);
        for (ptrdiff_t at = 0; group == 1 && at < bytes; at += pixel, in += step)
            v_store(to + at, v_load(in));
        for (ptrdiff_t at = 0; group > 1 && at < bytes; at += group * pixel, in += group * step)
            v_store(to + at, v_shuffle(v_load(in), packing));
    }
}

/* Each bin is an entry of the shorter windows, or of the longer ones after them. */
static void pick_bins(const struct tile *t, struct rows from, char *to, ptrdiff_t to_pitch,
                      ptrdiff_t rows) {
    const int32_t *offsets = (const int32_t *)(t->job->workspace + t->layout->tables);
    const ptrdiff_t bins = length(t->outputs[WIDTH]);
    const ptrdiff_t pixel = t->pixel_bytes;
    for (ptrdiff_t y = 0; y < rows; y++, to += to_pitch, from.first += from.row_step) {
        for (ptrdiff_t x = 0; pixel <= 8 && x < bins; x++)
            copy_bytes(to + (x * pixel), from.first + offsets[x], 8);
        for (ptrdiff_t x = 0; pixel > 8 && x < bins; x++)
            v_store(to + (x * pixel), v_load(from.first + offsets[x]));
    }
}

/* ---- The steps together ---- */

/* The ladder works within the cache, so meanwhile it prefetches what the passes around it will
 * touch. That pays only for tensors that are too large for the cache. */
static bool fetches_ahead(const struct tile *t) {
    enum { CACHED_TENSOR_BYTES = 2 << 20 };
    return t->job->problem->in_bytes > CACHED_TENSOR_BYTES && t->tensor.size == t->lanes.size;
}

/* The input that is new to the row a band below `y` or, if there is one row, to the next tile. */
static uintptr_t next_input(const struct tile *t, ptrdiff_t y) {
    const struct axis *a = t->job->problem->axis;
    const struct range xs = t->inputs[WIDTH];
    const ptrdiff_t later = lesser(y + t->layout->band, a[HEIGHT].out - 1);
    const ptrdiff_t row = inputs_under(&a[HEIGHT], (struct range){later, later + 1}).end - 1;
    const ptrdiff_t column = a[HEIGHT].out == 1 ? xs.end : xs.begin;
    return (uintptr_t)t->job->in + t->place.in + (row * a[HEIGHT].in_step) +
           (column * a[WIDTH].in_step);
}

/* Puts the windows at stride 1 in the first result buffer, or else straight in the output. The
 * return value tells which. */
static bool merge_windows(const struct tile *t, struct padded_rows rows, ptrdiff_t z,
                          struct range ys) {
    const struct problem *p = t->job->problem;
    const ptrdiff_t pitch = t->layout->pitch;
    const bool fetches = fetches_ahead(t);
    const uintptr_t input = fetches && only_picks(&p->axis[DEPTH]) ? next_input(t, ys.begin) : 0;
    struct merging window;
    start_merging(&window, result_buffer(t, 0), rows.all_bytes);
    build_ladder(t, &window, rows, input);
    const bool is_last_pass = t->layout->needs_no_finish && has_dense_outputs(t) &&
                              !picks_outputs(t) && rows.row_bytes >= STRIP_BYTES;
    if (is_last_pass || rows.row_bytes >= 2 * STRIP_BYTES) {
        window.bytes = rows.row_bytes;
        window.rows = (struct loop){length(ys), pitch, pitch};
    }
    if (is_last_pass) {
        window.to = output_at(t, z, ys.begin);
        window.rows.out_step = p->axis[HEIGHT].out_step;
    }
    if (!t->ladder.rungs)
        window.needed_soon = input;
    else if (fetches && !is_last_pass && !picks_outputs(t))
        window.needed_soon = (uintptr_t)output_at(t, z, ys.begin);
    t->merge(&window);
    return is_last_pass;
}

static void sum_by_totals(const struct tile *t, struct padded_rows rows) {
    const ptrdiff_t tap = t->width.dilation * t->pixel_bytes;
    nnpool_running_sum_for(t->lanes.kind)(
        &(struct running_sum){rows.first + rows.skipped, result_buffer(t, 1), result_buffer(t, 0),
                              rows.all_bytes, tap, climbed_window(&t->width) * tap});
}

struct rows nnpool_climb(const struct tile *t, const char *input, ptrdiff_t z, struct range ys) {
    const struct axis *width = &t->width;
    const struct range xs = t->outputs[WIDTH];
    const ptrdiff_t start = window_start(width, xs.begin);
    struct padded_rows rows = {.first = input - pad_bytes(t),
                               .skipped = (start - first_position(t)) * t->pixel_bytes,
                               .row_bytes =
                                   (window_start(width, xs.end - 1) - start + 1) * t->pixel_bytes};
    rows.all_bytes = ((length(ys) - 1) * t->layout->pitch) + rows.row_bytes;
    struct rows results = {&t->lanes, result_buffer(t, 0), t->layout->pitch, t->pixel_bytes};
    if (t->ladder.subtracts)
        sum_by_totals(t, rows);
    else if (merge_windows(t, rows, z, ys))
        results.first = NULL;
    if (!picks_outputs(t))
        return results;

    char *picked = result_buffer(t, 2);
    const ptrdiff_t picked_pitch = length(xs) * t->pixel_bytes;
    if (width->uneven) {
        struct merging longer;
        start_merging(&longer, result_buffer(t, 1), rows.all_bytes);
        longer.from[longer.count++] = results.first;
        longer.from[longer.count++] =
            rows.first + rows.skipped + (climbed_window(width) * t->pixel_bytes);
        t->merge(&longer);
        pick_bins(t, results, picked, picked_pitch, length(ys));
    } else {
        pick_strided(t, results, picked, picked_pitch, length(ys));
    }
    return (struct rows){&t->lanes, picked, picked_pitch, t->pixel_bytes};
}

/* How large the general kernel's tiles are. They start at the size that wastes least, and shrink
 * until they fit the cache or the limit, each time in the way that costs least. */
#include "cpu/general/divisors.h"

enum {
    /* Target sizes: for the rows whose width is reduced together, for a band of rows, and for all
     * the buffers. */
    STEP_BYTES = 8 * 1024,
    BAND_BYTES = 16 * 1024,
    CACHED_BYTES = 384 * 1024,
    /* A band of few rows leaves the cache room for twice this. */
    WIDEST_SCANNED_PIXEL = 512,
    FEW_ROWS = 5,
    /* A tile should be this many windows long, or it shares much of its input with its
     * neighbours. */
    WINDOWS_PER_TILE = 6,
};

/* The sizes that can shrink. */
enum knob { CHANNELS, COLUMNS, TILE_ROWS, BAND_ROWS, SLICES, KNOBS };

struct tile_draft {
    const struct problem *p;
    const struct general_layout *fixed; /* What has been chosen already. */
    struct axis width;
    int kind;
    int64_t lane, lanes; /* Bytes in a lane, and lanes in a vector. */
    int64_t size[KNOBS];
};

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
static int64_t pieces_of(int64_t total, int64_t piece) { return ((total - 1) / piece) + 1; }
static int64_t padded_to(int64_t n, int64_t unit) { return (n + unit - 1) & -unit; }

/* The length of a piece, evened out without making more pieces than `piece` would. */
static int64_t evened(int64_t total, int64_t piece) {
    enum { FEW_PIECES = 8 };
    const int64_t pieces = pieces_of(total, most(piece, 1));
    return pieces <= FEW_PIECES ? pieces_of(total, pieces) : most(piece, 1);
}

/* A bound on the positions under some adjacent windows, pads included. */
static int64_t positions_under(const struct axis *a, int64_t outputs) {
    const int64_t apart =
        a->uneven ? ((outputs - 1) * a->in / a->out) + 1 : (outputs - 1) * a->stride;
    return apart + window_extent(a);
}

static int64_t inputs_for(const struct axis *a, int64_t outputs) {
    return least(a->in, positions_under(a, outputs));
}

/* The outputs that hold one whole group of each phase. */
static int64_t round_of(const struct axis *a) {
    const struct lattice lattice = lattice_of(a);
    const int64_t group = largest_group(a, lattice);
    return group == 1 ? 1 : least(group * lattice.period, a->out);
}

static int64_t pixel_of(const struct tile_draft *d) { return d->size[CHANNELS] * d->lane; }

/* ---- Bytes ---- */

static int64_t pitch_of(const struct tile_draft *d) {
    const struct axis *a = &d->width;
    int64_t pixels = inputs_for(a, d->size[COLUMNS]);
    if (d->fixed->along == ALONG_LADDER) {
        pixels = positions_under(a, d->size[COLUMNS]);
        /* Between whole rows, one pad serves both. */
        if (d->size[COLUMNS] == a->out && !a->uneven) {
            const int64_t after = most(pixels - a->pad_before - a->in, 0);
            pixels = most(pixels - least(a->pad_before, after), pixels - window_extent(a) + 1);
        }
    }
    if (pixels > MOST_WORKSPACE)
        return MOST_WORKSPACE;
    const int64_t spare = has_dense_rows(d->p) ? 0 : VECTOR_BYTES;
    const int64_t bytes = most((pixels * pixel_of(d)) + spare, VECTOR_BYTES);
    if (bytes <= STRIP_BYTES)
        return bytes;
    /* An odd number of cache lines, so that a column spreads over the cache's sets. */
    return bytes < 16 * CACHE_LINE ? padded_to(bytes, VECTOR_BYTES)
                                   : padded_to(bytes, CACHE_LINE) | CACHE_LINE;
}

struct buffers {
    int64_t pitch, step;
    int64_t slices, rows, result, results, table, tables;
};

static void size_results(struct buffers *b, const struct tile_draft *d) {
    const int64_t pixel = pixel_of(d);
    const int64_t output_row = d->size[COLUMNS] * pixel;
    /* The finish reads whole vectors of outputs, and loops round their work up to whole strips. */
    const int64_t slack = (int64_t)2 * 8 * VECTOR_BYTES;
    b->rows += slack;
    b->step = least(most(STEP_BYTES / b->pitch, 1), d->size[BAND_ROWS]);
    if (d->fixed->along == ALONG_SCAN) {
        /* Pixels of less than a strip go abreast by rows. */
        b->step = least(most(b->step, ABREAST), d->size[BAND_ROWS]);
        if (d->fixed->needs_no_finish)
            b->step = d->size[BAND_ROWS];
        b->result = d->fixed->needs_no_finish ? 0 : (b->step * output_row) + slack;
        b->results = 1;
    } else if (d->fixed->along == ALONG_FOLD) {
        b->step = least(ABREAST, d->size[BAND_ROWS]);
        const int64_t partials = 2 * folded_pixels((ptrdiff_t)pixel) * pixel;
        b->result = (b->step * (most(output_row, partials) + VECTOR_BYTES)) + slack;
        b->results = 2;
    } else if (d->fixed->along == ALONG_LADDER) {
        const struct ladder_shape shape = nnpool_ladder_shape(&d->width, (ptrdiff_t)pixel, d->kind);
        const int64_t entry_step = shape.scans ? (int64_t)shape.span * d->width.dilation : 0;
        const int64_t overhang = (window_extent(&d->width) + (2 * entry_step)) * pixel;
        b->step = shape.scans ? 1 : b->step;
        b->rows += overhang;
        b->result = (b->step * most(b->pitch, output_row)) + overhang + slack;
        b->results = most(3, is_sum(d->kind) ? 1 + shape.rungs + shape.scans : 0);
    }
    b->rows = padded_to(b->rows, CACHE_LINE);
    b->result = padded_to(b->result, CACHE_LINE);
}

static struct buffers buffers_of(const struct tile_draft *d) {
    const struct axis *a = d->p->axis;
    struct buffers b = {.pitch = pitch_of(d)};
    if (!only_picks(&a[DEPTH])) {
        const int64_t pixels =
            inputs_for(&a[HEIGHT], d->size[TILE_ROWS]) * inputs_for(&d->width, d->size[COLUMNS]);
        const int64_t slice = least(pixels, MOST_WORKSPACE) * pixel_of(d);
        b.slices = padded_to(least(slice + (2 * VECTOR_BYTES), 2 * (int64_t)MOST_WORKSPACE) *
                                 d->size[SLICES],
                             CACHE_LINE);
    }
    b.rows = d->fixed->has_rows ? d->size[BAND_ROWS] * least(b.pitch, MOST_WORKSPACE) : 0;
    size_results(&b, d);
    const int64_t entry = d->fixed->division == DIVIDE_IN_F64 ? sizeof(double) : sizeof(float);
    const int64_t entries = (d->size[COLUMNS] * d->size[CHANNELS]) + (3 * VECTOR_BYTES);
    b.table = padded_to(entries * entry, CACHE_LINE);
    b.tables = has_bins(d->fixed, &d->width) + has_tables(d->fixed->division) +
               (has_tables(d->fixed->division) && d->p->finish.in.zero_point);
    return b;
}

static int64_t bytes_of(const struct tile_draft *d) {
    const struct buffers b = buffers_of(d);
    return b.slices + b.rows + (b.results * b.result) + (b.tables * b.table);
}

/* ---- Time ---- */

/* The vectors that a pass loads and stores for each of its outputs, in bands of this many. */
static float pass_cost(const struct axis *a, int64_t band) {
    const struct lattice lattice = lattice_of(a);
    const int64_t group = least(largest_group(a, lattice), pieces_of(band, lattice.period));
    const float taps = (float)most_inside(a);
    return group == 1 ? taps + 1 : (taps / (float)group) + (float)lattice.advance + 3;
}

/* The same cost for all passes together. */
static float cost_of(const struct tile_draft *d) {
    enum { LADDER_COST = 12, FINISH_COST = 3, CALL_COST = 300 };
    const struct axis *a = d->p->axis;
    const float columns = (float)d->size[COLUMNS];
    const float across = (float)inputs_for(&d->width, d->size[COLUMNS]) / columns;
    const float down =
        (float)inputs_for(&a[HEIGHT], d->size[TILE_ROWS]) / (float)d->size[TILE_ROWS];
    float cost = FINISH_COST + (pass_cost(&a[HEIGHT], d->size[BAND_ROWS]) * across);
    if (!only_picks(&a[DEPTH]))
        cost += pass_cost(&a[DEPTH], d->size[SLICES]) * down * across;
    if (d->fixed->along == ALONG_LADDER)
        cost += LADDER_COST * (float)positions_under(&d->width, d->size[COLUMNS]) / columns;
    else
        cost += pass_cost(&d->width, d->size[COLUMNS]);
    const float vectors = (float)pixel_of(d) / VECTOR_BYTES;
    /* Reading only a part of each pixel makes poorer use of memory. */
    if (d->size[CHANNELS] < d->p->channels)
        cost *= 1 + (0.5F / vectors);
    return cost + (CALL_COST / (vectors * columns * (float)d->size[BAND_ROWS]));
}

/* ---- Shrinking ---- */

/* Whether some channels' outputs fall only on those channels' inputs, and no tile repeats any. */
static bool channels_stay_apart(const struct tile_draft *d) {
    const struct problem *p = d->p;
    bool apart = p->channels % d->lanes == 0 && p->batch.in_step % p->pixel_bytes == 0 &&
                 p->batch.out_step % p->pixel_bytes == 0;
    for (int i = 0; i < AXES; i++)
        apart &=
            p->axis[i].in_step % p->pixel_bytes == 0 && p->axis[i].out_step % p->pixel_bytes == 0;
    return apart;
}

/* In place, each channel's outputs must be written in memory order. So of the axes, only the
 * outermost may be cut. */
static bool may_cut(const struct tile_draft *d, enum knob knob, const struct request *request) {
    const struct axis *a = d->p->axis;
    if (knob == CHANNELS && d->size[CHANNELS] < 2 * d->lanes)
        return false;
    if (knob == TILE_ROWS && only_picks(&a[DEPTH]))
        return false;
    if (!request->in_place || knob == SLICES || knob == BAND_ROWS)
        return true;
    if (knob == CHANNELS)
        return channels_stay_apart(d);
    return a[DEPTH].out == 1 && (knob == TILE_ROWS || a[HEIGHT].out == 1);
}

static struct tile_draft shrunk(struct tile_draft d, enum knob knob) {
    d.size[knob] =
        knob == CHANNELS ? padded_to(d.size[knob] / 2, d.lanes) : most(d.size[knob] * 2 / 3, 1);
    d.size[BAND_ROWS] = least(d.size[BAND_ROWS], d.size[TILE_ROWS]);
    return d;
}

/* Shrinks the size that costs least time for the bytes that it saves, unless even that one costs
 * more than `tolerance`. */
static bool shrink(struct tile_draft *d, const struct request *request, float tolerance) {
    const int64_t bytes = bytes_of(d);
    const float cost = cost_of(d);
    struct tile_draft best = *d;
    float best_price = tolerance;
    for (int knob = 0; knob < KNOBS; knob++) {
        if (d->size[knob] == 1 || !may_cut(d, knob, request))
            continue;
        const struct tile_draft next = shrunk(*d, knob);
        const float saved = (float)(bytes - bytes_of(&next)) / (float)bytes;
        const float price = saved > 0 ? ((cost_of(&next) / cost) - 1) / saved : INFINITE;
        if (price < best_price) {
            best = next;
            best_price = price;
        }
    }
    *d = best;
    return best_price < tolerance;
}

static void start_draft(struct tile_draft *d, const struct request *request) {
    const struct problem *p = d->p;
    const struct axis *width = &d->width;
    const enum along along = d->fixed->along;
    int64_t *size = d->size;
    size[CHANNELS] = p->channels;
    const int64_t round = round_of(&p->axis[HEIGHT]);
    const bool slides = round_of(width) > 1 || round > 1;
    const int64_t scanned_pixel = (int64_t)WIDEST_SCANNED_PIXEL * (round <= FEW_ROWS ? 2 : 1);
    const int64_t widest = (along == ALONG_SCAN && slides ? scanned_pixel : BAND_BYTES) / d->lane;
    if (p->channels >= 2 * widest && may_cut(d, CHANNELS, request))
        size[CHANNELS] = padded_to(evened(p->channels, widest), CACHE_LINE / d->lane);

    size[COLUMNS] = width->out;
    if (may_cut(d, COLUMNS, request)) {
        const int64_t row_bytes = along == ALONG_LADDER ? STEP_BYTES : BAND_BYTES;
        const int64_t windows = along == ALONG_FOLD ? 1 : WINDOWS_PER_TILE;
        const int64_t inputs =
            most(row_bytes / pixel_of(d), windows * least(window_extent(width), width->in));
        int64_t columns = width->uneven && width->out > width->in ? inputs : inputs / width->stride;
        if (along == ALONG_FOLD && !d->fixed->has_rows) /* Only its results are kept. */
            columns = STEP_BYTES / ABREAST / pixel_of(d);
        if (2 * columns <= width->out)
            size[COLUMNS] = evened(width->out, columns);
    }
    size[COLUMNS] = least(size[COLUMNS], MOST_WORKSPACE);
    size[TILE_ROWS] = least(p->axis[HEIGHT].out, MOST_WORKSPACE);
    size[SLICES] = least(evened(p->axis[DEPTH].out, round_of(&p->axis[DEPTH])), MOST_WORKSPACE);

    const int64_t rows = most(BAND_BYTES / pitch_of(d), along == ALONG_SCAN ? ABREAST : 1);
    size[BAND_ROWS] = rows > round ? rows / round * round : evened(size[TILE_ROWS], round);
    size[BAND_ROWS] = least(size[BAND_ROWS], size[TILE_ROWS]);
}

ptrdiff_t nnpool_lay_out(struct general_layout *layout, const struct problem *p,
                         const struct request *request, int kind) {
    struct tile_draft d = {
        p, layout, trimmed(&p->axis[WIDTH]), kind, lane_bytes(kind), lanes_per_vector(kind), {0}};
    if (p->pixel_bytes > MOST_WORKSPACE && request->in_place)
        return UNABLE;
    start_draft(&d, request);
    int64_t bytes = bytes_of(&d);
    for (; bytes > lesser(CACHED_BYTES, request->workspace_limit); bytes = bytes_of(&d)) {
        /* The extra time that is acceptable, as a fraction, for saving all of the bytes. */
        float tolerance = bytes > USUAL_MOST_WORKSPACE ? 1.5F : 0.25F;
        if (bytes > request->workspace_limit)
            tolerance = INFINITE;
        if (!shrink(&d, request, tolerance))
            break;
    }
    if (bytes > request->workspace_limit ||
        (request->in_place && d.size[COLUMNS] == MOST_WORKSPACE))
        return UNABLE;
    const struct buffers b = buffers_of(&d);
    layout->channels = (int32_t)d.size[CHANNELS];
    layout->tile[DEPTH] = (int32_t)d.size[SLICES];
    layout->tile[HEIGHT] = (int32_t)d.size[TILE_ROWS];
    layout->tile[WIDTH] = (int32_t)d.size[COLUMNS];
    layout->band = (int32_t)d.size[BAND_ROWS];
    layout->step = (int32_t)b.step;
    layout->pitch = (int32_t)least(b.pitch, MOST_WORKSPACE);
    layout->rows = (int32_t)b.slices;
    layout->results = layout->rows + (int32_t)b.rows;
    layout->result_bytes = (int32_t)b.result;
    layout->tables = layout->results + (int32_t)(b.results * b.result);
    layout->table_bytes = b.tables ? (int32_t)b.table : 0;
    return (ptrdiff_t)bytes;
}

#include "plan/estimate.h"

#include "cpu/blocks.h"
#include "plan/costs.h"
#include "plan/thresholds.h"
#include "problem/float_chain.h"
#include "problem/rounding.h"

static float at_least(float x, float least) { return x > least ? x : least; }
static float at_most(float x, float most) { return x < most ? x : most; }
static float whole(float x) { return x < 0x1p23F ? (float)(int32_t)x : x; }
static float pieces(float total, float piece) { return whole((total / piece) + 0.999F); }

static struct axis_counts count_axis(const struct axis *a) {
    const float out = (float)a->out;
    const float interior = (float)length(a->interior);
    const float border = out - interior;
    /* A border window has lost about a quarter of its taps. */
    const float border_factor = a->uneven ? 0 : border / out;
    return (struct axis_counts){.in = (float)a->in,
                                .out = out,
                                .interior = interior,
                                .taps =
                                    at_least((float)most_inside(a) * (1 - (border_factor / 4)), 1),
                                .spans = border + (interior > 0 ? 1.0F : 0),
                                .stride = a->uneven ? (float)a->in / out : (float)a->stride,
                                .extent = (float)window_extent(a)};
}

static enum effort effort_of(const struct problem *p) {
    enum { MOST_SHORT_TAPS = 16 };
    const int size = dtype_bytes(p->dtype);
    if (is_extremum(p->op) && size == 2)
        return is_half(p->dtype) ? EFFORT_KEYED : EFFORT_WORD_EXTREME;
    if (is_extremum(p->op))
        return EFFORT_EXTREME;
    if (size == 2)
        return EFFORT_WORD_SUM;
    if (size > 2)
        return p->op == NNPOOL_AVG ? EFFORT_FLOAT_SUM : EFFORT_ROOT;
    const bool is_short = most_taps(p) <= MOST_SHORT_TAPS && !p->finish.requantises;
    return is_short ? EFFORT_SHORT_SUM : EFFORT_BYTE_SUM;
}

void nnpool_count(struct counts *c, const struct problem *p) {
    c->problem = p;
    for (int i = 0; i < AXES; i++)
        c->axis[i] = count_axis(&p->axis[i]);
    c->planes = (float)p->batch.count * (float)p->planes.count;
    c->channels = (float)p->channels;
    c->element_bytes = (float)dtype_bytes(p->dtype);
    c->taps = c->axis[DEPTH].taps * c->axis[HEIGHT].taps * c->axis[WIDTH].taps;
    c->rows = c->planes * c->axis[DEPTH].out * c->axis[HEIGHT].out;
    c->effort = effort_of(p);
    c->is_tile = p->is_tile;
}

/* ---- Kernels that load every tap ---- */

/* A problem, the costs of its reduction, and a vector's bytes. */
struct setting {
    const struct counts *c;
    const struct effort_costs *own;
    float vector;
};

static float pixel_bytes(const struct counts *c) { return c->channels * c->element_bytes; }

static float input_pixels(const struct counts *c) {
    return c->planes * c->axis[DEPTH].in * c->axis[HEIGHT].in * c->axis[WIDTH].in;
}

static bool lies_across_lines(float bytes, float vector) {
    return whole(bytes / vector) * vector < bytes;
}

/* The cost of setting up the blocks: see blocks.c. A band of small planes shares its blocks. */
static float blocks_cost(struct setting s, float per_tap) {
    const struct counts *c = s.c;
    const struct axis_counts *a = c->axis;
    const float bands = pieces(input_pixels(c) * pixel_bytes(c), BLOCK_BAND_BYTES);
    const float stacks = c->is_tile ? c->planes : at_most(c->planes, bands);
    const float blocks = at_least(stacks * a[DEPTH].out * a[HEIGHT].spans, bands) * a[WIDTH].spans;
    const float finish = is_extremum(c->problem->op) ? 0 : cost.block_finish;
    return blocks * (cost.block + finish + (c->taps * per_tap));
}

static float split_cost(struct setting s, float pixel) {
    return lies_across_lines(pixel, s.vector) ? cost.split_load : 0;
}

/* What a tap adds if the rows under a window overflow the first cache, and are loaded again. */
static float far_cost(struct setting s) {
    enum { CACHE_BYTES = 32 * 1024 };
    const struct axis_counts *a = s.c->axis;
    const float rows = a[DEPTH].taps * a[HEIGHT].taps;
    const float row_bytes = at_most(a[WIDTH].in, a[WIDTH].extent) * pixel_bytes(s.c);
    const float all_bytes = rows * a[WIDTH].in * pixel_bytes(s.c);
    if (2 * rows * row_bytes > CACHE_BYTES)
        return cost.far_load;
    return all_bytes > CACHE_BYTES ? cost.far_load * at_most(a[WIDTH].stride / a[WIDTH].taps, 1)
                                   : 0;
}

static float small_window(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *width = &c->axis[WIDTH];
    const float pixel = pixel_bytes(c);
    const float border = width->out - width->interior;
    float vectors = width->interior * pieces(pixel, s.vector);
    float steps = width->interior * cost.pixel;
    bool goes_abreast = pixel >= 4 * s.vector;
    const int64_t full_taps = most_taps(c->problem);
    const bool is_unrolled = full_taps == 4 || full_taps == 9;
    if (width->stride == 1 && width->interior * pixel >= s.vector) {
        vectors = pieces(width->interior * pixel, s.vector);
        steps = 0;
        goes_abreast = vectors >= 4;
    } else if (pixel < s.vector) {
        const float windows = 1 + whole((s.vector - pixel) / (width->stride * pixel));
        vectors = pieces(width->interior, windows);
        steps = (vectors * cost.packing * (is_unrolled ? cost.fixed_factor : 1)) + cost.narrow_row;
    }
    float factor = goes_abreast ? 1 : cost.lone_factor;
    if (is_unrolled)
        factor = cost.fixed_factor;
    const float border_factor = pixel >= 4 * s.vector ? 1 : cost.lone_factor;
    const float border_vectors = border * pieces(pixel, s.vector);
    const float tap = s.own->tap + split_cost(s, pixel) + far_cost(s);
    const float loads = c->taps * ((vectors * factor) + (border_vectors * border_factor));
    const float per_row = (loads * tap) + ((vectors + border_vectors) * s.own->finish) + steps +
                          (width->spans * cost.row);
    const float setup = (pixel < s.vector ? cost.block : 0) + (c->taps * cost.first_listed_tap);
    return (c->rows * per_row) + blocks_cost(s, cost.listed_tap) + setup;
}

static float long_reduction(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *width = &c->axis[WIDTH];
    const float pixel = pixel_bytes(c);
    const bool rows_join = is_whole(&c->problem->axis[WIDTH]) || width->extent == 1;
    float runs = c->taps / width->taps;
    if (rows_join)
        runs = is_whole(&c->problem->axis[HEIGHT]) ? 1 : c->axis[DEPTH].taps;
    const float vectors = pieces(pixel, s.vector);
    const float tap = s.own->long_tap + split_cost(s, pixel);
    float per_window = cost.window + (vectors * s.own->finish);
    if (pixel < s.vector)
        per_window += cost.fold + (runs * cost.narrow_run) + (c->taps * pixel / s.vector * tap);
    else
        per_window += (runs * (cost.run + (vectors * s.own->total))) + (c->taps * vectors * tap);
    const bool is_placed = runs == 1 && pixel >= s.vector && is_one_block(c->problem);
    return (c->rows * width->out * per_window) + (is_placed ? 0 : blocks_cost(s, 0));
}

static float sliding_square(struct setting s) {
    enum { NEAR_PIXEL_BYTES = 512 };
    const struct counts *c = s.c;
    const struct axis *along = &c->problem->axis[WIDTH];
    const struct axis *down = &c->problem->axis[HEIGHT];
    if (along->stride != 1 || along->window > 5 || down->window != along->window)
        return INFINITE;
    const struct axis_counts *width = &c->axis[WIDTH];
    const float side = (float)along->window;
    const float pixel = pixel_bytes(c);
    const float edges = (width->out - width->interior) / (float)along->dilation;
    const float vectors = pieces(width->interior * pixel, s.vector) +
                          (edges * pieces((float)along->dilation * pixel, s.vector));
    const float phase_rows = c->axis[HEIGHT].out / (float)down->dilation;
    const float band =
        (float)sliding_band_rows((ptrdiff_t)at_most(width->in * pixel, 0x1p30F), (int)s.vector);
    const float bands = c->rows / phase_rows * pieces(phase_rows, band);
    const bool is_common = c->problem->op != NNPOOL_MIN && c->element_bytes != 2 &&
                           c->effort != EFFORT_ROOT && c->effort != EFFORT_BYTE_SUM;
    const bool has_thin_strips = side > 3 || !is_common;
    const float distant = has_thin_strips && pixel >= NEAR_PIXEL_BYTES ? cost.distant_tap : 0;
    const float per_step = side * (s.own->sliding_tap + split_cost(s, pixel) + distant);
    const float steps = c->rows + (bands * (side - 1));
    return (vectors * ((steps * per_step) + (c->rows * s.own->sliding_rest))) +
           (bands * ((vectors * cost.strip) + ((1 + edges) * cost.walk))) +
           ((c->is_tile ? c->planes : 1) * cost.sliding_setup);
}

static float portable(struct setting s) {
    const struct counts *c = s.c;
    const float converting = is_half(c->problem->dtype) ? cost.scalar_half : 0;
    const float tap =
        converting + (c->problem->op >= NNPOOL_RMS ? cost.scalar_power : cost.scalar_tap);
    const float outputs = c->rows * c->axis[WIDTH].out * c->channels;
    return (outputs * ((c->taps * tap) + cost.scalar_output)) + blocks_cost(s, 0);
}

/* The ordered kernel has 32-bit lanes, which lie across channels or else along the row. */
static float ordered(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *width = &c->axis[WIDTH];
    const float lanes = s.vector / 4;
    const float tap = cost.ordered_tap + (c->element_bytes < 4 ? cost.dequantising : 0);
    const float per_vector = (c->taps * tap) + cost.ordered_output;
    float per_row = width->out * pieces(c->channels, lanes) * per_vector;
    if (c->channels == 1 && width->stride <= 2 && width->interior >= lanes) {
        per_row = (pieces(width->interior, lanes) * width->stride * per_vector) +
                  ((width->out - width->interior) * (per_vector + cost.border_output));
    } else if (c->channels == 1) {
        const float searched = pieces(width->taps, lanes) * c->taps / width->taps;
        per_row = width->out * ((searched * tap) + cost.search);
    }
    return (c->rows * (per_row + cost.row)) + blocks_cost(s, 2 * cost.listed_tap);
}

/* The scalable kernel lays its lanes along the loop that best fills a group of four registers. The
 * estimate assumes 128-bit registers, so that the plan is the same on every core. */
static float scalable(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *a = c->axis;
    const bool widens = c->element_bytes == 1 && !is_extremum(c->problem->op);
    const float lanes = 4 * s.vector / (widens ? 2 : c->element_bytes);
    const float dense = c->channels * (a[WIDTH].stride == 1 ? at_least(a[WIDTH].interior, 1) : 1);
    const float strided = at_least(at_least(a[WIDTH].interior, a[HEIGHT].interior), c->planes);
    const float strided_lane = a[WIDTH].stride == 2 && c->channels == 1 ? 0 : cost.strided_lane;
    const float tap =
        at_most(pieces(dense, lanes) / dense, (pieces(strided, lanes) / strided) + strided_lane) *
        cost.group_tap;
    const float outputs = c->rows * a[WIDTH].out * c->channels;
    return (outputs * (c->taps + 3) * tap) + blocks_cost(s, 0);
}

/* ---- The general kernel ---- */

static float lane_bytes(const struct counts *c) {
    enum { MOST_SHORT_TAPS = 128, MOST_WORD_TAPS = 32768 };
    const struct problem *p = c->problem;
    const bool is_norm = p->op == NNPOOL_LP && p->p != 2;
    if (p->indices_bytes || is_norm || c->element_bytes == 8)
        return 8;
    if (is_extremum(p->op))
        return c->element_bytes;
    if (c->element_bytes == 1)
        return c->taps <= MOST_SHORT_TAPS ? 2 : 4;
    if (is_integer(p->dtype))
        return c->element_bytes == 2 && c->taps <= MOST_WORD_TAPS ? 4 : 8;
    const float along = c->channels * 4 >= 32 ? c->axis[WIDTH].taps : 0;
    return c->axis[DEPTH].taps + c->axis[HEIGHT].taps + along <= LONGEST_FLOAT_CHAIN ? 4 : 8;
}

/* For one vector of a pass's output. */
static float pass_cost(const struct axis_counts *a, float load) {
    const float by_taps = (a->taps * load) + cost.pass_store;
    const float shared = a->extent / a->out * load;
    return at_most(by_taps, (2 * a->stride * load) + shared + cost.scan);
}

static float narrow_width(struct setting s, float pixel) {
    const struct axis_counts *width = &s.c->axis[WIDTH];
    const float positions =
        at_most(((width->out - 1) * width->stride) + width->extent, 2 * width->in);
    float loads = at_most(width->taps, 5);
    for (int32_t span = 5; span < 400 && (float)span < width->taps; span *= 4)
        loads += 5;
    const bool is_integer_sum = is_integer(s.c->problem->dtype) && !is_extremum(s.c->problem->op);
    const bool subtracts = is_integer_sum && loads > 5 && !((int32_t)pixel & ((int32_t)pixel - 1));
    float ladder =
        positions * pixel / s.vector * (subtracts ? cost.running : loads * cost.ladder_load);
    if (s.c->problem->axis[WIDTH].uneven)
        ladder += width->out * cost.bin;
    else if (width->stride > 1)
        ladder += at_most(width->out, positions * pixel / s.vector) * cost.pick;
    const float fold = width->out * (cost.general_fold + (width->taps * pixel / s.vector));
    return at_most(ladder, fold);
}

static float general(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *a = c->axis;
    const float pixel = c->channels * lane_bytes(c);
    const float strip = 4 * s.vector;
    /* The first pass loads from the tensor, and later passes load lanes from the workspace. */
    float load = c->problem->indices_bytes ? cost.indexed_load : s.own->general_load;
    float total = 0;
    float per_slice = cost.slice;
    if (a[DEPTH].extent > 1) {
        const float vectors = 4 * pieces(a[HEIGHT].in * a[WIDTH].in * pixel, strip);
        per_slice += vectors * pass_cost(&a[DEPTH], load);
        load = cost.lane_load;
    }
    const bool scans_width = pixel >= s.vector && a[WIDTH].extent * a[WIDTH].stride > 1;
    float per_row = cost.general_row;
    if (a[HEIGHT].extent > 1 || !scans_width) {
        per_row += 4 * pieces(a[WIDTH].in * pixel, strip) * pass_cost(&a[HEIGHT], load);
        per_slice += at_most(a[HEIGHT].spans, a[HEIGHT].taps) * cost.group;
        load = cost.lane_load;
    }
    if (scans_width) {
        const float vectors = pixel < strip ? pieces(pixel, s.vector) : 4 * pieces(pixel, strip);
        const bool is_alone = pixel < strip && c->rows < 4 && a[WIDTH].interior == 0;
        const float idle = is_alone ? 4 / vectors : 1;
        const float per_vector = pass_cost(&a[WIDTH], load + split_cost(s, pixel));
        per_row += a[WIDTH].out * ((vectors * idle * per_vector) + cost.general_pixel);
        per_row += at_most(a[WIDTH].spans, 3) * cost.group / 4;
    } else if (a[WIDTH].extent * a[WIDTH].stride > 1) {
        per_row += narrow_width(s, pixel);
    }
    const float outputs = a[WIDTH].out * c->channels;
    if (c->problem->indices_bytes)
        per_row += outputs * cost.index;
    else if (!is_extremum(c->problem->op) || c->effort == EFFORT_KEYED)
        per_row += pieces(outputs * c->element_bytes, s.vector) * s.own->general_finish;
    /* Planes of one row go together. */
    const float slices = a[HEIGHT].in == 1 && a[DEPTH].in == 1 ? 1 : c->planes * a[DEPTH].out;
    total += (slices * per_slice) + (c->rows * per_row);
    if (!is_extremum(c->problem->op))
        total += (c->is_tile ? c->planes : 1) * a[WIDTH].spans * cost.table_column;
    total *= is_global(c->problem) && !c->is_tile ? cost.lone_window_factor : 1;
    return total + ((c->is_tile ? c->planes : 1) * cost.general_setup);
}

/* ---- Transposing ---- */

/* Whether a tile of whole rows would be too large. It holds some five windows along each axis. */
static bool cuts_rows(struct setting s) {
    const struct axis_counts *a = s.c->axis;
    float rows = 1;
    for (int i = DEPTH; i <= HEIGHT; i++)
        rows *= at_most(a[i].in, a[i].extent + (4 * at_least(a[i].extent - a[i].stride, 0)));
    return rows > 1 && rows * a[WIDTH].in * s.vector > 4 * TILE_BYTES;
}

static float many_planes(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *a = c->axis;
    if (c->channels != 1)
        return INFINITE;
    /* A tile has one vector of planes, or several if they are small. */
    const float lanes = s.vector / c->element_bytes;
    const float plane_pixels = input_pixels(c) / c->planes;
    const float stacks =
        pieces((float)c->problem->planes.count, lanes) * (float)c->problem->batch.count;
    const float vectors =
        at_least(at_most(whole(TILE_BYTES / (2 * s.vector) / plane_pixels), at_most(stacks, 4)), 1);
    struct counts tile = *c;
    tile.is_tile = true;
    tile.channels = lanes * vectors;
    tile.planes = stacks / vectors;
    tile.rows = tile.planes * a[DEPTH].out * a[HEIGHT].out;
    const struct setting child = {&tile, s.own, s.vector};
    float pooled = depends_on_order(c->problem) ? ordered(child) : general(child);
    if (!depends_on_order(c->problem) && c->problem->op != NNPOOL_LP) {
        pooled = at_most(pooled, at_most(sliding_square(child), long_reduction(child)));
        if (c->taps <= MOST_LISTED_TAPS)
            pooled = at_most(pooled, small_window(child));
    }

    /* A plane that is too large for a tile is cut into pieces. The input that two pieces share is
     * transposed and pooled twice. */
    const float tiles = plane_pixels * s.vector / TILE_BYTES;
    float repeated = 1;
    for (int i = 0; tiles > 1 && i < AXES; i++)
        repeated += at_least(a[i].extent - a[i].stride, 0) / a[i].in *
                    at_most(tiles, a[i].in / a[i].extent / 4);
    const float outputs = a[DEPTH].out * a[HEIGHT].out * a[WIDTH].out;
    const float per_vector = cost.transposing[(int)c->element_bytes / 2 % 4];
    const float slowed = cuts_rows(s) ? cost.cut_rows_factor : 1;
    const float moving = stacks * ((plane_pixels * repeated) + outputs) * per_vector * slowed;
    const float indices = c->problem->indices_bytes ? c->planes * outputs * cost.moved_index : 0;
    const float short_runs = outputs * c->element_bytes < 16 ? stacks * cost.short_transfer : 0;
    const float per_tile = stacks * at_least(tiles, 1 / vectors) * cost.tile;
    return moving + short_runs + indices + pooled + per_tile;
}

/* The pass after a max or min. */
static float requantising(const struct counts *c, const struct kernel *kernel) {
    if (!c->problem->finish.requantises || !is_extremum(c->problem->op))
        return 0;
    const float vectors =
        c->rows * c->axis[WIDTH].out * pixel_bytes(c) / (float)kernel->vector_bytes;
    return vectors * (kernel->isa == NNPOOL_ISA_AVX512 ? cost.looking_up : cost.requantising);
}

static float pooling(const struct counts *counts, const struct kernel *kernel) {
    const struct setting s = {counts, &cost.effort[counts->effort], kernel->vector_bytes};
    const bool in_order = depends_on_order(counts->problem);
    const struct thresholds t = thresholds_for(kernel->isa);
    const float slowness = t.slowness;
    switch (kernel->family) {
    case FAMILY_MANY_PLANES: return slowness * t.transposing_slowness * many_planes(s);
    case FAMILY_SLIDING_SQUARE: return in_order ? INFINITE : slowness * sliding_square(s);
    case FAMILY_SMALL_WINDOW: return in_order ? INFINITE : slowness * small_window(s);
    case FAMILY_LONG_REDUCTION: return in_order ? INFINITE : slowness * long_reduction(s);
    case FAMILY_ORDERED: return in_order ? slowness * ordered(s) : INFINITE;
    case FAMILY_SCALABLE: return NNPOOL_HAS_RVV ? scalable(s) : INFINITE;
    case FAMILY_GENERAL: return slowness * general(s);
    case FAMILY_PORTABLE: return portable(s);
    default: return INFINITE;
    }
}

float nnpool_estimate(const struct counts *counts, const struct kernel *kernel) {
    const bool is_scalar = kernel->family == FAMILY_PORTABLE;
    return pooling(counts, kernel) + (is_scalar ? 0 : requantising(counts, kernel));
}

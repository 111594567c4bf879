#include "plan/estimate.h"

#include "plan/costs.h"
#include "plan/thresholds.h"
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
    const float border_share = a->uneven ? 0 : border / out;
    return (struct axis_counts){.in = (float)a->in,
                                .out = out,
                                .interior = interior,
                                .taps =
                                    at_least((float)most_inside(a) * (1 - (border_share / 4)), 1),
                                .spans = border + (interior > 0 ? 1.0F : 0),
                                .stride = a->uneven ? (float)a->in / out : (float)a->stride,
                                .extent = (float)window_extent(a)};
}

static enum effort effort_of(const struct problem *p) {
    enum { MOST_SHORT_TAPS = 16 };
    if (is_extremum(p->op))
        return is_half(p->dtype) ? EFFORT_KEYED : EFFORT_PLAIN;
    if (dtype_bytes(p->dtype) >= 4)
        return EFFORT_PLAIN;
    const bool is_short = dtype_bytes(p->dtype) == 1 && most_taps(p) <= MOST_SHORT_TAPS;
    return is_short ? EFFORT_SHORT_SUM : EFFORT_LONG_SUM;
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

/* A problem, an instruction set's costs, and its vector's bytes. */
struct setting {
    const struct counts *c;
    const struct costs *cost;
    float vector;
};

static float pixel_bytes(const struct counts *c) { return c->channels * c->element_bytes; }

static float input_pixels(const struct counts *c) {
    return c->planes * c->axis[DEPTH].in * c->axis[HEIGHT].in * c->axis[WIDTH].in;
}

static bool lies_across_lines(float bytes, float vector) {
    return whole(bytes / vector) * vector < bytes;
}

/* Setting up the blocks: see blocks.c. Small planes share theirs, a band of them at a time. */
static float blocks_cost(struct setting s, float per_tap) {
    const struct counts *c = s.c;
    const struct axis_counts *a = c->axis;
    const float bands = pieces(input_pixels(c) * pixel_bytes(c), BLOCK_BAND_BYTES);
    const float stacks = c->is_tile ? c->planes : at_most(c->planes, bands);
    const float blocks = at_least(stacks * a[DEPTH].out * a[HEIGHT].spans, bands) * a[WIDTH].spans;
    const float finish = is_extremum(c->problem->op) ? 0 : s.cost->block_finish;
    return blocks * (s.cost->block + finish + (c->taps * per_tap));
}

static float tap_cost(struct setting s) {
    const bool is_split = lies_across_lines(pixel_bytes(s.c), s.vector);
    return s.cost->tap[s.c->effort] + (is_split ? s.cost->split_load : 0);
}

static float small_window(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *width = &c->axis[WIDTH];
    const float pixel = pixel_bytes(c);
    const float border = width->out - width->interior;
    float vectors = width->interior * pieces(pixel, s.vector);
    float steps = width->interior * s.cost->pixel;
    if (width->stride == 1 && width->interior * pixel >= s.vector) {
        vectors = pieces(width->interior * pixel, s.vector);
        steps = 0;
    } else if (pixel < s.vector) {
        const float windows = 1 + whole((s.vector - pixel) / (width->stride * pixel));
        vectors = pieces(width->interior, windows);
        steps = (vectors * s.cost->packing) + s.cost->narrow_row;
    }
    vectors += border * pieces(pixel, s.vector);
    const float per_vector = (c->taps * tap_cost(s)) + s.cost->finish[c->effort];
    const float per_row = (vectors * per_vector) + steps + (width->spans * s.cost->row);
    const float setup = pixel < s.vector ? s.cost->block : 0;
    return (c->rows * per_row) + blocks_cost(s, s.cost->listed_tap) + setup;
}

static float long_reduction(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *width = &c->axis[WIDTH];
    const float pixel = pixel_bytes(c);
    const float runs = is_global(c->problem) ? 1 : c->taps / width->taps;
    const float vectors = pieces(pixel, s.vector);
    const float tap = tap_cost(s) * s.cost->long_tap_share;
    float per_window = s.cost->window + (vectors * s.cost->finish[c->effort]);
    if (pixel < s.vector)
        per_window +=
            s.cost->fold + (runs * s.cost->narrow_run) + (c->taps * pixel / s.vector * tap);
    else
        per_window +=
            (runs * (s.cost->run + (vectors * s.cost->total))) + (c->taps * vectors * tap);
    return (c->rows * width->out * per_window) + blocks_cost(s, 0);
}

static float portable(struct setting s) {
    const struct counts *c = s.c;
    const float tap = c->problem->op >= NNPOOL_RMS ? s.cost->scalar_power : s.cost->scalar_tap;
    const float outputs = c->rows * c->axis[WIDTH].out * c->channels;
    return (outputs * ((c->taps * tap) + s.cost->scalar_output)) + blocks_cost(s, 0);
}

/* Its lanes are 32 bits, across channels or else along the row. Planar borders go one by one. */
static float ordered(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *width = &c->axis[WIDTH];
    const float lanes = s.vector / 4;
    const float per_vector = (c->taps * s.cost->ordered_tap) + s.cost->ordered_output;
    float per_row = width->out * pieces(c->channels, lanes) * per_vector;
    if (c->channels == 1 && width->stride <= 2 && width->interior >= lanes) {
        const float one_output = (c->taps * s.cost->scalar_tap) + s.cost->scalar_output;
        per_row = (pieces(width->interior, lanes) * per_vector) +
                  ((width->out - width->interior) * one_output);
    } else if (c->channels == 1) {
        const float searched = pieces(width->taps, lanes) * c->taps / width->taps;
        per_row = width->out * ((searched * s.cost->ordered_tap) + s.cost->fold);
    }
    return (c->rows * per_row) + blocks_cost(s, 2 * s.cost->listed_tap);
}

/* ---- The general kernel ---- */

static float lane_bytes(const struct counts *c) {
    enum { MOST_SHORT_TAPS = 128, MOST_WORD_TAPS = 32768, MOST_FLOAT_CHAIN = 160 };
    const struct problem *p = c->problem;
    const bool is_norm = p->op == NNPOOL_LP && p->p != 2;
    if (p->indices_bytes || is_norm || c->element_bytes == 8)
        return 8;
    if (is_extremum(p->op))
        return c->element_bytes;
    if (c->element_bytes == 1)
        return c->taps <= MOST_SHORT_TAPS ? 2 : 4;
    if (is_integer(p->dtype))
        return c->taps <= MOST_WORD_TAPS ? 4 : 8;
    const float along = c->channels * 4 >= 32 ? c->axis[WIDTH].taps : 0;
    return c->axis[DEPTH].taps + c->axis[HEIGHT].taps + along <= MOST_FLOAT_CHAIN ? 4 : 8;
}

/* For one vector of a pass's output. */
static float pass_cost(struct setting s, const struct axis_counts *a, float load) {
    const float by_taps = (a->taps * load) + s.cost->pass_store;
    const float shared = a->extent / a->out * load;
    return at_most(by_taps, (2 * a->stride * load) + shared + s.cost->scan);
}

static float narrow_width(struct setting s, float pixel) {
    const struct axis_counts *width = &s.c->axis[WIDTH];
    const float positions =
        at_most(((width->out - 1) * width->stride) + width->extent, 2 * width->in);
    float loads = at_most(width->taps, 5);
    for (int32_t span = 5; span < 400 && (float)span < width->taps; span *= 4)
        loads += 5;
    float ladder = positions * pixel / s.vector * loads * s.cost->ladder_load;
    if (s.c->problem->axis[WIDTH].uneven)
        ladder += width->out * s.cost->pick;
    else if (width->stride > 1)
        ladder += at_most(width->out, positions * pixel / s.vector) * s.cost->pick;
    const float fold = width->out * (s.cost->general_fold + (width->taps * pixel / s.vector));
    return at_most(ladder, fold);
}

static float general(struct setting s) {
    const struct counts *c = s.c;
    const struct axis_counts *a = c->axis;
    const float pixel = c->channels * lane_bytes(c);
    const float strip = 4 * s.vector;
    /* The first pass loads the tensor, and the others lanes. */
    float load = c->problem->indices_bytes ? s.cost->indexed_load : s.cost->first_load[c->effort];
    float total = 0;
    float per_slice = s.cost->slice;
    if (a[DEPTH].extent > 1) {
        const float vectors = 4 * pieces(a[HEIGHT].in * a[WIDTH].in * pixel, strip);
        per_slice += vectors * pass_cost(s, &a[DEPTH], load);
        load = s.cost->lane_load;
    }
    const bool scans_width = pixel >= s.vector && a[WIDTH].extent * a[WIDTH].stride > 1;
    float per_row = s.cost->general_row;
    if (a[HEIGHT].extent > 1 || !scans_width) {
        per_row += 4 * pieces(a[WIDTH].in * pixel, strip) * pass_cost(s, &a[HEIGHT], load);
        per_slice += at_most(a[HEIGHT].spans, a[HEIGHT].taps) * s.cost->group;
        load = s.cost->lane_load;
    }
    if (scans_width) {
        const float vectors = pixel < strip ? pieces(pixel, s.vector) : 4 * pieces(pixel, strip);
        const float idle = pixel < strip && c->rows < 4 && a[WIDTH].interior == 0 ? 4 : 1;
        const float split = lies_across_lines(pixel, s.vector) ? s.cost->split_load : 0;
        per_row += a[WIDTH].out * vectors * idle * pass_cost(s, &a[WIDTH], load + split);
        per_row += at_most(a[WIDTH].spans, 3) * s.cost->group / 4;
    } else if (a[WIDTH].extent * a[WIDTH].stride > 1) {
        per_row += narrow_width(s, pixel);
    }
    const float outputs = a[WIDTH].out * c->channels;
    if (c->problem->indices_bytes)
        per_row += outputs * s.cost->index;
    else if (!is_extremum(c->problem->op) || c->effort == EFFORT_KEYED)
        per_row += pieces(outputs * c->element_bytes, s.vector) * s.cost->general_finish[c->effort];
    /* Planes of one row go together. */
    const float slices = a[HEIGHT].in == 1 && a[DEPTH].in == 1 ? 1 : c->planes * a[DEPTH].out;
    total += (slices * per_slice) + (c->rows * per_row);
    if (!is_extremum(c->problem->op))
        total += (c->is_tile ? c->planes : 1) * a[WIDTH].spans * s.cost->table_column;
    return total + ((c->is_tile ? c->planes : 1) * s.cost->general_setup);
}

/* ---- Transposing ---- */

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
    const struct setting child = {&tile, s.cost, s.vector};
    float pooling = depends_on_order(c->problem) ? ordered(child) : general(child);
    if (!depends_on_order(c->problem) && c->problem->op != NNPOOL_LP)
        pooling = at_most(pooling, c->taps <= MOST_LISTED_TAPS ? small_window(child)
                                                               : long_reduction(child));

    /* Planes that no tile holds are cut, and the pieces both move and pool what they share. */
    const float tiles = plane_pixels * s.vector / TILE_BYTES;
    float repeated = 1;
    for (int i = 0; tiles > 1 && i < AXES; i++)
        repeated += at_least(a[i].extent - a[i].stride, 0) / a[i].in *
                    at_most(tiles, a[i].in / a[i].extent / 4);
    const float outputs = a[DEPTH].out * a[HEIGHT].out * a[WIDTH].out;
    const float per_vector = s.cost->transposing[(int)c->element_bytes / 2 % 4];
    const float far = plane_pixels * s.vector > 8 * TILE_BYTES ? s.cost->far_tile_share : 1;
    const float moving = stacks * ((plane_pixels * repeated) + outputs) * per_vector * far;
    const float indices = c->problem->indices_bytes ? c->planes * outputs * s.cost->moved_index : 0;
    return moving + indices + pooling + (stacks * at_least(tiles, 1 / vectors) * s.cost->tile);
}

float nnpool_estimate(const struct counts *counts, const struct kernel *kernel) {
    const struct costs *costs = costs_for(kernel->vector_bytes);
    const struct setting s = {counts, costs, kernel->vector_bytes};
    const bool in_order = depends_on_order(counts->problem);
    const float slowness = thresholds_for(kernel->isa).slowness;
    switch (kernel->family) {
    case FAMILY_MANY_PLANES: return slowness * many_planes(s);
    case FAMILY_SMALL_WINDOW: return in_order ? INFINITE : slowness * small_window(s);
    case FAMILY_LONG_REDUCTION: return in_order ? INFINITE : slowness * long_reduction(s);
    case FAMILY_ORDERED: return in_order ? slowness * ordered(s) : INFINITE;
    case FAMILY_GENERAL: return slowness * general(s);
    case FAMILY_PORTABLE: return portable(s);
    default: return INFINITE;
    }
}

/* How many_planes cuts a problem into tiles, each with some planes as its channels. */
#ifndef NNPOOL_TILING_H
#define NNPOOL_TILING_H

#include "cpu/frame/frame.h"

enum { MOST_TILE_PIXEL = 256 };

struct tile_layout {
    int32_t inputs[AXES], outputs[AXES];
    int32_t pixel_bytes;
    int32_t in_bytes, out_bytes, indices_bytes; /* In the workspace, in this order. */
};
LAYOUT_FITS(struct tile_layout);

/* A tile that has all of an axis's outputs also takes a little unread input, since whole rows join
 * into one run. */
static bool takes_whole_axis(const struct axis *a, ptrdiff_t outputs) {
    enum { LITTLE = 4 };
    return outputs == a->out && a->in - inputs_under(a, (struct range){0, outputs}).end < LITTLE;
}

static ptrdiff_t tile_inputs(const struct axis *a, ptrdiff_t outputs) {
    if (takes_whole_axis(a, outputs))
        return a->in;
    return lesser(a->in, ((outputs - 1) * a->stride) + window_extent(a));
}

/* The outputs in each piece of an axis, when `room` inputs of it fit a tile. */
static ptrdiff_t piece_length(const struct axis *a, ptrdiff_t room) {
    enum { OUTPUTS_PER_SHARED = 4, FEW_PIECES = 4 };
    const ptrdiff_t fitting = ((room - window_extent(a)) / a->stride) + 1;
    /* Neighbouring pieces both move the input of this many outputs, so a piece must have more. */
    const ptrdiff_t shared = divide_up(window_extent(a), a->stride) - 1;
    const ptrdiff_t all = (a->out / OUTPUTS_PER_SHARED) + 1;
    const ptrdiff_t shortest = (OUTPUTS_PER_SHARED * lesser(shared, all)) + 1;
    const ptrdiff_t longest = greater(fitting, shortest);
    /* Only a few pieces are evened out, so that the workspace stops growing with the axis. */
    const ptrdiff_t pieces = divide_up(a->out, longest);
    return pieces <= FEW_PIECES ? divide_up(a->out, pieces) : longest;
}

/* Cuts the outer axes first, until the tile is small enough. */
static void size_tile(ptrdiff_t outputs[AXES], const struct problem *p, ptrdiff_t pixel_bytes) {
    for (int i = 0; i < AXES; i++)
        outputs[i] = p->axis[i].out;
    for (int i = 0; i < AXES; i++) {
        const struct axis *a = &p->axis[i];
        int64_t bytes_per_input = pixel_bytes;
        for (int j = 0; j < AXES; j++)
            bytes_per_input *= j == i ? 1 : tile_inputs(&p->axis[j], outputs[j]);
        if (bytes_per_input * tile_inputs(a, a->out) <= (a->uneven ? 2 * TILE_BYTES : TILE_BYTES))
            return;
        outputs[i] = piece_length(a, (ptrdiff_t)(TILE_BYTES / bytes_per_input));
        /* Whole rows move as one run, so keeping them whole is worth a tile too large for the first
         * cache. */
        if (i == HEIGHT && bytes_per_input * tile_inputs(a, outputs[i]) <= 8 * TILE_BYTES)
            return;
    }
}

/* Wider pixels spread the cost of each window and each border. Sliding kernels take two or four
 * vectors at a time; beyond that, widen only while whole planes stay in the cache. */
static ptrdiff_t tile_pixel_bytes(const struct problem *p) {
    enum { LARGE_WINDOW_TAPS = 26 };
    const struct axis *a = p->axis;
    const int64_t pixels = (int64_t)a[DEPTH].in * a[HEIGHT].in * a[WIDTH].in;
    const int64_t budget = a[HEIGHT].uneven || a[WIDTH].uneven ? 2 * TILE_BYTES : TILE_BYTES / 2;
    const bool slides = a[HEIGHT].stride == 1 || a[WIDTH].stride == 1;
    ptrdiff_t least = slides ? 2 * VECTOR_BYTES : VECTOR_BYTES;
    if (slides && most_taps(p) >= LARGE_WINDOW_TAPS && 4 * VECTOR_BYTES * pixels <= 2 * TILE_BYTES)
        least = 4 * VECTOR_BYTES;
    const ptrdiff_t most = lesser(MOST_TILE_PIXEL, p->planes.count * p->pixel_bytes);
    ptrdiff_t bytes = VECTOR_BYTES;
    while (2 * bytes <= most && (bytes < least || 2 * bytes * pixels <= budget))
        bytes *= 2;
    return bytes;
}

/* False if a tile would be too large for any workspace. */
static bool lay_out_tile(struct tile_layout *layout, const struct problem *p,
                         ptrdiff_t pixel_bytes) {
    ptrdiff_t outputs[AXES];
    size_tile(outputs, p, pixel_bytes);
    int64_t in_bytes = pixel_bytes;
    int64_t out_bytes = pixel_bytes;
    for (int i = 0; i < AXES; i++) {
        const ptrdiff_t inputs = tile_inputs(&p->axis[i], outputs[i]);
        in_bytes *= inputs;
        out_bytes *= outputs[i];
        if (in_bytes + out_bytes > MOST_WORKSPACE / 16)
            return false;
        layout->inputs[i] = (int32_t)inputs;
        layout->outputs[i] = (int32_t)outputs[i];
    }
    const int64_t index_bytes = p->indices_bytes ? sizeof(int64_t) : 0;
    layout->pixel_bytes = (int32_t)pixel_bytes;
    layout->in_bytes = (int32_t)in_bytes;
    layout->out_bytes = (int32_t)out_bytes;
    layout->indices_bytes = (int32_t)(out_bytes / p->pixel_bytes * index_bytes);
    return true;
}

static ptrdiff_t tile_workspace(const struct tile_layout *layout) {
    return round_up(layout->in_bytes + layout->out_bytes + layout->indices_bytes, CACHE_LINE);
}

/* The whole problem, with a tile's channels and steps. */
static void tile_problem(struct problem *tile, const struct tile_layout *layout,
                         const struct problem *p) {
    *tile = *p;
    tile->is_tile = tile->indexes_planes = true;
    tile->batch = tile->planes = (struct loop){1, 0, 0};
    tile->pixel_bytes = layout->pixel_bytes;
    tile->channels = tile->pixel_bytes / p->pixel_bytes;
    tile->in_bytes = tile->out_bytes = tile->pixel_bytes;
    tile->indices_bytes = layout->indices_bytes;
    for (int i = WIDTH; i >= DEPTH; i--) {
        tile->axis[i].in_step = tile->in_bytes;
        tile->axis[i].out_step = tile->out_bytes;
        tile->in_bytes *= layout->inputs[i];
        tile->out_bytes *= layout->outputs[i];
    }
}

#endif

/* How a block's taps and outputs are numbered. Here steps count elements of dense tensors. */
#ifndef NNPOOL_CPU_INDICES_H
#define NNPOOL_CPU_INDICES_H

#include "cpu/blocks.h"

struct numbering {
    int64_t first; /* The index of the block's first tap. */
    int64_t *slot; /* Where that output's index goes. */
    int64_t planes, rows, pixels, channel, taps[AXES];
    ptrdiff_t plane_slots, row_slots, pixel_slots;
};

static inline struct numbering numbering_of(const struct block *b) {
    const struct problem *p = b->job->problem;
    const ptrdiff_t channel = b->job->region.bytes.begin / dtype_bytes(p->dtype);
    struct numbering n = {.channel = !p->indexes_planes, .slot = b->job->indices + channel};
    int64_t in = p->indexes_planes ? 1 : p->channels;
    ptrdiff_t out = p->channels;
    n.first = channel * n.channel;
    for (int i = WIDTH; i >= DEPTH; i--) {
        const struct axis *a = &p->axis[i];
        n.first += b->first_tap[i] * in;
        n.slot += b->first_output[i] * out;
        n.taps[i] = lesser(a->dilation, a->in) * in;
        if (i == WIDTH) {
            n.pixels = lesser(a->stride, a->in) * in;
            n.pixel_slots = out;
        } else if (i == HEIGHT) {
            n.rows = lesser(a->stride, a->in) * in;
            n.row_slots = out;
        }
        in *= a->in;
        out *= a->out;
    }
    n.planes = p->indexes_planes ? 0 : in;
    n.plane_slots = out;
    n.first += b->first_plane * n.planes;
    n.slot += b->first_plane * out;
    if (p->is_tile) {
        const ptrdiff_t size = dtype_bytes(p->dtype);
        n.slot = b->job->indices + ((b->out - b->job->out) / size);
        n.row_slots = b->rows.out_step / size;
    }
    return n;
}

/* What a tap adds to the index of its window's first. */
static inline int64_t tap_number(const int64_t steps[AXES], ptrdiff_t z, ptrdiff_t y, ptrdiff_t x) {
    return (z * steps[DEPTH]) + (y * steps[HEIGHT]) + (x * steps[WIDTH]);
}

/* The index of the first tap of an output, and where that output's index goes. */
static inline int64_t index_at(const struct numbering *n, struct row row, ptrdiff_t x,
                               ptrdiff_t c) {
    return n->first + (row.plane * n->planes) + (row.index * n->rows) + (x * n->pixels) +
           (c * n->channel);
}

static inline int64_t *slot_at(const struct numbering *n, struct row row, ptrdiff_t x,
                               ptrdiff_t c) {
    return n->slot + (row.plane * n->plane_slots) + (row.index * n->row_slots) +
           (x * n->pixel_slots) + c;
}

#endif

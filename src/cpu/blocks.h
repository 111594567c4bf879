/* Cuts a job into blocks of outputs whose windows are all alike, so that a kernel's loops meet
 * no padding and divide by one number. */
#ifndef NNPOOL_BLOCKS_H
#define NNPOOL_BLOCKS_H

#include "cpu/kernel.h"

/* A window's taps along one axis. */
struct run {
    ptrdiff_t count, step;
};

static inline ptrdiff_t tap_offset(const struct run taps[AXES], ptrdiff_t z, ptrdiff_t y,
                                   ptrdiff_t x) {
    return (z * taps[DEPTH].step) + (y * taps[HEIGHT].step) + (x * taps[WIDTH].step);
}

struct block {
    const struct job *job;
    const char *in; /* The first tap of the first output. */
    char *out;
    struct loop planes, rows, pixels;
    ptrdiff_t bytes; /* Of each pixel. */
    struct run taps[AXES];
    struct tally tally;
    /* Where it lies, for numbering indices. Planes count on through the batch. */
    ptrdiff_t first_plane, first_tap[AXES], first_output[AXES];
};

typedef void block_visitor(const struct block *block, void *context);

void nnpool_visit_blocks(const struct job *job, block_visitor *visit, void *context);

/* As nnpool_visit_blocks(), for a kernel that deals with the width itself. Each block is then at
 * the start of the row, with the tally of a window one tap wide. Ignore its `pixels` and its taps
 * along the width. */
void nnpool_visit_row_blocks(const struct job *job, block_visitor *visit, void *context);

static inline bool has_no_borders(const struct problem *p) {
    return !has_borders(&p->axis[DEPTH]) && !has_borders(&p->axis[HEIGHT]) &&
           !has_borders(&p->axis[WIDTH]);
}

/* Whether all of a problem's outputs make one block. */
static inline bool is_one_block(const struct problem *p) {
    return has_no_borders(p) && p->axis[DEPTH].out == 1 && p->batch.count == 1;
}

/* That block, for a whole job, without its taps, tally and numbering. */
ALWAYS_INLINE void place_only_block(struct block *b, const struct job *job) {
    const struct problem *p = job->problem;
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    b->job = job;
    b->in = job->in;
    b->out = job->out;
    b->planes = p->planes;
    b->rows = (struct loop){height->out, window_step(height), height->out_step};
    b->pixels = (struct loop){width->out, window_step(width), width->out_step};
    b->bytes = p->pixel_bytes;
}

/* Steps through a block's rows: for (row = first_row(b); row.in; next_row(b, &row)). */
struct row {
    const char *in;
    char *out;
    ptrdiff_t plane, index;
};

static inline struct row first_row(const struct block *b) {
    return (struct row){b->in, b->out, 0, 0};
}

static inline void next_plane(const struct block *b, struct row *row) {
    row->index = 0;
    if (++row->plane < b->planes.count) {
        row->in = b->in + (row->plane * b->planes.in_step);
        row->out = b->out + (row->plane * b->planes.out_step);
    } else {
        row->in = NULL;
    }
}

static inline void next_row(const struct block *b, struct row *row) {
    if (++row->index < b->rows.count) {
        row->in += b->rows.in_step;
        row->out += b->rows.out_step;
    } else {
        next_plane(b, row);
    }
}

/* A store may run past a row of `row_bytes` into outputs that the block writes later. Returns the
 * end of the block's outputs that follow `row` without a gap. */
static inline const char *overrun_limit(const struct block *b, struct row row,
                                        ptrdiff_t row_bytes) {
    if (b->rows.count > 1 && b->rows.out_step != row_bytes)
        return row.out + row_bytes;
    const ptrdiff_t plane_bytes = b->rows.count * row_bytes;
    const ptrdiff_t planes = b->planes.out_step == plane_bytes ? b->planes.count : row.plane + 1;
    return b->out + ((planes - 1) * b->planes.out_step) + plane_bytes;
}

/* Lists the offsets of a window's taps in row-major order, and returns how many there are. Each row
 * of taps is the one before it, moved on. */
static inline int list_taps(ptrdiff_t *offsets, const struct run taps[AXES]) {
    ptrdiff_t listed = 1;
    offsets[0] = 0;
    UNROLL
    for (int axis = WIDTH; axis >= DEPTH; axis--) {
        const struct run run = taps[axis];
        for (ptrdiff_t i = listed; i < listed * run.count; i++)
            offsets[i] = offsets[i - listed] + run.step;
        listed *= run.count;
    }
    return (int)listed;
}

/* The taps of a window that lies wholly inside the input. */
static inline void full_window(struct run taps[AXES], const struct problem *p) {
    for (int i = 0; i < AXES; i++)
        taps[i] = (struct run){p->axis[i].window, tap_step(&p->axis[i])};
}

/* Joins axes into one run where the step between taps stays the same from one into the next, as in
 * a dense global window. */
static inline void join_runs(struct run taps[AXES]) {
    for (int pass = HEIGHT; pass >= DEPTH; pass--) {
        const struct run outer = taps[HEIGHT];
        if (taps[WIDTH].count == 1)
            taps[WIDTH] = outer;
        else if (outer.count == 1 || outer.step == taps[WIDTH].count * taps[WIDTH].step)
            taps[WIDTH].count *= outer.count;
        else
            return;
        taps[HEIGHT] = taps[DEPTH];
        taps[DEPTH] = (struct run){1, 0};
    }
}

#endif

#include "kernels/blocks.h"

/* Borders are blocks of their own. Taking the input a band at a time keeps it in the cache
 * between them and the interior. */
enum { BAND_BYTES = 96 * 1024 };

struct walk {
    struct block block;
    block_visitor *visit;
    void *context;
    bool whole_rows;
};

/* In place a band is one row or plane, so that blocks come in memory order. */
static ptrdiff_t per_band(const struct job *job, ptrdiff_t count, ptrdiff_t step) {
    if (runs_in_place(job))
        return 1;
    return count * step <= BAND_BYTES ? count : greater(1, BAND_BYTES / step);
}

ALWAYS_INLINE struct span enter_span(struct block *block, struct place *place, int axis,
                                     ptrdiff_t o) {
    const struct problem *p = block->job->problem;
    struct span span = span_at(p, axis, o);
    span.outputs = lesser(span.outputs, block->job->region.axis[axis].end - o);
    place->in += span.first * p->axis[axis].in_step;
    place->out += o * p->axis[axis].out_step;
    block->taps[axis] = (struct run){span.inside, tap_step(&p->axis[axis])};
    block->first_tap[axis] = span.first;
    block->first_output[axis] = o;
    return span;
}

ALWAYS_INLINE void visit_rows(struct walk *walk, struct place rows, struct span d, struct span h) {
    struct block *block = &walk->block;
    const struct job *job = block->job;
    if (walk->whole_rows) {
        block->in = job->in + rows.in;
        block->out = job->out + rows.out;
        block->tally = tally_of(job->problem, d, h, (struct span){0, 1, 1, 1});
        walk->visit(block, walk->context);
        return;
    }
    const struct range columns = job->region.axis[WIDTH];
    for (ptrdiff_t x = columns.begin; x < columns.end; x += block->pixels.count) {
        struct place place = rows;
        const struct span w = enter_span(block, &place, WIDTH, x);
        block->in = job->in + place.in;
        block->out = job->out + place.out;
        block->pixels.count = w.outputs;
        block->tally = tally_of(job->problem, d, h, w);
        walk->visit(block, walk->context);
    }
}

ALWAYS_INLINE void visit_planes(struct walk *walk, struct place planes) {
    struct block *block = &walk->block;
    const struct region *region = &block->job->region;
    const struct axis *width = &block->job->problem->axis[WIDTH];
    const struct range rows = region->axis[HEIGHT];
    for (ptrdiff_t z = region->axis[DEPTH].begin; z < region->axis[DEPTH].end; z++) {
        struct place slice = planes;
        const struct span d = enter_span(block, &slice, DEPTH, z);
        for (ptrdiff_t y = rows.begin; y < rows.end; y += block->rows.count) {
            struct place place = slice;
            const struct span h = enter_span(block, &place, HEIGHT, y);
            block->rows.count = walk->whole_rows || length(width->interior) == width->out
                                    ? h.outputs
                                    : per_band(block->job, h.outputs, block->rows.in_step);
            visit_rows(walk, place, d, h);
        }
    }
}

static bool is_one_block(const struct problem *p) {
    return p->axis[DEPTH].out == 1 && length(p->axis[HEIGHT].interior) == p->axis[HEIGHT].out &&
           length(p->axis[WIDTH].interior) == p->axis[WIDTH].out;
}

ALWAYS_INLINE void visit_job(const struct job *job, block_visitor *visit, void *context,
                             bool whole_rows) {
    const struct problem *p = job->problem;
    const struct region *region = &job->region;
    struct walk walk;
    walk.visit = visit;
    walk.whole_rows = whole_rows;
    walk.context = context;
    struct block *block = &walk.block;
    block->job = job;
    block->planes = p->planes;
    block->rows = (struct loop){0, window_step(&p->axis[HEIGHT]), p->axis[HEIGHT].out_step};
    block->pixels = (struct loop){0, window_step(&p->axis[WIDTH]), p->axis[WIDTH].out_step};
    block->bytes = length(region->bytes);

    for (ptrdiff_t image = region->batch.begin; image < region->batch.end; image++) {
        for (ptrdiff_t plane = region->planes.begin; plane < region->planes.end;
             plane += block->planes.count) {
            const ptrdiff_t left = region->planes.end - plane;
            block->planes.count = is_one_block(p) ? left : per_band(job, left, p->planes.in_step);
            block->first_plane = (image * p->planes.count) + plane;
            visit_planes(&walk, plane_at(job, image, plane));
        }
    }
}

void nnpool_visit_blocks(const struct job *job, block_visitor *visit, void *context) {
    visit_job(job, visit, context, false);
}

void nnpool_visit_row_blocks(const struct job *job, block_visitor *visit, void *context) {
    visit_job(job, visit, context, true);
}

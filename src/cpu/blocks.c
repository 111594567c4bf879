#include "cpu/blocks.h"

struct visit {
    struct block block;
    block_visitor *visitor;
    void *context;
    bool whole_rows;
};

/* In place a band is one row or plane, so that blocks come in memory order. */
static ptrdiff_t per_band(const struct job *job, ptrdiff_t count, ptrdiff_t step) {
    if (runs_in_place(job))
        return 1;
    return count * step <= BLOCK_BAND_BYTES ? count : greater(1, BLOCK_BAND_BYTES / step);
}

ALWAYS_INLINE void enter(struct block *block, struct place *place, int axis, ptrdiff_t o,
                         struct span span) {
    const struct axis *a = &block->job->problem->axis[axis];
    place->in += span.first * a->in_step;
    place->out += o * a->out_step;
    block->taps[axis] = (struct run){span.inside, tap_step(a)};
    block->first_tap[axis] = span.first;
    block->first_output[axis] = o;
}

ALWAYS_INLINE struct span enter_span(struct block *block, struct place *place, int axis,
                                     ptrdiff_t o) {
    struct span span = span_at(block->job->problem, axis, o);
    span.outputs = lesser(span.outputs, block->job->region.axis[axis].end - o);
    enter(block, place, axis, o, span);
    return span;
}

ALWAYS_INLINE void visit_rows(struct visit *visit, struct place rows, struct span d,
                              struct span h) {
    struct block *block = &visit->block;
    const struct job *job = block->job;
    if (visit->whole_rows) {
        block->in = job->in + rows.in;
        block->out = job->out + rows.out;
        block->tally = tally_of(job->problem, d, h, (struct span){0, 1, 1, 1});
        visit->visitor(block, visit->context);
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
        visit->visitor(block, visit->context);
    }
}

ALWAYS_INLINE void visit_planes(struct visit *visit, struct place planes) {
    struct block *block = &visit->block;
    const struct region *region = &block->job->region;
    const struct axis *width = &block->job->problem->axis[WIDTH];
    const struct range rows = region->axis[HEIGHT];
    for (ptrdiff_t z = region->axis[DEPTH].begin; z < region->axis[DEPTH].end; z++) {
        struct place slice = planes;
        const struct span d = enter_span(block, &slice, DEPTH, z);
        for (ptrdiff_t y = rows.begin; y < rows.end; y += block->rows.count) {
            struct place place = slice;
            const struct span h = enter_span(block, &place, HEIGHT, y);
            block->rows.count = visit->whole_rows || !has_borders(width)
                                    ? h.outputs
                                    : per_band(block->job, h.outputs, block->rows.in_step);
            visit_rows(visit, place, d, h);
        }
    }
}

/* Where an image has one plane, the batch takes the planes' place, so that a block spans it. */
struct stacks {
    struct range images, planes;
    bool of_images;
};

ALWAYS_INLINE struct stacks stacks_of(const struct job *job) {
    if (job->problem->planes.count == 1)
        return (struct stacks){{0, 1}, job->region.batch, true};
    return (struct stacks){job->region.batch, job->region.planes, false};
}

ALWAYS_INLINE struct place enter_plane(struct block *block, struct stacks stacks, ptrdiff_t image,
                                       ptrdiff_t plane) {
    const struct job *job = block->job;
    block->first_plane = (image * job->problem->planes.count) + plane;
    return stacks.of_images ? plane_at(job, plane, 0) : plane_at(job, image, plane);
}

ALWAYS_INLINE void start_block(struct block *block, const struct job *job, struct stacks stacks) {
    const struct problem *p = job->problem;
    block->job = job;
    block->planes = stacks.of_images ? p->batch : p->planes;
    block->rows = (struct loop){0, window_step(&p->axis[HEIGHT]), p->axis[HEIGHT].out_step};
    block->pixels = (struct loop){0, window_step(&p->axis[WIDTH]), p->axis[WIDTH].out_step};
    block->bytes = length(job->region.bytes);
}

static NEVER_INLINE void visit_bands(const struct job *job, block_visitor *visitor, void *context,
                                     bool whole_rows) {
    const struct stacks stacks = stacks_of(job);
    struct visit visit;
    visit.visitor = visitor;
    visit.whole_rows = whole_rows;
    visit.context = context;
    struct block *block = &visit.block;
    start_block(block, job, stacks);
    for (ptrdiff_t image = stacks.images.begin; image < stacks.images.end; image++) {
        for (ptrdiff_t plane = stacks.planes.begin; plane < stacks.planes.end;
             plane += block->planes.count) {
            block->planes.count = per_band(job, stacks.planes.end - plane, block->planes.in_step);
            visit_planes(&visit, enter_plane(block, stacks, image, plane));
        }
    }
}

/* Without borders a stack of planes is one block. */
static NEVER_INLINE void visit_stacks(const struct job *job, block_visitor *visit, void *context,
                                      bool whole_rows) {
    const struct problem *p = job->problem;
    const struct region *region = &job->region;
    struct block block;
    const struct stacks stacks = stacks_of(job);
    start_block(&block, job, stacks);
    block.planes.count = length(stacks.planes);
    block.rows.count = length(region->axis[HEIGHT]);
    block.pixels.count = length(region->axis[WIDTH]);
    struct place corner = {0, 0};
    struct span spans[AXES];
    UNROLL
    for (int i = 0; i < AXES; i++) {
        const struct axis *a = &p->axis[i];
        const ptrdiff_t o = region->axis[i].begin;
        const ptrdiff_t taps = whole_rows && i == WIDTH ? 1 : a->window;
        spans[i] = (struct span){o * a->stride, taps, taps, 1};
        enter(&block, &corner, i, o, spans[i]);
    }
    block.tally = tally_of(p, spans[DEPTH], spans[HEIGHT], spans[WIDTH]);
    for (ptrdiff_t image = stacks.images.begin; image < stacks.images.end; image++) {
        const struct place plane = enter_plane(&block, stacks, image, stacks.planes.begin);
        block.in = job->in + (plane.in + corner.in);
        block.out = job->out + (plane.out + corner.out);
        visit(&block, context);
    }
}

/* Neither callee is inlined, so that a microcontroller's stack holds only one struct block. */
ALWAYS_INLINE void visit_job(const struct job *job, block_visitor *visit, void *context,
                             bool whole_rows) {
    if (has_no_borders(job->problem) && job->problem->axis[DEPTH].out <= 1)
        visit_stacks(job, visit, context, whole_rows);
    else
        visit_bands(job, visit, context, whole_rows);
}

void nnpool_visit_blocks(const struct job *job, block_visitor *visit, void *context) {
    visit_job(job, visit, context, false);
}

void nnpool_visit_row_blocks(const struct job *job, block_visitor *visit, void *context) {
    visit_job(job, visit, context, true);
}

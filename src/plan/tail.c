#include "plan/tail.h"

#include "cpu/portable/portable.h"

static void run_planes(struct job job, const struct kernel *kernel, struct range images,
                       ptrdiff_t begin, ptrdiff_t end) {
    job.region.batch = images;
    job.region.planes =
        (struct range){greater(job.region.planes.begin, begin), lesser(job.region.planes.end, end)};
    if (length(job.region.planes) > 0)
        kernel->run(&job, kernel->pool);
}

/* In place the input is gone after one pass, so each pixel's tail follows its other channels. */
static void pool_pixel_by_pixel(const struct block *b, void *tail_job) {
    const ptrdiff_t start = b->job->problem->tail_start;
    struct block pixel = *b;
    pixel.planes.count = pixel.rows.count = pixel.pixels.count = 1;
    for (struct row row = first_row(b); row.in; next_row(b, &row))
        for (ptrdiff_t x = 0; x < b->pixels.count; x++)
            for (ptrdiff_t first = 0; first < b->bytes; first += pixel.bytes) {
                pixel.job = first ? tail_job : b->job;
                pixel.bytes = first ? b->bytes - start : start;
                pixel.in = row.in + (x * b->pixels.in_step) + first;
                pixel.out = row.out + (x * b->pixels.out_step) + first;
                nnpool_pool_block(&pixel, NULL);
            }
}

/* The tail is narrower than the pixel that the plan's kernel was chosen for. */
static const struct kernel *kernel_for_tail(const struct problem *tail, int32_t isa) {
    const struct kernel *const *kernel = nnpool_kernels;
    for (; kernel[1]; kernel++)
        if ((*kernel)->isa == isa && !(*kernel)->whole_rows &&
            is_able_without_workspace(*kernel, tail))
            break;
    return *kernel;
}

void nnpool_run_with_tail(const struct job *job, const struct kernel *kernel) {
    const struct problem *p = job->problem;
    struct problem tail = *p;
    struct job tail_job = *job;
    tail.finish.formula.tie = TIE_AWAY;
    tail_job.problem = &tail;
    if (p->channels == 1) {
        const struct range batch = job->region.batch;
        const ptrdiff_t at_once = runs_in_place(job) ? 1 : length(batch);
        for (ptrdiff_t image = batch.begin; image < batch.end; image += at_once) {
            const struct range images = {image, image + at_once};
            run_planes(*job, kernel, images, 0, p->tail_start);
            run_planes(tail_job, kernel, images, p->tail_start, p->planes.count);
        }
        return;
    }
    if (runs_in_place(job)) {
        nnpool_visit_blocks(job, pool_pixel_by_pixel, &tail_job);
        return;
    }
    kernel->run(job, kernel->pool);
    if (job->region.bytes.end < p->pixel_bytes)
        return;
    /* The formula is for bytes, so channels and bytes count alike. */
    tail.channels = tail.pixel_bytes = p->channels - p->tail_start;
    tail.in_bytes -= p->tail_start;
    tail_job.in += p->tail_start;
    tail_job.out += p->tail_start;
    tail_job.region.bytes = (struct range){0, tail.pixel_bytes};
    kernel = kernel_for_tail(&tail, kernel->isa);
    kernel->run(&tail_job, kernel->pool);
}

#include "plan/tail.h"

#include "cpu/portable/portable.h"

static void run_planes(struct job job, struct range images, ptrdiff_t begin, ptrdiff_t end) {
    job.is_whole = false;
    job.region.batch = images;
    job.region.planes =
        (struct range){greater(job.region.planes.begin, begin), lesser(job.region.planes.end, end)};
    if (length(job.region.planes) > 0)
        run_job(&job);
}

/* In place, a first pass would overwrite the input that the tail needs. So each pixel's tail is
 * pooled right after its other channels. */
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

void nnpool_tail_problem(struct problem *tail, const struct problem *whole) {
    *tail = *whole;
    tail->finish.formula.tie = TIE_AWAY;
    if (whole->channels == 1)
        return;
    /* The formula is for bytes, so channels and bytes count alike. */
    tail->channels = tail->pixel_bytes = whole->channels - whole->tail_start;
    tail->in_bytes -= whole->tail_start;
}

void nnpool_run_with_tail(const struct job *job, const struct schedule *for_channels) {
    const struct problem *p = job->problem;
    struct problem tail;
    struct job tail_job = *job;
    nnpool_tail_problem(&tail, p);
    tail_job.problem = &tail;
    if (p->channels == 1) {
        const struct range batch = job->region.batch;
        const ptrdiff_t at_once = runs_in_place(job) ? 1 : length(batch);
        for (ptrdiff_t image = batch.begin; image < batch.end; image += at_once) {
            const struct range images = {image, image + at_once};
            run_planes(*job, images, 0, p->tail_start);
            run_planes(tail_job, images, p->tail_start, p->planes.count);
        }
        return;
    }
    if (runs_in_place(job)) {
        nnpool_visit_blocks(job, pool_pixel_by_pixel, &tail_job);
        return;
    }
    run_job(job);
    if (job->region.bytes.end < p->pixel_bytes)
        return;
    tail_job.schedule = for_channels;
    tail_job.in += p->tail_start;
    tail_job.out += p->tail_start;
    tail_job.region.bytes = (struct range){0, tail.pixel_bytes};
    run_job(&tail_job);
}

#include "core/tail.h"

static void run_planes(struct job job, const struct kernel *kernel, ptrdiff_t begin,
                       ptrdiff_t end) {
    job.region.planes =
        (struct range){greater(job.region.planes.begin, begin), lesser(job.region.planes.end, end)};
    if (length(job.region.planes) > 0)
        kernel->run(&job, kernel->pool);
}

/* The tail is narrower than the pixel that the plan's kernel was chosen for. */
static const struct kernel *kernel_for_tail(const struct problem *tail, int32_t isa) {
    const struct kernel *const *kernel = nnpool_kernels;
    for (; kernel[1]; kernel++) {
        if ((*kernel)->isa != isa || (*kernel)->whole_rows)
            continue;
        const struct fit fit = (*kernel)->fit(tail);
        if (fit.fitness != UNABLE && !fit.workspace)
            break;
    }
    return *kernel;
}

void nnpool_run_with_tail(const struct job *job, const struct kernel *kernel) {
    const struct problem *p = job->problem;
    struct problem tail = *p;
    struct job tail_job = *job;
    tail.finish.formula.tie = TIE_AWAY;
    tail_job.problem = &tail;
    if (p->channels == 1) {
        run_planes(*job, kernel, 0, p->tail_start);
        run_planes(tail_job, kernel, p->tail_start, p->planes.count);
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

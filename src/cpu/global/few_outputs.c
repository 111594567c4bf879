/* Global pooling of a large image with few channels, whose outputs are too few to share between
 * threads. Other kernels pool a fixed number of bands of the input, and then the bands' results.
 * One thread does the same, so that the bits do not depend on how many there are. */
#include "cpu/frame/frame.h"
#include "cpu/portable/portable.h"

extern const struct kernel SIMD_NAME(nnpool_planes), SIMD_NAME(nnpool_deep),
    SIMD_NAME(nnpool_folded), SIMD_NAME(nnpool_direct);

static void delegate(const struct job *job) {
    static const struct kernel *const kernels[] = {
        &SIMD_NAME(nnpool_planes), &SIMD_NAME(nnpool_deep), &SIMD_NAME(nnpool_folded),
        &SIMD_NAME(nnpool_direct)};
    const struct kernel *chosen = &nnpool_portable;
    for (size_t i = 0; chosen == &nnpool_portable && i < COUNT_OF(kernels); i++) {
        const struct fit fit = kernels[i]->fit(job->problem);
        if (fit.fitness == SUITED && !fit.workspace)
            chosen = kernels[i];
    }
    chosen->run(job, chosen->pool);
}

/* The outermost axis that is long enough, or AXES. */
static int banded_axis(const struct problem *p) {
    int axis = DEPTH;
    while (axis < AXES && p->axis[axis].in < BANDS)
        axis++;
    return axis;
}

/* Each band's results are a dense tensor in the workspace. */
static ptrdiff_t result_bytes(const struct problem *p) {
    return p->batch.count * p->planes.count * p->pixel_bytes;
}

static ptrdiff_t result_pitch(const struct problem *p) {
    return round_up(result_bytes(p), CACHE_LINE);
}

static void resize_whole_axis(struct axis *a, ptrdiff_t in, ptrdiff_t in_step) {
    *a = (struct axis){.in = in,
                       .out = 1,
                       .window = in,
                       .stride = 1,
                       .dilation = 1,
                       .interior = {0, 1},
                       .in_step = in_step,
                       .out_step = a->out_step};
}

/* The problem without its finish, and with a band's results as its output. */
static struct problem unfinished(const struct problem *whole) {
    struct problem p = *whole;
    p.divisor_rule = NNPOOL_DIVIDE_GIVEN;
    p.divisor = 1;
    p.finish.requantises = false;
    p.finish.low = -__builtin_inf();
    p.finish.high = __builtin_inf();
    if (is_integer(p.dtype)) {
        p.finish.low_code = lowest_code(p.dtype);
        p.finish.high_code = highest_code(p.dtype);
    }
    p.planes.out_step = p.pixel_bytes;
    p.batch.out_step = p.planes.count * p.pixel_bytes;
    for (int i = 0; i < AXES; i++)
        p.axis[i].out_step = p.pixel_bytes;
    p.out_bytes = result_bytes(whole);
    return p;
}

static void pool_bands(const struct job *job, struct range bands) {
    const struct problem *whole = job->problem;
    const int axis = banded_axis(whole);
    const struct axis *a = &whole->axis[axis];
    struct problem p = unfinished(whole);
    struct job band = *job;
    band.problem = &p;
    for (ptrdiff_t i = bands.begin; i < bands.end; i++) {
        const ptrdiff_t first = (a->in / BANDS * i) + lesser(i, a->in % BANDS);
        resize_whole_axis(&p.axis[axis], (a->in / BANDS) + (i < a->in % BANDS), a->in_step);
        p.in_bytes = whole->in_bytes - (first * a->in_step);
        band.in = job->in + (first * a->in_step);
        band.out = job->workspace + (i * result_pitch(whole));
        delegate(&band);
    }
}

/* The results are a column of pixels, one to a band. */
static void gather(const struct job *job) {
    struct problem p = *job->problem;
    p.divisor = (int32_t)largest_tally(&p).divisor;
    p.divisor_rule = NNPOOL_DIVIDE_GIVEN;
    p.planes.in_step = p.pixel_bytes;
    p.batch.in_step = p.planes.count * p.pixel_bytes;
    p.in_bytes = BANDS * result_pitch(&p);
    resize_whole_axis(&p.axis[DEPTH], 1, p.in_bytes);
    resize_whole_axis(&p.axis[HEIGHT], BANDS, result_pitch(&p));
    resize_whole_axis(&p.axis[WIDTH], 1, p.pixel_bytes);
    struct job results = *job;
    results.problem = &p;
    results.in = job->workspace;
    delegate(&results);
}

static void run(const struct job *job, pool_function *pool) {
    (void)pool;
    pool_bands(job, (struct range){0, BANDS});
    gather(job);
}

static struct fit fit(const struct problem *p) {
    /* Below the first size the bands would slow one thread. Beyond the others, threads can share
     * the outputs. */
    enum { LEAST_BYTES = 2 << 20, MOST_PLANES = 3, MOST_PIXEL_BYTES = 1024 };
    /* A band's result must lose nothing in the tensor's own type. */
    const bool lossless = is_extremum(p->op) || (p->op == NNPOOL_AVG && p->dtype == NNPOOL_F32);
    if (!lossless || !is_whole(&p->axis[WIDTH]) || !is_whole(&p->axis[HEIGHT]) ||
        !is_whole(&p->axis[DEPTH]) || banded_axis(p) == AXES || !nnpool_has_vector_form(p) ||
        most_taps(p) > INT32_MAX || result_bytes(p) > MOST_WORKSPACE / BANDS)
        return (struct fit){UNABLE, 0};
    const bool few_outputs =
        p->batch.count * p->planes.count <= MOST_PLANES && p->pixel_bytes < MOST_PIXEL_BYTES;
    return fit_if(true, few_outputs && most_taps(p) * result_bytes(p) >= LEAST_BYTES,
                  BANDS * result_pitch(p));
}

static const struct stages stages = {pool_bands, gather};

extern const struct kernel SIMD_NAME(nnpool_banded);
const struct kernel SIMD_NAME(nnpool_banded) = {
    .name = SIMD_TEXT "-banded", .isa = SIMD_ISA, .fit = fit, .run = run, .stages = &stages};

/* Global pooling of a large image with few channels, whose outputs are too few to divide between
 * threads. One child pools each share of the input, and another then pools the shares' results. A
 * single thread takes the same steps, so that the bits do not depend on the number of threads. */
#include "cpu/frame/frame.h"

enum { POOLS_SHARES, GATHERS, CHILDREN };

/* The outermost axis that is long enough to share, or AXES. */
static int shared_axis(const struct problem *p) {
    int axis = DEPTH;
    while (axis < AXES && p->axis[axis].in < SHARES)
        axis++;
    return axis;
}

/* The results are a dense tensor in the workspace: for each plane a row, with a pixel per share. */
static ptrdiff_t results_row(const struct problem *p) { return SHARES * p->pixel_bytes; }

static ptrdiff_t results_bytes(const struct problem *p) {
    return round_up(p->batch.count * p->planes.count * results_row(p), CACHE_LINE);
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

/* The problem of one share: without the finish, and with the results as its output. Returns where
 * its input starts. The first share is the longest. */
static ptrdiff_t share_problem(struct problem *p, const struct problem *whole, ptrdiff_t share) {
    *p = *whole;
    p->divisor_rule = NNPOOL_DIVIDE_GIVEN;
    p->divisor = 1;
    p->finish.requantises = false;
    p->finish.low = -__builtin_inf();
    p->finish.high = __builtin_inf();
    if (is_integer(p->dtype)) {
        p->finish.low_code = lowest_code(p->dtype);
        p->finish.high_code = highest_code(p->dtype);
    }
    p->planes.out_step = results_row(p);
    p->batch.out_step = p->planes.count * results_row(p);

    const int axis = shared_axis(whole);
    const struct axis *a = &whole->axis[axis];
    const ptrdiff_t longer_shares = a->in % SHARES;
    const ptrdiff_t first = (a->in / SHARES * share) + lesser(share, longer_shares);
    resize_whole_axis(&p->axis[axis], (a->in / SHARES) + (share < longer_shares), a->in_step);
    /* A share may read past its own end, up to the end of the tensor. */
    p->in_bytes -= first * a->in_step;
    return first * a->in_step;
}

static void gather_problem(struct problem *p, const struct problem *whole) {
    *p = *whole;
    p->divisor = (int32_t)largest_tally(p).divisor;
    p->divisor_rule = NNPOOL_DIVIDE_GIVEN;
    p->planes.in_step = results_row(p);
    p->batch.in_step = p->planes.count * results_row(p);
    p->in_bytes = results_bytes(p);
    resize_whole_axis(&p->axis[DEPTH], 1, results_row(p));
    resize_whole_axis(&p->axis[HEIGHT], 1, results_row(p));
    resize_whole_axis(&p->axis[WIDTH], SHARES, p->pixel_bytes);
}

static bool child_problem(struct problem *child, int index, const struct schedule *schedule,
                          const struct problem *p) {
    (void)schedule;
    if (index == POOLS_SHARES)
        share_problem(child, p, 0);
    else
        gather_problem(child, p);
    return false;
}

static void pool_shares(const struct job *job, struct range shares) {
    struct problem p;
    struct job child = *job;
    child.problem = &p;
    child.schedule += 1 + POOLS_SHARES;
    child.is_whole = false; /* Only the first share is the problem that was planned. */
    for (ptrdiff_t i = shares.begin; i < shares.end; i++) {
        child.in = job->in + share_problem(&p, job->problem, i);
        child.out = job->workspace + (i * p.pixel_bytes);
        run_job(&child);
    }
}

static void gather(const struct job *job) {
    struct problem p;
    gather_problem(&p, job->problem);
    struct job child = *job;
    child.problem = &p;
    child.schedule += 1 + GATHERS;
    child.in = job->workspace;
    run_job(&child);
}

static void pool(const struct job *job) {
    pool_shares(job, (struct range){0, SHARES});
    gather(job);
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    (void)schedule, (void)request;
    /* A share's result must lose nothing in the tensor's own type. */
    const bool lossless = is_extremum(p->op) || (p->op == NNPOOL_AVG && p->dtype == NNPOOL_F32);
    if (!lossless || !is_global(p) || shared_axis(p) == AXES || most_taps(p) > INT32_MAX)
        return UNABLE;
    const ptrdiff_t output_bytes = p->batch.count * p->planes.count * p->pixel_bytes;
    return output_bytes && output_bytes <= MOST_WORKSPACE / SHARES ? results_bytes(p) : UNABLE;
}

static const struct stages stages = {pool_shares, gather};

VECTOR_KERNEL(few_outputs, .family = FAMILY_FEW_OUTPUTS, .in_place = true, .children = CHILDREN,
              .child_problem = child_problem, .stages = &stages);

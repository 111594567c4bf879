#include "plan/parts.h"

enum {
    /* A thread must save the time of moving this many bytes, which is what waking it costs. */
    BYTES_WORTH_A_THREAD = 320 * 1024,
    FEW_BYTES = 16 * 1024,
    /* A part's share of a pixel is at least a cache line, and so at least a vector. */
    CHANNEL_GRAIN = 64,
    /* The time of the whole problem, in the units that cuts are compared in. */
    WHOLE = 256,
};

/* A way to cut a region: along one range, at multiples of a grain. */
struct cut {
    struct range *range;
    ptrdiff_t grain;
    ptrdiff_t waste; /* What a part costs beyond its own length. */
};

static ptrdiff_t pieces(struct cut cut) { return greater(1, length(*cut.range) / cut.grain); }

/* The time of the longest part, out of WHOLE. */
static int64_t time_of(struct cut cut, int32_t parts) {
    const ptrdiff_t total = length(*cut.range);
    const ptrdiff_t longest = (divide_up(pieces(cut), parts) * cut.grain) + (total % cut.grain);
    return ((int64_t)lesser(longest, total) + cut.waste) * WHOLE / total;
}

/* Both sides of a cut read the input that their windows share. That is about half of the work on
 * as many outputs. */
static struct cut cut_axis(struct region *region, const struct problem *p, int axis) {
    const struct axis *a = &p->axis[axis];
    return (struct cut){&region->axis[axis], 1, (most_inside(a) - 1) / a->stride / 2};
}

/* Prefetching runs on into the other parts' share of each pixel. That is worst where a kernel
 * streams its outputs, since the cores then take lines from each other. */
static struct cut cut_channels(struct region *region, const struct plan *plan) {
    const bool streams = !has_one_window(&plan->problem) && !plan->workspace;
    return (struct cut){&region->bytes, CHANNEL_GRAIN, streams ? 4096 : 80};
}

/* The quickest cut. An outer one keeps memory in order, so an inner one must be clearly quicker. */
static struct cut choose_cut(struct region *region, const struct plan *plan, int32_t parts) {
    const struct problem *p = &plan->problem;
    const struct cut cuts[] = {
        {&region->batch, 1, 0},
        {&region->planes, greater(1, plan->kernel->plane_grain / p->pixel_bytes), 0},
        cut_axis(region, p, DEPTH),
        cut_axis(region, p, HEIGHT),
        cut_axis(region, p, WIDTH),
        cut_channels(region, plan),
    };
    struct cut best = cuts[0];
    for (size_t i = 1; i < COUNT_OF(cuts); i++) {
        if ((plan->kernel->whole_rows && cuts[i].range == &region->axis[WIDTH]) ||
            (plan->kernel->whole_pixels && cuts[i].range == &region->bytes))
            continue;
        if (pieces(cuts[i]) > 1 &&
            (pieces(best) == 1 || 9 * time_of(cuts[i], parts) < 8 * time_of(best, parts)))
            best = cuts[i];
    }
    return best;
}

bool nnpool_take_part(struct region *region, const struct plan *plan, int32_t part, int32_t parts) {
    /* Any input of an unpool may land anywhere. */
    if (plan->problem.op == NNPOOL_UNPOOL)
        return part == 0;
    const struct cut cut = choose_cut(region, plan, parts);
    /* A plan with stages may have been given its parts for those alone. */
    if (has_stages(plan) && time_of(cut, parts) >= WHOLE)
        return part == 0;
    const ptrdiff_t count = pieces(cut);
    const ptrdiff_t first = (count / parts * part) + lesser(part, count % parts);
    const ptrdiff_t end = first + (count / parts) + (part < count % parts);
    cut.range->begin = first * cut.grain;
    if (end < count)
        cut.range->end = end * cut.grain;
    return first < end;
}

/* The bytes that a vector loop would move in the time that the problem takes. */
static int64_t work_of(const struct plan *plan) {
    const struct problem *p = &plan->problem;
    int64_t inputs = (int64_t)p->batch.count * p->planes.count * p->pixel_bytes;
    int64_t outputs = inputs;
    for (int i = 0; i < AXES; i++) {
        inputs *= p->axis[i].in;
        outputs *= p->axis[i].out;
    }
    /* Overlapping windows cost more per output, until separable kernels level it off. */
    const int64_t level = is_extremum(p->op) ? 10 : 48;
    const int64_t taps = most_taps(p) < level ? most_taps(p) : level;
    const int64_t work = inputs + (outputs * taps / 2);
    if (plan->kernel->isa == NNPOOL_ISA_PORTABLE || depends_on_order(p))
        return 4 * work;
    return plan->kernel->plane_grain ? 2 * work : work; /* It transposes both tensors. */
}

int32_t nnpool_plan_parts(const nnpool_plan *opaque, int32_t threads) {
    const struct plan *plan = open_plan(opaque);
    if (!plan || threads <= 1 || plan->problem.op == NNPOOL_UNPOOL)
        return 1;
    /* The shortest calls would notice even the estimate. */
    if (plan->problem.in_bytes < FEW_BYTES && plan->problem.out_bytes < FEW_BYTES / 4)
        return 1;
    const int64_t worth = work_of(plan) / BYTES_WORTH_A_THREAD;
    if (worth < 2)
        return 1;
    const int32_t parts = worth < threads ? (int32_t)worth : threads;
    if (has_stages(plan))
        return (int32_t)lesser(parts, BANDS);
    struct region region = whole_region(&plan->problem);
    const struct cut cut = choose_cut(&region, plan, parts);
    const int64_t time = time_of(cut, parts);
    const bool pays =
        time < WHOLE * 7 / 8 && work_of(plan) / WHOLE * (WHOLE - time) >= BYTES_WORTH_A_THREAD;
    return pays ? (int32_t)lesser(parts, pieces(cut)) : 1;
}

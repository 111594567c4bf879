#include "plan/parts.h"

enum {
    /* A thread must save the time of moving this many bytes, which is what waking it costs. */
    BYTES_WORTH_A_THREAD = 320 * 1024,
    /* The time of the whole problem, in the units that cuts are compared in. */
    WHOLE_TIME = 256,
};

/* What a region can be cut along, outermost first. */
enum { BY_IMAGE, BY_PLANE, BY_DEPTH, BY_HEIGHT, BY_WIDTH, BY_CHANNEL, DIMENSIONS };

static struct range *range_along(struct region *region, int dimension) {
    switch (dimension) {
    case BY_IMAGE: return &region->batch;
    case BY_PLANE: return &region->planes;
    case BY_CHANNEL: return &region->bytes;
    default: return &region->axis[dimension - BY_DEPTH];
    }
}

/* A way to cut: along one dimension, into pieces of a grain. The last takes what is left over. */
struct cut {
    ptrdiff_t length, grain, pieces;
    ptrdiff_t waste; /* What a part costs beyond its own length. */
};

/* A kernel with stages hands its own regions on to its first child. */
static bool needs_whole_pixels(const struct plan *plan) {
    return plan->schedules[has_stages(plan)].whole_pixels;
}

static struct cut cut_along(const struct plan *plan, int dimension) {
    /* Prefetching runs on into the other parts' share of each pixel. That is worst where a kernel
     * streams its outputs, since the cores then take lines from each other. */
    enum { STREAMED_CHANNELS_WASTE = 4096, CHANNELS_WASTE = 80 };
    const struct problem *p = &plan->problem;
    const struct kernel *kernel = kernel_of(plan);
    struct region whole = whole_region(p);
    struct cut cut = {.length = length(*range_along(&whole, dimension)), .grain = 1};
    if (dimension == BY_PLANE) {
        cut.grain = greater(1, kernel->plane_grain / p->pixel_bytes);
    } else if (dimension == BY_CHANNEL) {
        const bool streams = !has_one_window(p) && !plan->workspace;
        cut.grain = needs_whole_pixels(plan) ? cut.length : CACHE_LINE;
        cut.waste = streams ? STREAMED_CHANNELS_WASTE : CHANNELS_WASTE;
    } else if (dimension != BY_IMAGE) {
        /* Both sides of a cut read the input that their windows share. That is about half of the
         * work on as many outputs. */
        const struct axis *a = &p->axis[dimension - BY_DEPTH];
        cut.grain = dimension == BY_WIDTH && kernel->whole_rows ? cut.length : 1;
        cut.waste = (most_inside(a) - 1) / a->stride / 2;
    }
    cut.pieces = greater(1, cut.length / cut.grain);
    return cut;
}

/* The time of the longest part, out of WHOLE_TIME. */
static int64_t time_of(struct cut cut, int32_t parts) {
    const ptrdiff_t spared = (cut.pieces - divide_up(cut.pieces, parts)) * cut.grain;
    return ((int64_t)cut.length - spared + cut.waste) * WHOLE_TIME / cut.length;
}

/* The quickest cut. An outer one keeps memory in order, so an inner one must be clearly quicker. */
static uint8_t quickest(const struct cut cuts[DIMENSIONS], int32_t parts) {
    uint8_t best = BY_IMAGE;
    int64_t best_time = INT64_MAX / 8;
    for (int i = BY_IMAGE; i < DIMENSIONS; i++) {
        if (cuts[i].pieces == 1)
            continue;
        const int64_t time = time_of(cuts[i], parts);
        if (9 * time < 8 * best_time) {
            best = (uint8_t)i;
            best_time = time;
        }
    }
    return best;
}

/* The bytes that a vector loop would move in the time that the problem takes. */
static int64_t work_of(const struct plan *plan) {
    /* Overlapping windows cost more per output, until going one axis at a time levels it off. */
    enum { EXTREMUM_LEVEL = 10, SUM_LEVEL = 48, SCALAR_SLOWNESS = 4, TRANSPOSING_SLOWNESS = 2 };
    const struct problem *p = &plan->problem;
    int64_t inputs = (int64_t)p->batch.count * p->planes.count * p->pixel_bytes;
    int64_t outputs = inputs;
    for (int i = 0; i < AXES; i++) {
        inputs *= p->axis[i].in;
        outputs *= p->axis[i].out;
    }
    const int64_t level = is_extremum(p->op) ? EXTREMUM_LEVEL : SUM_LEVEL;
    const int64_t taps = most_taps(p) < level ? most_taps(p) : level;
    const int64_t work = inputs + (outputs * taps / 2);
    if (kernel_of(plan)->isa == NNPOOL_ISA_PORTABLE || depends_on_order(p))
        return SCALAR_SLOWNESS * work;
    return kernel_of(plan)->family == FAMILY_MANY_PLANES ? TRANSPOSING_SLOWNESS * work : work;
}

static const uint8_t part_counts[PART_COUNTS] = {2, 3, 4, 8, 16, 64};

void nnpool_plan_cuts(struct plan *plan) {
    fill_bytes(plan->cuts, BY_IMAGE, sizeof plan->cuts);
    plan->worthy_threads = 1;
    /* Any input of an unpool may land anywhere. */
    if (!plan->problem.out_bytes || plan->problem.op == NNPOOL_UNPOOL)
        return;
    const int64_t worth = work_of(plan) / BYTES_WORTH_A_THREAD;
    if (worth > 1)
        plan->worthy_threads = worth < INT32_MAX ? (int32_t)worth : INT32_MAX;
    struct cut cuts[DIMENSIONS];
    for (int i = BY_IMAGE; i < DIMENSIONS; i++)
        cuts[i] = cut_along(plan, i);
    /* More parts than the work is worth need not be cut well. */
    for (int i = 0; i < PART_COUNTS; i++) {
        const bool is_worthy = i == 0 || part_counts[i - 1] < plan->worthy_threads;
        plan->cuts[i] = is_worthy ? quickest(cuts, part_counts[i]) : plan->cuts[i - 1];
    }
}

static int dimension_for(const struct plan *plan, int32_t parts) {
    int i = 0;
    while (i < PART_COUNTS - 1 && part_counts[i] < parts)
        i++;
    return plan->cuts[i];
}

bool nnpool_take_part(struct region *region, const struct plan *plan, int32_t part, int32_t parts) {
    if (plan->problem.op == NNPOOL_UNPOOL)
        return part == 0;
    const int dimension = dimension_for(plan, parts);
    const struct cut cut = cut_along(plan, dimension);
    /* A plan with stages may have been given its parts for those alone. */
    if (has_stages(plan) && time_of(cut, parts) >= WHOLE_TIME)
        return part == 0;
    const ptrdiff_t longer_parts = cut.pieces % parts;
    const ptrdiff_t first = (cut.pieces / parts * part) + lesser(part, longer_parts);
    const ptrdiff_t end = first + (cut.pieces / parts) + (part < longer_parts);
    struct range *range = range_along(region, dimension);
    range->begin = first * cut.grain;
    if (end < cut.pieces)
        range->end = end * cut.grain;
    return first < end;
}

int32_t nnpool_plan_parts(const nnpool_plan *opaque, int32_t threads) {
    const struct plan *plan = open_plan(opaque);
    if (!plan || threads <= 1 || plan->worthy_threads == 1)
        return 1;
    const int32_t parts = (int32_t)lesser(plan->worthy_threads, threads);
    if (has_stages(plan))
        return (int32_t)lesser(parts, SHARES);
    const struct cut cut = cut_along(plan, dimension_for(plan, parts));
    const int64_t saved = WHOLE_TIME - time_of(cut, parts);
    const bool pays = saved > WHOLE_TIME / 8 && saved * plan->worthy_threads >= WHOLE_TIME;
    return pays ? (int32_t)lesser(parts, cut.pieces) : 1;
}

#include "core/parts.h"

enum {
    /* Waking a thread costs about as much as moving this many bytes. */
    BYTES_WORTH_A_THREAD = 192 * 1024,
    /* A part's share of a pixel is at least a cache line, and so at least a vector. */
    CHANNEL_GRAIN = 64,
    /* Planar kernels take up to this many planes at a time. */
    PLANE_GRAIN = 32,
};

/* A way to cut a region: along one range, at multiples of a grain. */
struct cut {
    struct range *range;
    ptrdiff_t grain;
};

static ptrdiff_t pieces(struct cut cut) { return greater(1, length(*cut.range) / cut.grain); }

static bool is_even_enough(struct cut cut, int32_t parts) {
    const ptrdiff_t total = length(*cut.range);
    const ptrdiff_t longest = (divide_up(pieces(cut), parts) * cut.grain) + (total % cut.grain);
    return pieces(cut) >= parts && longest <= (total + (total / 6)) / parts;
}

/* The outermost cut that is even enough, since it shares the least input; else the finest. */
static struct cut choose_cut(struct region *region, const struct plan *plan, int32_t parts) {
    const struct cut cuts[] = {
        {&region->batch, 1},
        {&region->planes, plan->problem.channels == 1 ? PLANE_GRAIN : 1},
        {&region->planes, 1},
        {&region->axis[DEPTH], 1},
        {&region->axis[HEIGHT], 1},
        {&region->bytes, CHANNEL_GRAIN},
        {&region->axis[WIDTH], 1},
    };
    struct cut finest = cuts[0];
    for (size_t i = 0; i < COUNT_OF(cuts) - plan->kernel->whole_rows; i++) {
        if (is_even_enough(cuts[i], parts))
            return cuts[i];
        if (pieces(cuts[i]) > pieces(finest))
            finest = cuts[i];
    }
    return finest;
}

bool nnpool_take_part(struct region *region, const struct plan *plan, int32_t part, int32_t parts) {
    /* Any input of an unpool may land anywhere. */
    if (plan->problem.op == NNPOOL_UNPOOL)
        return part == 0;
    const struct cut cut = choose_cut(region, plan, parts);
    const ptrdiff_t count = pieces(cut);
    const ptrdiff_t first = (count / parts * part) + lesser(part, count % parts);
    const ptrdiff_t end = first + (count / parts) + (part < count % parts);
    cut.range->begin = first * cut.grain;
    if (end < count)
        cut.range->end = end * cut.grain;
    return first < end;
}

int32_t nnpool_plan_parts(const nnpool_plan *plan, int32_t threads) {
    if (!open_plan(plan) || threads <= 1 || open_plan(plan)->problem.op == NNPOOL_UNPOOL)
        return 1;
    const struct problem *p = &open_plan(plan)->problem;
    int64_t inputs = (int64_t)p->batch.count * p->planes.count * p->pixel_bytes;
    int64_t outputs = inputs;
    for (int i = 0; i < AXES; i++) {
        inputs *= p->axis[i].in;
        outputs *= p->axis[i].out;
    }
    /* Overlapping windows cost more per output, until separable kernels level it off. */
    const int64_t taps = most_taps(p) < 16 ? most_taps(p) : 16;
    const int64_t worth = (inputs + (outputs * taps / 2)) / BYTES_WORTH_A_THREAD;
    if (worth < 1)
        return 1;
    return worth < threads ? (int32_t)worth : threads;
}

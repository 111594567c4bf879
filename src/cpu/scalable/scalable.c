/* Loads every tap, in vectors of any length. Their lanes go along whichever of a block's channels,
 * pixels, rows and planes fills them best, so one loop serves both layouts. */
#include "cpu/scalable/groups.h"
#include "cpu/scalable/line.h"

/* From the inside out. */
enum { CHANNELS, PIXELS, ROWS, PLANES_OF_BLOCK, LOOPS };

/* Lists the loops of more than one turn, and joins those that continue each other in memory. The
 * rest get a count of 1. Returns how many of the loops the lanes may lie along. */
static int list_loops(struct loop loops[LOOPS], const struct block *b, ptrdiff_t size) {
    const struct loop all[LOOPS] = {{b->bytes / size, size, size}, b->pixels, b->rows, b->planes};
    int last = 0;
    loops[0] = all[CHANNELS];
    UNROLL
    for (int i = PIXELS; i < LOOPS; i++) {
        struct loop *inner = &loops[last];
        loops[i] = (struct loop){1, 0, 0};
        if (all[i].count == 1)
            continue;
        if (inner->count == 1)
            *inner = all[i];
        else if (all[i].in_step == inner->count * inner->in_step &&
                 all[i].out_step == inner->count * inner->out_step)
            inner->count *= all[i].count;
        else
            loops[++last] = all[i];
    }
    /* In place, only lanes along the innermost loop keep the outputs in memory order. */
    return runs_in_place(b->job) ? 1 : last + 1;
}

/* The cost of a lane if the vectors lie along this loop. A core may take a turn for every element
 * or two of a strided load. */
static float lane_cost(struct loop lanes, ptrdiff_t size, ptrdiff_t most_lanes) {
    enum { GROUP_COST = 8 };
    const float groups = (float)divide_up(lanes.count, most_lanes);
    float striding = 0;
    if (lanes.in_step != size)
        striding = lanes.in_step < CACHE_LINE ? 0.25F : 0.5F;
    return (groups * GROUP_COST / (float)lanes.count) + striding;
}

/* Moves the best of them to the front. */
static void choose_lanes(struct loop loops[LOOPS], int candidates, int kind) {
    const ptrdiff_t size = size_of(kind);
    const ptrdiff_t most = (ptrdiff_t)__riscv_vsetvlmax_e8m4() / partial_lane(kind);
    int best = 0;
    for (int i = 1; i < candidates; i++)
        if (lane_cost(loops[i], size, most) < lane_cost(loops[best], size, most))
            best = i;
    const struct loop lanes = loops[best];
    for (; best; best--)
        loops[best] = loops[best - 1];
    loops[0] = lanes;
}

static void pool_block(const struct block *b, void *context) {
    (void)context;
    const struct schedule *schedule = b->job->schedule;
    struct loop loops[LOOPS];
    const int candidates = list_loops(loops, b, size_of(schedule->kind));
    if (candidates > 1)
        choose_lanes(loops, candidates, schedule->kind);
    struct finish_constants spare;
    struct line line = {.lanes = loops[0],
                        .runs = loops[1],
                        .taps = {b->taps[DEPTH], b->taps[HEIGHT], b->taps[WIDTH]},
                        .tally = b->tally,
                        .problem = b->job->problem,
                        .constants = constants_for(b->job, b->tally, &spare)};
    join_runs(line.taps);
    for (ptrdiff_t i = 0; i < loops[3].count; i++)
        for (ptrdiff_t j = 0; j < loops[2].count; j++) {
            line.in = b->in + (i * loops[3].in_step) + (j * loops[2].in_step);
            line.out = b->out + (i * loops[3].out_step) + (j * loops[2].out_step);
            schedule->loop(&line);
        }
}

static void pool(const struct job *job) { nnpool_visit_blocks(job, pool_block, NULL); }

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    if (p->indices_bytes || !(sums_in_order(p) || nnpool_has_vector_form(p)))
        return UNABLE;
    loop_copies *copies = nnpool_scalable_ordered_line_for;
    int kind = plain_kind(p);
    if (!sums_in_order(p)) {
        copies = nnpool_scalable_line_for;
        kind = is_byte_sum(kind) && has_no_borders(p) ? byte_sum_kind(p, largest_tally(p))
                                                      : nnpool_kind_for_all(p);
    }
    return nnpool_schedule_loop(schedule, p, request, copies, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(scalable, .family = FAMILY_SCALABLE, .in_place = true);

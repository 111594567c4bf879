/* Plans kernels/direct.cl, which takes every problem and needs no workspace. */
#include "opencl/launch/planner.h"

enum fitness nnpool_plan_direct(struct planner *planner) {
    const struct view *from = &planner->input;
    const struct view *to = &planner->output;
    struct pass *pass = nnpool_begin_pass(planner, KERNEL_DIRECT, from, to);
    nnpool_choose_lanes(planner, pass, from, to);
    nnpool_spread_items(planner, pass, to->size);
    pass->loads = (uint64_t)most_taps(planner->p);
    nnpool_extend_chain(planner, pass, most_taps(planner->p));
    return SUITED;
}

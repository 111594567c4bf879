/* The steps that every kernel's planner takes to set up a pass. */
#include "opencl/launch/planner.h"

enum {
    CPU_GROUP = 64,
    GPU_GROUP = 128,
    SHORT_VECTOR = 4,
    PARTIALS_GRANULE = 16, /* The longest vector, in elements. */
    /* Each addition may cost half an ulp, and 1e-5 allows 167. The rest are for the merges that
     * cannot be compensated, and for the finish. */
    LONGEST_CHAIN = 96,
};

struct view nnpool_take_partials(struct planner *planner, const int64_t size[DIMS]) {
    struct view view = {.in_workspace = true, .start = planner->partials};
    int64_t elements = 1;
    for (int dim = DIMS - 1; dim >= 0; dim--) {
        view.size[dim] = size[dim];
        view.step[dim] = elements;
        elements *= size[dim];
    }
    planner->partials += groups_of(elements, PARTIALS_GRANULE) * PARTIALS_GRANULE;
    return view;
}

void nnpool_aim_pass(const struct planner *planner, struct pass *pass, const struct view *to) {
    pass->form.finish = to->in_workspace ? FINISH_NONE : planner->finish;
    pass->form.windows_alike = planner->windows_alike && !to->in_workspace;
    pass->params.to = tensor_of(to);
}

struct pass *nnpool_begin_pass(struct planner *planner, enum kernel kernel, const struct view *from,
                               const struct view *to) {
    struct pass *pass = &planner->launch->pass[planner->launch->passes++];
    pass->form = (struct pass_form){.kernel = kernel,
                                    .from_partials = from->in_workspace,
                                    .lanes = 1,
                                    .lane_dim = DIM_CHANNEL,
                                    .pixel_lanes = 1};
    pass->params = planner->common;
    pass->params.from = tensor_of(from);
    nnpool_aim_pass(planner, pass, to);
    return pass;
}

static bool has_aligned_vectors(const struct view *view, int along, int lanes) {
    for (int dim = 0; dim < along; dim++)
        if (view->size[dim] > 1 && view->step[dim] % lanes)
            return false;
    return view->size[along] % lanes == 0 && view->start % lanes == 0;
}

int nnpool_touching_lanes(const struct planner *planner, const struct view *from,
                          const struct view *to, int dim, int widest) {
    if (planner->device->is_cpu) {
        if (to->size[dim] >= widest)
            return widest;
        return to->size[dim] >= SHORT_VECTOR ? SHORT_VECTOR : 1;
    }
    int lanes = widest;
    while (!has_aligned_vectors(from, dim, lanes) || !has_aligned_vectors(to, dim, lanes))
        lanes /= 2;
    return lanes;
}

void nnpool_choose_lanes(const struct planner *planner, struct pass *pass, const struct view *from,
                         const struct view *to) {
    struct pass_form *form = &pass->form;
    form->lanes = nnpool_touching_lanes(planner, from, to, DIM_CHANNEL, widest_lanes(planner));
    form->aligned = form->lanes > 1 && !planner->device->is_cpu;
    /* Each lane is then a load of its own, but they share the work of finding their taps. */
    const bool is_windowed = form->kernel == KERNEL_ONE_AXIS || form->kernel == KERNEL_DIRECT;
    if (is_windowed && form->lanes == 1 && to->size[DIM_PLANE] >= SHORT_VECTOR) {
        form->lanes = SHORT_VECTOR;
        form->lane_dim = DIM_PLANE;
        form->scattered = true;
    }
    form->tail_overlaps = form->lanes > 1 && !form->aligned;
}

void nnpool_spread_items(const struct planner *planner, struct pass *pass,
                         const int64_t size[DIMS]) {
    const struct pass_form *form = &pass->form;
    int64_t items = 1;
    for (int dim = 0; dim < DIMS; dim++) {
        const bool is_vectors = dim == form->lane_dim && !form->lanes_are_taps;
        const int64_t count = is_vectors ? groups_of(size[dim], form->lanes) : size[dim];
        pass->params.loop[dim] = divider_of(count);
        items *= count;
    }
    pass->params.items = wide_of(items);
    pass->params.lane_extent = (int32_t)size[form->lane_dim];

    const int usual_group = planner->device->is_cpu ? CPU_GROUP : GPU_GROUP;
    const int group =
        power_of_two_within(at_most(usual_group, (int64_t)planner->device->group_limit));
    pass->group = (size_t)group;
    pass->items = (size_t)(groups_of(items, group) * group);
}

void nnpool_launch_fit_group(struct pass *pass, size_t limit) {
    if (pass->group <= limit || pass->form.team_items)
        return;
    pass->group = (size_t)power_of_two_within((int64_t)limit);
    if (pass->form.kernel == KERNEL_GLOBAL)
        pass->params.team.teams = (int32_t)pass->group;
}

void nnpool_extend_chain(struct planner *planner, struct pass *pass, int64_t additions) {
    const struct problem *p = planner->p;
    if (is_extremum(p->op) || is_integer(p->dtype) || sums_in_order(p))
        return;
    pass->form.compensated = planner->chain + additions > LONGEST_CHAIN;
    if (!pass->form.compensated)
        planner->chain += additions;
}

/* Plans kernels/global.cl: the size of a team, and whether a window is split over groups. */
#include <string.h>

#include "opencl/launch/planner.h"

enum {
    CACHE_LINE = 128,   /* Neighbouring work-items should read this many bytes in a row, */
    MEMORY_SECTOR = 32, /* and waste bandwidth if they read fewer than this. */
    USUAL_GROUP = 256,
    LARGE_GROUP = 1024,
    MOST_PARTS = 1 << 30,    /* They are a coordinate. */
    LOADS_WORTH_A_PASS = 32, /* Estimated to take a work-item as long as another launch. */
};

/* Whether each window is a whole plane, whose pixels are evenly spaced. */
static bool has_even_pixels(const struct problem *p) {
    int64_t step = p->axis[WIDTH].in_step;
    for (int i = WIDTH; i >= DEPTH; i--) {
        if (!is_whole(&p->axis[i]) || (p->axis[i].in > 1 && p->axis[i].in_step != step))
            return false;
        step *= p->axis[i].in;
    }
    return true;
}

/* What one pass has to do. A window here is one vector of outputs. */
struct job {
    int64_t windows;
    int64_t loads; /* For each window. */
    int64_t load_bytes, vectors_in_pixel, share_bytes;
    bool is_planar;
};

/* How it is shared out. */
struct teams {
    int group, members;
    int64_t parts;
};

static int largest_group(const struct device_traits *device, const struct job *job, int wanted) {
    const int64_t by_memory = (int64_t)device->local_bytes / job->share_bytes;
    return power_of_two_within(at_most(at_most(wanted, (int64_t)device->group_limit), by_memory));
}

/* A team grows until the device is full or its members have little to load. Where channels lie side
 * by side, a group keeps room for teams that read `run_bytes` of a pixel between them. */
static struct teams teams_in_groups_of(const struct device_traits *device, const struct job *job,
                                       int wanted_group, int run_bytes) {
    struct teams teams = {largest_group(device, job, wanted_group), 1, 1};
    const int64_t side_by_side =
        job->is_planar ? 1 : at_most(job->vectors_in_pixel, groups_of(run_bytes, job->load_bytes));
    while (teams.members * side_by_side * 2 <= teams.group) {
        const int64_t share = groups_of(job->loads, teams.members);
        const bool is_empty = job->windows * teams.members < items_to_fill(device);
        const bool is_scattered = job->is_planar && teams.members * job->load_bytes < MEMORY_SECTOR;
        const bool should_grow = is_empty || is_scattered || share > LOADS_WORTH_A_PASS;
        if (!should_grow || share <= LOADS_IN_FLIGHT)
            break;
        teams.members *= 2;
    }
    return teams;
}

/* Whether one pass would leave the device idle for longer than a second one takes. */
static bool is_too_narrow(const struct device_traits *device, const struct job *job,
                          struct teams teams) {
    const int64_t share = groups_of(job->loads, teams.members);
    const bool is_empty = 2 * job->windows * teams.members < items_to_fill(device);
    return share > MOST_LOADS || (is_empty && !device->is_cpu && share > LOADS_WORTH_A_PASS);
}

/* Large groups with narrow runs give a window the most members, but cost more barriers and read
 * memory in smaller pieces. They are used only where the usual groups would be slow, and only if
 * they save a second pass. */
static struct teams teams_on_gpu(const struct device_traits *device, const struct job *job,
                                 bool may_split) {
    const struct teams usual = teams_in_groups_of(device, job, USUAL_GROUP, CACHE_LINE);
    const struct teams large = teams_in_groups_of(device, job, LARGE_GROUP, MEMORY_SECTOR);
    const bool is_full = job->windows * usual.members >= items_to_fill(device);
    const bool has_long_shares = groups_of(job->loads, usual.members) > 2 * LOADS_IN_FLIGHT;
    const bool usual_is_slow = (!is_full && has_long_shares) || is_too_narrow(device, job, usual);
    const bool large_is_one_pass = !may_split || !is_too_narrow(device, job, large);
    return usual_is_slow && large_is_one_pass ? large : usual;
}

/* Enough parts to fill the device, as long as each keeps some work, and to bound every share. */
static int64_t parts_for(const struct device_traits *device, const struct job *job, int members) {
    const int64_t share = groups_of(job->loads, members);
    const int64_t to_fill = groups_of(items_to_fill(device), job->windows * members);
    const int64_t least_share = device->is_cpu ? MOST_LOADS / 2 : 2 * LOADS_IN_FLIGHT;
    const int64_t worth_having = at_most(to_fill, share / least_share);
    const int64_t to_bound = at_most(groups_of(share, MOST_LOADS), MOST_PARTS);
    return worth_having > to_bound ? worth_having : to_bound;
}

/* Barriers cost a CPU more than they save, so there each work-item is a team of its own. */
static struct teams share_out(const struct device_traits *device, const struct job *job,
                              bool may_split) {
    struct teams teams = {.members = 1, .parts = 1};
    if (!device->is_cpu)
        teams = teams_on_gpu(device, job, may_split);
    if (may_split && is_too_narrow(device, job, teams))
        teams.parts = parts_for(device, job, teams.members);
    return teams;
}

/* In a plane of one channel, the lanes of a vector are taps of the same window. */
static void choose_lanes(const struct planner *planner, struct pass *pass,
                         const struct view *from) {
    const struct problem *p = planner->p;
    const bool is_cpu = planner->device->is_cpu;
    struct pass_form *form = &pass->form;
    if (p->channels > 1) {
        nnpool_choose_lanes(planner, pass, from, &planner->output);
    } else if (from->step[DIM_X] == 1 && !p->indices_bytes && !from->in_workspace) {
        const int widest = is_cpu ? 16 : 16 / dtype_bytes(p->dtype);
        form->lanes = nnpool_touching_lanes(planner, from, from, DIM_X, widest);
        form->lanes_are_taps = form->lanes > 1;
        form->aligned = form->lanes_are_taps && !is_cpu;
        form->ragged = form->lanes_are_taps && is_cpu;
    }
}

static struct job job_of(const struct planner *planner, const struct view *from,
                         const struct pass_form *form) {
    const struct problem *p = planner->p;
    const int outputs = form->lanes_are_taps ? 1 : form->lanes;
    const int lane_bytes = p->indices_bytes || planner->launch->wide_sum ? 8 : 4;
    const int64_t vectors = groups_of(p->channels, outputs);
    return (struct job){
        .windows = from->size[DIM_IMAGE] * from->size[DIM_PLANE] * vectors,
        .loads = groups_of(from->size[DIM_X], form->lanes / outputs),
        .load_bytes =
            (int64_t)form->lanes * (from->in_workspace ? lane_bytes : dtype_bytes(p->dtype)),
        .vectors_in_pixel = vectors,
        .share_bytes = (int64_t)outputs * lane_bytes,
        .is_planar = p->channels == 1,
    };
}

/* A team's place in its group. Teams across channels hold whole pixels where they can. */
static void seat_teams(struct pass *pass, const struct job *job, struct teams teams) {
    const int group = teams.members > 1 ? teams.group : (int)pass->group;
    int64_t in_group = group / teams.members;
    if (teams.members > 1 && in_group > job->vectors_in_pixel &&
        in_group < 2 * job->vectors_in_pixel)
        in_group = job->vectors_in_pixel;
    pass->form.team_items = teams.members > 1 ? group : 0;
    pass->params.team.members = teams.members;
    pass->params.team.teams = (int32_t)in_group;
    pass->params.team.neighbours = divider_of(job->is_planar ? teams.members : in_group);
    pass->group = (size_t)group;
    pass->items = (size_t)(groups_of(job->windows * teams.parts, in_group) * group);
}

/* Returns what the pass writes: the output, or the results of its parts. */
static struct view add_pass(struct planner *planner, const struct view *from) {
    struct pass *pass = nnpool_begin_pass(planner, KERNEL_GLOBAL, from, &planner->output);
    choose_lanes(planner, pass, from);
    const struct pass_form *form = &pass->form;
    const struct job job = job_of(planner, from, form);
    struct teams teams = share_out(planner->device, &job, planner->may_split);
    const int64_t share = groups_of(groups_of(job.loads, teams.parts), teams.members);
    const int64_t part_loads = share * teams.members;
    teams.parts = groups_of(job.loads, part_loads);

    int64_t grid[DIMS];
    memcpy(grid, planner->output.size, sizeof grid);
    grid[DIM_X] = teams.parts;
    const struct view to = teams.parts > 1 ? nnpool_take_partials(planner, grid) : planner->output;
    nnpool_aim_pass(planner, pass, &to);
    nnpool_spread_items(planner, pass, grid);
    seat_teams(pass, &job, teams);
    pass->params.team.taps = wide_of(from->size[DIM_X]);
    pass->params.team.part_taps = wide_of(part_loads * (form->lanes_are_taps ? form->lanes : 1));

    const int64_t batches = groups_of(share, LOADS_IN_FLIGHT);
    pass->loads = (uint64_t)(batches * LOADS_IN_FLIGHT);
    nnpool_extend_chain(planner, pass, batches);
    return to;
}

enum fitness nnpool_plan_global(struct planner *planner) {
    const struct problem *p = planner->p;
    if (sums_in_order(p) || !has_even_pixels(p) || !positions_fit(p))
        return UNABLE;
    struct view from = planner->input;
    from.size[DIM_X] *= from.size[DIM_Z] * from.size[DIM_Y];
    from.size[DIM_Z] = from.size[DIM_Y] = 1;
    do
        from = add_pass(planner, &from);
    while (from.in_workspace);
    return SUITED;
}

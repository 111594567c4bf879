/* Plans kernels/one_axis.cl: a pass for each axis, after those that make its levels of blocks. */
#include <string.h>

#include "opencl/launch/planner.h"

enum {
    LONGEST_RANGE = 64, /* Overlapping windows with more taps are read from blocks. */
    MOST_EDGE = 2 * (BLOCK_LENGTH - 1),
    /* Up to this many taps for each element of the input and output, one pass does better. */
    DIRECT_TAPS = 8,
    WINDOW_WORTH_LANES = 5, /* From so many taps on an axis, wider lanes pay for a pass. */
    /* Along a planar row, runs of outputs spread a GPU's loads apart. Only long windows make up for
     * that. */
    SHORT_ROW_WINDOW = 16,
};

static bool is_identity(const struct params_axis *a) {
    return !a->uneven && a->window == 1 && a->stride == 1 && a->out == a->in;
}

/* ---- Runs ---- */

/* The most loads for a range of so many taps. */
static int64_t range_loads(int64_t taps, int levels) {
    int64_t loads = 0;
    for (; levels && taps > MOST_EDGE; levels--, taps /= BLOCK_LENGTH)
        loads += MOST_EDGE;
    return loads + taps;
}

static int64_t taps_inside(const struct params_axis *a) {
    return at_most(a->window, groups_of(a->in, a->dilation));
}

static int64_t run_loads(const struct params_line *line) {
    const int64_t taps = taps_inside(&line->axis);
    const int64_t advance = at_most(line->leap / line->axis.dilation, taps);
    return range_loads(taps, line->levels) +
           (2 * ((int64_t)line->run - 1) * range_loads(advance, line->levels));
}

static struct params_line line_of(int dim, const struct params_axis *a, int longest_run) {
    struct params_line line = {.dim = dim, .axis = *a, .period = divider_of(1), .run = 1};
    bool windows_overlap = a->out > a->in;
    if (!a->uneven) {
        const int64_t period = a->dilation / common_divisor(a->stride, a->dilation);
        line.period = divider_of(at_most(period, a->out));
        if (period < a->out) {
            line.leap = (int32_t)(period * a->stride);
            const int advance = line.leap / a->dilation;
            windows_overlap = 2 * (int64_t)advance < a->window;
            /* The last window of a run must still begin within the first. */
            line.run = (int32_t)at_most(at_most(longest_run, groups_of(a->out, period)),
                                        ((a->window - 1) / advance) + 1);
        }
    }
    /* Blocks keep windows that overlap from reading their taps over and over. Others read each tap
     * about once anyway, and need blocks only to keep a work-item's loads within bounds. */
    int64_t taps = taps_inside(a);
    if (taps > (windows_overlap ? LONGEST_RANGE : MOST_LOADS))
        for (; taps > LONGEST_RANGE; taps /= BLOCK_LENGTH)
            line.levels++;
    while (line.run > 1 && run_loads(&line) > MOST_LOADS)
        line.run--;
    return line;
}

/* ---- Passes ---- */

/* With no planes to run across, the last axis has its lanes run down the rows. */
static void choose_lanes(const struct planner *planner, struct pass *pass, const struct view *from,
                         const struct view *to, int dim) {
    enum { ROWS = 4 };
    struct pass_form *form = &pass->form;
    nnpool_choose_lanes(planner, pass, from, to);
    if (form->lanes == 1 && dim == DIM_X && to->size[DIM_Y] >= ROWS && lanes_may_differ(planner)) {
        form->lanes = ROWS;
        form->lane_dim = DIM_Y;
        form->scattered = form->tail_overlaps = true;
    }
}

static struct pass *add_pass(struct planner *planner, const struct view *from,
                             const struct view *to, const struct params_line *line) {
    struct pass *pass = nnpool_begin_pass(planner, KERNEL_ONE_AXIS, from, to);
    choose_lanes(planner, pass, from, to, line->dim);
    pass->form.has_runs = line->run > 1;
    pass->form.has_levels = line->levels > 0;
    pass->params.line = *line;
    pass->params.line.from_step = wide_of(from->step[line->dim]);

    int64_t grid[DIMS];
    memcpy(grid, to->size, sizeof grid);
    const int64_t period = line->period.by;
    grid[line->dim] = period * groups_of(groups_of(line->axis.out, period), line->run);
    nnpool_spread_items(planner, pass, grid);
    pass->loads = (uint64_t)run_loads(line);
    nnpool_extend_chain(planner, pass, range_loads(taps_inside(&line->axis), line->levels));
    return pass;
}

/* Returns all levels, which lie end to end along the line's dimension. */
static struct view add_levels(struct planner *planner, const struct view *taps,
                              const struct params_line *line) {
    const int dim = line->dim;
    const int dilation = line->axis.dilation;
    int64_t size[DIMS];
    memcpy(size, taps->size, sizeof size);
    size[dim] = 0;
    int64_t length = groups_of(line->axis.in, dilation);
    for (int level = 0; level < line->levels; level++) {
        length = groups_of(length, BLOCK_LENGTH);
        size[dim] += length * dilation;
    }
    const struct view levels = nnpool_take_partials(planner, size);

    struct view below = *taps;
    struct view above = levels;
    for (int level = 0; level < line->levels; level++) {
        above.size[dim] = groups_of(groups_of(below.size[dim], dilation), BLOCK_LENGTH) * dilation;
        const struct params_line blocks = {.dim = dim,
                                           .axis = {.in = (int32_t)below.size[dim],
                                                    .out = (int32_t)above.size[dim],
                                                    .window = BLOCK_LENGTH,
                                                    .stride = 1,
                                                    .dilation = dilation},
                                           .period = divider_of(dilation),
                                           .leap = BLOCK_LENGTH * dilation,
                                           .run = 1};
        add_pass(planner, &below, &above, &blocks);
        below = above;
        above.start += above.size[dim] * above.step[dim];
    }
    return levels;
}

/* The tensor with each row as one pixel of many channels. */
static struct view rows_as_pixels(struct view view) {
    view.size[DIM_CHANNEL] *= view.size[DIM_X];
    view.size[DIM_X] = 1;
    return view;
}

static bool has_dense_row(const struct view *view) {
    return view->step[DIM_X] == view->size[DIM_CHANNEL] &&
           view->size[DIM_X] * view->size[DIM_CHANNEL] < 1 << 30;
}

/* An outer axis treats all of a row alike, so the number of channels need not matter. */
static bool may_join_pixels(const struct planner *planner, const struct view *from,
                            const struct view *to) {
    const struct problem *p = planner->p;
    const bool finishes_alike = is_identity(&planner->common.axis[WIDTH]) && !p->tail_start;
    return has_dense_row(from) && has_dense_row(to) && !p->indices_bytes &&
           (to->in_workspace || finishes_alike);
}

static void add_axis(struct planner *planner, struct view from, struct view to, int axis) {
    const struct params_axis *a = &planner->common.axis[axis];
    if (axis != WIDTH && may_join_pixels(planner, &from, &to)) {
        from = rows_as_pixels(from);
        to = rows_as_pixels(to);
    }
    const bool is_short_row = axis == WIDTH && planner->p->channels < 4 &&
                              a->window <= SHORT_ROW_WINDOW && !planner->device->is_cpu;
    struct params_line line = line_of(DIM_Z + axis, a, is_short_row ? 1 : LONGEST_RUN);
    const struct view levels = line.levels ? add_levels(planner, &from, &line) : (struct view){0};
    line.blocks_step = wide_of(levels.step[line.dim]);
    add_pass(planner, &from, &to, &line)->params.blocks = tensor_of(&levels);
}

/* Outer axes go first, as they fill lanes best, but axes whose output is longer than their input go
 * last. So no intermediate tensor is larger than both the input and the output. */
static int order_axes(int order[AXES], const struct params_axis *axis) {
    int count = 0;
    for (int grows = 0; grows <= 1; grows++)
        for (int i = DEPTH; i <= WIDTH; i++)
            if (!is_identity(&axis[i]) && (axis[i].out > axis[i].in) == grows)
                order[count++] = i;
    if (!count)
        order[count++] = WIDTH;
    return count;
}

enum fitness nnpool_plan_separable(struct planner *planner) {
    const struct problem *p = planner->p;
    if (sums_in_order(p) || !positions_fit(p))
        return UNABLE;
    int order[AXES];
    const int count = order_axes(order, planner->common.axis);
    struct view from = planner->input;
    for (int i = 0; i < count; i++) {
        int64_t size[DIMS];
        memcpy(size, from.size, sizeof size);
        size[DIM_Z + order[i]] = p->axis[order[i]].out;
        const struct view to =
            i + 1 < count ? nnpool_take_partials(planner, size) : planner->output;
        add_axis(planner, from, to, order[i]);
        from = to;
    }
    const int64_t outputs = volume_of(planner->output.size);
    const int64_t elements = volume_of(planner->input.size) + outputs;
    const int64_t taps = most_taps(p);
    const bool is_too_much = taps > MOST_LOADS || taps * outputs > DIRECT_TAPS * elements;
    /* The direct kernel would have a single lane, where a pass along one axis has several. */
    const bool is_narrow = p->channels < 4 && p->planes.count < 4 && !p->indices_bytes;
    const ptrdiff_t longest = greater(most_inside(&p->axis[HEIGHT]), most_inside(&p->axis[WIDTH]));
    const bool gains_lanes = is_narrow && longest >= WINDOW_WORTH_LANES;
    return is_too_much || gains_lanes ? SUITED : ABLE;
}

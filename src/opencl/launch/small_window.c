/* Plans kernels/small_window.cl. */
#include <string.h>

#include "opencl/launch/planner.h"

enum {
    LARGEST_WINDOW = 5,
    LARGEST_STRIDE = 4,
    LARGEST_DEPTH = 3,
    MOST_REREADS = 24, /* Loaded lanes for each element of the input and output. */
    CPU_ROW_LANES = 8, /* Longer vectors cost more to shuffle than they save. */
    NARROW_PIXEL = 3,  /* Up to so many channels, lanes do better along a row. */
};

static bool is_small(const struct params_axis *a) {
    return !a->uneven && a->dilation == 1 && a->window <= LARGEST_WINDOW &&
           a->stride <= LARGEST_STRIDE;
}

/* On a GPU a work-item loads its own stretch of a row without a bounds check, so that stretch must
 * lie inside the row. */
static void run_along_rows(const struct planner *planner, struct pass_form *form) {
    const struct params_axis *width = &planner->common.axis[WIDTH];
    const int pixel_lanes = (int)planner->p->channels;
    const bool is_cpu = planner->device->is_cpu;
    if (is_cpu) {
        form->lanes = CPU_ROW_LANES;
    } else if ((int64_t)width->out * width->stride <= width->in) {
        const int widest = pixel_lanes == 1 ? widest_lanes(planner) : 4;
        form->lanes =
            nnpool_touching_lanes(planner, &planner->input, &planner->output, DIM_X, widest);
    } else {
        return;
    }
    form->along_rows = true;
    form->lane_dim = DIM_X;
    form->pixel_lanes = pixel_lanes;
    form->pad_x = width->pad_before;
    form->ragged = is_cpu;
    form->aligned = form->lanes > 1 && !is_cpu;
}

/* More rows share more loads and set-up, as far as a GPU's registers go. */
static int rows_for(const struct planner *planner, const struct pass_form *form) {
    if (planner->common.axis[HEIGHT].out == 1 || form->finish == FINISH_EACH)
        return 1;
    const int lanes = form->lanes * form->pixel_lanes;
    if (planner->device->is_cpu)
        return form->pixel_lanes > 1 ? 2 : 4;
    if (form->pixel_lanes > 1 && form->lanes * dtype_bytes(planner->p->dtype) >= 16)
        return 1;
    if (planner->p->indices_bytes)
        return lanes > 1 ? 1 : 2;
    return lanes > 4 || (lanes > 1 && form->stride_y > 1) ? 2 : 4;
}

enum fitness nnpool_plan_small_window(struct planner *planner) {
    const struct problem *p = planner->p;
    const struct params_axis *height = &planner->common.axis[HEIGHT];
    const struct params_axis *width = &planner->common.axis[WIDTH];
    const int64_t slices = most_inside(&p->axis[DEPTH]);
    if (sums_in_order(p) || planner->launch->wide_sum || !positions_fit(p) || !is_small(height) ||
        !is_small(width) || slices > LARGEST_DEPTH)
        return UNABLE;

    struct pass *pass =
        nnpool_begin_pass(planner, KERNEL_SMALL_WINDOW, &planner->input, &planner->output);
    struct pass_form *form = &pass->form;
    form->window_y = height->window;
    form->window_x = width->window;
    form->stride_y = height->stride;
    form->stride_x = width->stride;
    form->is_volume = p->axis[DEPTH].in > 1 || p->axis[DEPTH].window > 1 || p->axis[DEPTH].out > 1;
    if (p->channels <= NARROW_PIXEL && has_dense_rows(p) && lanes_may_differ(planner))
        run_along_rows(planner, form);
    if (!form->along_rows)
        nnpool_choose_lanes(planner, pass, &planner->input, &planner->output);
    form->rows = rows_for(planner, form);

    int64_t grid[DIMS];
    memcpy(grid, planner->output.size, sizeof grid);
    grid[DIM_Y] = groups_of(grid[DIM_Y], form->rows);
    grid[DIM_CHANNEL] /= form->pixel_lanes;
    nnpool_spread_items(planner, pass, grid);

    const int64_t input_rows = ((form->rows - 1) * height->stride) + height->window;
    int64_t row_loads = width->window;
    if (form->along_rows) {
        const int64_t after = greater(0, width->window - width->stride - width->pad_before);
        row_loads = groups_of((int64_t)width->pad_before * form->pixel_lanes, form->lanes) +
                    ((int64_t)width->stride * form->pixel_lanes) +
                    groups_of(after * form->pixel_lanes, form->lanes);
    }
    pass->loads = (uint64_t)(slices * input_rows * row_loads);

    /* It also loads where windows hang over the edge, which on a thin tensor is nearly everywhere.
     */
    const int64_t loaded_at_each_place = (int64_t)pass->loads * form->lanes;
    const int64_t places =
        volume_of(grid) / grid[form->lane_dim] * groups_of(grid[form->lane_dim], form->lanes);
    const int64_t elements = volume_of(planner->input.size) + volume_of(planner->output.size);
    const bool is_wasteful = places * loaded_at_each_place > MOST_REREADS * elements;
    return pass->loads > MOST_LOADS || is_wasteful ? ABLE : SUITED;
}

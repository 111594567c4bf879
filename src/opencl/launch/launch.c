/* Picks the kernel, and works out what all of its passes share. */
#include <string.h>

#include "base/error.h"
#include "opencl/launch/planner.h"

enum {
    NARROW_SUM = 1 << 30,
    SNAP_TAPS = 512, /* See FINISH_SNAP in kernels/finish.cl. */
};

static const struct {
    const char *name;
    enum fitness (*plan)(struct planner *);
} kernels[] = {
    {"opencl-global", nnpool_plan_global},
    {"opencl-small-window", nnpool_plan_small_window},
    {"opencl-separable", nnpool_plan_separable},
    {"opencl-direct", nnpool_plan_direct},
};

const char *nnpool_launch_kernel_name(int32_t index) {
    return (uint32_t)index < COUNT_OF(kernels) ? kernels[index].name : NULL;
}

/* Whether an integer sum with its bias needs more than 32 bits. */
static bool has_wide_sum(const struct problem *p) {
    if (is_extremum(p->op) || !is_integer(p->dtype) || sums_in_order(p))
        return false;
    const struct tally largest = largest_tally(p);
    return largest.inside + largest.divisor > NARROW_SUM >> (8 * dtype_bytes(p->dtype));
}

static int finish_for(const struct problem *p, const struct device_traits *device) {
    const struct formula *formula = &p->finish.formula;
    if (is_extremum(p->op) && !p->finish.requantises)
        return FINISH_CLAMP;
    if (sums_in_order(p) || has_wide_sum(p))
        return FINISH_EACH;
    if (!is_integer(p->dtype))
        return FINISH_MEAN;
    if (formula->then != THEN_NOTHING)
        return FINISH_EACH;
    if (formula->core == CORE_DIVIDE) {
        const struct tally largest = largest_tally(p);
        const bool is_small = dtype_bytes(p->dtype) == 1 && largest.inside <= SNAP_TAPS &&
                              largest.divisor <= SNAP_TAPS;
        return is_small && device->ieee_floats ? FINISH_SNAP : FINISH_DIVIDE;
    }
    return formula->core == CORE_MULTIPLY && formula->tie == TIE_EVEN ? FINISH_MULTIPLY
                                                                      : FINISH_EACH;
}

static struct params_finish describe_finish(const struct problem *p) {
    const struct finish *finish = &p->finish;
    /* With a divisor of 1 the scaler depends only on the scales. The host works that part out, so
     * the device needs no doubles. */
    struct scaler scaler = {0};
    nnpool_scaler_init(&scaler, finish, LONE_TAP);
    return (struct params_finish){
        .divisor = p->divisor,
        .indexes_planes = p->indexes_planes,
        .tail_start = (int32_t)p->tail_start,
        .tie = finish->formula.tie,
        .zero = finish->formula.zero,
        .ratio = finish->formula.ratio,
        .in_zero = finish->in.zero_point,
        .out_zero = finish->out.zero_point,
        .low_code = finish->low_code,
        .high_code = finish->high_code,
        .fraction = scaler.fixed.fraction,
        .exponent = scaler.fixed.exponent,
        .offset_shift = finish->offset_shift,
        .zero_offset = wide_of(finish->formula.zero == ZERO_IN_OFFSET ? scaler.offset : 0),
        .reciprocal = 1 / (float)largest_tally(p).divisor,
        .in_scale = finish->in.scale,
        .out_scale = finish->out.scale,
        .low = (float)finish->low,
        .high = (float)finish->high,
    };
}

/* A step that is never taken becomes 1, so that it cannot overflow or ask for another program. */
static struct params_axis describe_axis(const struct axis *a, int divisor_rule) {
    struct range counted = {0, a->in};
    if (divisor_rule == NNPOOL_DIVIDE_PADDED)
        counted = (struct range){-a->pad_before, a->in + a->pad_after};
    if (divisor_rule == NNPOOL_DIVIDE_WINDOW)
        counted = (struct range){-a->pad_before, a->in + window_extent(a)};
    return (struct params_axis){.in = (int32_t)a->in,
                                .out = (int32_t)a->out,
                                .window = (int32_t)a->window,
                                .stride = a->out > 1 ? (int32_t)a->stride : 1,
                                .dilation = a->window > 1 ? (int32_t)a->dilation : 1,
                                .pad_before = (int32_t)a->pad_before,
                                .uneven = a->uneven,
                                .counted_begin = (int32_t)counted.begin,
                                .counted_end = (int32_t)counted.end};
}

static void set_dimension(struct planner *planner, int dim, int64_t in, int64_t out,
                          int64_t in_bytes, int64_t out_bytes) {
    const int element_bytes = dtype_bytes(planner->p->dtype);
    planner->input.size[dim] = in;
    planner->output.size[dim] = out;
    planner->input.step[dim] = in_bytes / element_bytes;
    planner->output.step[dim] = out_bytes / element_bytes;
}

static struct planner planner_for(struct launch *launch, const struct problem *p,
                                  const struct device_traits *device) {
    const int element_bytes = dtype_bytes(p->dtype);
    struct planner planner = {.p = p,
                              .device = device,
                              .launch = launch,
                              .common = {.from_elements = wide_of(p->in_bytes / element_bytes),
                                         .planes = (int32_t)p->planes.count,
                                         .channels = (int32_t)p->channels,
                                         .finish = describe_finish(p)},
                              .windows_alike = !is_extremum(p->op),
                              .finish = finish_for(p, device)};
    const int64_t images = p->batch.count;
    set_dimension(&planner, DIM_IMAGE, images, images, p->batch.in_step, p->batch.out_step);
    set_dimension(&planner, DIM_PLANE, p->planes.count, p->planes.count, p->planes.in_step,
                  p->planes.out_step);
    set_dimension(&planner, DIM_CHANNEL, p->channels, p->channels, element_bytes, element_bytes);
    for (int i = DEPTH; i <= WIDTH; i++) {
        const struct axis *a = &p->axis[i];
        set_dimension(&planner, DIM_Z + i, a->in, a->out, a->in_step, a->out_step);
        planner.common.axis[i] = describe_axis(a, p->divisor_rule);
        planner.windows_alike &= !has_borders(a);
    }
    return planner;
}

static uint64_t workspace_bytes(const struct planner *planner) {
    const struct problem *p = planner->p;
    int partial_bytes = is_extremum(p->op) && is_integer(p->dtype) ? dtype_bytes(p->dtype) : 4;
    if (p->indices_bytes || planner->launch->wide_sum)
        partial_bytes = 8;
    return planner->partials ? ((uint64_t)planner->partials * partial_bytes) + PARTIAL_ALIGNMENT
                             : 0;
}

/* Offsets of 32 bits save a GPU many instructions, and a CPU none. The bound leaves room for the
 * steps that a loop takes past its end. */
static bool is_far(const struct planner *planner) {
    const struct problem *p = planner->p;
    const int64_t near = INT32_MAX - (1 << 24);
    bool far = planner->device->is_cpu && planner->device->long_integers;
    far |= greater(p->in_bytes, p->out_bytes) / dtype_bytes(p->dtype) > near;
    far |= volume_of(planner->input.size) > near || planner->partials > near;
    for (int i = DEPTH; i <= WIDTH; i++)
        far |= p->axis[i].uneven && (int64_t)p->axis[i].in * p->axis[i].out > near;
    for (int i = 0; i < planner->launch->passes; i++)
        far |= planner->launch->pass[i].items > (size_t)near;
    return far;
}

static enum fitness try_kernel(struct planner planner, size_t index, uint64_t workspace_limit) {
    struct launch *launch = planner.launch;
    launch->kernel = kernels[index].name;
    launch->wide_sum = has_wide_sum(planner.p);
    launch->passes = 0;
    const enum fitness fitness = kernels[index].plan(&planner);
    launch->far = is_far(&planner);
    launch->workspace = workspace_bytes(&planner);
    return launch->workspace <= workspace_limit ? fitness : UNABLE;
}

static bool choose(struct planner planner, const char *name, uint64_t workspace_limit) {
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (name && strcmp(name, kernels[i].name) != 0)
            continue;
        for (int may_split = 1; may_split >= 0; may_split--) {
            planner.may_split = may_split;
            if (try_kernel(planner, i, workspace_limit) >= (name ? ABLE : SUITED))
                return true;
        }
    }
    return false;
}

/* The table's own copy of the name, or NULL. */
static const char *listed_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(kernels); i++)
        if (strcmp(name, kernels[i].name) == 0)
            return kernels[i].name;
    return NULL;
}

nnpool_status nnpool_launch_init(struct launch *launch, const struct problem *problem,
                                 const struct device_traits *device, const char *kernel,
                                 uint64_t workspace_limit, nnpool_error *error) {
    TRY(nnpool_check_problem(problem, device, error));
    if (kernel && !listed_name(kernel))
        return INVALID("kernel", "no OpenCL kernel has that name");
    if (!problem->out_bytes) {
        launch->kernel = listed_name(kernel ? kernel : "opencl-direct");
        launch->passes = 0;
        launch->workspace = 0;
        return NNPOOL_OK;
    }
    if (!choose(planner_for(launch, problem, device), kernel, workspace_limit))
        return UNSUPPORTED("kernel", "does not apply to this problem or limit");
    return nnpool_check_launch(launch, problem, device, error);
}

#include "opencl/launch.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"

enum {
    CHAIN = 96,      /* Floats that may be added in a row, with as many again to come. */
    REACH = 1 << 30, /* Positions are 32-bit on the device. */
    LARGEST_TEAM = 32,
};

/* A kernel that is only able gives the right results, but runs only if it is asked for by name. */
enum fitness { UNABLE, ABLE, SUITED };

/* How the program is built. */
struct form {
    int lanes;
    bool along_rows, in_order, wide;
};

struct choice {
    const struct problem *p;
    const struct device_traits *device;
    struct form form;
    struct launch *launch;
};

static bool is_float_sum(const struct problem *p) {
    return !is_extremum(p->op) && !is_integer(p->dtype);
}

static bool is_moderate(float scale) { return scale > 0x1p-30F && scale < 0x1p30F; }

static nnpool_status check_support(const struct problem *p, const struct device_traits *device,
                                   nnpool_error *error) {
    if (!device->full_profile)
        return UNSUPPORTED("device",
                           "has only the embedded profile, which promises no exact arithmetic");
    if (p->op == NNPOOL_LP || p->op == NNPOOL_UNPOOL)
        return UNSUPPORTED("op", "OpenCL has max, min, avg and rms");
    if (p->dtype == NNPOOL_F64 || p->dtype == NNPOOL_BF16 || p->dtype == NNPOOL_U16)
        return UNSUPPORTED("dtype", "OpenCL has f32, f16, s8, u8 and s16");
    if (p->batch.count >= REACH || p->planes.count >= REACH || p->channels >= REACH)
        return UNSUPPORTED("shape", "OpenCL takes fewer than 2^30 images, planes or channels");
    for (int i = 0; i < AXES; i++) {
        const struct axis *a = &p->axis[i];
        if ((int64_t)a->in + a->pad_before + a->pad_after + window_extent(a) > REACH ||
            a->out > REACH)
            return UNSUPPORTED("window",
                               "on OpenCL an axis with its pads and window is at most 2^30 long");
    }
    if (p->finish.formula.then == THEN_MINDSPORE && p->divisor &&
        most_taps(p) / p->divisor >= (dtype_bytes(p->dtype) == 1 ? 1 << 20 : 1 << 12))
        return UNSUPPORTED("divisor", "is so small that MindSpore's product would need doubles");
    if (device->keeps_subnormals)
        return NNPOOL_OK;
    if (p->ordered)
        return UNSUPPORTED("flags",
                           "this device flushes subnormals, so an ordered sum would not be exact");
    const bool uses_scales =
        p->finish.requantises || p->finish.formula.ratio == RATIO_SCALES || sums_in_order(p);
    if (uses_scales && !(is_moderate(p->finish.in.scale) && is_moderate(p->finish.out.scale)))
        return UNSUPPORTED("input_quant",
                           "this device flushes subnormals, so scales must be from 2^-30 to 2^30");
    return NNPOOL_OK;
}

/* Whether a sum with its bias, or an index within a plane, needs more than 32 bits. */
static bool needs_64_bits(const struct problem *p) {
    if (is_extremum(p->op))
        return p->indices_bytes &&
               (int64_t)p->axis[DEPTH].in * p->axis[HEIGHT].in * p->axis[WIDTH].in > REACH;
    const struct tally largest = largest_tally(p);
    const int64_t tap = is_integer(p->dtype) ? (int64_t)1 << (8 * dtype_bytes(p->dtype)) : 1;
    return !sums_in_order(p) && largest.inside + largest.divisor > REACH / tap;
}

/* A GPU loads 16 bytes at a time; a CPU has fewer work-items to spread their set-up over. */
static int lanes_for(const struct choice *c, int64_t available) {
    const int widest = c->device->is_cpu ? 16 : 16 / dtype_bytes(c->p->dtype);
    if (available >= widest)
        return widest;
    return available >= 4 ? 4 : 1;
}

static void choose_lanes(struct choice *c, bool may_run_along_rows) {
    const struct problem *p = c->p;
    const struct axis *width = &p->axis[WIDTH];
    c->form = (struct form){.lanes = lanes_for(c, p->channels),
                            .in_order = depends_on_order(p),
                            .wide = needs_64_bits(p)};
    if (c->form.wide && is_extremum(p->op)) {
        c->form.lanes = 1;
    } else if (may_run_along_rows && p->channels == 1 && has_dense_rows(p) && !width->uneven &&
               width->stride <= 2) {
        /* A row's spare lanes are masked, so a vector may be somewhat longer than it. */
        c->form.lanes = lanes_for(c, 2 * (int64_t)width->out);
        c->form.along_rows = c->form.lanes > 1;
    }
}

static int64_t strips(const struct choice *c) {
    return divide_up(c->form.along_rows ? c->p->axis[WIDTH].out : c->p->channels, c->form.lanes);
}

static int64_t slices(const struct problem *p) {
    return (int64_t)p->batch.count * p->planes.count * p->axis[DEPTH].out;
}

static void add_pass(struct choice *c, const char *entry, int64_t items, int team) {
    size_t group = GROUP;
    while (group > c->device->group_limit)
        group /= 2;
    const size_t groups = (((size_t)items * (size_t)team) + group - 1) / group;
    c->launch->params.first_pass_items = c->launch->params.items;
    c->launch->params.items = items;
    c->launch->params.team = team;
    c->launch->pass[c->launch->passes++] = (struct pass){entry, groups * group, group, 0};
}

static bool has_even_pixels(const struct problem *p) {
    int64_t step = p->axis[WIDTH].in_step;
    for (int i = WIDTH; i >= DEPTH; i--) {
        if (!is_whole(&p->axis[i]) || (p->axis[i].in > 1 && p->axis[i].in_step != step))
            return false;
        step *= p->axis[i].in;
    }
    return true;
}

static enum fitness plan_global(struct choice *c, bool as_team) {
    const struct problem *p = c->p;
    choose_lanes(c, false);
    if (c->form.in_order || !has_even_pixels(p))
        return UNABLE;
    int64_t loads = most_taps(p);
    if (p->channels == 1 && p->axis[WIDTH].in_step == p->pixel_bytes) {
        c->form.lanes = lanes_for(c, loads);
        c->form.along_rows = c->form.lanes > 1;
        loads = ((loads - 1) / c->form.lanes) + 1;
    }
    /* Planes are read by whole teams so that loads coalesce; channels coalesce anyway. */
    const int64_t gpu_share = c->form.along_rows ? 2 : 16;
    const int64_t share = c->device->is_cpu ? CHAIN : gpu_share;
    int team = 1;
    while (as_team && team < LARGEST_TEAM && 2 * (size_t)team <= c->device->group_limit &&
           (team == 1 || loads > team * share))
        team *= 2;
    c->form.wide |= is_float_sum(p) && loads > (int64_t)team * CHAIN;
    add_pass(c, as_team ? "team" : "whole", slices(p) * strips(c), team);
    return !as_team || (loads > share && !(c->device->is_cpu && c->form.along_rows)) ? SUITED
                                                                                     : ABLE;
}

static enum fitness plan_team(struct choice *c) { return plan_global(c, true); }
static enum fitness plan_whole(struct choice *c) { return plan_global(c, false); }

/* Whether neighbouring windows on this axis cover one stretch of the input. */
static bool adjoins(const struct axis *a) {
    return !a->uneven && a->dilation == 1 && a->stride <= a->window &&
           a->stride < REACH / NEIGHBOURS;
}

static bool chains_are_short(const struct problem *p, int shared_axis) {
    const int64_t along = greater(1, most_inside(&p->axis[shared_axis]));
    return !is_float_sum(p) || along + (most_taps(p) / along) <= CHAIN + (CHAIN / 2);
}

static enum fitness plan_separable(struct choice *c) {
    const struct problem *p = c->p;
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    choose_lanes(c, width->stride == 1);
    if (c->form.in_order || c->form.wide || !adjoins(height) || !adjoins(width) ||
        !chains_are_short(p, WIDTH))
        return UNABLE;
    const int64_t row =
        c->form.along_rows ? divide_up(width->in, c->form.lanes) : width->in * strips(c);
    const int64_t groups = c->form.along_rows ? 1 : divide_up(width->out, NEIGHBOURS);
    const int lane_bytes = is_extremum(p->op) && is_integer(p->dtype) ? dtype_bytes(p->dtype) : 4;
    c->launch->workspace =
        (uint64_t)((slices(p) * height->out * row) + 2) * (uint64_t)(c->form.lanes * lane_bytes);
    add_pass(c, "down", slices(p) * divide_up(height->out, NEIGHBOURS) * row, 1);
    add_pass(c, "along", slices(p) * height->out * groups * strips(c), 1);
    return most_inside(height) >= 5 * height->stride && most_inside(width) >= 5 * width->stride
               ? SUITED
               : ABLE;
}

static enum fitness plan_shared(struct choice *c) {
    const struct problem *p = c->p;
    choose_lanes(c, true);
    const int axis = c->form.along_rows ? HEIGHT : WIDTH;
    const struct axis *a = &p->axis[axis];
    if (c->form.in_order || c->form.wide || !adjoins(a) || !chains_are_short(p, axis))
        return UNABLE;
    const int64_t lines = c->form.along_rows ? 1 : p->axis[HEIGHT].out;
    add_pass(c, "shared", slices(p) * lines * divide_up(a->out, NEIGHBOURS) * strips(c), 1);
    return a->out > 1 && (a->stride < a->window || c->device->is_cpu) ? SUITED : ABLE;
}

static enum fitness plan_direct(struct choice *c) {
    const struct problem *p = c->p;
    choose_lanes(c, true);
    c->form.wide |= is_float_sum(p) && !c->form.in_order && most_taps(p) > CHAIN;
    const int64_t columns = c->form.along_rows ? 1 : p->axis[WIDTH].out;
    add_pass(c, "direct", slices(p) * p->axis[HEIGHT].out * columns * strips(c), 1);
    return SUITED;
}

static const struct {
    const char *name;
    enum fitness (*plan)(struct choice *);
} kernels[] = {
    {"opencl-team", plan_team},           {"opencl-whole", plan_whole},
    {"opencl-separable", plan_separable}, {"opencl-shared", plan_shared},
    {"opencl-direct", plan_direct},
};

const char *nnpool_launch_kernel_name(int32_t index) {
    return (uint32_t)index < COUNT_OF(kernels) ? kernels[index].name : NULL;
}

static void write_options(const struct choice *c) {
    static const char *const elements[] = {[NNPOOL_F32] = "float",
                                           [NNPOOL_F16] = "half",
                                           [NNPOOL_S8] = "char",
                                           [NNPOOL_U8] = "uchar",
                                           [NNPOOL_S16] = "short"};
    const struct problem *p = c->p;
    const bool exact = c->device->exact_division;
    snprintf(
        c->launch->options, sizeof c->launch->options,
        "-w -DELEMENT=%s -DIS_FLOAT=%d -DIS_HALF=%d -DLOWEST=%d -DHIGHEST=%d -DIS_MAX=%d "
        "-DIS_MIN=%d "
        "-DIS_SQUARES=%d -DLANES=%d -DALONG_ROWS=%d -DIN_ORDER=%d -DWIDE=%d -DEXACT_DIVISION=%d%s",
        elements[p->dtype], !is_integer(p->dtype), p->dtype == NNPOOL_F16,
        (int)lowest_code(p->dtype), (int)highest_code(p->dtype), p->op == NNPOOL_MAX,
        p->op == NNPOOL_MIN, p->op == NNPOOL_RMS, c->form.lanes, c->form.along_rows,
        c->form.in_order, c->form.wide, exact,
        exact ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
}

/* The fields that do not depend on the kernel. */
static void describe_problem(struct params *to, const struct problem *p) {
    const ptrdiff_t size = dtype_bytes(p->dtype);
    const struct finish *finish = &p->finish;
    for (int i = 0; i < AXES; i++) {
        const struct axis *a = &p->axis[i];
        to->axis[i] = (struct params_axis){
            a->in_step / size,     a->out_step / size, (int32_t)a->in,       (int32_t)a->out,
            (int32_t)a->window,    (int32_t)a->stride, (int32_t)a->dilation, (int32_t)a->pad_before,
            (int32_t)a->pad_after, a->uneven};
    }
    to->batch_in_step = p->batch.in_step / size;
    to->batch_out_step = p->batch.out_step / size;
    to->plane_in_step = p->planes.in_step / size;
    to->plane_out_step = p->planes.out_step / size;
    to->in_elements = p->in_bytes / size;
    to->batch = (int32_t)p->batch.count;
    to->planes = (int32_t)p->planes.count;
    to->channels = (int32_t)p->channels;
    to->divisor_rule = p->divisor_rule;
    to->divisor = p->divisor;
    to->indexes_planes = p->indexes_planes;
    to->tail_start = (int32_t)p->tail_start;
    to->core = finish->formula.core;
    to->tie = finish->formula.tie;
    to->zero = finish->formula.zero;
    to->ratio = finish->formula.ratio;
    to->then = finish->formula.then;
    to->requantises = finish->requantises;
    to->in_zero = finish->in.zero_point;
    to->out_zero = finish->out.zero_point;
    to->low_code = finish->low_code;
    to->high_code = finish->high_code;
    to->in_scale = finish->in.scale;
    to->out_scale = finish->out.scale;
    to->low = (float)finish->low;
    to->high = (float)finish->high;
    /* A divisor of 1 leaves what depends on the scales alone, so the device needs no doubles. */
    struct scaler scaler = {0};
    nnpool_scaler_init(&scaler, finish, LONE_TAP);
    to->fraction = scaler.fixed.fraction;
    to->exponent = scaler.fixed.exponent;
    to->offset_shift = finish->offset_shift;
    to->zero_offset = finish->formula.zero == ZERO_IN_OFFSET ? scaler.offset : 0;
}

nnpool_status nnpool_launch_init(struct launch *launch, const struct problem *problem,
                                 const struct device_traits *device, const char *kernel,
                                 uint64_t workspace_limit, nnpool_error *error) {
    TRY(check_support(problem, device, error));
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        if (kernel && strcmp(kernel, kernels[i].name) != 0)
            continue;
        *launch = (struct launch){.kernel = kernels[i].name};
        struct choice choice = {.p = problem, .device = device, .launch = launch};
        if (kernels[i].plan(&choice) < (kernel ? ABLE : SUITED) ||
            launch->workspace > workspace_limit) {
            if (kernel)
                return UNSUPPORTED("kernel", "does not apply to this problem or limit");
            continue;
        }
        write_options(&choice);
        describe_problem(&launch->params, problem);
        launch->params.strips = (int32_t)strips(&choice);
        if (!problem->out_bytes) {
            launch->passes = 0;
            launch->workspace = 0;
        }
        return NNPOOL_OK;
    }
    return INVALID("kernel", "no OpenCL kernel has that name");
}

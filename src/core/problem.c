/* From a descriptor to a checked problem. */
#include "core/problem.h"

#include "core/error.h"
#include "core/tensor.h"

enum {
    KNOWN_FLAGS = NNPOOL_GLOBAL | NNPOOL_CEIL | NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT |
                  NNPOOL_HAS_CLAMP | NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES,
};

static bool within(int32_t value, int32_t first, int32_t last) {
    return value >= first && value <= last;
}

static nnpool_status check_choices(const nnpool_desc *desc, nnpool_error *error) {
    if (!within(desc->op, NNPOOL_MAX, NNPOOL_AVG))
        return INVALID("op", "is not set, or not a known operator");
    if (!is_dtype(desc->dtype))
        return INVALID("dtype", "is not set, or not a known type");
    if (desc->flags & ~(uint32_t)KNOWN_FLAGS)
        return INVALID("flags", "an unknown flag is set");
    if (!within(desc->layout, NNPOOL_CHANNELS_LAST, NNPOOL_CHANNELS_FIRST))
        return INVALID("layout", "is not a known layout");
    if (!within(desc->padding, NNPOOL_PAD_EXPLICIT, NNPOOL_PAD_SAME_LOWER))
        return INVALID("padding", "is not a known padding rule");
    if (!within(desc->divisor_rule, NNPOOL_DIVIDE_INSIDE, NNPOOL_DIVIDE_GIVEN))
        return INVALID("divisor_rule", "is not a known divisor rule");
    if (desc->divisor_rule == NNPOOL_DIVIDE_GIVEN && desc->divisor < 1)
        return INVALID("divisor", "must be at least 1");
    if (desc->divisor_rule != NNPOOL_DIVIDE_GIVEN && desc->divisor)
        return INVALID("divisor", "is set without NNPOOL_DIVIDE_GIVEN");
    return NNPOOL_OK;
}

static nnpool_status check_shape(const nnpool_desc *desc, nnpool_error *error) {
    if (!within(desc->rank, 3, NNPOOL_MAX_RANK))
        return INVALID("rank", "must be 3, 4 or 5: batch, channels and the spatial axes");
    for (int i = 0; i < NNPOOL_MAX_RANK; i++) {
        if (i >= desc->rank && desc->shape[i])
            return INVALID_AT("shape", i, "is set beyond the rank");
        if (i < desc->rank && desc->shape[i] < (i > 0))
            return INVALID_AT("shape", i, "must be at least 1; only the batch may be 0");
    }
    return NNPOOL_OK;
}

/* The first per-axis field that is set on axis `i`, or NULL. */
static const char *field_set_on(const nnpool_desc *desc, int i) {
    if (desc->window[i])
        return "window";
    if (desc->stride[i])
        return "stride";
    if (desc->dilation[i])
        return "dilation";
    if (desc->pad_before[i])
        return "pad_before";
    if (desc->pad_after[i])
        return "pad_after";
    return desc->output_size[i] ? "output_size" : NULL;
}

static nnpool_status check_unused_axes(const nnpool_desc *desc, nnpool_error *error) {
    const bool global = desc->flags & NNPOOL_GLOBAL;
    for (int i = global ? 0 : desc->rank - 2; i < AXES; i++) {
        const char *field = field_set_on(desc, i);
        if (field)
            return INVALID_AT(field, i,
                              global ? "does not apply to global pooling"
                                     : "is set beyond the spatial axes");
    }
    if (global && desc->padding > NNPOOL_PAD_VALID)
        return INVALID("padding", "does not apply to global pooling");
    return NNPOOL_OK;
}

static nnpool_status set_divisor(struct problem *p, const nnpool_desc *desc, nnpool_error *error) {
    const bool divides = !is_extremum(p->op);
    p->divisor_rule = divides ? desc->divisor_rule : NNPOOL_DIVIDE_INSIDE;
    p->divisor = divides ? desc->divisor : 0;
    /* Counted taps then never exceed the taps inside, whatever the window. */
    if (p->divisor_rule == NNPOOL_DIVIDE_INSIDE || p->divisor)
        return NNPOOL_OK;
    int64_t taps = 1;
    for (int i = 0; i < AXES; i++)
        if (__builtin_mul_overflow(taps, p->axis[i].window, &taps) || taps > MAX_ELEMENTS)
            return INVALID("window", "the divisor overflows the limit of 2^46 taps");
    return NNPOOL_OK;
}

static struct loop loop_over(const nnpool_desc *desc, const struct tensor *in,
                             const struct tensor *out, int i) {
    return (struct loop){(ptrdiff_t)desc->shape[i], in->step[i], out->step[i]};
}

/* Planes that run on evenly from one image into the next make one longer loop. */
static void merge_batch_into_planes(struct problem *p) {
    if (p->planes.count == 1) {
        p->planes = p->batch;
        p->batch.count = 1;
    } else if (p->batch.in_step == p->planes.count * p->planes.in_step &&
               p->batch.out_step == p->planes.count * p->planes.out_step) {
        p->planes.count *= p->batch.count;
        p->batch.count = 1;
    }
}

static nnpool_status set_geometry(struct problem *p, const nnpool_desc *desc, nnpool_error *error) {
    const bool planar = desc->layout == NNPOOL_CHANNELS_FIRST;
    const int axes = desc->rank - 2;
    const int first_axis = planar ? 2 : 1;
    struct axis *axis = &p->axis[AXES - axes];
    struct tensor in;
    struct tensor out;
    int64_t out_shape[NNPOOL_MAX_RANK];

    TRY(nnpool_tensor_init(&in, desc, desc->shape, false, error));
    copy_bytes(out_shape, desc->shape, sizeof out_shape);
    for (int i = 0; i < axes; i++) {
        TRY(nnpool_axis_init(&axis[i], desc, i, desc->shape[first_axis + i], error));
        out_shape[first_axis + i] = axis[i].out;
    }
    TRY(nnpool_tensor_init(&out, desc, out_shape, true, error));

    for (int i = 0; i < AXES - axes; i++)
        p->axis[i] = (struct axis){
            .in = 1, .out = 1, .window = 1, .stride = 1, .dilation = 1, .interior = {0, 1}};
    for (int i = 0; i < axes; i++) {
        axis[i].in_step = in.step[first_axis + i];
        axis[i].out_step = out.step[first_axis + i];
    }
    p->batch = loop_over(desc, &in, &out, 0);
    p->planes = planar ? loop_over(desc, &in, &out, 1) : (struct loop){.count = 1};
    p->channels = planar ? 1 : (ptrdiff_t)desc->shape[desc->rank - 1];
    p->pixel_bytes = p->channels * dtype_bytes(p->dtype);
    p->in_bytes = in.bytes;
    p->out_bytes = out.bytes;
    merge_batch_into_planes(p);
    return NNPOOL_OK;
}

nnpool_status nnpool_problem_init(struct problem *problem, const nnpool_desc *desc,
                                  nnpool_error *error) {
    TRY(check_choices(desc, error));
    TRY(check_shape(desc, error));
    TRY(check_unused_axes(desc, error));
    problem->op = desc->op;
    problem->dtype = desc->dtype;
    TRY(set_geometry(problem, desc, error));
    TRY(set_divisor(problem, desc, error));
    return nnpool_finish_init(&problem->finish, desc, error);
}

/* From a descriptor to a checked problem. */
#include "problem/problem.h"

#include "base/error.h"
#include "problem/in_place.h"
#include "problem/rounding.h"
#include "problem/tensor.h"

enum {
    KNOWN_FLAGS = NNPOOL_GLOBAL | NNPOOL_CEIL | NNPOOL_ADAPTIVE | NNPOOL_ORDERED | NNPOOL_INDICES |
                  NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT | NNPOOL_HAS_CLAMP |
                  NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES,
};

static bool within(int32_t value, int32_t first, int32_t last) {
    return value >= first && value <= last;
}

static nnpool_status check_choices(const nnpool_desc *desc, nnpool_error *error) {
    if (!within(desc->op, NNPOOL_MAX, NNPOOL_UNPOOL))
        return INVALID("op", "is not set, or not a known operator");
    if (!is_dtype(desc->dtype))
        return INVALID("dtype", "is not set, or not a known type");
    if (desc->flags & ~(uint32_t)KNOWN_FLAGS)
        return INVALID("flags", "an unknown flag is set");
    if (!nnpool_is_dialect(desc->dialect))
        return INVALID("dialect", "is not a known dialect");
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

static nnpool_status check_build(const nnpool_desc *desc, nnpool_error *error) {
    if (!has_op(desc->op))
        return UNSUPPORTED("op", "is left out of this build");
    if (!has_dtype(pooled_type(desc->dtype)))
        return UNSUPPORTED("dtype", "is left out of this build");
    if (is_integer(desc->dtype) && !has_dialect(desc->dialect))
        return UNSUPPORTED("dialect", "is left out of this build");
    return NNPOOL_OK;
}

static nnpool_status check_operator(const nnpool_desc *desc, nnpool_error *error) {
    const bool is_norm = desc->op == NNPOOL_RMS || desc->op == NNPOOL_LP;
    if (is_norm && is_integer(desc->dtype))
        return UNSUPPORTED("op", "rms and lp take float types only; convert to f32 or f64");
    if (desc->op == NNPOOL_LP && !(desc->p >= 1))
        return INVALID("p", "must be at least 1");
    if (desc->op != NNPOOL_LP && desc->p != 0)
        return INVALID("p", "applies only to lp");
    if (desc->flags & NNPOOL_INDICES && !is_extremum(desc->op) && desc->op != NNPOOL_UNPOOL)
        return INVALID("flags", "only max and min give indices");
    if (desc->flags & NNPOOL_ORDERED && !is_extremum(desc->op) && !is_integer(desc->dtype) &&
        (desc->op != NNPOOL_AVG || desc->dtype != NNPOOL_F32))
        return INVALID("flags", "ordered applies to f32 averages only");
    if (desc->flags & NNPOOL_GLOBAL && desc->flags & NNPOOL_ADAPTIVE)
        return INVALID("flags", "global and adaptive exclude each other");
    return NNPOOL_OK;
}

/* Refuses what s32, s64 and bool do not support. */
static nnpool_status check_plain_integers(const nnpool_desc *desc, nnpool_error *error) {
    const bool is_bool = desc->dtype == NNPOOL_BOOL;
    if (desc->op == NNPOOL_AVG && desc->dtype != NNPOOL_S32)
        return UNSUPPORTED("op", is_bool ? "to average bool, convert it to f32"
                                         : "to average s64, convert it to f64 or s32");
    if (desc->op == NNPOOL_AVG && desc->dialect != NNPOOL_DIALECT_DEFAULT)
        return UNSUPPORTED("dialect", "only the default one averages s32");
    if (is_bool && (desc->activation || desc->flags & NNPOOL_HAS_CLAMP))
        return INVALID(desc->activation ? "activation" : "clamp_min", "does not apply to bool");
    return NNPOOL_OK;
}

static nnpool_status check_unpool(const struct problem *p, const nnpool_desc *desc,
                                  nnpool_error *error) {
    if (desc->flags & (NNPOOL_GLOBAL | NNPOOL_ADAPTIVE | NNPOOL_CEIL))
        return INVALID("flags",
                       "unpool takes a window or an output size, not global, adaptive or ceil");
    if (desc->activation || desc->flags & NNPOOL_HAS_CLAMP)
        return INVALID(desc->activation ? "activation" : "clamp_min", "does not apply to unpool");
    if (p->finish.requantises)
        return INVALID("output_quant", "must equal the input's for unpool");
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

/* The first of the window's fields that is set on axis `i`, or NULL. */
static const char *window_field_set_on(const nnpool_desc *desc, int i) {
    if (desc->window[i])
        return "window";
    if (desc->stride[i])
        return "stride";
    if (desc->dilation[i])
        return "dilation";
    if (desc->pad_before[i])
        return "pad_before";
    return desc->pad_after[i] ? "pad_after" : NULL;
}

static nnpool_status check_unused_axes(const nnpool_desc *desc, nnpool_error *error) {
    const bool global = desc->flags & NNPOOL_GLOBAL;
    for (int i = global ? 0 : desc->rank - 2; i < AXES; i++) {
        const char *field = window_field_set_on(desc, i);
        if (field || desc->output_size[i])
            return INVALID_AT(field ? field : "output_size", i,
                              global ? "does not apply to global pooling"
                                     : "is set beyond the spatial axes");
    }
    const bool adaptive = desc->flags & NNPOOL_ADAPTIVE;
    for (int i = 0; adaptive && i < AXES; i++)
        if (window_field_set_on(desc, i))
            return INVALID_AT(window_field_set_on(desc, i), i,
                              "does not apply to adaptive pooling");
    if ((global || adaptive) && desc->padding > NNPOOL_PAD_VALID)
        return INVALID("padding", "does not apply to global or adaptive pooling");
    return NNPOOL_OK;
}

static nnpool_status set_divisor(struct problem *p, const nnpool_desc *desc, nnpool_error *error) {
    const bool divides = p->op == NNPOOL_AVG || p->op == NNPOOL_RMS;
    p->divisor = divides ? desc->divisor : p->op == NNPOOL_LP;
    const bool has_rule = divides && !(desc->flags & NNPOOL_ADAPTIVE);
    p->divisor_rule = has_rule ? (uint8_t)desc->divisor_rule : NNPOOL_DIVIDE_INSIDE;
    if (p->divisor)
        p->divisor_rule = NNPOOL_DIVIDE_GIVEN;
    /* These divisors cannot overflow: each is given, or counts only taps inside the input. */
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

/* If the step between planes stays the same from one image into the next, the batch and the planes
 * become one loop. */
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

static nnpool_status count_indices(struct problem *p, const nnpool_desc *desc, const int64_t *shape,
                                   nnpool_error *error) {
    int64_t bytes = desc->op == NNPOOL_UNPOOL || desc->flags & NNPOOL_INDICES ? sizeof(int64_t) : 0;
    for (int i = 0; i < desc->rank; i++)
        bytes *= shape[i];
    if (bytes > PTRDIFF_MAX)
        return INVALID("shape", "the size of the indices overflows the address space");
    p->indices_bytes = (ptrdiff_t)bytes;
    p->indexes_planes = nnpool_dialect_indexes_planes(desc->dialect);
    return NNPOOL_OK;
}

static nnpool_status set_geometry(struct problem *p, const nnpool_desc *desc, nnpool_error *error) {
    const bool planar = desc->layout == NNPOOL_CHANNELS_FIRST;
    const int axes = desc->rank - 2;
    const int first_axis = first_spatial_axis(desc);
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
    return count_indices(p, desc, desc->op == NNPOOL_UNPOOL ? desc->shape : out_shape, error);
}

static void set_formula(struct problem *p, const nnpool_desc *desc) {
    enum { BLOCK = 16 };
    struct formula *formula = &p->finish.formula;
    *formula = nnpool_formula(desc, p);
    if (!has_zero(ZERO_IN_OFFSET) || formula->tie != TIE_UP_IN_BLOCKS)
        return;
    p->finish.offset_shift = nnpool_offset_shift(&p->finish);
    const ptrdiff_t channels = p->planes.count * p->channels;
    formula->tie = channels < BLOCK ? TIE_AWAY : TIE_UP;
    p->tail_start = channels % BLOCK ? channels / BLOCK * BLOCK : 0;
}

nnpool_status nnpool_problem_init(struct problem *problem, const nnpool_desc *desc,
                                  nnpool_error *error) {
    TRY(check_choices(desc, error));
    TRY(check_build(desc, error));
    TRY(check_operator(desc, error));
    if (is_plain_integer(desc->dtype))
        TRY(check_plain_integers(desc, error));
    TRY(check_shape(desc, error));
    TRY(nnpool_finish_init(&problem->finish, desc, error));
    if (is_unpool(desc->op))
        TRY(check_unpool(problem, desc, error));
    TRY(check_unused_axes(desc, error));
    problem->op = (uint8_t)desc->op;
    problem->dtype = (uint8_t)pooled_type(desc->dtype);
    problem->p = desc->op == NNPOOL_RMS ? 2 : desc->p;
    problem->ordered =
        desc->flags & NNPOOL_ORDERED && desc->op == NNPOOL_AVG && desc->dtype == NNPOOL_F32;
    problem->tail_start = 0;
    problem->is_tile = false;
    TRY(set_geometry(problem, desc, error));
    TRY(set_divisor(problem, desc, error));
    if (has_dtype(NNPOOL_S32) && desc->dtype == NNPOOL_S32 && desc->op == NNPOOL_AVG &&
        most_taps(problem) > MOST_S32_TAPS)
        return UNSUPPORTED("window", "an s32 average takes at most 2^31 taps; convert to f64");
    if (is_integer(desc->dtype))
        set_formula(problem, desc);
    if (!problem->tail_start)
        merge_batch_into_planes(problem);
    problem->in_place_safe = is_safe_in_place(problem);
    return NNPOOL_OK;
}

/* Everything in a descriptor but its geometry. */
#include "draw.h"
#include "last_dialect.h"

#include <math.h>

/* A build may narrow this list, and give one of dialects. What is listed twice is drawn twice as
 * often. */
#ifndef DRAWN_DTYPES
#define DRAWN_DTYPES                                                                               \
    NNPOOL_F32, NNPOOL_F32, NNPOOL_F32, NNPOOL_S8, NNPOOL_S8, NNPOOL_S8, NNPOOL_U8, NNPOOL_U8,     \
        NNPOOL_U8, NNPOOL_F16, NNPOOL_BF16, NNPOOL_F64, NNPOOL_S16, NNPOOL_S16, NNPOOL_U16,        \
        NNPOOL_S32, NNPOOL_S64, NNPOOL_BOOL
#endif

static int32_t draw_dialect(rng *random) {
#ifdef DRAWN_DIALECTS
    static const int32_t dialects[] = {DRAWN_DIALECTS};
    return PICK(random, dialects);
#else
    const int32_t dialect = between(random, -1, last_dialect());
    return dialect < 0 ? NNPOOL_DIALECT_DEFAULT : dialect; /* Twice as often as the others. */
#endif
}

/* Now and then with a flag or a type that it refuses. */
static void draw_operator(rng *random, nnpool_desc *desc) {
    static const double orders[] = {1, 1.5, 2, 2, 2, 3, 7.25, 40, INFINITY};
    desc->op = one_in(random, 2) ? NNPOOL_AVG : between(random, NNPOOL_MAX, NNPOOL_MIN);
    if (one_in(random, reference_is_float(desc->dtype) ? 5 : 200))
        desc->op = between(random, NNPOOL_RMS, NNPOOL_LP);
    if (one_in(random, 30)) {
        desc->op = NNPOOL_UNPOOL;
        return;
    }
    if (desc->op == NNPOOL_LP)
        desc->p = PICK(random, orders);
    if (one_in(random, desc->op <= NNPOOL_MIN ? 4 : 200))
        desc->flags |= NNPOOL_INDICES;
    if (one_in(random, desc->op == NNPOOL_AVG && desc->dtype == NNPOOL_F32 ? 5 : 50))
        desc->flags |= NNPOOL_ORDERED;
}

static int32_t draw_code(rng *random, int32_t dtype) {
    int32_t low = (int32_t)reference_lowest(dtype);
    int32_t high = (int32_t)reference_highest(dtype);
    if (one_in(random, 6))
        return one_in(random, 2) ? low : high;
    return between(random, low, high);
}

/* Powers of two make ties, and extreme ratios make products beyond any integer type, or even
 * beyond float32. */
static float draw_scale(rng *random) {
    int32_t most = one_in(random, 4) ? 126 : 40;
    int exponent = one_in(random, 10) ? between(random, -most, most) : between(random, -6, -3);
    return ldexpf(one_in(random, 3) ? 1 : 1.5F + (random_fraction(random) / 2), exponent);
}

static void draw_quantisation(rng *random, nnpool_desc *desc) {
    desc->input_quant.scale = 1;
    if (!one_in(random, 4)) {
        desc->flags |= NNPOOL_HAS_INPUT_QUANT;
        desc->input_quant.scale = draw_scale(random);
        desc->input_quant.zero_point = draw_code(random, desc->dtype);
    }
    if (one_in(random, 2)) {
        desc->flags |= NNPOOL_HAS_OUTPUT_QUANT;
        desc->output_quant = desc->input_quant;
        bool requantise = (reference_requantises(desc->dialect) && desc->op != NNPOOL_UNPOOL) ||
                          one_in(random, 20);
        if (requantise && !one_in(random, 4))
            desc->output_quant.scale = draw_scale(random);
        if (requantise && !one_in(random, 4))
            desc->output_quant.zero_point = draw_code(random, desc->dtype);
    }
    if (!(desc->flags & NNPOOL_HAS_INPUT_QUANT))
        desc->input_quant.scale = 0;
}

static double draw_bound(rng *random, int32_t dtype) {
    if (reference_is_float(dtype))
        return 8.0 * random_fraction(random);
    if (reference_bytes(dtype) <= 2)
        return draw_code(random, dtype);
    return fmod(draw_long_integer(random, dtype), 0x1p53);
}

static void draw_clamp(rng *random, nnpool_desc *desc) {
    double a = draw_bound(random, desc->dtype);
    double b = draw_bound(random, desc->dtype);
    desc->flags |= NNPOOL_HAS_CLAMP;
    desc->clamp_min = one_in(random, 5) ? -INFINITY : fmin(a, b);
    desc->clamp_max = one_in(random, 5) ? INFINITY : fmax(a, b);
}

static void draw_divisor(rng *random, nnpool_desc *desc) {
    desc->divisor_rule = between(random, NNPOOL_DIVIDE_INSIDE, NNPOOL_DIVIDE_GIVEN);
    if (desc->divisor_rule != NNPOOL_DIVIDE_GIVEN)
        return;
    if (one_in(random, 20))
        desc->divisor = INT32_MAX >> between(random, 0, 20);
    else
        desc->divisor = skewed_between(random, 1, 300);
}

/* Gaps after some axes, as in a crop or a slice; now and then two outer axes change places. */
static void draw_strides(rng *random, int rank, const int64_t *shape, int64_t *strides) {
    int order[NNPOOL_MAX_RANK] = {0, 1, 2, 3, 4};
    if (one_in(random, 8)) {
        int swapped = between(random, 0, rank - 3);
        order[swapped] = swapped + 1;
        order[swapped + 1] = swapped;
    }
    int64_t stride = 1;
    for (int i = rank - 1; i >= 0; i--) {
        strides[order[i]] = stride;
        stride *= shape[order[i]];
        if (one_in(random, 2))
            stride += skewed_between(random, 1, 40);
    }
}

static void draw_tensor_strides(rng *random, nnpool_desc *desc) {
    reference_problem dense;
    if (reference_resolve(desc, &dense))
        return;
    if (one_in(random, 5)) {
        desc->flags |= NNPOOL_HAS_INPUT_STRIDES;
        draw_strides(random, desc->rank, dense.input.shape, desc->input_strides);
        if (one_in(random, 8)) { /* Broadcast along one axis. */
            int axis = between(random, 0, desc->rank - 2);
            desc->input_strides[axis] = 0;
        }
    }
    if (one_in(random, 5)) {
        desc->flags |= NNPOOL_HAS_OUTPUT_STRIDES;
        draw_strides(random, desc->rank, dense.output.shape, desc->output_strides);
    }
}

static void draw_finish(rng *random, nnpool_desc *desc) {
    if (one_in(random, 2))
        draw_divisor(random, desc);
    if (one_in(random, 5))
        desc->activation = between(random, NNPOOL_RELU, NNPOOL_RELU6);
    if (one_in(random, 6))
        draw_clamp(random, desc);
}

nnpool_desc draw_shaped_problem(rng *random, void (*draw_shape)(rng *, nnpool_desc *)) {
    static const int32_t dtypes[] = {DRAWN_DTYPES};
    nnpool_desc desc = {.struct_size = sizeof desc};
    desc.dtype = PICK(random, dtypes);
    desc.dialect = draw_dialect(random);
    desc.layout = between(random, NNPOOL_NHWC, NNPOOL_NCHW);
    draw_operator(random, &desc);
    if (desc.dtype == NNPOOL_S32 && desc.op == NNPOOL_AVG && !one_in(random, 20))
        desc.dialect = NNPOOL_DIALECT_DEFAULT;
    draw_shape(random, &desc);
    if (reference_is_quantised(desc.dtype))
        draw_quantisation(random, &desc);
    if (desc.op != NNPOOL_UNPOOL)
        draw_finish(random, &desc);
    draw_tensor_strides(random, &desc);
    return desc;
}

nnpool_desc draw_problem(rng *random) { return draw_shaped_problem(random, draw_geometry); }

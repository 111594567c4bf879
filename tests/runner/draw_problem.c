/* Everything in a descriptor but its geometry. */
#include "draw.h"

#include <math.h>

static int32_t draw_code(rng *random, int32_t dtype) {
    int32_t low = (int32_t)reference_lowest(dtype);
    int32_t high = (int32_t)reference_highest(dtype);
    if (one_in(random, 6))
        return one_in(random, 2) ? low : high;
    return between(random, low, high);
}

/* Powers of two make ties, and extreme ratios make products beyond any integer type. */
static float draw_scale(rng *random) {
    int exponent = one_in(random, 10) ? between(random, -40, 40) : between(random, -6, -3);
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
        bool requantise = desc->dialect == NNPOOL_DIALECT_DEFAULT || one_in(random, 20);
        if (requantise && !one_in(random, 4))
            desc->output_quant.scale = draw_scale(random);
        if (requantise && !one_in(random, 4))
            desc->output_quant.zero_point = draw_code(random, desc->dtype);
    }
    if (!(desc->flags & NNPOOL_HAS_INPUT_QUANT))
        desc->input_quant.scale = 0;
}

static double draw_bound(rng *random, int32_t dtype) {
    return dtype == NNPOOL_F32 ? 8.0 * random_fraction(random) : draw_code(random, dtype);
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

nnpool_desc draw_problem(rng *random) {
    nnpool_desc desc = {.struct_size = sizeof desc};
    desc.op = one_in(random, 2) ? NNPOOL_AVG : between(random, NNPOOL_MAX, NNPOOL_MIN);
    desc.dtype = between(random, NNPOOL_F32, NNPOOL_U8);
    desc.layout = between(random, NNPOOL_NHWC, NNPOOL_NCHW);
    desc.dialect = one_in(random, 3) ? NNPOOL_DIALECT_TFLITE : NNPOOL_DIALECT_DEFAULT;
    draw_geometry(random, &desc);
    if (one_in(random, 2))
        draw_divisor(random, &desc);
    if (desc.dtype != NNPOOL_F32)
        draw_quantisation(random, &desc);
    if (one_in(random, 5))
        desc.activation = between(random, NNPOOL_RELU, NNPOOL_RELU6);
    if (one_in(random, 6))
        draw_clamp(random, &desc);
    draw_tensor_strides(random, &desc);
    return desc;
}

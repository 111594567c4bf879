#include "draw.h"

#include <float.h>
#include <math.h>

typedef enum pattern {
    UNIFORM,
    EXTREMES,
    NEAR_CONSTANT,
    SATURATED,
    LOW_HALF,
    HIGH_HALF,
    PATTERNS
} pattern;

typedef struct recipe {
    pattern pattern;
    int32_t low, high;        /* Of integer codes. */
    double largest, smallest; /* Magnitudes of floats. */
    double constant;
    int32_t special_one_in; /* How rare a NaN or an infinity is; 0 for never. */
    bool nans;
} recipe;

static void choose_codes(rng *random, int32_t dtype, recipe *data) {
    data->low = (int32_t)reference_lowest(dtype);
    data->high = (int32_t)reference_highest(dtype);
    int32_t middle = (data->low + data->high + 1) / 2;
    data->constant = one_in(random, 2) ? data->low : data->high;
    if (data->pattern == LOW_HALF) {
        data->high = middle - 1;
    } else if (data->pattern == HIGH_HALF) {
        data->low = middle;
    } else if (data->pattern == NEAR_CONSTANT) {
        /* At either end of the range this also overflows a narrow sum. */
        int32_t anywhere = between(random, data->low, data->high - 1);
        const int32_t starts[] = {data->low, middle - 1, data->high - 1, anywhere};
        data->low = PICK(random, starts);
        data->high = data->low + 1;
    }
}

double draw_long_integer(rng *random, int32_t dtype) {
    const double high_half = (int32_t)random_bits(random);
    const double value =
        dtype == NNPOOL_S32 ? high_half : (high_half * 0x1p32) + random_bits(random);
    const int most_shift = (8 * (int)reference_bytes(dtype)) - 1;
    return floor(ldexp(value, one_in(random, 2) ? 0 : -between(random, 0, most_shift)));
}

/* Neighbours differ only in their lowest bits, and their sums are full of ties. */
static double draw_long_value(rng *random, int32_t dtype, const recipe *data) {
    const double lowest = reference_lowest(dtype);
    const double highest = reference_highest(dtype);
    switch (data->pattern) {
    case EXTREMES: return one_in(random, 2) ? lowest : highest;
    case SATURATED: return data->constant < 0 ? lowest : highest;
    case NEAR_CONSTANT: return fmax(data->constant - between(random, 0, 1), lowest);
    case LOW_HALF: return fmax(-fabs(draw_long_integer(random, dtype)) - 1, lowest);
    default: return draw_long_integer(random, dtype);
    }
}

/* The contract leaves out sums and squares that overflow. */
static void choose_floats(rng *random, const nnpool_desc *desc, recipe *data) {
    static const struct {
        double smallest, largest, to_sum, to_square;
    } ranges[] = {
        [NNPOOL_F16] = {0x1p-24, 65504, 65504, 65504},
        [NNPOOL_BF16] = {0x1p-133, 0x1.FEp127, 1e30, 1e15},
        [NNPOOL_F32] = {FLT_TRUE_MIN, FLT_MAX, 1e30, 1e15},
        [NNPOOL_F64] = {DBL_TRUE_MIN, DBL_MAX, 1e300, 1e150},
    };
    data->smallest = ranges[desc->dtype].smallest;
    data->largest = ranges[desc->dtype].largest;
    if (desc->op == NNPOOL_RMS || desc->p == 2)
        data->largest = ranges[desc->dtype].to_square;
    else if (desc->op == NNPOOL_AVG || (desc->op == NNPOOL_LP && isfinite(desc->p)))
        data->largest = ranges[desc->dtype].to_sum;
    const double constants[] = {data->largest, -data->largest, INFINITY, -INFINITY, -0.0};
    data->constant = PICK(random, constants);
    if (one_in(random, desc->flags & NNPOOL_INDICES ? 2 : 3)) {
        data->special_one_in = 1 << between(random, 1, desc->flags & NNPOOL_INDICES ? 6 : 11);
        data->nans = !one_in(random, 3);
    }
}

static recipe draw_recipe(rng *random, const nnpool_desc *desc) {
    recipe data = {.pattern = one_in(random, 3) ? UNIFORM : between(random, 0, PATTERNS - 1)};
    if ((desc->flags & NNPOOL_INDICES) && one_in(random, 3))
        data.pattern = one_in(random, 2) ? EXTREMES : NEAR_CONSTANT; /* Both are full of ties. */
    if (reference_is_float(desc->dtype))
        choose_floats(random, desc, &data);
    else if (reference_bytes(desc->dtype) > 2)
        data.constant = draw_long_integer(random, desc->dtype);
    else
        choose_codes(random, desc->dtype, &data);
    return data;
}

static double draw_float(rng *random, const recipe *data) {
    if (data->special_one_in && one_in(random, data->special_one_in)) {
        const double specials[] = {INFINITY, -INFINITY, NAN, -NAN};
        return specials[between(random, 0, data->nans ? 3 : 1)];
    }
    /* Huge beside tiny defeats a running sum that subtracts what leaves the window. */
    const double extremes[] = {data->largest, -data->largest, data->smallest, 0.0, -0.0, 1, -1};
    switch (data->pattern) {
    case EXTREMES: return PICK(random, extremes);
    case NEAR_CONSTANT: return 0.1 + (random_fraction(random) * 1e-7);
    case SATURATED: return data->constant;
    case LOW_HALF: return (4.0 * random_fraction(random)) - 5;
    case HIGH_HALF: return (4.0 * random_fraction(random)) + 5;
    default: return 8 * random_fraction(random);
    }
}

static double draw_value(rng *random, int32_t dtype, const recipe *data) {
    if (reference_is_float(dtype))
        return draw_float(random, data);
    if (reference_bytes(dtype) > 2)
        return draw_long_value(random, dtype, data);
    switch (data->pattern) {
    case EXTREMES: return one_in(random, 2) ? data->low : data->high;
    case SATURATED: return data->constant;
    default: return between(random, data->low, data->high);
    }
}

static void poison(rng *random, const reference_problem *problem, void *input) {
    int32_t dtype = problem->desc.dtype;
    double value =
        problem->desc.op == NNPOOL_MIN ? reference_lowest(dtype) : reference_highest(dtype);
    if (reference_is_float(dtype) && one_in(random, 2))
        value = NAN;
    for (size_t i = 0; i < problem->input.bytes / problem->element_bytes; i++)
        reference_store(dtype, input, (int64_t)i, value);
}

void draw_input(rng *random, const reference_problem *problem, void *input) {
    int32_t dtype = problem->desc.dtype;
    recipe data = draw_recipe(random, &problem->desc);
    if (problem->desc.flags & NNPOOL_HAS_INPUT_STRIDES)
        poison(random, problem, input);
    int64_t length = row_length(problem, &problem->input);
    for (int64_t element = 0; element < problem->input.elements; element += length) {
        int64_t row = element_offset(problem, &problem->input, element);
        for (int64_t i = 0; i < length; i++)
            reference_store(dtype, input, row + i, draw_value(random, dtype, &data));
    }
}

void draw_indices(rng *random, const reference_problem *problem, int64_t *indices) {
    int64_t limit = reference_index_limit(problem);
    int32_t last = limit > INT32_MAX ? INT32_MAX - 1 : (int32_t)limit - 1;
    for (int64_t i = 0; i < problem->input.elements; i++)
        indices[i] = one_in(random, 50) ? last : between(random, 0, last);
}

#include "draw.h"

#include <float.h>
#include <math.h>

typedef enum pattern { UNIFORM, EXTREMES, NEAR_CONSTANT, LOW_HALF, HIGH_HALF, PATTERNS } pattern;

typedef struct recipe {
    pattern pattern;
    int32_t low, high;      /* Of integer codes. */
    float largest;          /* Of floats. */
    int32_t special_one_in; /* How rare a NaN or an infinity is; 0 for never. */
    bool nans;
} recipe;

static void choose_codes(rng *random, int32_t dtype, recipe *data) {
    data->low = (int32_t)reference_lowest(dtype);
    data->high = (int32_t)reference_highest(dtype);
    int32_t middle = (data->low + data->high + 1) / 2;
    if (data->pattern == LOW_HALF) {
        data->high = middle - 1;
    } else if (data->pattern == HIGH_HALF) {
        data->low = middle;
    } else if (data->pattern == NEAR_CONSTANT) {
        /* At either end of the range this also overflows a narrow sum. */
        int32_t anywhere = between(random, data->low, data->high - 1);
        const int32_t starts[] = {data->low, middle - 1, data->high - 1, anywhere};
        data->low = starts[between(random, 0, COUNT_OF(starts) - 1)];
        data->high = data->low + 1;
    }
}

static recipe draw_recipe(rng *random, const nnpool_desc *desc) {
    recipe data = {.pattern = one_in(random, 3) ? UNIFORM : between(random, 0, PATTERNS - 1)};
    if (desc->dtype != NNPOOL_F32) {
        choose_codes(random, desc->dtype, &data);
        return data;
    }
    /* The contract leaves out sums that overflow. */
    data.largest = desc->op == NNPOOL_AVG ? 1e30F : FLT_MAX;
    if (one_in(random, 3)) {
        data.special_one_in = 1 << between(random, 1, 11);
        data.nans = !one_in(random, 3);
    }
    return data;
}

static float draw_float(rng *random, const recipe *data) {
    if (data->special_one_in && one_in(random, data->special_one_in)) {
        const float specials[] = {INFINITY, -INFINITY, NAN, -NAN};
        return specials[between(random, 0, data->nans ? 3 : 1)];
    }
    /* Huge beside tiny defeats a running sum that subtracts what leaves the window. */
    const float extremes[] = {data->largest, -data->largest, FLT_TRUE_MIN, 0.0F, -0.0F, 1, -1};
    switch (data->pattern) {
    case EXTREMES: return extremes[between(random, 0, COUNT_OF(extremes) - 1)];
    case NEAR_CONSTANT: return 0.1F + (random_fraction(random) * 1e-7F);
    case LOW_HALF: return (4 * random_fraction(random)) - 5;
    case HIGH_HALF: return (4 * random_fraction(random)) + 5;
    default: return 8 * random_fraction(random);
    }
}

static double draw_value(rng *random, int32_t dtype, const recipe *data) {
    if (dtype == NNPOOL_F32)
        return draw_float(random, data);
    if (data->pattern == EXTREMES)
        return one_in(random, 2) ? data->low : data->high;
    return between(random, data->low, data->high);
}

static void poison(rng *random, const reference_problem *problem, void *input) {
    int32_t dtype = problem->desc.dtype;
    double value =
        problem->desc.op == NNPOOL_MIN ? reference_lowest(dtype) : reference_highest(dtype);
    if (dtype == NNPOOL_F32 && one_in(random, 2))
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

#include "reference.h"

#include <float.h>
#include <math.h>

/* ---- Stored values ---- */

double reference_load(int32_t dtype, const void *data, int64_t offset) {
    switch (dtype) {
    case NNPOOL_S8: return ((const int8_t *)data)[offset];
    case NNPOOL_U8: return ((const uint8_t *)data)[offset];
    default: return ((const float *)data)[offset];
    }
}

void reference_store(int32_t dtype, void *data, int64_t offset, double value) {
    switch (dtype) {
    case NNPOOL_S8: ((int8_t *)data)[offset] = (int8_t)value; break;
    case NNPOOL_U8: ((uint8_t *)data)[offset] = (uint8_t)value; break;
    default: ((float *)data)[offset] = (float)value; break;
    }
}

double reference_lowest(int32_t dtype) {
    switch (dtype) {
    case NNPOOL_S8: return INT8_MIN;
    case NNPOOL_U8: return 0;
    default: return -INFINITY;
    }
}

double reference_highest(int32_t dtype) {
    switch (dtype) {
    case NNPOOL_S8: return INT8_MAX;
    case NNPOOL_U8: return UINT8_MAX;
    default: return INFINITY;
    }
}

static bool is_float(const nnpool_desc *desc) { return desc->dtype == NNPOOL_F32; }

/* ---- One window ---- */

/* A double sums integers exactly, and floats far more closely than the contract asks. */
typedef struct tally {
    double max, min, sum, magnitude;
    bool has_nan;
    int64_t inside, padded, taps;
} tally;

static void add_tap(tally *window, double value) {
    window->has_nan |= isnan(value) != 0;
    window->max = value > window->max ? value : window->max;
    window->min = value < window->min ? value : window->min;
    window->sum += value;
    window->magnitude += fabs(value);
    window->inside++;
}

/* Steps `index` through `shape` in row-major order; false once it has wrapped around. */
static bool advance(int64_t *index, const int64_t *shape, int rank) {
    for (int i = rank - 1; i >= 0; i--) {
        if (++index[i] < shape[i])
            return true;
        index[i] = 0;
    }
    return false;
}

static tally tally_window(const reference_problem *problem, const void *input,
                          const int64_t *output_index) {
    const int64_t *strides = problem->input.strides;
    int64_t plane = (output_index[0] * strides[0]) +
                    (output_index[problem->channel] * strides[problem->channel]);
    int64_t tap[NNPOOL_MAX_AXES] = {0};
    int64_t taps[NNPOOL_MAX_AXES] = {0};
    for (int i = 0; i < problem->axes; i++)
        taps[i] = problem->axis[i].window;

    tally window = {.max = -INFINITY, .min = INFINITY};
    do {
        int64_t offset = plane;
        bool inside = true;
        bool padded = true;
        for (int i = 0; i < problem->axes; i++) {
            const reference_axis *axis = &problem->axis[i];
            int64_t at = (output_index[problem->first_spatial + i] * axis->stride) -
                         axis->pad_before + (tap[i] * axis->dilation);
            inside &= at >= 0 && at < axis->input;
            padded &= at < axis->input + axis->pad_after;
            offset += at * strides[problem->first_spatial + i];
        }
        window.taps++;
        window.padded += padded;
        if (inside)
            add_tap(&window, reference_load(problem->desc.dtype, input, offset));
    } while (advance(tap, taps, problem->axes));
    return window;
}

static int64_t divisor(const nnpool_desc *desc, const tally *window) {
    switch (desc->divisor_rule) {
    case NNPOOL_DIVIDE_PADDED: return window->padded;
    case NNPOOL_DIVIDE_WINDOW: return window->taps;
    case NNPOOL_DIVIDE_GIVEN: return desc->divisor;
    default: return window->inside;
    }
}

/* ---- Integer dialects ---- */

static int64_t divide_ties_away(int64_t a, int64_t b) {
    int64_t rounded = ((2 * (a < 0 ? -a : a)) + b) / (2 * b);
    return a < 0 ? -rounded : rounded;
}

static int64_t divide_ties_even(int64_t a, int64_t b) {
    int64_t away = divide_ties_away(a, b);
    bool tie = 2 * (a < 0 ? -a : a) % (2 * b) == b;
    return tie && away % 2 != 0 ? a / b : away;
}

/* Unlike rint(), this ignores the rounding mode. */
static double round_ties_even(double x) {
    return fabs(x - trunc(x)) == 0.5 ? 2 * round(x / 2) : round(x);
}

double reference_mean_code(const nnpool_desc *desc, int64_t total, int64_t count) {
    if (count < 1)
        return NAN;
    nnpool_quant in = desc->input_quant;
    nnpool_quant out = desc->output_quant;
    if (desc->dialect == NNPOOL_DIALECT_TFLITE)
        return (double)divide_ties_away(total + (count * in.zero_point), count);
    if (in.scale == out.scale || total == 0)
        return (double)(divide_ties_even(total, count) + out.zero_point);
    float denominator = out.scale * (float)count;
    float multiplier = in.scale / denominator;
    float product = (float)total * multiplier;
    return round_ties_even(product) + out.zero_point;
}

/* ---- From a window to its result ---- */

/* The exact result, and the range that the contract allows around it. */
typedef struct result {
    double exact, low, high;
} result;

static result exactly(double value) { return (result){value, value, value}; }

static result float_result(const nnpool_desc *desc, const tally *window) {
    if (window->has_nan)
        return exactly(NAN);
    if (desc->op != NNPOOL_AVG)
        return exactly(desc->op == NNPOOL_MAX ? window->max : window->min);
    double count = (double)divisor(desc, window);
    double mean = window->sum / count;
    if (!isfinite(mean))
        return exactly(mean);
    double error = (1e-5 * window->magnitude / count) + FLT_TRUE_MIN;
    return (result){mean, (float)(mean - error), (float)(mean + error)};
}

static result integer_result(const nnpool_desc *desc, const tally *window) {
    int64_t zero = desc->input_quant.zero_point;
    if (desc->op == NNPOOL_AVG)
        return exactly(reference_mean_code(desc, (int64_t)window->sum - (window->inside * zero),
                                           divisor(desc, window)));
    double code = desc->op == NNPOOL_MAX ? window->max : window->min;
    return exactly(reference_mean_code(desc, (int64_t)code - zero, 1));
}

/* NaN passes through. */
static double limit(double value, double low, double high) {
    if (value < low)
        return low;
    return value > high ? high : value;
}

static double stored_bound(const nnpool_desc *desc, float real) {
    if (is_float(desc))
        return real;
    float steps = real / desc->output_quant.scale;
    return desc->output_quant.zero_point + (double)roundf(steps);
}

static double activate(const nnpool_desc *desc, double value) {
    switch (desc->activation) {
    case NNPOOL_RELU: return limit(value, stored_bound(desc, 0), INFINITY);
    case NNPOOL_RELU1: return limit(value, stored_bound(desc, -1), stored_bound(desc, 1));
    case NNPOOL_RELU6: return limit(value, stored_bound(desc, 0), stored_bound(desc, 6));
    default: return value;
    }
}

static double finish(const nnpool_desc *desc, double value) {
    value = activate(desc, value);
    if (desc->flags & NNPOOL_HAS_CLAMP)
        value = limit(value, desc->clamp_min, desc->clamp_max);
    if (is_float(desc))
        return (float)value;
    return limit(value, reference_lowest(desc->dtype), reference_highest(desc->dtype));
}

static result result_at(const reference_problem *problem, const void *input, const int64_t *index) {
    const nnpool_desc *desc = &problem->desc;
    tally window = tally_window(problem, input, index);
    result raw = is_float(desc) ? float_result(desc, &window) : integer_result(desc, &window);
    return (result){finish(desc, raw.exact), finish(desc, raw.low), finish(desc, raw.high)};
}

/* ---- Whole tensors ---- */

static int64_t output_offset(const reference_problem *problem, const int64_t *index) {
    int64_t offset = 0;
    for (int i = 0; i < problem->desc.rank; i++)
        offset += index[i] * problem->output.strides[i];
    return offset;
}

void reference_pool(const reference_problem *problem, const void *input, void *output) {
    int64_t index[NNPOOL_MAX_RANK] = {0};
    for (int64_t done = 0; done < problem->output.elements; done++) {
        reference_store(problem->desc.dtype, output, output_offset(problem, index),
                        result_at(problem, input, index).exact);
        advance(index, problem->output.shape, problem->desc.rank);
    }
}

static bool allows(result allowed, double actual) {
    if (isnan(allowed.exact))
        return isnan(actual);
    return actual >= allowed.low && actual <= allowed.high;
}

bool reference_check(const reference_problem *problem, const void *input, const void *output,
                     reference_mismatch *mismatch) {
    reference_mismatch at = {0};
    for (int64_t done = 0; done < problem->output.elements; done++) {
        result allowed = result_at(problem, input, at.index);
        at.offset = output_offset(problem, at.index);
        at.expected = allowed.exact;
        at.actual = reference_load(problem->desc.dtype, output, at.offset);
        if (!allows(allowed, at.actual)) {
            *mismatch = at;
            return false;
        }
        advance(at.index, problem->output.shape, problem->desc.rank);
    }
    return true;
}

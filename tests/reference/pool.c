#include "reference.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* ---- Positions ---- */

/* Steps `index` through `shape` in row-major order; false once it has wrapped around. */
static bool advance(int64_t *index, const int64_t *shape, int rank) {
    for (int i = rank - 1; i >= 0; i--) {
        if (++index[i] < shape[i])
            return true;
        index[i] = 0;
    }
    return false;
}

static int64_t offset_in(const reference_tensor *tensor, const int64_t *index, int rank) {
    int64_t offset = 0;
    for (int i = 0; i < rank; i++)
        offset += index[i] * tensor->strides[i];
    return offset;
}

/* The axes that an index counts through, from `first` to below `end`. */
typedef struct axis_range {
    int first, end;
} axis_range;

static axis_range indexed_axes(const reference_problem *problem) {
    if (reference_indexes_planes(problem->desc.dialect))
        return (axis_range){problem->first_spatial, problem->first_spatial + problem->axes};
    return (axis_range){0, problem->desc.rank};
}

/* ---- One window ---- */

/* A double sums floats far more closely than the contract asks. */
typedef struct tally {
    int64_t inside, padded[NNPOOL_MAX_AXES];
    double extreme;
    int64_t extreme_at[NNPOOL_MAX_RANK];
    double sum, magnitude, squares;
    float ordered_sum;
    double largest, powers; /* The sum of (|x| / largest)^p, which cannot overflow. */
    reference_sum codes;
} tally;

static bool selects(const nnpool_desc *desc) {
    return desc->op == NNPOOL_MAX || desc->op == NNPOOL_MIN;
}

static bool sums_squares(const nnpool_desc *desc) { return desc->op == NNPOOL_RMS || desc->p == 2; }

static void add_power(tally *window, double size, double p) {
    if (size > window->largest) {
        window->powers = 1 + (window->powers * pow(window->largest / size, p));
        window->largest = size;
    } else if (size > 0) {
        window->powers += pow(size / window->largest, p);
    }
}

static void add_tap(const nnpool_desc *desc, tally *window, double value, const int64_t *at) {
    window->inside++;
    if (selects(desc)) {
        bool beats = desc->op == NNPOOL_MAX ? value > window->extreme : value < window->extreme;
        if (window->inside == 1 || beats || isnan(value)) {
            window->extreme = value;
            memcpy(window->extreme_at, at, sizeof window->extreme_at);
        }
    } else if (reference_is_float(desc->dtype)) {
        window->sum += value;
        window->magnitude += fabs(value);
        window->squares += value * value;
        if (desc->flags & NNPOOL_ORDERED)
            window->ordered_sum += (float)value;
        if (desc->op == NNPOOL_LP && !sums_squares(desc))
            add_power(window, fabs(value), desc->p);
    } else {
        reference_add_code(desc, &window->codes, (int64_t)value);
    }
}

static tally tally_window(const reference_problem *problem, const void *input,
                          const int64_t *output_index) {
    int64_t first[NNPOOL_MAX_AXES] = {0};
    int64_t inside[NNPOOL_MAX_AXES] = {0};
    tally window = {.codes.channel = output_index[problem->channel]};
    for (int i = 0; i < problem->axes; i++) {
        const reference_axis *axis = &problem->axis[i];
        reference_span span = reference_window(axis, output_index[problem->first_spatial + i]);
        int64_t skipped = reference_taps_below(axis, span, 0);
        first[i] = span.start + (skipped * axis->dilation);
        inside[i] = reference_taps_below(axis, span, axis->input) - skipped;
        window.padded[i] = reference_taps_below(axis, span, axis->input + axis->pad_after);
        window.codes.taps[i] = span.taps;
    }

    int64_t tap[NNPOOL_MAX_AXES] = {0};
    int64_t at[NNPOOL_MAX_RANK];
    memcpy(at, output_index, sizeof at);
    do {
        for (int i = 0; i < problem->axes; i++)
            at[problem->first_spatial + i] = first[i] + (tap[i] * problem->axis[i].dilation);
        int64_t offset = offset_in(&problem->input, at, problem->desc.rank);
        add_tap(&problem->desc, &window, reference_load(problem->desc.dtype, input, offset), at);
    } while (advance(tap, inside, problem->axes));
    return window;
}

static int64_t product(const nnpool_desc *desc, const int64_t *taps) {
    int64_t all = 1;
    for (int i = 0; i < desc->rank - 2; i++)
        all *= taps[i];
    return all;
}

static int64_t divisor(const nnpool_desc *desc, const tally *window) {
    switch (desc->divisor_rule) {
    case NNPOOL_DIVIDE_PADDED: return product(desc, window->padded);
    case NNPOOL_DIVIDE_WINDOW: return product(desc, window->codes.taps);
    case NNPOOL_DIVIDE_GIVEN: return desc->divisor;
    default: return window->inside;
    }
}

/* ---- From a window to its result ---- */

#define TOLERANCE 1e-5

/* The exact result, and the range that the contract allows around it. */
typedef struct result {
    double exact, low, high;
} result;

static result exactly(double value) { return (result){value, value, value}; }

/* What one operation may lose to underflow. */
static double underflow(const nnpool_desc *desc) {
    return desc->dtype == NNPOOL_F64 ? DBL_TRUE_MIN : FLT_TRUE_MIN;
}

static result average(const nnpool_desc *desc, const tally *window) {
    if (desc->flags & NNPOOL_ORDERED)
        return exactly(window->ordered_sum / (float)divisor(desc, window));
    double count = (double)divisor(desc, window);
    double mean = window->sum / count;
    if (!isfinite(mean))
        return exactly(mean);
    double error = (TOLERANCE * window->magnitude / count) + underflow(desc);
    return (result){mean, mean - error, mean + error};
}

static result root_of_squares(const nnpool_desc *desc, const tally *window) {
    double count = desc->op == NNPOOL_RMS ? (double)divisor(desc, window) : 1;
    double mean = window->squares / count;
    double lost = underflow(desc) * (1 + ((double)window->inside / count));
    return (result){sqrt(mean), sqrt(fmax(mean - lost, 0)) * (1 - TOLERANCE),
                    sqrt(mean + lost) * (1 + TOLERANCE)};
}

static result norm(const nnpool_desc *desc, const tally *window) {
    if (isinf(desc->p) && !isnan(window->magnitude))
        return exactly(window->largest);
    if (!isfinite(window->magnitude))
        return exactly(window->magnitude);
    double root = window->largest * pow(window->powers, 1 / desc->p);
    double error = (TOLERANCE * root) + underflow(desc);
    return (result){root, root - error, root + error};
}

static result float_result(const nnpool_desc *desc, const tally *window) {
    if (selects(desc))
        return exactly(window->extreme);
    if (desc->op == NNPOOL_AVG)
        return average(desc, window);
    return sums_squares(desc) ? root_of_squares(desc, window) : norm(desc, window);
}

static result integer_result(const reference_problem *problem, tally *window) {
    if (selects(&problem->desc) && !reference_is_quantised(problem->desc.dtype))
        return exactly(window->extreme);
    if (selects(&problem->desc))
        return exactly(reference_extreme_code(&problem->desc, (int64_t)window->extreme));
    window->codes.divisor = divisor(&problem->desc, window);
    return exactly(reference_mean_code(problem, &window->codes));
}

/* NaN passes through. */
static double limit(double value, double low, double high) {
    if (value < low)
        return low;
    return value > high ? high : value;
}

static double stored_bound(const nnpool_desc *desc, float real) {
    if (reference_is_float(desc->dtype))
        return real;
    float steps = real / desc->output_quant.scale;
    return desc->output_quant.zero_point + (double)reference_ties_away(steps);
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
    if (reference_is_float(desc->dtype))
        return reference_round(desc->dtype, value);
    return limit(value, reference_lowest(desc->dtype), reference_highest(desc->dtype));
}

static result result_at(const reference_problem *problem, const void *input, const int64_t *index) {
    const nnpool_desc *desc = &problem->desc;
    tally window = tally_window(problem, input, index);
    result raw = reference_is_float(desc->dtype) ? float_result(desc, &window)
                                                 : integer_result(problem, &window);
    return (result){finish(desc, raw.exact), finish(desc, raw.low), finish(desc, raw.high)};
}

/* ---- Whole tensors ---- */

void reference_pool(const reference_problem *problem, const void *input, void *output) {
    int64_t index[NNPOOL_MAX_RANK] = {0};
    for (int64_t done = 0; done < problem->output.elements; done++) {
        reference_store(problem->desc.dtype, output,
                        offset_in(&problem->output, index, problem->desc.rank),
                        result_at(problem, input, index).exact);
        advance(index, problem->output.shape, problem->desc.rank);
    }
}

/* Only an ordered average fixes the sign of a zero, and only if no bound can replace it. */
static bool allows(const nnpool_desc *desc, result allowed, double actual) {
    if (isnan(allowed.exact))
        return isnan(actual);
    bool signed_zero = desc->op == NNPOOL_AVG && desc->dtype == NNPOOL_F32 && !desc->activation &&
                       (desc->flags & (NNPOOL_ORDERED | NNPOOL_HAS_CLAMP)) == NNPOOL_ORDERED;
    if (signed_zero && !signbit(actual) != !signbit(allowed.exact))
        return false;
    return actual >= allowed.low && actual <= allowed.high;
}

/* Scattered, so that no channel or column is always missed. */
static bool is_sampled(const reference_problem *problem, int64_t output) {
    if (problem->sample_one_in <= 1 || output == problem->output.elements - 1)
        return true;
    return (uint32_t)output * 0x9E3779B9U <= UINT32_MAX / problem->sample_one_in;
}

bool reference_check(const reference_problem *problem, const void *input, const void *output,
                     reference_mismatch *mismatch) {
    reference_mismatch at = {0};
    for (int64_t done = 0; done < problem->output.elements; done++) {
        if (done)
            advance(at.index, problem->output.shape, problem->desc.rank);
        if (!is_sampled(problem, done))
            continue;
        result allowed = result_at(problem, input, at.index);
        at.offset = offset_in(&problem->output, at.index, problem->desc.rank);
        at.expected = allowed.exact;
        at.actual = reference_load(problem->desc.dtype, output, at.offset);
        if (!allows(&problem->desc, allowed, at.actual)) {
            *mismatch = at;
            return false;
        }
    }
    return true;
}

/* ---- Indices ---- */

static int64_t index_at(const reference_problem *problem, const void *input, const int64_t *index) {
    tally window = tally_window(problem, input, index);
    axis_range axes = indexed_axes(problem);
    int64_t flat = 0;
    for (int i = axes.first; i < axes.end; i++)
        flat = (flat * problem->input.shape[i]) + window.extreme_at[i];
    return flat;
}

void reference_indices(const reference_problem *problem, const void *input, int64_t *indices) {
    int64_t index[NNPOOL_MAX_RANK] = {0};
    for (int64_t done = 0; done < problem->output.elements; done++) {
        indices[done] = index_at(problem, input, index);
        advance(index, problem->output.shape, problem->desc.rank);
    }
}

bool reference_check_indices(const reference_problem *problem, const void *input,
                             const int64_t *indices, reference_mismatch *mismatch) {
    for (reference_mismatch at = {0}; at.offset < problem->output.elements; at.offset++) {
        if (at.offset)
            advance(at.index, problem->output.shape, problem->desc.rank);
        if (!is_sampled(problem, at.offset))
            continue;
        int64_t expected = index_at(problem, input, at.index);
        if (indices[at.offset] != expected) {
            at.expected = (double)expected;
            at.actual = (double)indices[at.offset];
            *mismatch = at;
            return false;
        }
    }
    return true;
}

int64_t reference_index_limit(const reference_problem *problem) {
    axis_range axes = indexed_axes(problem);
    int64_t limit = 1;
    for (int i = axes.first; i < axes.end; i++)
        limit *= problem->output.shape[i];
    return limit;
}

void reference_unpool(const reference_problem *problem, const void *input, const int64_t *indices,
                      void *output) {
    const nnpool_desc *desc = &problem->desc;
    int64_t index[NNPOOL_MAX_RANK] = {0};
    for (int64_t done = 0; done < problem->output.elements; done++) {
        reference_store(desc->dtype, output, offset_in(&problem->output, index, desc->rank),
                        desc->input_quant.zero_point);
        advance(index, problem->output.shape, desc->rank);
    }
    axis_range axes = indexed_axes(problem);
    for (int64_t done = 0; done < problem->input.elements; done++) {
        int64_t target[NNPOOL_MAX_RANK];
        memcpy(target, index, sizeof target);
        int64_t flat = indices[done];
        for (int i = axes.end - 1; i >= axes.first; flat /= problem->output.shape[i--])
            target[i] = flat % problem->output.shape[i];
        size_t to = (size_t)offset_in(&problem->output, target, desc->rank);
        size_t from = (size_t)offset_in(&problem->input, index, desc->rank);
        memcpy((char *)output + (to * problem->element_bytes),
               (const char *)input + (from * problem->element_bytes), problem->element_bytes);
        advance(index, problem->input.shape, desc->rank);
    }
}

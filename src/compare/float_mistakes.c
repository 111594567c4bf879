/* The mistakes that kernels make with floats. One is named only if it accounts for every expected
 * output. */
#include <float.h>
#include <stdlib.h>

#include "base/power.h"
#include "compare/parts.h"

/* The wider type comes first, because a sum that overflows f32 overflows f16 too. */
static const struct accumulator {
    const char *name;
    double largest, step;
} accumulators[] = {{"f32", FLT_MAX, FLT_EPSILON}, {"f16", 65504, 0x1p-10}};

/* The largest share of its magnitude that a sum which did not overflow may be off by. */
#define MOST_SUM_ERROR 0.05

static double expected_at(const struct trial *trial, int64_t i) {
    return nnpool_value_at(trial->reference, i, trial->desc.dtype);
}

static double ours_at(const struct trial *trial, int64_t i) {
    return nnpool_value_at(trial->groups[0].output, i, trial->desc.dtype);
}

/* The error, as a share of the magnitude, of a sound kernel that works in the tensor's type. */
static double usual_error(int dtype) {
    if (is_half(dtype))
        return dtype == NNPOOL_F16 ? 0x1p-9 : 0x1p-6;
    return FLOAT_SUM_BOUND;
}

static bool zeros_won(const struct trial *trial, bool in_overhang) {
    const struct finish *finish = &trial->problem.finish;
    const double zero = clamped(0, finish->low, finish->high);
    for (int64_t i = 0; i < trial->outputs; i++) {
        const struct window window = nnpool_window_of(trial, i);
        const bool has_zeros = (in_overhang ? window.whole : window.padded) > window.inside;
        const double ours = ours_at(trial, i);
        if (!is_same(expected_at(trial, i),
                     has_zeros ? extreme_of(trial->desc.op, ours, zero) : ours))
            return false;
    }
    return true;
}

/* How low and how high the sum of window `i` can get on its way, where 1 stands for `largest`. */
static void bound_sum(const struct trial *trial, int64_t i, const struct window *window,
                      double largest, double *least, double *most) {
    const double magnitude = trial->magnitude[i];
    if (trial->desc.op == NNPOOL_AVG) {
        const double mean = trial->exact[i] / largest;
        *least = (mean - (magnitude / largest)) / 2 * window->divisor;
        *most = (mean + (magnitude / largest)) / 2 * window->divisor;
        return;
    }
    const double p = trial->problem.p;
    const double room = trial->desc.op == NNPOOL_RMS ? largest / window->divisor : largest;
    *least = 0;
    *most = magnitude / (p == 1 ? room : nnpool_power(room, 1 / p));
}

static bool sum_overflowed(const struct trial *trial, const struct accumulator *accumulator) {
    bool overflowed = false;
    for (int64_t i = 0; i < trial->outputs; i++) {
        const double theirs = expected_at(trial, i);
        if (!__builtin_isfinite(trial->magnitude[i])) {
            if (__builtin_isfinite(theirs) && theirs != ours_at(trial, i))
                return false;
            continue;
        }
        const struct window window = nnpool_window_of(trial, i);
        const double error = usual_error(trial->desc.dtype) +
                             clamped(window.inside * accumulator->step, 0, MOST_SUM_ERROR);
        double least = 0;
        double most = 0;
        bound_sum(trial, i, &window, accumulator->largest, &least, &most);
        if (__builtin_isfinite(theirs)) {
            const bool must_overflow = distance(least + most, 0) > 2;
            if (must_overflow || distance(theirs, trial->exact[i]) > error * trial->magnitude[i])
                return false;
            continue;
        }
        /* NaN comes from adding infinities of both signs. */
        if ((!(theirs < 0) && most < 1 - error) || (!(theirs > 0) && least > error - 1))
            return false;
        overflowed |= theirs != ours_at(trial, i);
    }
    return overflowed;
}

/* sign(x) * |x|^p, where x is a share of a window's norm. Shares beyond 1 come from rounding. */
static double signed_power(double share, double p) {
    const double power = nnpool_power(clamped(distance(share, 0), 0, 1), p);
    return share < 0 ? -power : power;
}

static bool is_whole_number(double p) { return p > 0x1p53 || p == (double)floor_of(p); }

/* Whether output `i` is the root of the sum of x^p, where `negative` is the norm of the x below 0.
 * A root of a negative sum may be NaN, as pow() has it, or negative. */
static bool is_signed_norm(const struct trial *trial, int64_t i, double negative) {
    const double p = trial->desc.p;
    const double norm = trial->magnitude[i];
    const double theirs = expected_at(trial, i);
    const double error = usual_error(trial->desc.dtype);
    if (!__builtin_isfinite(norm))
        return !__builtin_isfinite(theirs);
    if (negative == 0)
        return distance(theirs, ours_at(trial, i)) <= error * norm;
    if (!is_whole_number(p))
        return __builtin_isnan(theirs);
    const double sum = 1 - (2 * signed_power(negative / norm, p));
    if (__builtin_isnan(theirs))
        return p > 1 && sum < p * error;
    const struct finish *finish = &trial->problem.finish;
    const double excess = signed_power(theirs / norm, p) - sum;
    return (theirs == finish->low || distance(theirs, 0) <= norm * (1 + error)) &&
           (theirs == finish->low || excess <= p * error) &&
           (theirs == finish->high || excess >= -p * error);
}

static nnpool_status blame_signs(struct cause *cause, const struct trial *trial,
                                 const struct question *question, nnpool_error *error) {
    nnpool_desc desc = trial->desc;
    const bool is_max = __builtin_isinf(desc.p);
    if (!is_max && is_whole_number(desc.p / 2))
        return NNPOOL_OK; /* An even power drops the sign anyway. */
    if (is_max) {
        desc.op = NNPOOL_MAX;
        desc.p = 0;
    }
    double *pooled = NULL;
    TRY(nnpool_pool_in_f64(&pooled, trial, &desc, question, is_max ? TAKE_VALUES : TAKE_NEGATIVES,
                           error));
    bool fits = true;
    bool beyond_rounding = false;
    for (int64_t i = 0; i < trial->outputs && fits; i++) {
        const double theirs = expected_at(trial, i);
        const double ours = ours_at(trial, i);
        fits = is_max ? is_same(theirs, nnpool_rounded_to(desc.dtype, pooled[i]))
                      : is_signed_norm(trial, i, pooled[i]);
        beyond_rounding |=
            !is_same(theirs, ours) && !(distance(theirs, ours) <= usual_error(desc.dtype) * ours);
    }
    free(pooled);
    if (fits && beyond_rounding)
        nnpool_conclude(cause, "no magnitudes", "negative inputs kept their sign in the norm");
    return NNPOOL_OK;
}

nnpool_status nnpool_find_float_mistake(struct cause *cause, const struct trial *trial,
                                        const struct question *question, nnpool_error *error) {
    if (is_extremum(trial->desc.op)) {
        if (zeros_won(trial, false) || zeros_won(trial, true))
            nnpool_conclude(cause, "zero padding", WINNING_ZEROS);
        return NNPOOL_OK;
    }
    const bool sums = !__builtin_isinf(trial->desc.p);
    for (size_t i = 0; sums && i < COUNT_OF(accumulators); i++) {
        if (sum_overflowed(trial, &accumulators[i])) {
            nnpool_conclude(cause, "overflow", "the sum overflowed %s", accumulators[i].name);
            return NNPOOL_OK;
        }
    }
    return trial->desc.op == NNPOOL_LP ? blame_signs(cause, trial, question, error) : NNPOOL_OK;
}

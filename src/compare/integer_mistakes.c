/* The mistakes that kernels make with integers. Each mistake is simulated from the exact result,
 * and is named only if the simulation gives every expected output. */
#include "compare/parts.h"

/* What float32 arithmetic may be off by, as a share of the value. */
#define FLOAT_ERROR 1e-6
/* An 8-bit sum of more taps gives outputs so near zero that they prove nothing. */
enum { MOST_TAPS_IN_8_BITS = 64 };

enum rounding { TRUNCATE, FLOOR, TRUNCATE_REAL, NEAREST };
enum filling { FILLS_NOTHING, FILLS_PADS, FILLS_OVERHANG_TOO };

/* How the other system may have worked. */
struct habits {
    enum rounding rounding;
    bool rounds_mean; /* The rounding comes before the requantising, which is to the nearest. */
    enum filling filling;
    int bits; /* Of the sum, or 0 if it never overflows. */
    bool is_signed, saturates;
    bool uses_stored; /* It pads or sums stored values, with no regard for the zero point. */
};

static bool is_whole_value(double value) {
    return distance(value, (double)floor_of(value + 0.5)) < SLACK;
}

static double accumulated(const struct habits *habits, double sum) {
    const int64_t range = (int64_t)1 << habits->bits;
    const int64_t least = habits->is_signed ? -range / 2 : 0;
    if (habits->saturates)
        return clamped(sum, (double)least, (double)(least + range - 1));
    return (double)(least + ((floor_of(sum + 0.5) - least) & (range - 1)));
}

/* What the habits make of `trial->exact[i]`. */
static double reduced(const struct trial *trial, const struct habits *habits, int64_t i) {
    const struct problem *problem = &trial->problem;
    const double exact = trial->exact[i];
    if (!habits->filling && !habits->bits)
        return exact;
    const struct window window = nnpool_window_of(trial, i);
    const double zero = habits->uses_stored ? -problem->finish.in.zero_point : 0;
    const double sum = exact * window.divisor;
    if (habits->bits) {
        const double offset = zero * window.inside;
        return (accumulated(habits, sum - offset) + offset) / window.divisor;
    }
    const double taps = habits->filling == FILLS_PADS ? window.padded : window.whole;
    if (problem->op == NNPOOL_AVG)
        return (sum + (zero * (taps - window.inside))) /
               (problem->divisor ? problem->divisor : taps);
    return taps > window.inside ? extreme_of(problem->op, exact, zero) : exact;
}

static double rounded(enum rounding rounding, double value, int32_t zero_point) {
    const double origin = rounding == TRUNCATE_REAL ? zero_point : 0;
    return (double)(rounding != FLOOR && value < origin ? -floor_of(-value) : floor_of(value));
}

static bool is_rounded_to(const struct trial *trial, const struct habits *habits, double exact,
                          double output) {
    const struct finish *finish = &trial->problem.finish;
    const double value = nnpool_unrounded(finish, exact);
    const double slack = FLOAT_ERROR * (1 + distance(value, finish->out.zero_point));
    if (habits->rounds_mean) {
        const int32_t zero = finish->in.zero_point;
        const double mean = is_whole_value(exact) ? (double)floor_of(exact + 0.5) : exact;
        const double whole = rounded(habits->rounding, mean + zero, zero) - zero;
        return distance(output, nnpool_unrounded(finish, whole)) <= 0.5 + slack;
    }
    if (habits->rounding != NEAREST)
        return output == rounded(habits->rounding, value - slack, finish->out.zero_point) ||
               output == rounded(habits->rounding, value + slack, finish->out.zero_point);
    const bool may_round_twice = finish->requantises && trial->desc.op == NNPOOL_AVG;
    return distance(output, value) <= 0.5 + slack + (may_round_twice ? scale_ratio(finish) / 2 : 0);
}

static bool gives_expected(const struct trial *trial, const struct habits *habits) {
    for (int64_t i = 0; i < trial->outputs; i++)
        if (!is_rounded_to(trial, habits, reduced(trial, habits, i),
                           nnpool_value_at(trial->reference, i, trial->desc.dtype)))
            return false;
    return true;
}

static bool gives_expected_in_some_rounding(const struct trial *trial, struct habits habits) {
    for (int rounding = TRUNCATE; rounding <= NEAREST; rounding++) {
        habits.rounding = (enum rounding)rounding;
        if (gives_expected(trial, &habits))
            return true;
    }
    return false;
}

/* Whole results leave nothing to round, so outputs that are off by one there prove nothing. */
static bool has_fractions(const struct trial *trial) {
    for (int64_t i = 0; i < trial->outputs; i++) {
        const double value = nnpool_unrounded(&trial->problem.finish, trial->exact[i]);
        if (!is_whole_value(value) || !is_whole_value(trial->exact[i]))
            return true;
    }
    return false;
}

static bool blame_rounding(struct cause *cause, const struct trial *trial) {
    const bool has_two_steps = trial->problem.finish.requantises && trial->desc.op == NNPOOL_AVG;
    for (int early = 0; early <= has_two_steps; early++) {
        for (int rounding = TRUNCATE; rounding < NEAREST; rounding++) {
            const struct habits habits = {.rounding = (enum rounding)rounding,
                                          .rounds_mean = early};
            if (!gives_expected(trial, &habits))
                continue;
            nnpool_conclude(cause, rounding == FLOOR ? "flooring" : "truncating",
                            "the expected output is rounded %s%s, not to the nearest",
                            rounding == FLOOR      ? "down"
                            : rounding == TRUNCATE ? "towards zero"
                                                   : "towards the zero point",
                            early ? " before it is rescaled" : "");
            return true;
        }
    }
    return false;
}

static bool blame_padding(struct cause *cause, const struct trial *trial, bool stored) {
    /* Padding an average with real zeros only changes its divisor, which mix_ups.c covers. */
    if (!stored && trial->desc.op == NNPOOL_AVG)
        return false;
    struct habits habits = {.filling = FILLS_PADS, .uses_stored = stored};
    if (!gives_expected_in_some_rounding(trial, habits)) {
        habits.filling = FILLS_OVERHANG_TOO;
        if (!gives_expected_in_some_rounding(trial, habits))
            return false;
    }
    nnpool_conclude(cause, "zero padding", "%s",
                    stored ? "the input was padded with a stored 0, which is not its zero point"
                           : WINNING_ZEROS);
    return true;
}

/* If every sum wraps to below the output's range, the output looks like a buffer that was never
 * written, and so is no evidence of overflow. */
static bool shows_overflow(const struct trial *trial, const struct habits *habits) {
    const struct finish *finish = &trial->problem.finish;
    const double least = (finish->low_code - finish->out.zero_point) / scale_ratio(finish);
    for (int64_t i = 0; i < trial->outputs; i++)
        if (reduced(trial, habits, i) >= least)
            return true;
    return false;
}

static bool blame_overflow(struct cause *cause, const struct trial *trial, bool stored) {
    const int dtype = trial->desc.dtype;
    const int32_t subtracted = stored ? 0 : trial->problem.finish.in.zero_point;
    const bool never_negative = subtracted == lowest_code(dtype);
    const bool fits_8_bits =
        dtype_bytes(dtype) == 1 && most_taps(&trial->problem) <= MOST_TAPS_IN_8_BITS;
    for (int bits = fits_8_bits ? 8 : 16; bits <= 32; bits *= 2) {
        for (int is_signed = !never_negative; is_signed <= 1; is_signed++) {
            for (int saturates = 0; saturates <= 1; saturates++) {
                const struct habits habits = {.bits = bits,
                                              .is_signed = is_signed,
                                              .saturates = saturates,
                                              .uses_stored = stored};
                if (!gives_expected_in_some_rounding(trial, habits) ||
                    !shows_overflow(trial, &habits))
                    continue;
                nnpool_conclude(cause, "overflow", "the sum overflowed %d bits, and %s", bits,
                                saturates ? "saturated" : "wrapped around");
                return true;
            }
        }
    }
    return false;
}

void nnpool_find_integer_mistake(struct cause *cause, const struct trial *trial) {
    if (has_fractions(trial) && blame_rounding(cause, trial))
        return;
    /* If the outputs match with no mistake of padding or overflow, blame neither. Pads that never
     * win and sums that never overflow would match too. */
    if (gives_expected_in_some_rounding(trial, (struct habits){0}))
        return;
    const bool has_zero_point = trial->problem.finish.in.zero_point != 0;
    for (int stored = 0; stored <= has_zero_point; stored++)
        if (blame_padding(cause, trial, stored) ||
            (trial->desc.op == NNPOOL_AVG && blame_overflow(cause, trial, stored)))
            return;
}

/* What happens to a window after it is reduced: divide, requantise, clamp. */
#ifndef NNPOOL_FINISH_H
#define NNPOOL_FINISH_H

#include <stdbool.h>

#include "base/dtype.h"
#include "problem/dialect.h"

struct finish {
    double low, high;            /* Activation and clamp together, as the type holds them. */
    int32_t low_code, high_code; /* The same for codes. */
    nnpool_quant in, out;
    struct formula formula;
    bool requantises;
    uint8_t offset_shift;
};

/* An integer type's range. INT64_MAX is no double, so it is rounded up to 2^63. */
static inline double lowest_value(int dtype) {
    return dtype == NNPOOL_S64 ? -0x1p63 : lowest_code(dtype);
}

static inline double highest_value(int dtype) {
    return dtype == NNPOOL_S64 ? 0x1p63 : highest_code(dtype);
}

/* A finish's `low` or `high` as an s64. */
static inline int64_t s64_bound(double bound) {
    if (bound >= 0x1p63)
        return INT64_MAX;
    return bound > -0x1p63 ? (int64_t)bound : INT64_MIN;
}

static inline int64_t clamp_s64(const struct finish *finish, int64_t value) {
    const int64_t low = s64_bound(finish->low);
    const int64_t high = s64_bound(finish->high);
    if (value < low)
        return low;
    return value > high ? high : value;
}

/* Sets all but the formula. */
nnpool_status nnpool_finish_init(struct finish *finish, const nnpool_desc *desc,
                                 nnpool_error *error);

/* What the finish needs to know about one window. */
struct tally {
    int64_t inside, divisor;
    int64_t depth, height; /* Factors of the divisor, for RATIO_EACH_AXIS. */
};

/* A max or min is requantised as if it were the average of one tap. */
#define LONE_TAP ((struct tally){1, 1, 1, 1})

/* fraction * 2^(exponent - 31) */
struct fixed {
    int32_t fraction, exponent;
};

/* A formula's numbers for one window: it gives round(core(sum + bias)) + offset. */
struct scaler {
    int64_t bias, divisor, offset;
    float multiplier;   /* Of CORE_MULTIPLY, CORE_AFFINE or THEN_MINDSPORE. */
    struct fixed fixed; /* Of CORE_FIXED or THEN_MINDSPORE. */
};

void nnpool_scaler_init(struct scaler *scaler, const struct finish *finish, struct tally tally);

/* What CORE_AFFINE adds to its product. A float subtraction would cost a Cortex-M0 a routine. */
static inline float affine_addend(const struct finish *finish, int64_t divisor, float multiplier) {
    return (float)finish->out.zero_point + ((float)(-divisor * finish->in.zero_point) * multiplier);
}

/* ZERO_IN_OFFSET's offset is kept divided by 2 to this power, which is 0 unless it is beyond 2^58.
 */
uint8_t nnpool_offset_shift(const struct finish *finish);

/* That offset, the only one that can be large. */
int64_t nnpool_zero_offset(const struct finish *finish);

/* The clamped output for a window's sum. Every vector finish gives the same bits. */
int32_t nnpool_scale_sum(const struct scaler *scaler, const struct finish *finish, int64_t sum);

/* The same for CORE_PER_TAP. */
int32_t nnpool_scale_real_sum(const struct finish *finish, float sum, int64_t divisor);

#endif

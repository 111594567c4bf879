/* What happens to a window after it is reduced: divide, requantise, clamp. */
#ifndef NNPOOL_FINISH_H
#define NNPOOL_FINISH_H

#include <stdbool.h>

#include "core/dialect.h"

struct finish {
    double low, high;            /* Activation and clamp together, for floats. */
    int32_t low_code, high_code; /* The same for integers, and within the type. */
    nnpool_quant in, out;
    struct formula formula;
    bool requantises;
};

nnpool_status nnpool_finish_init(struct finish *finish, const nnpool_desc *desc,
                                 nnpool_error *error);

/* What the finish needs to know about one window. */
struct tally {
    int64_t inside, divisor;
};

/* A max or min is requantised as if it were the average of one tap. */
#define LONE_TAP ((struct tally){1, 1})

/* A formula with one window's numbers filled in: round(core(sum + bias)) + offset. */
struct scaler {
    enum core core;
    enum tie tie;
    int64_t bias, divisor;
    float multiplier;
    int32_t offset;
};

void nnpool_scaler_init(struct scaler *scaler, const struct finish *finish, struct tally tally);

/* The clamped output for a window's sum. Every vector finish gives the same bits. */
int32_t nnpool_scale_sum(const struct scaler *scaler, const struct finish *finish, int64_t sum);

#endif

/* Rounding to the nearest integer under each tie rule, without libm. */
#ifndef NNPOOL_ROUNDING_H
#define NNPOOL_ROUNDING_H

#include <stdbool.h>

#include "core/dialect.h"

#define INFINITE __builtin_inff()

/* Any result this far from zero saturates every type, whatever zero point is added. */
enum { SATURATED = 1 << 18 };

/* Whether a value halfway between `below` and the next integer rounds up. */
static inline bool tie_goes_up(int64_t below, enum tie tie) {
    return tie == TIE_EVEN ? below & 1 : below >= 0;
}

static inline int32_t round_float(float value, enum tie tie) {
    if (value >= SATURATED || value <= -SATURATED)
        return value > 0 ? SATURATED : -SATURATED;
    const int32_t below = (int32_t)value - (value < (float)(int32_t)value);
    const float middle = (float)below + 0.5F;
    return below + (value == middle ? tie_goes_up(below, tie) : value > middle);
}

static inline int64_t round_quotient(int64_t dividend, int64_t divisor, enum tie tie) {
    const int64_t below = (dividend / divisor) - (dividend % divisor < 0);
    const int64_t twice_rest = 2 * (dividend - (below * divisor));
    return below + (twice_rest == divisor ? tie_goes_up(below, tie) : twice_rest > divisor);
}

#endif

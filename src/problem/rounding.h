/* Rounding to the nearest integer under each tie rule, without libm. */
#ifndef NNPOOL_ROUNDING_H
#define NNPOOL_ROUNDING_H

#include <stdbool.h>

#include "problem/dialect.h"

#define INFINITE __builtin_inff()

/* Whether a value halfway between `below` and the next integer rounds up. */
static inline bool tie_goes_up(int64_t below, enum tie tie) {
    return tie == TIE_EVEN ? below & 1 : tie == TIE_UP || below >= 0;
}

/* Saturates far beyond any type. */
static inline int64_t round_real(double value, enum tie tie) {
    if (value >= 0x1p62 || value <= -0x1p62)
        return (int64_t)(value > 0 ? 0x1p62 : -0x1p62);
    if (value == (double)(int64_t)value)
        return (int64_t)value;
    const int64_t below = (int64_t)value - (value < (double)(int64_t)value);
    const double middle = (double)below + 0.5;
    return below + (value == middle ? tie_goes_up(below, tie) : value > middle);
}

static inline int64_t round_quotient(int64_t dividend, int64_t divisor, enum tie tie) {
    const int64_t below = (dividend / divisor) - (dividend % divisor < 0);
    const int64_t twice_rest = 2 * (dividend - (below * divisor));
    return below + (twice_rest == divisor ? tie_goes_up(below, tie) : twice_rest > divisor);
}

#endif

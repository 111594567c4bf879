/* How each runtime turns a window's integer sum into an output, held as data.
 *
 * S is the sum of the n taps inside the input and N the divisor; si, zi, so and zo are the input's
 * and output's scale and zero point; D = S - n * zi. docs/dialects.md spells each formula out. */
#ifndef NNPOOL_DIALECT_H
#define NNPOOL_DIALECT_H

#include "nnpool/nnpool.h"

enum core {
    CORE_NONE,     /* The runtime has no formula for this case. */
    CORE_DIVIDE,   /* x / N, exactly */
    CORE_MULTIPLY, /* x * multiplier, in float32 */
};

enum tie { TIE_EVEN, TIE_AWAY };

/* What x is, and where the zero point comes back in. */
enum zero {
    ZERO_RAW,   /* x = D + N * zi: the stored values, with counted padding as zi. */
    ZERO_AFTER, /* x = D, and zo is added after rounding. */
};

struct formula {
    uint8_t core, tie, zero;
};

/* The formula for the descriptor's integer problem, or NULL if the dialect is unknown. For max and
 * min it is the one that requantises a single value. */
const struct formula *nnpool_formula(const nnpool_desc *desc, nnpool_quant in, nnpool_quant out);

#endif

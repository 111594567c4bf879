/* How each runtime turns a window's integer sum into an output, held as data.
 *
 * S is the sum of the n taps inside the input and N the divisor; si, zi, so and zo are the input's
 * and output's scale and zero point; D = S - n * zi. docs/dialects.md spells each formula out. */
#ifndef NNPOOL_DIALECT_H
#define NNPOOL_DIALECT_H

#include <stdbool.h>

#include "nnpool/nnpool.h"

enum core {
    CORE_DIVIDE,       /* x / N, exactly */
    CORE_MULTIPLY,     /* x * ratio, in float32 */
    CORE_FLOAT_DIVIDE, /* x / N, in float32 */
    CORE_FIXED,        /* x * ratio, in Q31, which rounds twice */
    CORE_PER_TAP,      /* No integer sum at all: each tap is dequantised and added in float32. */
};

enum tie {
    TIE_EVEN,
    TIE_AWAY,
    TIE_UP,
    TIE_UP_IN_BLOCKS, /* Only in the table: see tail.h. */
};

/* What x is, and where the zero point comes back in. */
enum zero {
    ZERO_RAW,    /* x = D + N * zi: the stored values, with counted padding as zi. */
    ZERO_AFTER,  /* x = D, and zo is added after rounding. */
    ZERO_BEFORE, /* x = D, and zo is added before rounding. */
    ZERO_FOLDED, /* x is raw, and zo - zi * si / so is added after rounding. */
};

enum ratio {
    RATIO_NONE,
    RATIO_DIVISOR,   /* 1 / N */
    RATIO_EACH_AXIS, /* 1 / depth / height / width */
    RATIO_SCALES,    /* si / (so * N) */
    RATIO_MEAN,      /* si / so in Q31, then divided by N as an integer */
};

/* A second step, which requantises the rounded average. */
enum then { THEN_NOTHING, THEN_MINDSPORE, THEN_ACL };

struct formula {
    uint8_t core, tie, zero, ratio, then;
};

struct problem;

bool nnpool_is_dialect(int32_t dialect);
bool nnpool_dialect_requantises(int32_t dialect);
bool nnpool_dialect_indexes_planes(int32_t dialect);

/* The formula for an integer problem whose geometry and quantisation are set. For max and min it
 * is the one that requantises a single value. */
struct formula nnpool_formula(const nnpool_desc *desc, const struct problem *problem);

#endif

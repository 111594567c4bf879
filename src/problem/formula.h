/* The choices that make up a dialect's formula. This is both C and OpenCL C.
 *
 * S is the sum of the n taps inside the input and N the divisor; si, zi, so and zo are the input's
 * and output's scale and zero point; D = S - n * zi. docs/dialects.md spells each formula out,
 * and defined_formulas.h says which choices go together. */
#ifndef NNPOOL_FORMULA_H
#define NNPOOL_FORMULA_H

enum core {
    CORE_DIVIDE,       /* x / N, exactly */
    CORE_MULTIPLY,     /* x * ratio, in float32 */
    CORE_FLOAT_DIVIDE, /* x / N, in float32 */
    CORE_FIXED,        /* x * ratio, in Q31, which rounds twice */
    CORE_PER_TAP,      /* No integer sum at all: each tap is dequantised and added in float32. */
    CORE_AFFINE,       /* x * m + (zo - N * zi * m) in float32, with m = si / so * (1 / N) */
    CORE_COUNT,
};

/* CORE_AFFINE takes si / so as this at most, so that both of its products are finite. */
#define LARGEST_AFFINE_RATIO 0x1p60F

enum tie {
    TIE_EVEN,
    TIE_AWAY,
    TIE_UP,
    TIE_UP_IN_BLOCKS, /* Only in the table: see tail.h. */
    TIE_COUNT,
};

/* What x is, and where the zero point comes back in. */
enum zero {
    ZERO_RAW,       /* x = D + N * zi: the stored values, with counted padding as zi. */
    ZERO_AFTER,     /* x = D, and zo is added after rounding. */
    ZERO_BEFORE,    /* x = D, and zo is added before rounding. */
    ZERO_IN_OFFSET, /* x is raw, and zo - zi * si / so is added after rounding. */
    ZERO_COUNT,
};

enum ratio {
    RATIO_NONE,
    RATIO_DIVISOR,   /* 1 / N */
    RATIO_EACH_AXIS, /* 1 / depth / height / width */
    RATIO_SCALES,    /* si / (so * N) */
    RATIO_MEAN,      /* si / so in Q31, then divided by N as an integer */
    RATIO_COUNT,
};

/* A second step, which requantises the rounded average. */
enum then { THEN_NOTHING, THEN_MINDSPORE, THEN_ACL, THEN_COUNT };

#endif

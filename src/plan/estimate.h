/* Estimates how long a kernel would take, for most families. No simple rule describes the shapes on
 * which each family is fastest, so the selector compares rough counts of their work. */
#ifndef NNPOOL_ESTIMATE_H
#define NNPOOL_ESTIMATE_H

#include "cpu/kernel.h"

/* What a tap and an output cost depends on which of these the reduction is. */
enum effort {
    EFFORT_EXTREME,
    EFFORT_WORD_EXTREME, /* Of 16-bit integers. */
    EFFORT_KEYED,        /* Of f16 and bf16. */
    EFFORT_FLOAT_SUM,
    EFFORT_ROOT,
    EFFORT_SHORT_SUM, /* Of a few bytes, in 16 bits. */
    EFFORT_BYTE_SUM,
    EFFORT_WORD_SUM, /* Of any 16-bit type. */
    EFFORTS,
};

/* One axis, in counts. */
struct axis_counts {
    float in, out, interior;
    float taps;  /* In the mean. */
    float spans; /* Stretches of outputs whose windows are alike. */
    float stride, extent;
};

/* What the estimates need to know of a problem, whatever the vector. */
struct counts {
    const struct problem *problem;
    struct axis_counts axis[AXES];
    float planes, channels, element_bytes;
    float taps, rows; /* The taps in a window, and the rows of output. */
    enum effort effort;
    bool is_tile;
};

void nnpool_count(struct counts *counts, const struct problem *problem);

/* In cycles, roughly. Infinite for the families that are chosen by their class of shapes. */
float nnpool_estimate(const struct counts *counts, const struct kernel *kernel);

#endif

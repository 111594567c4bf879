/* How long the kernels that take any window would need. Each is fastest on shapes that no simple
 * rule describes, so the selector compares rough counts of their work. */
#ifndef NNPOOL_ESTIMATE_H
#define NNPOOL_ESTIMATE_H

#include "cpu/kernel.h"

/* What a tap and an output cost depends on which of these the reduction is. */
enum effort { EFFORT_PLAIN, EFFORT_KEYED, EFFORT_SHORT_SUM, EFFORT_LONG_SUM };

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
    float taps, rows; /* Of a window; of output. */
    enum effort effort;
    bool is_tile;
};

void nnpool_count(struct counts *counts, const struct problem *problem);

/* In cycles, roughly. Infinite for the families that are chosen by their class of shapes. */
float nnpool_estimate(const struct counts *counts, const struct kernel *kernel);

#endif

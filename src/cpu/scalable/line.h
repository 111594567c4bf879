/* What the scalable kernel's loops are given: a line of outputs, each of which is a run of lanes.
 */
#ifndef NNPOOL_SCALABLE_LINE_H
#define NNPOOL_SCALABLE_LINE_H

#include "cpu/frame/frame.h"

struct line {
    const char *in; /* The first tap of the first lane. */
    char *out;
    struct loop lanes, runs;
    struct run taps[AXES];
    struct tally tally;
    const struct problem *problem;
    const struct finish_constants *constants;
};

/* The loop_copies of a line, for sums in any order and in row-major order. */
loop_function *nnpool_scalable_line_for(int kind);
loop_function *nnpool_scalable_ordered_line_for(int kind);

#endif

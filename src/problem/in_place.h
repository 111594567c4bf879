/* When the output may start at the same address as the input.
 *
 * Take outputs in the order of their indices. If that is memory order, and no output lies beyond
 * the first tap of its own window, then all that has been written lies below all that is still to
 * be read.
 *
 * The distance from an output to its window's first tap is a sum of one term for each axis. Along
 * an axis, no step adds less to that term than the first step does. So it is enough to check the
 * second output of each axis. */
#ifndef NNPOOL_IN_PLACE_H
#define NNPOOL_IN_PLACE_H

#include "problem/problem.h"

/* One loop, from the innermost outwards. `inner_step` is the output step of the loop inside. */
static inline bool keeps_ahead(struct loop loop, ptrdiff_t *inner_step) {
    if (loop.count <= 1)
        return true;
    const bool in_memory_order = loop.out_step >= *inner_step;
    *inner_step = loop.out_step;
    return in_memory_order && loop.in_step >= loop.out_step;
}

static inline bool is_safe_in_place(const struct problem *p) {
    if (p->op == NNPOOL_UNPOOL)
        return false;
    ptrdiff_t inner_step = 0;
    for (int i = WIDTH; i >= DEPTH; i--) {
        const struct axis *a = &p->axis[i];
        const ptrdiff_t second = a->out > 1 ? greater(0, window_start(a, 1)) : 0;
        if (!keeps_ahead((struct loop){a->out, second * a->in_step, a->out_step}, &inner_step))
            return false;
    }
    return keeps_ahead(p->planes, &inner_step) && keeps_ahead(p->batch, &inner_step);
}

#endif

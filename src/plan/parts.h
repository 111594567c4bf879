/* Sharing a problem's outputs between threads. */
#ifndef NNPOOL_PARTS_H
#define NNPOOL_PARTS_H

#include "plan/plan.h"

static inline struct region whole_region(const struct problem *p) {
    return (struct region){
        .batch = {0, p->batch.count},
        .planes = {0, p->planes.count},
        .axis = {{0, p->axis[DEPTH].out}, {0, p->axis[HEIGHT].out}, {0, p->axis[WIDTH].out}},
        .bytes = {0, p->pixel_bytes},
    };
}

/* Narrows a whole region to one of its parts. False if that part has no outputs. */
bool nnpool_take_part(struct region *region, const struct plan *plan, int32_t part, int32_t parts);

#endif

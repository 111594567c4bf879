/* Sharing a problem's outputs between threads. */
#ifndef NNPOOL_PARTS_H
#define NNPOOL_PARTS_H

#include "plan/plan.h"

/* Sets how a plan, whose kernels are chosen, is cut into parts. */
void nnpool_plan_cuts(struct plan *plan);

/* Narrows a whole region to one of its parts. False if that part has no outputs. */
bool nnpool_take_part(struct region *region, const struct plan *plan, int32_t part, int32_t parts);

#endif

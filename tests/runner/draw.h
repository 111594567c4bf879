/* Random problems and their data. */
#ifndef RUNNER_DRAW_H
#define RUNNER_DRAW_H

#include "random.h"
#include "reference.h"

/* A well-formed descriptor. The contract may still refuse it, and it may be too big to run. */
nnpool_desc draw_problem(rng *random);

/* Sets rank, shape and geometry, in the layout that `desc` already has. */
void draw_geometry(rng *random, nnpool_desc *desc);

/* Fills the input, and poisons its gaps. */
void draw_input(rng *random, const reference_problem *problem, void *input);

/* A row is a run along the last axis, which has no gaps. */
static inline int64_t row_length(const reference_problem *problem, const reference_tensor *tensor) {
    return tensor->shape[problem->desc.rank - 1];
}

/* The offset of the element that comes `element`th in row-major order. */
static inline int64_t element_offset(const reference_problem *problem,
                                     const reference_tensor *tensor, int64_t element) {
    int64_t offset = 0;
    for (int i = problem->desc.rank - 1; i >= 0; i--) {
        offset += element % tensor->shape[i] * tensor->strides[i];
        element /= tensor->shape[i];
    }
    return offset;
}

#endif

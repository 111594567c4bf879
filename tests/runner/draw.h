/* Random problems and their data. */
#ifndef RUNNER_DRAW_H
#define RUNNER_DRAW_H

#include "random.h"
#include "reference.h"

/* A well-formed descriptor. The contract may still refuse it, and it may be too big to run. */
nnpool_desc draw_problem(rng *random);

/* An s32 or s64 of any magnitude that a double holds exactly. */
double draw_long_integer(rng *random, int32_t dtype);

/* Sets rank, shape and geometry, for the operator, layout and dialect that `desc` has. */
void draw_geometry(rng *random, nnpool_desc *desc);

/* A problem whose geometry comes from `draw_shape`, which may also change what was drawn before. */
nnpool_desc draw_shaped_problem(rng *random, void (*draw_shape)(rng *, nnpool_desc *));

/* Fills the input, and poisons its gaps. */
void draw_input(rng *random, const reference_problem *problem, void *input);

/* Fills an unpool's indices with valid ones, some of them repeated. */
void draw_indices(rng *random, const reference_problem *problem, int64_t *indices);

/* How many taps the reference visits, at most. */
static inline int64_t reference_cost(const reference_problem *problem) {
    int64_t taps = problem->output.elements;
    for (int i = 0; i < problem->axes && problem->desc.op != NNPOOL_UNPOOL; i++)
        taps *= problem->axis[i].window;
    return taps;
}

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

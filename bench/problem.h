/* One case: a layer in one type and one layout, with its dense tensors. */
#ifndef BENCH_PROBLEM_H
#define BENCH_PROBLEM_H

#include <nnpool/nnpool.h>
#include <stdbool.h>

typedef struct problem {
    nnpool_desc desc;
    nnpool_geometry geometry;
    const nnpool_options *options; /* For nnpool alone. */
    size_t offset; /* How far into a cache line problem_allocate() starts each tensor. */
    void *input, *output;
    int64_t *indices; /* In the cache lines after the output, so that the floor can write both. */
} problem;

/* A tensor's sizes, whatever its layout. */
typedef struct extent {
    int64_t batch, channels;
    int64_t axis[NNPOOL_MAX_AXES];
    int64_t pixels;
} extent;

/* `desc` must be valid. The tensors are left NULL. */
problem problem_describe(const nnpool_desc *desc, int32_t layout);

/* Takes memory for the tensors, and fills the input with the same random values every time. */
void problem_allocate(problem *task);

extent problem_input(const problem *task);
extent problem_output(const problem *task);
static inline int problem_axes(const problem *task) { return task->desc.rank - 2; }

bool problem_is_integer(const problem *task);
static inline bool problem_has_indices(const problem *task) {
    return task->desc.flags & NNPOOL_INDICES;
}

/* output = gain * input + offset, in stored values and before rounding. */
typedef struct rescaling {
    double gain, offset;
} rescaling;

rescaling problem_rescaling(const problem *task);
bool problem_requantises(const problem *task);

/* Peers have no adaptive pooling. Restates bins as evenly spaced windows, of which the first and
 * last may be cut short by padding; false if there are none such. Other problems stay as they are.
 */
bool problem_to_windows(problem *task);

/* Whether the only window is the whole input. */
bool problem_is_global(const problem *task);

/* How far the last window reaches past the input. Peers have no ceil mode, and take this pad. */
int64_t problem_overhang(const problem *task, int axis);

#endif

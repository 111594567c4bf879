/* What the files that run tasks on the CPU share. */
#ifndef NNPOOL_GRAPH_ON_CPU_H
#define NNPOOL_GRAPH_ON_CPU_H

#include <string.h>

#include "core/plan.h"
#include "graph/compiled.h"

/* By task. */
struct cpu_plan {
    nnpool_plan pool; /* In a cascade that runs by slabs, of one dense slab. */
    int32_t parts;
    size_t workspace; /* Of each part. */
    /* These are zero, except for the first pool of a cascade that runs by slabs. */
    size_t pools, slab_bytes;
};

/* slabs.c: replans the `count` pools of a cascade to run by slabs, if that suits them. */
void nnpool_graph_plan_slabs(struct cpu_plan *plans, const struct task *tasks, size_t count,
                             int32_t threads);

/* Runs one part of such a cascade. `workspace` is that of all parts. */
void nnpool_graph_run_slabs(const struct cpu_plan *plans, const struct task *tasks,
                            char *const *buffers, char *workspace, int32_t part);

static inline char *address_of(char *const *buffers, struct location place) {
    return place.host == NOBODY ? NULL : buffers[place.buffer] + place.offset;
}

static inline const struct problem *problem_of(const struct cpu_plan *plan) {
    return &((const struct plan *)&plan->pool)->problem;
}

static inline void copy_rows(char *target, const char *source, struct rectangle copy, size_t first,
                             size_t count) {
    for (size_t row = first; row < first + count && row < copy.rows; row++)
        memcpy(target + (row * copy.target_pitch), source + (row * copy.source_pitch),
               copy.row_bytes);
}

#endif

/* Times variants of a problem against each other, on the same tensors. */
#ifndef SCALING_RACE_H
#define SCALING_RACE_H

#include "clock.h"
#include "problem.h"

typedef struct runner {
    problem task;
    nnpool_plan plan;
    int32_t threads; /* 0 for nnpool_run(). */
    double seconds;  /* The least so far, for one call. */
} runner;

/* False if nnpool refuses the problem. */
bool runner_init(runner *entry, const nnpool_desc *desc, int32_t layout,
                 const nnpool_options *options);

/* Gives each of `count` runners of one type a turn, `passes` times over. Racing again goes on
 * from the times so far. */
void race(runner *field, int count, int passes);

static inline const char *kernel_of(const runner *entry) {
    return nnpool_plan_kernel(&entry->plan);
}

static inline double bytes_moved(const runner *entry) {
    return (double)(entry->task.geometry.input_bytes + entry->task.geometry.output_bytes);
}

#endif

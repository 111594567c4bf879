/* One case on the device: nnpool, the plain kernel and a buffer copy, checked and then timed. */
#ifndef BENCH_OPENCL_RACE_H
#define BENCH_OPENCL_RACE_H

#include "layers.h"
#include "problem.h"

#include <nnpool/opencl.h>

enum { NNPOOL, PLAIN, COPY, RUNNERS };

typedef struct race {
    const layer *row;
    problem task;
    const char *kernel;
    double microseconds[RUNNERS]; /* NaN for one that did not run. */
} race;

/* The device memory that a race takes, but for any workspace. */
uint64_t race_bytes(const problem *task);

/* Fills in the kernel and the times. Exits if an output differs from the CPU's. */
void race_run(race *entry, nnpool_opencl *opencl, nnpool_opencl_plan *plan, int passes);

#endif

/* A copy of nnpool: the one that is linked, or one that is loaded. Both are called alike. */
#ifndef BENCH_LIBRARY_H
#define BENCH_LIBRARY_H

#include "contender.h"

typedef struct library {
    __typeof__(nnpool_plan_init) *plan_init;
    __typeof__(nnpool_plan_kernel) *plan_kernel;
    __typeof__(nnpool_plan_workspace) *plan_workspace;
    __typeof__(nnpool_run) *run;
} library;

bool library_prepare(const library *copy, const problem *task, const nnpool_options *options,
                     step *call);

#endif

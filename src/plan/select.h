/* The one place that picks kernels: a plan's own, its children's, and their stand-ins. */
#ifndef NNPOOL_SELECT_H
#define NNPOOL_SELECT_H

#include "cpu/kernel.h"

struct selection {
    const struct problem *problem;
    struct request request;
    int32_t isa;                 /* Nothing beyond it is used. */
    struct schedule *schedules;  /* The chosen kernel's is the first, and its children's follow. */
    int room;                    /* How many of them may be filled. */
    const struct kernel *parent; /* If the problem is a child's. */
};

/* Schedules this kernel and its children. Returns the workspace that they need, or UNABLE. */
ptrdiff_t nnpool_try_kernel(const struct selection *selection, const struct kernel *kernel);

/* As nnpool_try_kernel(), for the first kernel whose class of shapes holds the problem, or else for
 * the quickest by estimate. Only a child's selection can fail. */
ptrdiff_t nnpool_select(const struct selection *selection);

#endif

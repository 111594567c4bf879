/* The host side of plain.cl. */
#ifndef BENCH_OPENCL_PLAIN_H
#define BENCH_OPENCL_PLAIN_H

#include "problem.h"

#include <driver.h>

typedef struct plain {
    cl_kernel kernel;
    size_t items, group;
} plain;

/* It does two-dimensional windows of max and average, in f32, s8 and u8, with no extras. */
bool plain_applies(const problem *task);

/* The kernel lives as long as the process, and holds these arguments until the next call. */
plain plain_prepare(const nnpool_opencl *opencl, const problem *task, cl_mem input, cl_mem output);

#endif

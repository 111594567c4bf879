/* Runs a plan through the cl_mem interface, with each tensor between fences in a buffer of its own.
 */
#ifndef OPENCL_FENCED_H
#define OPENCL_FENCED_H

#include "driver.h"
#include "trial.h"

typedef struct fenced_device {
    nnpool_opencl *opencl;
    bool exact_size; /* No fence after a tensor, so that a checker sees the first byte too far. */
} fenced_device;

/* Moves `buffers` to the device at random offsets, and brings the output and the indices back. */
verdict run_fenced(const fenced_device *device, nnpool_opencl_plan *plan, int32_t dtype,
                   const nnpool_buffers *buffers, bool is_misaligned, rng *random,
                   nnpool_error *error);

#endif

/* From a checked problem to what an OpenCL device must be told. Nothing here calls OpenCL. */
#ifndef NNPOOL_LAUNCH_H
#define NNPOOL_LAUNCH_H

#include "opencl/kernels/params.h"
#include "problem/problem.h"

/* What results or speed depend on in a device. */
struct device_traits {
    bool is_cpu;
    bool exact_division;   /* CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT */
    bool keeps_subnormals; /* CL_FP_DENORM */
    bool full_profile;     /* 64-bit integers, and IEEE rounding, infinities and NaN. */
    size_t group_limit;    /* CL_DEVICE_MAX_WORK_GROUP_SIZE */
};

/* One NDRange of one dimension. Every entry point takes the same arguments: the input, output,
 * indices and workspace, each as a cl_mem (NULL if unused) and then a cl_ulong byte offset; and
 * last the struct params, by value. */
struct pass {
    const char *entry;
    size_t items, group; /* The global and local size. */
    uint64_t loads;      /* The most that one work-item makes. */
};

struct launch {
    const char *kernel; /* The name that users see. */
    char options[256];  /* For clBuildProgram. They hold no size, and are the key of the cache. */
    struct params params;
    int passes; /* Each must wait for the one before. 0 for an empty batch. */
    struct pass pass[2];
    uint64_t workspace; /* In bytes, at an offset that is a multiple of 4. */
};

/* `kernel` is a name to force, or NULL. */
nnpool_status nnpool_launch_init(struct launch *launch, const struct problem *problem,
                                 const struct device_traits *device, const char *kernel,
                                 uint64_t workspace_limit, nnpool_error *error);

/* The names in order of preference, or NULL past the last. */
const char *nnpool_launch_kernel_name(int32_t index);

#endif

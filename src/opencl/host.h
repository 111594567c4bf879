/* What the files that call OpenCL share. */
#ifndef NNPOOL_OPENCL_HOST_H
#define NNPOOL_OPENCL_HOST_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/error.h"
#include "nnpool/opencl.h"
#include "opencl/launch/launch.h"
#include "opencl/library.h"

enum { MAX_DEVICES = 256, MAX_DRIVER_TEXT = 4096 };

struct program;

/* Sound entries of entry.h, end to end. */
struct entries {
    unsigned char *data;
    size_t bytes;
};

struct nnpool_opencl {
    atomic_int owners; /* The caller and each plan. */
    cl_context context;
    cl_device_id device;
    cl_command_queue queue; /* NULL if attached. */
    struct device_traits traits;
    nnpool_opencl_info info;
    const char *preamble; /* Compiled before the kernels. Only tests have one. */

    pthread_mutex_t building; /* Guards the rest. */
    struct program *programs;
    int32_t programs_built;
    char *failed_log;
    char *cache_folder;
    struct entries memory_cache;
};

struct built_kernel {
    cl_kernel kernel;
    /* A kernel that needs many registers allows smaller groups than its device does. */
    size_t group_limit;
};

struct nnpool_opencl_plan {
    nnpool_opencl *opencl;
    struct device_traits traits; /* As they were when the plan was made. */
    struct problem problem;
    struct launch launch;
    size_t bytes[TENSORS];

    /* A cl_kernel holds its arguments, so only one thread may be between setting and enqueuing. */
    pthread_mutex_t enqueuing;
    struct built_kernel kernels[MAX_PASSES];
    struct built_kernel misaligned_kernels[MAX_PASSES]; /* Built when a call first needs them. */

    /* The device's copies of host memory, from the first nnpool_opencl_run() on. */
    pthread_mutex_t copying;
    cl_mem copies[TENSORS];
};

/* Describes an OpenCL error code in words. */
const char *nnpool_opencl_reason(cl_int code);

static inline nnpool_status device_failed(const char *field, int index, const char *reason,
                                          nnpool_error *error) {
    refuse(error, NNPOOL_DEVICE_FAILED, ERROR_TEXT(field), index, ERROR_TEXT(reason));
    return NNPOOL_DEVICE_FAILED;
}

static inline nnpool_status checked(const char *function, cl_int code, nnpool_error *error) {
    return code == CL_SUCCESS ? NNPOOL_OK
                              : device_failed(function, code, nnpool_opencl_reason(code), error);
}

static inline nnpool_status no_memory(const char *field, nnpool_error *error) {
    refuse(error, NNPOOL_NO_MEMORY, ERROR_TEXT(field), -1, ERROR_TEXT("not enough memory"));
    return NNPOOL_NO_MEMORY;
}

#define CHECKED(function, ...) checked(#function, function(__VA_ARGS__), error)
/* Reads a property of fixed size into `target`. */
#define QUERY(function, object, property, target)                                                  \
    CHECKED(function, object, property, sizeof(__typeof__(target)), &(target), NULL)

/* devices.c */
nnpool_status nnpool_opencl_find(cl_device_id *device, const char *name, nnpool_error *error);
nnpool_status nnpool_opencl_read_info(nnpool_opencl_info *info, cl_device_id device,
                                      nnpool_error *error);

/* plan.c: a new kernel for one of the plan's passes. */
nnpool_status nnpool_opencl_make_kernel(struct built_kernel *built, const nnpool_opencl_plan *plan,
                                        int pass, bool is_misaligned, nnpool_error *error);

/* enqueue.c: for buffers that the library has laid out. The output may lie in the input's gaps. */
nnpool_status nnpool_opencl_enqueue_unchecked(nnpool_opencl_plan *plan,
                                              const nnpool_opencl_call *call, nnpool_error *error);

/* programs.c: lends the program that is built with these options, until the device's end. */
nnpool_status nnpool_opencl_program(cl_program *program, nnpool_opencl *opencl, const char *options,
                                    nnpool_error *error);
void nnpool_opencl_release_programs(nnpool_opencl *opencl);

#endif

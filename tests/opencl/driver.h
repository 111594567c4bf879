/* OpenCL calls for programs that can only stop when one fails: the runners and the benchmark. */
#ifndef OPENCL_DRIVER_H
#define OPENCL_DRIVER_H

/* Most call OpenCL through the library's table, and so build where there is only a driver. */
#ifdef CL_TARGET_OPENCL_VERSION
#include <CL/cl.h>
#else
#include "opencl/library.h"
#endif

#include <nnpool/opencl.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require_cl(cl_int code, const char *action) {
    if (code == CL_SUCCESS)
        return;
    fprintf(stderr, "OpenCL error %d in %s\n", code, action);
    exit(EXIT_FAILURE);
}

static inline void require_ok(nnpool_status status, const nnpool_error *error) {
    if (status == NNPOOL_OK)
        return;
    fprintf(stderr, "%s: %s\n", error->field, error->reason);
    exit(EXIT_FAILURE);
}

static inline nnpool_opencl *open_device(const char *name, nnpool_opencl_info *info) {
    nnpool_opencl *opencl = NULL;
    nnpool_error error;
    *info = (nnpool_opencl_info){.struct_size = sizeof *info};
    require_ok(nnpool_opencl_open(&opencl, name, &error), &error);
    require_ok(nnpool_opencl_describe(opencl, info, &error), &error);
    return opencl;
}

static inline void print_build_log(nnpool_opencl *opencl) {
    static char log[1 << 14];
    nnpool_opencl_build_log(opencl, log, sizeof log);
    fputs(log, stderr);
}

/* NULL for no bytes, which OpenCL cannot allocate. `content` may be NULL. */
static inline cl_mem make_buffer(const nnpool_opencl *opencl, size_t bytes, void *content) {
    if (bytes == 0)
        return NULL;
    cl_int code = CL_SUCCESS;
    cl_mem memory = clCreateBuffer(nnpool_opencl_context(opencl),
                                   content ? CL_MEM_COPY_HOST_PTR : 0, bytes, content, &code);
    require_cl(code, "clCreateBuffer");
    return memory;
}

static inline void read_buffer(const nnpool_opencl *opencl, cl_mem memory, size_t bytes, void *to) {
    if (memory)
        require_cl(clEnqueueReadBuffer(nnpool_opencl_queue(opencl), memory, CL_TRUE, 0, bytes, to,
                                       0, NULL, NULL),
                   "clEnqueueReadBuffer");
}

static inline void release_buffer(cl_mem memory) {
    if (memory)
        require_cl(clReleaseMemObject(memory), "clReleaseMemObject");
}

#endif

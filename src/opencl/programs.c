/* Building the embedded source, once for each set of options. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/host.h"

struct program {
    struct program *next;
    cl_program built;
    char options[];
};

static void keep_log(nnpool_opencl *opencl, cl_program program) {
    size_t bytes = 0;
    clGetProgramBuildInfo(program, opencl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &bytes);
    free(opencl->failed_log);
    opencl->failed_log = calloc(bytes + 1, 1);
    if (opencl->failed_log)
        clGetProgramBuildInfo(program, opencl->device, CL_PROGRAM_BUILD_LOG, bytes,
                              opencl->failed_log, NULL);
}

static nnpool_status build(cl_program *program, nnpool_opencl *opencl, const char *options,
                           nnpool_error *error) {
    const char *texts[] = {opencl->preamble, (const char *)nnpool_opencl_source};
    cl_int code = CL_SUCCESS;
    cl_program made = clCreateProgramWithSource(opencl->context, 2, texts, NULL, &code);
    TRY(checked("clCreateProgramWithSource", code, error));
    const nnpool_status status =
        CHECKED(clBuildProgram, made, 1, &opencl->device, options, NULL, NULL);
    if (status == NNPOOL_OK) {
        *program = made;
    } else {
        keep_log(opencl, made);
        clReleaseProgram(made);
    }
    return status;
}

static nnpool_status find_or_build(cl_program *program, nnpool_opencl *opencl, const char *options,
                                   nnpool_error *error) {
    for (const struct program *known = opencl->programs; known; known = known->next)
        if (strcmp(known->options, options) == 0) {
            *program = known->built;
            return NNPOOL_OK;
        }
    TRY(build(program, opencl, options, error));
    const size_t bytes = strlen(options) + 1;
    struct program *entry = malloc(sizeof *entry + bytes);
    if (!entry) {
        clReleaseProgram(*program);
        return no_memory("plan", error);
    }
    entry->next = opencl->programs;
    entry->built = *program;
    memcpy(entry->options, options, bytes);
    opencl->programs = entry;
    opencl->programs_built++;
    return NNPOOL_OK;
}

nnpool_status nnpool_opencl_program(cl_program *program, nnpool_opencl *opencl, const char *options,
                                    nnpool_error *error) {
    pthread_mutex_lock(&opencl->building);
    const nnpool_status status = find_or_build(program, opencl, options, error);
    pthread_mutex_unlock(&opencl->building);
    return status;
}

void nnpool_opencl_release_programs(nnpool_opencl *opencl) {
    while (opencl->programs) {
        struct program *entry = opencl->programs;
        opencl->programs = entry->next;
        clReleaseProgram(entry->built);
        free(entry);
    }
    free(opencl->failed_log);
}

int32_t nnpool_opencl_programs_built(nnpool_opencl *opencl) {
    if (!opencl)
        return 0;
    pthread_mutex_lock(&opencl->building);
    const int32_t count = opencl->programs_built;
    pthread_mutex_unlock(&opencl->building);
    return count;
}

size_t nnpool_opencl_build_log(nnpool_opencl *opencl, char *log, size_t log_bytes) {
    if (!opencl)
        return (size_t)snprintf(log, log_bytes, "%s", "");
    pthread_mutex_lock(&opencl->building);
    const int length = snprintf(log, log_bytes, "%s", opencl->failed_log ? opencl->failed_log : "");
    pthread_mutex_unlock(&opencl->building);
    return (size_t)length;
}

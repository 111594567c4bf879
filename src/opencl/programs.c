/* Building the embedded source, once for each set of options, unless a cache has the result. */
#include "opencl/programs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "opencl/source.h"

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
    char *source = unpack_source();
    if (!source)
        return no_memory("plan", error);
    const char *texts[] = {opencl->preamble, source};
    cl_int code = CL_SUCCESS;
    cl_program made = clCreateProgramWithSource(opencl->context, 2, texts, NULL, &code);
    free(source);
    TRY(checked("clCreateProgramWithSource", code, error));
    const nnpool_status status =
        CHECKED(clBuildProgram, made, 1, &opencl->device, options, NULL, NULL);
    if (status == NNPOOL_OK) {
        *program = made;
        opencl->programs_built++;
    } else {
        keep_log(opencl, made);
        clReleaseProgram(made);
    }
    return status;
}

/* Leaves `built` NULL if neither cache has a binary that the driver takes. */
static void load(struct program *program, const nnpool_opencl *opencl, struct entry_key key) {
    const struct entry *in_memory = nnpool_memory_cache_find(opencl, key);
    if (in_memory)
        program->built = nnpool_entry_to_program(in_memory, opencl, program->options);
    program->is_in_memory_cache = program->built != NULL;
    if (program->built || !opencl->cache_folder)
        return;
    struct entry *in_folder = nnpool_folder_cache_read(opencl->cache_folder, key);
    if (in_folder)
        program->built = nnpool_entry_to_program(in_folder, opencl, program->options);
    free(in_folder);
}

static nnpool_status load_or_build(struct program *program, nnpool_opencl *opencl,
                                   nnpool_error *error) {
    struct entry_key key;
    const bool is_cached = (opencl->cache_folder || opencl->memory_cache.bytes) &&
                           nnpool_entry_key(&key, opencl, program->options, NULL) == NNPOOL_OK;
    if (is_cached)
        load(program, opencl, key);
    if (program->built)
        return NNPOOL_OK;
    TRY(build(&program->built, opencl, program->options, error));
    if (is_cached && opencl->cache_folder)
        nnpool_folder_cache_write(opencl->cache_folder, program->built, key);
    return NNPOOL_OK;
}

static nnpool_status find_or_add(cl_program *program, nnpool_opencl *opencl, const char *options,
                                 nnpool_error *error) {
    for (const struct program *known = opencl->programs; known; known = known->next)
        if (strcmp(known->options, options) == 0) {
            *program = known->built;
            return NNPOOL_OK;
        }
    const size_t bytes = strlen(options) + 1;
    struct program *added = calloc(1, sizeof *added + bytes);
    if (!added)
        return no_memory("plan", error);
    memcpy(added->options, options, bytes);
    const nnpool_status status = load_or_build(added, opencl, error);
    if (status != NNPOOL_OK) {
        free(added);
        return status;
    }
    added->next = opencl->programs;
    opencl->programs = added;
    *program = added->built;
    return NNPOOL_OK;
}

nnpool_status nnpool_opencl_program(cl_program *program, nnpool_opencl *opencl, const char *options,
                                    nnpool_error *error) {
    pthread_mutex_lock(&opencl->building);
    const nnpool_status status = find_or_add(program, opencl, options, error);
    pthread_mutex_unlock(&opencl->building);
    return status;
}

void nnpool_opencl_release_programs(nnpool_opencl *opencl) {
    while (opencl->programs) {
        struct program *program = opencl->programs;
        opencl->programs = program->next;
        clReleaseProgram(program->built);
        free(program);
    }
    free(opencl->memory_cache.data);
    free(opencl->cache_folder);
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

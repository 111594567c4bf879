/* Release 1.0 has the same symbols as the library that is linked, so it is loaded apart. */
#include "library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static library release;
static __typeof__(nnpool_isa_available) *release_has_isa;

static void *require(void *found) {
    if (!found) {
        fprintf(stderr, "nnpool_bench: cannot load release 1.0: %s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return found;
}

/* ISO C has no cast from dlsym()'s result to a function pointer. */
static void find_function(void *handle, const char *name, void *pointer) {
    const void *address = require(dlsym(handle, name));
    memcpy(pointer, (const void *)&address, sizeof address);
}

void release_load(const char *path) {
    void *handle = require(dlopen(path, RTLD_NOW | RTLD_LOCAL));
    find_function(handle, "nnpool_isa_available", (void *)&release_has_isa);
    find_function(handle, "nnpool_plan_init", (void *)&release.plan_init);
    find_function(handle, "nnpool_plan_kernel", (void *)&release.plan_kernel);
    find_function(handle, "nnpool_plan_workspace", (void *)&release.plan_workspace);
    find_function(handle, "nnpool_run", (void *)&release.run);
}

static bool prepare(const problem *task, int variant, step *call) {
    (void)variant;
    if (!release.run)
        return false;
    /* Release 1.0 picks its own kernel, as kernel names change. If it lacks the instruction set
     * that is the cap, it uses its best. */
    const int32_t cap = task->options->isa;
    const nnpool_options options = {.struct_size = sizeof options,
                                    .isa = release_has_isa(cap) ? cap : NNPOOL_ISA_BEST};
    return library_prepare(&release, task, &options, call);
}

const contender release_contender = {"release", ROLE_RELEASE, 1, prepare};

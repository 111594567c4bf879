#ifndef OPENCL_FIRST_DEVICE_H
#define OPENCL_FIRST_DEVICE_H

#include <nnpool/opencl.h>
#include <stdio.h>
#include <stdlib.h>

/* Skips the whole program, or in CI fails it. */
static inline void exit_without_a_device(void) {
    enum { SKIP_RETURN_CODE = 77 };
    nnpool_opencl_info info = {.struct_size = sizeof info};
    nnpool_error error;
    if (nnpool_opencl_list(0, &info, &error) == NNPOOL_OK)
        return;
    printf("%s: %s\n", getenv("CI") ? "Failed" : "Skipped", error.reason);
    exit(getenv("CI") ? EXIT_FAILURE : SKIP_RETURN_CODE);
}

#endif

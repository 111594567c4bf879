/* An OpenCL library whose first call fails with RESULT, which shows that it is the one in use. */
#include <stdlib.h>

#include "opencl/api.h"

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count);

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    (void)room;
    (void)platforms;
    *count = 0;
    return RESULT;
}

/* The others only have to exist. */
#define clGetPlatformIDs defined_above
#define NEVER_CALLED(result, name, ...)                                                            \
    void name(void);                                                                               \
    void name(void) { abort(); }
CL_FUNCTIONS(NEVER_CALLED)

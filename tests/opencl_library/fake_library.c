/* An OpenCL library whose every function fails with RESULT, which shows that it was called. */
#include "opencl/api.h"

#define FAILING(result, name, ...)                                                                 \
    cl_int name(void);                                                                             \
    cl_int name(void) { return RESULT; }
CL_FUNCTIONS(FAILING)

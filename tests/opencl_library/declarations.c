/* This compiles only if the library's declarations of OpenCL agree with Khronos's. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

/* C allows a second typedef only of the same type. */
#include "opencl/api.h"

#define SAME_TYPE(result, name, ...)                                                               \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), #name);
CL_FUNCTIONS(SAME_TYPE)

/* NOLINTBEGIN(misc-redundant-expression): both sides are meant to be the same */
#define SAME_VALUE(name, ours) _Static_assert((name) == (ours), #name);
#include "our_constants.h"
/* NOLINTEND(misc-redundant-expression) */

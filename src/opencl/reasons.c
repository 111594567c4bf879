/* OpenCL's error codes in words. */
#include "opencl/host.h"

const char *nnpool_opencl_reason(cl_int code) {
    switch (code) {
    case CL_DEVICE_NOT_AVAILABLE: return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE: return "the device has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE: return "the device is out of memory";
    case CL_OUT_OF_RESOURCES: return "the device is out of resources";
    case CL_OUT_OF_HOST_MEMORY: return "the driver is out of host memory";
    case CL_BUILD_PROGRAM_FAILURE: return "the kernels failed to build; the build log says why";
    case CL_INVALID_BUILD_OPTIONS: return "the device's compiler refuses an option";
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST: return "a command failed on the device";
    case CL_INVALID_BUFFER_SIZE: return "a buffer is over the device's limit";
    case CL_INVALID_WORK_GROUP_SIZE: return "the device refuses the size of the work-group";
    default: return "the OpenCL driver reports an error";
    }
}

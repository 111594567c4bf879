/* The types and functions of OpenCL 1.2 that the library uses, so that it builds without OpenCL's
 * headers. A test checks each against Khronos's headers. */
#ifndef NNPOOL_OPENCL_API_H
#define NNPOOL_OPENCL_API_H

#include <stddef.h>
#include <stdint.h>

typedef int32_t cl_int;
typedef int64_t cl_long;
typedef uint32_t cl_uint;
typedef uint64_t cl_ulong;
typedef cl_uint cl_bool, cl_mem_object_type;
typedef cl_ulong cl_command_queue_properties, cl_device_fp_config, cl_device_type;
typedef cl_ulong cl_map_flags, cl_mem_flags;
typedef intptr_t cl_context_properties;

/* NOLINTBEGIN(bugprone-reserved-identifier): OpenCL's own names */
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_context *cl_context;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_event *cl_event;
typedef struct _cl_kernel *cl_kernel;
typedef struct _cl_mem *cl_mem;
typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_program *cl_program;
/* NOLINTEND(bugprone-reserved-identifier) */

/* A property, the room for its value, the value, and its size. */
#define CL_QUESTION cl_uint, size_t, void *, size_t *
/* The events that a command waits for, and its own. */
#define CL_EVENTS cl_uint, const cl_event *, cl_event *

/* X(result, name, parameters...). A new one also needs its line in library.h. */
#define CL_FUNCTIONS(X)                                                                            \
    X(cl_int, clGetPlatformIDs, cl_uint, cl_platform_id *, cl_uint *)                              \
    X(cl_int, clGetPlatformInfo, cl_platform_id, CL_QUESTION)                                      \
    X(cl_int, clGetDeviceIDs, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, cl_uint *)  \
    X(cl_int, clGetDeviceInfo, cl_device_id, CL_QUESTION)                                          \
    X(cl_context, clCreateContext, const cl_context_properties *, cl_uint, const cl_device_id *,   \
      void (*)(const char *, const void *, size_t, void *), void *, cl_int *)                      \
    X(cl_int, clGetContextInfo, cl_context, CL_QUESTION)                                           \
    X(cl_int, clRetainContext, cl_context)                                                         \
    X(cl_int, clReleaseContext, cl_context)                                                        \
    X(cl_command_queue, clCreateCommandQueue, cl_context, cl_device_id,                            \
      cl_command_queue_properties, cl_int *)                                                       \
    X(cl_int, clGetCommandQueueInfo, cl_command_queue, CL_QUESTION)                                \
    X(cl_int, clFinish, cl_command_queue)                                                          \
    X(cl_int, clReleaseCommandQueue, cl_command_queue)                                             \
    X(cl_mem, clCreateBuffer, cl_context, cl_mem_flags, size_t, void *, cl_int *)                  \
    X(cl_int, clGetMemObjectInfo, cl_mem, CL_QUESTION)                                             \
    X(cl_int, clReleaseMemObject, cl_mem)                                                          \
    X(cl_program, clCreateProgramWithSource, cl_context, cl_uint, const char **, const size_t *,   \
      cl_int *)                                                                                    \
    X(cl_program, clCreateProgramWithBinary, cl_context, cl_uint, const cl_device_id *,            \
      const size_t *, const unsigned char **, cl_int *, cl_int *)                                  \
    X(cl_int, clBuildProgram, cl_program, cl_uint, const cl_device_id *, const char *,             \
      void (*)(cl_program, void *), void *)                                                        \
    X(cl_int, clGetProgramInfo, cl_program, CL_QUESTION)                                           \
    X(cl_int, clGetProgramBuildInfo, cl_program, cl_device_id, CL_QUESTION)                        \
    X(cl_int, clReleaseProgram, cl_program)                                                        \
    X(cl_kernel, clCreateKernel, cl_program, const char *, cl_int *)                               \
    X(cl_int, clGetKernelWorkGroupInfo, cl_kernel, cl_device_id, CL_QUESTION)                      \
    X(cl_int, clSetKernelArg, cl_kernel, cl_uint, size_t, const void *)                            \
    X(cl_int, clReleaseKernel, cl_kernel)                                                          \
    X(cl_int, clEnqueueNDRangeKernel, cl_command_queue, cl_kernel, cl_uint, const size_t *,        \
      const size_t *, const size_t *, CL_EVENTS)                                                   \
    X(cl_int, clEnqueueMarkerWithWaitList, cl_command_queue, CL_EVENTS)                            \
    X(cl_int, clEnqueueReadBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, void *,      \
      CL_EVENTS)                                                                                   \
    X(cl_int, clEnqueueWriteBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t,             \
      const void *, CL_EVENTS)                                                                     \
    X(cl_int, clEnqueueCopyBuffer, cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t,       \
      CL_EVENTS)                                                                                   \
    X(cl_int, clEnqueueCopyBufferRect, cl_command_queue, cl_mem, cl_mem, const size_t *,           \
      const size_t *, const size_t *, size_t, size_t, size_t, size_t, CL_EVENTS)                   \
    X(void *, clEnqueueMapBuffer, cl_command_queue, cl_mem, cl_bool, cl_map_flags, size_t, size_t, \
      CL_EVENTS, cl_int *)                                                                         \
    X(cl_int, clEnqueueUnmapMemObject, cl_command_queue, cl_mem, void *, CL_EVENTS)                \
    X(cl_int, clWaitForEvents, cl_uint, const cl_event *)                                          \
    X(cl_int, clGetEventInfo, cl_event, CL_QUESTION)                                               \
    X(cl_int, clGetEventProfilingInfo, cl_event, CL_QUESTION)                                      \
    X(cl_int, clRetainEvent, cl_event)                                                             \
    X(cl_int, clReleaseEvent, cl_event)

#endif

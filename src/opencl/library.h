/* The OpenCL library, which is found at run time. */
#ifndef NNPOOL_OPENCL_LIBRARY_H
#define NNPOOL_OPENCL_LIBRARY_H

#include "nnpool/nnpool.h"
#include "opencl/api.h"
#include "opencl/constants.h"

/* Fills `nnpool_cl`, once. The library then stays for the life of the process. */
nnpool_status nnpool_opencl_load_library(nnpool_error *error);

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define CL_POINTER(result, name, ...) result (*name)(__VA_ARGS__);
extern struct cl_functions {
    CL_FUNCTIONS(CL_POINTER)
} nnpool_cl;

#define clGetPlatformIDs(...) nnpool_cl.clGetPlatformIDs(__VA_ARGS__)
#define clGetPlatformInfo(...) nnpool_cl.clGetPlatformInfo(__VA_ARGS__)
#define clGetDeviceIDs(...) nnpool_cl.clGetDeviceIDs(__VA_ARGS__)
#define clGetDeviceInfo(...) nnpool_cl.clGetDeviceInfo(__VA_ARGS__)
#define clCreateContext(...) nnpool_cl.clCreateContext(__VA_ARGS__)
#define clGetContextInfo(...) nnpool_cl.clGetContextInfo(__VA_ARGS__)
#define clRetainContext(...) nnpool_cl.clRetainContext(__VA_ARGS__)
#define clReleaseContext(...) nnpool_cl.clReleaseContext(__VA_ARGS__)
#define clCreateCommandQueue(...) nnpool_cl.clCreateCommandQueue(__VA_ARGS__)
#define clGetCommandQueueInfo(...) nnpool_cl.clGetCommandQueueInfo(__VA_ARGS__)
#define clFinish(...) nnpool_cl.clFinish(__VA_ARGS__)
#define clReleaseCommandQueue(...) nnpool_cl.clReleaseCommandQueue(__VA_ARGS__)
#define clCreateBuffer(...) nnpool_cl.clCreateBuffer(__VA_ARGS__)
#define clGetMemObjectInfo(...) nnpool_cl.clGetMemObjectInfo(__VA_ARGS__)
#define clReleaseMemObject(...) nnpool_cl.clReleaseMemObject(__VA_ARGS__)
#define clCreateProgramWithSource(...) nnpool_cl.clCreateProgramWithSource(__VA_ARGS__)
#define clCreateProgramWithBinary(...) nnpool_cl.clCreateProgramWithBinary(__VA_ARGS__)
#define clBuildProgram(...) nnpool_cl.clBuildProgram(__VA_ARGS__)
#define clGetProgramInfo(...) nnpool_cl.clGetProgramInfo(__VA_ARGS__)
#define clGetProgramBuildInfo(...) nnpool_cl.clGetProgramBuildInfo(__VA_ARGS__)
#define clReleaseProgram(...) nnpool_cl.clReleaseProgram(__VA_ARGS__)
#define clCreateKernel(...) nnpool_cl.clCreateKernel(__VA_ARGS__)
#define clGetKernelWorkGroupInfo(...) nnpool_cl.clGetKernelWorkGroupInfo(__VA_ARGS__)
#define clSetKernelArg(...) nnpool_cl.clSetKernelArg(__VA_ARGS__)
#define clReleaseKernel(...) nnpool_cl.clReleaseKernel(__VA_ARGS__)
#define clEnqueueNDRangeKernel(...) nnpool_cl.clEnqueueNDRangeKernel(__VA_ARGS__)
#define clEnqueueMarkerWithWaitList(...) nnpool_cl.clEnqueueMarkerWithWaitList(__VA_ARGS__)
#define clEnqueueReadBuffer(...) nnpool_cl.clEnqueueReadBuffer(__VA_ARGS__)
#define clEnqueueWriteBuffer(...) nnpool_cl.clEnqueueWriteBuffer(__VA_ARGS__)
#define clEnqueueCopyBuffer(...) nnpool_cl.clEnqueueCopyBuffer(__VA_ARGS__)
#define clEnqueueCopyBufferRect(...) nnpool_cl.clEnqueueCopyBufferRect(__VA_ARGS__)
#define clEnqueueMapBuffer(...) nnpool_cl.clEnqueueMapBuffer(__VA_ARGS__)
#define clEnqueueUnmapMemObject(...) nnpool_cl.clEnqueueUnmapMemObject(__VA_ARGS__)
#define clWaitForEvents(...) nnpool_cl.clWaitForEvents(__VA_ARGS__)
#define clGetEventInfo(...) nnpool_cl.clGetEventInfo(__VA_ARGS__)
#define clGetEventProfilingInfo(...) nnpool_cl.clGetEventProfilingInfo(__VA_ARGS__)
#define clRetainEvent(...) nnpool_cl.clRetainEvent(__VA_ARGS__)
#define clReleaseEvent(...) nnpool_cl.clReleaseEvent(__VA_ARGS__)

#endif

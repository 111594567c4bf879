/* For tests only: ways to make a device seem less capable than it is. They apply to plans that are
 * made afterwards. The shared library does not export them, and a build without OpenCL lacks
 * them. */
#ifndef NNPOOL_OPENCL_TESTING_H
#define NNPOOL_OPENCL_TESTING_H

#include "nnpool/opencl.h"
#include "opencl/launch/launch.h"

/* What plans believe of the device, to be changed at will. */
struct device_traits *nnpool_opencl_traits(nnpool_opencl *opencl);

/* Compiles `text`, which must outlive its use, before the kernels of each new program. */
void nnpool_opencl_set_preamble(nnpool_opencl *opencl, const char *text);

#endif

/* Reads one byte past a buffer, to show that `make check-oclgrind` can fail. */
#include "driver.h"

int main(void) {
    const char *source = "kernel void over_read(global uchar *bytes) { bytes[0] = bytes[7]; }";
    unsigned char bytes[7] = {0};
    nnpool_opencl_info info;
    nnpool_opencl *opencl = open_device("oclgrind", &info);
    cl_mem memory = make_buffer(opencl, sizeof bytes, bytes);

    cl_int code = CL_SUCCESS;
    cl_program program =
        clCreateProgramWithSource(nnpool_opencl_context(opencl), 1, &source, NULL, &code);
    require_cl(code, "clCreateProgramWithSource");
    require_cl(clBuildProgram(program, 0, NULL, "", NULL, NULL), "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, "over_read", &code);
    require_cl(code, "clCreateKernel");
    require_cl(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory), "clSetKernelArg");
    require_cl(clEnqueueTask(nnpool_opencl_queue(opencl), kernel, 0, NULL, NULL), "clEnqueueTask");
    read_buffer(opencl, memory, sizeof bytes, bytes);

    clReleaseKernel(kernel);
    clReleaseProgram(program);
    release_buffer(memory);
    nnpool_opencl_destroy(opencl);
    return EXIT_SUCCESS;
}

#include "plain.h"

extern const unsigned char plain_source[];

static const char *const element_types[] = {
    [NNPOOL_F32] = "float", [NNPOOL_S8] = "char", [NNPOOL_U8] = "uchar"};
enum { DTYPES = sizeof element_types / sizeof *element_types, USUAL_GROUP = 256 };

static uint64_t elements_in(const problem *task, uint64_t bytes) {
    return bytes / nnpool_dtype_bytes(task->desc.dtype);
}

bool plain_applies(const problem *task) {
    const nnpool_desc *desc = &task->desc;
    const nnpool_geometry *geometry = &task->geometry;
    return desc->rank == 4 && desc->dtype < DTYPES && !(desc->flags & ~(uint32_t)NNPOOL_CEIL) &&
           (desc->op == NNPOOL_MAX || desc->op == NNPOOL_AVG) &&
           desc->dialect == NNPOOL_DIALECT_DEFAULT && geometry->dilation[0] == 1 &&
           geometry->dilation[1] == 1 && geometry->window[0] * geometry->window[1] < 1 << 23 &&
           elements_in(task, geometry->input_bytes + geometry->output_bytes) <= INT32_MAX;
}

static cl_kernel build(const nnpool_opencl *opencl, const nnpool_desc *desc) {
    char options[128];
    snprintf(options, sizeof options, "-DELEMENT=%s -DIS_FLOAT=%d -DIS_MAX=%d -DIS_PLANAR=%d",
             element_types[desc->dtype], desc->dtype == NNPOOL_F32, desc->op == NNPOOL_MAX,
             desc->layout == NNPOOL_NCHW);
    const char *text = (const char *)plain_source;
    cl_int code = CL_SUCCESS;
    cl_program program =
        clCreateProgramWithSource(nnpool_opencl_context(opencl), 1, &text, NULL, &code);
    require_cl(code, "clCreateProgramWithSource");
    require_cl(clBuildProgram(program, 0, NULL, options, NULL, NULL), "building plain.cl");
    cl_kernel kernel = clCreateKernel(program, "plain", &code);
    require_cl(code, "clCreateKernel");
    clReleaseProgram(program);
    return kernel;
}

static void set_arguments(cl_kernel kernel, const problem *task, cl_mem input, cl_mem output) {
    const nnpool_geometry *geometry = &task->geometry;
    extent in = problem_input(task);
    extent out = problem_output(task);
    const cl_mem buffers[] = {input, output};
    const cl_uint counts[] = {(cl_uint)elements_in(task, geometry->output_bytes),
                              (cl_uint)in.channels};
    const int64_t *pairs[] = {in.axis,
                              out.axis,
                              geometry->window,
                              geometry->stride,
                              geometry->pad_before,
                              geometry->pad_after};
    cl_int counts_pads = task->desc.divisor_rule == NNPOOL_DIVIDE_PADDED;
    cl_uint at = 0;
    for (int i = 0; i < 2; i++)
        require_cl(clSetKernelArg(kernel, at++, sizeof(cl_mem), &buffers[i]), "passing a buffer");
    for (int i = 0; i < 2; i++)
        require_cl(clSetKernelArg(kernel, at++, sizeof *counts, &counts[i]), "passing a count");
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        const cl_int pair[2] = {(cl_int)pairs[i][1], (cl_int)pairs[i][0]};
        require_cl(clSetKernelArg(kernel, at++, sizeof pair, pair), "passing a size");
    }
    require_cl(clSetKernelArg(kernel, at, sizeof counts_pads, &counts_pads), "passing a rule");
}

plain plain_prepare(const nnpool_opencl *opencl, const problem *task, cl_mem input, cl_mem output) {
    static cl_kernel built[DTYPES][2][2];
    const nnpool_desc *desc = &task->desc;
    cl_kernel *kernel = &built[desc->dtype][desc->op == NNPOOL_MAX][desc->layout];
    if (!*kernel)
        *kernel = build(opencl, desc);
    set_arguments(*kernel, task, input, output);

    size_t group = 0;
    require_cl(clGetKernelWorkGroupInfo(*kernel, nnpool_opencl_device(opencl),
                                        CL_KERNEL_WORK_GROUP_SIZE, sizeof group, &group, NULL),
               "clGetKernelWorkGroupInfo");
    group = group < USUAL_GROUP ? group : USUAL_GROUP;
    size_t outputs = elements_in(task, task->geometry.output_bytes);
    return (plain){*kernel, (outputs + group - 1) / group * group, group};
}

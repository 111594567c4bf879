/* Every defined formula in the OpenCL finish, which all of its kernels share. */
#include "driver.h"
#include "every_formula.h"
#include "usual_programs.h"

enum { PROBLEMS = 100 };

static nnpool_opencl *opencl;

/* A few programs have every branch of the integer finish: the usual averages of u8 and s16. */
static bool try_device_kernel(const char *kernel, const nnpool_desc *desc,
                              const nnpool_buffers *buffers) {
    const nnpool_options options = {.struct_size = sizeof options, .kernel = kernel};
    if (desc->op != NNPOOL_AVG || desc->dtype == NNPOOL_S8 ||
        usual_program(opencl, desc, &options) < 0)
        return false;
    if (!buffers)
        return true;
    nnpool_opencl_plan *plan = NULL;
    nnpool_error error;
    require_ok(nnpool_opencl_plan_create(&plan, opencl, desc, &options, &error), &error);
    require_ok(nnpool_opencl_run(plan, buffers, NULL, &error), &error);
    nnpool_opencl_plan_destroy(plan);
    return true;
}

int main(void) {
    nnpool_opencl_info info;
    opencl = open_device(NULL, &info);
    const outcome result = try_every_formula("opencl-direct", try_device_kernel, PROBLEMS);
    printf("%d programs built for %s\n", nnpool_opencl_programs_built(opencl), info.name);
    nnpool_opencl_destroy(opencl);
    return result != PASSES;
}

/* Every defined formula in the OpenCL finish, which all of its kernels share. */
#include "pretend.h"

#include "driver.h"
#include "every_formula.h"

enum { PROBLEMS = 100 };

static nnpool_opencl *opencl;

/* Each core and second step is a program of its own, so this keeps to one form of loop. */
static bool has_usual_form(const nnpool_desc *desc, const nnpool_options *options) {
    static struct launch launch;
    struct problem problem;
    return plan_launch(&launch, &problem, nnpool_opencl_traits(opencl), desc, options) &&
           launch.passes && launch.pass[0].form.scattered && !launch.wide_sum;
}

static bool try_device_kernel(const char *kernel, const nnpool_desc *desc,
                              const nnpool_buffers *buffers) {
    const nnpool_options options = {.struct_size = sizeof options, .kernel = kernel};
    if (desc->op != NNPOOL_AVG || desc->dtype == NNPOOL_S8 || !has_usual_form(desc, &options))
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

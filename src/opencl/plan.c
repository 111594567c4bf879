/* From a descriptor to kernels that are ready to enqueue. */
#include <stdlib.h>

#include "base/float_modes.h"
#include "base/structs.h"
#include "opencl/host.h"

const char *nnpool_opencl_kernel_name(int32_t index) { return nnpool_launch_kernel_name(index); }

/* A plan for the CPU checks the descriptor and options, so both refuse in the same words. */
static nnpool_status read_request(struct problem *problem, nnpool_options *ours,
                                  const nnpool_desc *desc, const nnpool_options *options,
                                  nnpool_error *error) {
    *ours = (nnpool_options){.struct_size = sizeof *ours};
    if (options)
        TRY(nnpool_adopt_struct(ours, sizeof *ours, options, error));
    if (ours->isa)
        return INVALID("isa", "does not apply to an OpenCL device");
    nnpool_options for_cpu = *ours;
    for_cpu.struct_size = sizeof for_cpu;
    for_cpu.kernel = NULL;
    nnpool_plan on_cpu;
    TRY(nnpool_plan_init(&on_cpu, desc, &for_cpu, error));
    nnpool_desc checked_desc;
    TRY(nnpool_read_problem(problem, &checked_desc, desc, error));
    if (!(ours->flags & NNPOOL_HAS_WORKSPACE_LIMIT))
        ours->workspace_limit = SIZE_MAX;
    return NNPOOL_OK;
}

static nnpool_status check_sizes(const struct problem *p, uint64_t limit, nnpool_error *error) {
    if ((uint64_t)p->in_bytes > limit)
        return UNSUPPORTED("shape", "the input is over the device's limit for one buffer");
    if ((uint64_t)p->out_bytes > limit)
        return UNSUPPORTED("shape", "the output is over the device's limit for one buffer");
    if ((uint64_t)p->indices_bytes > limit)
        return UNSUPPORTED("shape", "the indices are over the device's limit for one buffer");
    return NNPOOL_OK;
}

static void release_kernel(cl_kernel *kernel) {
    if (*kernel)
        clReleaseKernel(*kernel);
    *kernel = NULL;
}

static void release_kernels(nnpool_opencl_plan *plan) {
    for (int i = 0; i < MAX_PASSES; i++) {
        release_kernel(&plan->kernels[i].kernel);
        release_kernel(&plan->misaligned_kernels[i].kernel);
    }
}

nnpool_status nnpool_opencl_make_kernel(struct built_kernel *built, const nnpool_opencl_plan *plan,
                                        int pass, bool is_misaligned, nnpool_error *error) {
    const struct launch *launch = &plan->launch;
    char options[OPTIONS_BYTES];
    nnpool_launch_options(options, launch, &launch->pass[pass], &plan->problem, &plan->traits,
                          is_misaligned);
    cl_program program = NULL;
    TRY(nnpool_opencl_program(&program, plan->opencl, options, error));
    cl_int code = CL_SUCCESS;
    built->kernel = clCreateKernel(program, nnpool_launch_entry(&launch->pass[pass]), &code);
    TRY(checked("clCreateKernel", code, error));
    const nnpool_status status =
        CHECKED(clGetKernelWorkGroupInfo, built->kernel, plan->opencl->device,
                CL_KERNEL_WORK_GROUP_SIZE, sizeof built->group_limit, &built->group_limit, NULL);
    if (status != NNPOOL_OK)
        release_kernel(&built->kernel);
    return status;
}

/* Lowers `group_limit` if a kernel cannot run in groups as large as its pass asks for. */
static nnpool_status make_kernels(nnpool_opencl_plan *plan, size_t *group_limit,
                                  nnpool_error *error) {
    const struct launch *launch = &plan->launch;
    for (int i = 0; i < launch->passes; i++) {
        TRY(nnpool_opencl_make_kernel(&plan->kernels[i], plan, i, false, error));
        const size_t largest = plan->kernels[i].group_limit;
        if (largest < launch->pass[i].group && largest < *group_limit)
            *group_limit = largest;
    }
    return NNPOOL_OK;
}

/* A kernel that needs many registers allows smaller groups than its device does, which shows only
 * once it is built. Then the launch is planned again. */
static nnpool_status choose_kernels(nnpool_opencl_plan *plan, const nnpool_options *options,
                                    nnpool_error *error) {
    struct device_traits *traits = &plan->traits;
    *traits = plan->opencl->traits;
    uint64_t workspace_limit = plan->opencl->info.buffer_limit;
    if (options->workspace_limit < workspace_limit)
        workspace_limit = options->workspace_limit;
    for (size_t tried = 0; tried != traits->group_limit;) {
        tried = traits->group_limit;
        release_kernels(plan);
        const uint32_t callers = enter_default_float_modes();
        const nnpool_status status = nnpool_launch_init(&plan->launch, &plan->problem, traits,
                                                        options->kernel, workspace_limit, error);
        restore_float_modes(callers);
        TRY(status);
        TRY(make_kernels(plan, &traits->group_limit, error));
    }
    return NNPOOL_OK;
}

static nnpool_status set_up(nnpool_opencl_plan *plan, const nnpool_desc *desc,
                            const nnpool_options *options, nnpool_error *error) {
    nnpool_options ours;
    TRY(read_request(&plan->problem, &ours, desc, options, error));
    TRY(check_sizes(&plan->problem, plan->opencl->info.buffer_limit, error));
    TRY(choose_kernels(plan, &ours, error));
    plan->bytes[INPUT] = (size_t)plan->problem.in_bytes;
    plan->bytes[OUTPUT] = (size_t)plan->problem.out_bytes;
    plan->bytes[INDICES] = (size_t)plan->problem.indices_bytes;
    plan->bytes[WORKSPACE] = (size_t)plan->launch.workspace;
    return NNPOOL_OK;
}

nnpool_status nnpool_opencl_plan_create(nnpool_opencl_plan **plan, nnpool_opencl *opencl,
                                        const nnpool_desc *desc, const nnpool_options *options,
                                        nnpool_error *error) {
    if (!plan)
        return INVALID("plan", "is NULL");
    if (!opencl)
        return INVALID("opencl", "is NULL");
    nnpool_opencl_plan *made = calloc(1, sizeof *made);
    if (!made)
        return no_memory("plan", error);
    atomic_fetch_add(&opencl->owners, 1);
    made->opencl = opencl;
    pthread_mutex_init(&made->enqueuing, NULL);
    pthread_mutex_init(&made->copying, NULL);
    const nnpool_status status = set_up(made, desc, options, error);
    if (status == NNPOOL_OK)
        *plan = made;
    else
        nnpool_opencl_plan_destroy(made);
    return status;
}

void nnpool_opencl_plan_destroy(nnpool_opencl_plan *plan) {
    if (!plan)
        return;
    release_kernels(plan);
    for (int i = 0; i < TENSORS; i++)
        if (plan->copies[i])
            clReleaseMemObject(plan->copies[i]);
    pthread_mutex_destroy(&plan->enqueuing);
    pthread_mutex_destroy(&plan->copying);
    nnpool_opencl_destroy(plan->opencl);
    free(plan);
}

const char *nnpool_opencl_plan_kernel(const nnpool_opencl_plan *plan) {
    return plan ? plan->launch.kernel : NULL;
}

size_t nnpool_opencl_plan_workspace(const nnpool_opencl_plan *plan) {
    return plan ? plan->bytes[WORKSPACE] : 0;
}

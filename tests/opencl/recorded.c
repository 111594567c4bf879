/* Runs every recorded problem on a plan's own choice of OpenCL kernel, which takes a build for
 * nearly each. The one argument, if given, names a kernel that takes them all. */
#include "device_trial.h"
#include "platform.h"
#include "replay.h"

typedef struct attempt {
    fenced_device device;
    rng random;
    nnpool_options options;
    long runs;
} attempt;

/* Returns NULL, or what is wrong. */
static const char *fault_of(attempt *a, const record *r) {
    nnpool_opencl_plan *plan = NULL;
    nnpool_error error;
    nnpool_status status =
        nnpool_opencl_plan_create(&plan, a->device.opencl, &r->desc, &a->options, &error);
    reference_problem problem;
    if (!r->output.bytes || reference_resolve(&r->desc, &problem)) {
        nnpool_opencl_plan_destroy(plan);
        return status == NNPOOL_INVALID && !r->output.bytes ? NULL : "it must be refused";
    }
    if (status == NNPOOL_UNSUPPORTED &&
        (!runs_on_opencl(&r->desc) || may_refuse(a->device.opencl, &r->desc, &error)))
        return NULL;
    if (status != NNPOOL_OK)
        return error.reason;

    nnpool_buffers buffers = replay_buffers(r, &problem, 0);
    verdict result =
        run_fenced(&a->device, plan, r->desc.dtype, &buffers, false, &a->random, &error);
    nnpool_opencl_plan_destroy(plan);
    a->runs++;
    if (result != PASSED)
        return result == STRAY_WRITE ? "it wrote to the input or beside a tensor" : error.reason;
    return replay_fault(r, &problem, &buffers);
}

static bool try_record(attempt *a, const record *r) {
    const char *fault = fault_of(a, r);
    if (fault) {
        printf("FAILED %s: %s\n  problem: ", r->name, fault);
        platform_print_problem(&r->desc);
    }
    return !fault;
}

int main(int argc, char **argv) {
    nnpool_opencl_info info;
    attempt a = {.device.opencl = open_device(NULL, &info),
                 .options = {.struct_size = sizeof a.options, .kernel = argc > 1 ? argv[1] : NULL}};
    int32_t passed = 0;
    for (int32_t i = 0; i < record_count; i++)
        passed += try_record(&a, &records[i]);
    printf("passed %d of %d recorded problems, in %ld runs of %d programs on %s\n", passed,
           record_count, a.runs, nnpool_opencl_programs_built(a.device.opencl), info.name);
    print_build_log(a.device.opencl);
    nnpool_opencl_destroy(a.device.opencl);
    return passed == record_count ? EXIT_SUCCESS : EXIT_FAILURE;
}

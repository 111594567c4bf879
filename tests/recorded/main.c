/* Runs every recorded problem on every instruction set, and on every kernel that applies to it.
 * Like the kernel runner, it needs only platform.h and printf(). */
#include "platform.h"
#include "replay.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Each of these returns NULL, or what is wrong ---- */

static const char *try_reference(const record *r, const reference_problem *problem) {
    nnpool_buffers buffers = replay_buffers(r, problem, 0);
    reference_pool(problem, buffers.input, buffers.output);
    if (r->indices.bytes)
        reference_indices(problem, buffers.input, buffers.indices);
    return replay_fault(r, problem, &buffers);
}

/* A kernel that is named need not apply. */
static const char *try_library(const record *r, const reference_problem *problem,
                               nnpool_options options, long *runs) {
    options.struct_size = sizeof options;
    options.flags = NNPOOL_HAS_WORKSPACE_LIMIT;
    options.workspace_limit = platform_region_bytes();
    static nnpool_plan plan; /* Too big for a small stack. */
    nnpool_error error;
    if (nnpool_plan_init(&plan, &r->desc, &options, &error) != NNPOOL_OK)
        return options.kernel && error.status == NNPOOL_UNSUPPORTED ? NULL : error.reason;
    nnpool_buffers buffers = replay_buffers(r, problem, nnpool_plan_workspace(&plan));
    ++*runs;
    return nnpool_run(&plan, &buffers, &error) == NNPOOL_OK ? replay_fault(r, problem, &buffers)
                                                            : error.reason;
}

static const char *try_shape(const record *r, reference_problem *problem) {
    int64_t shape[NNPOOL_MAX_RANK] = {0};
    nnpool_error error;
    nnpool_status status = nnpool_output_shape(&r->desc, shape, &error);
    const char *refusal = reference_resolve(&r->desc, problem);
    if (!r->output.bytes)
        return status == NNPOOL_INVALID && refusal ? NULL : "it must be refused";
    if (status != NNPOOL_OK || refusal)
        return refusal ? refusal : error.reason;
    if (memcmp(shape, r->output_shape, sizeof shape) != 0 ||
        problem->output.bytes != r->output.bytes)
        return "the output shape is wrong";
    bool fits = problem->input.bytes <= platform_region_bytes() &&
                r->output.bytes <= platform_region_bytes() &&
                r->indices.bytes <= platform_region_bytes();
    return fits ? NULL : "it is too big for this machine";
}

/* ---- Instruction sets ---- */

static bool is_first_of_its_set(int32_t kernel, int32_t isa) {
    int32_t earlier_isa = 0;
    for (int32_t i = 0; i < kernel && nnpool_kernel_name(i, &earlier_isa); i++)
        if (earlier_isa == isa)
            return false;
    return true;
}

static void print_skipped_sets(void) {
    int32_t isa = 0;
    const char *kernel = NULL;
    for (int32_t i = 0; (kernel = nnpool_kernel_name(i, &isa)); i++)
        if (!nnpool_isa_available(isa) && is_first_of_its_set(i, isa))
            printf("skipped %.*s: this CPU lacks the instruction set\n", (int)strcspn(kernel, "-"),
                   kernel);
}

/* ---- The table ---- */

typedef struct attempt {
    const record *record;
    const char *subject, *fault;
    long runs;
} attempt;

static void try_record(void *argument) {
    attempt *a = argument;
    static reference_problem problem;
    a->subject = "the geometry";
    a->fault = try_shape(a->record, &problem);
    if (a->fault || !a->record->output.bytes)
        return;
    a->subject = "the reference";
    a->fault = try_reference(a->record, &problem);
    int32_t isa = 0;
    for (int32_t i = 0; !a->fault && nnpool_kernel_name(i, &isa); i++) {
        if (!nnpool_isa_available(isa))
            continue;
        a->subject = nnpool_kernel_name(i, NULL);
        a->fault =
            try_library(a->record, &problem, (nnpool_options){.kernel = a->subject}, &a->runs);
        if (a->fault || !is_first_of_its_set(i, isa))
            continue;
        a->subject = "a plan's own choice of kernel";
        a->fault = try_library(a->record, &problem, (nnpool_options){.isa = isa}, &a->runs);
    }
}

int main(void) {
    print_skipped_sets();
    attempt a = {0};
    long passed = 0;
    for (int32_t i = 0; i < record_count; i++) {
        a.record = &records[i];
        if (!platform_survives(try_record, &a))
            a.fault = "it faulted, as on a guard page";
        passed += !a.fault;
        if (a.fault) {
            printf("FAILED %s on %s: %s\n  problem: ", a.record->name, a.subject, a.fault);
            platform_print_problem(&a.record->desc);
        }
    }
    printf("passed %ld of %ld recorded problems, in %ld runs\n", passed, (long)record_count,
           a.runs);
    return passed == record_count ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Runs every recorded problem on every instruction set, and on every kernel that applies to it.
 * Like the kernel runner, it needs only platform.h and printf(). */
#include "platform.h"
#include "records.h"
#include "reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GARBAGE = 0xA5 };

static void *garbage_buffer(int region, size_t bytes) {
    return memset(region_end(region, bytes), GARBAGE, bytes);
}

static nnpool_buffers prepare(const record *r, const reference_problem *problem,
                              size_t workspace_bytes) {
    unsigned char *input = garbage_buffer(REGION_INPUT, problem->input.bytes);
    for (size_t at = 0; at < problem->input.bytes; at += r->input.bytes)
        memcpy(input + at, r->input.elements, r->input.bytes);
    return (nnpool_buffers){
        .struct_size = sizeof(nnpool_buffers),
        .input = input,
        .input_bytes = problem->input.bytes,
        .output = garbage_buffer(REGION_OUTPUT, r->output.bytes),
        .output_bytes = r->output.bytes,
        .workspace = garbage_buffer(REGION_WORKSPACE, workspace_bytes),
        .workspace_bytes = workspace_bytes,
        .indices = garbage_buffer(REGION_INDICES, r->indices.bytes),
        .indices_bytes = r->indices.bytes,
    };
}

/* ---- Each of these returns NULL, or what is wrong ---- */

/* A float average may round otherwise than the recording, so the contract's bound judges it. */
static const char *compare(const record *r, const reference_problem *problem,
                           const nnpool_buffers *buffers) {
    int32_t dtype = r->desc.dtype;
    reference_mismatch mismatch;
    if (reference_is_float(dtype) && r->desc.op == NNPOOL_AVG) {
        bool allowed = reference_check(problem, buffers->input, r->output.elements, &mismatch) &&
                       reference_check(problem, buffers->input, buffers->output, &mismatch);
        return allowed ? NULL : "an average is beyond the bound";
    }
    for (int64_t i = 0; i < problem->output.elements; i++) {
        double expected = reference_load(dtype, r->output.elements, i);
        double actual = reference_load(dtype, buffers->output, i);
        if (isnan(expected) ? !isnan(actual) : actual != expected)
            return "an output is wrong";
    }
    if (r->indices.bytes && memcmp(buffers->indices, r->indices.elements, r->indices.bytes) != 0)
        return "an index is wrong";
    return NULL;
}

static const char *try_reference(const record *r, const reference_problem *problem) {
    nnpool_buffers buffers = prepare(r, problem, 0);
    reference_pool(problem, buffers.input, buffers.output);
    if (r->indices.bytes)
        reference_indices(problem, buffers.input, buffers.indices);
    return compare(r, problem, &buffers);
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
    nnpool_buffers buffers = prepare(r, problem, nnpool_plan_workspace(&plan));
    ++*runs;
    return nnpool_run(&plan, &buffers, &error) == NNPOOL_OK ? compare(r, problem, &buffers)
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
    int32_t previous_isa = 0;
    for (int32_t i = 0; !a->fault && nnpool_kernel_name(i, &isa); i++) {
        if (!nnpool_isa_available(isa))
            continue;
        a->subject = nnpool_kernel_name(i, NULL);
        a->fault =
            try_library(a->record, &problem, (nnpool_options){.kernel = a->subject}, &a->runs);
        if (a->fault || isa == previous_isa)
            continue;
        previous_isa = isa;
        a->subject = "a plan's own choice of kernel";
        a->fault = try_library(a->record, &problem, (nnpool_options){.isa = isa}, &a->runs);
    }
}

int main(void) {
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

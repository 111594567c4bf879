#include "replay.h"

#include "platform.h"

#include <math.h>
#include <string.h>

enum { GARBAGE = 0xA5 };

static void *garbage_buffer(int region, size_t bytes) {
    return memset(region_end(region, bytes), GARBAGE, bytes);
}

nnpool_buffers replay_buffers(const record *r, const reference_problem *problem,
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

/* A float average may round otherwise than the recording, so the contract's bound judges it. */
const char *replay_fault(const record *r, const reference_problem *problem,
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

#include "support.h"

#include "platform.h"

#include <stdlib.h>
#include <string.h>

nnpool_desc image(int32_t dtype, int32_t layout, int64_t channels, int64_t height, int64_t width) {
    nnpool_desc desc = {
        .struct_size = sizeof desc, .op = NNPOOL_MAX, .dtype = dtype, .layout = layout, .rank = 4};
    const int64_t last[] = {1, height, width, channels};
    const int64_t first[] = {1, channels, height, width};
    memcpy(desc.shape, layout == NNPOOL_NHWC ? last : first, sizeof last);
    return desc;
}

nnpool_desc with_window(nnpool_desc desc, int32_t window, int32_t stride) {
    for (int i = 0; i < desc.rank - 2; i++) {
        desc.window[i] = window;
        desc.stride[i] = stride;
        desc.pad_before[i] = desc.pad_after[i] = (window - 1) / 2;
    }
    return desc;
}

nnpool_plan plan_for(const nnpool_desc *desc, const nnpool_options *options) {
    nnpool_plan plan;
    nnpool_error error;
    if (nnpool_plan_init(&plan, desc, options, &error) != NNPOOL_OK) {
        platform_print_problem(desc);
        fail_msg("refused: %s: %s", error.field, error.reason);
    }
    return plan;
}

bool plan_on_next_kernel(const nnpool_desc *desc, int32_t *index, nnpool_plan *plan) {
    bool first_call = *index == 0;
    while (nnpool_kernel_name(*index, NULL)) {
        nnpool_options options = {.struct_size = sizeof options,
                                  .kernel = nnpool_kernel_name((*index)++, NULL)};
        nnpool_status status = nnpool_plan_init(plan, desc, &options, NULL);
        if (status == NNPOOL_OK)
            return true;
        assert_int_equal(status, NNPOOL_UNSUPPORTED);
    }
    assert_false(first_call);
    return false;
}

static void *allocate(size_t bytes) {
    if (bytes == 0)
        return NULL;
    void *memory = malloc(bytes);
    if (!memory)
        abort();
    return memset(memory, UNTOUCHED, bytes);
}

job job_new(const nnpool_desc *desc) {
    job work = {.buffers = {.struct_size = sizeof work.buffers}};
    assert_null(reference_resolve(desc, &work.problem));
    work.buffers.input_bytes = work.problem.input.bytes;
    work.buffers.input = work.input = allocate(work.buffers.input_bytes);
    work.buffers.output_bytes = work.problem.output.bytes;
    work.buffers.output = allocate(work.buffers.output_bytes);
    rng random = {1};
    for (size_t i = 0; i < work.problem.input.bytes / work.problem.element_bytes; i++) {
        double code = reference_lowest(desc->dtype) + between(&random, 0, UINT8_MAX);
        double value = desc->dtype == NNPOOL_F32 ? random_fraction(&random) : code;
        reference_store(desc->dtype, work.input, (int64_t)i, value);
    }
    return work;
}

void job_free(job *work) {
    free(work->input);
    free(work->buffers.output);
    free(work->buffers.workspace);
}

void job_prepare(job *work, const nnpool_plan *plan, int32_t parts) {
    memset(work->buffers.output, UNTOUCHED, work->buffers.output_bytes);
    free(work->buffers.workspace);
    work->buffers.workspace_bytes = nnpool_plan_workspace(plan) * (size_t)parts;
    work->buffers.workspace = allocate(work->buffers.workspace_bytes);
}

void job_run(job *work, const nnpool_plan *plan) {
    job_prepare(work, plan, 1);
    assert_int_equal(nnpool_run(plan, &work->buffers, NULL), NNPOOL_OK);
}

void assert_output_right(const job *work, const nnpool_plan *plan) {
    reference_mismatch mismatch;
    if (reference_check(&work->problem, work->input, work->buffers.output, &mismatch))
        return;
    platform_print_problem(&work->problem.desc);
    fail_msg("%s: output %lld is %.9g, not %.9g", nnpool_plan_kernel(plan),
             (long long)mismatch.offset, mismatch.actual, mismatch.expected);
}

void assert_untouched(const void *buffer, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        assert_int_equal(((const unsigned char *)buffer)[i], UNTOUCHED);
}

/* Running tasks on an OpenCL device. Only the model's inputs and outputs cross to the host. */
#include "graph/compiled.h"
#include "graph/memory.h"
#include "opencl/host.h"

/* OpenCL copies a rectangle within one buffer only if the pitches are equal, so such a copy goes by
 * way of the workspace. */
static bool copies_within_a_buffer(const struct task *task) {
    return task->is_copy && task->places[SOURCE].buffer == task->places[TARGET].buffer;
}

static nnpool_status prepare(nnpool_compiled *compiled, nnpool_graph_error *error) {
    for (size_t i = 0; i < compiled->buffer_count; i++)
        if (compiled->buffers[i].bytes > compiled->opencl->info.buffer_limit)
            return GRAPH_FAIL(NNPOOL_UNSUPPORTED, NOBODY, compiled->buffers[i].operand,
                              "the %s is over the device's limit for one buffer",
                              i == ARENA ? "arena" : "tensor");
    nnpool_opencl_plan **plans = compiled->plans =
        graph_allocate(compiled->task_count, sizeof(nnpool_opencl_plan *));
    if (!plans)
        return GRAPH_NO_MEMORY();
    for (size_t i = 0; i < compiled->task_count; i++) {
        const struct task *task = &compiled->tasks[i];
        nnpool_error cause;
        if (!task->is_copy && nnpool_opencl_plan_create(&plans[i], compiled->opencl, &task->desc,
                                                        NULL, &cause) != NNPOOL_OK)
            return graph_pass_on(error, task->operation, NOBODY, &cause);
        const size_t workspace = copies_within_a_buffer(task)
                                     ? task->copy.rows * task->copy.row_bytes
                                     : nnpool_opencl_plan_workspace(plans[i]);
        if (workspace > compiled->workspace_bytes)
            compiled->workspace_bytes = workspace;
    }
    return NNPOOL_OK;
}

static void release(nnpool_compiled *compiled) {
    nnpool_opencl_plan **plans = compiled->plans;
    for (size_t i = 0; plans && i < compiled->task_count; i++)
        nnpool_opencl_plan_destroy(plans[i]);
    free(compiled->plans);
}

static nnpool_status create_buffer(cl_mem *memory, const nnpool_opencl *opencl,
                                   struct buffer buffer, nnpool_error *error) {
    const cl_mem_flags flags =
        buffer.constant ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    cl_int code = CL_SUCCESS;
    if (buffer.bytes)
        *memory =
            clCreateBuffer(opencl->context, flags, buffer.bytes, (void *)buffer.constant, &code);
    return checked("clCreateBuffer", code, error);
}

/* The workspace follows the run's buffers. */
static nnpool_status open_execution(nnpool_execution *execution, nnpool_graph_error *error) {
    const nnpool_compiled *compiled = execution->compiled;
    const size_t count = compiled->buffer_count;
    cl_mem *buffers = execution->buffers = graph_allocate(count + 1, sizeof(cl_mem));
    if (!buffers)
        return GRAPH_NO_MEMORY();
    const struct buffer workspace = {NOBODY, compiled->workspace_bytes, NULL};
    for (size_t i = 0; i <= count; i++) {
        const struct buffer buffer = i < count ? compiled->buffers[i] : workspace;
        nnpool_error cause;
        if (create_buffer(&buffers[i], compiled->opencl, buffer, &cause) != NNPOOL_OK)
            return graph_pass_on(error, NOBODY, buffer.operand, &cause);
    }
    execution->workspace = buffers[count];
    return NNPOOL_OK;
}

static void close_execution(nnpool_execution *execution) {
    cl_mem *buffers = execution->buffers;
    for (size_t i = 0; buffers && i <= execution->compiled->buffer_count; i++)
        if (buffers[i])
            clReleaseMemObject(buffers[i]);
    free(execution->buffers);
}

static nnpool_status enqueue_rectangle(cl_command_queue queue, nnpool_opencl_buffer source,
                                       nnpool_opencl_buffer target, struct rectangle copy,
                                       nnpool_error *error) {
    const size_t from[3] = {source.offset % copy.source_pitch, source.offset / copy.source_pitch};
    const size_t to[3] = {target.offset % copy.target_pitch, target.offset / copy.target_pitch};
    const size_t region[3] = {copy.row_bytes, copy.rows, 1};
    return CHECKED(clEnqueueCopyBufferRect, queue, source.memory, target.memory, from, to, region,
                   copy.source_pitch, 0, copy.target_pitch, 0, 0, NULL, NULL);
}

static nnpool_status enqueue_task(const nnpool_execution *execution, size_t index,
                                  nnpool_error *error) {
    const nnpool_compiled *compiled = execution->compiled;
    const struct task *task = &compiled->tasks[index];
    const cl_mem *buffers = execution->buffers;
    nnpool_opencl_buffer at[PLACES] = {{0}};
    for (int i = 0; i < PLACES; i++)
        if (task->places[i].host != NOBODY)
            at[i] = (nnpool_opencl_buffer){buffers[task->places[i].buffer], task->places[i].offset};
    const nnpool_opencl_buffer workspace = {execution->workspace, 0};
    cl_command_queue queue = compiled->opencl->queue;
    if (!task->is_copy) {
        nnpool_opencl_plan *const *plans = compiled->plans;
        const nnpool_opencl_call call = {.queue = queue,
                                         .input = at[SOURCE],
                                         .output = at[TARGET],
                                         .indices = at[INDEX_TENSOR],
                                         .workspace = workspace};
        return nnpool_opencl_enqueue_unchecked(plans[index], &call, error);
    }
    if (!copies_within_a_buffer(task))
        return enqueue_rectangle(queue, at[SOURCE], at[TARGET], task->copy, error);
    struct rectangle out = task->copy;
    struct rectangle back = task->copy;
    out.target_pitch = back.source_pitch = task->copy.row_bytes;
    TRY(enqueue_rectangle(queue, at[SOURCE], workspace, out, error));
    return enqueue_rectangle(queue, workspace, at[TARGET], back, error);
}

/* Leaves the operation that was enqueued last in `operation`. The queue is in order. */
static nnpool_status enqueue_run(const nnpool_execution *execution, const nnpool_input *inputs,
                                 const nnpool_output *outputs, int64_t *operation,
                                 nnpool_error *error) {
    const nnpool_compiled *compiled = execution->compiled;
    const cl_mem *buffers = execution->buffers;
    cl_command_queue queue = compiled->opencl->queue;
    const size_t first = first_output(compiled->model);
    for (size_t i = FIRST_INPUT; i < first; i++)
        if (buffers[i])
            TRY(CHECKED(clEnqueueWriteBuffer, queue, buffers[i], CL_FALSE, 0,
                        compiled->buffers[i].bytes, inputs[i - FIRST_INPUT].data, 0, NULL, NULL));
    for (size_t i = 0; i < compiled->task_count; i++) {
        *operation = compiled->tasks[i].operation;
        TRY(enqueue_task(execution, i, error));
    }
    *operation = NOBODY;
    for (size_t i = first; i < first + compiled->model->outputs.count; i++)
        if (buffers[i])
            TRY(CHECKED(clEnqueueReadBuffer, queue, buffers[i], CL_TRUE, 0,
                        compiled->buffers[i].bytes, outputs[i - first].data, 0, NULL, NULL));
    return NNPOOL_OK;
}

static nnpool_status run(nnpool_execution *execution, const nnpool_input *inputs,
                         const nnpool_output *outputs, nnpool_graph_error *error) {
    nnpool_error cause;
    int64_t operation = NOBODY;
    nnpool_status status = enqueue_run(execution, inputs, outputs, &operation, &cause);
    /* Even after a failure, the device must be done with the caller's inputs. */
    const cl_int code = clFinish(execution->compiled->opencl->queue);
    if (status == NNPOOL_OK)
        status = checked("clFinish", code, &cause);
    return status == NNPOOL_OK ? status : graph_pass_on(error, operation, NOBODY, &cause);
}

const struct back_end nnpool_graph_on_opencl = {prepare, release, open_execution, close_execution,
                                                run};

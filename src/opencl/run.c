/* Running a plan on host memory: copy in, enqueue, wait, copy out. */
#include <string.h>

#include "base/structs.h"
#include "opencl/host.h"
#include "plan/run.h"

static nnpool_status check_buffer(const void *data, size_t bytes, size_t needed, const char *field,
                                  const char *size_field, nnpool_error *error) {
    if (needed && !data)
        return INVALID(field, "is NULL");
    return bytes < needed ? INVALID(size_field, "the buffer is too short") : NNPOOL_OK;
}

/* The input is copied before anything is written, so it may overlap the others. */
static nnpool_status check_buffers(const size_t *needed, const nnpool_buffers *b,
                                   nnpool_error *error) {
    if (b->reserved)
        return INVALID("reserved", "must be zero");
    TRY(check_buffer(b->input, b->input_bytes, needed[INPUT], "input", "input_bytes", error));
    TRY(check_buffer(b->output, b->output_bytes, needed[OUTPUT], "output", "output_bytes", error));
    TRY(check_buffer(b->indices, b->indices_bytes, needed[INDICES], "indices", "indices_bytes",
                     error));
    if (bytes_overlap(b->indices, needed[INDICES], b->output, needed[OUTPUT]))
        return INVALID("indices", "overlap another buffer");
    return NNPOOL_OK;
}

static nnpool_status allocate_copies(nnpool_opencl_plan *plan, nnpool_error *error) {
    for (int i = 0; i < TENSORS; i++) {
        if (!plan->bytes[i] || plan->copies[i])
            continue;
        cl_int code = CL_SUCCESS;
        plan->copies[i] =
            clCreateBuffer(plan->opencl->context, CL_MEM_READ_WRITE, plan->bytes[i], NULL, &code);
        TRY(checked("clCreateBuffer", code, error));
    }
    return NNPOOL_OK;
}

static nnpool_status await(cl_event first, cl_event last, uint64_t *nanoseconds,
                           nnpool_error *error) {
    cl_ulong start = 0;
    cl_ulong end = 0;
    TRY(CHECKED(clWaitForEvents, 1, &last));
    TRY(QUERY(clGetEventProfilingInfo, first, CL_PROFILING_COMMAND_START, start));
    TRY(QUERY(clGetEventProfilingInfo, last, CL_PROFILING_COMMAND_END, end));
    *nanoseconds = end - start;
    return NNPOOL_OK;
}

static nnpool_status pool_copies(nnpool_opencl_plan *plan, uint64_t *nanoseconds,
                                 nnpool_error *error) {
    cl_event first = NULL;
    cl_event last = NULL;
    const nnpool_opencl_call call = {.struct_size = sizeof call,
                                     .queue = plan->opencl->queue,
                                     .input = {plan->copies[INPUT], 0},
                                     .output = {plan->copies[OUTPUT], 0},
                                     .indices = {plan->copies[INDICES], 0},
                                     .workspace = {plan->copies[WORKSPACE], 0},
                                     .event = &last,
                                     .first_event = &first};
    TRY(nnpool_opencl_enqueue(plan, &call, error));
    const nnpool_status status = await(first, last, nanoseconds, error);
    clReleaseEvent(first);
    clReleaseEvent(last);
    return status;
}

/* Copies run by run, so that the gaps of a strided output are never touched. */
static void copy_output(char *to, const char *from, const struct problem *p) {
    struct loop loops[2 + AXES] = {p->batch, p->planes};
    for (int i = 0; i < AXES; i++)
        loops[2 + i] = (struct loop){.count = p->axis[i].out, .out_step = p->axis[i].out_step};
    int outer = 2 + AXES;
    ptrdiff_t run = p->pixel_bytes;
    while (outer && (loops[outer - 1].count == 1 || loops[outer - 1].out_step == run))
        run *= loops[--outer].count;
    ptrdiff_t at[2 + AXES] = {0};
    ptrdiff_t offset = 0;
    for (;;) {
        memcpy(to + offset, from + offset, (size_t)run);
        int i = outer - 1;
        for (; i >= 0 && ++at[i] == loops[i].count; i--) {
            offset -= (at[i] - 1) * loops[i].out_step;
            at[i] = 0;
        }
        if (i < 0)
            return;
        offset += loops[i].out_step;
    }
}

/* Both results are mapped before either is copied, so that a failure writes nothing. */
static nnpool_status fetch_results(const nnpool_opencl_plan *plan, const nnpool_buffers *buffers,
                                   nnpool_error *error) {
    cl_command_queue queue = plan->opencl->queue;
    void *mapped[TENSORS] = {NULL};
    cl_int code = CL_SUCCESS;
    for (int i = OUTPUT; i <= INDICES && plan->bytes[i] && code == CL_SUCCESS; i++)
        mapped[i] = clEnqueueMapBuffer(queue, plan->copies[i], CL_TRUE, CL_MAP_READ, 0,
                                       plan->bytes[i], 0, NULL, NULL, &code);
    if (code == CL_SUCCESS && mapped[OUTPUT])
        copy_output(buffers->output, mapped[OUTPUT], &plan->problem);
    if (code == CL_SUCCESS && mapped[INDICES])
        memcpy(buffers->indices, mapped[INDICES], plan->bytes[INDICES]);
    for (int i = OUTPUT; i <= INDICES && mapped[i]; i++)
        clEnqueueUnmapMemObject(queue, plan->copies[i], mapped[i], 0, NULL, NULL);
    clFinish(queue);
    return checked("clEnqueueMapBuffer", code, error);
}

static nnpool_status round_trip(nnpool_opencl_plan *plan, const nnpool_buffers *buffers,
                                uint64_t *nanoseconds, nnpool_error *error) {
    if (!plan->launch.passes)
        return NNPOOL_OK;
    TRY(allocate_copies(plan, error));
    TRY(CHECKED(clEnqueueWriteBuffer, plan->opencl->queue, plan->copies[INPUT], CL_TRUE, 0,
                plan->bytes[INPUT], buffers->input, 0, NULL, NULL));
    TRY(pool_copies(plan, nanoseconds, error));
    return fetch_results(plan, buffers, error);
}

nnpool_status nnpool_opencl_run(nnpool_opencl_plan *plan, const nnpool_buffers *buffers,
                                uint64_t *nanoseconds, nnpool_error *error) {
    if (!plan)
        return INVALID("plan", "is NULL");
    if (!plan->opencl->queue)
        return INVALID("plan", "is of an attached device, which has no queue");
    if (!buffers)
        return INVALID("buffers", "is NULL");
    nnpool_buffers ours;
    TRY(nnpool_adopt_struct(&ours, sizeof ours, buffers, error));
    TRY(check_buffers(plan->bytes, &ours, error));
    uint64_t elapsed = 0;
    pthread_mutex_lock(&plan->copying);
    const nnpool_status status = round_trip(plan, &ours, &elapsed, error);
    pthread_mutex_unlock(&plan->copying);
    if (status == NNPOOL_OK && nanoseconds)
        *nanoseconds = elapsed;
    return status;
}

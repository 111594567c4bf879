/* Checking a call on the caller's queue and buffers, and enqueuing its passes. */
#include "base/structs.h"
#include "opencl/host.h"

static const struct role {
    const char *field;
    cl_mem_flags forbidden;
} roles[TENSORS] = {
    [INPUT] = {"input", CL_MEM_WRITE_ONLY},
    [OUTPUT] = {"output", CL_MEM_READ_ONLY},
    [INDICES] = {"indices", CL_MEM_READ_ONLY},
    [WORKSPACE] = {"workspace", CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY},
};

/* Where a tensor lies: within a buffer that is no sub-buffer, or with no `root`, in host memory. */
struct extent {
    cl_mem root;
    uintptr_t start;
    size_t bytes;
};

static bool overlap(struct extent a, struct extent b) {
    return a.bytes && b.bytes && a.root == b.root &&
           (a.start - b.start < b.bytes || b.start - a.start < a.bytes);
}

static nnpool_status locate(struct extent *extent, nnpool_opencl_buffer buffer, cl_mem_flags flags,
                            nnpool_error *error) {
    cl_mem parent = NULL;
    size_t origin = 0;
    void *host = NULL;
    TRY(QUERY(clGetMemObjectInfo, buffer.memory, CL_MEM_ASSOCIATED_MEMOBJECT, parent));
    TRY(QUERY(clGetMemObjectInfo, buffer.memory, CL_MEM_OFFSET, origin));
    extent->root = parent ? parent : buffer.memory;
    extent->start = origin + buffer.offset;
    if (flags & CL_MEM_USE_HOST_PTR) {
        TRY(QUERY(clGetMemObjectInfo, extent->root, CL_MEM_HOST_PTR, host));
        extent->root = NULL;
        extent->start += (uintptr_t)host;
    }
    return NNPOOL_OK;
}

static size_t alignment_of(const nnpool_opencl_plan *plan, int tensor) {
    switch (tensor) {
    case INDICES: return sizeof(cl_long);
    case WORKSPACE: return sizeof(cl_int);
    default: return (size_t)dtype_bytes(plan->problem.dtype);
    }
}

static nnpool_status check_buffer(struct extent *extent, const nnpool_opencl_plan *plan, int tensor,
                                  nnpool_opencl_buffer buffer, nnpool_error *error) {
    const char *field = roles[tensor].field;
    cl_mem_object_type type = 0;
    cl_context context = NULL;
    cl_mem_flags flags = 0;
    size_t size = 0;
    if (!buffer.memory)
        return INVALID(field, "is NULL");
    if (QUERY(clGetMemObjectInfo, buffer.memory, CL_MEM_TYPE, type) != NNPOOL_OK ||
        type != CL_MEM_OBJECT_BUFFER)
        return INVALID(field, "is not an OpenCL buffer");
    TRY(QUERY(clGetMemObjectInfo, buffer.memory, CL_MEM_CONTEXT, context));
    TRY(QUERY(clGetMemObjectInfo, buffer.memory, CL_MEM_FLAGS, flags));
    TRY(QUERY(clGetMemObjectInfo, buffer.memory, CL_MEM_SIZE, size));
    if (context != plan->opencl->context)
        return INVALID(field, "belongs to another context");
    if (flags & roles[tensor].forbidden)
        return INVALID(field, flags & CL_MEM_READ_ONLY ? "is read-only" : "is write-only");
    extent->bytes = plan->bytes[tensor];
    if (buffer.offset > size || size - buffer.offset < extent->bytes)
        return INVALID(field, "the buffer is too short");
    TRY(locate(extent, buffer, flags, error));
    if ((extent->start | buffer.offset) % alignment_of(plan, tensor))
        return INVALID(field, "is not aligned to its element");
    return NNPOOL_OK;
}

/* Also clears the buffers that the plan does not need, which may hold anything. */
static nnpool_status check_buffers(const nnpool_opencl_plan *plan, nnpool_opencl_buffer *buffers,
                                   nnpool_error *error) {
    struct extent extents[TENSORS] = {{0}};
    for (int i = 0; i < TENSORS; i++) {
        if (plan->bytes[i])
            TRY(check_buffer(&extents[i], plan, i, buffers[i], error));
        else
            buffers[i] = (nnpool_opencl_buffer){0};
        for (int j = 0; j < i; j++)
            if (overlap(extents[i], extents[j]))
                return INVALID(roles[i].field, "overlaps another tensor");
    }
    return NNPOOL_OK;
}

static nnpool_status check_queue(const nnpool_opencl *opencl, cl_command_queue queue,
                                 nnpool_error *error) {
    cl_context context = NULL;
    cl_device_id device = NULL;
    if (!queue || QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, context) != NNPOOL_OK)
        return INVALID("queue", "is not an OpenCL queue");
    TRY(QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, device));
    if (context != opencl->context)
        return INVALID("queue", "belongs to another context");
    return device == opencl->device ? NNPOOL_OK : INVALID("queue", "belongs to another device");
}

static nnpool_status check_wait_list(const nnpool_opencl *opencl, const nnpool_opencl_call *call,
                                     nnpool_error *error) {
    if (call->wait_count && !call->wait_list)
        return INVALID("wait_list", "is NULL");
    for (uint32_t i = 0; i < call->wait_count; i++) {
        cl_event event = call->wait_list[i];
        cl_context context = NULL;
        if (!event || QUERY(clGetEventInfo, event, CL_EVENT_CONTEXT, context) != NNPOOL_OK)
            return INVALID_AT("wait_list", (int)i, "is not an OpenCL event");
        if (context != opencl->context)
            return INVALID_AT("wait_list", (int)i, "belongs to another context");
    }
    return NNPOOL_OK;
}

static nnpool_status set_arguments(cl_kernel kernel, const nnpool_opencl_buffer *buffers,
                                   const struct params *params, nnpool_error *error) {
    cl_uint argument = 0;
    for (int i = 0; i < TENSORS; i++) {
        const cl_ulong offset = buffers[i].offset;
        TRY(CHECKED(clSetKernelArg, kernel, argument++, sizeof(cl_mem), &buffers[i].memory));
        TRY(CHECKED(clSetKernelArg, kernel, argument++, sizeof offset, &offset));
    }
    return CHECKED(clSetKernelArg, kernel, argument, sizeof *params, params);
}

/* Leaves an event for each command, even on failure. They order an out-of-order queue. */
static nnpool_status enqueue_passes(const nnpool_opencl_plan *plan, const nnpool_opencl_call *call,
                                    const nnpool_opencl_buffer *buffers, cl_event *events,
                                    nnpool_error *error) {
    const struct launch *launch = &plan->launch;
    cl_uint waits = call->wait_count;
    const cl_event *wait_list = waits ? call->wait_list : NULL;
    if (!launch->passes)
        return CHECKED(clEnqueueMarkerWithWaitList, call->queue, waits, wait_list, &events[0]);
    for (int i = 0; i < launch->passes; i++) {
        const struct pass *pass = &launch->pass[i];
        TRY(set_arguments(plan->kernels[i], buffers, &launch->params, error));
        TRY(CHECKED(clEnqueueNDRangeKernel, call->queue, plan->kernels[i], 1, NULL, &pass->items,
                    &pass->group, waits, wait_list, &events[i]));
        waits = 1;
        wait_list = &events[i];
    }
    return NNPOOL_OK;
}

static void share_event(cl_event *target, cl_event event) {
    if (target) {
        clRetainEvent(event);
        *target = event;
    }
}

static nnpool_status enqueue(nnpool_opencl_plan *plan, const nnpool_opencl_call *call,
                             const nnpool_opencl_buffer *buffers, nnpool_error *error) {
    cl_event events[MAX_PASSES] = {NULL};
    pthread_mutex_lock(&plan->enqueuing);
    const nnpool_status status = enqueue_passes(plan, call, buffers, events, error);
    pthread_mutex_unlock(&plan->enqueuing);
    if (status == NNPOOL_OK) {
        share_event(call->first_event, events[0]);
        share_event(call->event, events[plan->launch.passes ? plan->launch.passes - 1 : 0]);
    }
    for (int i = 0; i < MAX_PASSES && events[i]; i++)
        clReleaseEvent(events[i]);
    return status;
}

nnpool_status nnpool_opencl_enqueue_unchecked(nnpool_opencl_plan *plan,
                                              const nnpool_opencl_call *call, nnpool_error *error) {
    const nnpool_opencl_buffer buffers[TENSORS] = {call->input, call->output, call->indices,
                                                   call->workspace};
    return enqueue(plan, call, buffers, error);
}

nnpool_status nnpool_opencl_enqueue(nnpool_opencl_plan *plan, const nnpool_opencl_call *call,
                                    nnpool_error *error) {
    if (!plan)
        return INVALID("plan", "is NULL");
    if (!call)
        return INVALID("call", "is NULL");
    nnpool_opencl_call ours;
    TRY(nnpool_adopt_struct(&ours, sizeof ours, call, error));
    nnpool_opencl_buffer buffers[TENSORS] = {ours.input, ours.output, ours.indices, ours.workspace};
    TRY(check_queue(plan->opencl, ours.queue, error));
    TRY(check_wait_list(plan->opencl, &ours, error));
    TRY(check_buffers(plan, buffers, error));
    return enqueue(plan, &ours, buffers, error);
}

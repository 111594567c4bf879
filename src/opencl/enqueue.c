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

/* A call whose tensors have been checked. */
struct checked_call {
    const nnpool_opencl_call *call;
    nnpool_opencl_buffer buffers[TENSORS];
    /* Has every low bit that is set in a tensor's address on the device. */
    uintptr_t address_bits[TENSORS];
    bool is_out_of_order;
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
static nnpool_status check_buffers(const nnpool_opencl_plan *plan, struct checked_call *c,
                                   nnpool_error *error) {
    nnpool_opencl_buffer *buffers = c->buffers;
    struct extent extents[TENSORS] = {{0}};
    for (int i = 0; i < TENSORS; i++) {
        if (plan->bytes[i])
            TRY(check_buffer(&extents[i], plan, i, buffers[i], error));
        else
            buffers[i] = (nnpool_opencl_buffer){0};
        c->address_bits[i] = extents[i].start;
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

/* All are found before anything is enqueued, so that a failed build leaves the queue alone. */
static nnpool_status find_kernels(struct built_kernel *kernels, nnpool_opencl_plan *plan,
                                  const struct checked_call *c, nnpool_error *error) {
    for (int i = 0; i < plan->launch.passes; i++) {
        const struct pass *pass = &plan->launch.pass[i];
        const int dtype = plan->problem.dtype;
        const bool is_misaligned = c->address_bits[INPUT] % needed_alignment(pass, INPUT, dtype) ||
                                   c->address_bits[OUTPUT] % needed_alignment(pass, OUTPUT, dtype);
        if (is_misaligned && !plan->misaligned_kernels[i].kernel)
            TRY(nnpool_opencl_make_kernel(&plan->misaligned_kernels[i], plan, i, true, error));
        kernels[i] = is_misaligned ? plan->misaligned_kernels[i] : plan->kernels[i];
    }
    return NNPOOL_OK;
}

static nnpool_status set_arguments(cl_kernel kernel, const nnpool_opencl_buffer *buffers,
                                   struct params params, nnpool_error *error) {
    for (cl_uint i = 0; i < TENSORS; i++) {
        params.buffer_offset[i] = wide_of((int64_t)buffers[i].offset);
        TRY(CHECKED(clSetKernelArg, kernel, i, sizeof(cl_mem), &buffers[i].memory));
    }
    return CHECKED(clSetKernelArg, kernel, TENSORS, sizeof params, &params);
}

/* The events that it makes stay in `events`, even on failure. An event costs time on a GPU, so a
 * command gets one only if the caller wants it, or to order an out-of-order queue. */
static nnpool_status enqueue_passes(nnpool_opencl_plan *plan, const struct checked_call *c,
                                    cl_event *events, nnpool_error *error) {
    const nnpool_opencl_call *call = c->call;
    const struct launch *launch = &plan->launch;
    cl_uint waits = call->wait_count;
    const cl_event *wait_list = waits ? call->wait_list : NULL;
    if (!launch->passes)
        return CHECKED(clEnqueueMarkerWithWaitList, call->queue, waits, wait_list, &events[0]);
    struct built_kernel kernels[MAX_PASSES] = {{0}};
    TRY(find_kernels(kernels, plan, c, error));
    for (int i = 0; i < launch->passes; i++) {
        struct pass pass = launch->pass[i];
        nnpool_launch_fit_group(&pass, kernels[i].group_limit);
        const bool has_event = c->is_out_of_order || (i == 0 && call->first_event) ||
                               (i == launch->passes - 1 && call->event);
        TRY(set_arguments(kernels[i].kernel, c->buffers, pass.params, error));
        TRY(CHECKED(clEnqueueNDRangeKernel, call->queue, kernels[i].kernel, 1, NULL, &pass.items,
                    &pass.group, waits, wait_list, has_event ? &events[i] : NULL));
        waits = c->is_out_of_order;
        wait_list = waits ? &events[i] : NULL;
    }
    return NNPOOL_OK;
}

static void share_event(cl_event *target, cl_event event) {
    if (target) {
        clRetainEvent(event);
        *target = event;
    }
}

static nnpool_status enqueue(nnpool_opencl_plan *plan, struct checked_call *c,
                             nnpool_error *error) {
    cl_command_queue_properties properties = 0;
    TRY(QUERY(clGetCommandQueueInfo, c->call->queue, CL_QUEUE_PROPERTIES, properties));
    c->is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    for (int i = 0; i < TENSORS; i++)
        c->address_bits[i] |= c->buffers[i].offset;

    cl_event events[MAX_PASSES] = {NULL};
    pthread_mutex_lock(&plan->enqueuing);
    const nnpool_status status = enqueue_passes(plan, c, events, error);
    pthread_mutex_unlock(&plan->enqueuing);
    if (status == NNPOOL_OK) {
        share_event(c->call->first_event, events[0]);
        share_event(c->call->event, events[plan->launch.passes ? plan->launch.passes - 1 : 0]);
    }
    for (int i = 0; i < MAX_PASSES; i++)
        if (events[i])
            clReleaseEvent(events[i]);
    return status;
}

static struct checked_call tensors_of(const nnpool_opencl_call *call) {
    return (struct checked_call){
        .call = call, .buffers = {call->input, call->output, call->indices, call->workspace}};
}

nnpool_status nnpool_opencl_enqueue_unchecked(nnpool_opencl_plan *plan,
                                              const nnpool_opencl_call *call, nnpool_error *error) {
    struct checked_call c = tensors_of(call);
    return enqueue(plan, &c, error);
}

nnpool_status nnpool_opencl_enqueue(nnpool_opencl_plan *plan, const nnpool_opencl_call *call,
                                    nnpool_error *error) {
    if (!plan)
        return INVALID("plan", "is NULL");
    if (!call)
        return INVALID("call", "is NULL");
    nnpool_opencl_call ours;
    TRY(nnpool_adopt_struct(&ours, sizeof ours, call, error));
    struct checked_call c = tensors_of(&ours);
    TRY(check_queue(plan->opencl, ours.queue, error));
    TRY(check_wait_list(plan->opencl, &ours, error));
    TRY(check_buffers(plan, &c, error));
    return enqueue(plan, &c, error);
}

/* Checking a call's buffers, and handing its parts to the kernel. */
#include "plan/run.h"
#include "base/structs.h"

#include "base/error.h"
#include "base/float_modes.h"
#include "cpu/detect.h"
#include "plan/parts.h"
#include "plan/plan.h"
#include "plan/tail.h"
#include "problem/indices.h"

/* What nnpool_pool() lends its kernel. Firmware's stack has nothing to spare. */
enum { STACK_WORKSPACE = NNPOOL_HOSTED ? 32 * 1024 : 0 };

struct call {
    const struct plan *plan;
    nnpool_buffers buffers;
    int32_t parts;
};

#define CHECK_BUFFER(name, needed, alignment)                                                      \
    check_buffer(b->name, b->name##_bytes, needed, alignment, #name, #name "_bytes", error)

ALWAYS_INLINE nnpool_status check_buffer(const void *data, size_t bytes, size_t needed,
                                         size_t alignment, const char *field,
                                         const char *size_field, nnpool_error *error) {
    if (!needed)
        return NNPOOL_OK;
    if (!data)
        return INVALID(field, "is NULL");
    if (bytes < needed)
        return INVALID(size_field, "the buffer is too short");
    if ((uintptr_t)data & (alignment - 1))
        return INVALID(field, "is not aligned to its element");
    return NNPOOL_OK;
}

ALWAYS_INLINE nnpool_status check_buffers(const struct plan *plan, const nnpool_buffers *b,
                                          int32_t workspaces, nnpool_error *error) {
    const size_t element = plan->misaligned_bits + 1U;
    const size_t in = (size_t)plan->problem.in_bytes;
    const size_t out = (size_t)plan->problem.out_bytes;
    size_t workspace = 0;
    if (b->reserved)
        return INVALID("reserved", "must be zero");
    if (plan->workspace && out && __builtin_mul_overflow(plan->workspace, workspaces, &workspace))
        return INVALID("threads", "their workspace overflows the address space");
    TRY(CHECK_BUFFER(input, in, element));
    TRY(CHECK_BUFFER(output, out, element));
    TRY(CHECK_BUFFER(workspace, workspace, 1));
    const size_t indices = (size_t)plan->problem.indices_bytes;
    TRY(CHECK_BUFFER(indices, indices, _Alignof(int64_t)));
    if (indices && (bytes_overlap(b->indices, indices, b->input, in) ||
                    bytes_overlap(b->indices, indices, b->output, out) ||
                    bytes_overlap(b->indices, indices, b->workspace, workspace)))
        return INVALID("indices", "overlap another buffer");
    if (bytes_overlap(b->output, out, b->input, in)) {
        if (b->output != b->input)
            return INVALID("output", "overlaps the input");
        if (!plan->problem.in_place_safe)
            return INVALID("output", "is the input, and this problem cannot run in place");
    }
    if (workspace && (bytes_overlap(b->workspace, workspace, b->input, in) ||
                      bytes_overlap(b->workspace, workspace, b->output, out)))
        return INVALID("workspace", "overlaps a tensor");
    if (is_unpool(plan->problem.op) && !nnpool_can_unpool(&plan->problem, b->indices))
        return INVALID("indices", "an index is out of the output's range");
    return NNPOOL_OK;
}

ALWAYS_INLINE nnpool_status open_call(struct call *call, const nnpool_plan *plan,
                                      const nnpool_buffers *buffers, int32_t workspaces,
                                      nnpool_error *error) {
    call->plan = open_plan(plan);
    if (!call->plan)
        return INVALID("plan", "was not made by nnpool_plan_init");
    if (!buffers)
        return INVALID("buffers", "is NULL");
    if (buffers->struct_size == sizeof *buffers)
        call->buffers = *buffers;
    else
        TRY(nnpool_adopt_struct(&call->buffers, sizeof call->buffers, buffers, error));
    return check_buffers(call->plan, &call->buffers, workspaces, error);
}

static bool is_in_place(const struct call *call) {
    return call->buffers.output == call->buffers.input && call->plan->problem.out_bytes;
}

static char *workspace_at(const struct call *call, size_t offset) {
    if (!call->plan->workspace)
        return NULL;
    char *workspace = (char *)call->buffers.workspace + offset;
    return workspace + (-(uintptr_t)workspace % CACHE_LINE);
}

ALWAYS_INLINE struct job whole_job(const struct plan *plan, const nnpool_buffers *buffers,
                                   char *workspace) {
    return (struct job){
        .problem = &plan->problem,
        .schedule = plan->schedules,
        .in = buffers->input,
        .out = buffers->output,
        .indices = buffers->indices,
        .in_origin = 0,
        .out_origin = 0,
        .workspace = workspace,
        .region = whole_region(&plan->problem),
        .is_whole = true,
    };
}

static void run_part(const struct call *call, int32_t part, size_t workspace_offset) {
    const struct plan *plan = call->plan;
    if (!plan->problem.out_bytes)
        return;
    struct job job = whole_job(plan, &call->buffers, workspace_at(call, workspace_offset));
    job.is_whole = call->parts == 1;
    if (!job.is_whole && !nnpool_take_part(&job.region, plan, part, call->parts))
        return;
    if (runs_in_place(&job))
        job.schedule += plan->in_place;
    const uint32_t callers = enter_default_float_modes();
    if (has_tail(&plan->problem))
        nnpool_run_with_tail(&job, &plan->schedules[plan->tail]);
    else
        run_job(&job);
    restore_float_modes(callers);
}

nnpool_status nnpool_run_part(const nnpool_plan *plan, const nnpool_buffers *buffers, int32_t part,
                              int32_t parts, nnpool_error *error) {
    if (parts < 1)
        return INVALID("parts", "must be at least 1");
    if (part < 0 || part >= parts)
        return INVALID("part", "must be from 0 to parts - 1");
    struct call call;
    call.parts = parts;
    TRY(open_call(&call, plan, buffers, 1, error));
    if (parts > 1 && is_in_place(&call))
        return INVALID("parts", "must be 1 to pool in place");
    run_part(&call, part, 0);
    return NNPOOL_OK;
}

/* Whether check_buffers() would pass these for a plain plan, and they lie apart. */
ALWAYS_INLINE bool are_plain_buffers(const struct plan *plan, const nnpool_buffers *b) {
    if (!b || b->struct_size != sizeof *b || b->reserved || !b->input || !b->output)
        return false;
    const uintptr_t in = (uintptr_t)b->input;
    const uintptr_t out = (uintptr_t)b->output;
    const size_t in_bytes = (size_t)plan->problem.in_bytes;
    const size_t out_bytes = (size_t)plan->problem.out_bytes;
    return b->input_bytes >= in_bytes && b->output_bytes >= out_bytes &&
           !((in | out) & plan->misaligned_bits) && out - in >= in_bytes && in - out >= out_bytes;
}

ALWAYS_INLINE nnpool_status run_plainly(const struct job *job) {
    const uint32_t callers = enter_default_float_modes();
    run_job(job);
    restore_float_modes(callers);
    return NNPOOL_OK;
}

static NEVER_INLINE nnpool_status run_whole_job(const struct plan *plan, const nnpool_buffers *b) {
    const struct job job = whole_job(plan, b, NULL);
    return run_plainly(&job);
}

/* The common case skips nnpool_run_part(), whose set-up would take the smallest layers longer than
 * the pooling does. */
nnpool_status nnpool_run(const nnpool_plan *plan, const nnpool_buffers *buffers,
                         nnpool_error *error) {
    const struct plan *opened = open_plan(plan);
    if (!opened || !are_plain_buffers(opened, buffers))
        return nnpool_run_part(plan, buffers, 0, 1, error);
    if (!NNPOOL_HAS_VECTORS || !opened->is_placed)
        return opened->is_plain ? run_whole_job(opened, buffers)
                                : nnpool_run_part(plan, buffers, 0, 1, error);
    struct job job;
    job.problem = &opened->problem;
    job.schedule = opened->schedules;
    job.in = buffers->input;
    job.out = buffers->output;
    job.is_whole = true;
    return run_plainly(&job);
}

static void run_task(void *argument, int32_t index) {
    const struct call *call = argument;
    run_part(call, index, (size_t)index * call->plan->workspace);
}

static void run_shares(void *argument, int32_t index) {
    const struct call *call = argument;
    const struct job job = whole_job(call->plan, &call->buffers, workspace_at(call, 0));
    const struct range shares = {SHARES * index / call->parts, SHARES * (index + 1) / call->parts};
    const uint32_t callers = enter_default_float_modes();
    kernel_of(call->plan)->stages->pool_shares(&job, shares);
    restore_float_modes(callers);
}

static void run_stages(struct call *call, nnpool_parallel_for *parallel_for, void *context) {
    parallel_for(context, call->parts, run_shares, call);
    const struct job job = whole_job(call->plan, &call->buffers, workspace_at(call, 0));
    const uint32_t callers = enter_default_float_modes();
    kernel_of(call->plan)->stages->gather(&job);
    restore_float_modes(callers);
}

#if NNPOOL_HOSTED
void nnpool_run_unchecked(const nnpool_plan *plan, const nnpool_buffers *buffers, int32_t part,
                          int32_t parts) {
    struct call call = {(const struct plan *)plan, *buffers, parts};
    run_task(&call, part);
}
#endif

nnpool_status nnpool_run_parallel(const nnpool_plan *plan, const nnpool_buffers *buffers,
                                  int32_t threads, nnpool_parallel_for *parallel_for, void *context,
                                  nnpool_error *error) {
    if (threads < 1)
        return INVALID("threads", "must be at least 1");
    if (!parallel_for)
        return INVALID("parallel_for", "is NULL");
    struct call call;
    call.parts = nnpool_plan_parts(plan, threads);
    TRY(open_call(&call, plan, buffers, call.parts, error));
    if (is_in_place(&call))
        call.parts = 1;
    if (call.parts == 1)
        run_task(&call, 0);
    else if (has_stages(call.plan))
        run_stages(&call, parallel_for, context);
    else
        parallel_for(context, call.parts, run_task, &call);
    return NNPOOL_OK;
}

nnpool_status nnpool_pool(const nnpool_desc *desc, const void *input, size_t input_bytes,
                          void *output, size_t output_bytes, nnpool_error *error) {
    const nnpool_options options = {.struct_size = sizeof options,
                                    .flags = NNPOOL_HAS_WORKSPACE_LIMIT,
                                    .workspace_limit = STACK_WORKSPACE};
    nnpool_plan plan;
    TRY(nnpool_plan_init(&plan, desc, &options, error));
    char workspace[STACK_WORKSPACE + 1];
    const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                    .input = input,
                                    .input_bytes = input_bytes,
                                    .output = output,
                                    .output_bytes = output_bytes,
                                    .workspace = workspace,
                                    .workspace_bytes = sizeof workspace};
    return nnpool_run(&plan, &buffers, error);
}

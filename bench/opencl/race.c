#include "race.h"

#include "memory.h"
#include "plain.h"

#include <math.h>
#include <nnpool/text.h>
#include <reference.h>
#include <string.h>

enum { TURN_MICROSECONDS = 2000, TURN_CALLS = 20 };

typedef struct track {
    const problem *task;
    nnpool_opencl *opencl;
    nnpool_opencl_plan *plan;
    plain plain;
    cl_mem input, output, indices, workspace, copy;
} track;

static uint64_t traffic(const problem *task) {
    return task->geometry.input_bytes + task->geometry.output_bytes + task->geometry.indices_bytes;
}

/* A copy reads and writes each byte, so copying this many causes as much memory traffic as the
 * layer does. */
static uint64_t copied_bytes(const problem *task) {
    uint64_t half = traffic(task) / 2;
    return half < task->geometry.input_bytes ? half : task->geometry.input_bytes;
}

uint64_t race_bytes(const problem *task) { return traffic(task) + copied_bytes(task); }

/* ---- Calls ---- */

static void enqueue(const track *on, int runner, cl_event *first, cl_event *last) {
    cl_command_queue queue = nnpool_opencl_queue(on->opencl);
    if (runner == NNPOOL) {
        nnpool_opencl_call call = {.struct_size = sizeof call,
                                   .queue = queue,
                                   .input = {.memory = on->input},
                                   .output = {.memory = on->output},
                                   .indices = {.memory = on->indices},
                                   .workspace = {.memory = on->workspace},
                                   .event = last,
                                   .first_event = first};
        nnpool_error error;
        require_ok(nnpool_opencl_enqueue(on->plan, &call, &error), &error);
        return;
    }
    require_cl(runner == PLAIN
                   ? clEnqueueNDRangeKernel(queue, on->plain.kernel, 1, NULL, &on->plain.items,
                                            &on->plain.group, 0, NULL, last)
                   : clEnqueueCopyBuffer(queue, on->input, on->copy, 0, 0, copied_bytes(on->task),
                                         0, NULL, last),
               "enqueuing a yardstick");
    *first = *last;
    clRetainEvent(*first);
}

/* Releases the event. */
static cl_ulong take_time(cl_event event, cl_uint moment) {
    cl_ulong nanoseconds = 0;
    require_cl(clWaitForEvents(1, &event), "clWaitForEvents");
    require_cl(clGetEventProfilingInfo(event, moment, sizeof nanoseconds, &nanoseconds, NULL),
               "clGetEventProfilingInfo");
    clReleaseEvent(event);
    return nanoseconds;
}

/* The shortest of some calls that are enqueued back to back, in microseconds. */
static double time_calls(const track *on, int runner, int calls) {
    cl_event first[TURN_CALLS];
    cl_event last[TURN_CALLS];
    for (int i = 0; i < calls; i++)
        enqueue(on, runner, &first[i], &last[i]);
    require_cl(clFinish(nnpool_opencl_queue(on->opencl)), "clFinish");
    double best = NAN;
    for (int i = 0; i < calls; i++) {
        cl_ulong end = take_time(last[i], CL_PROFILING_COMMAND_END);
        cl_ulong start = take_time(first[i], CL_PROFILING_COMMAND_START);
        if (end > start) /* A coarse clock may not have moved. */
            best = fmin(best, (double)(end - start) * 1e-3);
    }
    return best;
}

static int calls_in_turn(double best) {
    return isnan(best) ? 1 : (int)fmin(TURN_CALLS, ceil(TURN_MICROSECONDS / best));
}

/* ---- Checks ---- */

static void pool_on_cpu(const problem *task) {
    nnpool_plan plan;
    nnpool_error error;
    nnpool_buffers buffers = {.struct_size = sizeof buffers,
                              .input = task->input,
                              .input_bytes = task->geometry.input_bytes,
                              .output = task->output,
                              .output_bytes = task->geometry.output_bytes,
                              .indices = task->indices,
                              .indices_bytes = task->geometry.indices_bytes};
    require_ok(nnpool_plan_init(&plan, &task->desc, NULL, &error), &error);
    require_ok(nnpool_run_threads(&plan, &buffers, 1, &error), &error);
}

/* Float inputs are within 1 of 0, so two sums that keep the contract differ by 2e-5 at most, and
 * then by the type's rounding. */
static bool agrees_with_cpu(const problem *task, const void *output) {
    if (memcmp(output, task->output, task->geometry.output_bytes) == 0)
        return true;
    if (problem_is_integer(task) || task->desc.op == NNPOOL_MAX || task->desc.op == NNPOOL_MIN)
        return false;
    int32_t dtype = task->desc.dtype;
    double allowed = 2e-5 + (dtype == NNPOOL_F16 ? 0x1p-11 : 0x1p-24);
    int64_t elements = (int64_t)(task->geometry.output_bytes / nnpool_dtype_bytes(dtype));
    for (int64_t i = 0; i < elements; i++) {
        double off = reference_load(dtype, output, i) - reference_load(dtype, task->output, i);
        if (!(fabs(off) <= allowed))
            return false;
    }
    return true;
}

/* The output starts wrong in every bit, so that a runner cannot pass on the previous runner's
 * output. */
static void check(const track *on, int runner) {
    const problem *task = on->task;
    size_t bytes = task->geometry.output_bytes;
    unsigned char *output = memory_take(bytes);
    void *indices = memory_take(task->geometry.indices_bytes);
    for (size_t i = 0; i < bytes; i++)
        output[i] = (unsigned char)~((const unsigned char *)task->output)[i];
    require_cl(clEnqueueWriteBuffer(nnpool_opencl_queue(on->opencl), on->output, CL_TRUE, 0, bytes,
                                    output, 0, NULL, NULL),
               "clEnqueueWriteBuffer");
    time_calls(on, runner, 1);
    read_buffer(on->opencl, on->output, bytes, output);
    read_buffer(on->opencl, on->indices, task->geometry.indices_bytes, indices);
    if (agrees_with_cpu(task, output) &&
        (!task->indices || memcmp(indices, task->indices, task->geometry.indices_bytes) == 0))
        return;
    char flags[NNPOOL_FORMAT_FLAGS_BYTES];
    nnpool_format_flags(&task->desc, flags, sizeof flags);
    fprintf(stderr, "FAILED: %s differs from the CPU on %s\n",
            runner == PLAIN ? "the plain kernel" : nnpool_opencl_plan_kernel(on->plan), flags);
    exit(EXIT_FAILURE);
}

/* ---- The race ---- */

void race_run(race *entry, nnpool_opencl *opencl, nnpool_opencl_plan *plan, int passes) {
    problem *task = &entry->task;
    problem_allocate(task);
    pool_on_cpu(task);
    track on = {.task = task,
                .opencl = opencl,
                .plan = plan,
                .input = make_buffer(opencl, task->geometry.input_bytes, task->input),
                .output = make_buffer(opencl, task->geometry.output_bytes, NULL),
                .indices = make_buffer(opencl, task->geometry.indices_bytes, NULL),
                .workspace = make_buffer(opencl, nnpool_opencl_plan_workspace(plan), NULL),
                .copy = make_buffer(opencl, copied_bytes(task), NULL)};
    check(&on, NNPOOL);
    if (plain_applies(task)) {
        on.plain = plain_prepare(opencl, task, on.input, on.output);
        check(&on, PLAIN);
    }
    time_calls(&on, COPY, 1); /* Its first call maps the pages. */

    double *best = entry->microseconds;
    best[NNPOOL] = best[PLAIN] = best[COPY] = NAN;
    for (int turn = 0; turn < passes * RUNNERS; turn++) {
        int runner = turn % RUNNERS;
        if (runner != PLAIN || on.plain.kernel)
            best[runner] = fmin(best[runner], time_calls(&on, runner, calls_in_turn(best[runner])));
    }
    best[COPY] *= (double)traffic(task) / (2 * (double)copied_bytes(task));
    entry->kernel = nnpool_opencl_plan_kernel(plan);

    const cl_mem buffers[] = {on.input, on.output, on.indices, on.workspace, on.copy};
    for (size_t i = 0; i < sizeof buffers / sizeof(cl_mem); i++)
        release_buffer(buffers[i]);
    memory_release_all();
}

/* Running tasks on the CPU, each split over the threads that it is worth. */
#include <string.h>

#include "base/error.h"
#include "graph/compiled.h"
#include "graph/memory.h"
#include "plan/run.h"
#include "problem/indices.h"

enum {
    COPIED_BYTES_WORTH_A_THREAD = 192 * 1024,
    WIDE_PIXEL_BYTES = 64, /* Kernels may read the gaps between narrower pixels. */
};

/* By task. */
struct cpu_plan {
    nnpool_plan pool;
    struct problem problem;
    int32_t parts;
    size_t workspace; /* Of each part. */
};

static char *address_of(char *const *buffers, struct location place) {
    return place.host == NOBODY ? NULL : buffers[place.buffer] + place.offset;
}

static void copy_rows(char *target, const char *source, struct rectangle copy, size_t first,
                      size_t count) {
    for (size_t row = first; row < first + count && row < copy.rows; row++)
        memcpy(target + (row * copy.target_pitch), source + (row * copy.source_pitch),
               copy.row_bytes);
}

/* Whether one part of a pool could read, as a gap in its input, what another part writes. */
static bool parts_could_race(const struct task *task, const struct problem *p) {
    const struct location in = task->places[SOURCE];
    const struct location out = task->places[TARGET];
    return in.host == out.host && p->pixel_bytes < WIDE_PIXEL_BYTES &&
           (in.offset - out.offset < (size_t)p->out_bytes ||
            out.offset - in.offset < (size_t)p->in_bytes);
}

static int32_t parts_of_copy(struct rectangle copy, int32_t threads) {
    const size_t worth = copy.rows * copy.row_bytes / COPIED_BYTES_WORTH_A_THREAD;
    return (int32_t)greater(1, lesser((ptrdiff_t)worth, threads));
}

static nnpool_status plan_task(struct cpu_plan *plan, const struct task *task, int32_t threads,
                               nnpool_graph_error *error) {
    if (task->is_copy) {
        plan->parts = parts_of_copy(task->copy, threads);
        return NNPOOL_OK;
    }
    nnpool_error cause;
    nnpool_desc checked;
    if (nnpool_read_problem(&plan->problem, &checked, &task->desc, &cause) != NNPOOL_OK ||
        nnpool_plan_init(&plan->pool, &task->desc, NULL, &cause) != NNPOOL_OK)
        return graph_pass_on(error, task->operation, NOBODY, &cause);
    plan->parts =
        nnpool_plan_parts(&plan->pool, parts_could_race(task, &plan->problem) ? 1 : threads);
    plan->workspace = nnpool_plan_workspace(&plan->pool);
    return NNPOOL_OK;
}

static nnpool_status prepare(nnpool_compiled *compiled, nnpool_graph_error *error) {
    struct cpu_plan *plans = compiled->plans = graph_allocate(compiled->task_count, sizeof *plans);
    if (!plans)
        return GRAPH_NO_MEMORY();
    for (size_t i = 0; i < compiled->task_count; i++) {
        TRY(plan_task(&plans[i], &compiled->tasks[i], compiled->threads, error));
        ptrdiff_t bytes = 0;
        if (__builtin_mul_overflow(plans[i].workspace, plans[i].parts, &bytes) ||
            bytes > PTRDIFF_MAX / 2)
            return GRAPH_NO_MEMORY();
        if ((size_t)bytes > compiled->workspace_bytes)
            compiled->workspace_bytes = (size_t)round_up(bytes, ARENA_ALIGNMENT);
    }
    return NNPOOL_OK;
}

static void release(nnpool_compiled *compiled) { free(compiled->plans); }

/* The workspace and then the arena, in one block. */
static nnpool_status open_execution(nnpool_execution *execution, nnpool_graph_error *error) {
    const nnpool_compiled *compiled = execution->compiled;
    char **buffers = execution->buffers = graph_allocate(compiled->buffer_count, sizeof *buffers);
    execution->workspace = graph_allocate(
        compiled->workspace_bytes + ARENA_ALIGNMENT + compiled->buffers[ARENA].bytes, 1);
    if (!buffers || !execution->workspace)
        return GRAPH_NO_MEMORY();
    for (size_t i = 0; i < compiled->buffer_count; i++)
        buffers[i] = (char *)compiled->buffers[i].constant;
    buffers[ARENA] = (char *)execution->workspace + compiled->workspace_bytes;
    buffers[ARENA] += -(uintptr_t)buffers[ARENA] % ARENA_ALIGNMENT;
    return NNPOOL_OK;
}

static void close_execution(nnpool_execution *execution) {
    free(execution->buffers);
    free(execution->workspace);
}

static void run_part(const nnpool_execution *execution, size_t index, int32_t part) {
    const nnpool_compiled *compiled = execution->compiled;
    const struct task *task = &compiled->tasks[index];
    const struct cpu_plan *plan = (const struct cpu_plan *)compiled->plans + index;
    char *const *buffers = execution->buffers;
    char *workspace = buffers[ARENA] - compiled->workspace_bytes;
    const char *source = address_of(buffers, task->places[SOURCE]);
    char *target = address_of(buffers, task->places[TARGET]);
    if (task->is_copy) {
        const size_t share = (size_t)divide_up((ptrdiff_t)task->copy.rows, plan->parts);
        copy_rows(target, source, task->copy, share * (size_t)part, share);
    } else {
        const nnpool_buffers tensors = {.input = source,
                                        .output = target,
                                        .indices =
                                            (void *)address_of(buffers, task->places[INDEX_TENSOR]),
                                        .workspace = workspace};
        nnpool_run_unchecked(&plan->pool, &tensors, part, plan->parts);
    }
}

static void run_parts(const nnpool_execution *execution, size_t index, int32_t parts,
                      int32_t threads) {
    if (parts == 1 || threads == 1) {
        for (int32_t part = 0; part < parts; part++)
            run_part(execution, index, part);
        return;
    }
    /* Always the whole team: OpenMP allocates whenever a team's size changes. */
#ifdef _OPENMP
#pragma omp parallel for schedule(static) num_threads(threads)
#endif
    for (int32_t part = 0; part < parts; part++)
        run_part(execution, index, part);
}

static nnpool_status run(nnpool_execution *execution, const nnpool_input *inputs,
                         const nnpool_output *outputs, nnpool_graph_error *error) {
    const nnpool_compiled *compiled = execution->compiled;
    const struct cpu_plan *plans = compiled->plans;
    char **buffers = execution->buffers;
    for (uint32_t i = 0; i < compiled->model->inputs.count; i++)
        buffers[FIRST_INPUT + i] = (char *)inputs[i].data;
    for (uint32_t i = 0; i < compiled->model->outputs.count; i++)
        buffers[first_output(compiled->model) + i] = outputs[i].data;
    /* Asked on each run, because a forked child has only one thread. */
    const int32_t threads = (int32_t)lesser(compiled->threads, nnpool_default_threads());
    for (size_t i = 0; i < compiled->task_count; i++) {
        const struct task *task = &compiled->tasks[i];
        const struct location indices = task->places[INDEX_TENSOR];
        if (is_unpool(task->desc.op) &&
            !nnpool_can_unpool(&plans[i].problem, (void *)address_of(buffers, indices)))
            return GRAPH_INVALID(task->operation, indices.host,
                                 "an index is out of the output's range");
        run_parts(execution, i, plans[i].parts, threads);
    }
    return NNPOOL_OK;
}

const struct back_end nnpool_graph_on_cpu = {prepare, release, open_execution, close_execution,
                                             run};

/* Running tasks on the CPU, each split over the threads that it is worth. */
#include <string.h>

#include "core/plan.h"
#include "core/run.h"
#include "graph/compiled.h"
#include "graph/memory.h"
#include "kernels/portable.h"

enum {
    COPIED_BYTES_WORTH_A_THREAD = 192 * 1024,
    WIDE_PIXEL_BYTES = 64, /* Kernels may read the gaps between narrower pixels. */
};

struct cpu_plan {
    nnpool_plan pool;
    int32_t parts;
};

/* A task with its addresses. */
struct bound_task {
    const struct task *task;
    const struct cpu_plan *plan;
    char *at[PLACES];
    char *workspace;
};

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

static nnpool_status prepare(nnpool_compiled *compiled, nnpool_graph_error *error) {
    struct cpu_plan *plans = compiled->plans = graph_allocate(compiled->task_count, sizeof *plans);
    if (!plans)
        return GRAPH_NO_MEMORY();
    for (size_t i = 0; i < compiled->task_count; i++) {
        const struct task *task = &compiled->tasks[i];
        struct cpu_plan *plan = &plans[i];
        if (task->is_copy) {
            plan->parts = parts_of_copy(task->copy, compiled->threads);
            continue;
        }
        nnpool_error cause;
        if (nnpool_plan_init(&plan->pool, &task->desc, NULL, &cause) != NNPOOL_OK)
            return graph_pass_on(error, task->operation, NOBODY, &cause);
        const bool alone = parts_could_race(task, &open_plan(&plan->pool)->problem);
        plan->parts = nnpool_plan_parts(&plan->pool, alone ? 1 : compiled->threads);
        size_t workspace = 0;
        if (__builtin_mul_overflow(nnpool_plan_workspace(&plan->pool), plan->parts, &workspace) ||
            workspace > PTRDIFF_MAX / 2)
            return GRAPH_NO_MEMORY();
        if (workspace > compiled->workspace_bytes)
            compiled->workspace_bytes = workspace;
    }
    return NNPOOL_OK;
}

static void release(nnpool_compiled *compiled) { free(compiled->plans); }

/* The arena follows the workspace in one block. */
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

static void run_part(const struct bound_task *bound, int32_t part) {
    const int32_t parts = bound->plan->parts;
    if (!bound->task->is_copy) {
        const nnpool_buffers buffers = {.input = bound->at[SOURCE],
                                        .output = bound->at[TARGET],
                                        .indices = (void *)bound->at[INDEX_TENSOR],
                                        .workspace = bound->workspace};
        nnpool_run_unchecked(&bound->plan->pool, &buffers, part, parts);
        return;
    }
    const struct rectangle copy = bound->task->copy;
    const size_t share = (size_t)divide_up((ptrdiff_t)copy.rows, parts);
    const size_t first = share * (size_t)part;
    for (size_t row = first; row < first + share && row < copy.rows; row++)
        memcpy(bound->at[TARGET] + (row * copy.target_pitch),
               bound->at[SOURCE] + (row * copy.source_pitch), copy.row_bytes);
}

static void run_parts(const struct bound_task *bound, int32_t threads) {
    const int32_t parts = bound->plan->parts;
    if (parts == 1 || threads == 1) {
        for (int32_t part = 0; part < parts; part++)
            run_part(bound, part);
        return;
    }
    /* Always the whole team: OpenMP allocates whenever a team's size changes. */
#ifdef _OPENMP
#pragma omp parallel for schedule(static) num_threads(threads)
#endif
    for (int32_t part = 0; part < parts; part++)
        run_part(bound, part);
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
    /* Asked on each run, because a forked child has just one. */
    const int32_t threads = (int32_t)lesser(compiled->threads, nnpool_default_threads());
    for (size_t i = 0; i < compiled->task_count; i++) {
        const struct task *task = &compiled->tasks[i];
        struct bound_task bound = {task, &plans[i], {NULL}, execution->workspace};
        for (int j = 0; j < PLACES; j++)
            if (task->places[j].host != NOBODY)
                bound.at[j] = buffers[task->places[j].buffer] + task->places[j].offset;
        if (is_unpool(task->desc.op) &&
            !nnpool_can_unpool(&open_plan(&plans[i].pool)->problem, (void *)bound.at[INDEX_TENSOR]))
            return GRAPH_INVALID(task->operation, task->places[INDEX_TENSOR].host,
                                 "an index is out of the output's range");
        run_parts(&bound, threads);
    }
    return NNPOOL_OK;
}

const struct back_end nnpool_graph_on_cpu = {prepare, release, open_execution, close_execution,
                                             run};

#include "field.h"

#include "memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const contender *const contenders[CONTENDERS] = {
    &nnpool_contender,  &onednn_contender, &xnnpack_contender, &ort_contender,
    &pytorch_contender, &litert_contender, &floor_contender,   &release_contender,
};

/* A channels-first problem as a channels-last one. A tensor with one channel or one pixel is the
 * same in both layouts, and is used where it lies. */
static problem channels_last_twin(const problem *task) {
    problem twin = problem_describe(&task->desc, NNPOOL_CHANNELS_LAST);
    extent input = problem_input(task);
    extent output = problem_output(task);
    twin.input = input.channels == 1 || input.pixels == 1 ? task->input
                                                          : memory_take(twin.geometry.input_bytes);
    twin.output = output.channels == 1 || output.pixels == 1
                      ? task->output
                      : memory_take(twin.geometry.output_bytes);
    return twin;
}

/* The runtimes take a copy of their input as they are prepared, so it must be there by then. */
static void fill_twin(const problem *task, const problem *twin) {
    step reorder = {0};
    if (twin->input != task->input &&
        onednn_reorder(task, problem_input(task), NNPOOL_CHANNELS_FIRST, task->input, twin->input,
                       &reorder)) {
        reorder.run(reorder.state);
        reorder.release(reorder.state);
    }
}

static void release_steps(const entry *way) {
    for (int i = 0; i < way->steps; i++) {
        if (way->step[i].release)
            way->step[i].release(way->step[i].state);
    }
}

/* Pools `pooled`, which is `task` or its twin, and reorders the tensors that they do not share. */
static bool prepare_steps(entry *way, int variant, const problem *task, const problem *pooled) {
    if (pooled->input != task->input &&
        !onednn_reorder(task, problem_input(task), NNPOOL_CHANNELS_FIRST, task->input,
                        pooled->input, &way->step[way->steps++]))
        return false;
    step *pooling = &way->step[way->steps++];
    if (!way->who->prepare(pooled, variant, pooling))
        return false;
    snprintf(way->method, sizeof way->method, "%s%s", pooling->method,
             pooled == task ? "" : " via nhwc");
    return pooled->output == task->output ||
           onednn_reorder(task, problem_output(task), NNPOOL_CHANNELS_LAST, pooled->output,
                          task->output, &way->step[way->steps++]);
}

/* Appends at `end` the variants that can do the task, and returns the new end. */
static entry **enter(entry **end, const contender *who, const problem *task, const problem *pooled,
                     const char *without) {
    for (int variant = 0; variant < who->variants; variant++) {
        entry *way = memory_take(sizeof *way);
        *way = (entry){.who = who, .seconds = INFINITY, .seconds_here = INFINITY};
        if (prepare_steps(way, variant, task, pooled) &&
            !(without && who->role == ROLE_PEER && strstr(way->method, without))) {
            *end = way;
            end = &way->next;
        } else {
            release_steps(way);
        }
    }
    return end;
}

entry *field_prepare(const problem *task, bool with_peers, const char *without) {
    problem windowed = *task;
    with_peers = with_peers && problem_to_windows(&windowed);
    bool detour = with_peers && task->desc.layout == NNPOOL_CHANNELS_FIRST;
    problem twin = detour ? channels_last_twin(&windowed) : windowed;
    fill_twin(&windowed, &twin);
    entry *field = NULL;
    entry **end = &field;
    for (int i = 0; i < CONTENDERS; i++) {
        const contender *who = contenders[i];
        if (who->role != ROLE_PEER)
            end = enter(end, who, task, task, without);
        else if (with_peers)
            end = enter(end, who, &windowed, &windowed, without);
        if (detour && who->role == ROLE_PEER)
            end = enter(end, who, &windowed, &twin, without);
    }
    return field;
}

void field_release(const entry *field) {
    for (const entry *way = field; way; way = way->next)
        release_steps(way);
    runtimes_end_case();
}

static const entry *faster(const entry *best, const entry *way) {
    return way->wrong || (best && best->seconds <= way->seconds) ? best : way;
}

const entry *field_best_of(const entry *field, const contender *who) {
    const entry *best = NULL;
    for (const entry *way = field; way; way = way->next)
        best = way->who == who ? faster(best, way) : best;
    return best;
}

const entry *field_best(const entry *field, role wanted) {
    const entry *best = NULL;
    for (const entry *way = field; way; way = way->next)
        best = way->who->role == wanted ? faster(best, way) : best;
    return best;
}

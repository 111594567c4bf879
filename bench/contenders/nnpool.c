#include "contender.h"
#include "memory.h"

typedef struct planned {
    nnpool_plan plan;
    nnpool_buffers buffers;
} planned;

static void run(void *state) {
    const planned *call = state;
    nnpool_run(&call->plan, &call->buffers, NULL);
}

static bool prepare(const problem *task, int variant, step *call) {
    (void)variant;
    planned *state = memory_take(sizeof *state);
    if (nnpool_plan_init(&state->plan, &task->desc, task->options, NULL) != NNPOOL_OK)
        return false;
    size_t workspace = nnpool_plan_workspace(&state->plan);
    state->buffers = (nnpool_buffers){
        .struct_size = sizeof state->buffers,
        .input = task->input,
        .input_bytes = task->geometry.input_bytes,
        .output = task->output,
        .output_bytes = task->geometry.output_bytes,
        .workspace = memory_take(workspace),
        .workspace_bytes = workspace,
        .indices = task->indices,
        .indices_bytes = task->geometry.indices_bytes,
    };
    *call = (step){.run = run, .state = state, .method = nnpool_plan_kernel(&state->plan)};
    /* The timed calls drop the status, and would make a refusal look very fast. */
    return nnpool_run(&state->plan, &state->buffers, NULL) == NNPOOL_OK;
}

const contender nnpool_contender = {"nnpool", ROLE_SUBJECT, 1, prepare};

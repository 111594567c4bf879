#include "library.h"
#include "memory.h"

typedef struct planned {
    nnpool_plan plan;
    nnpool_buffers buffers;
    const library *copy;
} planned;

static void run(void *state) {
    const planned *call = state;
    call->copy->run(&call->plan, &call->buffers, NULL);
}

bool library_prepare(const library *copy, const problem *task, const nnpool_options *options,
                     step *call) {
    planned *state = memory_take(sizeof *state);
    state->copy = copy;
    if (copy->plan_init(&state->plan, &task->desc, options, NULL) != NNPOOL_OK)
        return false;
    size_t workspace = copy->plan_workspace(&state->plan);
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
    *call = (step){.run = run, .state = state, .method = copy->plan_kernel(&state->plan)};
    /* The timed calls ignore the status, so check it here: a refusal would look very fast. */
    return copy->run(&state->plan, &state->buffers, NULL) == NNPOOL_OK;
}

static bool prepare(const problem *task, int variant, step *call) {
    (void)variant;
    static const library linked = {nnpool_plan_init, nnpool_plan_kernel, nnpool_plan_workspace,
                                   nnpool_run};
    return library_prepare(&linked, task, task->options, call);
}

const contender nnpool_contender = {"nnpool", ROLE_SUBJECT, 1, prepare};

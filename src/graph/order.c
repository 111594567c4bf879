/* Who writes each operand, and the order of operations that follows. */
#include "base/error.h"
#include "graph/build.h"
#include "graph/memory.h"

/* An operand's source, if it is not an operation's number. */
enum { UNWRITTEN = -1, MODEL_INPUT = -2, CONSTANT = -3 };

enum progress { UNSEEN, ON_PATH, PLACED };

/* An operation in a depth-first search. Its stack is the chain of `reader`s. */
struct visit {
    enum progress progress;
    int32_t reader;
    uint32_t next_input;
};

static nnpool_status check_list(const nnpool_model *model, struct index_list list,
                                int64_t operation, nnpool_graph_error *error) {
    for (uint32_t i = 0; i < list.count; i++)
        if (list.indices[i] >= model->operand_count)
            return GRAPH_INVALID(operation, list.indices[i], "there is no such operand");
    return NNPOOL_OK;
}

static nnpool_status check_numbers(const nnpool_model *model, nnpool_graph_error *error) {
    for (uint32_t i = 0; i < model->operation_count; i++) {
        TRY(check_list(model, model->operations[i].parameters, i, error));
        TRY(check_list(model, model->operations[i].inputs, i, error));
        TRY(check_list(model, model->operations[i].outputs, i, error));
    }
    TRY(check_list(model, model->inputs, NOBODY, error));
    return check_list(model, model->outputs, NOBODY, error);
}

static nnpool_status claim(int32_t *sources, struct index_list list, int32_t source,
                           nnpool_graph_error *error) {
    const int32_t operation = source >= 0 ? source : NOBODY;
    for (uint32_t i = 0; i < list.count; i++) {
        const uint32_t operand = list.indices[i];
        if (sources[operand] >= 0)
            return GRAPH_INVALID(operation, operand, "is written twice: also by operation %d",
                                 (int)sources[operand]);
        if (sources[operand] != UNWRITTEN)
            return GRAPH_INVALID(operation, operand, "is written twice: it is already %s",
                                 sources[operand] == CONSTANT ? "a constant" : "a model input");
        sources[operand] = source;
    }
    return NNPOOL_OK;
}

static nnpool_status find_sources(const nnpool_model *model, int32_t *sources,
                                  nnpool_graph_error *error) {
    for (uint32_t i = 0; i < model->operand_count; i++)
        sources[i] = model->operands[i].value ? CONSTANT : UNWRITTEN;
    TRY(claim(sources, model->inputs, MODEL_INPUT, error));
    for (uint32_t i = 0; i < model->operation_count; i++)
        TRY(claim(sources, model->operations[i].outputs, (int32_t)i, error));
    return NNPOOL_OK;
}

/* Places `root` after all that it depends on. A model already in order keeps its order. */
static nnpool_status place(const nnpool_model *model, const int32_t *sources, struct visit *visits,
                           int32_t root, struct step **next, nnpool_graph_error *error) {
    visits[root] = (struct visit){ON_PATH, NOBODY, 0};
    for (int32_t at = root; at != NOBODY;) {
        const struct operation *operation = &model->operations[at];
        if (visits[at].next_input == operation->inputs.count) {
            visits[at].progress = PLACED;
            (*next)++->operation = (uint32_t)at;
            at = visits[at].reader;
            continue;
        }
        const uint32_t position = visits[at].next_input++;
        const uint32_t operand = operation->inputs.indices[position];
        const int32_t writer = sources[operand];
        /* A parameter without a value is refused by name when it is read. */
        const bool is_parameter = operation->form == FORM_NNAPI && position > 0;
        if (writer == UNWRITTEN && !is_parameter)
            return GRAPH_INVALID(at, operand, "is never written, and is no input or constant");
        if (writer < 0 || visits[writer].progress == PLACED)
            continue;
        if (visits[writer].progress == ON_PATH)
            return GRAPH_INVALID(at, operand, "closes a cycle: it depends on this operation");
        visits[writer] = (struct visit){ON_PATH, at, 0};
        at = writer;
    }
    return NNPOOL_OK;
}

/* Uses up `sources`. */
static nnpool_status check_outputs(const nnpool_model *model, int32_t *sources,
                                   nnpool_graph_error *error) {
    const struct index_list outputs = model->outputs;
    if (!outputs.count)
        return GRAPH_INVALID(NOBODY, NOBODY, "the model has no outputs");
    for (uint32_t i = 0; i < outputs.count; i++)
        if (sources[outputs.indices[i]] < 0)
            return GRAPH_INVALID(NOBODY, outputs.indices[i],
                                 "is a model output, but never written by an operation");
    for (uint32_t i = 0; i < outputs.count; i++) {
        if (sources[outputs.indices[i]] == UNWRITTEN)
            return GRAPH_INVALID(NOBODY, outputs.indices[i], "is a model output twice");
        sources[outputs.indices[i]] = UNWRITTEN;
    }
    return NNPOOL_OK;
}

static nnpool_status sort(const nnpool_model *model, int32_t *sources, struct visit *visits,
                          struct step *steps, nnpool_graph_error *error) {
    TRY(find_sources(model, sources, error));
    for (uint32_t i = 0; i < model->operation_count; i++)
        if (visits[i].progress == UNSEEN)
            TRY(place(model, sources, visits, (int32_t)i, &steps, error));
    return check_outputs(model, sources, error);
}

nnpool_status nnpool_graph_order(const nnpool_model *model, struct step *steps,
                                 nnpool_graph_error *error) {
    TRY(check_numbers(model, error));
    int32_t *sources = graph_allocate(model->operand_count, sizeof *sources);
    struct visit *visits = graph_allocate(model->operation_count, sizeof *visits);
    const nnpool_status status =
        sources && visits ? sort(model, sources, visits, steps, error) : GRAPH_NO_MEMORY();
    free(visits);
    free(sources);
    return status;
}

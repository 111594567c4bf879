/* The stages of finishing a model. */
#ifndef NNPOOL_GRAPH_BUILD_H
#define NNPOOL_GRAPH_BUILD_H

#include "graph/model.h"

static inline nnpool_operands list_view(struct index_list list) {
    return (nnpool_operands){list.count, list.indices};
}

static inline size_t element_count(const nnpool_operand *operand) {
    return nnpool_graph_operand_bytes(operand) / nnpool_graph_element_bytes(operand->dtype);
}

/* Refuses a model that is NULL or already finished. */
nnpool_status nnpool_graph_check_editable(const nnpool_model *model, nnpool_graph_error *error);

/* Refuses a model that is NULL or not finished. */
static inline nnpool_status nnpool_graph_check_finished(const nnpool_model *model,
                                                        nnpool_graph_error *error) {
    if (!model)
        return GRAPH_INVALID(NOBODY, NOBODY, "model is NULL");
    if (!model->steps)
        return GRAPH_INVALID(NOBODY, NOBODY, "the model is not finished");
    return NNPOOL_OK;
}

/* Copies a caller's struct, called `name` in messages, that starts with its size. */
nnpool_status nnpool_graph_adopt(void *ours, size_t our_size, const void *theirs, const char *name,
                                 nnpool_graph_error *error);

/* Checks every operand number, and that each tensor in use has exactly one source. Sets the
 * `operation` of each step so that writers come before readers. */
nnpool_status nnpool_graph_order(const nnpool_model *model, struct step *steps,
                                 nnpool_graph_error *error);

/* Fills in the rest of a step from its operation's lists and parameters. */
nnpool_status nnpool_graph_read_step(const nnpool_model *model, struct step *step,
                                     nnpool_graph_error *error);

/* As nnpool_graph_infer(), for the declared inputs: what depends on an open size stays open. */
nnpool_status nnpool_graph_infer_declared(const nnpool_model *model, const struct step *steps,
                                          struct shapes *shapes, nnpool_graph_error *error);

/* ---- Parameters ---- */

struct parameter {
    const char *name;
    int32_t dtype;
    int32_t count;
    int32_t least, most;
};

/* Checks that `operand` is a constant as `parameter` describes, and writes its values. */
nnpool_status nnpool_graph_read_parameter(const nnpool_model *model, uint32_t operation,
                                          uint32_t operand, const struct parameter *parameter,
                                          int32_t *values, nnpool_graph_error *error);

/* Each sets the step's descriptor. */
nnpool_status nnpool_graph_read_nnapi(const nnpool_model *model, struct step *step,
                                      nnpool_graph_error *error);
nnpool_status nnpool_graph_read_nnrt(const nnpool_model *model, struct step *step,
                                     nnpool_graph_error *error);

/* As nnpool_name(), with the NNPOOL_OPERAND_ types. */
const char *nnpool_graph_dtype_name(int32_t dtype);

#endif

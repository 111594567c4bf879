/* A model's life: adding operations, changing their lists, and finishing. */
#include <string.h>

#include "base/error.h"
#include "base/structs.h"
#include "graph/build.h"
#include "graph/memory.h"

nnpool_status nnpool_graph_check_editable(const nnpool_model *model, nnpool_graph_error *error) {
    if (!model)
        return GRAPH_INVALID(NOBODY, NOBODY, "model is NULL");
    if (model->steps)
        return GRAPH_INVALID(NOBODY, NOBODY, "the model is finished and cannot be changed");
    return NNPOOL_OK;
}

nnpool_status nnpool_graph_adopt(void *ours, size_t our_size, const void *theirs, const char *name,
                                 nnpool_graph_error *error) {
    nnpool_error cause;
    if (!theirs)
        return GRAPH_INVALID(NOBODY, NOBODY, "%s is NULL", name);
    if (nnpool_adopt_struct(ours, our_size, theirs, &cause) != NNPOOL_OK)
        return graph_pass_on(error, NOBODY, NOBODY, &cause);
    return NNPOOL_OK;
}

nnpool_status nnpool_model_create(nnpool_model **model, nnpool_graph_error *error) {
    if (!model)
        return GRAPH_INVALID(NOBODY, NOBODY, "model is NULL");
    nnpool_model *created = graph_allocate(1, sizeof *created);
    if (!created)
        return GRAPH_NO_MEMORY();
    *model = created;
    return NNPOOL_OK;
}

static void free_lists(struct operation *operation) {
    free(operation->parameters.indices);
    free(operation->inputs.indices);
    free(operation->outputs.indices);
}

void nnpool_model_destroy(nnpool_model *model) {
    if (!model)
        return;
    for (uint32_t i = 0; i < model->operand_count; i++)
        free(model->operands[i].value);
    for (uint32_t i = 0; i < model->operation_count; i++)
        free_lists(&model->operations[i]);
    nnpool_graph_free_shapes(&model->shapes);
    free(model->steps);
    free(model->inputs.indices);
    free(model->outputs.indices);
    free(model->operations);
    free(model->operands);
    free(model);
}

/* Leaves `list` as it was if it fails. */
static nnpool_status set_list(struct index_list *list, nnpool_operands given, int64_t operation,
                              nnpool_graph_error *error) {
    uint32_t *indices = NULL;
    const size_t most = operation == NOBODY ? MAX_IO : MAX_LIST;
    if (given.count > most)
        return GRAPH_INVALID(operation, NOBODY, "a list is longer than the limit of %zu operands",
                             most);
    if (given.count) {
        if (!given.indices)
            return GRAPH_INVALID(operation, NOBODY, "a list has a count, but its indices are NULL");
        indices = graph_allocate(given.count, sizeof *indices);
        if (!indices)
            return GRAPH_NO_MEMORY();
        memcpy(indices, given.indices, given.count * sizeof *indices);
    }
    free(list->indices);
    *list = (struct index_list){(uint32_t)given.count, indices};
    return NNPOOL_OK;
}

static nnpool_status append(nnpool_model *model, struct operation *operation,
                            nnpool_operands parameters, nnpool_operands inputs,
                            nnpool_operands outputs, nnpool_graph_error *error) {
    const uint32_t index = model->operation_count;
    if (index == MAX_OPERATIONS)
        return GRAPH_INVALID(NOBODY, NOBODY, "the model is at its limit of %d operations",
                             MAX_OPERATIONS);
    const int32_t layout = operation->desc.layout;
    if (layout != NNPOOL_CHANNELS_LAST && layout != NNPOOL_CHANNELS_FIRST)
        return GRAPH_INVALID(index, NOBODY, "layout is not a known layout");
    TRY(set_list(&operation->parameters, parameters, index, error));
    TRY(set_list(&operation->inputs, inputs, index, error));
    TRY(set_list(&operation->outputs, outputs, index, error));
    struct operation *operations =
        graph_grow(model->operations, index, &model->operation_capacity, sizeof *operation);
    if (!operations)
        return GRAPH_NO_MEMORY();
    model->operations = operations;
    operations[model->operation_count++] = *operation;
    return NNPOOL_OK;
}

static nnpool_status add_operation(nnpool_model *model, struct operation *operation,
                                   nnpool_operands parameters, nnpool_operands inputs,
                                   nnpool_operands outputs, nnpool_graph_error *error) {
    const nnpool_status status = append(model, operation, parameters, inputs, outputs, error);
    if (status != NNPOOL_OK)
        free_lists(operation);
    return status;
}

static const nnpool_operands no_parameters = {0, NULL};

nnpool_status nnpool_model_add_nnapi(nnpool_model *model, int32_t code, nnpool_operands inputs,
                                     nnpool_operands outputs, nnpool_graph_error *error) {
    TRY(nnpool_graph_check_editable(model, error));
    struct operation operation = {.form = FORM_NNAPI};
    if (code == NNPOOL_NNAPI_AVERAGE_POOL_2D)
        operation.desc.op = NNPOOL_AVG;
    else if (code == NNPOOL_NNAPI_L2_POOL_2D)
        operation.desc.op = NNPOOL_RMS;
    else if (code == NNPOOL_NNAPI_MAX_POOL_2D)
        operation.desc.op = NNPOOL_MAX;
    else
        return GRAPH_INVALID(model->operation_count, NOBODY,
                             "code %d is not one of NNAPI's pooling operations", (int)code);
    return add_operation(model, &operation, no_parameters, inputs, outputs, error);
}

/* OH_NN_Format. The first two are also the values of NNPOOL_NHWC and NNPOOL_NCHW. */
enum { NNRT_FORMAT_NONE = 0, NNRT_FORMAT_NCHW = 1, NNRT_FORMAT_NHWC = 2 };

nnpool_status nnpool_model_add_nnrt(nnpool_model *model, int32_t code, int32_t layout,
                                    nnpool_operands parameters, nnpool_operands inputs,
                                    nnpool_operands outputs, nnpool_graph_error *error) {
    TRY(nnpool_graph_check_editable(model, error));
    if (code != NNPOOL_NNRT_AVG_POOL && code != NNPOOL_NNRT_MAX_POOL)
        return GRAPH_INVALID(model->operation_count, NOBODY,
                             "code %d is not one of NNRt's pooling operations", (int)code);
    struct operation operation = {
        .form = FORM_NNRT, .desc = {.op = code == NNPOOL_NNRT_MAX_POOL ? NNPOOL_MAX : NNPOOL_AVG}};
    if (layout == NNRT_FORMAT_NONE || layout == NNRT_FORMAT_NHWC)
        operation.desc.layout = NNPOOL_NHWC;
    else if (layout == NNRT_FORMAT_NCHW)
        operation.desc.layout = NNPOOL_NCHW;
    else
        return GRAPH_INVALID(model->operation_count, NOBODY,
                             "layout must be NHWC (0 or 2) or NCHW (1), not %d", (int)layout);
    return add_operation(model, &operation, parameters, inputs, outputs, error);
}

nnpool_status nnpool_model_add_pool(nnpool_model *model, const nnpool_desc *desc,
                                    nnpool_operands inputs, nnpool_operands outputs,
                                    nnpool_graph_error *error) {
    struct operation operation = {.form = FORM_NATIVE};
    TRY(nnpool_graph_check_editable(model, error));
    TRY(nnpool_graph_adopt(&operation.desc, sizeof operation.desc, desc, "desc", error));
    if (operation.desc.flags & (NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES))
        return GRAPH_FAIL(NNPOOL_UNSUPPORTED, model->operation_count, NOBODY,
                          "a model's tensors are dense, and take no strides");
    return add_operation(model, &operation, no_parameters, inputs, outputs, error);
}

nnpool_status nnpool_model_add_concat(nnpool_model *model, int32_t layout, nnpool_operands inputs,
                                      nnpool_operands outputs, nnpool_graph_error *error) {
    TRY(nnpool_graph_check_editable(model, error));
    struct operation operation = {.form = FORM_CONCAT, .desc = {.layout = layout}};
    return add_operation(model, &operation, no_parameters, inputs, outputs, error);
}

static nnpool_status check_replaceable(const nnpool_model *model, uint32_t operation,
                                       nnpool_graph_error *error) {
    TRY(nnpool_graph_check_editable(model, error));
    if (operation >= model->operation_count)
        return GRAPH_INVALID(operation, NOBODY, "there is no such operation");
    return NNPOOL_OK;
}

nnpool_status nnpool_model_replace_inputs(nnpool_model *model, uint32_t operation,
                                          nnpool_operands inputs, nnpool_graph_error *error) {
    TRY(check_replaceable(model, operation, error));
    return set_list(&model->operations[operation].inputs, inputs, operation, error);
}

nnpool_status nnpool_model_replace_outputs(nnpool_model *model, uint32_t operation,
                                           nnpool_operands outputs, nnpool_graph_error *error) {
    TRY(check_replaceable(model, operation, error));
    return set_list(&model->operations[operation].outputs, outputs, operation, error);
}

nnpool_status nnpool_model_set_io(nnpool_model *model, nnpool_operands inputs,
                                  nnpool_operands outputs, nnpool_graph_error *error) {
    struct index_list new_inputs = {0};
    TRY(nnpool_graph_check_editable(model, error));
    TRY(set_list(&new_inputs, inputs, NOBODY, error));
    const nnpool_status status = set_list(&model->outputs, outputs, NOBODY, error);
    if (status != NNPOOL_OK) {
        free(new_inputs.indices);
        return status;
    }
    free(model->inputs.indices);
    model->inputs = new_inputs;
    return NNPOOL_OK;
}

static nnpool_status resolve(nnpool_model *model, struct step *steps, nnpool_graph_error *error) {
    TRY(nnpool_graph_order(model, steps, error));
    for (uint32_t i = 0; i < model->operation_count; i++)
        TRY(nnpool_graph_read_step(model, &steps[i], error));
    return nnpool_graph_infer_declared(model, steps, &model->shapes, error);
}

nnpool_status nnpool_model_finish(nnpool_model *model, nnpool_graph_error *error) {
    TRY(nnpool_graph_check_editable(model, error));
    struct step *steps = graph_allocate(model->operation_count, sizeof *steps);
    if (!steps)
        return GRAPH_NO_MEMORY();
    const nnpool_status status = resolve(model, steps, error);
    if (status == NNPOOL_OK)
        model->steps = steps;
    else
        free(steps);
    return status;
}

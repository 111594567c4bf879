/* From an operation, in any form, to a step. */
#include "base/error.h"
#include "graph/build.h"

static int64_t element(const struct operand *constant, int i) {
    switch (constant->declared.dtype) {
    case NNPOOL_OPERAND_S64: return ((const int64_t *)constant->value)[i];
    case NNPOOL_OPERAND_S32: return ((const int32_t *)constant->value)[i];
    case NNPOOL_OPERAND_BOOL: return ((const uint8_t *)constant->value)[i] != 0;
    default: return ((const int8_t *)constant->value)[i];
    }
}

nnpool_status nnpool_graph_read_parameter(const nnpool_model *model, uint32_t operation,
                                          uint32_t operand, const struct parameter *parameter,
                                          int32_t *values, nnpool_graph_error *error) {
    const struct operand *constant = &model->operands[operand];
    const int32_t dtype = constant->declared.dtype;
    if (dtype != parameter->dtype)
        return GRAPH_INVALID(operation, operand, "%s must have type %s, not %s", parameter->name,
                             nnpool_graph_dtype_name(parameter->dtype),
                             nnpool_graph_dtype_name(dtype));
    if (!constant->value)
        return GRAPH_INVALID(operation, operand, "%s is missing its constant value",
                             parameter->name);
    const size_t count = element_count(&constant->declared);
    if (count != (size_t)parameter->count)
        return GRAPH_INVALID(operation, operand, "%s must have an element count of %d, not %zu",
                             parameter->name, (int)parameter->count, count);
    for (int i = 0; i < parameter->count; i++) {
        const int64_t value = element(constant, i);
        if (value < parameter->least || value > parameter->most)
            return GRAPH_INVALID(operation, operand, "%s must be from %d to %d, not %lld",
                                 parameter->name, (int)parameter->least, (int)parameter->most,
                                 (long long)value);
        values[i] = (int32_t)value;
    }
    return NNPOOL_OK;
}

static nnpool_status check_count(const struct step *step, const char *name, size_t count,
                                 uint32_t expected, nnpool_graph_error *error) {
    if (count != expected)
        return GRAPH_INVALID(step->operation, NOBODY, "the count of %s must be %u, not %u", name,
                             (unsigned)expected, (unsigned)count);
    return NNPOOL_OK;
}

nnpool_status nnpool_graph_read_step(const nnpool_model *model, struct step *step,
                                     nnpool_graph_error *error) {
    const struct operation *operation = &model->operations[step->operation];
    step->is_concat = operation->form == FORM_CONCAT;
    step->desc = operation->desc;
    step->desc.struct_size = sizeof step->desc;
    step->inputs = list_view(operation->inputs);
    step->outputs = list_view(operation->outputs);
    if (operation->form == FORM_NNAPI)
        TRY(nnpool_graph_read_nnapi(model, step, error));
    if (operation->form == FORM_NNRT)
        TRY(nnpool_graph_read_nnrt(model, step, error));

    const bool reads_indices = step->desc.op == NNPOOL_UNPOOL;
    const bool writes_indices = !reads_indices && step->desc.flags & NNPOOL_INDICES;
    if (!step->is_concat)
        TRY(check_count(step, "inputs", step->inputs.count, 1 + reads_indices, error));
    else if (!step->inputs.count)
        return GRAPH_INVALID(step->operation, NOBODY, "the count of inputs must be at least 1");
    return check_count(step, "outputs", step->outputs.count, 1 + writes_indices, error);
}

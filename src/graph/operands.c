/* Operands: their types, sizes and values. */
#include <math.h>
#include <string.h>

#include "base/dtype.h"
#include "base/error.h"
#include "base/structs.h"
#include "graph/build.h"
#include "graph/memory.h"
#include "nnpool/text.h"

size_t nnpool_graph_element_bytes(int32_t dtype) {
    switch (dtype) {
    case NNPOOL_OPERAND_BOOL: return 1;
    case NNPOOL_OPERAND_S32: return sizeof(int32_t);
    case NNPOOL_OPERAND_S64: return sizeof(int64_t);
    default: return nnpool_dtype_bytes(dtype);
    }
}

const char *nnpool_graph_dtype_name(int32_t dtype) {
    switch (dtype) {
    case NNPOOL_OPERAND_BOOL: return "bool";
    case NNPOOL_OPERAND_S32: return "s32";
    case NNPOOL_OPERAND_S64: return "s64";
    /* A message must tell these from the three above. */
    case NNPOOL_BOOL: return "bool data";
    case NNPOOL_S32: return "s32 data";
    case NNPOOL_S64: return "s64 data";
    default: return nnpool_name(NNPOOL_NAME_DTYPE, dtype);
    }
}

size_t nnpool_graph_operand_bytes(const nnpool_operand *operand) {
    int64_t bytes = (int64_t)nnpool_graph_element_bytes(operand->dtype);
    bool empty = false;
    for (int i = 0; i < operand->rank; i++) {
        const int64_t size = operand->shape[i] > 0 ? operand->shape[i] : 1;
        if (bytes > PTRDIFF_MAX / size)
            return SIZE_MAX;
        bytes *= size;
        empty |= operand->shape[i] == 0;
    }
    return empty ? 0 : (size_t)bytes;
}

static nnpool_status check_operand(const nnpool_operand *operand, uint32_t index,
                                   nnpool_graph_error *error) {
    if (!nnpool_graph_element_bytes(operand->dtype))
        return GRAPH_INVALID(NOBODY, index, "dtype is not set, or not a known type");
    if (operand->rank < 0 || operand->rank > NNPOOL_MAX_RANK)
        return GRAPH_INVALID(NOBODY, index, "rank must be from 0 to %d", NNPOOL_MAX_RANK);
    for (int i = 0; i < NNPOOL_MAX_RANK; i++) {
        if (i >= operand->rank && operand->shape[i])
            return GRAPH_INVALID(NOBODY, index, "shape[%d] is set beyond the rank", i);
        if (operand->shape[i] < NNPOOL_OPEN)
            return GRAPH_INVALID(NOBODY, index, "shape[%d] is negative, and not NNPOOL_OPEN", i);
    }
    if (nnpool_graph_operand_bytes(operand) == SIZE_MAX)
        return GRAPH_INVALID(NOBODY, index, "its shape overflows the address space");
    const nnpool_quant quant = operand->quant;
    if (!isfinite(quant.scale) || quant.scale < 0 || (quant.scale == 0 && quant.zero_point))
        return GRAPH_INVALID(NOBODY, index, "quant.scale must be finite and above zero");
    if (is_quantisable(operand->dtype) && (quant.zero_point < lowest_code(operand->dtype) ||
                                           quant.zero_point > highest_code(operand->dtype)))
        return GRAPH_INVALID(NOBODY, index, "quant.zero_point is outside the type's range");
    return NNPOOL_OK;
}

nnpool_status nnpool_model_add_operand(nnpool_model *model, const nnpool_operand *operand,
                                       uint32_t *index, nnpool_graph_error *error) {
    struct operand added = {0};
    TRY(nnpool_graph_check_editable(model, error));
    TRY(nnpool_graph_adopt(&added.declared, sizeof added.declared, operand, "operand", error));
    TRY(check_operand(&added.declared, model->operand_count, error));
    if (model->operand_count == MAX_OPERANDS)
        return GRAPH_INVALID(NOBODY, NOBODY, "the model is at its limit of %d operands",
                             MAX_OPERANDS);
    struct operand *operands =
        graph_grow(model->operands, model->operand_count, &model->operand_capacity, sizeof added);
    if (!operands)
        return GRAPH_NO_MEMORY();
    added.declared.struct_size = sizeof added.declared;
    if (index)
        *index = model->operand_count;
    model->operands = operands;
    operands[model->operand_count++] = added;
    return NNPOOL_OK;
}

nnpool_status nnpool_model_set_value(nnpool_model *model, uint32_t operand, const void *value,
                                     size_t bytes, nnpool_graph_error *error) {
    TRY(nnpool_graph_check_editable(model, error));
    if (operand >= model->operand_count)
        return GRAPH_INVALID(NOBODY, operand, "there is no such operand");
    struct operand *constant = &model->operands[operand];
    for (int i = 0; i < constant->declared.rank; i++)
        if (constant->declared.shape[i] == NNPOOL_OPEN)
            return GRAPH_INVALID(NOBODY, operand, "a constant cannot have an open size");
    const size_t expected = nnpool_graph_operand_bytes(&constant->declared);
    if (bytes != expected)
        return GRAPH_INVALID(NOBODY, operand, "its value has %zu bytes, not %zu", bytes, expected);
    if (bytes && !value)
        return GRAPH_INVALID(NOBODY, operand, "value is NULL");
    void *copy = graph_allocate(bytes, 1);
    if (!copy)
        return GRAPH_NO_MEMORY();
    if (bytes)
        memcpy(copy, value, bytes);
    free(constant->value);
    constant->value = copy;
    return NNPOOL_OK;
}

nnpool_status nnpool_graph_describe(const nnpool_model *model, const struct shapes *shapes,
                                    uint32_t index, nnpool_operand *operand,
                                    nnpool_graph_error *error) {
    nnpool_operand ours;
    TRY(nnpool_graph_adopt(&ours, sizeof ours, operand, "operand", error));
    if (index >= model->operand_count)
        return GRAPH_INVALID(NOBODY, index, "there is no such operand");
    fill_their_struct(operand, &shapes->operands[index], sizeof *operand);
    return NNPOOL_OK;
}

nnpool_status nnpool_model_operand(const nnpool_model *model, uint32_t index,
                                   nnpool_operand *operand, nnpool_graph_error *error) {
    TRY(nnpool_graph_check_finished(model, error));
    return nnpool_graph_describe(model, &model->shapes, index, operand, error);
}

/* Carrying types, shapes and quantisation from a model's inputs through its steps. */
#include <string.h>

#include "base/error.h"
#include "graph/build.h"
#include "graph/memory.h"

/* For those who come from NNAPI, where 0 is an unknown size. */
static const char about_zero[] = "; 0 means empty, and an unknown size is NNPOOL_OPEN";

static bool is_quantised(nnpool_quant quant) { return quant.scale != 0; }

/* No quantisation is a scale of 1. */
static bool same_quant(nnpool_quant a, nnpool_quant b) {
    return (is_quantised(a) ? a.scale : 1) == (is_quantised(b) ? b.scale : 1) &&
           a.zero_point == b.zero_point;
}

/* Refuses operand `index` where it contradicts `expected`, and fills in what it leaves open. */
static nnpool_status match(nnpool_operand *operand, const nnpool_operand *expected,
                           int64_t operation, uint32_t index, nnpool_graph_error *error) {
    if (operand->dtype != expected->dtype)
        return GRAPH_INVALID(operation, index, "its type must be %s, not %s",
                             nnpool_graph_dtype_name(expected->dtype),
                             nnpool_graph_dtype_name(operand->dtype));
    if (operand->rank != expected->rank)
        return GRAPH_INVALID(operation, index, "its shape must have rank %d, not %d",
                             (int)expected->rank, (int)operand->rank);
    for (int i = 0; i < expected->rank; i++) {
        if (operand->shape[i] == NNPOOL_OPEN)
            operand->shape[i] = expected->shape[i];
        if (operand->shape[i] != expected->shape[i] && expected->shape[i] != NNPOOL_OPEN)
            return GRAPH_INVALID(operation, index, "shape[%d] must be %lld, not %lld%s", i,
                                 (long long)expected->shape[i], (long long)operand->shape[i],
                                 expected->shape[i] && operand->shape[i] ? "" : about_zero);
    }
    if (nnpool_graph_operand_bytes(operand) == SIZE_MAX)
        return GRAPH_INVALID(operation, index, "its shape overflows the address space");
    return NNPOOL_OK;
}

static nnpool_status set_output(nnpool_operand *operands, const struct step *step, int position,
                                const nnpool_operand *inferred, nnpool_graph_error *error) {
    const uint32_t index = step->outputs.indices[position];
    nnpool_operand *output = &operands[index];
    for (int i = 0; i < output->rank; i++)
        if (step->zero_is_open && output->shape[i] == 0)
            output->shape[i] = NNPOOL_OPEN;
    if (!output->rank) {
        output->rank = inferred->rank;
        memcpy(output->shape, inferred->shape, sizeof output->shape);
    }
    if (!is_quantised(output->quant))
        output->quant = inferred->quant;
    if (!same_quant(output->quant, inferred->quant))
        return GRAPH_INVALID(step->operation, index,
                             "its quantisation must be scale %.9g and zero point %d",
                             is_quantised(inferred->quant) ? (double)inferred->quant.scale : 1,
                             (int)inferred->quant.zero_point);
    return match(output, inferred, step->operation, index, error);
}

static nnpool_status check_data(const nnpool_operand *operands, const struct step *step,
                                uint32_t index, nnpool_graph_error *error) {
    const nnpool_operand *input = &operands[index];
    if (!nnpool_dtype_bytes(input->dtype))
        return GRAPH_INVALID(step->operation, index, "type %s is only for parameters and indices",
                             nnpool_graph_dtype_name(input->dtype));
    if (input->rank < 3)
        return GRAPH_INVALID(step->operation, index, "its shape must have rank %s, not %d",
                             step->desc.rank == 4 ? "4" : "3, 4 or 5", (int)input->rank);
    for (int i = 1; i < input->rank; i++)
        if (!input->shape[i])
            return GRAPH_INVALID(step->operation, index,
                                 "shape[%d] is 0, which only the batch may be%s", i, about_zero);
    return NNPOOL_OK;
}

/* ---- Concatenation ---- */

static nnpool_status infer_concat(nnpool_operand *operands, const struct step *step,
                                  nnpool_graph_error *error) {
    nnpool_operand joined = operands[step->inputs.indices[0]];
    const int axis = channel_axis(step->desc.layout, joined.rank);
    int64_t channels = 0;
    for (uint32_t i = 0; i < step->inputs.count; i++) {
        const uint32_t index = step->inputs.indices[i];
        nnpool_operand part = operands[index];
        TRY(check_data(operands, step, index, error));
        joined.shape[axis] = NNPOOL_OPEN;
        TRY(match(&part, &joined, step->operation, index, error));
        if (!same_quant(part.quant, joined.quant))
            return GRAPH_INVALID(step->operation, index,
                                 "its quantisation differs from the first input's");
        if (channels == NNPOOL_OPEN || part.shape[axis] == NNPOOL_OPEN)
            channels = NNPOOL_OPEN;
        else if (part.shape[axis] <= INT64_MAX - channels)
            channels += part.shape[axis];
        else
            return GRAPH_INVALID(step->operation, index, "the sum of the channels overflows");
        joined = part;
    }
    joined.shape[axis] = channels;
    return set_output(operands, step, 0, &joined, error);
}

/* ---- Pooling ---- */

static bool states_shape(const nnpool_desc *desc) {
    for (int i = 0; i < NNPOOL_MAX_RANK; i++)
        if (desc->shape[i])
            return true;
    return false;
}

/* Completes `desc` with the input's type, shape and quantisation. */
static nnpool_status take_input(nnpool_desc *desc, nnpool_operand input, const struct step *step,
                                nnpool_graph_error *error) {
    const uint32_t index = step->inputs.indices[0];
    nnpool_operand stated = {.dtype = desc->dtype ? desc->dtype : input.dtype,
                             .rank = desc->rank ? desc->rank : input.rank};
    if (!nnpool_dtype_bytes(stated.dtype))
        return GRAPH_INVALID(step->operation, NOBODY, "dtype is not a known type");
    memcpy(stated.shape, states_shape(desc) ? desc->shape : input.shape, sizeof stated.shape);
    TRY(match(&input, &stated, step->operation, index, error));
    desc->dtype = input.dtype;
    desc->rank = input.rank;
    memcpy(desc->shape, input.shape, sizeof desc->shape);
    if (!is_quantised(input.quant))
        return NNPOOL_OK;
    if (!(desc->flags & NNPOOL_HAS_INPUT_QUANT) && !is_quantised(desc->input_quant)) {
        desc->flags |= NNPOOL_HAS_INPUT_QUANT;
        desc->input_quant = input.quant;
    }
    if (!same_quant(desc->input_quant, input.quant))
        return GRAPH_INVALID(step->operation, index, "its quantisation differs from input_quant");
    return NNPOOL_OK;
}

static bool may_depend_on_sizes(const nnpool_error *cause) {
    static const char *const fields[] = {"shape",      "window",    "dilation",
                                         "pad_before", "pad_after", "output_size"};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        if (!strcmp(cause->field, fields[i]))
            return true;
    return false;
}

/* Asks for the output's shape with stand-ins for open sizes, so that most faults are found before
 * the sizes are known. If a stand-in may have caused a refusal, the refusal is put off until they
 * are known. */
static nnpool_status pooled_shape(const nnpool_desc *desc, int64_t *shape, nnpool_error *cause) {
    enum { SPATIAL_STAND_IN = 256 };
    const int channels = channel_axis(desc->layout, desc->rank);
    nnpool_desc trial = *desc;
    bool guessed = false;
    for (int i = 0; i < desc->rank; i++) {
        const bool spatial = i > 0 && i != channels;
        if (desc->shape[i] == NNPOOL_OPEN) {
            trial.shape[i] = spatial ? SPATIAL_STAND_IN : 1;
            guessed |= spatial;
        }
    }
    const nnpool_status status = nnpool_output_shape(&trial, shape, cause);
    if (status != NNPOOL_OK && !(guessed && may_depend_on_sizes(cause)))
        return status;
    const bool size_is_given = desc->flags & NNPOOL_GLOBAL || desc->output_size[0];
    for (int i = 0; i < desc->rank; i++) {
        if (i == 0 || i == channels)
            shape[i] = desc->shape[i];
        else if (status != NNPOOL_OK || (desc->shape[i] == NNPOOL_OPEN && !size_is_given))
            shape[i] = NNPOOL_OPEN;
    }
    return NNPOOL_OK;
}

static nnpool_operand indices_for(int32_t rank, const int64_t *shape) {
    nnpool_operand indices = {.dtype = NNPOOL_OPERAND_S64, .rank = rank};
    memcpy(indices.shape, shape, sizeof indices.shape);
    return indices;
}

static nnpool_status infer_pool(nnpool_operand *operands, const struct step *step,
                                nnpool_desc *desc, nnpool_graph_error *error) {
    const uint32_t input = step->inputs.indices[0];
    const uint32_t output = step->outputs.indices[0];
    TRY(check_data(operands, step, input, error));
    TRY(take_input(desc, operands[input], step, error));
    const bool states_quant =
        desc->flags & NNPOOL_HAS_OUTPUT_QUANT || is_quantised(desc->output_quant);
    if (!states_quant && !step->keeps_quant && is_quantised(operands[output].quant)) {
        desc->flags |= NNPOOL_HAS_OUTPUT_QUANT;
        desc->output_quant = operands[output].quant;
    }
    nnpool_operand pooled = {.dtype = desc->dtype,
                             .rank = desc->rank,
                             .quant = desc->flags & NNPOOL_HAS_OUTPUT_QUANT ? desc->output_quant
                                                                            : desc->input_quant};
    nnpool_error cause;
    if (pooled_shape(desc, pooled.shape, &cause) != NNPOOL_OK)
        return graph_pass_on(error, step->operation,
                             strcmp(cause.field, "output_quant") ? input : output, &cause);
    TRY(set_output(operands, step, 0, &pooled, error));
    if (step->outputs.count > 1) {
        const nnpool_operand expected = indices_for(desc->rank, pooled.shape);
        return set_output(operands, step, 1, &expected, error);
    }
    if (step->inputs.count > 1) {
        const nnpool_operand expected = indices_for(desc->rank, desc->shape);
        nnpool_operand given = operands[step->inputs.indices[1]];
        return match(&given, &expected, step->operation, step->inputs.indices[1], error);
    }
    return NNPOOL_OK;
}

/* ---- The whole model ---- */

static nnpool_status set_input_sizes(const nnpool_model *model, const int64_t *const *input_shapes,
                                     nnpool_operand *operands, nnpool_graph_error *error) {
    for (uint32_t i = 0; i < model->inputs.count; i++) {
        const uint32_t index = model->inputs.indices[i];
        nnpool_operand sized = operands[index];
        if (input_shapes && input_shapes[i])
            memcpy(sized.shape, input_shapes[i], (size_t)sized.rank * sizeof *sized.shape);
        for (int axis = 0; axis < sized.rank; axis++)
            if (sized.shape[axis] < 0)
                return GRAPH_INVALID(NOBODY, index, "shape[%d] is %s: input_shapes must set it",
                                     axis, sized.shape[axis] == NNPOOL_OPEN ? "open" : "negative");
        TRY(match(&sized, &operands[index], NOBODY, index, error));
        operands[index] = sized;
    }
    return NNPOOL_OK;
}

static nnpool_status infer_steps(const nnpool_model *model, const struct step *steps,
                                 struct shapes *shapes, nnpool_graph_error *error) {
    for (uint32_t i = 0; i < model->operation_count; i++) {
        shapes->descs[i] = steps[i].desc;
        TRY(steps[i].is_concat ? infer_concat(shapes->operands, &steps[i], error)
                               : infer_pool(shapes->operands, &steps[i], &shapes->descs[i], error));
    }
    return NNPOOL_OK;
}

static nnpool_status declare_shapes(const nnpool_model *model, struct shapes *shapes,
                                    nnpool_graph_error *error) {
    shapes->operands = graph_allocate(model->operand_count, sizeof *shapes->operands);
    shapes->descs = graph_allocate(model->operation_count, sizeof *shapes->descs);
    if (!shapes->operands || !shapes->descs)
        return GRAPH_NO_MEMORY();
    for (uint32_t i = 0; i < model->operand_count; i++)
        shapes->operands[i] = model->operands[i].declared;
    return NNPOOL_OK;
}

void nnpool_graph_free_shapes(struct shapes *shapes) {
    free(shapes->operands);
    free(shapes->descs);
    *shapes = (struct shapes){0};
}

nnpool_status nnpool_graph_infer_declared(const nnpool_model *model, const struct step *steps,
                                          struct shapes *shapes, nnpool_graph_error *error) {
    nnpool_status status = declare_shapes(model, shapes, error);
    if (status == NNPOOL_OK)
        status = infer_steps(model, steps, shapes, error);
    if (status != NNPOOL_OK)
        nnpool_graph_free_shapes(shapes);
    return status;
}

nnpool_status nnpool_graph_infer(const nnpool_model *model, const int64_t *const *input_shapes,
                                 struct shapes *shapes, nnpool_graph_error *error) {
    TRY(nnpool_graph_check_finished(model, error));
    nnpool_status status = declare_shapes(model, shapes, error);
    if (status == NNPOOL_OK)
        status = set_input_sizes(model, input_shapes, shapes->operands, error);
    if (status == NNPOOL_OK)
        status = infer_steps(model, model->steps, shapes, error);
    if (status != NNPOOL_OK)
        nnpool_graph_free_shapes(shapes);
    return status;
}

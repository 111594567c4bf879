/* Executions, and checking the buffers of a run. */
#include "base/error.h"
#include "graph/compiled.h"
#include "graph/memory.h"
#include "plan/run.h"

nnpool_status nnpool_execution_create(nnpool_execution **execution, const nnpool_compiled *compiled,
                                      nnpool_graph_error *error) {
    if (!execution || !compiled)
        return GRAPH_INVALID(NOBODY, NOBODY, "%s is NULL", execution ? "compiled" : "execution");
    nnpool_execution *made = graph_allocate(1, sizeof *made);
    if (!made)
        return GRAPH_NO_MEMORY();
    made->compiled = compiled;
    const nnpool_status status = compiled->back_end->open(made, error);
    if (status == NNPOOL_OK)
        *execution = made;
    else
        nnpool_execution_destroy(made);
    return status;
}

void nnpool_execution_destroy(nnpool_execution *execution) {
    if (execution)
        execution->compiled->back_end->close(execution);
    free(execution);
}

static nnpool_status check_list(const char *name, const void *list, uint32_t count, uint32_t needed,
                                nnpool_graph_error *error) {
    if (count != needed)
        return GRAPH_INVALID(NOBODY, NOBODY, "%s_count is %lu, but the model has %lu", name,
                             (unsigned long)count, (unsigned long)needed);
    return count && !list ? GRAPH_INVALID(NOBODY, NOBODY, "%ss is NULL", name) : NNPOOL_OK;
}

static nnpool_status check_buffer(const nnpool_compiled *compiled, const struct buffer *needed,
                                  const void *data, size_t bytes, nnpool_graph_error *error) {
    if (!needed->bytes)
        return NNPOOL_OK;
    const int64_t operand = needed->operand;
    if (!data)
        return GRAPH_INVALID(NOBODY, operand, "the buffer is NULL");
    if (bytes < needed->bytes)
        return GRAPH_INVALID(NOBODY, operand, "the buffer is too short: %zu bytes of %zu", bytes,
                             needed->bytes);
    if ((uintptr_t)data % nnpool_graph_element_bytes(compiled->shapes.operands[operand].dtype))
        return GRAPH_INVALID(NOBODY, operand, "the buffer is not aligned to its element");
    return NNPOOL_OK;
}

static nnpool_status check_buffers(const nnpool_compiled *compiled, const nnpool_input *inputs,
                                   const nnpool_output *outputs, nnpool_graph_error *error) {
    const nnpool_model *model = compiled->model;
    const struct buffer *in = &compiled->buffers[FIRST_INPUT];
    const struct buffer *out = &compiled->buffers[first_output(model)];
    for (uint32_t i = 0; i < model->inputs.count; i++)
        TRY(check_buffer(compiled, &in[i], inputs[i].data, inputs[i].bytes, error));
    for (uint32_t i = 0; i < model->outputs.count; i++) {
        TRY(check_buffer(compiled, &out[i], outputs[i].data, outputs[i].bytes, error));
        for (uint32_t j = 0; j < model->inputs.count; j++)
            if (bytes_overlap(outputs[i].data, out[i].bytes, inputs[j].data, in[j].bytes))
                return GRAPH_INVALID(NOBODY, out[i].operand, "the buffer overlaps an input");
        for (uint32_t j = 0; j < i; j++)
            if (bytes_overlap(outputs[i].data, out[i].bytes, outputs[j].data, out[j].bytes))
                return GRAPH_INVALID(NOBODY, out[i].operand, "the buffer overlaps another output");
    }
    return NNPOOL_OK;
}

nnpool_status nnpool_execution_run(nnpool_execution *execution, const nnpool_input *inputs,
                                   uint32_t input_count, const nnpool_output *outputs,
                                   uint32_t output_count, nnpool_graph_error *error) {
    if (!execution)
        return GRAPH_INVALID(NOBODY, NOBODY, "execution is NULL");
    const nnpool_compiled *compiled = execution->compiled;
    TRY(check_list("input", inputs, input_count, compiled->model->inputs.count, error));
    TRY(check_list("output", outputs, output_count, compiled->model->outputs.count, error));
    TRY(check_buffers(compiled, inputs, outputs, error));
    return compiled->back_end->run(execution, inputs, outputs, error);
}

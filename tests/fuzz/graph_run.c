#include "graph_run.h"

#include "reference.h"
#include "target.h"

#include <string.h>

enum { MOST_BYTES = 1 << 13 };

typedef struct evaluation {
    nnpool_operand operands[MOST_OPERANDS];
    void *data[MOST_OPERANDS];
    uint32_t count;
    bool is_exact; /* A float sum's bits may depend on the strides that the compiler chose. */
    bool refused;  /* An unpool met a bad index. */
} evaluation;

size_t element_bytes(int32_t dtype) {
    switch (dtype) {
    case NNPOOL_OPERAND_BOOL: return 1;
    case NNPOOL_OPERAND_S32: return sizeof(int32_t);
    case NNPOOL_OPERAND_S64: return sizeof(int64_t);
    default: return nnpool_dtype_bytes(dtype);
    }
}

double operand_bytes(const nnpool_operand *operand) {
    double bytes = (double)element_bytes(operand->dtype);
    for (int i = 0; i < operand->rank; i++)
        bytes *= (double)(operand->shape[i] == NNPOOL_OPEN ? 1 : operand->shape[i]);
    return bytes;
}

void *new_data(const nnpool_operand *operand) {
    const size_t bytes = (size_t)operand_bytes(operand);
    const size_t element = nnpool_dtype_bytes(operand->dtype);
    void *data = calloc(bytes + !bytes, 1);
    require(data != NULL, "there is memory");
    for (size_t i = 0; element && i < bytes / element; i++)
        reference_store(operand->dtype, data, (int64_t)i, (double)(1 + ((i * i + bytes) % 13)));
    return data;
}

static size_t bytes_of(const evaluation *e, uint32_t operand) {
    return (size_t)operand_bytes(&e->operands[operand]);
}

static void concatenate(const evaluation *e, const nnpool_step *step) {
    const nnpool_operand *joined = &e->operands[step->outputs.indices[0]];
    size_t runs = 1;
    for (int i = 0; i < (step->layout == NNPOOL_CHANNELS_FIRST ? 1 : joined->rank - 1); i++)
        runs *= (size_t)joined->shape[i];
    char *to = e->data[step->outputs.indices[0]];
    for (size_t run = 0; run < runs; run++)
        for (uint32_t i = 0; i < step->inputs.count; i++) {
            const size_t bytes = bytes_of(e, step->inputs.indices[i]) / runs;
            memcpy(to, (const char *)e->data[step->inputs.indices[i]] + (run * bytes), bytes);
            to += bytes;
        }
}

static void pool(evaluation *e, const nnpool_step *step) {
    const uint32_t input = step->inputs.indices[0];
    const uint32_t output = step->outputs.indices[0];
    const nnpool_operands with_indices = step->inputs.count > 1 ? step->inputs : step->outputs;
    const uint32_t indices = with_indices.indices[with_indices.count - 1];
    nnpool_desc desc = *step->desc;
    memcpy(desc.shape, e->operands[input].shape, sizeof desc.shape);
    const nnpool_options options = {.struct_size = sizeof options, .kernel = "portable"};
    const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                    .input = e->data[input],
                                    .input_bytes = bytes_of(e, input),
                                    .output = e->data[output],
                                    .output_bytes = bytes_of(e, output),
                                    .indices = e->data[indices],
                                    .indices_bytes = bytes_of(e, indices)};
    nnpool_plan plan;
    require(nnpool_plan_init(&plan, &desc, &options, NULL) == NNPOOL_OK, "a step is valid alone");
    e->refused |= nnpool_run(&plan, &buffers, NULL) != NNPOOL_OK;
    require(!e->refused || desc.op == NNPOOL_UNPOOL, "the inferred shapes fit the step");
    e->is_exact &= !reference_is_float(desc.dtype) || desc.op < NNPOOL_AVG || desc.op > NNPOOL_LP;
}

static void evaluate(void *context, const nnpool_step *step) {
    evaluation *e = context;
    if (e->refused)
        return;
    if (step->desc)
        pool(e, step);
    else
        concatenate(e, step);
}

static bool has_values(const evaluation *e, uint32_t operand, const void *data) {
    const int32_t dtype = e->operands[operand].dtype;
    if (!nnpool_dtype_bytes(dtype))
        return memcmp(data, e->data[operand], bytes_of(e, operand)) == 0;
    for (int64_t i = 0; i < (int64_t)(bytes_of(e, operand) / element_bytes(dtype)); i++)
        if (reference_load(dtype, data, i) != reference_load(dtype, e->data[operand], i))
            return false;
    return true;
}

static void execute(const evaluation *e, const nnpool_compiled *compiled, nnpool_operands inputs,
                    nnpool_operands outputs) {
    nnpool_input in[MOST_OPERANDS];
    nnpool_output out[MOST_OPERANDS];
    for (uint32_t i = 0; i < inputs.count; i++)
        in[i] = (nnpool_input){e->data[inputs.indices[i]], bytes_of(e, inputs.indices[i])};
    for (uint32_t i = 0; i < outputs.count; i++)
        out[i] = (nnpool_output){new_data(&e->operands[outputs.indices[i]]),
                                 bytes_of(e, outputs.indices[i])};
    nnpool_execution *execution = NULL;
    require(nnpool_execution_create(&execution, compiled, NULL) == NNPOOL_OK, "it gets its memory");
    const bool done =
        nnpool_execution_run(execution, in, inputs.count, out, outputs.count, NULL) == NNPOOL_OK;
    require(!e->is_exact || done != e->refused, "only a bad index stops a run");
    for (uint32_t i = 0; i < outputs.count; i++) {
        require(!done || !e->is_exact || has_values(e, outputs.indices[i], out[i].data),
                "a model gives what its steps give");
        free(out[i].data);
    }
    nnpool_execution_destroy(execution);
}

void run_and_compare(const nnpool_model *model, const nnpool_compiled *compiled,
                     nnpool_operands inputs, nnpool_operands outputs, void *const *constants) {
    evaluation e = {.is_exact = true};
    for (; e.count < MOST_OPERANDS; e.count++) {
        nnpool_operand *operand = &e.operands[e.count];
        operand->struct_size = sizeof *operand;
        if (nnpool_compiled_operand(compiled, e.count, operand, NULL) != NNPOOL_OK)
            break;
        if (operand_bytes(operand) > MOST_BYTES)
            return;
    }
    for (uint32_t i = 0; i < e.count; i++) {
        e.data[i] = new_data(&e.operands[i]);
        if (constants[i])
            memcpy(e.data[i], constants[i], bytes_of(&e, i));
    }
    require(nnpool_model_visit(model, evaluate, &e, NULL) == NNPOOL_OK, "it can be visited");
    execute(&e, compiled, inputs, outputs);
    for (uint32_t i = 0; i < e.count; i++)
        free(e.data[i]);
}

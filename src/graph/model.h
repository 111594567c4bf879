/* A model as the builder leaves it and the compiler reads it. */
#ifndef NNPOOL_GRAPH_MODEL_H
#define NNPOOL_GRAPH_MODEL_H

#include <stdbool.h>

#include "base/printf_like.h"
#include "nnpool/graph.h"

enum { NOBODY = -1 }; /* In place of an operation's or an operand's number. */

/* See docs/operators.md. Each run checks every pair of the model's inputs and outputs for overlap.
 */
enum { MAX_OPERANDS = 1 << 20, MAX_OPERATIONS = 1 << 16, MAX_LIST = 1 << 16, MAX_IO = 1 << 12 };

struct index_list {
    uint32_t count;
    uint32_t *indices;
};

struct operand {
    nnpool_operand declared;
    void *value; /* Of a constant, otherwise NULL. */
};

enum form { FORM_NNAPI, FORM_NNRT, FORM_NATIVE, FORM_CONCAT };

/* As it was added. */
struct operation {
    enum form form;
    nnpool_desc desc; /* Outside the native form, only its op and layout. */
    struct index_list parameters, inputs, outputs;
};

/* An operation whose parameters have been read. Its lists point into the operation's. */
struct step {
    uint32_t operation;
    bool is_concat;
    bool keeps_quant;  /* The output must have the input's scale and zero point. */
    bool zero_is_open; /* In the output's declared shape. */
    nnpool_desc desc;  /* Without what the operands supply. A concatenation has only a layout. */
    nnpool_operands inputs, outputs; /* Tensors only; indices come second. */
};

/* What follows from the sizes of the model's inputs. */
struct shapes {
    nnpool_operand *operands; /* By operand number. */
    nnpool_desc *descs;       /* By step: complete and dense. A concatenation has only a layout. */
};

/* Once finished: every tensor that a step reads is a model input, a constant or the output of one
 * earlier step. Model outputs are distinct and written by steps; later steps may read them. A
 * concatenation may read one tensor twice. Tensors and model inputs may go unread. */
struct nnpool_model {
    struct operand *operands;
    struct operation *operations;
    uint32_t operand_count, operation_count;
    size_t operand_capacity, operation_capacity;
    struct index_list inputs, outputs;

    struct step *steps;   /* One per operation, in execution order. NULL until finished. */
    struct shapes shapes; /* With the declared inputs, so sizes may be NNPOOL_OPEN. */
};

/* Infers all shapes with no size left open, given nnpool_compile_options.input_shapes. Refuses a
 * model that is NULL or unfinished. After a failure there is nothing to free. */
nnpool_status nnpool_graph_infer(const nnpool_model *model, const int64_t *const *input_shapes,
                                 struct shapes *shapes, nnpool_graph_error *error);
void nnpool_graph_free_shapes(struct shapes *shapes);

/* Copies entry `index` of `shapes` into a caller's struct. */
nnpool_status nnpool_graph_describe(const nnpool_model *model, const struct shapes *shapes,
                                    uint32_t index, nnpool_operand *operand,
                                    nnpool_graph_error *error);

/* Bytes in one element, for the NNPOOL_OPERAND_ types too; 0 for an unknown type. */
size_t nnpool_graph_element_bytes(int32_t dtype);

/* The size of an operand, counting an open size as 1; SIZE_MAX if it exceeds PTRDIFF_MAX, which no
 * operand of a model or of `struct shapes` does. */
size_t nnpool_graph_operand_bytes(const nnpool_operand *operand);

static inline int channel_axis(int32_t layout, int32_t rank) {
    return layout == NNPOOL_CHANNELS_FIRST ? 1 : rank - 1;
}

/* Writes `*error`, unless NULL, with the operation and the operand at the head of the message. */
PRINTF_LIKE(5, 6)
void nnpool_graph_report(nnpool_graph_error *error, nnpool_status status, int64_t operation,
                         int64_t operand, const char *format, ...);

/* Each reports into `error`, and has the status as its value. */
#define GRAPH_FAIL(status, operation, operand, ...)                                                \
    (nnpool_graph_report(error, status, operation, operand, __VA_ARGS__), status)
#define GRAPH_INVALID(...) GRAPH_FAIL(NNPOOL_INVALID, __VA_ARGS__)
#define GRAPH_NO_MEMORY() GRAPH_FAIL(NNPOOL_NO_MEMORY, NOBODY, NOBODY, "out of memory")

/* Reports a refusal by the direct interface, and returns its status. */
static inline nnpool_status graph_pass_on(nnpool_graph_error *error, int64_t operation,
                                          int64_t operand, const nnpool_error *cause) {
    if (cause->index == -1)
        return GRAPH_FAIL(cause->status, operation, operand, "%s: %s", cause->field, cause->reason);
    return GRAPH_FAIL(cause->status, operation, operand, "%s[%d]: %s", cause->field,
                      (int)cause->index, cause->reason);
}

#endif

/* Pooling models: operations over numbered operands, as NNAPI and OpenHarmony's NNRt describe them.
 *
 * Build a model and finish it, compile it for a device, and run it through an execution.
 * docs/graph.md shows how.
 *
 * The rules of nnpool.h hold here too, but any function except nnpool_execution_run() may allocate,
 * and only one thread at a time may use an unfinished model or an execution. Lists and values are
 * copied. Tensors are dense. Absent from freestanding builds.
 */
#ifndef NNPOOL_GRAPH_H
#define NNPOOL_GRAPH_H

#include "nnpool.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Written by a call that fails; needs no initialising. */
typedef struct nnpool_graph_error {
    nnpool_status status;
    int32_t operation; /* The one at fault, or -1. */
    int32_t operand;   /* The one at fault, or -1. */
    char message[244]; /* Such as "operation 2, operand 7: stride_w must be above zero". */
} nnpool_graph_error;

/* ---- Operands ---- */

/* nnpool_operand.dtype, for parameters and indices. A tensor of data has one of nnpool.h's types,
 * and never one of these: NNPOOL_S64 is a tensor to pool, whereas NNPOOL_OPERAND_S64 is a tensor of
 * indices. */
enum {
    NNPOOL_OPERAND_BOOL = 0x101, /* One byte. */
    NNPOOL_OPERAND_S32 = 0x102,
    NNPOOL_OPERAND_S64 = 0x103,
};

/* A size that is not known yet. */
enum { NNPOOL_OPEN = -1 };

typedef struct nnpool_operand {
    uint32_t struct_size;
    int32_t dtype; /* Required. */
    int32_t rank;  /* 0 is a scalar or, for the output of an operation, a shape to be inferred. */
    int32_t tag;   /* For an NNRt parameter, its OH_NN_TensorType. */
    int64_t shape[NNPOOL_MAX_RANK]; /* Sizes may be NNPOOL_OPEN, except in a constant. */
    /* Zero means no quantisation or, for the output of an operation, that it is to be inferred. */
    nnpool_quant quant;
} nnpool_operand;

/* A list of operands by their numbers. `indices` may be NULL if it is empty. */
typedef struct nnpool_operands {
    size_t count;
    const uint32_t *indices;
} nnpool_operands;

/* ---- Building ---- */

/* Operands and operations are each numbered from 0 as they are added, in any order. What the
 * numbers in a list refer to is checked only by nnpool_model_finish(). */
typedef struct nnpool_model nnpool_model;

NNPOOL_API nnpool_status nnpool_model_create(nnpool_model **model, nnpool_graph_error *error);

/* Ignores NULL. */
NNPOOL_API void nnpool_model_destroy(nnpool_model *model);

/* Writes the operand's number unless `index` is NULL. */
NNPOOL_API nnpool_status nnpool_model_add_operand(nnpool_model *model,
                                                  const nnpool_operand *operand, uint32_t *index,
                                                  nnpool_graph_error *error);

/* Makes an operand a constant, or replaces its value. `bytes` is exactly its size. */
NNPOOL_API nnpool_status nnpool_model_set_value(nnpool_model *model, uint32_t operand,
                                                const void *value, size_t bytes,
                                                nnpool_graph_error *error);

/* The operation codes of NNAPI and of NNRt */
enum {
    NNPOOL_NNAPI_AVERAGE_POOL_2D = 1,
    NNPOOL_NNAPI_L2_POOL_2D = 12,
    NNPOOL_NNAPI_MAX_POOL_2D = 17,
    NNPOOL_NNRT_AVG_POOL = 2,
    NNPOOL_NNRT_MAX_POOL = 21,
};

/* `inputs` is the tensor and then S32 constants, perhaps followed by a BOOL that means NCHW:
 *   padding code, stride_w, stride_h, filter_w, filter_h, fuse code; or
 *   left, right, top, bottom, stride_w, stride_h, filter_w, filter_h, fuse code.
 * A size of 0 in the output is inferred, as in NNAPI. In any other operand it means empty. */
NNPOOL_API nnpool_status nnpool_model_add_nnapi(nnpool_model *model, int32_t code,
                                                nnpool_operands inputs, nnpool_operands outputs,
                                                nnpool_graph_error *error);

/* `parameters` are tagged constants in any order. `layout` is NNPOOL_NHWC, NNPOOL_NCHW or the
 * input's OH_NN_Format, of which NONE means NHWC and ND is refused. */
NNPOOL_API nnpool_status nnpool_model_add_nnrt(nnpool_model *model, int32_t code, int32_t layout,
                                               nnpool_operands parameters, nnpool_operands inputs,
                                               nnpool_operands outputs, nnpool_graph_error *error);

/* Takes any descriptor without tensor strides. The type, rank, shape and quantisation come from the
 * operands; where the descriptor states them too, the two must agree. S64 indices are the second
 * output with NNPOOL_INDICES, and the second input of NNPOOL_UNPOOL. */
NNPOOL_API nnpool_status nnpool_model_add_pool(nnpool_model *model, const nnpool_desc *desc,
                                               nnpool_operands inputs, nnpool_operands outputs,
                                               nnpool_graph_error *error);

/* Joins tensors of one type and quantisation along the channels of an nnpool_desc.layout. */
NNPOOL_API nnpool_status nnpool_model_add_concat(nnpool_model *model, int32_t layout,
                                                 nnpool_operands inputs, nnpool_operands outputs,
                                                 nnpool_graph_error *error);

/* Each replaces one list of an operation. */
NNPOOL_API nnpool_status nnpool_model_replace_inputs(nnpool_model *model, uint32_t operation,
                                                     nnpool_operands inputs,
                                                     nnpool_graph_error *error);
NNPOOL_API nnpool_status nnpool_model_replace_outputs(nnpool_model *model, uint32_t operation,
                                                      nnpool_operands outputs,
                                                      nnpool_graph_error *error);

/* Names the model's inputs and outputs, in the order of a run's buffers. The last call counts. */
NNPOOL_API nnpool_status nnpool_model_set_io(nnpool_model *model, nnpool_operands inputs,
                                             nnpool_operands outputs, nnpool_graph_error *error);

/* Checks the model, orders its operations and infers shapes. After that it cannot be changed.
 * A model that is refused can be mended and finished again. */
NNPOOL_API nnpool_status nnpool_model_finish(nnpool_model *model, nnpool_graph_error *error);

/* ---- Reading a finished model ---- */

/* Describes an operand with what was inferred; the caller has set `struct_size`. */
NNPOOL_API nnpool_status nnpool_model_operand(const nnpool_model *model, uint32_t index,
                                              nnpool_operand *operand, nnpool_graph_error *error);

/* An operation with its parameters resolved. It is valid only during the call to the visitor. */
typedef struct nnpool_step {
    uint32_t struct_size;
    uint32_t operation;
    int32_t layout;
    uint32_t reserved;
    const nnpool_desc *desc; /* NULL for a concatenation. Its shape may hold NNPOOL_OPEN. */
    nnpool_operands inputs;  /* The tensors, without the parameters. */
    nnpool_operands outputs;
} nnpool_step;

typedef void nnpool_visitor(void *context, const nnpool_step *step);

/* Calls `visitor` for each operation, in execution order. */
NNPOOL_API nnpool_status nnpool_model_visit(const nnpool_model *model, nnpool_visitor *visitor,
                                            void *context, nnpool_graph_error *error);

/* One line for each operation, for people to read; nothing for an unfinished model.
 * Writes and returns as snprintf(). */
NNPOOL_API size_t nnpool_model_dump(const nnpool_model *model, char *text, size_t size);

/* ---- Compiling ---- */

struct nnpool_opencl;

typedef struct nnpool_compile_options {
    uint32_t struct_size;
    int32_t threads; /* On the CPU, the most that a run uses. Default: nnpool_default_threads(). */
    /* A device from nnpool_opencl_open(), which must outlive the compiled model. Default: the
     * CPU. */
    struct nnpool_opencl *opencl;
    /* Sets the sizes that are NNPOOL_OPEN. There is one entry for each of the model's inputs: its
     * whole shape, or NULL if it has no open size. The list may be NULL if no input has an open
     * size. */
    const int64_t *const *input_shapes;
} nnpool_compile_options;

/* A model's plans for one device and one set of sizes. Share it between threads freely. */
typedef struct nnpool_compiled nnpool_compiled;

/* `model` must be finished, and must outlive the result. `options` may be NULL. */
NNPOOL_API nnpool_status nnpool_compile(nnpool_compiled **compiled, const nnpool_model *model,
                                        const nnpool_compile_options *options,
                                        nnpool_graph_error *error);

/* Ignores NULL. */
NNPOOL_API void nnpool_compiled_destroy(nnpool_compiled *compiled);

/* As nnpool_model_operand(), with every size known. */
NNPOOL_API nnpool_status nnpool_compiled_operand(const nnpool_compiled *compiled, uint32_t index,
                                                 nnpool_operand *operand,
                                                 nnpool_graph_error *error);

/* The size of the arena in which each execution keeps its intermediate tensors. */
NNPOOL_API size_t nnpool_compiled_arena_bytes(const nnpool_compiled *compiled);

/* ---- Running ---- */

/* The arena and workspace of one run at a time. */
typedef struct nnpool_execution nnpool_execution;

/* `compiled` must outlive the result. */
NNPOOL_API nnpool_status nnpool_execution_create(nnpool_execution **execution,
                                                 const nnpool_compiled *compiled,
                                                 nnpool_graph_error *error);

/* Ignores NULL. */
NNPOOL_API void nnpool_execution_destroy(nnpool_execution *execution);

/* Host memory, with the size of the whole buffer. */
typedef struct nnpool_input {
    const void *data;
    size_t bytes;
} nnpool_input;

typedef struct nnpool_output {
    void *data;
    size_t bytes;
} nnpool_output;

/* Runs the model and waits for it. Allocates nothing. No output may overlap another buffer.
 * If an operation fails, as unpool does on a bad index, outputs may be partly written. */
NNPOOL_API nnpool_status nnpool_execution_run(nnpool_execution *execution,
                                              const nnpool_input *inputs, uint32_t input_count,
                                              const nnpool_output *outputs, uint32_t output_count,
                                              nnpool_graph_error *error);

#ifdef __cplusplus
}
#endif

#endif

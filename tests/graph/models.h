/* Shorthand for building models, and the device that they run on. */
#ifndef GRAPH_MODELS_H
#define GRAPH_MODELS_H

#include "support.h"

#include <nnpool/graph.h>

#define LIST(...) list_of((uint32_t[]){__VA_ARGS__}, COUNT_OF(((uint32_t[]){__VA_ARGS__})))
#define NOTHING list_of(NULL, 0)

/* Requires success. A call that ran out of memory must say so, and is then made again. */
#define OK(call)                                                                                   \
    while (must_repeat(call, __FILE__, __LINE__))                                                  \
    continue

enum { NONE = -1, SKIPPED = 77 };

/* The codes of NNAPI */
enum { NNAPI_SAME = 1, NNAPI_VALID = 2 };

/* NNRt's parameters, in the order of nnrt_tag()'s tables */
enum { KERNEL, STRIDE, PAD_MODE, PAD_LIST, ACTIVATION, ROUND_MODE, GLOBAL, NNRT_PARAMETERS };

extern nnpool_graph_error error;
extern struct nnpool_opencl *device; /* NULL is the CPU. */

bool must_repeat(nnpool_status status, const char *file, int line);

/* Runs the tests on the CPU, or with the argument --opencl on a device. Returns the exit code. */
int run_on_chosen_device(int argc, char **argv, int (*run_all)(void));

static inline nnpool_operands list_of(const uint32_t *indices, int count) {
    return (nnpool_operands){.count = (uint32_t)count, .indices = indices};
}

void shuffle(rng *random, uint32_t *items, int count);

nnpool_model *new_model(void);
uint32_t add_operand(nnpool_model *model, nnpool_operand operand);

/* An operand whose shape and quantisation are to be inferred. */
uint32_t add_result(nnpool_model *model, int32_t dtype);

/* An operand that fits the input of `desc`. */
nnpool_operand input_of(const nnpool_desc *desc);

/* `desc` without what the operands say. */
nnpool_desc without_tensors(nnpool_desc desc);

/* Stores `count` values in the operand's own type. */
void set_integers(nnpool_model *model, uint32_t operand, int32_t dtype, const int64_t *values,
                  int count);
uint32_t add_scalar(nnpool_model *model, int32_t dtype, int64_t value);
uint32_t add_tagged(nnpool_model *model, int32_t tag, int32_t dtype, const int64_t *values,
                    int count);

int32_t nnrt_tag(int32_t code, int parameter);
int32_t nnrt_dtype(int parameter);

/* For the chosen device. `input_shapes` may be NULL. */
nnpool_compiled *compile(const nnpool_model *model, int32_t threads,
                         const int64_t *const *input_shapes);
nnpool_execution *new_execution(const nnpool_compiled *compiled);

#endif

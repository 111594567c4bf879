#ifndef FUZZ_GRAPH_RUN_H
#define FUZZ_GRAPH_RUN_H

#include <nnpool/graph.h>

enum { MOST_OPERANDS = 128 };

/* If a compiled model is small, runs it and compares its outputs with those of its steps taken one
 * by one, each into a tensor of its own. `constants` are by operand, and NULL for the others. */
void run_and_compare(const nnpool_model *model, const nnpool_compiled *compiled,
                     nnpool_operands inputs, nnpool_operands outputs, void *const *constants);

/* 0 for an unknown type. */
size_t element_bytes(int32_t dtype);

/* In a double, which cannot overflow. */
double operand_bytes(const nnpool_operand *operand);

/* A small operand's data, from malloc(): whole numbers from 1 to 13, which every type holds. */
void *new_data(const nnpool_operand *operand);

#endif

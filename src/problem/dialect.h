/* How each runtime turns a window's integer sum into an output, held as data. */
#ifndef NNPOOL_DIALECT_H
#define NNPOOL_DIALECT_H

#include <stdbool.h>

#include "base/dtype.h"
#include "nnpool/nnpool.h"
#include "problem/formula.h"

struct formula {
    uint8_t core, tie, zero, ratio, then;
};

struct problem;

bool nnpool_is_dialect(int32_t dialect);
bool nnpool_dialect_requantises(int32_t dialect);
bool nnpool_dialect_indexes_planes(int32_t dialect);

/* Whether the other layout may have another formula: these runtimes pick their kernels by it. */
static inline bool formula_follows_layout(const nnpool_desc *desc) {
    return desc->op == NNPOOL_AVG && is_integer(desc->dtype) &&
           (desc->dialect == NNPOOL_DIALECT_TORCH ||
            desc->dialect == NNPOOL_DIALECT_TORCH_QNNPACK ||
            desc->dialect == NNPOOL_DIALECT_ONEDNN);
}

/* The formula for an integer problem whose geometry and quantisation are set. For max and min it
 * is the one that requantises a single value. */
struct formula nnpool_formula(const nnpool_desc *desc, const struct problem *problem);

#endif

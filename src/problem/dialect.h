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
/* Whether one of its rules goes by the layout, as its runtime's choice of kernel does. */
bool nnpool_dialect_rounds_by_layout(int32_t dialect);

/* The formula for an integer problem whose geometry and quantisation are set. For max and min it
 * is the one that requantises a single value. */
struct formula nnpool_formula(const nnpool_desc *desc, const struct problem *problem);

#endif

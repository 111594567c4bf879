/* Where the elements of one tensor lie. */
#ifndef NNPOOL_TENSOR_H
#define NNPOOL_TENSOR_H

#include <stdbool.h>

#include "nnpool/nnpool.h"

struct tensor {
    ptrdiff_t step[NNPOOL_MAX_RANK];
    ptrdiff_t bytes; /* 0 for an empty batch. */
};

static inline int first_spatial_axis(const nnpool_desc *desc) {
    return desc->layout == NNPOOL_CHANNELS_FIRST ? 2 : 1;
}

/* Lays out the descriptor's input or output, of the given shape. */
nnpool_status nnpool_tensor_init(struct tensor *tensor, const nnpool_desc *desc,
                                 const int64_t *shape, bool output, nnpool_error *error);

#endif

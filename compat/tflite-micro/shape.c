/* Turns a tensor's sizes and an operator's axes into the three sizes that the reductions take. */
#include "nnpool/reduce.h"

#include <stdbool.h>

static bool names_axis(const int32_t *axes, int32_t count, int32_t axis, int32_t rank) {
    for (int32_t i = 0; i < count; i++)
        if (axes[i] == axis || axes[i] == axis - rank)
            return true;
    return false;
}

nnpool_reduce_status nnpool_reduce_shape_init(nnpool_reduce_shape *shape, const int *sizes,
                                              int32_t rank, const int32_t *axes,
                                              int32_t axis_count) {
    if (!shape || !sizes || !axes || rank < 1 || axis_count < 1)
        return NNPOOL_REDUCE_INVALID;
    for (int32_t i = 0; i < axis_count; i++)
        if (axes[i] < -rank || axes[i] >= rank)
            return NNPOOL_REDUCE_INVALID;
    nnpool_reduce_shape found = {1, 1, 1};
    int32_t elements = 1;
    for (int32_t axis = 0; axis < rank; axis++) {
        const int32_t size = sizes[axis];
        if (size < 1 || size > INT32_MAX / elements)
            return NNPOOL_REDUCE_INVALID;
        elements *= size;
        if (!names_axis(axes, axis_count, axis, rank))
            *(found.reduced == 1 ? &found.outer : &found.inner) *= size;
        else if (found.inner == 1 || size == 1)
            found.reduced *= size;
        else
            return NNPOOL_REDUCE_UNSUPPORTED;
    }
    /* With nothing to reduce, one long pixel is faster than many short ones. */
    *shape = found.reduced == 1 ? (nnpool_reduce_shape){1, 1, elements} : found;
    return NNPOOL_REDUCE_OK;
}

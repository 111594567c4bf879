/* A dense array in memory. Its axes are named by one letter each, as in "nchw". */
#ifndef CLI_TENSOR_H
#define CLI_TENSOR_H

#include "failure.h"

#include <nnpool/nnpool.h>

typedef struct {
    int32_t dtype;
    int rank;
    int64_t shape[NNPOOL_MAX_RANK];
    const char *axes; /* NULL where nothing has said what they mean. */
    void *data;       /* The owner frees it, also after a failure. */
    size_t bytes;
} tensor;

/* Aligned to a cache line. Refuses more than the machine's memory rather than be killed later. */
bool allocate(uint64_t bytes, void **memory, failure *why);

/* What the type and shape need, or UINT64_MAX if that overflows. */
uint64_t tensor_size(const tensor *array);

/* Sets `data` and `bytes` for the type and shape. */
bool tensor_allocate(tensor *array, failure *why);

/* Reorders one number per axis of `from` for the axes of `to`; a new axis gets `absent`. */
void map_axes(const char *from, const int64_t *values, const char *to, int64_t absent,
              int64_t *mapped);

/* The size of an axis, or 1 if the tensor has no such axis. */
int64_t tensor_extent(const tensor *array, char axis);

/* Transposes to `axes`, which may add axes and may drop those of size 1. */
bool tensor_arrange(tensor *array, const char *axes, failure *why);

#endif

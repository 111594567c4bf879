/* A dense array in memory. Its axes are named by one letter each, as in "nchw". */
#ifndef CLI_TENSOR_H
#define CLI_TENSOR_H

#include "failure.h"

#include <nnpool/nnpool.h>

/* What a file may hold besides the library's types: indices, and bf16, which NumPy lacks. */
enum { TYPE_U32 = -1, TYPE_U64 = -2, TYPE_RAW16 = -3 };

size_t type_bytes(int32_t dtype);
const char *type_name(int32_t dtype);

typedef struct {
    int32_t dtype; /* As stored in its file. */
    int rank;
    int64_t shape[NNPOOL_MAX_RANK];
    const char *axes; /* NULL where nothing has said what they mean. */
    void *data;       /* The owner frees it, also after a failure. */
    size_t bytes;
} tensor;

/* Whether the machine has that much memory. An allocation of more may succeed, but the system then
 * kills the process when it touches the pages. */
bool fits_in_memory(uint64_t bytes, failure *why);

/* Aligned to a cache line. Refuses what does not fit in memory. */
bool allocate(uint64_t bytes, void **memory, failure *why);

/* What the type and shape need, or UINT64_MAX if that overflows. */
uint64_t tensor_size(const tensor *array);

/* Sets `data` and `bytes` for the type and shape. */
bool tensor_allocate(tensor *array, failure *why);

/* The size of an axis, or 1 if the tensor has no such axis. */
int64_t tensor_extent(const tensor *array, char axis);

/* Transposes to `axes`, which may add axes and may drop those of size 1. */
bool tensor_arrange(tensor *array, const char *axes, failure *why);

#endif

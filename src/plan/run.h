/* Running a plan on buffers that the library has laid out itself. */
#ifndef NNPOOL_RUN_H
#define NNPOOL_RUN_H

#include <stdbool.h>

#include "nnpool/nnpool.h"

static inline bool bytes_overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return a_bytes && b_bytes &&
           ((uintptr_t)a - (uintptr_t)b < b_bytes || (uintptr_t)b - (uintptr_t)a < a_bytes);
}

/* Hosts only. As nnpool_run_part(), but the output may lie in the gaps of the input, and the
 * workspace is that of all parts. */
void nnpool_run_unchecked(const nnpool_plan *plan, const nnpool_buffers *buffers, int32_t part,
                          int32_t parts);

#endif

/* Exchanging the public structs that start with their size. */
#ifndef NNPOOL_STRUCTS_H
#define NNPOOL_STRUCTS_H

#include "base/compiler.h"
#include "nnpool/nnpool.h"

/* Copies a caller's struct of another release into `ours`, with zeros for the fields it lacks. */
nnpool_status nnpool_adopt_struct(void *ours, size_t our_size, const void *theirs,
                                  nnpool_error *error);

/* The reverse, for a struct that nnpool_adopt_struct() has accepted. Writes as much of `ours` as
 * `theirs` holds, and leaves its `struct_size` as it is. */
static inline void fill_their_struct(void *theirs, const void *ours, size_t our_size) {
    const uint32_t size = *(const uint32_t *)theirs;
    copy_bytes(theirs, ours, size < our_size ? size : our_size);
    *(uint32_t *)theirs = size;
}

#endif

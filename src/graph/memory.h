/* Every allocation of the graph layer. Blocks are released with free(). */
#ifndef NNPOOL_GRAPH_MEMORY_H
#define NNPOOL_GRAPH_MEMORY_H

#include <stdint.h>
#include <stdlib.h>

/* Zeroed. NULL means no memory, even for an empty array. */
static inline void *graph_allocate(size_t count, size_t size) {
    return calloc(count ? count : 1, size ? size : 1);
}

/* Returns `array` with room for entry `count`, or NULL and leaves it as it was. */
static inline void *graph_grow(void *array, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity)
        return array;
    const size_t larger = 2 * *capacity + 8;
    void *grown = larger <= SIZE_MAX / size ? realloc(array, larger * size) : NULL;
    if (grown)
        *capacity = larger;
    return grown;
}

#endif

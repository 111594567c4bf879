/* The list of layers: tab-separated text whose header names the columns. */
#ifndef BENCH_LAYERS_H
#define BENCH_LAYERS_H

#include <nnpool/nnpool.h>
#include <stdbool.h>

enum { MAX_LAYERS = 1000, NAME_BYTES = 128, LAST_DTYPE = NNPOOL_BOOL };

typedef struct layer {
    char name[NAME_BYTES], group[NAME_BYTES];
    bool in_dtype[LAST_DTYPE + 1];
    nnpool_desc desc; /* With channels first, and valid in each of those types. */
} layer;

/* Returns the number of layers read, or 0 after printing what is wrong. */
int layers_read(const char *path, layer layers[MAX_LAYERS]);

#endif

/* The list of layers: tab-separated text whose header names the columns. */
#ifndef BENCH_LAYERS_H
#define BENCH_LAYERS_H

#include <nnpool/nnpool.h>

enum { MAX_LAYERS = 1000, NAME_BYTES = 128 };

typedef struct layer {
    char name[NAME_BYTES], group[NAME_BYTES];
    nnpool_desc desc; /* Valid, as f32 with channels first. */
} layer;

/* Returns the number of layers read, or 0 after printing what is wrong. */
int layers_read(const char *path, layer layers[MAX_LAYERS]);

#endif

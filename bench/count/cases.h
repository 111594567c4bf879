#ifndef BENCH_COUNT_CASES_H
#define BENCH_COUNT_CASES_H

#include "layers.h"

#include <stdio.h>
#include <stdlib.h>

/* A counting program's main(): counts each layer of the list that it is given, in each type. */
static inline int count_cases(int argc, char **argv, void (*count_case)(const layer *, int32_t)) {
    static layer layers[MAX_LAYERS];
    if (argc != 2) {
        fprintf(stderr, "usage: %s LAYERS.tsv\n", argv[0]);
        return 2;
    }
    const int count = layers_read(argv[1], layers);
    for (int32_t dtype = 1; dtype <= LAST_DTYPE; dtype++)
        for (const layer *row = layers; row < layers + count; row++)
            if (row->in_dtype[dtype])
                count_case(row, dtype);
    return count ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif

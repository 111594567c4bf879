#ifndef BENCH_OPENCL_SETTINGS_H
#define BENCH_OPENCL_SETTINGS_H

#include "options.h"

enum { MAX_BATCHES = 8 };

typedef struct settings {
    options common; /* What the CPU benchmark also takes. There is one list. */
    const char *device;
    int batches[MAX_BATCHES + 1]; /* Then 0. */
    uint64_t memory;              /* In bytes. */
} settings;

/* Exits after --help, or after saying what is wrong. */
settings settings_parse(int argc, char **argv);

#endif

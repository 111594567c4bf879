#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "layers.h"

#include <stdbool.h>

enum { EXIT_USAGE = 2, MAX_LISTS = 8 };

/* Each program that links options.c defines it. */
extern const char program_name[];

/* Says what is wrong with the command line, and exits. */
_Noreturn void refuse(const char *reason, const char *value);

int parse_passes(const char *text);

typedef struct options {
    char **lists; /* Paths of lists of layers, then NULL. */
    const char *tsv;
    const char *name, *group, *dtype, *layout; /* Comma-separated filters; NULL lets all pass. */
    const char *without;  /* Part of the name of a peer's method to leave out, or NULL. */
    const char *runtimes; /* The command that starts the worker, or NULL. */
    nnpool_options nnpool;
    int passes;
    bool peers, check, misaligned, cold;
} options;

/* Exits after --help, or after saying what is wrong. */
options options_parse(int argc, char **argv);

bool options_select(const options *chosen, const layer *row, int32_t dtype, int32_t layout);

#endif

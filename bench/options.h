/* The flags of nnpool_bench, some of which the other benchmarks take too. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "layers.h"

#include <getopt.h>
#include <stdbool.h>

enum { EXIT_USAGE = 2, MAX_LISTS = 8 };

/* Each program that links options.c defines it. */
extern const char program_name[];

/* Says what is wrong with the command line, and exits. */
_Noreturn void refuse(const char *reason, const char *value);

typedef struct options {
    char **lists; /* Paths of lists of layers, then NULL. */
    const char *tsv;
    const char *name, *group, *dtype, *layout; /* Comma-separated filters; NULL lets all pass. */
    const char *without;  /* Part of the name of a peer's method to leave out, or NULL. */
    const char *runtimes; /* The command that starts the worker, or NULL. */
    const char *release;  /* The path of release 1.0's shared library, or NULL. */
    nnpool_options nnpool;
    int passes;
    bool peers, check, misaligned, cold;
} options;

/* clang-format off */
#define SHARED_FLAGS \
    {"layer", required_argument, NULL, 'n'}, {"group", required_argument, NULL, 'g'}, \
    {"dtype", required_argument, NULL, 'd'}, {"layout", required_argument, NULL, 'l'}, \
    {"kernel", required_argument, NULL, 'k'}, {"passes", required_argument, NULL, 'p'}, \
    {"help", no_argument, NULL, 'h'}
/* clang-format on */

/* Takes one of those from getopt_long(). Exits after --help, and on any other flag. */
void options_take_shared(options *chosen, int flag, const char *help);

/* Exits after --help, or after saying what is wrong. */
options options_parse(int argc, char **argv);

bool options_select(const options *chosen, const layer *row, int32_t dtype, int32_t layout);

#endif

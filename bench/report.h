/* The table on standard output, the summaries under it, and the TSV file. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "field.h"
#include "layers.h"

#include <stdio.h>

/* Times are in microseconds, and NaN where nobody did the case. */
typedef struct result {
    const char *list;
    const layer *row;
    int32_t dtype, layout;
    double subject, release, peer, floor;
    char kernel[64], release_kernel[64], peer_name[80];
    double best_of[CONTENDERS];
} result;

/* `field` must hold an entry of nnpool that is right. */
result result_of(const layer *row, const problem *task, const entry *field);

void report_heading(bool with_release);
void report_row(const result *outcome, int number, int total, bool with_release);
void report_means(const result *results, int count);
void report_tsv(FILE *file, const result *results, int count);

#endif

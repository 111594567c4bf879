/* What the OpenCL benchmark prints and writes. */
#ifndef BENCH_OPENCL_TABLE_H
#define BENCH_OPENCL_TABLE_H

#include "race.h"

#include <stdio.h>

void table_heading(void);
void table_row(const race *entry);
void table_skipped(const race *entry, const char *reason);

/* Geometric means by group, type and layout. The races have one batch size. */
void table_means(const race *races, int count);

/* With the geometry that pytorch.py needs to repeat each case. */
void table_tsv(FILE *file, const char *device, const race *races, int count);

#endif

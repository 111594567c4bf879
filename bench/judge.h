/* Checks outputs against the tests' naive reference. */
#ifndef BENCH_JUDGE_H
#define BENCH_JUDGE_H

#include "contender.h"

#include <reference.h>

typedef struct judge {
    const problem *task;
    reference_problem reference;
    void *expected;
    const float *means; /* Of an integer average, before rounding. Made when first needed. */
} judge;

judge judge_prepare(const problem *task);

/* Makes every output and index wrong, so that nobody passes on the work of the one before. */
void judge_spoil_output(const judge *referee);

/* NULL if the results are right, otherwise "output" or "index". A peer may break an integer
 * average's ties either way, and keeps its indices in a form of its own, which is not judged. */
const char *judge_fault(judge *referee, role author, reference_mismatch *mismatch);

#endif

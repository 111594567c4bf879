/* Checks outputs against the tests' naive reference. */
#ifndef BENCH_JUDGE_H
#define BENCH_JUDGE_H

#include "contender.h"

#include <reference.h>

typedef struct judge {
    const problem *task;
    reference_problem reference;
    void *expected;
} judge;

judge judge_prepare(const problem *task);

/* Makes every output wrong, so that nobody passes on the work of the one before. */
void judge_spoil_output(const judge *referee);

/* Whether the problem's output is right. A peer may break an integer average's ties either way. */
bool judge_accepts(const judge *referee, role author, reference_mismatch *mismatch);

#endif

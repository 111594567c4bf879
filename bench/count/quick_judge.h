#ifndef BENCH_COUNT_QUICK_JUDGE_H
#define BENCH_COUNT_QUICK_JUDGE_H

#include "judge.h"
#include "memory.h"

#include <stdio.h>
#include <stdlib.h>

/* The naive reference takes minutes when emulated. It need only judge the outputs that differ from
 * the portable kernel's, which the tests hold to it. */
static inline judge quick_judge(const problem *task) {
    const nnpool_options options = {.struct_size = sizeof options, .kernel = "portable"};
    judge referee = {.task = task, .expected = memory_take(task->geometry.output_bytes)};
    problem portable = *task;
    portable.options = &options;
    portable.output = referee.expected;
    step call; /* Preparing makes the first call. */
    if (reference_resolve(&task->desc, &referee.reference) ||
        !nnpool_contender.prepare(&portable, 0, &call)) {
        fprintf(stderr, "the portable kernel refused a layer\n");
        exit(EXIT_FAILURE);
    }
    return referee;
}

#endif

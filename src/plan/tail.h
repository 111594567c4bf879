/* TFLite's optimised MEAN rounds whole blocks of 16 channels one way, and those left over another.
 * Kernels know nothing of that: the leftover channels become a second job. */
#ifndef NNPOOL_TAIL_H
#define NNPOOL_TAIL_H

#include "cpu/kernel.h"

/* Runs a job whose problem has `tail_start` set. */
void nnpool_run_with_tail(const struct job *job, const struct kernel *kernel);

#endif

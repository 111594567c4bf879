/* TFLite's optimised MEAN rounds whole blocks of 16 channels one way, and those left over another.
 * Kernels know nothing of that: the leftover channels become a second job. */
#ifndef NNPOOL_TAIL_H
#define NNPOOL_TAIL_H

#include "cpu/kernel.h"

/* The problem of the leftover channels, or planes. */
void nnpool_tail_problem(struct problem *tail, const struct problem *whole);

/* Runs a job whose problem has `tail_start` set. Leftover planes take the job's own schedule. */
void nnpool_run_with_tail(const struct job *job, const struct schedule *for_channels);

#endif

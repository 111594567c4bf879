/* The steps before and after a run of a recorded problem. */
#ifndef RECORDED_REPLAY_H
#define RECORDED_REPLAY_H

#include "records.h"
#include "reference.h"

/* The recorded input, and garbage in the other buffers. Each ends at its region's guard. */
nnpool_buffers replay_buffers(const record *r, const reference_problem *problem,
                              size_t workspace_bytes);

/* NULL if the results are the recorded ones, otherwise what is wrong. */
const char *replay_fault(const record *r, const reference_problem *problem,
                         const nnpool_buffers *buffers);

#endif

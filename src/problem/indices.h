/* The indices that an unpool reads. */
#ifndef NNPOOL_INDICES_H
#define NNPOOL_INDICES_H

#include "problem/problem.h"

/* Whether every index lies in the output. */
bool nnpool_can_unpool(const struct problem *problem, const int64_t *indices);

#endif

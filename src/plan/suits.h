/* Which class of shapes each family of kernels was written for. */
#ifndef NNPOOL_SUITS_H
#define NNPOOL_SUITS_H

#include "cpu/kernel.h"

/* Whether the kernel, if it is able to run the problem, is likely to be the fastest. False for the
 * families that estimate.h compares. */
bool nnpool_suits(const struct kernel *kernel, const struct problem *problem);

#endif

/* The portable kernel's parts that others call. */
#ifndef NNPOOL_PORTABLE_H
#define NNPOOL_PORTABLE_H

#include "cpu/blocks.h"

extern const struct kernel nnpool_portable;

/* A block_visitor for any problem but unpool. It needs no context. */
void nnpool_pool_block(const struct block *block, void *context);

void nnpool_unpool(const struct job *job);

#endif

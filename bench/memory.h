/* The memory of the case being measured. */
#ifndef BENCH_MEMORY_H
#define BENCH_MEMORY_H

#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64 };

static inline size_t lines_in(size_t bytes) { return (bytes + CACHE_LINE - 1) / CACHE_LINE; }

static inline size_t past_line(const void *at) { return (uintptr_t)at % CACHE_LINE; }

/* Zeroed whole cache lines, on huge pages where the system has them, and a spare line after them
 * because XNNPACK reads past its input. Exits if there is no memory. */
void *memory_take(size_t bytes);

void memory_release_all(void);

/* Pushes all data and code out of the caches, by reading more than they hold. */
void memory_evict_caches(void);

#endif

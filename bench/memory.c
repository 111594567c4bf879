#include "memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, SMALLEST_CHUNK = 16 * HUGE_PAGE, EVICTION_BYTES = 128 << 20 };

/* Heads a mapping from which buffers are cut back to back, as in a runtime's arena. */
typedef struct chunk {
    struct chunk *older;
    size_t bytes, used;
} chunk;

static chunk *newest;
static volatile char *eviction_buffer;

static size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

static void add_chunk(size_t needed) {
    size_t bytes = (needed > SMALLEST_CHUNK ? needed : SMALLEST_CHUNK) + (2 * (size_t)HUGE_PAGE);
    chunk *added = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (added == MAP_FAILED) {
        perror("cannot map memory");
        exit(EXIT_FAILURE);
    }
#ifdef MADV_HUGEPAGE
    madvise(added, bytes, MADV_HUGEPAGE);
#endif
    size_t to_huge_page = round_up((uintptr_t)(added + 1), HUGE_PAGE) - (uintptr_t)added;
    *added = (chunk){.older = newest, .bytes = bytes, .used = to_huge_page};
    newest = added;
}

void *memory_take(size_t bytes) {
    size_t needed = round_up(bytes, CACHE_LINE) + CACHE_LINE;
    if (!newest || newest->bytes - newest->used < needed)
        add_chunk(needed);
    void *taken = (char *)newest + newest->used;
    newest->used += needed;
    return taken;
}

void memory_evict_caches(void) {
    if (!eviction_buffer) /* Written once, as untouched pages are all the same page of zeros. */
        eviction_buffer = memset(memory_take(EVICTION_BYTES), 1, EVICTION_BYTES);
    for (size_t i = 0; i < EVICTION_BYTES; i += CACHE_LINE)
        (void)eviction_buffer[i];
}

void memory_release_all(void) {
    eviction_buffer = NULL;
    while (newest) {
        chunk *older = newest->older;
        munmap(newest, newest->bytes);
        newest = older;
    }
}

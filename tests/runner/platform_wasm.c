/* WebAssembly has no guard pages, so painted fences catch writes beside a region. The input ends
 * where the memory does: reading past it traps, and the engine then prints the call stack. */
#include "platform.h"

#include <nnpool/text.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGION_BYTES = 1 << 20,
    FENCE_BYTES = 4096,
    FENCE_PAINT = 0x5A,
    PAGE_BYTES = 1 << 16,
    SPACING = PAGE_BYTES + REGION_BYTES, /* A page has room for two fences. */
};

_Static_assert(REGION_INPUT == 0, "regions are counted back from the end of memory");

static unsigned char *memory_end(void) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address is an offset into the memory.
    return (unsigned char *)(__builtin_wasm_memory_size(0) * PAGE_BYTES);
}

size_t platform_region_bytes(void) { return REGION_BYTES; }

unsigned char *platform_region(int region) {
    static unsigned char *end;
    if (!end) {
        if (__builtin_wasm_memory_grow(0, REGION_COUNT * SPACING / PAGE_BYTES) == SIZE_MAX)
            abort();
        end = memory_end();
    }
    return end - ((ptrdiff_t)region * SPACING) - REGION_BYTES;
}

/* Fence 2r is before region r, and 2r + 1 after region r + 1. */
enum { FENCES = (2 * REGION_COUNT) - 1 };

static unsigned char *fence(int index) {
    return platform_region(index / 2) - (index % 2 ? PAGE_BYTES : FENCE_BYTES);
}

bool platform_survives(void (*body)(void *), void *argument) {
    for (int i = 0; i < FENCES; i++)
        memset(fence(i), FENCE_PAINT, FENCE_BYTES);
    body(argument);
    /* Had the heap grown the memory, over-reads would go unnoticed. */
    bool intact = region_end(REGION_INPUT, 0) == memory_end();
    for (int i = 0; i < FENCES; i++)
        for (int at = 0; at < FENCE_BYTES; at++)
            intact &= fence(i)[at] == FENCE_PAINT;
    return intact;
}

void platform_print_problem(const nnpool_desc *desc) {
    char flags[1024];
    nnpool_format_flags(desc, flags, sizeof flags);
    puts(flags);
}

#include "platform.h"

#include <nnpool/text.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { REGION_BYTES = 1 << 20 };

size_t platform_region_bytes(void) { return REGION_BYTES; }

/* The middle third of a reservation. The rest is never committed, and so faults. */
static unsigned char *commit_between_guards(void) {
    unsigned char *reserved =
        VirtualAlloc(NULL, 3 * (size_t)REGION_BYTES, MEM_RESERVE, PAGE_NOACCESS);
    if (!reserved ||
        !VirtualAlloc(reserved + REGION_BYTES, REGION_BYTES, MEM_COMMIT, PAGE_READWRITE)) {
        (void)fprintf(stderr, "reserving a guarded region: error %lu\n", GetLastError());
        exit(EXIT_FAILURE);
    }
    return reserved + REGION_BYTES;
}

unsigned char *platform_region(int region) {
    static unsigned char *regions[REGION_COUNT];
    if (!regions[region])
        regions[region] = commit_between_guards();
    return regions[region];
}

/* GCC has no __try, so a fault ends the program. */
bool platform_survives(void (*body)(void *), void *argument) {
    body(argument);
    return true;
}

void platform_print_problem(const nnpool_desc *desc) {
    char flags[1024];
    nnpool_format_flags(desc, flags, sizeof flags);
    puts(flags);
}

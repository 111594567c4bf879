/* All that the runner needs from the machine, beyond printf() of text and longs. */
#ifndef RUNNER_PLATFORM_H
#define RUNNER_PLATFORM_H

#include <nnpool/nnpool.h>
#include <stdbool.h>

enum {
    REGION_INPUT,
    REGION_OUTPUT,
    REGION_INDICES,
    REGION_WORKSPACE,
    REGION_FIRST_RESULT,
    REGION_FIRST_INDICES,
    REGION_COUNT
};

/* The size of every region, a multiple of 64. It bounds the problems that are drawn. */
size_t platform_region_bytes(void);

/* Where the machine can arrange it, touching the byte before or after a region faults. */
unsigned char *platform_region(int region);

/* The last `bytes` of a region, so that an overrun meets the guard. */
static inline unsigned char *region_end(int region, size_t bytes) {
    return platform_region(region) + platform_region_bytes() - bytes;
}

/* Calls body(argument); false if it faulted. */
bool platform_survives(void (*body)(void *), void *argument);

/* Prints the problem on one line, as well as the machine can. */
void platform_print_problem(const nnpool_desc *desc);

#endif

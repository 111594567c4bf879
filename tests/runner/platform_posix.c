#include "platform.h"

#include <nnpool/text.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Guards as large as a region also catch an access that is a whole row or image astray. */
enum { REGION_BYTES = 1 << 20, GUARD_BYTES = REGION_BYTES };

size_t platform_region_bytes(void) { return REGION_BYTES; }

static unsigned char *map_between_guards(void) {
    unsigned char *mapping =
        mmap(NULL, REGION_BYTES + (2 * GUARD_BYTES), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED ||
        mprotect(mapping + GUARD_BYTES, REGION_BYTES, PROT_READ | PROT_WRITE) != 0) {
        perror("mapping a guarded region");
        exit(EXIT_FAILURE);
    }
    return mapping + GUARD_BYTES;
}

unsigned char *platform_region(int region) {
    static unsigned char *regions[REGION_COUNT];
    if (!regions[region])
        regions[region] = map_between_guards();
    return regions[region];
}

static sigjmp_buf recovery;

static void recover(int signal_number) { siglongjmp(recovery, signal_number); }

bool platform_survives(void (*body)(void *), void *argument) {
    enum { FAULTS = 4 };
    static const int faults[FAULTS] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    static struct sigaction previous[FAULTS];
    struct sigaction action = {.sa_handler = recover};
    for (int i = 0; i < FAULTS; i++)
        sigaction(faults[i], &action, &previous[i]);
    volatile bool survived = false;
    if (sigsetjmp(recovery, 1) == 0) {
        body(argument);
        survived = true;
    }
    for (int i = 0; i < FAULTS; i++)
        sigaction(faults[i], &previous[i], NULL);
    return survived;
}

void platform_print_problem(const nnpool_desc *desc) {
    char flags[1024];
    nnpool_format_flags(desc, flags, sizeof flags);
    puts(flags);
}

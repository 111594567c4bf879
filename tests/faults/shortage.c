#include "shortage.h"

#include "with_cmocka.h"

#include <limits.h>

_Atomic long allocations_asked, live_blocks;

static long first_failing, end_of_failing;
static bool unanswered;

bool allocation_must_fail(void) {
    const long index = allocations_asked++;
    if (index < first_failing || index >= end_of_failing)
        return false;
    unanswered = true;
    return true;
}

bool ran_out_of_memory(void) {
    if (!unanswered)
        return false;
    unanswered = false;
    end_of_failing = 0;
    return true;
}

/* Returns whether the attempt came as far as allocation `first`. */
static bool attempt_with(long first, long end, void (*attempt)(void *), void *subject) {
    const long blocks_before = live_blocks;
    allocations_asked = 0;
    first_failing = first;
    end_of_failing = end;
    attempt(subject);
    end_of_failing = 0;
    if (ran_out_of_memory())
        fail_msg("the failure of allocation %ld went unnoticed", first);
    if (live_blocks != blocks_before)
        fail_msg("%ld blocks leak if allocation %ld fails", live_blocks - blocks_before, first);
    return allocations_asked > first;
}

long fail_each_allocation(void (*attempt)(void *), void *subject) {
    long turn = 0;
    for (; attempt_with(turn, turn + 1, attempt, subject); turn++)
        attempt_with(turn, LONG_MAX, attempt, subject);
    return turn;
}

/* Running out of memory at each allocation in turn. A test that links nnpool_failing_heap has its
 * own allocations and the library's sent through here, but not those of shared libraries. */
#ifndef FAULTS_SHORTAGE_H
#define FAULTS_SHORTAGE_H

#include <stdbool.h>

/* Calls `attempt` until it has met a failure at each of its allocations: once with that one alone
 * failing, and once with all from there on. Fails the test if a call leaks, or does not ask
 * ran_out_of_memory() after a failure. Returns how many allocations an undisturbed call makes. */
long fail_each_allocation(void (*attempt)(void *subject), void *subject);

/* Whether an allocation has failed since the last time of asking. If so, no more will. */
bool ran_out_of_memory(void);

/* For the heap: it asks before each allocation, and counts the blocks that are not yet freed. */
bool allocation_must_fail(void);
extern _Atomic long allocations_asked, live_blocks;

#endif

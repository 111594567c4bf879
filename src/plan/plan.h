/* What an nnpool_plan holds: every choice that a run needs. */
#ifndef NNPOOL_PLAN_H
#define NNPOOL_PLAN_H

#include "cpu/kernel.h"

/* Three are enough: a kernel with two children needs no other schedule to run in place, and a
 * kernel with a tail has at most one child. */
enum { SCHEDULES = 3 };

/* The plan keeps one cut for each of these numbers of parts: 2, 3, 4, up to 8, up to 16, and
 * more. */
enum { PART_COUNTS = 6 };

struct plan {
    uint32_t seal; /* Tells a plan from memory that never was one. */
    /* How many threads the work is worth, and along what they divide it. See parts.c. */
    int32_t worthy_threads;
    uint8_t cuts[PART_COUNTS];
    /* Which schedule runs a call in place, and which the channels of a tail. */
    uint8_t in_place, tail;
    /* Whether a call is no more than the first schedule's run on an input and an output. */
    bool is_plain;
    bool is_placed;          /* `is_plain`, and the first schedule is placed. */
    uint8_t misaligned_bits; /* The bits that must be zero in a tensor's address. */
    size_t workspace;
    struct problem problem;
    struct schedule schedules[SCHEDULES];
};

_Static_assert(sizeof(struct plan) <= sizeof(nnpool_plan), "NNPOOL_PLAN_BYTES is frozen");

enum { PLAN_SEAL = 0x6E6E706C, WORKSPACE_GAP = 16 * 1024 };

/* NULL unless nnpool_plan_init() made it. */
static inline const struct plan *open_plan(const nnpool_plan *opaque) {
    const struct plan *plan = (const struct plan *)opaque;
    return plan && plan->seal == PLAN_SEAL ? plan : NULL;
}

static inline const struct kernel *kernel_of(const struct plan *plan) {
    return plan->schedules[0].kernel;
}

static inline bool has_stages(const struct plan *plan) {
    return NNPOOL_HOSTED && kernel_of(plan)->stages;
}

#endif

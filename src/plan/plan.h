/* What an nnpool_plan holds. */
#ifndef NNPOOL_PLAN_H
#define NNPOOL_PLAN_H

#include "cpu/kernel.h"

struct plan {
    uint32_t seal; /* Tells a plan from memory that never was one. */
    bool flags_doubt;
    const struct kernel *kernel;
    size_t workspace;
    struct problem problem;
};

_Static_assert(sizeof(struct plan) <= sizeof(nnpool_plan), "NNPOOL_PLAN_BYTES is frozen");

enum { PLAN_SEAL = 0x6E6E706C, WORKSPACE_ALIGNMENT = 64, WORKSPACE_GAP = 16 * 1024 };

/* NULL unless nnpool_plan_init() made it. */
static inline const struct plan *open_plan(const nnpool_plan *opaque) {
    const struct plan *plan = (const struct plan *)opaque;
    return plan && plan->seal == PLAN_SEAL ? plan : NULL;
}

static inline bool has_stages(const struct plan *plan) {
    return NNPOOL_HOSTED && plan->kernel->stages;
}

#endif

#include "plan/select.h"

#include "cpu/detect.h"
#include "plan/estimate.h"
#include "plan/suits.h"
#include "plan/thresholds.h"
#include "problem/rounding.h"

/* Only vector kernels have children, and only a build with them has kernels to choose between. */
enum { HAS_CHOICE = NNPOOL_HAS_VECTORS };

static bool is_allowed(const struct selection *s, const struct kernel *kernel) {
    if (!isa_includes(s->isa, kernel->isa) || kernel->children >= s->room)
        return false;
    if (s->problem->op == NNPOOL_UNPOOL)
        return kernel->family == FAMILY_PORTABLE;
    /* The shares of few_outputs differ in length but use one schedule. That works with
     * long_reduction, whose schedule does not depend on the length. */
    if (s->parent && s->parent->family == FAMILY_FEW_OUTPUTS)
        return kernel->family == FAMILY_LONG_REDUCTION;
    if (s->parent && kernel->family == FAMILY_PORTABLE)
        return false;
    return (kernel->in_place || !s->request.in_place) &&
           (!kernel->whole_rows || !s->request.cuts_rows);
}

/* Returns the most workspace that a child needs, or UNABLE. */
// NOLINTNEXTLINE(misc-no-recursion): a child has no room for children
static ptrdiff_t select_children(const struct selection *s, const struct kernel *kernel,
                                 ptrdiff_t own_workspace) {
    struct problem problem;
    struct selection child = {
        .problem = &problem,
        .request = {.workspace_limit = s->request.workspace_limit - own_workspace,
                    .flags_doubt = s->request.flags_doubt},
        .isa = kernel->isa,
        .room = 1,
        .parent = kernel};
    ptrdiff_t most = 0;
    for (int i = 0; i < kernel->children; i++) {
        child.schedules = s->schedules + 1 + i;
        child.request.cuts_rows = kernel->child_problem(&problem, i, s->schedules, s->problem);
        const ptrdiff_t workspace = nnpool_select(&child);
        if (workspace == UNABLE)
            return UNABLE;
        most = greater(most, workspace);
    }
    return most;
}

// NOLINTNEXTLINE(misc-no-recursion)
ptrdiff_t nnpool_try_kernel(const struct selection *s, const struct kernel *kernel) {
    if (!is_allowed(s, kernel))
        return UNABLE;
    s->schedules->kernel = kernel;
    s->schedules->run = kernel->pool;
    s->schedules->is_placed = s->schedules->whole_pixels = false;
    const ptrdiff_t own = kernel->plan(s->schedules, s->problem, &s->request);
    if (own == UNABLE || own > s->request.workspace_limit)
        return UNABLE;
    const ptrdiff_t children = HAS_CHOICE && kernel->children ? select_children(s, kernel, own) : 0;
    return children == UNABLE ? UNABLE : own + children;
}

static bool is_for_its_class(const struct selection *s, const struct kernel *kernel) {
    if (kernel->family >= FIRST_ESTIMATED_FAMILY || !is_allowed(s, kernel))
        return false;
    const bool is_fallback = kernel->isa != s->isa && thresholds_for(kernel->isa).has_few_kinds;
    return !is_fallback && nnpool_suits(kernel, s->problem);
}

#define LAST 0x1p127F

/* The tap-by-tap `portable` kernel competes on time only on the instruction sets that leave most
 * kinds to plain C. Elsewhere it is the last resort. */
static bool is_last_resort(const struct selection *s, const struct kernel *kernel) {
    return kernel->family == FAMILY_PORTABLE && !thresholds_for(s->isa).has_few_kinds;
}

/* Tries the estimated families, the quickest first. */
// NOLINTNEXTLINE(misc-no-recursion)
static ptrdiff_t select_by_estimate(const struct selection *s) {
    enum { MOST_CANDIDATES = 24 };
    const struct kernel *candidates[MOST_CANDIDATES];
    float times[MOST_CANDIDATES];
    int count = 0;
    struct counts counts;
    nnpool_count(&counts, s->problem);
    for (const struct kernel *const *kernel = nnpool_kernels; *kernel; kernel++) {
        if ((*kernel)->family < FIRST_ESTIMATED_FAMILY || !is_allowed(s, *kernel))
            continue;
        candidates[count] = *kernel;
        times[count] = is_last_resort(s, *kernel) ? LAST : nnpool_estimate(&counts, *kernel);
        count += times[count] < INFINITE && count < MOST_CANDIDATES - 1;
    }
    ptrdiff_t workspace = UNABLE;
    while (count && workspace == UNABLE) {
        int best = 0;
        for (int i = 1; i < count; i++)
            best = times[i] < times[best] ? i : best;
        workspace = nnpool_try_kernel(s, candidates[best]);
        count--;
        candidates[best] = candidates[count];
        times[best] = times[count];
    }
    return workspace;
}

/* The list is by family and then by width, so a family's narrower vectors come before the next
 * family's wider ones. */
// NOLINTNEXTLINE(misc-no-recursion)
ptrdiff_t nnpool_select(const struct selection *s) {
    ptrdiff_t workspace = UNABLE;
    for (const struct kernel *const *kernel = nnpool_kernels; *kernel && workspace == UNABLE;
         kernel++)
        if (!HAS_CHOICE || is_for_its_class(s, *kernel))
            workspace = nnpool_try_kernel(s, *kernel);
    return HAS_CHOICE && workspace == UNABLE ? select_by_estimate(s) : workspace;
}

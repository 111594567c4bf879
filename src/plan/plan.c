/* Choosing a kernel, and the questions that can be asked before running. */
#include "plan/plan.h"
#include "base/structs.h"

#include "base/error.h"
#include "cpu/detect.h"

static bool is_isa(int32_t isa) {
    return isa == NNPOOL_ISA_BEST || isa == NNPOOL_ISA_PORTABLE || isa == NNPOOL_ISA_SSE41 ||
           isa == NNPOOL_ISA_AVX2 || isa == NNPOOL_ISA_NEON || isa == NNPOOL_ISA_DSP ||
           isa == NNPOOL_ISA_HELIUM || isa == NNPOOL_ISA_WASM;
}

static nnpool_status read_options(nnpool_options *ours, const nnpool_options *options,
                                  nnpool_error *error) {
    *ours = (nnpool_options){0};
    if (options)
        TRY(nnpool_adopt_struct(ours, sizeof *ours, options, error));
    if (ours->flags & ~(uint32_t)NNPOOL_HAS_WORKSPACE_LIMIT)
        return INVALID("flags", "an unknown option flag is set");
    if (ours->reserved)
        return INVALID("reserved", "must be zero");
    if (!is_isa(ours->isa))
        return INVALID("isa", "is not a known instruction set");
    if (!(ours->flags & NNPOOL_HAS_WORKSPACE_LIMIT)) {
        if (ours->workspace_limit)
            return INVALID("workspace_limit", "is set without its flag");
        ours->workspace_limit = SIZE_MAX;
    }
    return NNPOOL_OK;
}

static bool same_text(const char *a, const char *b) {
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

/* Gives the plan this kernel, if it is allowed and fits at least as well as `needed`. */
static bool try_kernel(struct plan *plan, const struct kernel *kernel, enum fitness needed,
                       const nnpool_options *options, struct cpu cpu) {
    if (!isa_includes(cpu.isa, kernel->isa) ||
        (options->isa && !isa_includes(options->isa, kernel->isa)))
        return false;
    if (plan->problem.op == NNPOOL_UNPOOL && kernel->pool)
        return false;
    const struct fit fit = kernel->fit(&plan->problem);
    plan->kernel = kernel;
    plan->workspace = fit.workspace ? (size_t)fit.workspace + WORKSPACE_ALIGNMENT - 1 : 0;
    return fit.fitness >= needed && plan->workspace <= options->workspace_limit;
}

static nnpool_status choose_kernel(struct plan *plan, const nnpool_options *options,
                                   nnpool_error *error) {
    const struct cpu cpu = nnpool_cpu();
    plan->flags_doubt = cpu.flags_doubt;
    for (enum fitness needed = SUITED; !options->kernel && needed >= ABLE; needed--)
        for (const struct kernel *const *kernel = nnpool_kernels; *kernel; kernel++)
            if (try_kernel(plan, *kernel, needed, options, cpu))
                return NNPOOL_OK;
    for (const struct kernel *const *kernel = nnpool_kernels; options->kernel && *kernel; kernel++)
        if (same_text(options->kernel, (*kernel)->name))
            return try_kernel(plan, *kernel, ABLE, options, cpu)
                       ? NNPOOL_OK
                       : UNSUPPORTED("kernel", "does not apply to this problem, CPU or limit");
    return INVALID("kernel", "no kernel of this build has that name");
}

nnpool_status nnpool_plan_init(nnpool_plan *plan, const nnpool_desc *desc,
                               const nnpool_options *options, nnpool_error *error) {
    if (!plan)
        return INVALID("plan", "is NULL");
    struct plan made;
    nnpool_desc our_desc;
    nnpool_options our_options;
    made.seal = PLAN_SEAL;
    TRY(nnpool_read_problem(&made.problem, &our_desc, desc, error));
    TRY(read_options(&our_options, options, error));
    TRY(choose_kernel(&made, &our_options, error));
    /* Without a gap, a core's prefetching takes lines from the next part's workspace. A forced
     * kernel gets none, so that a test can see it stray. */
    if (NNPOOL_HOSTED && made.workspace && !our_options.kernel &&
        made.workspace + WORKSPACE_GAP <= our_options.workspace_limit)
        made.workspace += WORKSPACE_GAP;
    copy_bytes(plan, &made, sizeof made);
    return NNPOOL_OK;
}

const char *nnpool_plan_kernel(const nnpool_plan *plan) {
    return open_plan(plan) ? open_plan(plan)->kernel->name : NULL;
}

int32_t nnpool_plan_in_place(const nnpool_plan *plan) {
    return open_plan(plan) && open_plan(plan)->problem.in_place_safe;
}

size_t nnpool_plan_workspace(const nnpool_plan *plan) {
    return open_plan(plan) ? open_plan(plan)->workspace : 0;
}

/* Making a plan, and the questions that can be asked of one. */
#include "plan/plan.h"

#include "base/error.h"
#include "base/float_modes.h"
#include "base/structs.h"
#include "cpu/detect.h"
#include "plan/parts.h"
#include "plan/select.h"
#include "plan/tail.h"

static bool is_isa(int32_t isa) {
    return isa == NNPOOL_ISA_BEST || isa == NNPOOL_ISA_PORTABLE || isa == NNPOOL_ISA_SSE41 ||
           isa == NNPOOL_ISA_AVX2 || isa == NNPOOL_ISA_AVX512 || isa == NNPOOL_ISA_NEON ||
           isa == NNPOOL_ISA_DSP || isa == NNPOOL_ISA_HELIUM || isa == NNPOOL_ISA_WASM ||
           isa == NNPOOL_ISA_RVV;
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

static const struct kernel *kernel_named(const char *name) {
    const struct kernel *const *kernel = nnpool_kernels;
    while (*kernel && !same_text(name, (*kernel)->name))
        kernel++;
    return *kernel;
}

/* The widest instruction set that the build has, the CPU runs and the caller allows. */
static int32_t usable_isa(int32_t cpu, int32_t cap) {
    const struct kernel *const *kernel = nnpool_kernels;
    while (!isa_includes(cpu, (*kernel)->isa) || (cap && !isa_includes(cap, (*kernel)->isa)))
        kernel++;
    return (*kernel)->isa;
}

/* A caller's workspace may have any alignment. Aligning it takes up to this many more bytes. */
enum { ALIGNING_BYTES = CACHE_LINE - 1 };

static ptrdiff_t usable_workspace(size_t limit) {
    if (limit > MOST_WORKSPACE)
        return MOST_WORKSPACE;
    return greater((ptrdiff_t)limit - ALIGNING_BYTES, 0);
}

/* Selects the stand-ins: the kernels for a tail and for a call in place. Their schedules follow
 * those of the plan's kernel and its children. Returns a workspace size that serves them all. If
 * the plan's own kernel needs no workspace, the stand-ins get none. */
static ptrdiff_t select_stand_ins(struct plan *plan, struct selection s, ptrdiff_t workspace) {
    const struct problem *p = &plan->problem;
    const struct kernel *kernel = kernel_of(plan);
    const ptrdiff_t limit =
        lesser(s.request.workspace_limit, greater(workspace, USUAL_MOST_WORKSPACE));
    uint8_t next = 1 + kernel->children;
    s.room = 1;
    s.request.workspace_limit = workspace ? limit : 0;
    plan->in_place = plan->tail = 0;
    if (has_tail(p) && p->channels > 1) {
        struct problem tail;
        struct selection for_tail = s;
        nnpool_tail_problem(&tail, p);
        plan->tail = next++;
        for_tail.problem = &tail;
        for_tail.schedules += plan->tail;
        for_tail.request.cuts_rows = !kernel->whole_rows;
        workspace = greater(workspace, nnpool_select(&for_tail));
    }
    /* A kernel with stages has read all of its input before it writes. */
    if (p->in_place_safe && !kernel->stages) {
        plan->in_place = next;
        s.schedules += plan->in_place;
        s.request.in_place = true;
        const ptrdiff_t for_same_kernel = nnpool_try_kernel(&s, kernel);
        workspace =
            greater(workspace, for_same_kernel == UNABLE ? nnpool_select(&s) : for_same_kernel);
    }
    return workspace;
}

static nnpool_status select_kernels(struct plan *plan, const nnpool_options *options,
                                    nnpool_error *error) {
    const struct cpu cpu = nnpool_cpu();
    const struct selection selection = {
        .problem = &plan->problem,
        .request = {.workspace_limit = usable_workspace(options->workspace_limit),
                    .flags_doubt = cpu.flags_doubt},
        .isa = usable_isa(cpu.isa, options->isa),
        .schedules = plan->schedules,
        .room = SCHEDULES};
    const struct kernel *forced = options->kernel ? kernel_named(options->kernel) : NULL;
    if (options->kernel && !forced)
        return INVALID("kernel", "no kernel of this build has that name");
    ptrdiff_t workspace =
        forced ? nnpool_try_kernel(&selection, forced) : nnpool_select(&selection);
    if (workspace == UNABLE)
        return UNSUPPORTED("kernel", "does not apply to this problem, CPU or limit");
    workspace = select_stand_ins(plan, selection, workspace);

    plan->workspace = workspace ? (size_t)workspace + ALIGNING_BYTES : 0;
    /* Without a gap, a core's prefetcher takes cache lines from the next part's workspace. A kernel
     * that is forced by name gets no gap, so that a test can catch it overrunning its workspace. */
    if (NNPOOL_HOSTED && workspace && !forced &&
        plan->workspace + WORKSPACE_GAP <= options->workspace_limit)
        plan->workspace += WORKSPACE_GAP;
    return NNPOOL_OK;
}

nnpool_status nnpool_plan_init(nnpool_plan *plan, const nnpool_desc *desc,
                               const nnpool_options *options, nnpool_error *error) {
    if (!plan)
        return INVALID("plan", "is NULL");
    struct plan made;
    const struct problem *p = &made.problem;
    nnpool_desc our_desc;
    nnpool_options our_options;
    TRY(nnpool_read_problem(&made.problem, &our_desc, desc, error));
    TRY(read_options(&our_options, options, error));
    /* Kernels work out the constants of their finish. */
    const uint32_t callers = enter_default_float_modes();
    const nnpool_status status = select_kernels(&made, &our_options, error);
    restore_float_modes(callers);
    TRY(status);
    nnpool_plan_cuts(&made);
    made.seal = PLAN_SEAL;
    made.misaligned_bits = (uint8_t)(dtype_bytes(p->dtype) - 1);
    made.is_plain = p->out_bytes && !made.workspace && !p->indices_bytes && !has_tail(p);
    made.is_placed = made.is_plain && made.schedules->is_placed;
    copy_bytes(plan, &made, sizeof made);
    return NNPOOL_OK;
}

const char *nnpool_plan_kernel(const nnpool_plan *plan) {
    return open_plan(plan) ? kernel_of(open_plan(plan))->name : NULL;
}

int32_t nnpool_plan_in_place(const nnpool_plan *plan) {
    return open_plan(plan) && open_plan(plan)->problem.in_place_safe;
}

size_t nnpool_plan_workspace(const nnpool_plan *plan) {
    return open_plan(plan) ? open_plan(plan)->workspace : 0;
}

/* The default executor. */
#include <stdbool.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/structs.h"

#ifdef _OPENMP
#include <omp.h>
#endif

#if defined(_OPENMP) && !defined(_WIN32)
#include <pthread.h>

/* In a forked child, libgomp waits for threads that exist only in the parent. Any library in the
 * process may have started them, so forks are watched from the moment that nnpool is loaded. */
static bool forked;
static void note_fork(void) { forked = true; }
__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}
#elif defined(_OPENMP)
static const bool forked = false;
#endif

static int32_t usable_threads(int32_t wanted) {
#ifdef _OPENMP
    if (!forked)
        return wanted ? wanted : omp_get_max_threads();
#endif
    return wanted < 0 ? wanted : 1;
}

int32_t nnpool_default_threads(void) { return usable_threads(0); }

static void openmp_for(void *context, int32_t count, nnpool_task *task, void *argument) {
    (void)context;
#ifdef _OPENMP
#pragma omp parallel for schedule(static) num_threads(count)
#endif
    for (int32_t i = 0; i < count; i++)
        task(argument, i);
}

nnpool_status nnpool_run_threads(const nnpool_plan *plan, const nnpool_buffers *buffers,
                                 int32_t threads, nnpool_error *error) {
    if (threads < 0)
        return INVALID("threads", "must not be negative");
    threads = usable_threads(threads);
    const size_t part_bytes = nnpool_plan_workspace(plan);
    if (!buffers || !part_bytes)
        return nnpool_run_parallel(plan, buffers, threads, openmp_for, NULL, error);

    nnpool_buffers ours;
    TRY(nnpool_adopt_struct(&ours, sizeof ours, buffers, error));
    ours.struct_size = sizeof ours;
    void *allocated = NULL;
    if (!ours.workspace) {
        const size_t parts = (size_t)nnpool_plan_parts(plan, threads);
        if (!__builtin_mul_overflow(parts, part_bytes, &ours.workspace_bytes))
            ours.workspace = allocated = malloc(ours.workspace_bytes);
        if (!allocated)
            return refuse(error, NNPOOL_NO_MEMORY, "workspace", -1, "not enough memory");
    }
    const nnpool_status status = nnpool_run_parallel(plan, &ours, threads, openmp_for, NULL, error);
    free(allocated);
    return status;
}

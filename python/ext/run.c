/* Runs a plan without the GIL. A long problem goes in rounds of one part for each thread, with
 * signals checked between them, so that it answers Ctrl-C. The bits are the same either way. */
#include "binding.h"

#include <time.h>

/* What one part takes on: a few tenths of a second in the slowest case. */
static const double VECTOR_STEPS = 0x1p26;
static const double SCALAR_STEPS = 0x1p22;
/* Taking the GIL can mean a wait for another thread, so it is not done after every round. */
static const double SECONDS_BETWEEN_CHECKS = 0.1;

/* The elements that the windows hold together, if the plan's kernel loads each by itself. Bins
 * and global windows do not overlap much, and count as the input. */
static double taps_of(const nnpool_desc *desc, double outputs) {
    const int64_t *sizes = desc->shape + (desc->layout == NNPOOL_CHANNELS_LAST ? 1 : 2);
    double taps = outputs;
    for (int i = 0; i < desc->rank - 2 && desc->window[i]; i++)
        taps *= (double)Py_MIN(desc->window[i], sizes[i]);
    return taps;
}

/* How many parts would each be short. */
static int32_t short_parts(const nnpool_desc *desc, const nnpool_plan *plan,
                           const nnpool_buffers *buffers) {
    enum { MOST_PARTS = 1 << 20 };
    double inputs = 1;
    for (int i = 0; i < desc->rank; i++)
        inputs *= (double)desc->shape[i];
    const double outputs = (double)buffers->output_bytes / (double)nnpool_dtype_bytes(desc->dtype);
    double steps = inputs + taps_of(desc, outputs);
    if (steps <= SCALAR_STEPS)
        return 1;
    const char *kernel = nnpool_plan_kernel(plan);
    /* Neither can be cut by its outputs. */
    if (desc->op == NNPOOL_UNPOOL || strstr(kernel, "few_outputs"))
        return 1;
    if (strstr(kernel, "general"))
        steps = inputs + outputs;
    steps /= strcmp(kernel, "portable") == 0 ? SCALAR_STEPS : VECTOR_STEPS;
    return 1 + (int32_t)Py_MIN(steps, MOST_PARTS);
}

typedef struct {
    const nnpool_plan *plan;
    nnpool_buffers buffers; /* With the workspace of the first thread. */
    int32_t threads, parts;
    int32_t next; /* The first part that has not run. */
    nnpool_error error;
} rounds;

static bool run_round(rounds *self) {
    bool done = true;
#ifdef _OPENMP
#pragma omp parallel for num_threads(self->threads) if (self->threads > 1) reduction(&& : done)
#endif
    for (int32_t i = 0; i < self->threads; i++) {
        nnpool_buffers own = self->buffers;
        own.workspace = (char *)own.workspace + ((size_t)i * own.workspace_bytes);
        /* Any refusal is the same for all parts. */
        nnpool_error *error = i == 0 ? &self->error : NULL;
        done &= nnpool_run_part(self->plan, &own, self->next + i, self->parts, error) == NNPOOL_OK;
    }
    self->next += self->threads;
    return done;
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + ((double)now.tv_nsec * 1e-9);
}

static bool run_for_a_while(rounds *self) {
    PyThreadState *python = PyEval_SaveThread();
    const double deadline = seconds_now() + SECONDS_BETWEEN_CHECKS;
    bool done = true;
    while (done && self->next < self->parts && seconds_now() < deadline)
        done = run_round(self);
    PyEval_RestoreThread(python);
    return done;
}

static bool run_rounds(rounds *self, const nnpool_desc *desc) {
    self->parts += (self->threads - (self->parts % self->threads)) % self->threads;
    self->buffers.workspace_bytes = nnpool_plan_workspace(self->plan);
    self->buffers.workspace = PyMem_Calloc((size_t)self->threads, self->buffers.workspace_bytes);
    if (!self->buffers.workspace)
        return PyErr_NoMemory() != NULL;
    bool done = true;
    while (done && self->next < self->parts)
        done = (run_for_a_while(self) || refused(desc, &self->error)) && PyErr_CheckSignals() == 0;
    PyMem_Free(self->buffers.workspace);
    return done;
}

bool run_plan(const nnpool_desc *desc, const nnpool_plan *plan, const nnpool_buffers *buffers,
              int32_t threads) {
    const int32_t parts = short_parts(desc, plan, buffers);
    const int32_t team = parts > 1 ? nnpool_plan_parts(plan, threads_at_hand(threads)) : 1;
    if (parts > team)
        return run_rounds(
            &(rounds){.plan = plan, .buffers = *buffers, .threads = team, .parts = parts}, desc);
    nnpool_error error;
    PyThreadState *python = PyEval_SaveThread();
    const nnpool_status status = nnpool_run_threads(plan, buffers, threads, &error);
    PyEval_RestoreThread(python);
    return status == NNPOOL_OK || refused(desc, &error);
}

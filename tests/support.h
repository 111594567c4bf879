/* What the cmocka tests share. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "last_dialect.h"
#include "random.h"
#include "reference.h"
#include "trial.h"
#include "with_cmocka.h"

enum { UNTOUCHED = 0xA5, LAST_DTYPE = NNPOOL_BOOL };

/* The average, for the types that have one. */
static inline int32_t average_or_min(int32_t dtype) {
    return dtype == NNPOOL_S64 || dtype == NNPOOL_BOOL ? NNPOOL_MIN : NNPOOL_AVG;
}

/* A max over a dense 2-D input, with no window yet. */
nnpool_desc image(int32_t dtype, int32_t layout, int64_t channels, int64_t height, int64_t width);

/* The same at any rank: `sizes` holds `axes` spatial sizes. */
nnpool_desc tensor(int32_t dtype, int32_t layout, int64_t channels, int axes, const int64_t *sizes);

/* Adds a square window, and pads of half of it. */
nnpool_desc with_window(nnpool_desc desc, int32_t window, int32_t stride);

/* Adds both quantisations. */
nnpool_desc quantised(nnpool_desc desc, nnpool_quant input, nnpool_quant output);

/* Fails the test if the problem is refused. `options` may be NULL. */
nnpool_plan plan_for(const nnpool_desc *desc, const nnpool_options *options);

/* Plans on the next kernel from `*index` on that this CPU has and that applies, if there is one.
 * The last kernel applies to everything, so a loop that starts at 0 runs at least once. */
bool plan_on_next_kernel(const nnpool_desc *desc, int32_t *index, nnpool_plan *plan);

/* A problem with random input and an UNTOUCHED output and indices, on the heap.
 * An unpool has random indices. */
typedef struct job {
    reference_problem problem;
    void *input;
    nnpool_buffers buffers;
} job;

job job_new(const nnpool_desc *desc);
void job_free(job *work);

/* Resets the output, and allocates exactly the workspace that `parts` of `plan` need. */
void job_prepare(job *work, const nnpool_plan *plan, int32_t parts);

/* Prepares and runs in one part. */
void job_run(job *work, const nnpool_plan *plan);

/* The same in several, the last first. */
void job_run_in_parts(job *work, const nnpool_plan *plan, int32_t parts);

/* Fails the test, naming problem and kernel, unless the reference allows output and indices. */
void assert_output_right(const job *work, const nnpool_plan *plan);

/* Runs the job on every kernel that applies, and asserts that. */
void assert_kernels_right(job *work, const nnpool_desc *desc);

/* Fails the test unless `count` trials like `t` pass on the library. */
void assert_trials_pass(trial t, int32_t count);

/* The same for each kernel of this CPU with `suffix` in its name. Skips the test if none has. */
void assert_family_passes(const char *suffix, trial t, int32_t count);

/* Zeros that take no memory until they are written. munmap() releases them. */
void *map_sparse(size_t bytes);

void assert_untouched(const void *buffer, size_t bytes);

enum { MOST_THREADS = 7 };

/* A parallel_for with a new thread for each task. `context` is an int32_t that adds them up. */
nnpool_parallel_for on_pthreads;

#endif

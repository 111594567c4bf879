/* However a plan is run, its output has the same bits. */
#include "support.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAYERS = 8, HANG_SECONDS = 120 };

/* Big enough to be worth threads, and each on another kind of kernel. */
static nnpool_desc layer(int index) {
    const nnpool_desc layers[LAYERS] = {
        with_window(image(NNPOOL_F32, NNPOOL_NHWC, 64, 112, 112), 3, 2),
        with_window(image(NNPOOL_F32, NNPOOL_NCHW, 48, 113, 111), 3, 1),
        with_window(image(NNPOOL_F32, NNPOOL_NHWC, 128, 40, 40), 9, 1),
        with_window(image(NNPOOL_U8, NNPOOL_NHWC, 3, 1080, 1280), 2, 2),
        image(NNPOOL_S8, NNPOOL_NCHW, 1024, 64, 64),
        image(NNPOOL_F32, NNPOOL_NHWC, 1024, 32, 32),
        image(NNPOOL_F32, NNPOOL_NHWC, 10, 211, 277),
        image(NNPOOL_F32, NNPOOL_NCHW, 3, 5, 40001),
    };
    nnpool_desc desc = layers[index];
    desc.op = NNPOOL_AVG;
    desc.flags = desc.window[0] ? 0 : NNPOOL_GLOBAL;
    return desc;
}

/* ---- Ways to run ---- */

typedef void way_to_run(job *work, const nnpool_plan *plan, int32_t threads);

static void through_callback(job *work, const nnpool_plan *plan, int32_t threads) {
    int32_t parts = nnpool_plan_parts(plan, threads);
    int32_t tasks = 0;
    assert_in_range(parts, 2, threads);
    job_prepare(work, plan, parts);
    assert_int_equal(nnpool_run_parallel(plan, &work->buffers, threads, on_pthreads, &tasks, NULL),
                     NNPOOL_OK);
    assert_int_equal(tasks, parts);
}

static void through_openmp(job *work, const nnpool_plan *plan, int32_t threads) {
    job_prepare(work, plan, nnpool_plan_parts(plan, threads));
    assert_int_equal(nnpool_run_threads(plan, &work->buffers, threads, NULL), NNPOOL_OK);
}

static void through_openmp_defaults(job *work, const nnpool_plan *plan, int32_t threads) {
    (void)threads;
    job_prepare(work, plan, 0);
    assert_int_equal(nnpool_run_threads(plan, &work->buffers, 0, NULL), NNPOOL_OK);
}

/* New threads inherit the mode, while a pool's old threads keep theirs. */
static void through_both_rounding_upward(job *work, const nnpool_plan *plan, int32_t threads) {
    fesetround(FE_UPWARD);
    (threads == 2 ? through_openmp : through_callback)(work, plan, threads);
    int mode = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(mode, FE_UPWARD);
}

static void assert_same_bits_as_one_thread(way_to_run *run) {
    const int32_t thread_counts[] = {2, 3, MOST_THREADS};
    for (int i = 0; i < LAYERS; i++) {
        nnpool_desc desc = layer(i);
        nnpool_plan plan = plan_for(&desc, NULL);
        job alone = job_new(&desc);
        job shared = job_new(&desc);
        job_run(&alone, &plan);
        for (int j = 0; j < COUNT_OF(thread_counts); j++) {
            run(&shared, &plan, thread_counts[j]);
            assert_true(memcmp(shared.buffers.output, alone.buffers.output,
                               alone.buffers.output_bytes) == 0);
        }
        job_free(&alone);
        job_free(&shared);
    }
}

/* ---- The tests ---- */

static void parallel_for_callback(void **state) {
    (void)state;
    assert_same_bits_as_one_thread(through_callback);
}

static void openmp_with_given_workspace(void **state) {
    (void)state;
    assert_same_bits_as_one_thread(through_openmp);
}

static void openmp_allocates_workspace(void **state) {
    (void)state;
    assert_in_range(nnpool_default_threads(), 1, INT32_MAX);
    assert_same_bits_as_one_thread(through_openmp_defaults);
}

static void threads_ignore_the_callers_rounding_mode(void **state) {
    (void)state;
    assert_same_bits_as_one_thread(through_both_rounding_upward);
}

static void assert_stays_on_calling_thread(nnpool_desc desc, int32_t threads) {
    nnpool_plan plan = plan_for(&desc, NULL);
    job work = job_new(&desc);
    int32_t tasks = 0;
    assert_int_equal(nnpool_plan_parts(&plan, threads), 1);
    job_prepare(&work, &plan, 1);
    assert_int_equal(nnpool_run_parallel(&plan, &work.buffers, threads, on_pthreads, &tasks, NULL),
                     NNPOOL_OK);
    assert_int_equal(tasks, 0);
    assert_output_right(&work, &plan);
    job_free(&work);
}

static void a_single_part_skips_the_callback(void **state) {
    (void)state;
    assert_stays_on_calling_thread(with_window(image(NNPOOL_F32, NNPOOL_NHWC, 8, 14, 14), 2, 2),
                                   64);
    assert_stays_on_calling_thread(layer(0), 1);

    /* Large, but its one output is an integer sum that cannot be shared. */
    nnpool_desc lone = image(NNPOOL_S8, NNPOOL_NCHW, 1, 1024, 1024);
    lone.op = NNPOOL_AVG;
    lone.flags = NNPOOL_GLOBAL;
    assert_stays_on_calling_thread(lone, 2);
}

typedef struct jobs_on_one_plan {
    nnpool_plan plan;
    job jobs[MOST_THREADS];
    nnpool_status statuses[MOST_THREADS];
} jobs_on_one_plan;

static void run_own_job(void *argument, int32_t index) {
    jobs_on_one_plan *all = argument;
    all->statuses[index] = nnpool_run(&all->plan, &all->jobs[index].buffers, NULL);
}

static void threads_share_one_plan(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NHWC, 24, 40, 40), 5, 1);
    jobs_on_one_plan all = {.plan = plan_for(&desc, NULL)};
    for (int i = 0; i < MOST_THREADS; i++) {
        all.jobs[i] = job_new(&desc);
        ((float *)all.jobs[i].input)[i] = 100; /* No two jobs have the same answer. */
        job_prepare(&all.jobs[i], &all.plan, 1);
    }
    on_pthreads(&(int32_t){0}, MOST_THREADS, run_own_job, &all);
    for (int i = 0; i < MOST_THREADS; i++) {
        assert_int_equal(all.statuses[i], NNPOOL_OK);
        assert_output_right(&all.jobs[i], &all.plan);
        job_free(&all.jobs[i]);
    }
}

static bool child_pools(job *work, const nnpool_plan *plan) {
    reference_mismatch mismatch;
    alarm(HANG_SECONDS);
    memset(work->buffers.output, UNTOUCHED, work->buffers.output_bytes);
    return nnpool_default_threads() == 1 &&
           nnpool_run_threads(plan, &work->buffers, 2, NULL) == NNPOOL_OK &&
           reference_check(&work->problem, work->input, work->buffers.output, &mismatch);
}

static void a_forked_child_does_not_hang(void **state) {
    (void)state;
    nnpool_desc desc = layer(0);
    nnpool_plan plan = plan_for(&desc, NULL);
    job work = job_new(&desc);
    through_openmp(&work, &plan, 2); /* The hang needs a pool that the parent has started. */
    pid_t child = fork();
    if (child == 0)
        _exit(child_pools(&work, &plan) ? EXIT_SUCCESS : EXIT_FAILURE);
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    job_free(&work);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parallel_for_callback),
        cmocka_unit_test(openmp_with_given_workspace),
        cmocka_unit_test(openmp_allocates_workspace),
        cmocka_unit_test(threads_ignore_the_callers_rounding_mode),
        cmocka_unit_test(a_single_part_skips_the_callback),
        cmocka_unit_test(threads_share_one_plan),
        cmocka_unit_test(a_forked_child_does_not_hang),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What threads may share: plans, inputs, finished models and compiled ones. `make check-threads`
 * runs this under ThreadSanitizer, which cannot follow OpenMP, so the threads are plain ones. */
#include "draw.h"
#include "graph/network.h"

#include <stdlib.h>
#include <string.h>

enum { THREADS = 3, PROBLEMS_PER_KERNEL = 40, MOST_TAPS = 20000, MOST_DRAWS = 100000 };

static void on_each_thread(nnpool_task *task, void *argument) {
    on_pthreads(&(int32_t){0}, THREADS, task, argument);
}

/* ---- Plans ---- */

typedef struct shared_plan {
    nnpool_desc desc;
    nnpool_plan plan;
    job whole[THREADS], in_parts;
    nnpool_status statuses[THREADS];
} shared_plan;

/* All of the problem into the thread's own output, and a part of it into the common one. */
static void run_whole_and_part(void *argument, int32_t thread) {
    shared_plan *all = argument;
    nnpool_buffers own = all->whole[thread].buffers;
    nnpool_buffers common = all->in_parts.buffers;
    own.input = common.input;
    common.workspace = own.workspace;
    all->statuses[thread] = nnpool_run_part(&all->plan, &common, thread, THREADS, NULL);
    if (all->statuses[thread] == NNPOOL_OK)
        all->statuses[thread] = nnpool_run(&all->plan, &own, NULL);
}

static void assert_shareable(shared_plan *all) {
    all->in_parts = job_new(&all->desc);
    job_prepare(&all->in_parts, &all->plan, 1);
    for (int i = 0; i < THREADS; i++) {
        all->whole[i] = job_new(&all->desc);
        job_prepare(&all->whole[i], &all->plan, 1);
    }
    on_each_thread(run_whole_and_part, all);
    const nnpool_buffers *common = &all->in_parts.buffers;
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(all->statuses[i], NNPOOL_OK);
        assert_memory_equal(all->whole[i].buffers.output, common->output, common->output_bytes);
        job_free(&all->whole[i]);
    }
    assert_output_right(&all->in_parts, &all->plan);
    job_free(&all->in_parts);
}

static void draw_plan(rng *random, const char *kernel, shared_plan *all) {
    const nnpool_options options = {.struct_size = sizeof options, .kernel = kernel};
    for (int draw = 0; draw < MOST_DRAWS; draw++) {
        reference_problem problem;
        all->desc = draw_problem(random);
        if (nnpool_plan_init(&all->plan, &all->desc, &options, NULL) == NNPOOL_OK &&
            !reference_resolve(&all->desc, &problem) && reference_cost(&problem) <= MOST_TAPS &&
            problem.input.elements <= MOST_TAPS && problem.output.elements <= MOST_TAPS)
            return;
    }
    fail_msg("no problem drawn applies to %s", kernel);
}

static void threads_share_a_plan_on_every_kernel(void **state) {
    (void)state;
    rng random = {1};
    int32_t isa = 0;
    for (int32_t kernel = 0; nnpool_kernel_name(kernel, &isa); kernel++) {
        for (int i = 0; i < PROBLEMS_PER_KERNEL && nnpool_isa_available(isa); i++) {
            shared_plan all;
            draw_plan(&random, nnpool_kernel_name(kernel, NULL), &all);
            assert_shareable(&all);
        }
    }
}

/* One window that is worth several threads, which then split its input. */
static void threads_share_a_window(void **state) {
    (void)state;
    nnpool_desc desc = image(NNPOOL_F32, NNPOOL_NHWC, 10, 211, 277);
    desc.op = NNPOOL_AVG;
    desc.flags = NNPOOL_GLOBAL;
    const nnpool_plan plan = plan_for(&desc, NULL);
    job work = job_new(&desc);
    job_prepare(&work, &plan, THREADS);
    int32_t tasks = 0;
    assert_int_equal(nnpool_run_parallel(&plan, &work.buffers, THREADS, on_pthreads, &tasks, NULL),
                     NNPOOL_OK);
    assert_in_range(tasks, 2, THREADS);
    assert_output_right(&work, &plan);
    job_free(&work);
}

static void plan_once(void *statuses, int32_t thread) {
    const nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 8, 4, 4), 2, 2);
    nnpool_plan plan;
    ((nnpool_status *)statuses)[thread] = nnpool_plan_init(&plan, &desc, NULL, NULL);
}

/* The first plan of a process detects the CPU. */
static void threads_make_the_first_plans(void **state) {
    (void)state;
    nnpool_status statuses[THREADS];
    on_each_thread(plan_once, statuses);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(statuses[i], NNPOOL_OK);
}

/* ---- Graphs ---- */

typedef struct shared_graph {
    network net;
    nnpool_model *model;
    nnpool_compiled *compiled;
    bool right[THREADS];
} shared_graph;

static bool runs_right(const network *net, const nnpool_compiled *compiled) {
    nnpool_execution *execution = NULL;
    const bool right = nnpool_execution_create(&execution, compiled, NULL) == NNPOOL_OK &&
                       network_run(net, execution) == NONE;
    nnpool_execution_destroy(execution);
    return right;
}

static void execute_and_compile(void *argument, int32_t thread) {
    shared_graph *all = argument;
    const nnpool_compile_options options = {.struct_size = sizeof options, .threads = 1};
    nnpool_compiled *own = NULL;
    all->right[thread] = runs_right(&all->net, all->compiled) &&
                         nnpool_compile(&own, all->model, &options, NULL) == NNPOOL_OK &&
                         runs_right(&all->net, own);
    nnpool_compiled_destroy(own);
}

static void threads_share_a_model_and_its_compilation(void **state) {
    (void)state;
    static shared_graph all;
    for (uint32_t seed = 0; seed < 24; seed++) {
        all.net = (network){.random = {seed},
                            .dtype = seed % 4 < 2 ? NNPOOL_U8 : NNPOOL_F32,
                            .layout = (int32_t)(seed % 2)};
        network_draw(&all.net);
        all.model = network_model(&all.net);
        all.compiled = network_compile(&all.net, all.model, 1);
        on_each_thread(execute_and_compile, &all);
        for (int i = 0; i < THREADS; i++)
            assert_true(all.right[i]);
        nnpool_compiled_destroy(all.compiled);
        nnpool_model_destroy(all.model);
        network_free(&all.net);
    }
}

/* ---- A planted race, to show that the sanitizer sees into the kernels ---- */

static void run_into_one_output(void *argument, int32_t thread) {
    shared_plan *all = argument;
    all->statuses[thread] = nnpool_run(&all->plan, &all->in_parts.buffers, NULL);
}

static void race(void) {
    shared_plan all = {.desc = with_window(image(NNPOOL_F32, NNPOOL_NHWC, 16, 8, 8), 2, 2)};
    all.plan = plan_for(&all.desc, NULL);
    all.in_parts = job_new(&all.desc);
    job_prepare(&all.in_parts, &all.plan, 1);
    on_each_thread(run_into_one_output, &all);
    job_free(&all.in_parts);
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "--race") == 0) {
        race();
        return EXIT_SUCCESS;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_make_the_first_plans),
        cmocka_unit_test(threads_share_a_plan_on_every_kernel),
        cmocka_unit_test(threads_share_a_window),
        cmocka_unit_test(threads_share_a_model_and_its_compilation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

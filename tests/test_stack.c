/* Holds the stack that nnpool_run() and nnpool_pool() take on a host. Each call runs on a thread
 * whose stack has been painted, and the lowest byte that changed says how deep it went. */
#include "draw.h"
#include "platform.h"
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { RUN_LIMIT = 16 << 10, POOL_LIMIT = 48 << 10 };
enum { STACK_BYTES = 256 << 10, PAINT = 0x5A };
enum { PROBLEMS_PER_KERNEL = 100, DRAWS_PER_PROBLEM = 2000, MOST_TAPS = 1 << 18, PARTS = 3 };

/* ---- Measuring ---- */

/* nnpool_pool() if there is no plan. */
typedef struct call {
    const nnpool_desc *desc;
    const nnpool_plan *plan;
    nnpool_buffers buffers;
    int32_t part, parts;
    nnpool_status status;
    uintptr_t top; /* Of the stack, below what the thread itself keeps there. */
} call;

static void *make_call(void *argument) {
    call *c = argument;
    const nnpool_buffers *b = &c->buffers;
    c->top = (uintptr_t)__builtin_frame_address(0);
    if (!c->plan)
        c->status =
            nnpool_pool(c->desc, b->input, b->input_bytes, b->output, b->output_bytes, NULL);
    else if (c->parts)
        c->status = nnpool_run_part(c->plan, b, c->part, c->parts, NULL);
    else
        c->status = nnpool_run(c->plan, b, NULL);
    return NULL;
}

static size_t stack_taken(call c) {
    static _Alignas(1 << 16) unsigned char stack[STACK_BYTES];
    static unsigned char *lowest = stack; /* Below it, the last call left the paint alone. */
    unsigned char paint[256];
    memset(paint, PAINT, sizeof paint);
    memset(lowest, PAINT, (size_t)(stack + STACK_BYTES - lowest));

    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack, STACK_BYTES), 0);
    assert_int_equal(pthread_create(&thread, &attributes, make_call, &c), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    assert_int_equal(c.status, NNPOOL_OK);

    for (lowest = stack; memcmp(lowest, paint, sizeof paint) == 0;)
        lowest += sizeof paint;
    while (*lowest == PAINT)
        lowest++;
    return c.top - (uintptr_t)lowest;
}

typedef struct record {
    size_t bytes;
    nnpool_desc desc;
    const char *kernel, *manner;
} record;

static record deepest_run, deepest_pool;

static void measure(call c, const char *manner) {
    record *deepest = c.plan ? &deepest_run : &deepest_pool;
    const size_t bytes = stack_taken(c);
    if (bytes > deepest->bytes)
        *deepest = (record){bytes, *c.desc, c.plan ? nnpool_plan_kernel(c.plan) : "its own kernel",
                            manner};
}

static bool report(const char *function, const record *deepest, size_t limit) {
    printf("%s takes %zu of %zu bytes, on %s, %s: ", function, deepest->bytes, limit,
           deepest->kernel, deepest->manner);
    platform_print_problem(&deepest->desc);
    return deepest->bytes <= limit;
}

static void assert_within_limits(void) {
    const bool run_fits = report("nnpool_run()", &deepest_run, RUN_LIMIT);
    const bool pool_fits = report("nnpool_pool()", &deepest_pool, POOL_LIMIT);
    deepest_run.bytes = deepest_pool.bytes = 0;
    assert_true(run_fits && pool_fits);
}

/* ---- Every way to run a problem ---- */

static call in_place(call c) {
    c.buffers.output = (void *)c.buffers.input;
    return c;
}

/* A NaN sends some kernels through their input again, by a more careful loop. */
static void plant_nan(job *work) {
    if (reference_is_float(work->problem.desc.dtype) && work->problem.input.bytes)
        reference_store(work->problem.desc.dtype, work->input, 0, NAN);
}

static void measure_plan(job *work, const nnpool_desc *desc, const nnpool_plan *plan) {
    job_prepare(work, plan, 1);
    call c = {.desc = desc, .plan = plan, .buffers = work->buffers};
    measure(c, "whole");
    plant_nan(work);
    measure(c, "with a NaN");
    for (c.parts = PARTS; c.part < PARTS; c.part++)
        measure(c, "in parts");
    c.parts = 0;
    if (nnpool_plan_in_place(plan))
        measure(in_place(c), "in place");
}

static void measure_pool(job *work, const nnpool_desc *desc) {
    if (work->problem.indices_bytes)
        return;
    const nnpool_plan plan = plan_for(desc, NULL);
    const call c = {.desc = desc, .buffers = work->buffers};
    plant_nan(work);
    measure(c, "with a NaN");
    if (nnpool_plan_in_place(&plan))
        measure(in_place(c), "in place");
}

/* ---- Problems ---- */

static bool is_small(const nnpool_desc *desc) {
    reference_problem problem;
    return !reference_resolve(desc, &problem) && reference_cost(&problem) <= MOST_TAPS &&
           problem.input.bytes <= platform_region_bytes() &&
           problem.output.bytes <= platform_region_bytes();
}

static void measure_kernel(const char *kernel) {
    rng random = {1};
    int measured = 0;
    for (int draws = PROBLEMS_PER_KERNEL * DRAWS_PER_PROBLEM;
         draws && measured < PROBLEMS_PER_KERNEL; draws--) {
        const nnpool_desc desc = draw_problem(&random);
        const nnpool_options options = {
            .struct_size = sizeof options,
            .flags = one_in(&random, 4) ? NNPOOL_HAS_WORKSPACE_LIMIT : 0,
            .kernel = kernel,
        };
        nnpool_plan plan;
        if (nnpool_plan_init(&plan, &desc, &options, NULL) != NNPOOL_OK || !is_small(&desc))
            continue;
        job work = job_new(&desc);
        measure_plan(&work, &desc, &plan);
        measure_pool(&work, &desc);
        job_free(&work);
        measured++;
    }
    if (measured < PROBLEMS_PER_KERNEL)
        fail_msg("only %d of the problems drawn apply to %s", measured, kernel);
}

static void skip_unless_optimised(void) {
#if defined(SANITIZED) || defined(NNPOOL_INSTRUMENTED) || !defined(__OPTIMIZE__)
    print_message("skipped: the limits are for an optimised build without instrumentation\n");
    skip();
#endif
}

static const char *wanted_kernels = "";

static void random_problems(void **state) {
    (void)state;
    skip_unless_optimised();
    int32_t isa = 0;
    for (int32_t i = 0; nnpool_kernel_name(i, &isa); i++)
        if (nnpool_isa_available(isa) && strstr(nnpool_kernel_name(i, NULL), wanted_kernels))
            measure_kernel(nnpool_kernel_name(i, NULL));
    assert_within_limits();
}

static void measure_every_kernel(const nnpool_desc *desc) {
    job work = job_new(desc);
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(desc, &kernel, &plan);)
        measure_plan(&work, desc, &plan);
    measure_pool(&work, desc);
    job_free(&work);
}

static void large_problems(void **state) {
    static const struct {
        int32_t channels, side, window, stride;
    } shapes[] = {{64, 28, 14, 14}, {64, 28, 14, 1}, {64, 28, 28, 1}, {32, 56, 3, 2},
                  {16, 20, 13, 1},  {3, 224, 2, 2},  {2048, 7, 7, 1}};
    static const int32_t dtypes[] = {NNPOOL_F32, NNPOOL_F16, NNPOOL_U8, NNPOOL_S16};
    (void)state;
    skip_unless_optimised();
    for (int s = 0; s < COUNT_OF(shapes); s++)
        for (int d = 0; d < COUNT_OF(dtypes); d++)
            for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
                nnpool_desc desc =
                    image(dtypes[d], layout, shapes[s].channels, shapes[s].side, shapes[s].side);
                desc.window[0] = desc.window[1] = shapes[s].window;
                desc.stride[0] = desc.stride[1] = shapes[s].stride;
                measure_every_kernel(&desc);
                desc.op = NNPOOL_AVG;
                measure_every_kernel(&desc);
            }
    assert_within_limits();
}

/* With an argument it runs only random problems, on the kernels whose name holds that text. */
int main(int argc, char **argv) {
    if (argc > 1) {
        wanted_kernels = argv[1];
        cmocka_set_test_filter("random_problems");
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_problems),
        cmocka_unit_test(large_problems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

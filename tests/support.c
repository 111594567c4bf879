#include "support.h"

#include "draw.h"
#include "platform.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

nnpool_desc tensor(int32_t dtype, int32_t layout, int64_t channels, int axes,
                   const int64_t *sizes) {
    nnpool_desc desc = {.struct_size = sizeof desc,
                        .op = NNPOOL_MAX,
                        .dtype = dtype,
                        .layout = layout,
                        .rank = 2 + axes,
                        .shape = {1}};
    bool planar = layout == NNPOOL_CHANNELS_FIRST;
    desc.shape[planar ? 1 : 1 + axes] = channels;
    memcpy(desc.shape + 1 + planar, sizes, (size_t)axes * sizeof *sizes);
    return desc;
}

nnpool_desc image(int32_t dtype, int32_t layout, int64_t channels, int64_t height, int64_t width) {
    return tensor(dtype, layout, channels, 2, (const int64_t[]){height, width});
}

nnpool_desc with_window(nnpool_desc desc, int32_t window, int32_t stride) {
    for (int i = 0; i < desc.rank - 2; i++) {
        desc.window[i] = window;
        desc.stride[i] = stride;
        desc.pad_before[i] = desc.pad_after[i] = (window - 1) / 2;
    }
    return desc;
}

nnpool_desc quantised(nnpool_desc desc, nnpool_quant input, nnpool_quant output) {
    desc.flags |= NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT;
    desc.input_quant = input;
    desc.output_quant = output;
    return desc;
}

nnpool_plan plan_for(const nnpool_desc *desc, const nnpool_options *options) {
    nnpool_plan plan;
    nnpool_error error;
    if (nnpool_plan_init(&plan, desc, options, &error) != NNPOOL_OK) {
        platform_print_problem(desc);
        fail_msg("refused: %s: %s", error.field, error.reason);
    }
    return plan;
}

bool plan_on_next_kernel(const nnpool_desc *desc, int32_t *index, nnpool_plan *plan) {
    bool first_call = *index == 0;
    while (nnpool_kernel_name(*index, NULL)) {
        nnpool_options options = {.struct_size = sizeof options,
                                  .kernel = nnpool_kernel_name((*index)++, NULL)};
        nnpool_status status = nnpool_plan_init(plan, desc, &options, NULL);
        if (status == NNPOOL_OK)
            return true;
        assert_int_equal(status, NNPOOL_UNSUPPORTED);
    }
    assert_false(first_call);
    return false;
}

static void *allocate(size_t bytes) {
    if (bytes == 0)
        return NULL;
    void *memory = malloc(bytes);
    if (!memory)
        abort();
    return memset(memory, UNTOUCHED, bytes);
}

static double random_value(rng *random, int32_t dtype) {
    if (reference_is_float(dtype))
        return random_fraction(random);
    if (reference_bytes(dtype) > 2)
        return draw_long_integer(random, dtype);
    return between(random, (int32_t)reference_lowest(dtype), (int32_t)reference_highest(dtype));
}

job job_new(const nnpool_desc *desc) {
    job work = {.buffers = {.struct_size = sizeof work.buffers}};
    assert_null(reference_resolve(desc, &work.problem));
    work.buffers.input_bytes = work.problem.input.bytes;
    work.buffers.input = work.input = allocate(work.buffers.input_bytes);
    work.buffers.output_bytes = work.problem.output.bytes;
    work.buffers.output = allocate(work.buffers.output_bytes);
    work.buffers.indices_bytes = work.problem.indices_bytes;
    work.buffers.indices = allocate(work.buffers.indices_bytes);
    rng random = {1};
    for (size_t i = 0; i < work.problem.input.bytes / work.problem.element_bytes; i++)
        reference_store(desc->dtype, work.input, (int64_t)i, random_value(&random, desc->dtype));
    if (desc->op == NNPOOL_UNPOOL)
        draw_indices(&random, &work.problem, work.buffers.indices);
    return work;
}

void job_free(job *work) {
    free(work->input);
    free(work->buffers.output);
    free(work->buffers.indices);
    free(work->buffers.workspace);
}

void job_prepare(job *work, const nnpool_plan *plan, int32_t parts) {
    if (work->buffers.output)
        memset(work->buffers.output, UNTOUCHED, work->buffers.output_bytes);
    if (work->buffers.indices && work->problem.desc.op != NNPOOL_UNPOOL)
        memset(work->buffers.indices, UNTOUCHED, work->buffers.indices_bytes);
    free(work->buffers.workspace);
    work->buffers.workspace_bytes = nnpool_plan_workspace(plan) * (size_t)parts;
    work->buffers.workspace = allocate(work->buffers.workspace_bytes);
}

void job_run(job *work, const nnpool_plan *plan) {
    job_prepare(work, plan, 1);
    assert_int_equal(nnpool_run(plan, &work->buffers, NULL), NNPOOL_OK);
}

void job_run_in_parts(job *work, const nnpool_plan *plan, int32_t parts) {
    job_prepare(work, plan, 1);
    for (int32_t part = parts - 1; part >= 0; part--)
        assert_int_equal(nnpool_run_part(plan, &work->buffers, part, parts, NULL), NNPOOL_OK);
}

static void assert_unpooled_right(const job *work) {
    void *expected = allocate(work->buffers.output_bytes);
    reference_unpool(&work->problem, work->input, work->buffers.indices, expected);
    assert_memory_equal(work->buffers.output, expected, work->buffers.output_bytes);
    free(expected);
}

void assert_output_right(const job *work, const nnpool_plan *plan) {
    const reference_problem *problem = &work->problem;
    if (problem->desc.op == NNPOOL_UNPOOL) {
        assert_unpooled_right(work);
        return;
    }
    reference_mismatch mismatch;
    bool values_right = reference_check(problem, work->input, work->buffers.output, &mismatch);
    if (values_right &&
        (!problem->indices_bytes ||
         reference_check_indices(problem, work->input, work->buffers.indices, &mismatch)))
        return;
    platform_print_problem(&problem->desc);
    fail_msg("%s: %s %lld is %.9g, not %.9g", nnpool_plan_kernel(plan),
             values_right ? "index" : "output", (long long)mismatch.offset, mismatch.actual,
             mismatch.expected);
}

void assert_kernels_right(job *work, const nnpool_desc *desc) {
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(desc, &kernel, &plan);) {
        job_run(work, &plan);
        assert_output_right(work, &plan);
    }
}

void assert_trials_pass(trial t, int32_t count) {
    t.subject = run_library;
    int32_t passed = run_trials(&t, count);
    if (trial_failed(&t))
        print_failure(&t);
    assert_int_equal(passed, count);
}

void assert_family_passes(const char *suffix, trial t, int32_t count) {
    int tried = 0;
    for (int32_t i = 0, isa = 0; nnpool_kernel_name(i, &isa); i++) {
        t.kernel = nnpool_kernel_name(i, NULL);
        if (!strstr(t.kernel, suffix) || !nnpool_isa_available(isa))
            continue;
        assert_trials_pass(t, count);
        t.seed++;
        tried++;
    }
    if (!tried)
        skip();
}

void *map_sparse(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

void assert_untouched(const void *buffer, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        assert_int_equal(((const unsigned char *)buffer)[i], UNTOUCHED);
}

typedef struct call {
    pthread_t thread;
    nnpool_task *task;
    void *argument;
    int32_t index;
} call;

static void *make_call(void *argument) {
    const call *c = argument;
    c->task(c->argument, c->index);
    return NULL;
}

void on_pthreads(void *context, int32_t count, nnpool_task *task, void *argument) {
    call calls[MOST_THREADS];
    assert_in_range(count, 2, MOST_THREADS);
    *(int32_t *)context += count;
    for (int32_t i = 0; i < count; i++) {
        calls[i] = (call){.task = task, .argument = argument, .index = i};
        assert_int_equal(pthread_create(&calls[i].thread, NULL, make_call, &calls[i]), 0);
    }
    for (int32_t i = 0; i < count; i++)
        assert_int_equal(pthread_join(calls[i].thread, NULL), 0);
}

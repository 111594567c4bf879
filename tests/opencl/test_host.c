/* The host side of the OpenCL back end. Nearly all is 8-bit max, as each program takes a second to
 * build. Every test has a context of its own, and ends by showing that nothing still holds it. */
#include "device_trial.h"
#include "first_device.h"
#include "shortage.h"
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { ROOM = 1 << 16, INPUT_AT = 3, OUTPUT_AT = 8195, WORKSPACE_AT = 16388 };

static nnpool_opencl *opened;   /* Makes the context and the in-order queue. */
static nnpool_opencl *attached; /* To that context, as a runtime would be. */
static nnpool_error error;

#define OK(call) assert_int_equal(call, 0)

static void assert_refused(nnpool_status status, nnpool_status wanted, const char *field,
                           const char *phrase) {
    assert_int_equal(status, wanted);
    assert_string_equal(error.field, field);
    if (!strstr(error.reason, phrase))
        fail_msg("'%s' lacks '%s'", error.reason, phrase);
}

static int open_both(void **state) {
    (void)state;
    OK(nnpool_opencl_open(&opened, NULL, NULL));
    return nnpool_opencl_attach(&attached, nnpool_opencl_context(opened),
                                nnpool_opencl_device(opened), NULL);
}

/* Every queue, buffer, program and event holds its context. A driver may let go a little late. */
static int close_both(void **state) {
    (void)state;
    cl_context context = nnpool_opencl_context(opened);
    OK(clRetainContext(context));
    nnpool_opencl_destroy(attached);
    nnpool_opencl_destroy(opened);
    cl_uint holders = 0;
    for (int tries = 0; tries < 5000 && holders != 1; tries++) {
        usleep(1000);
        OK(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof holders, &holders, NULL));
    }
    assert_int_equal(holders, 1);
    return clReleaseContext(context);
}

static nnpool_desc small(void) {
    return with_window(image(NNPOOL_U8, NNPOOL_NHWC, 16, 9, 11), 3, 1);
}

static nnpool_opencl_plan *plan_on(nnpool_opencl *opencl, nnpool_desc desc, const char *kernel) {
    const nnpool_options options = {.struct_size = sizeof options, .kernel = kernel};
    nnpool_opencl_plan *plan = NULL;
    require_ok(nnpool_opencl_plan_create(&plan, opencl, &desc, &options, &error), &error);
    return plan;
}

static nnpool_status try_plan(nnpool_desc desc) {
    nnpool_opencl_plan *plan = NULL;
    const nnpool_status status = nnpool_opencl_plan_create(&plan, opened, &desc, NULL, &error);
    assert_null(plan);
    return status;
}

static job pooled_on_cpu(nnpool_desc desc) {
    job work = job_new(&desc);
    const nnpool_plan plan = plan_for(&desc, NULL);
    job_run(&work, &plan);
    return work;
}

/* Gaps included. */
static void assert_runs_as_on_cpu(nnpool_opencl_plan *plan, nnpool_desc desc) {
    job expected = pooled_on_cpu(desc);
    job work = job_new(&desc);
    OK(nnpool_opencl_run(plan, &work.buffers, NULL, NULL));
    assert_memory_equal(work.buffers.output, expected.buffers.output, work.buffers.output_bytes);
    assert_memory_equal(work.buffers.indices, expected.buffers.indices, work.buffers.indices_bytes);
    job_free(&work);
    job_free(&expected);
    nnpool_opencl_plan_destroy(plan);
}

/* A call of small() whose tensors all lie in one new buffer. */
static nnpool_opencl_call packed_call(const job *work) {
    unsigned char content[ROOM];
    memset(content, UNTOUCHED, ROOM);
    memcpy(content + INPUT_AT, work->input, work->buffers.input_bytes);
    cl_mem memory = make_buffer(opened, ROOM, content);
    return (nnpool_opencl_call){.struct_size = sizeof(nnpool_opencl_call),
                                .queue = nnpool_opencl_queue(opened),
                                .input = {memory, INPUT_AT},
                                .output = {memory, OUTPUT_AT},
                                .workspace = {memory, WORKSPACE_AT}};
}

/* Releases the buffer. Without `expected`, nothing may have been written. */
static void assert_packed_output(const nnpool_opencl_call *call, const job *expected) {
    unsigned char content[ROOM];
    const size_t bytes = expected ? expected->buffers.output_bytes : 0;
    read_buffer(opened, call->output.memory, ROOM, content);
    if (expected)
        assert_memory_equal(content + OUTPUT_AT, expected->buffers.output, bytes);
    assert_untouched(content + OUTPUT_AT + bytes, WORKSPACE_AT - OUTPUT_AT - bytes);
    release_buffer(call->output.memory);
}

static void devices_are_found_by_index_or_name(void **state) {
    (void)state;
    nnpool_opencl_info info = {.struct_size = sizeof info};
    nnpool_opencl *found = NULL;
    OK(nnpool_opencl_list(0, &info, NULL));
    info.name[0] ^= 'a' ^ 'A';
    const char *names[] = {"0", info.name, info.platform + 1};
    for (int i = 0; i < COUNT_OF(names); i++) {
        nnpool_opencl_info chosen;
        nnpool_opencl_destroy(open_device(names[i], &chosen));
        assert_string_equal(chosen.platform, info.platform);
    }
    assert_refused(nnpool_opencl_list(9999, &info, &error), NNPOOL_INVALID, "index",
                   "no OpenCL device");
    assert_refused(nnpool_opencl_open(&found, "abacus", &error), NNPOOL_INVALID, "name",
                   "no OpenCL");
    assert_refused(nnpool_opencl_attach(&found, NULL, NULL, &error), NNPOOL_INVALID, "context",
                   "not");
    assert_refused(nnpool_opencl_attach(&found, nnpool_opencl_context(opened), NULL, &error),
                   NNPOOL_INVALID, "device", "context's devices");
    assert_null(found);
    assert_null(nnpool_opencl_queue(attached));
}

static void a_new_size_builds_nothing(void **state) {
    (void)state;
    assert_int_equal(nnpool_opencl_programs_built(opened), 0);
    for (int side = 5; side < 40; side += 11) {
        nnpool_desc desc =
            with_window(image(NNPOOL_U8, NNPOOL_NHWC, (int64_t)16 * side, side, 12), 3, 1);
        assert_runs_as_on_cpu(plan_on(opened, desc, NULL), desc);
        assert_int_equal(nnpool_opencl_programs_built(opened), 1);
    }
}

/* Product and offset are far beyond 64 bits, and the padding makes them nearly cancel. */
static void try_huge_terms(void) {
    rng random = {1};
    for (int i = 0; i < 300; i++) {
        const float scale = i % 2 ? 1.5F + (random_fraction(&random) / 2) : 1;
        const nnpool_quant input = {ldexpf(scale, between(&random, 40, 100)),
                                    between(&random, INT8_MIN, INT8_MAX)};
        nnpool_desc desc =
            quantised(image(NNPOOL_S8, NNPOOL_NHWC, 3, 1, 1), input, (nnpool_quant){1, 5});
        desc.op = NNPOOL_AVG;
        desc.dialect = NNPOOL_DIALECT_TFLITE_MEAN_KEEPDIMS;
        desc.padding = NNPOOL_PAD_SAME;
        desc.divisor_rule = NNPOOL_DIVIDE_WINDOW;
        desc.window[0] = desc.window[1] = 1 << between(&random, 8, 23);
        if (nnpool_opencl_traits(opened)->keeps_subnormals)
            assert_runs_as_on_cpu(plan_on(opened, desc, "opencl-direct"), desc);
        else
            assert_refused(try_plan(desc), NNPOOL_UNSUPPORTED, "input_quant", "subnormals");
    }
}

static void keepdims_cancels_huge_terms(void **state) {
    (void)state;
    try_huge_terms();
    nnpool_opencl_traits(opened)->keeps_subnormals = false;
    try_huge_terms();
}

/* A GPU's vectors need aligned tensors, and only the call says where those lie. */
static void a_misaligned_call_builds_a_second_program_once(void **state) {
    (void)state;
    pretend_to_be(attached, named_device("phone-gpu"));
    job expected = pooled_on_cpu(small());
    nnpool_opencl_plan *plan = plan_on(attached, small(), NULL);
    assert_int_equal(nnpool_opencl_programs_built(attached), 1);

    const nnpool_opencl_call doomed = packed_call(&expected);
    nnpool_opencl_set_preamble(attached, "#error broken on purpose\n");
    assert_refused(nnpool_opencl_enqueue(plan, &doomed, &error), NNPOOL_DEVICE_FAILED,
                   "clBuildProgram", "build log");
    assert_packed_output(&doomed, NULL);
    nnpool_opencl_set_preamble(attached, "");

    for (int i = 0; i < 2; i++) {
        const nnpool_opencl_call call = packed_call(&expected);
        OK(nnpool_opencl_enqueue(plan, &call, NULL));
        assert_packed_output(&call, &expected);
        assert_int_equal(nnpool_opencl_programs_built(attached), 2);
    }
    nnpool_opencl_plan_destroy(plan);
    job_free(&expected);
}

static void host_memory_keeps_its_gaps(void **state) {
    (void)state;
    const int64_t strides[][4] = {{2000, 176, 16, 1}, {4000, 300, 21, 1}, {16, 400, 32, 1}};
    nnpool_desc desc = small();
    desc.shape[0] = 2;
    desc.flags = NNPOOL_HAS_OUTPUT_STRIDES | NNPOOL_INDICES;
    for (int i = 0; i < COUNT_OF(strides); i++) {
        memcpy(desc.output_strides, strides[i], sizeof strides[i]);
        assert_runs_as_on_cpu(plan_on(opened, desc, NULL), desc);
    }
}

static void bad_host_memory_is_refused(void **state) {
    (void)state;
    const nnpool_desc desc = small();
    job work = job_new(&desc);
    nnpool_opencl_plan *plan = plan_on(attached, desc, NULL);
    assert_refused(nnpool_opencl_run(plan, &work.buffers, NULL, &error), NNPOOL_INVALID, "plan",
                   "queue");
    nnpool_opencl_plan_destroy(plan);
    plan = plan_on(opened, desc, NULL);
    work.buffers.input_bytes--;
    assert_refused(nnpool_opencl_run(plan, &work.buffers, NULL, &error), NNPOOL_INVALID,
                   "input_bytes", "too short");
    assert_untouched(work.buffers.output, work.buffers.output_bytes);
    nnpool_opencl_plan_destroy(plan);
    job_free(&work);
}

static cl_int status_of(cl_event event) {
    cl_int status = 0;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

/* Enqueues behind a gate that opens only after the call returns, and after the plan is gone. */
static void assert_waits(nnpool_opencl_plan *plan, nnpool_opencl_call call) {
    cl_event gate = clCreateUserEvent(nnpool_opencl_context(opened), NULL);
    cl_event first = NULL;
    cl_event last = NULL;
    call.wait_count = 1;
    call.wait_list = &gate;
    call.first_event = &first;
    call.event = &last;
    OK(nnpool_opencl_enqueue(plan, &call, NULL));
    assert_int_equal(first != last, nnpool_opencl_plan_workspace(plan) > 0);
    nnpool_opencl_plan_destroy(plan);
    OK(clFlush(call.queue));
    assert_true(status_of(first) > CL_RUNNING && status_of(last) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &last));
    OK(clReleaseEvent(gate) | clReleaseEvent(first) | clReleaseEvent(last));
}

static void passes_keep_their_order_on_any_queue(void **state) {
    (void)state;
    job expected = pooled_on_cpu(small());
    cl_command_queue unordered =
        clCreateCommandQueue(nnpool_opencl_context(opened), nnpool_opencl_device(opened),
                             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!unordered)
        print_message("Skipped in part: this device has no out-of-order queue.\n");
    for (int i = 0; i < (unordered ? 4 : 2); i++) {
        nnpool_opencl_call call = packed_call(&expected);
        call.queue = i < 2 ? call.queue : unordered;
        assert_waits(plan_on(attached, small(), i % 2 ? "opencl-separable" : NULL), call);
        assert_packed_output(&call, &expected);
    }
    if (unordered)
        OK(clReleaseCommandQueue(unordered));
    job_free(&expected);
}

static void an_empty_batch_honours_events(void **state) {
    (void)state;
    nnpool_desc desc = small();
    desc.shape[0] = 0;
    assert_waits(plan_on(attached, desc, NULL),
                 (nnpool_opencl_call){.struct_size = sizeof(nnpool_opencl_call),
                                      .queue = nnpool_opencl_queue(opened)});
    assert_runs_as_on_cpu(plan_on(opened, desc, NULL), desc);
    assert_int_equal(nnpool_opencl_programs_built(attached), 0);
}

static void assert_call_refused(nnpool_opencl_plan *plan, nnpool_opencl_call call,
                                const char *field, const char *phrase) {
    cl_event event = NULL;
    call.event = &event;
    assert_refused(nnpool_opencl_enqueue(plan, &call, &error), NNPOOL_INVALID, field, phrase);
    assert_null(event);
}

static void bad_calls_are_refused(void **state) {
    (void)state;
    job work = pooled_on_cpu(small());
    nnpool_opencl_plan *plan = plan_on(attached, small(), "opencl-separable");
    const nnpool_opencl_call good = packed_call(&work);
    const size_t bytes = work.buffers.output_bytes;
    nnpool_opencl_info info;
    nnpool_opencl *stranger = open_device(NULL, &info);
    cl_context context = nnpool_opencl_context(opened);
    cl_mem shared = good.input.memory;
    cl_mem owned[] = {
        make_buffer(stranger, ROOM, NULL),
        clCreateBuffer(context, CL_MEM_READ_ONLY, ROOM, NULL, NULL),
        clCreateBuffer(context, CL_MEM_WRITE_ONLY, ROOM, NULL, NULL),
        clCreateSubBuffer(shared, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){8192, 8192},
                          NULL),
    };
    nnpool_opencl_call call;
    const struct {
        nnpool_opencl_buffer *target, value;
        const char *field, *phrase;
    } cases[] = {
        {&call.input, {NULL, 0}, "input", "NULL"},
        {&call.workspace, {NULL, 0}, "workspace", "NULL"},
        {&call.output, {shared, ROOM - bytes + 1}, "output", "too short"},
        {&call.input, {shared, SIZE_MAX}, "input", "too short"},
        {&call.workspace, {shared, WORKSPACE_AT + 2}, "workspace", "aligned"},
        {&call.output, {shared, INPUT_AT + bytes - 1}, "output", "overlaps"},
        {&call.input, {owned[3], 0}, "output", "overlaps"},
        {&call.input, {owned[0], 0}, "input", "another context"},
        {&call.output, {owned[1], 0}, "output", "read-only"},
        {&call.input, {owned[2], 0}, "input", "write-only"},
        {&call.workspace, {owned[2], 0}, "workspace", "write-only"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        call = good;
        *cases[i].target = cases[i].value;
        assert_call_refused(plan, call, cases[i].field, cases[i].phrase);
    }
    call = good;
    call.queue = nnpool_opencl_queue(stranger);
    assert_call_refused(plan, call, "queue", "another context");
    call = good;
    call.wait_count = 1;
    assert_call_refused(plan, call, "wait_list", "NULL");
    cl_event foreign = clCreateUserEvent(nnpool_opencl_context(stranger), NULL);
    call.wait_list = &foreign;
    assert_call_refused(plan, call, "wait_list", "another context");

    OK(clSetUserEventStatus(foreign, CL_COMPLETE) | clReleaseEvent(foreign));
    for (int i = 0; i < COUNT_OF(owned); i++)
        release_buffer(owned[i]);
    assert_packed_output(&good, NULL);
    nnpool_opencl_destroy(stranger);
    nnpool_opencl_plan_destroy(plan);
    job_free(&work);
}

static void what_the_device_cannot_do_is_refused(void **state) {
    (void)state;
    nnpool_desc desc = small();
    desc.shape[0] = 1 << 29;
    assert_refused(try_plan(desc), NNPOOL_UNSUPPORTED, "shape", "over the device's limit");
    desc = small();
    desc.dtype = NNPOOL_F32;
    desc.op = NNPOOL_AVG;
    desc.flags = NNPOOL_ORDERED;
    nnpool_opencl_traits(opened)->keeps_subnormals = false;
    assert_refused(try_plan(desc), NNPOOL_UNSUPPORTED, "flags", "subnormals");
    assert_int_equal(nnpool_opencl_programs_built(opened), 0);
}

static void an_embedded_device_is_refused_only_what_it_lacks(void **state) {
    (void)state;
    pretend_to_be(opened, named_device("embedded-gpu"));
    nnpool_desc desc = small();
    assert_runs_as_on_cpu(plan_on(opened, desc, NULL), desc);
    desc.flags = NNPOOL_INDICES;
    assert_refused(try_plan(desc), NNPOOL_UNSUPPORTED, "flags", "64-bit integers");
    desc = small();
    desc.op = NNPOOL_AVG;
    assert_runs_as_on_cpu(plan_on(opened, desc, NULL), desc);
    desc.dtype = NNPOOL_F32;
    assert_refused(try_plan(desc), NNPOOL_UNSUPPORTED, "device", "rounding to nearest");
    nnpool_opencl_traits(opened)->ieee_floats = true;
    nnpool_opencl_plan_destroy(plan_on(opened, desc, NULL));
    desc.dtype = NNPOOL_F16;
    assert_refused(try_plan(desc), NNPOOL_UNSUPPORTED, "dtype", "subnormal halves");
    desc.dtype = NNPOOL_U8;
    desc.dialect = NNPOOL_DIALECT_TFLITE_MEAN;
    assert_refused(try_plan(desc), NNPOOL_UNSUPPORTED, "device", "64-bit integers");
    nnpool_opencl_traits(opened)->argument_bytes = 256;
    assert_refused(try_plan(small()), NNPOOL_UNSUPPORTED, "device", "arguments");
}

static void a_failed_build_leaves_its_log(void **state) {
    (void)state;
    char log[4096];
    assert_int_equal(nnpool_opencl_build_log(opened, log, sizeof log), 0);
    nnpool_opencl_set_preamble(opened, "#error broken on purpose\n");
    assert_refused(try_plan(small()), NNPOOL_DEVICE_FAILED, "clBuildProgram", "build log");
    assert_int_equal(error.index, CL_BUILD_PROGRAM_FAILURE);
    assert_int_equal(nnpool_opencl_build_log(opened, log, sizeof log),
                     nnpool_opencl_build_log(opened, NULL, 0));
    assert_non_null(strstr(log, "broken on purpose"));
    nnpool_opencl_set_preamble(opened, "");
    assert_runs_as_on_cpu(plan_on(opened, small(), NULL), small());
}

/* Whether the call succeeded, as it must unless it ran out of memory. */
static bool had_memory(nnpool_status status) {
    const bool ran_out = ran_out_of_memory();
    assert_int_equal(status, ran_out ? NNPOOL_NO_MEMORY : NNPOOL_OK);
    return !ran_out;
}

static void open_another(void *subject) {
    (void)subject;
    nnpool_opencl *opencl = NULL;
    if (!had_memory(nnpool_opencl_open(&opencl, NULL, NULL)))
        assert_null(opencl);
    nnpool_opencl_destroy(opencl);
}

/* Attaching anew makes each plan build its program. */
static void attach_and_plan(void *subject) {
    const nnpool_desc desc = small();
    nnpool_opencl *opencl = NULL;
    nnpool_opencl_plan *plan = NULL;
    if (!had_memory(nnpool_opencl_attach(&opencl, nnpool_opencl_context(opened),
                                         nnpool_opencl_device(opened), NULL))) {
        assert_null(opencl);
        return;
    }
    while (!had_memory(nnpool_opencl_plan_create(&plan, opencl, &desc, NULL, NULL)))
        assert_null(plan);
    const nnpool_opencl_call call = packed_call(subject);
    while (!had_memory(nnpool_opencl_enqueue(plan, &call, NULL)))
        continue; /* A GPU builds a second program for these odd offsets. */
    assert_packed_output(&call, subject);
    nnpool_opencl_plan_destroy(plan);
    nnpool_opencl_destroy(opencl);
}

/* With no memory for the log, the failed build is still what is reported. */
static void fail_to_build(void *subject) {
    (void)subject;
    const nnpool_desc desc = small();
    nnpool_opencl *opencl = NULL;
    nnpool_opencl_plan *plan = NULL;
    if (!had_memory(nnpool_opencl_open(&opencl, NULL, NULL)))
        return;
    nnpool_opencl_set_preamble(opencl, "#error broken on purpose\n");
    const nnpool_status status = nnpool_opencl_plan_create(&plan, opencl, &desc, NULL, NULL);
    const bool ran_out = ran_out_of_memory();
    assert_true(status == NNPOOL_DEVICE_FAILED || (ran_out && status == NNPOOL_NO_MEMORY));
    assert_int_equal(nnpool_opencl_build_log(opencl, NULL, 0) == 0, ran_out);
    nnpool_opencl_destroy(opencl);
}

static void each_allocation_fails_in_turn(void **state) {
    (void)state;
    job expected = pooled_on_cpu(small());
    assert_true(fail_each_allocation(open_another, NULL) > 0);
    assert_true(fail_each_allocation(attach_and_plan, &expected) > 3);
    assert_true(fail_each_allocation(fail_to_build, NULL) > 2);
    job_free(&expected);
}

enum { THREADS = 4, CALLS = 25 };

typedef struct caller {
    pthread_t thread;
    nnpool_opencl_plan *plan;
    nnpool_opencl_call calls[CALLS];
    int failures;
} caller;

static void *make_calls(void *argument) {
    caller *self = argument;
    for (int i = 0; i < CALLS; i++)
        self->failures += nnpool_opencl_enqueue(self->plan, &self->calls[i], NULL) != NNPOOL_OK;
    return NULL;
}

static void threads_share_a_plan_that_outlives_its_device(void **state) {
    (void)state;
    job expected = pooled_on_cpu(small());
    nnpool_opencl_plan *plan = plan_on(attached, small(), "opencl-separable");
    nnpool_opencl_destroy(attached);
    attached = NULL;
    caller callers[THREADS] = {0};
    for (int t = 0; t < THREADS; t++) {
        callers[t].plan = plan;
        for (int i = 0; i < CALLS; i++)
            callers[t].calls[i] = packed_call(&expected);
    }
    for (int t = 0; t < THREADS; t++)
        OK(pthread_create(&callers[t].thread, NULL, make_calls, &callers[t]));
    for (int t = 0; t < THREADS; t++) {
        OK(pthread_join(callers[t].thread, NULL));
        OK(callers[t].failures);
        for (int i = 0; i < CALLS; i++)
            assert_packed_output(&callers[t].calls[i], &expected);
    }
    nnpool_opencl_plan_destroy(plan);
    job_free(&expected);
}

#define ON_DEVICE(test) cmocka_unit_test_setup_teardown(test, open_both, close_both)

int main(void) {
    exit_without_a_device();
    const struct CMUnitTest tests[] = {
        ON_DEVICE(devices_are_found_by_index_or_name),
        ON_DEVICE(a_new_size_builds_nothing),
        ON_DEVICE(keepdims_cancels_huge_terms),
        ON_DEVICE(a_misaligned_call_builds_a_second_program_once),
        ON_DEVICE(host_memory_keeps_its_gaps),
        ON_DEVICE(bad_host_memory_is_refused),
        ON_DEVICE(passes_keep_their_order_on_any_queue),
        ON_DEVICE(an_empty_batch_honours_events),
        ON_DEVICE(bad_calls_are_refused),
        ON_DEVICE(what_the_device_cannot_do_is_refused),
        ON_DEVICE(an_embedded_device_is_refused_only_what_it_lacks),
        ON_DEVICE(a_failed_build_leaves_its_log),
        ON_DEVICE(each_allocation_fails_in_turn),
        ON_DEVICE(threads_share_a_plan_that_outlives_its_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

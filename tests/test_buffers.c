/* Buffers and arguments that a run must refuse, before it writes anything. */
#include "support.h"

#include <string.h>

enum { INPUT_BYTES = 4 * 4 * 2 * 4, OUTPUT_BYTES = 2 * 2 * 2 * 4 };

/* One block, so that a test can slide the tensors over each other. */
static _Alignas(float) unsigned char memory[INPUT_BYTES + (2 * OUTPUT_BYTES) + 8];
static unsigned char *const input = memory + OUTPUT_BYTES;
static unsigned char *const output = memory + OUTPUT_BYTES + INPUT_BYTES;

static nnpool_desc small_desc(void) {
    return with_window(image(NNPOOL_F32, NNPOOL_NHWC, 2, 4, 4), 2, 2);
}

static nnpool_plan plan_without_workspace(const nnpool_desc *desc) {
    nnpool_options options = {.struct_size = sizeof options, .flags = NNPOOL_HAS_WORKSPACE_LIMIT};
    return plan_for(desc, &options);
}

static nnpool_buffers tensors(const void *in, size_t in_bytes, void *out, size_t out_bytes) {
    return (nnpool_buffers){.struct_size = sizeof(nnpool_buffers),
                            .input = in,
                            .input_bytes = in_bytes,
                            .output = out,
                            .output_bytes = out_bytes};
}

static void assert_invalid(nnpool_status status, nnpool_error *error, const char *field) {
    assert_int_equal(status, NNPOOL_INVALID);
    assert_int_equal(error->status, NNPOOL_INVALID);
    assert_string_equal(error->field, field);
    assert_int_equal(error->index, -1);
    assert_true(error->reason && error->reason[0]);
    *error = (nnpool_error){0};
}

static void never_called(void *context, int32_t count, nnpool_task *task, void *argument) {
    (void)context, (void)count, (void)task, (void)argument;
    fail_msg("parallel_for was called");
}

static void assert_runs_refuse(const nnpool_plan *plan, const nnpool_buffers *buffers,
                               const char *field) {
    nnpool_error error = {0};
    assert_invalid(nnpool_run(plan, buffers, &error), &error, field);
    assert_invalid(nnpool_run_part(plan, buffers, 1, 2, &error), &error, field);
    assert_invalid(nnpool_run_parallel(plan, buffers, 2, never_called, NULL, &error), &error,
                   field);
    assert_int_equal(nnpool_run(plan, buffers, NULL), NNPOOL_INVALID);
}

static void assert_tensors_refused(const void *in, size_t in_bytes, void *out, size_t out_bytes,
                                   const char *field) {
    nnpool_desc desc = small_desc();
    desc.activation = NNPOOL_RELU; /* A write would show: UNTOUCHED bytes are a negative float. */
    nnpool_plan plan = plan_without_workspace(&desc);
    nnpool_buffers buffers = tensors(in, in_bytes, out, out_bytes);
    nnpool_error error = {0};
    memset(memory, UNTOUCHED, sizeof memory);
    assert_runs_refuse(&plan, &buffers, field);
    assert_invalid(nnpool_run_threads(&plan, &buffers, 2, &error), &error, field);
    assert_invalid(nnpool_pool(&desc, in, in_bytes, out, out_bytes, &error), &error, field);
    assert_untouched(memory, sizeof memory);
}

static void short_tensors(void **state) {
    (void)state;
    assert_tensors_refused(input, INPUT_BYTES - 1, output, OUTPUT_BYTES, "input_bytes");
    assert_tensors_refused(input, INPUT_BYTES, output, OUTPUT_BYTES - 1, "output_bytes");
}

static void missing_tensors(void **state) {
    (void)state;
    assert_tensors_refused(NULL, INPUT_BYTES, output, OUTPUT_BYTES, "input");
    assert_tensors_refused(input, INPUT_BYTES, NULL, OUTPUT_BYTES, "output");
}

static void misaligned_tensors(void **state) {
    (void)state;
    for (int shift = 1; shift < 4; shift++) {
        assert_tensors_refused(input - shift, INPUT_BYTES, output, OUTPUT_BYTES, "input");
        assert_tensors_refused(input, INPUT_BYTES, output + shift, OUTPUT_BYTES, "output");
    }
}

static void overlapping_tensors(void **state) {
    (void)state;
    for (unsigned char *out = memory + 4; out < output; out += 4)
        if (out != input)
            assert_tensors_refused(input, INPUT_BYTES, out, OUTPUT_BYTES, "output");
}

static void tensors_may_touch_or_overlap_where_unused(void **state) {
    (void)state;
    nnpool_desc desc = small_desc();
    assert_int_equal(nnpool_pool(&desc, input, INPUT_BYTES, memory, sizeof memory, NULL),
                     NNPOOL_OK);
    assert_int_equal(
        nnpool_pool(&desc, input, INPUT_BYTES + OUTPUT_BYTES, output, OUTPUT_BYTES, NULL),
        NNPOOL_OK);
}

static void an_empty_batch_needs_no_buffers(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NCHW, 3, 40, 40), 9, 1);
    desc.shape[0] = 0;
    nnpool_plan plan = plan_for(&desc, NULL);
    nnpool_buffers none = tensors(NULL, 0, NULL, 0);
    assert_int_equal(nnpool_pool(&desc, NULL, 0, NULL, 0, NULL), NNPOOL_OK);
    assert_int_equal(nnpool_run(&plan, &none, NULL), NNPOOL_OK);
    assert_int_equal(nnpool_run_threads(&plan, &none, 2, NULL), NNPOOL_OK);
}

static void malformed_buffers_struct(void **state) {
    (void)state;
    nnpool_desc desc = small_desc();
    nnpool_plan plan = plan_without_workspace(&desc);
    struct {
        nnpool_buffers buffers;
        uint64_t tail;
    } longer = {.buffers = tensors(input, INPUT_BYTES, output, OUTPUT_BYTES)};
    assert_runs_refuse(NULL, &longer.buffers, "plan");
    assert_runs_refuse(&plan, NULL, "buffers");

    longer.buffers.struct_size = offsetof(nnpool_buffers, indices) - 1;
    assert_runs_refuse(&plan, &longer.buffers, "struct_size");
    longer.buffers.struct_size = sizeof(void *);
    assert_runs_refuse(&plan, &longer.buffers, "struct_size");
    longer.buffers.struct_size = sizeof longer;
    assert_int_equal(nnpool_run(&plan, &longer.buffers, NULL), NNPOOL_OK);

    longer.tail = 1;
    assert_int_not_equal(nnpool_run(&plan, &longer.buffers, NULL), NNPOOL_OK);
    longer.tail = 0;
    longer.buffers.reserved = 1;
    assert_int_not_equal(nnpool_run(&plan, &longer.buffers, NULL), NNPOOL_OK);
}

static void a_zeroed_plan_is_refused(void **state) {
    (void)state;
    nnpool_plan zeroed = {0};
    nnpool_buffers buffers = tensors(input, INPUT_BYTES, output, OUTPUT_BYTES);
    assert_runs_refuse(&zeroed, &buffers, "plan");
}

static void bad_parts_and_threads(void **state) {
    (void)state;
    nnpool_desc desc = small_desc();
    nnpool_plan plan = plan_without_workspace(&desc);
    nnpool_buffers buffers = tensors(input, INPUT_BYTES, output, OUTPUT_BYTES);
    nnpool_error error = {0};
    assert_invalid(nnpool_run_part(&plan, &buffers, -1, 2, &error), &error, "part");
    assert_invalid(nnpool_run_part(&plan, &buffers, 2, 2, &error), &error, "part");
    assert_invalid(nnpool_run_part(&plan, &buffers, 0, 0, &error), &error, "parts");
    assert_invalid(nnpool_run_threads(&plan, &buffers, -1, &error), &error, "threads");
    assert_invalid(nnpool_run_parallel(&plan, &buffers, -1, never_called, NULL, &error), &error,
                   "threads");
    assert_invalid(nnpool_run_parallel(&plan, &buffers, 2, NULL, NULL, &error), &error,
                   "parallel_for");
    assert_int_equal(nnpool_run_part(&plan, &buffers, INT32_MAX - 1, INT32_MAX, NULL), NNPOOL_OK);
}

static void assert_workspace_checked(job *work, const nnpool_plan *plan) {
    job_prepare(work, plan, 1);
    nnpool_buffers buffers = work->buffers;
    buffers.workspace_bytes--;
    assert_runs_refuse(plan, &buffers, "workspace_bytes");

    int32_t parts = nnpool_plan_parts(plan, 2);
    assert_int_equal(parts, 2);
    job_prepare(work, plan, parts);
    buffers = work->buffers;
    buffers.workspace_bytes--;
    nnpool_error error = {0};
    assert_invalid(nnpool_run_parallel(plan, &buffers, 2, never_called, NULL, &error), &error,
                   "workspace_bytes");
    if (nnpool_default_threads() > 1) /* Without OpenMP there is one part, and that fits. */
        assert_invalid(nnpool_run_threads(plan, &buffers, 2, &error), &error, "workspace_bytes");

    buffers.workspace_bytes++;
    void *const bad[] = {NULL, work->input, (char *)buffers.output + buffers.output_bytes - 1};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        buffers.workspace = bad[i];
        assert_runs_refuse(plan, &buffers, "workspace");
    }
    assert_untouched(buffers.output, buffers.output_bytes);
}

static void bad_workspace(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NHWC, 32, 128, 128), 13, 1);
    job work = job_new(&desc);
    nnpool_plan plan;
    bool checked = false;
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
        if (nnpool_plan_workspace(&plan) > 0) {
            assert_workspace_checked(&work, &plan);
            checked = true;
        }
    }
    job_free(&work);
    if (!checked)
        skip(); /* No kernel for this CPU uses workspace. */
}

static void buffers_without_the_indices_fields_still_run(void **state) {
    (void)state;
    nnpool_desc desc = small_desc();
    nnpool_plan plan = plan_without_workspace(&desc);
    nnpool_buffers buffers = tensors(input, INPUT_BYTES, output, OUTPUT_BYTES);
    buffers.struct_size = offsetof(nnpool_buffers, indices);
    assert_int_equal(nnpool_run(&plan, &buffers, NULL), NNPOOL_OK);

    desc.flags = NNPOOL_INDICES;
    plan = plan_without_workspace(&desc);
    int64_t beyond_the_struct[OUTPUT_BYTES / sizeof(float)];
    buffers.indices = beyond_the_struct;
    buffers.indices_bytes = sizeof beyond_the_struct;
    assert_int_equal(nnpool_run(&plan, &buffers, NULL), NNPOOL_INVALID);
}

static void assert_indices_checked(const nnpool_desc *desc) {
    nnpool_plan plan = plan_without_workspace(desc);
    job work = job_new(desc);
    nnpool_buffers buffers = work.buffers;
    buffers.indices_bytes--;
    assert_runs_refuse(&plan, &buffers, "indices_bytes");

    buffers.indices_bytes++;
    void *const bad[] = {NULL, (char *)buffers.indices + 1, buffers.output, work.input};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        buffers.indices = bad[i];
        assert_runs_refuse(&plan, &buffers, "indices");
    }
    assert_untouched(buffers.output, buffers.output_bytes);
    job_free(&work);
}

static void bad_indices_buffer(void **state) {
    (void)state;
    nnpool_desc desc = small_desc();
    desc.flags = NNPOOL_INDICES;
    assert_indices_checked(&desc);
    desc = small_desc();
    desc.op = NNPOOL_UNPOOL;
    assert_indices_checked(&desc);
}

/* The bad index comes last, after all those that an eager kernel would have written. */
static void assert_index_range_checked(const nnpool_desc *desc) {
    nnpool_plan plan = plan_without_workspace(desc);
    job work = job_new(desc);
    int64_t *last = &work.buffers.indices[work.problem.input.elements - 1];
    int64_t limit = reference_index_limit(&work.problem);
    const int64_t bad[] = {-1, limit, INT64_C(1) << 32, INT64_MAX, INT64_MIN};
    for (int i = 0; i < COUNT_OF(bad); i++) {
        *last = bad[i];
        nnpool_error error = {0};
        assert_int_equal(nnpool_run(&plan, &work.buffers, &error), NNPOOL_INVALID);
        assert_string_equal(error.field, "indices");
        assert_int_equal(nnpool_run_part(&plan, &work.buffers, 0, 2, NULL), NNPOOL_INVALID);
        assert_int_equal(nnpool_run_threads(&plan, &work.buffers, 2, NULL), NNPOOL_INVALID);
        assert_untouched(work.buffers.output, work.buffers.output_bytes);
    }
    *last = limit - 1;
    job_run(&work, &plan);
    assert_output_right(&work, &plan);
    job_free(&work);
}

static void unpool_refuses_an_index_out_of_range(void **state) {
    (void)state;
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        nnpool_desc desc = with_window(image(NNPOOL_F32, layout, 3, 4, 5), 2, 2);
        desc.op = NNPOOL_UNPOOL;
        assert_index_range_checked(&desc);
        desc.dialect = NNPOOL_DIALECT_TORCH;
        assert_index_range_checked(&desc);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_tensors),
        cmocka_unit_test(missing_tensors),
        cmocka_unit_test(misaligned_tensors),
        cmocka_unit_test(overlapping_tensors),
        cmocka_unit_test(tensors_may_touch_or_overlap_where_unused),
        cmocka_unit_test(an_empty_batch_needs_no_buffers),
        cmocka_unit_test(malformed_buffers_struct),
        cmocka_unit_test(a_zeroed_plan_is_refused),
        cmocka_unit_test(bad_parts_and_threads),
        cmocka_unit_test(bad_workspace),
        cmocka_unit_test(buffers_without_the_indices_fields_still_run),
        cmocka_unit_test(bad_indices_buffer),
        cmocka_unit_test(unpool_refuses_an_index_out_of_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

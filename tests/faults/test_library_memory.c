/* The hosted calls that allocate say so when they cannot, and leak nothing. */
#include "shortage.h"
#include "support.h"

#include <nnpool/compare.h>
#include <string.h>

typedef struct planned_job {
    nnpool_plan plan;
    job work;
} planned_job;

static void run_without_workspace(void *subject) {
    planned_job *planned = subject;
    const nnpool_buffers *buffers = &planned->work.buffers;
    nnpool_error error;
    memset(buffers->output, UNTOUCHED, buffers->output_bytes);
    const nnpool_status status = nnpool_run_threads(&planned->plan, buffers, 2, &error);
    if (ran_out_of_memory()) {
        assert_int_equal(status, NNPOOL_NO_MEMORY);
        assert_string_equal(error.field, "workspace");
        assert_untouched(buffers->output, buffers->output_bytes);
    } else {
        assert_int_equal(status, NNPOOL_OK);
        assert_output_right(&planned->work, &planned->plan);
    }
}

static void running_allocates_only_a_missing_workspace(void **state) {
    (void)state;
    const nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NHWC, 16, 12, 12), 9, 1);
    planned_job planned = {.work = job_new(&desc)};
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &planned.plan);)
        assert_int_equal(fail_each_allocation(run_without_workspace, &planned),
                         nnpool_plan_workspace(&planned.plan) > 0);
    job_free(&planned.work);
}

typedef struct question {
    nnpool_desc desc;
    nnpool_compare_args args;
    int32_t last_kind; /* Of the findings. */
} question;

static void ask(void *subject) {
    const question *asked = subject;
    nnpool_comparison *found = NULL;
    nnpool_error error;
    const nnpool_status status = nnpool_compare(&found, &asked->desc, NULL, &asked->args, &error);
    if (ran_out_of_memory()) {
        assert_int_equal(status, NNPOOL_NO_MEMORY);
        assert_int_equal(error.status, NNPOOL_NO_MEMORY);
        assert_null(found);
        return;
    }
    assert_int_equal(status, NNPOOL_OK);
    int32_t last_kind = 0;
    for (int32_t i = 0; nnpool_comparison_finding(found, i); i++)
        last_kind = nnpool_comparison_finding(found, i)->kind;
    assert_int_equal(last_kind, asked->last_kind);
    nnpool_comparison_destroy(found);
}

/* Asks about `desc`, and expects what `actual` gives. */
static void compare_in_shortage(nnpool_desc desc, nnpool_desc actual, int32_t last_kind) {
    job work = job_new(&actual);
    const nnpool_plan plan = plan_for(&actual, NULL);
    job_run(&work, &plan);
    question asked = {.desc = desc,
                      .args = {.struct_size = sizeof asked.args,
                               .threads = 1,
                               .input = work.input,
                               .input_bytes = work.buffers.input_bytes,
                               .expected = work.buffers.output,
                               .expected_bytes = work.buffers.output_bytes},
                      .last_kind = last_kind};
    assert_int_equal(nnpool_output_shape(&actual, asked.args.expected_shape, NULL), NNPOOL_OK);
    assert_true(fail_each_allocation(ask, &asked) > 1);
    job_free(&work);
}

static nnpool_desc average(int32_t dtype, int32_t window, int32_t stride) {
    nnpool_desc desc = with_window(image(dtype, NNPOOL_NHWC, 2, 5, 5), window, stride);
    desc.op = NNPOOL_AVG;
    return desc;
}

static const int32_t dtypes[] = {NNPOOL_S8, NNPOOL_F32};

static void comparing_dialects(void **state) {
    (void)state;
    for (int i = 0; i < COUNT_OF(dtypes); i++)
        compare_in_shortage(average(dtypes[i], 3, 2), average(dtypes[i], 3, 2),
                            NNPOOL_FINDING_GROUP);
}

static void searching_for_a_mix_up(void **state) {
    (void)state;
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        nnpool_desc actual = average(dtypes[i], 3, 2);
        actual.divisor_rule = NNPOOL_DIVIDE_PADDED;
        compare_in_shortage(average(dtypes[i], 3, 2), actual, NNPOOL_FINDING_MIX_UP);
    }
}

/* Asks whether a row of floats, under windows at a stride of 2, gives two expected values. */
static question about_a_row(const float *input, int64_t length, int32_t window,
                            const float expected[static 2], int32_t last_kind) {
    return (question){.desc =
                          with_window(tensor(NNPOOL_F32, NNPOOL_NHWC, 1, 1, &length), window, 2),
                      .args = {.struct_size = sizeof(nnpool_compare_args),
                               .input = input,
                               .input_bytes = (size_t)length * sizeof *input,
                               .expected = expected,
                               .expected_bytes = 2 * sizeof *expected,
                               .expected_shape = {1, 2, 1}},
                      .last_kind = last_kind};
}

/* Some runtimes keep a last window that starts beyond the input, which the comparison crops. */
static void cropping_a_kept_last_window(void **state) {
    (void)state;
    static const float input[] = {1, 3};
    static const float expected[] = {1, 0};
    question asked = about_a_row(input, COUNT_OF(input), 1, expected, NNPOOL_FINDING_MIX_UP);
    asked.desc.flags = NNPOOL_CEIL;
    assert_true(fail_each_allocation(ask, &asked) > 1);

    static const int64_t indices[] = {0, -1};
    asked.desc.op = NNPOOL_MAX;
    asked.desc.flags |= NNPOOL_INDICES;
    asked.args.indices = indices;
    asked.args.indices_bytes = sizeof indices;
    assert_true(fail_each_allocation(ask, &asked) > 1);
}

/* The expected norms are those of the signed values. */
static void naming_a_mistake(void **state) {
    (void)state;
    static const float input[] = {1, -3, 2, 4};
    static const float expected[] = {-2, 6};
    question asked = about_a_row(input, COUNT_OF(input), 2, expected, NNPOOL_FINDING_CLOSEST);
    asked.desc.op = NNPOOL_LP;
    asked.desc.p = 1;
    assert_true(fail_each_allocation(ask, &asked) > 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(running_allocates_only_a_missing_workspace),
        cmocka_unit_test(comparing_dialects),
        cmocka_unit_test(searching_for_a_mix_up),
        cmocka_unit_test(cropping_a_kept_last_window),
        cmocka_unit_test(naming_a_mistake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

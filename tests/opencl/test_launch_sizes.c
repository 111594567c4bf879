/* What a plan says of its launches is what the driver is given. */
#include "opencl/host.h"
#undef COUNT_OF /* The tests have a signed one. */

#include "first_device.h"
#include "support.h"

static struct cl_functions driver;
static nnpool_opencl_launch enqueued[MAX_PASSES];
static int enqueued_count;

static cl_int note_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                          const size_t *offset, const size_t *items, const size_t *group,
                          cl_uint waits, const cl_event *wait_list, cl_event *event) {
    assert_in_range(enqueued_count, 0, MAX_PASSES - 1);
    nnpool_opencl_launch *launch = &enqueued[enqueued_count++];
    *launch = (nnpool_opencl_launch){.items = 1, .group_items = 1};
    for (cl_uint i = 0; i < dimensions; i++) {
        launch->items *= items[i];
        launch->group_items *= (uint32_t)group[i];
    }
    return (driver.clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, items, group, waits,
                                           wait_list, event);
}

static nnpool_opencl_plan *plan_of(const nnpool_desc *desc) {
    const nnpool_options options = {.struct_size = sizeof options, .kernel = "opencl-separable"};
    nnpool_opencl *opencl = NULL;
    nnpool_opencl_plan *plan = NULL;
    assert_int_equal(nnpool_opencl_open(&opencl, NULL, NULL), NNPOOL_OK);
    assert_int_equal(nnpool_opencl_plan_create(&plan, opencl, desc, &options, NULL), NNPOOL_OK);
    nnpool_opencl_destroy(opencl);
    return plan;
}

static void assert_refused(const nnpool_opencl_plan *plan, int index, nnpool_opencl_launch *launch,
                           const char *field) {
    nnpool_error error;
    assert_int_equal(nnpool_opencl_plan_launch(plan, index, launch, &error), NNPOOL_INVALID);
    assert_string_equal(error.field, field);
}

static void each_launch_is_described(void **state) {
    (void)state;
    const nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 16, 90, 110), 3, 2);
    nnpool_opencl_plan *plan = plan_of(&desc);
    job work = job_new(&desc);
    assert_int_equal(nnpool_opencl_run(plan, &work.buffers, NULL, NULL), NNPOOL_OK);
    assert_true(enqueued_count > 1);
    nnpool_opencl_launch launch = {.struct_size = sizeof launch};
    for (int i = 0; i < enqueued_count; i++) {
        assert_int_equal(nnpool_opencl_plan_launch(plan, i, &launch, NULL), NNPOOL_OK);
        assert_int_equal(launch.items, enqueued[i].items);
        assert_int_equal(launch.group_items, enqueued[i].group_items);
        assert_in_range(launch.item_loads, 3, MOST_LOADS);
    }
    assert_refused(plan, enqueued_count, &launch, "index");
    assert_refused(plan, -1, &launch, "index");
    assert_refused(NULL, 0, &launch, "plan");
    assert_refused(plan, 0, NULL, "launch");
    assert_refused(plan, 0, &(nnpool_opencl_launch){0}, "struct_size");
    nnpool_opencl_plan_destroy(plan);
    job_free(&work);
}

static void an_empty_batch_has_none(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 16, 9, 11), 3, 1);
    desc.shape[0] = 0;
    nnpool_opencl_plan *plan = plan_of(&desc);
    assert_refused(plan, 0, &(nnpool_opencl_launch){.struct_size = sizeof(nnpool_opencl_launch)},
                   "index");
    nnpool_opencl_plan_destroy(plan);
}

int main(void) {
    exit_without_a_device();
    driver = nnpool_cl;
    nnpool_cl.clEnqueueNDRangeKernel = note_launch;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_launch_is_described),
        cmocka_unit_test(an_empty_batch_has_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What a plan says of its launches is what the driver is given. */
#include "opencl/host.h"
#undef COUNT_OF /* The tests have a signed one. */

#include "first_device.h"
#include "support.h"

#include <string.h>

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

static size_t kernel_limit;

static cl_int report_limit(cl_kernel kernel, cl_device_id device, cl_uint name, size_t bytes,
                           void *value, size_t *used) {
    const cl_int code = (driver.clGetKernelWorkGroupInfo)(kernel, device, name, bytes, value, used);
    if (name == CL_KERNEL_WORK_GROUP_SIZE && *(size_t *)value > kernel_limit)
        *(size_t *)value = kernel_limit;
    return code;
}

/* The aligned program allows groups of `first_limit`, and the misaligned one of `second_limit`. */
static void assert_groups_fit(nnpool_desc desc, size_t first_limit, size_t second_limit) {
    nnpool_opencl *opencl = NULL;
    nnpool_opencl_plan *plan = NULL;
    assert_int_equal(nnpool_opencl_open(&opencl, NULL, NULL), NNPOOL_OK);
    opencl->traits.is_cpu = false;
    kernel_limit = first_limit;
    assert_int_equal(nnpool_opencl_plan_create(&plan, opencl, &desc, NULL, NULL), NNPOOL_OK);
    job expected = job_new(&desc);
    const nnpool_plan on_cpu = plan_for(&desc, NULL);
    job_run(&expected, &on_cpu);
    const size_t in_bytes = expected.buffers.input_bytes;
    const size_t out_bytes = expected.buffers.output_bytes;
    unsigned char *content = test_malloc(1 + in_bytes + out_bytes);
    for (size_t offset = 0; offset <= 1; offset++) {
        memset(content, UNTOUCHED, 1 + in_bytes + out_bytes);
        memcpy(content + offset, expected.input, in_bytes);
        cl_mem memory = clCreateBuffer(opencl->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                       1 + in_bytes + out_bytes, content, NULL);
        const nnpool_opencl_call call = {.struct_size = sizeof call,
                                         .queue = opencl->queue,
                                         .input = {memory, offset},
                                         .output = {memory, offset + in_bytes}};
        kernel_limit = offset ? second_limit : first_limit;
        enqueued_count = 0;
        assert_int_equal(nnpool_opencl_enqueue(plan, &call, NULL), NNPOOL_OK);
        assert_int_equal(enqueued_count, 1);
        assert_in_range(enqueued[0].group_items, 1, kernel_limit);
        assert_int_equal(clEnqueueReadBuffer(opencl->queue, memory, CL_TRUE, call.output.offset,
                                             out_bytes, content, 0, NULL, NULL),
                         CL_SUCCESS);
        assert_memory_equal(content, expected.buffers.output, out_bytes);
        clReleaseMemObject(memory);
    }
    test_free(content);
    job_free(&expected);
    nnpool_opencl_plan_destroy(plan);
    nnpool_opencl_destroy(opencl);
}

/* A phone's GPU allows a kernel with many registers only small groups. */
static void groups_fit_the_program_that_runs(void **state) {
    (void)state;
    nnpool_cl.clGetKernelWorkGroupInfo = report_limit;
    assert_groups_fit(with_window(image(NNPOOL_U8, NNPOOL_NHWC, 16, 29, 31), 3, 1), 64, 48);
    nnpool_desc global = image(NNPOOL_U8, NNPOOL_NHWC, 1600, 2, 2);
    global.flags = NNPOOL_GLOBAL;
    assert_groups_fit(global, 64, 48);
    nnpool_cl.clGetKernelWorkGroupInfo = driver.clGetKernelWorkGroupInfo;
}

int main(void) {
    exit_without_a_device();
    driver = nnpool_cl;
    nnpool_cl.clEnqueueNDRangeKernel = note_launch;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_launch_is_described),
        cmocka_unit_test(an_empty_batch_has_none),
        cmocka_unit_test(groups_fit_the_program_that_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

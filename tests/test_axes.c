/* Arrays with named axes. */
#include "support.h"

#include <nnpool/axes.h>

/* In the order in which they were released. Each array has the sizes 2, 3, 4 and so on. */
static const struct {
    const char *axes;
    int32_t layout, rank;
    int64_t shape[NNPOOL_MAX_RANK];
} released[] = {
    {"nhwc", NNPOOL_NHWC, 4, {2, 3, 4, 5}},
    {"nchw", NNPOOL_NCHW, 4, {2, 3, 4, 5}},
    {"nwc", NNPOOL_NWC, 3, {2, 3, 4}},
    {"ncw", NNPOOL_NCW, 3, {2, 3, 4}},
    {"ndhwc", NNPOOL_NDHWC, 5, {2, 3, 4, 5, 6}},
    {"ncdhw", NNPOOL_NCDHW, 5, {2, 3, 4, 5, 6}},
    {"hwc", NNPOOL_NHWC, 4, {1, 2, 3, 4}},
    {"chw", NNPOOL_NCHW, 4, {1, 2, 3, 4}},
    {"hw", NNPOOL_NHWC, 4, {1, 2, 3, 1}},
    {"nhw", NNPOOL_NHWC, 4, {2, 3, 4, 1}},
    {"w", NNPOOL_NWC, 3, {1, 2, 1}},
    {"wc", NNPOOL_NWC, 3, {1, 2, 3}},
    {"cw", NNPOOL_NCW, 3, {1, 2, 3}},
    {"nw", NNPOOL_NWC, 3, {2, 3, 1}},
    {"dhw", NNPOOL_NDHWC, 5, {1, 2, 3, 4, 1}},
    {"dhwc", NNPOOL_NDHWC, 5, {1, 2, 3, 4, 5}},
    {"cdhw", NNPOOL_NCDHW, 5, {1, 2, 3, 4, 5}},
    {"ndhw", NNPOOL_NDHWC, 5, {2, 3, 4, 5, 1}},
};
static const int64_t sizes[] = {2, 3, 4, 5, 6};

static void each_name_sets_its_shape(void **state) {
    (void)state;
    for (int32_t i = 0; i < COUNT_OF(released); i++) {
        assert_string_equal(nnpool_axes_at(i), released[i].axes);
        nnpool_desc desc = {.struct_size = sizeof desc, .layout = -1, .shape = {9, 9, 9, 9, 9}};
        assert_int_equal(nnpool_set_shape(&desc, released[i].axes, sizes, NULL), NNPOOL_OK);
        assert_int_equal(desc.layout, released[i].layout);
        assert_int_equal(desc.rank, released[i].rank);
        assert_memory_equal(desc.shape, released[i].shape, sizeof desc.shape);
    }
    assert_null(nnpool_axes_at(COUNT_OF(released)));
    assert_null(nnpool_axes_at(-1));
}

static void names_and_defaults(void **state) {
    (void)state;
    assert_string_equal(nnpool_axes_named("NcHw"), "nchw");
    const char *const unknown[] = {NULL, "", "nc", "h", "dw", "nhwcc", "whc"};
    for (int32_t i = 0; i < COUNT_OF(unknown); i++)
        assert_null(nnpool_axes_named(unknown[i]));
    assert_string_equal(nnpool_default_axes(1), "w");
    assert_string_equal(nnpool_default_axes(2), "hw");
    assert_string_equal(nnpool_default_axes(4), "nhwc");
    assert_string_equal(nnpool_default_axes(5), "ndhwc");
    const int32_t without[] = {-1, 0, 3, 6};
    for (int32_t i = 0; i < COUNT_OF(without); i++)
        assert_null(nnpool_default_axes(without[i]));
}

static void the_sizes_may_be_the_shape_itself(void **state) {
    (void)state;
    nnpool_desc desc = {.struct_size = sizeof desc, .shape = {7, 8}};
    assert_int_equal(nnpool_set_shape(&desc, "HW", desc.shape, NULL), NNPOOL_OK);
    const int64_t expected[NNPOOL_MAX_RANK] = {1, 7, 8, 1};
    assert_memory_equal(desc.shape, expected, sizeof expected);
}

static void assert_refused(nnpool_desc *desc, const char *axes, const int64_t *values,
                           const char *field) {
    nnpool_error error;
    assert_int_equal(nnpool_set_shape(desc, axes, values, &error), NNPOOL_INVALID);
    assert_string_equal(error.field, field);
    assert_true(!desc || (!desc->rank && !desc->shape[0]));
}

static void a_refusal_sets_nothing(void **state) {
    (void)state;
    nnpool_desc desc = {0};
    assert_refused(&desc, "hw", sizes, "struct_size");
    desc.struct_size = sizeof desc;
    assert_refused(NULL, "hw", sizes, "desc");
    assert_refused(&desc, "hw", NULL, "sizes");
    assert_refused(&desc, NULL, sizes, "axes");
    assert_refused(&desc, "whc", sizes, "axes");
}

static void values_follow_their_letters(void **state) {
    (void)state;
    int64_t mapped[] = {0, 0, 0, 0, 9};
    assert_int_equal(nnpool_map_axes("hwc", sizes, "nchw", -1, mapped), NNPOOL_OK);
    assert_memory_equal(mapped, ((int64_t[]){-1, 4, 2, 3, 9}), sizeof mapped);
    assert_int_equal(nnpool_map_axes("nchw", sizes, "hw", -1, mapped), NNPOOL_OK);
    assert_memory_equal(mapped, ((int64_t[]){4, 5, 2, 3, 9}), sizeof mapped);
    assert_int_equal(nnpool_map_axes(NULL, sizes, "w", 0, mapped), NNPOOL_INVALID);
    assert_int_equal(nnpool_map_axes("w", NULL, "w", 0, mapped), NNPOOL_INVALID);
    assert_int_equal(nnpool_map_axes("w", sizes, NULL, 0, mapped), NNPOOL_INVALID);
    assert_int_equal(nnpool_map_axes("w", sizes, "w", 0, NULL), NNPOOL_INVALID);
}

static const char *blamed_axis(nnpool_desc desc) {
    int64_t shape[NNPOOL_MAX_RANK];
    nnpool_error error;
    assert_int_equal(nnpool_output_shape(&desc, shape, &error), NNPOOL_INVALID);
    const char *axis = nnpool_axis_at_fault(&desc, &error);
    return axis ? axis : "none";
}

static void refusals_name_their_axis(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NCHW, 3, 8, 8), 3, 1);
    desc.stride[1] = -1;
    assert_string_equal(blamed_axis(desc), "width");
    desc.stride[1] = 1;
    desc.shape[1] = -1;
    assert_string_equal(blamed_axis(desc), "channels");
    desc.layout = NNPOOL_NHWC;
    assert_string_equal(blamed_axis(desc), "height");
    desc.rank = 9;
    assert_string_equal(blamed_axis(desc), "none");
}

static void other_errors_have_no_axis(void **state) {
    (void)state;
    const nnpool_desc desc = image(NNPOOL_F32, NNPOOL_NCHW, 3, 8, 8);
    const nnpool_error errors[] = {{NNPOOL_INVALID, -1, "window", ""},
                                   {NNPOOL_INVALID, 2, "window", ""},
                                   {NNPOOL_INVALID, 0, "indices", ""},
                                   {NNPOOL_DEVICE_FAILED, 1, "clFinish", ""},
                                   {0}};
    for (int32_t i = 0; i < COUNT_OF(errors); i++)
        assert_null(nnpool_axis_at_fault(&desc, &errors[i]));
    assert_null(nnpool_axis_at_fault(&desc, NULL));
    assert_null(nnpool_axis_at_fault(NULL, &errors[0]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_name_sets_its_shape),
        cmocka_unit_test(names_and_defaults),
        cmocka_unit_test(the_sizes_may_be_the_shape_itself),
        cmocka_unit_test(a_refusal_sets_nothing),
        cmocka_unit_test(values_follow_their_letters),
        cmocka_unit_test(refusals_name_their_axis),
        cmocka_unit_test(other_errors_have_no_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

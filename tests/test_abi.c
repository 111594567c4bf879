/* Released structs never change, at either size of pointer. A field added at the end gets a row
 * here. abi/ holds the constants and the functions. */
#include "support.h"

#include <nnpool/compare.h>
#include <nnpool/opencl.h>

typedef struct field {
    const char *name;
    size_t offset, bytes;
    size_t pinned_offset;
} field;

#define FIELD(type, name, pinned) {#name, offsetof(type, name), sizeof(((type *)0)->name), pinned}
#define POINTERS(count) ((count) * sizeof(void *))

/* Fields that abut and end at the struct's size leave no room for implicit padding. */
static void assert_layout(const field *fields, int count, size_t struct_bytes) {
    size_t end = 0;
    for (int i = 0; i < count; i++) {
        if (fields[i].offset != fields[i].pinned_offset || fields[i].offset != end)
            fail_msg("%s is at %zu: it was released at %zu, and the field before ends at %zu",
                     fields[i].name, fields[i].offset, fields[i].pinned_offset, end);
        end += fields[i].bytes;
    }
    assert_int_equal(end, struct_bytes);
}

static void desc_layout(void **state) {
    (void)state;
    const field fields[] = {
        FIELD(nnpool_desc, struct_size, 0),
        FIELD(nnpool_desc, flags, 4),
        FIELD(nnpool_desc, op, 8),
        FIELD(nnpool_desc, dtype, 12),
        FIELD(nnpool_desc, layout, 16),
        FIELD(nnpool_desc, rank, 20),
        FIELD(nnpool_desc, shape, 24),
        FIELD(nnpool_desc, window, 64),
        FIELD(nnpool_desc, stride, 76),
        FIELD(nnpool_desc, dilation, 88),
        FIELD(nnpool_desc, pad_before, 100),
        FIELD(nnpool_desc, pad_after, 112),
        FIELD(nnpool_desc, padding, 124),
        FIELD(nnpool_desc, output_size, 128),
        FIELD(nnpool_desc, divisor_rule, 152),
        FIELD(nnpool_desc, divisor, 156),
        FIELD(nnpool_desc, dialect, 160),
        FIELD(nnpool_desc, activation, 164),
        FIELD(nnpool_desc, input_quant.scale, 168),
        FIELD(nnpool_desc, input_quant.zero_point, 172),
        FIELD(nnpool_desc, output_quant.scale, 176),
        FIELD(nnpool_desc, output_quant.zero_point, 180),
        FIELD(nnpool_desc, clamp_min, 184),
        FIELD(nnpool_desc, clamp_max, 192),
        FIELD(nnpool_desc, input_strides, 200),
        FIELD(nnpool_desc, output_strides, 240),
        FIELD(nnpool_desc, p, 280),
    };
    assert_layout(fields, COUNT_OF(fields), sizeof(nnpool_desc));
}

static void geometry_layout(void **state) {
    (void)state;
    const field fields[] = {
        FIELD(nnpool_geometry, struct_size, 0),     FIELD(nnpool_geometry, rank, 4),
        FIELD(nnpool_geometry, output_shape, 8),    FIELD(nnpool_geometry, window, 48),
        FIELD(nnpool_geometry, stride, 72),         FIELD(nnpool_geometry, dilation, 96),
        FIELD(nnpool_geometry, pad_before, 120),    FIELD(nnpool_geometry, pad_after, 144),
        FIELD(nnpool_geometry, input_bytes, 168),   FIELD(nnpool_geometry, output_bytes, 176),
        FIELD(nnpool_geometry, indices_bytes, 184),
    };
    assert_layout(fields, COUNT_OF(fields), sizeof(nnpool_geometry));
}

static void options_layout(void **state) {
    (void)state;
    const field fields[] = {
        FIELD(nnpool_options, struct_size, 0),
        FIELD(nnpool_options, flags, 4),
        FIELD(nnpool_options, workspace_limit, 8),
        FIELD(nnpool_options, isa, 8 + POINTERS(1)),
        FIELD(nnpool_options, reserved, 12 + POINTERS(1)),
        FIELD(nnpool_options, kernel, 16 + POINTERS(1)),
    };
    assert_layout(fields, COUNT_OF(fields), sizeof(nnpool_options));
}

static void buffers_layout(void **state) {
    (void)state;
    const field fields[] = {
        FIELD(nnpool_buffers, struct_size, 0),
        FIELD(nnpool_buffers, reserved, 4),
        FIELD(nnpool_buffers, input, 8),
        FIELD(nnpool_buffers, input_bytes, 8 + POINTERS(1)),
        FIELD(nnpool_buffers, output, 8 + POINTERS(2)),
        FIELD(nnpool_buffers, output_bytes, 8 + POINTERS(3)),
        FIELD(nnpool_buffers, workspace, 8 + POINTERS(4)),
        FIELD(nnpool_buffers, workspace_bytes, 8 + POINTERS(5)),
        FIELD(nnpool_buffers, indices, 8 + POINTERS(6)),
        FIELD(nnpool_buffers, indices_bytes, 8 + POINTERS(7)),
    };
    assert_layout(fields, COUNT_OF(fields), sizeof(nnpool_buffers));
}

static void error_layout(void **state) {
    (void)state;
    const field fields[] = {
        FIELD(nnpool_error, status, 0),
        FIELD(nnpool_error, index, 4),
        FIELD(nnpool_error, field, 8),
        FIELD(nnpool_error, reason, 8 + POINTERS(1)),
    };
    assert_layout(fields, COUNT_OF(fields), sizeof(nnpool_error));
}

static void compare_args_layout(void **state) {
    (void)state;
    const field fields[] = {
        FIELD(nnpool_compare_args, struct_size, 0),
        FIELD(nnpool_compare_args, threads, 4),
        FIELD(nnpool_compare_args, input, 8),
        FIELD(nnpool_compare_args, input_bytes, 8 + POINTERS(1)),
        FIELD(nnpool_compare_args, indices, 8 + POINTERS(2)),
        FIELD(nnpool_compare_args, indices_bytes, 8 + POINTERS(3)),
        FIELD(nnpool_compare_args, expected, 8 + POINTERS(4)),
        FIELD(nnpool_compare_args, expected_bytes, 8 + POINTERS(5)),
        FIELD(nnpool_compare_args, expected_shape, 8 + POINTERS(6)),
    };
    assert_layout(fields, COUNT_OF(fields), sizeof(nnpool_compare_args));
}

static void finding_layout(void **state) {
    (void)state;
    const field fields[] = {
        FIELD(nnpool_finding, struct_size, 0),
        FIELD(nnpool_finding, kind, 4),
        FIELD(nnpool_finding, flags, 8),
        FIELD(nnpool_finding, reserved, 12),
        FIELD(nnpool_finding, dialects, 16),
        FIELD(nnpool_finding, compared, 24),
        FIELD(nnpool_finding, differing, 32),
        FIELD(nnpool_finding, skipped, 40),
        FIELD(nnpool_finding, largest_difference, 48),
        FIELD(nnpool_finding, cause, 56),
        FIELD(nnpool_finding, detail, 56 + POINTERS(1)),
        FIELD(nnpool_finding, add, 56 + POINTERS(2)),
        FIELD(nnpool_finding, remove, 56 + POINTERS(3)),
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): the size of the pointer is meant. */
        FIELD(nnpool_finding, desc, 56 + POINTERS(4)),
        FIELD(nnpool_finding, reserved_pointer, 56 + POINTERS(5)),
    };
    assert_layout(fields, COUNT_OF(fields), sizeof(nnpool_finding));
}

static void opencl_layouts(void **state) {
    (void)state;
    const field info[] = {
        FIELD(nnpool_opencl_info, struct_size, 0),  FIELD(nnpool_opencl_info, type, 4),
        FIELD(nnpool_opencl_info, buffer_limit, 8), FIELD(nnpool_opencl_info, name, 16),
        FIELD(nnpool_opencl_info, platform, 272),   FIELD(nnpool_opencl_info, version, 400),
    };
    assert_layout(info, COUNT_OF(info), sizeof(nnpool_opencl_info));
    const field launch[] = {
        FIELD(nnpool_opencl_launch, struct_size, 0),
        FIELD(nnpool_opencl_launch, group_items, 4),
        FIELD(nnpool_opencl_launch, items, 8),
        FIELD(nnpool_opencl_launch, item_loads, 16),
    };
    assert_layout(launch, COUNT_OF(launch), sizeof(nnpool_opencl_launch));
    /* NOLINTBEGIN(bugprone-sizeof-expression): the size of the pointer is meant */
    const field call[] = {
        FIELD(nnpool_opencl_call, struct_size, 0),
        FIELD(nnpool_opencl_call, wait_count, 4),
        FIELD(nnpool_opencl_call, wait_list, 8),
        FIELD(nnpool_opencl_call, queue, 8 + POINTERS(1)),
        FIELD(nnpool_opencl_call, input.memory, 8 + POINTERS(2)),
        FIELD(nnpool_opencl_call, input.offset, 8 + POINTERS(3)),
        FIELD(nnpool_opencl_call, output, 8 + POINTERS(4)),
        FIELD(nnpool_opencl_call, indices, 8 + POINTERS(6)),
        FIELD(nnpool_opencl_call, workspace, 8 + POINTERS(8)),
        FIELD(nnpool_opencl_call, event, 8 + POINTERS(10)),
        FIELD(nnpool_opencl_call, first_event, 8 + POINTERS(11)),
    };
    /* NOLINTEND(bugprone-sizeof-expression) */
    assert_layout(call, COUNT_OF(call), sizeof(nnpool_opencl_call));
}

static void plan_size(void **state) {
    (void)state;
    assert_int_equal(sizeof(nnpool_plan), NNPOOL_PLAN_BYTES);
    assert_int_equal(sizeof(nnpool_plan), 256 + POINTERS(96));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(desc_layout),         cmocka_unit_test(geometry_layout),
        cmocka_unit_test(options_layout),      cmocka_unit_test(buffers_layout),
        cmocka_unit_test(error_layout),        cmocka_unit_test(plan_size),
        cmocka_unit_test(compare_args_layout), cmocka_unit_test(finding_layout),
        cmocka_unit_test(opencl_layouts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

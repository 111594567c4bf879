/* What a program reads: the visitor, the dump and the structs' layouts. */
#include "models.h"

#include <string.h>

enum { SOURCE, POOLED, JOINED };

/* The concatenation is added first and runs last. The height is open. */
static nnpool_model *small_model(void) {
    nnpool_model *model = new_model();
    add_operand(model,
                (nnpool_operand){.dtype = NNPOOL_F32, .rank = 4, .shape = {1, 3, NNPOOL_OPEN, 9}});
    add_result(model, NNPOOL_F32);
    add_result(model, NNPOOL_F32);
    OK(nnpool_model_add_concat(model, NNPOOL_NCHW, LIST(POOLED, POOLED), LIST(JOINED), &error));
    const int64_t values[] = {NNAPI_SAME, 2, 1, 5, 3, 2};
    uint32_t inputs[8] = {SOURCE};
    for (int i = 0; i < COUNT_OF(values); i++)
        inputs[1 + i] = add_scalar(model, NNPOOL_OPERAND_S32, values[i]);
    inputs[7] = add_scalar(model, NNPOOL_OPERAND_BOOL, 1);
    OK(nnpool_model_add_nnapi(model, NNPOOL_NNAPI_L2_POOL_2D, list_of(inputs, 8), LIST(POOLED),
                              &error));
    OK(nnpool_model_set_io(model, LIST(SOURCE), LIST(JOINED), &error));
    OK(nnpool_model_finish(model, &error));
    return model;
}

static void check_step(void *context, const nnpool_step *step) {
    const bool is_pool = (*(int *)context)++ == 0;
    assert_int_equal(step->struct_size, sizeof *step);
    assert_int_equal(step->operation, is_pool ? 1 : 0);
    assert_int_equal(step->layout, NNPOOL_NCHW);
    assert_int_equal(step->inputs.count, is_pool ? 1 : 2);
    assert_int_equal(step->inputs.indices[0], is_pool ? SOURCE : POOLED);
    assert_int_equal(step->outputs.count, 1);
    assert_int_equal(step->outputs.indices[0], is_pool ? POOLED : JOINED);
    if (!is_pool) {
        assert_null(step->desc);
        return;
    }
    const nnpool_desc expected = {.struct_size = sizeof expected,
                                  .op = NNPOOL_RMS,
                                  .dtype = NNPOOL_F32,
                                  .layout = NNPOOL_NCHW,
                                  .rank = 4,
                                  .shape = {1, 3, NNPOOL_OPEN, 9},
                                  .window = {3, 5},
                                  .stride = {1, 2},
                                  .padding = NNPOOL_PAD_SAME,
                                  .dialect = NNPOOL_DIALECT_NNAPI,
                                  .activation = NNPOOL_RELU1};
    assert_memory_equal(step->desc, &expected, sizeof expected);
}

static void the_visitor_sees_resolved_steps_in_order(void **state) {
    (void)state;
    nnpool_model *model = small_model();
    int steps = 0;
    OK(nnpool_model_visit(model, check_step, &steps, &error));
    assert_int_equal(steps, 2);
    nnpool_model_destroy(model);
}

static void only_what_depends_on_an_open_size_stays_open(void **state) {
    (void)state;
    nnpool_model *model = small_model();
    nnpool_operand joined = {.struct_size = sizeof joined};
    OK(nnpool_model_operand(model, JOINED, &joined, &error));
    assert_memory_equal(joined.shape, ((int64_t[]){1, 6, NNPOOL_OPEN, 5, 0}), sizeof joined.shape);
    nnpool_model_destroy(model);
}

static void keep_desc(void *desc, const nnpool_step *step) { *(nnpool_desc *)desc = *step->desc; }

/* A repeat overwrites, the count tells a pad list from a mode, and max takes the average's tags. */
static void nnrt_is_as_lenient_as_the_original(void **state) {
    (void)state;
    nnpool_model *model = new_model();
    add_operand(model, (nnpool_operand){.dtype = NNPOOL_F32, .rank = 4, .shape = {1, 9, 9, 1}});
    add_result(model, NNPOOL_F32);
    const int64_t values[] = {1, 0, 2, 1, 3, 4};
    uint32_t parameters[4];
    parameters[0] = add_tagged(model, 36, NNPOOL_OPERAND_S64, values + 2, 2);
    parameters[1] = add_tagged(model, 3, NNPOOL_OPERAND_S64, values + 2, 2);
    parameters[2] = add_tagged(model, 38, NNPOOL_OPERAND_S64, values, 4);
    parameters[3] = add_tagged(model, 2, NNPOOL_OPERAND_S64, values + 4, 2);
    OK(nnpool_model_add_nnrt(model, NNPOOL_NNRT_MAX_POOL, NNPOOL_NHWC, list_of(parameters, 4),
                             LIST(SOURCE), LIST(POOLED), &error));
    OK(nnpool_model_set_io(model, LIST(SOURCE), LIST(POOLED), &error));
    OK(nnpool_model_finish(model, &error));
    nnpool_desc desc = {0};
    OK(nnpool_model_visit(model, keep_desc, &desc, &error));
    assert_int_equal(desc.op, NNPOOL_MAX);
    assert_memory_equal(desc.window, ((int32_t[]){3, 4, 0}), sizeof desc.window);
    assert_memory_equal(desc.stride, ((int32_t[]){2, 1, 0}), sizeof desc.stride);
    assert_memory_equal(desc.pad_before, ((int32_t[]){1, 2, 0}), sizeof desc.pad_before);
    assert_memory_equal(desc.pad_after, ((int32_t[]){0, 1, 0}), sizeof desc.pad_after);
    nnpool_model_destroy(model);
}

static void the_dump_is_cut_as_by_snprintf(void **state) {
    (void)state;
    nnpool_model *model = small_model();
    char whole[1024];
    char cut[sizeof whole];
    const size_t length = nnpool_model_dump(model, whole, sizeof whole);
    const char *second_line = strchr(whole, '\n');
    assert_non_null(second_line);
    assert_ptr_equal(strstr(whole, "1: %1 f32[1x3x?x5] = rms(%0 f32[1x3x?x9])"), whole);
    assert_non_null(strstr(whole, "--window 3x5 --stride 1x2 --pad same"));
    assert_string_equal(
        second_line + 1,
        "0: %2 f32[1x6x?x5] = concat(%1 f32[1x3x?x5], %1 f32[1x3x?x5]) --layout nchw\n");
    assert_int_equal(length, strlen(whole));
    for (size_t size = 0; size <= length + 1; size++) {
        memset(cut, UNTOUCHED, sizeof cut);
        assert_int_equal(nnpool_model_dump(model, cut, size), length);
        assert_untouched(cut + size, sizeof cut - size);
        if (size > 0) {
            assert_memory_equal(cut, whole, size - 1);
            assert_int_equal(cut[size - 1], 0);
        }
    }
    nnpool_model_destroy(model);
}

#define AT(type, field, offset) assert_int_equal(offsetof(type, field), offset)

static void released_layouts_stay(void **state) {
    (void)state;
    const size_t pointer = sizeof(void *);
    AT(nnpool_graph_error, operation, 4);
    AT(nnpool_graph_error, operand, 8);
    AT(nnpool_graph_error, message, 12);
    assert_int_equal(sizeof(nnpool_graph_error), 256);
    AT(nnpool_operand, dtype, 4);
    AT(nnpool_operand, rank, 8);
    AT(nnpool_operand, tag, 12);
    AT(nnpool_operand, shape, 16);
    AT(nnpool_operand, quant, 56);
    assert_int_equal(sizeof(nnpool_operand), 64);
    AT(nnpool_operands, indices, pointer);
    AT(nnpool_step, operation, 4);
    AT(nnpool_step, layout, 8);
    AT(nnpool_step, desc, 16);
    AT(nnpool_step, inputs, 16 + pointer);
    AT(nnpool_step, outputs, 16 + (3 * pointer));
    AT(nnpool_compile_options, threads, 4);
    AT(nnpool_compile_options, opencl, 8);
    AT(nnpool_compile_options, input_shapes, 8 + pointer);
    assert_int_equal(sizeof(nnpool_compile_options), 8 + (2 * pointer));
    AT(nnpool_input, bytes, pointer);
    AT(nnpool_output, bytes, pointer);
    const int codes[] = {NNPOOL_OPERAND_BOOL,          NNPOOL_OPERAND_S32,
                         NNPOOL_OPERAND_S64,           NNPOOL_OPEN,
                         NNPOOL_NNAPI_AVERAGE_POOL_2D, NNPOOL_NNAPI_L2_POOL_2D,
                         NNPOOL_NNAPI_MAX_POOL_2D,     NNPOOL_NNRT_AVG_POOL,
                         NNPOOL_NNRT_MAX_POOL};
    assert_memory_equal(codes, ((int[]){0x101, 0x102, 0x103, -1, 1, 12, 17, 2, 21}), sizeof codes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_visitor_sees_resolved_steps_in_order),
        cmocka_unit_test(only_what_depends_on_an_open_size_stays_open),
        cmocka_unit_test(nnrt_is_as_lenient_as_the_original),
        cmocka_unit_test(the_dump_is_cut_as_by_snprintf),
        cmocka_unit_test(released_layouts_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

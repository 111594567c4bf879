/* Where NNAPI and NNRt have conventions of their own: unknown sizes, formats, padding and ceil. */
#include "models.h"

#include <string.h>

enum { SOURCE, POOLED, POOLED_AGAIN };
enum { FORMAT_NONE, FORMAT_NCHW, FORMAT_NHWC, FORMAT_ND }; /* OH_NN_Format */

static nnpool_operand floats(int64_t n, int64_t h, int64_t w, int64_t c) {
    return (nnpool_operand){.dtype = NNPOOL_F32, .rank = 4, .shape = {n, h, w, c}};
}

static nnpool_model *model_with(nnpool_operand source, nnpool_operand pooled) {
    nnpool_model *model = new_model();
    add_operand(model, source);
    add_operand(model, pooled);
    OK(nnpool_model_set_io(model, LIST(SOURCE), LIST(POOLED), &error));
    return model;
}

static void assert_shape(const nnpool_model *model, uint32_t index, nnpool_operand expected) {
    nnpool_operand operand = {.struct_size = sizeof operand};
    OK(nnpool_model_operand(model, index, &operand, &error));
    assert_memory_equal(operand.shape, expected.shape, sizeof operand.shape);
}

static void assert_refused(nnpool_status status, const char *message) {
    assert_int_equal(status, NNPOOL_INVALID);
    assert_string_equal(error.message, message);
}

static void run(const nnpool_model *model, const int64_t *shape, nnpool_input input,
                nnpool_output output) {
    nnpool_compiled *compiled = compile(model, 1, &shape);
    nnpool_execution *execution = new_execution(compiled);
    OK(nnpool_execution_run(execution, &input, 1, &output, 1, &error));
    nnpool_execution_destroy(execution);
    nnpool_compiled_destroy(compiled);
}

/* ---- NNAPI ---- */

#define ABOUT_ZERO "; 0 means empty, and an unknown size is NNPOOL_OPEN"

static void add_nnapi_halving(nnpool_model *model, uint32_t input, uint32_t output) {
    const uint32_t valid = add_scalar(model, NNPOOL_OPERAND_S32, NNAPI_VALID);
    const uint32_t two = add_scalar(model, NNPOOL_OPERAND_S32, 2);
    const uint32_t no_activation = add_scalar(model, NNPOOL_OPERAND_S32, 0);
    OK(nnpool_model_add_nnapi(model, NNPOOL_NNAPI_MAX_POOL_2D,
                              LIST(input, valid, two, two, two, two, no_activation), LIST(output),
                              &error));
}

static nnpool_model *nnapi_halving(nnpool_operand source, nnpool_operand pooled) {
    nnpool_model *model = model_with(source, pooled);
    add_nnapi_halving(model, SOURCE, POOLED);
    return model;
}

static void any_zeros_in_an_nnapi_output_are_inferred(void **state) {
    (void)state;
    const nnpool_operand halved = floats(2, 4, 3, 5);
    for (int zeros = 0; zeros < 1 << halved.rank; zeros++) {
        nnpool_operand declared = halved;
        for (int axis = 0; axis < halved.rank; axis++)
            if (zeros & (1 << axis))
                declared.shape[axis] = 0;
        nnpool_model *model = nnapi_halving(floats(2, 8, 6, 5), declared);
        OK(nnpool_model_finish(model, &error));
        assert_shape(model, POOLED, halved);
        nnpool_model_destroy(model);
    }
}

static void sizes_beside_a_zero_are_still_checked(void **state) {
    (void)state;
    nnpool_model *model = nnapi_halving(floats(2, 8, 6, 5), floats(0, 0, 4, 0));
    assert_refused(nnpool_model_finish(model, &error),
                   "operation 0, operand 1: shape[2] must be 3, not 4");
    nnpool_model_destroy(model);
}

static void zeros_stay_open_through_a_chain_until_it_is_compiled(void **state) {
    (void)state;
    nnpool_model *model = model_with(floats(NNPOOL_OPEN, 4, NNPOOL_OPEN, 1), floats(0, 0, 0, 0));
    add_operand(model, floats(0, 0, 0, 0));
    add_nnapi_halving(model, POOLED, POOLED_AGAIN);
    add_nnapi_halving(model, SOURCE, POOLED);
    OK(nnpool_model_set_io(model, LIST(SOURCE), LIST(POOLED_AGAIN), &error));
    OK(nnpool_model_finish(model, &error));
    assert_shape(model, POOLED_AGAIN, floats(NNPOOL_OPEN, 1, NNPOOL_OPEN, 1));

    float in[32];
    float out[2] = {0};
    for (int i = 0; i < COUNT_OF(in); i++)
        in[i] = (float)i;
    run(model, (int64_t[]){2, 4, 4, 1}, (nnpool_input){in, sizeof in},
        (nnpool_output){out, sizeof out});
    assert_memory_equal(out, ((float[]){15, 31}), sizeof out);
    nnpool_model_destroy(model);
}

static void an_input_batch_of_zero_is_empty(void **state) {
    (void)state;
    nnpool_model *model = nnapi_halving(floats(0, 2, 2, 1), floats(0, 1, 1, 1));
    OK(nnpool_model_finish(model, &error));
    assert_shape(model, POOLED, floats(0, 1, 1, 1));

    const float in[] = {1, 2, 3, 4};
    float out[1];
    memset(out, UNTOUCHED, sizeof out);
    run(model, NULL, (nnpool_input){in, sizeof in}, (nnpool_output){out, sizeof out});
    assert_untouched(out, sizeof out);

    const int64_t *shapes[] = {(int64_t[]){1, 2, 2, 1}};
    const nnpool_compile_options options = {.struct_size = sizeof options, .input_shapes = shapes};
    nnpool_compiled *compiled = NULL;
    assert_refused(nnpool_compile(&compiled, model, &options, &error),
                   "operand 0: shape[0] must be 0, not 1" ABOUT_ZERO);
    nnpool_model_destroy(model);
}

static void other_zeros_are_refused_with_the_remedy(void **state) {
    (void)state;
    nnpool_model *model = nnapi_halving(floats(1, 0, 0, 3), floats(0, 0, 0, 0));
    assert_refused(nnpool_model_finish(model, &error),
                   "operation 0, operand 0: shape[1] is 0, which only the batch may be" ABOUT_ZERO);
    nnpool_model_destroy(model);

    const nnpool_desc halve = {.struct_size = sizeof halve, .op = NNPOOL_MAX, .window = {2, 2}};
    model = model_with(floats(1, 2, 2, 3), floats(0, 0, 0, 0));
    OK(nnpool_model_add_pool(model, &halve, LIST(SOURCE), LIST(POOLED), &error));
    assert_refused(nnpool_model_finish(model, &error),
                   "operation 0, operand 1: shape[0] must be 1, not 0" ABOUT_ZERO);
    nnpool_model_destroy(model);
}

/* ---- NNRt ---- */

static const nnpool_operand inferred = {.dtype = NNPOOL_F32};

/* An average along the width alone. */
struct row_average {
    int32_t format;
    int64_t window, stride, pads, ceil;
};

static nnpool_status add_row_average(nnpool_model *model, struct row_average average) {
    const struct {
        int parameter, count;
        int64_t values[4];
    } table[] = {
        {KERNEL, 2, {1, average.window}},
        {STRIDE, 2, {1, average.stride}},
        {PAD_LIST, 4, {0, 0, average.pads, average.pads}},
        {ROUND_MODE, 1, {average.ceil}},
    };
    uint32_t parameters[COUNT_OF(table)];
    for (int i = 0; i < COUNT_OF(table); i++)
        parameters[i] = add_tagged(model, nnrt_tag(NNPOOL_NNRT_AVG_POOL, table[i].parameter),
                                   nnrt_dtype(table[i].parameter), table[i].values, table[i].count);
    return nnpool_model_add_nnrt(model, NNPOOL_NNRT_AVG_POOL, average.format,
                                 list_of(parameters, COUNT_OF(parameters)), LIST(SOURCE),
                                 LIST(POOLED), &error);
}

static void nnrt_formats_are_layouts(void **state) {
    (void)state;
    for (int32_t format = FORMAT_NONE; format <= FORMAT_NHWC; format++) {
        nnpool_model *model = model_with(floats(1, 2, 4, 6), inferred);
        OK(add_row_average(model,
                           (struct row_average){.format = format, .window = 2, .stride = 2}));
        OK(nnpool_model_finish(model, &error));
        assert_shape(model, POOLED,
                     format == FORMAT_NCHW ? floats(1, 2, 4, 3) : floats(1, 2, 2, 6));
        nnpool_model_destroy(model);
    }
}

static void a_format_without_channels_is_refused(void **state) {
    (void)state;
    nnpool_model *model = model_with(floats(1, 2, 4, 6), inferred);
    const struct row_average average = {.format = FORMAT_ND, .window = 2, .stride = 2};
    assert_refused(add_row_average(model, average),
                   "operation 0: layout must be NHWC (0 or 2) or NCHW (1), not 3");
    nnpool_model_destroy(model);
}

static void an_nnrt_average_leaves_its_padding_out(void **state) {
    (void)state;
    const float in[] = {3, 6, 12};
    const float expected[] = {4.5F, 7, 9};
    float out[3] = {0};
    nnpool_model *model = model_with(floats(1, 1, 3, 1), inferred);
    OK(add_row_average(model, (struct row_average){.window = 3, .stride = 1, .pads = 1}));
    OK(nnpool_model_finish(model, &error));
    run(model, NULL, (nnpool_input){in, sizeof in}, (nnpool_output){out, sizeof out});
    for (int i = 0; i < COUNT_OF(out); i++)
        assert_float_equal(out[i], expected[i], 1e-5F);
    nnpool_model_destroy(model);
}

static void nnrt_ceil_drops_a_window_beyond_the_input(void **state) {
    (void)state;
    const struct row_average average = {.window = 2, .stride = 2, .pads = 1, .ceil = 1};
    nnpool_model *model = model_with(floats(1, 1, 5, 1), inferred);
    OK(add_row_average(model, average));
    OK(nnpool_model_finish(model, &error));
    assert_shape(model, POOLED, floats(1, 1, 3, 1));
    nnpool_model_destroy(model);

    model = model_with(floats(1, 1, 5, 1), floats(1, 1, 4, 1));
    OK(add_row_average(model, average));
    assert_refused(nnpool_model_finish(model, &error),
                   "operation 0, operand 1: shape[2] must be 3, not 4");
    nnpool_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_zeros_in_an_nnapi_output_are_inferred),
        cmocka_unit_test(sizes_beside_a_zero_are_still_checked),
        cmocka_unit_test(zeros_stay_open_through_a_chain_until_it_is_compiled),
        cmocka_unit_test(an_input_batch_of_zero_is_empty),
        cmocka_unit_test(other_zeros_are_refused_with_the_remedy),
        cmocka_unit_test(nnrt_formats_are_layouts),
        cmocka_unit_test(a_format_without_channels_is_refused),
        cmocka_unit_test(an_nnrt_average_leaves_its_padding_out),
        cmocka_unit_test(nnrt_ceil_drops_a_window_beyond_the_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

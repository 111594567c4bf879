/* Every refusal has its status, and names the operation and the operand at fault. */
#include "models.h"

#include <stdio.h>
#include <string.h>

/* Each test spoils one thing in this model: SOURCE -> operation 0 -> MIDDLE -> operation 1 ->
 * RESULT. It adds operation 1 itself, so that no 0 passes by chance. */
enum { SOURCE, MIDDLE, RESULT, FIRST_FREE };
enum { FAR_AWAY = 999, ANY = -2 };

#define REFUSED(call, operation, operand) assert_refused(call, operation, operand, __LINE__)
#define NOT_FINISHED(operation, operand)                                                           \
    REFUSED(nnpool_model_finish(model, &error), operation, operand)

static nnpool_model *model;
static const nnpool_desc halve = {.struct_size = sizeof halve, .op = NNPOOL_MAX, .window = {2, 2}};
static const nnpool_operand source = {.struct_size = sizeof source,
                                      .dtype = NNPOOL_U8,
                                      .rank = 4,
                                      .shape = {1, 8, 8, 3},
                                      .quant = {0.5F, 1}};
static const nnpool_operand inferred = {.dtype = NNPOOL_U8};

static bool names(const char *kind, int32_t expected, int32_t actual) {
    char phrase[32];
    snprintf(phrase, sizeof phrase, "%s %d", kind, actual);
    return (expected == ANY || expected == actual) &&
           (actual == NONE || strstr(error.message, phrase));
}

static void assert_refused(nnpool_status status, int64_t operation, int64_t operand, int line) {
    if (status == NNPOOL_OK)
        fail_msg("line %d: not refused", line);
    if (status != NNPOOL_INVALID || error.status != status || !error.message[0] ||
        !names("operation", (int32_t)operation, error.operation) ||
        !names("operand", (int32_t)operand, error.operand))
        fail_msg("line %d: status %d, operation %d, operand %d: %s", line, status, error.operation,
                 error.operand, error.message);
    memset(&error, 0, sizeof error);
}

static void begin_with(nnpool_operand first, nnpool_operand result) {
    nnpool_model_destroy(model);
    model = new_model();
    add_operand(model, first);
    add_result(model, first.dtype);
    add_operand(model, result);
    OK(nnpool_model_add_pool(model, &halve, LIST(SOURCE), LIST(MIDDLE), &error));
    OK(nnpool_model_set_io(model, LIST(SOURCE), LIST(RESULT), &error));
}

static void begin(void) { begin_with(source, inferred); }

static void add_halving(nnpool_operands inputs, nnpool_operands outputs) {
    OK(nnpool_model_add_pool(model, &halve, inputs, outputs, &error));
}

static void wiring(void **state) {
    (void)state;
    begin();
    NOT_FINISHED(NONE, RESULT); /* Never written. */
    add_halving(LIST(FAR_AWAY), LIST(RESULT));
    NOT_FINISHED(1, FAR_AWAY);
    add_operand(model, source);
    assert_int_equal(nnpool_model_dump(model, NULL, 0), 0);
    OK(nnpool_model_replace_inputs(model, 1, LIST(FIRST_FREE), &error));
    NOT_FINISHED(1, FIRST_FREE); /* Read, but never written. */
    OK(nnpool_model_replace_inputs(model, 1, LIST(RESULT), &error));
    NOT_FINISHED(1, RESULT); /* The shortest cycle. */
    OK(nnpool_model_replace_inputs(model, 1, NOTHING, &error));
    NOT_FINISHED(1, NONE);
    OK(nnpool_model_replace_inputs(model, 1, LIST(MIDDLE, MIDDLE), &error));
    NOT_FINISHED(1, ANY);
    OK(nnpool_model_replace_inputs(model, 1, LIST(MIDDLE), &error));
    const uint32_t bad_outputs[] = {FAR_AWAY, MIDDLE, SOURCE};
    for (int i = 0; i < COUNT_OF(bad_outputs); i++) {
        OK(nnpool_model_replace_outputs(model, 1, LIST(bad_outputs[i]), &error));
        NOT_FINISHED(1, bad_outputs[i]);
    }
    OK(nnpool_model_replace_outputs(model, 1, LIST(RESULT), &error));
    OK(nnpool_model_set_io(model, LIST(FAR_AWAY), LIST(RESULT), &error));
    NOT_FINISHED(NONE, FAR_AWAY);
    OK(nnpool_model_set_io(model, LIST(SOURCE), LIST(FAR_AWAY), &error));
    NOT_FINISHED(NONE, FAR_AWAY);
    OK(nnpool_model_set_io(model, LIST(SOURCE, SOURCE), LIST(RESULT), &error));
    NOT_FINISHED(NONE, SOURCE);
    OK(nnpool_model_set_io(model, LIST(SOURCE), LIST(RESULT, RESULT), &error));
    NOT_FINISHED(NONE, RESULT);
    OK(nnpool_model_set_io(model, LIST(SOURCE), LIST(RESULT), &error));
    OK(nnpool_model_finish(model, &error));
}

static void a_cycle_is_named_and_not_what_follows_it(void **state) {
    (void)state;
    begin();
    const uint32_t a = add_result(model, NNPOOL_U8);
    const uint32_t b = add_result(model, NNPOOL_U8);
    add_halving(LIST(a), LIST(RESULT));
    add_halving(LIST(a), LIST(b));
    add_halving(LIST(b), LIST(a));
    assert_int_equal(nnpool_model_finish(model, &error), NNPOOL_INVALID);
    assert_non_null(strstr(error.message, "cycle"));
    assert_in_range(error.operation, 2, 3);
    assert_in_range(error.operand, a, b);
}

static void declarations_that_disagree(void **state) {
    (void)state;
    const nnpool_operand results[] = {
        {.dtype = NNPOOL_S8},
        {.dtype = NNPOOL_U8, .rank = 3, .shape = {1, 2, 2}},
        {.dtype = NNPOOL_U8, .rank = 4, .shape = {1, 2, 3, 3}},
        {.dtype = NNPOOL_U8, .rank = 4, .shape = {NNPOOL_OPEN, 2, 2, 4}},
    };
    for (int i = 0; i < COUNT_OF(results); i++) {
        begin_with(source, results[i]);
        add_halving(LIST(MIDDLE), LIST(RESULT));
        NOT_FINISHED(1, RESULT);
    }
    nnpool_desc descs[] = {halve, halve, halve, halve};
    descs[0].dtype = NNPOOL_F32;
    descs[1] = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 3, 4, 5), 2, 2);
    descs[2].flags = NNPOOL_HAS_INPUT_QUANT;
    descs[2].input_quant.scale = 2;
    descs[3].window[0] = 5;
    for (int i = 0; i < COUNT_OF(descs); i++) {
        begin();
        OK(nnpool_model_add_pool(model, &descs[i], LIST(MIDDLE), LIST(RESULT), &error));
        NOT_FINISHED(1, i < 3 ? MIDDLE : ANY);
    }
}

static void concatenations_that_do_not_fit(void **state) {
    (void)state;
    nnpool_operand others[] = {source, source, source, source};
    others[0].dtype = NNPOOL_S8;
    others[1].rank = 3;
    others[1].shape[3] = 0;
    others[2].shape[1] = 7;
    others[3].quant.zero_point = 2;
    for (int i = 0; i < COUNT_OF(others); i++) {
        begin();
        add_operand(model, others[i]);
        OK(nnpool_model_add_concat(model, NNPOOL_NHWC, LIST(SOURCE, FIRST_FREE), LIST(RESULT),
                                   &error));
        OK(nnpool_model_set_io(model, LIST(SOURCE, FIRST_FREE), LIST(RESULT), &error));
        NOT_FINISHED(1, FIRST_FREE);
    }
}

/* Adds the first `count` of an implicit list, with `odd` at `position`. */
static void add_nnapi(int32_t code, int count, int position, uint32_t odd) {
    static const int64_t values[] = {0, NNAPI_VALID, 1, 1, 2, 2, 0, 0, 0};
    uint32_t inputs[COUNT_OF(values)] = {MIDDLE};
    for (int i = 1; i < count; i++)
        inputs[i] = i == position ? odd : add_scalar(model, NNPOOL_OPERAND_S32, values[i]);
    OK(nnpool_model_add_nnapi(model, code, list_of(inputs, count), LIST(RESULT), &error));
}

static void nnapi_parameters(void **state) {
    (void)state;
    const struct {
        int position;
        int32_t dtype;
        int64_t value;
    } faults[] = {
        {1, NNPOOL_OPERAND_S32, 0},  {1, NNPOOL_OPERAND_S32, 3}, {2, NNPOOL_OPERAND_S32, 0},
        {3, NNPOOL_OPERAND_S32, -1}, {4, NNPOOL_OPERAND_S32, 0}, {5, NNPOOL_OPERAND_S32, -1},
        {6, NNPOOL_OPERAND_S32, -1}, {6, NNPOOL_OPERAND_S32, 4}, {2, NNPOOL_OPERAND_S64, 1},
        {7, NNPOOL_OPERAND_S32, 1},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        begin();
        add_nnapi(NNPOOL_NNAPI_MAX_POOL_2D, faults[i].position == 7 ? 8 : 7, faults[i].position,
                  add_scalar(model, faults[i].dtype, faults[i].value));
        NOT_FINISHED(1, FIRST_FREE);
    }
    begin();
    add_nnapi(NNPOOL_NNAPI_MAX_POOL_2D, 7, 2, add_result(model, NNPOOL_OPERAND_S32));
    NOT_FINISHED(1, FIRST_FREE); /* It has no value. */
    set_integers(model, FIRST_FREE, NNPOOL_OPERAND_S32, (int64_t[]){1}, 1);
    OK(nnpool_model_finish(model, &error));
}

static void nnapi_operations(void **state) {
    (void)state;
    for (int count = 6; count <= 9; count += 3) {
        begin();
        add_nnapi(NNPOOL_NNAPI_MAX_POOL_2D, count, NONE, 0);
        NOT_FINISHED(1, NONE);
    }
    begin_with(source, (nnpool_operand){.dtype = NNPOOL_U8, .quant = {0.25F, 1}});
    add_nnapi(NNPOOL_NNAPI_MAX_POOL_2D, 7, NONE, 0);
    NOT_FINISHED(1, RESULT);
    begin();
    add_nnapi(NNPOOL_NNAPI_L2_POOL_2D, 7, NONE, 0);
    assert_int_not_equal(nnpool_model_finish(model, &error), NNPOOL_OK);
    assert_true(names("operation", 1, error.operation));
}

/* Adds a max with `odd`, and the window and stride unless they are the one left out. */
static void add_nnrt(int left_out, nnpool_operands odd) {
    uint32_t parameters[3];
    int count = 0;
    for (int i = KERNEL; i <= STRIDE; i++) {
        if (i != left_out)
            parameters[count++] = add_tagged(model, nnrt_tag(NNPOOL_NNRT_MAX_POOL, i),
                                             NNPOOL_OPERAND_S64, (int64_t[]){2, 2}, 2);
    }
    if (odd.count)
        parameters[count++] = odd.indices[0];
    OK(nnpool_model_add_nnrt(model, NNPOOL_NNRT_MAX_POOL, NNPOOL_NHWC, list_of(parameters, count),
                             LIST(MIDDLE), LIST(RESULT), &error));
}

static void nnrt_parameters(void **state) {
    (void)state;
    const struct {
        int parameter, count;
        int64_t values[4];
    } faults[] = {
        {KERNEL, 1, {2}},
        {KERNEL, 3, {2, 2, 2}},
        {KERNEL, 2, {2, 0}},
        {KERNEL, 2, {(INT64_C(1) << 32) + 2, 2}},
        {STRIDE, 2, {0, 1}},
        {STRIDE, 1, {1}},
        {PAD_MODE, 1, {3}},
        {PAD_MODE, 1, {-1}},
        {PAD_MODE, 2, {0, 0}},
        {PAD_LIST, 3, {0}},
        {PAD_LIST, 4, {0, 0, -1, 0}},
        {ACTIVATION, 1, {3}},
        {ACTIVATION, 1, {-1}},
        {ACTIVATION, 2, {0, 0}},
        {ROUND_MODE, 1, {2}},
        {ROUND_MODE, 2, {0}},
        {GLOBAL, 2, {0, 0}},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        const int parameter = faults[i].parameter;
        begin();
        add_tagged(model, nnrt_tag(NNPOOL_NNRT_MAX_POOL, parameter), nnrt_dtype(parameter),
                   faults[i].values, faults[i].count);
        add_nnrt(parameter, LIST(FIRST_FREE));
        NOT_FINISHED(1, FIRST_FREE);
    }
    static const int counts[] = {2, 2, 1, 4, 1, 1, 1};
    for (int i = 0; i <= NNRT_PARAMETERS; i++) { /* A wrong type for each, and an unknown tag. */
        const bool is_known = i < NNRT_PARAMETERS;
        begin();
        add_tagged(model, is_known ? nnrt_tag(NNPOOL_NNRT_MAX_POOL, i) : 7, NNPOOL_U8,
                   (int64_t[]){1, 1, 1, 1}, is_known ? counts[i] : 1);
        add_nnrt(i, LIST(FIRST_FREE));
        NOT_FINISHED(1, FIRST_FREE);
    }
    begin();
    add_nnrt(KERNEL, NOTHING);
    NOT_FINISHED(1, NONE);
    begin();
    add_nnrt(NONE, LIST(FAR_AWAY));
    NOT_FINISHED(1, FAR_AWAY);
}

static void bad_arguments(void **state) {
    (void)state;
    nnpool_operand operands[] = {source, source, source, source};
    operands[0].struct_size = 0;
    operands[1].dtype = 99;
    operands[2].rank = NNPOOL_MAX_RANK + 1;
    operands[3].shape[1] = -2;
    begin();
    for (int i = 0; i < COUNT_OF(operands); i++)
        REFUSED(nnpool_model_add_operand(model, &operands[i], NULL, &error), NONE, ANY);
    REFUSED(nnpool_model_create(NULL, &error), NONE, NONE);
    REFUSED(nnpool_model_finish(NULL, &error), NONE, NONE);
    REFUSED(nnpool_model_add_operand(model, NULL, NULL, &error), NONE, ANY);
    REFUSED(nnpool_model_set_value(model, FAR_AWAY, "", 1, &error), NONE, FAR_AWAY);
    REFUSED(nnpool_model_set_value(model, SOURCE, "", 1, &error), NONE, SOURCE);
    REFUSED(nnpool_model_set_value(model, MIDDLE, NULL, 1, &error), NONE, MIDDLE);
    REFUSED(nnpool_model_replace_inputs(model, 1, NOTHING, &error), 1, NONE);
    REFUSED(nnpool_model_replace_outputs(model, 0, list_of(NULL, 1), &error), ANY, NONE);
    const nnpool_operands endless = {SIZE_MAX, (const uint32_t[]){MIDDLE}};
    REFUSED(nnpool_model_replace_outputs(model, 0, endless, &error), ANY, NONE);
    REFUSED(nnpool_model_add_pool(model, NULL, NOTHING, NOTHING, &error), ANY, NONE);
    REFUSED(nnpool_model_add_nnapi(model, 21, NOTHING, NOTHING, &error), ANY, NONE);
    REFUSED(nnpool_model_add_nnrt(model, 17, NNPOOL_NHWC, NOTHING, NOTHING, NOTHING, &error), ANY,
            NONE);
    REFUSED(nnpool_model_add_concat(model, 2, NOTHING, NOTHING, &error), ANY, NONE);
    add_halving(LIST(MIDDLE), LIST(RESULT));
    OK(nnpool_model_finish(model, &error)); /* None of them left a trace. */
}

static void a_finished_model_cannot_change(void **state) {
    (void)state;
    nnpool_compiled *compiled = NULL;
    begin();
    add_scalar(model, NNPOOL_OPERAND_BOOL, 0);
    add_halving(LIST(MIDDLE), LIST(RESULT));
    REFUSED(nnpool_compile(&compiled, model, NULL, &error), NONE, NONE);
    OK(nnpool_model_finish(model, &error));
    const nnpool_operands one = LIST(MIDDLE);
    REFUSED(nnpool_model_add_operand(model, &source, NULL, &error), NONE, ANY);
    REFUSED(nnpool_model_set_value(model, FIRST_FREE, "", 1, &error), NONE, ANY);
    REFUSED(nnpool_model_add_nnapi(model, NNPOOL_NNAPI_MAX_POOL_2D, one, one, &error), ANY, NONE);
    REFUSED(nnpool_model_add_nnrt(model, NNPOOL_NNRT_MAX_POOL, NNPOOL_NHWC, one, one, one, &error),
            ANY, NONE);
    REFUSED(nnpool_model_add_pool(model, &halve, one, one, &error), ANY, NONE);
    REFUSED(nnpool_model_add_concat(model, NNPOOL_NHWC, one, one, &error), ANY, NONE);
    REFUSED(nnpool_model_replace_inputs(model, 1, one, &error), ANY, NONE);
    REFUSED(nnpool_model_replace_outputs(model, 1, one, &error), ANY, NONE);
    REFUSED(nnpool_model_set_io(model, one, one, &error), NONE, NONE);
}

static void sizes_that_do_not_fit(void **state) {
    (void)state;
    nnpool_operand open = source;
    open.shape[1] = open.shape[2] = NNPOOL_OPEN;
    begin_with(open,
               (nnpool_operand){.dtype = NNPOOL_U8, .rank = 4, .shape = {1, NNPOOL_OPEN, 2, 3}});
    add_halving(LIST(MIDDLE), LIST(RESULT));
    OK(nnpool_model_finish(model, &error));
    const struct {
        int64_t shape[NNPOOL_MAX_RANK];
        int operation, operand;
    } faults[] = {
        {{1, NNPOOL_OPEN, 8, 3}, NONE, SOURCE},
        {{1, 8, 8, 4}, NONE, SOURCE},
        {{1, 8, 12, 3}, 1, RESULT},
        {{1, 2, 8, 3}, 1, ANY},
    };
    nnpool_compiled *compiled = NULL;
    REFUSED(nnpool_compile(&compiled, model, NULL, &error), NONE, SOURCE);
    for (int i = 0; i < COUNT_OF(faults); i++) {
        const int64_t *shape = faults[i].shape;
        const nnpool_compile_options options = {.struct_size = sizeof options,
                                                .input_shapes = &shape};
        REFUSED(nnpool_compile(&compiled, model, &options, &error), faults[i].operation,
                faults[i].operand);
    }
    assert_null(compiled);
}

static void buffers_that_do_not_fit(void **state) {
    (void)state;
    enum { IN = 8 * 8 * 3, OUT = 2 * 2 * 3 };
    unsigned char memory[IN + OUT];
    memset(memory, UNTOUCHED, IN + OUT);
    memset(memory, 0, IN);
    begin();
    add_halving(LIST(MIDDLE), LIST(RESULT));
    OK(nnpool_model_finish(model, &error));
    nnpool_compiled *compiled = compile(model, 1, NULL);
    nnpool_execution *execution = new_execution(compiled);
    const nnpool_input inputs[] = {{memory, IN}, {memory, IN - 1}, {NULL, IN}};
    const nnpool_output outputs[] = {
        {memory + IN, OUT}, {memory + IN, OUT - 1}, {NULL, OUT}, {memory + IN - 1, OUT}};
    REFUSED(nnpool_execution_run(execution, inputs, 0, outputs, 1, &error), NONE, NONE);
    REFUSED(nnpool_execution_run(execution, inputs, 1, outputs, 2, &error), NONE, NONE);
    for (int i = 1; i < COUNT_OF(inputs); i++)
        REFUSED(nnpool_execution_run(execution, &inputs[i], 1, outputs, 1, &error), NONE, SOURCE);
    for (int i = 1; i < COUNT_OF(outputs); i++)
        REFUSED(nnpool_execution_run(execution, inputs, 1, &outputs[i], 1, &error), NONE, RESULT);
    assert_untouched(memory + IN, OUT);
    OK(nnpool_execution_run(execution, inputs, 1, outputs, 1, &error));
    nnpool_execution_destroy(execution);
    nnpool_compiled_destroy(compiled);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wiring),
        cmocka_unit_test(a_cycle_is_named_and_not_what_follows_it),
        cmocka_unit_test(declarations_that_disagree),
        cmocka_unit_test(concatenations_that_do_not_fit),
        cmocka_unit_test(nnapi_parameters),
        cmocka_unit_test(nnapi_operations),
        cmocka_unit_test(nnrt_parameters),
        cmocka_unit_test(bad_arguments),
        cmocka_unit_test(a_finished_model_cannot_change),
        cmocka_unit_test(sizes_that_do_not_fit),
        cmocka_unit_test(buffers_that_do_not_fit),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nnpool_model_destroy(model);
    return failures;
}

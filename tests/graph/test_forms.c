/* Each way to describe one operation, against the direct interface, on either device. */
#include "draw.h"
#include "models.h"
#include "platform.h"

#include <nnpool/opencl.h>
#include <string.h>

enum { DATA, RESULT, INDICES }; /* The first operands of every model here. */

typedef void describer(rng *random, nnpool_model *model, const nnpool_desc *desc);

static void run_directly(job *work, const nnpool_desc *desc) {
    if (!device) {
        const nnpool_plan plan = plan_for(desc, NULL);
        job_run(work, &plan);
        return;
    }
    nnpool_opencl_plan *plan = NULL;
    assert_int_equal(nnpool_opencl_plan_create(&plan, device, desc, NULL, NULL), NNPOOL_OK);
    assert_int_equal(nnpool_opencl_run(plan, &work->buffers, NULL, NULL), NNPOOL_OK);
    nnpool_opencl_plan_destroy(plan);
}

static nnpool_operands inputs_of(const nnpool_desc *desc) {
    static const uint32_t inputs[] = {DATA, INDICES};
    return list_of(inputs, 1 + (desc->op == NNPOOL_UNPOOL));
}

static nnpool_operands outputs_of(const nnpool_desc *desc) {
    static const uint32_t outputs[] = {RESULT, INDICES};
    return list_of(outputs, 1 + ((desc->flags & NNPOOL_INDICES) != 0));
}

static nnpool_model *model_of(rng *random, const nnpool_desc *desc, describer *describe) {
    nnpool_model *model = new_model();
    nnpool_operand operand = input_of(desc);
    add_operand(model, operand);
    add_operand(model, (nnpool_operand){.dtype = desc->dtype, .quant = desc->output_quant});
    operand.dtype = NNPOOL_OPERAND_S64;
    operand.quant = (nnpool_quant){0};
    if (desc->op == NNPOOL_UNPOOL)
        add_operand(model, operand);
    else if (desc->flags & NNPOOL_INDICES)
        add_result(model, NNPOOL_OPERAND_S64);
    describe(random, model, desc);
    OK(nnpool_model_set_io(model, inputs_of(desc), outputs_of(desc), &error));
    return model;
}

static void assert_runs_as_directly(const nnpool_model *model, const nnpool_desc *desc) {
    job direct = job_new(desc);
    job work = job_new(desc);
    const nnpool_buffers *got = &work.buffers;
    for (int64_t i = 0; reference_is_float(desc->dtype) && i < work.problem.input.elements; i++) {
        const double value = 16 * reference_load(desc->dtype, work.input, i); /* Beyond relu6. */
        reference_store(desc->dtype, work.input, i, value);
        reference_store(desc->dtype, direct.input, i, value);
    }
    run_directly(&direct, desc);
    nnpool_operand result = {.struct_size = sizeof result};
    OK(nnpool_model_operand(model, RESULT, &result, &error));
    assert_int_equal(result.rank, desc->rank);
    assert_memory_equal(result.shape, work.problem.output.shape, sizeof result.shape);

    nnpool_compiled *compiled = compile(model, 1, NULL);
    nnpool_execution *execution = new_execution(compiled);
    const nnpool_input inputs[] = {{got->input, got->input_bytes},
                                   {got->indices, got->indices_bytes}};
    const nnpool_output outputs[] = {{got->output, got->output_bytes},
                                     {got->indices, got->indices_bytes}};
    OK(nnpool_execution_run(execution, inputs, inputs_of(desc).count, outputs,
                            outputs_of(desc).count, &error));
    if (got->output_bytes && memcmp(got->output, direct.buffers.output, got->output_bytes) != 0) {
        platform_print_problem(desc);
        fail_msg("the output differs");
    }
    assert_memory_equal(got->indices, direct.buffers.indices, got->indices_bytes);
    nnpool_execution_destroy(execution);
    nnpool_compiled_destroy(compiled);
    job_free(&work);
    job_free(&direct);
}

/* The model is refused exactly where the descriptor is. */
static void assert_form_right(nnpool_desc (*draw)(rng *), describer *describe) {
    rng random = {6};
    for (int runs = 0; runs < (device ? 12 : 500);) {
        const nnpool_desc desc = draw(&random);
        reference_problem problem;
        const bool is_valid = !reference_resolve(&desc, &problem);
        if (is_valid && (reference_cost(&problem) > 100000 || problem.input.bytes > 100000))
            continue;
        nnpool_model *model = model_of(&random, &desc, describe);
        if ((nnpool_model_finish(model, &error) == NNPOOL_OK) != is_valid) {
            platform_print_problem(&desc);
            fail_msg("%s", is_valid ? error.message : "not refused");
        }
        if (is_valid)
            assert_runs_as_directly(model, &desc);
        runs += is_valid;
        nnpool_model_destroy(model);
    }
}

/* What NNAPI and NNRt share. A device gets one type, as each program takes a second to build. */
static nnpool_desc draw_image(rng *random) {
    static const int32_t dtypes[] = {NNPOOL_F32, NNPOOL_F16, NNPOOL_U8, NNPOOL_S8};
    const int32_t dtype = device ? NNPOOL_U8 : PICK(random, dtypes);
    nnpool_desc desc = image(dtype, between(random, NNPOOL_NHWC, NNPOOL_NCHW), 1, 1, 1);
    for (int i = 0; i < 4; i++)
        desc.shape[i] = between(random, 1, i ? 14 : 2);
    desc.op = !device && one_in(random, 2) ? NNPOOL_AVG : NNPOOL_MAX;
    desc.padding = between(random, NNPOOL_PAD_EXPLICIT, NNPOOL_PAD_SAME);
    desc.activation = between(random, NNPOOL_ACTIVATION_NONE, NNPOOL_RELU6);
    for (int i = 0; i < 2; i++) {
        desc.window[i] = between(random, 1, 5);
        desc.stride[i] = between(random, 1, 4);
        if (desc.padding == NNPOOL_PAD_EXPLICIT) {
            desc.pad_before[i] = between(random, 0, desc.window[i] - 1);
            desc.pad_after[i] = between(random, 0, desc.window[i] - 1);
        }
    }
    const nnpool_quant quant = {0.0625F, between(random, 0, 100)};
    return reference_is_float(dtype) ? desc : quantised(desc, quant, quant);
}

static nnpool_desc draw_nnapi(rng *random) {
    nnpool_desc desc = draw_image(random);
    desc.dialect = NNPOOL_DIALECT_NNAPI;
    if (reference_is_float(desc.dtype) && one_in(random, 3))
        desc.op = NNPOOL_RMS;
    return desc;
}

/* The values are set only after the operation is added. */
static void describe_nnapi(rng *random, nnpool_model *model, const nnpool_desc *desc) {
    static const int32_t codes[] = {[NNPOOL_AVG] = 1, [NNPOOL_RMS] = 12, [NNPOOL_MAX] = 17};
    int64_t values[] = {desc->pad_before[1], desc->pad_after[1], desc->pad_before[0],
                        desc->pad_after[0],  desc->stride[1],    desc->stride[0],
                        desc->window[1],     desc->window[0],    desc->activation};
    const int first = desc->padding == NNPOOL_PAD_EXPLICIT ? 0 : 3;
    if (first)
        values[first] = desc->padding == NNPOOL_PAD_SAME ? NNAPI_SAME : NNAPI_VALID;
    uint32_t inputs[11] = {DATA};
    int count = 1;
    for (int i = first; i < COUNT_OF(values); i++)
        inputs[count++] = add_operand(model, (nnpool_operand){.dtype = NNPOOL_OPERAND_S32});
    if (desc->layout == NNPOOL_NCHW || one_in(random, 2))
        inputs[count++] = add_scalar(model, NNPOOL_OPERAND_BOOL, desc->layout == NNPOOL_NCHW);
    OK(nnpool_model_add_nnapi(model, codes[desc->op], list_of(inputs, count), LIST(RESULT),
                              &error));
    for (int i = first; i < COUNT_OF(values); i++)
        set_integers(model, inputs[1 + i - first], NNPOOL_OPERAND_S32, &values[i], 1);
}

static nnpool_desc draw_nnrt(rng *random) {
    nnpool_desc desc = draw_image(random);
    if (desc.activation == NNPOOL_RELU1)
        desc.activation = NNPOOL_ACTIVATION_NONE;
    if (one_in(random, 2))
        desc.flags |= NNPOOL_CEIL;
    if (one_in(random, 8)) {
        desc = with_window(desc, 0, 0);
        desc.padding = NNPOOL_PAD_EXPLICIT;
        desc.flags = (desc.flags & ~(uint32_t)NNPOOL_CEIL) | NNPOOL_GLOBAL;
    }
    return desc;
}

/* In any order. A parameter that has its default may be left out. */
static void describe_nnrt(rng *random, nnpool_model *model, const nnpool_desc *desc) {
    const int32_t code = desc->op == NNPOOL_MAX ? 21 : 2;
    const bool is_global = desc->flags & NNPOOL_GLOBAL;
    const bool is_ceil = desc->flags & NNPOOL_CEIL;
    const bool has_mode = desc->padding != NNPOOL_PAD_EXPLICIT;
    const struct {
        int64_t values[4];
        int count;
        bool is_needed, is_allowed;
    } table[] = {
        [KERNEL] = {{desc->window[0], desc->window[1]}, 2, !is_global, false},
        [STRIDE] = {{desc->stride[0], desc->stride[1]}, 2, !is_global, false},
        [PAD_MODE] = {{desc->padding == NNPOOL_PAD_VALID}, 1, has_mode, false},
        [PAD_LIST] = {{desc->pad_before[0], desc->pad_after[0], desc->pad_before[1],
                       desc->pad_after[1]},
                      4,
                      !has_mode && !is_global,
                      false},
        [ACTIVATION] = {{desc->activation == NNPOOL_RELU6 ? 2 : desc->activation},
                        1,
                        desc->activation != 0,
                        true},
        [ROUND_MODE] = {{is_ceil}, 1, is_ceil, true},
        [GLOBAL] = {{is_global}, 1, is_global, true},
    };
    uint32_t parameters[NNRT_PARAMETERS];
    int count = 0;
    for (int i = 0; i < NNRT_PARAMETERS; i++) {
        if (table[i].is_needed || (table[i].is_allowed && one_in(random, 2)))
            parameters[count++] = add_tagged(model, nnrt_tag(code, i), nnrt_dtype(i),
                                             table[i].values, table[i].count);
    }
    shuffle(random, parameters, count);
    OK(nnpool_model_add_nnrt(model, code, desc->layout, list_of(parameters, count), LIST(DATA),
                             LIST(RESULT), &error));
}

static nnpool_desc draw_native(rng *random) {
    if (device) {
        nnpool_desc desc = draw_image(random);
        desc.activation = NNPOOL_ACTIVATION_NONE;
        desc.flags |= NNPOOL_INDICES;
        return desc;
    }
    nnpool_desc desc = draw_problem(random);
    desc.flags &= ~(uint32_t)(NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES);
    memset(desc.input_strides, 0, sizeof desc.input_strides);
    memset(desc.output_strides, 0, sizeof desc.output_strides);
    return desc;
}

static nnpool_desc draw_unpool(rng *random) {
    nnpool_desc desc = draw_image(random);
    desc.op = NNPOOL_UNPOOL;
    desc.activation = NNPOOL_ACTIVATION_NONE;
    return desc;
}

static void describe_native(rng *random, nnpool_model *model, const nnpool_desc *desc) {
    const nnpool_desc stated = one_in(random, 2) ? *desc : without_tensors(*desc);
    OK(nnpool_model_add_pool(model, &stated, inputs_of(desc), outputs_of(desc), &error));
}

static void nnapi(void **state) {
    (void)state;
    assert_form_right(draw_nnapi, describe_nnapi);
}

static void nnrt(void **state) {
    (void)state;
    assert_form_right(draw_nnrt, describe_nnrt);
}

static void native(void **state) {
    (void)state;
    assert_form_right(draw_native, describe_native);
}

static void unpool(void **state) {
    (void)state;
    if (!device) {
        assert_form_right(draw_unpool, describe_native);
        return;
    }
    /* OpenCL has none, and compiling says so. */
    rng random = {6};
    nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 1, 2, 2), 2, 2);
    desc.op = NNPOOL_UNPOOL;
    nnpool_model *model = model_of(&random, &desc, describe_native);
    OK(nnpool_model_finish(model, &error));
    const nnpool_compile_options options = {.struct_size = sizeof options, .opencl = device};
    nnpool_compiled *compiled = NULL;
    assert_int_equal(nnpool_compile(&compiled, model, &options, &error), NNPOOL_UNSUPPORTED);
    assert_int_equal(error.operation, 0);
    nnpool_model_destroy(model);
}

static int run_all(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nnapi), cmocka_unit_test(nnrt),
                                       cmocka_unit_test(native), cmocka_unit_test(unpool)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(int argc, char **argv) { return run_on_chosen_device(argc, argv, run_all); }

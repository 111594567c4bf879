#include "models.h"

#include "shortage.h"

#include <nnpool/opencl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES = 8 };

nnpool_graph_error error;
nnpool_opencl *device;

bool must_repeat(nnpool_status status, const char *file, int line) {
    if (ran_out_of_memory()) {
        assert_int_equal(status, NNPOOL_NO_MEMORY);
        assert_int_equal(error.status, status);
        return true;
    }
    if (status != NNPOOL_OK)
        fail_msg("%s:%d: status %d: %s", file, line, status, error.message);
    return false;
}

int run_on_chosen_device(int argc, char **argv, int (*run_all)(void)) {
    nnpool_error why;
    if (argc > 1 && strcmp(argv[1], "--opencl") == 0 &&
        nnpool_opencl_open(&device, NULL, &why) != NNPOOL_OK) {
        printf("%s: %s\n", getenv("CI") ? "failed" : "skipped", why.reason);
        return getenv("CI") ? EXIT_FAILURE : SKIPPED;
    }
    int failures = run_all();
    nnpool_opencl_destroy(device);
    return failures;
}

void shuffle(rng *random, uint32_t *items, int count) {
    for (int i = count - 1; i > 0; i--) {
        int other = between(random, 0, i);
        uint32_t item = items[i];
        items[i] = items[other];
        items[other] = item;
    }
}

nnpool_model *new_model(void) {
    nnpool_model *model = NULL;
    OK(nnpool_model_create(&model, &error));
    return model;
}

uint32_t add_operand(nnpool_model *model, nnpool_operand operand) {
    uint32_t index = 0;
    operand.struct_size = sizeof operand;
    OK(nnpool_model_add_operand(model, &operand, &index, &error));
    return index;
}

uint32_t add_result(nnpool_model *model, int32_t dtype) {
    return add_operand(model, (nnpool_operand){.dtype = dtype});
}

nnpool_operand input_of(const nnpool_desc *desc) {
    nnpool_operand operand = {.struct_size = sizeof operand,
                              .dtype = desc->dtype,
                              .rank = desc->rank,
                              .quant = desc->input_quant};
    memcpy(operand.shape, desc->shape, sizeof operand.shape);
    return operand;
}

nnpool_desc without_tensors(nnpool_desc desc) {
    desc.dtype = desc.rank = 0;
    memset(desc.shape, 0, sizeof desc.shape);
    desc.flags &= ~(uint32_t)(NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT);
    desc.input_quant = desc.output_quant = (nnpool_quant){0};
    return desc;
}

void set_integers(nnpool_model *model, uint32_t operand, int32_t dtype, const int64_t *values,
                  int count) {
    int8_t bytes[MOST_VALUES];
    int32_t words[MOST_VALUES];
    for (int i = 0; i < count; i++) {
        bytes[i] = (int8_t)values[i];
        words[i] = (int32_t)values[i];
    }
    const size_t size = (size_t)count;
    if (dtype == NNPOOL_OPERAND_S64) {
        OK(nnpool_model_set_value(model, operand, values, size * sizeof *values, &error));
    } else if (dtype == NNPOOL_OPERAND_S32) {
        OK(nnpool_model_set_value(model, operand, words, size * sizeof *words, &error));
    } else {
        OK(nnpool_model_set_value(model, operand, bytes, size, &error));
    }
}

uint32_t add_scalar(nnpool_model *model, int32_t dtype, int64_t value) {
    uint32_t index = add_operand(model, (nnpool_operand){.dtype = dtype});
    set_integers(model, index, dtype, &value, 1);
    return index;
}

uint32_t add_tagged(nnpool_model *model, int32_t tag, int32_t dtype, const int64_t *values,
                    int count) {
    uint32_t index = add_operand(
        model, (nnpool_operand){.dtype = dtype, .rank = 1, .tag = tag, .shape = {count}});
    set_integers(model, index, dtype, values, count);
    return index;
}

int32_t nnrt_tag(int32_t code, int parameter) {
    static const int32_t average[] = {2, 3, 4, 5, 6, 109, 110};
    static const int32_t max[] = {36, 37, 38, 39, 40, 114, 115};
    return code == NNPOOL_NNRT_MAX_POOL ? max[parameter] : average[parameter];
}

int32_t nnrt_dtype(int parameter) {
    static const int32_t dtypes[] = {NNPOOL_OPERAND_S64, NNPOOL_OPERAND_S64, NNPOOL_S8,
                                     NNPOOL_OPERAND_S64, NNPOOL_S8,          NNPOOL_OPERAND_S32,
                                     NNPOOL_OPERAND_BOOL};
    return dtypes[parameter];
}

nnpool_compiled *compile(const nnpool_model *model, int32_t threads,
                         const int64_t *const *input_shapes) {
    const nnpool_compile_options options = {.struct_size = sizeof options,
                                            .threads = device ? 0 : threads,
                                            .opencl = device,
                                            .input_shapes = input_shapes};
    nnpool_compiled *compiled = NULL;
    OK(nnpool_compile(&compiled, model, &options, &error));
    return compiled;
}

nnpool_execution *new_execution(const nnpool_compiled *compiled) {
    nnpool_execution *execution = NULL;
    OK(nnpool_execution_create(&execution, compiled, &error));
    return execution;
}

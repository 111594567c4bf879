/* The graph builder: the bytes choose calls and their arguments. Zeros make a valid call, so that
 * many models get as far as running. */
#include "bytes.h"
#include "graph_run.h"
#include "target.h"

#include <string.h>

enum { LONGEST_LIST = 12, MOST_CONSTANT_BYTES = 4096, OPERANDS_PER_CALL = 16 };

typedef struct list {
    uint32_t count, indices[MOST_OPERANDS];
} list;

typedef struct builder {
    byte_source bytes;
    nnpool_model *model;
    nnpool_graph_error error;
    int32_t dtype, layout;
    uint32_t count;
    nnpool_operand operands[MOST_OPERANDS];
    void *constants[MOST_OPERANDS];
    list tensors, inputs, outputs;
} builder;

static nnpool_operands view(const list *from) {
    return (nnpool_operands){from->count, from->indices};
}

static void push(list *to, uint32_t index) {
    if (to->count < MOST_OPERANDS)
        to->indices[to->count++] = index;
}

static bool succeeds(builder *b, nnpool_status status) {
    require(status == NNPOOL_OK || (b->error.status == status && *b->error.message),
            "a refusal says why");
    b->error = (nnpool_graph_error){0};
    return status == NNPOOL_OK;
}

static bool rarely(builder *b) { return take_choice(&b->bytes, 16) == 15; }

static int64_t usually(builder *b, int64_t usual) {
    return rarely(b) ? take_integer(&b->bytes) : usual;
}

static int32_t usually_from(builder *b, int32_t least, int32_t count) {
    return (int32_t)usually(b, least + take_choice(&b->bytes, count));
}

/* ---- Operands ---- */

static uint32_t add_operand(builder *b, nnpool_operand operand) {
    operand.struct_size = sizeof operand;
    if (rarely(b)) {
        operand.dtype = (int32_t)usually(b, operand.dtype);
        operand.rank = (int32_t)usually(b, operand.rank);
        operand.shape[take_choice(&b->bytes, NNPOOL_MAX_RANK)] ^= usually(b, 0);
        operand.quant.scale = (float)take_real(&b->bytes);
        operand.quant.zero_point = (int32_t)take_integer(&b->bytes);
    }
    uint32_t index = UINT32_MAX;
    if (succeeds(b, nnpool_model_add_operand(b->model, &operand, &index, &b->error))) {
        require(index == b->count++, "operands are numbered in order");
        b->operands[index] = operand;
    }
    return index;
}

/* Parameters take `value` in each element, and data whatever new_data() gives. */
static void set_value(builder *b, uint32_t index, int64_t value) {
    if (index >= b->count || operand_bytes(&b->operands[index]) > MOST_CONSTANT_BYTES)
        return;
    const size_t bytes = (size_t)operand_bytes(&b->operands[index]);
    const int32_t dtype = b->operands[index].dtype;
    char *data = new_data(&b->operands[index]);
    const bool is_parameter = !nnpool_dtype_bytes(dtype) || bytes == 1;
    for (size_t at = 0; is_parameter && at < bytes; at += element_bytes(dtype))
        memcpy(data + at, &value, element_bytes(dtype));
    if (succeeds(b, nnpool_model_set_value(b->model, index, data, bytes, &b->error))) {
        free(b->constants[index]);
        b->constants[index] = data;
    } else {
        free(data);
    }
}

static uint32_t add_parameter(builder *b, nnpool_operand operand, int32_t least, int32_t count) {
    const uint32_t index = add_operand(b, operand);
    set_value(b, index, usually(b, least + take_choice(&b->bytes, count)));
    return index;
}

static void add_source(builder *b) {
    const int32_t kind = take_choice(&b->bytes, 4);
    nnpool_operand source = {.dtype = b->dtype, .rank = 4};
    if (rarely(b))
        source.rank = 3 + take_choice(&b->bytes, 3);
    for (int i = 0; i < source.rank; i++) {
        source.shape[i] = usually(b, i ? 4 + take_choice(&b->bytes, 4) : 1);
        if (kind == 2 && take_choice(&b->bytes, 2))
            source.shape[i] = NNPOOL_OPEN;
    }
    const uint32_t index = add_operand(b, source);
    push(&b->tensors, index);
    if (kind == 3)
        set_value(b, index, 0);
    else
        push(&b->inputs, index);
}

static uint32_t pick_tensor(builder *b) {
    const uint32_t back = (uint32_t)take_choice(&b->bytes, (int32_t)b->tensors.count);
    return (uint32_t)usually(b, b->tensors.indices[b->tensors.count - 1 - back]);
}

static list pick_tensors(builder *b, int32_t count) {
    list picked = {0};
    while (count--)
        push(&picked, pick_tensor(b));
    return picked;
}

static list add_results(builder *b, bool with_indices) {
    list results = {0};
    if (with_indices) {
        results.count = 2;
        results.indices[1] = add_operand(b, (nnpool_operand){.dtype = NNPOOL_OPERAND_S64});
        push(&b->tensors, results.indices[1]);
    }
    results.count += !with_indices;
    results.indices[0] = add_operand(b, (nnpool_operand){.dtype = b->dtype});
    push(&b->tensors, results.indices[0]);
    if (take_choice(&b->bytes, 2) == 0)
        push(&b->outputs, results.indices[take_choice(&b->bytes, (int32_t)results.count)]);
    return results;
}

/* ---- Operations ---- */

static void add_pool(builder *b) {
    static const uint32_t flags[] = {0, 0, 0, 0, NNPOOL_INDICES, NNPOOL_CEIL};
    nnpool_desc desc = {.struct_size = sizeof desc, .layout = b->layout};
    desc.op = rarely(b) ? NNPOOL_UNPOOL : usually_from(b, NNPOOL_MAX, 3);
    desc.flags = flags[take_choice(&b->bytes, sizeof flags / sizeof *flags)];
    desc.padding = (NNPOOL_PAD_SAME + take_choice(&b->bytes, 4)) % 4;
    desc.window[0] = desc.window[1] = usually_from(b, 1, 5);
    desc.stride[0] = desc.stride[1] = 1 + rarely(b);
    while (take_choice(&b->bytes, 8) == 7)
        edit_desc(&b->bytes, &desc);
    const bool unpools = desc.op == NNPOOL_UNPOOL;
    const list inputs = pick_tensors(b, 1 + unpools);
    const list outputs = add_results(b, !unpools && desc.flags & NNPOOL_INDICES);
    succeeds(b, nnpool_model_add_pool(b->model, &desc, view(&inputs), view(&outputs), &b->error));
}

static void add_concat(builder *b) {
    const int32_t layout = (int32_t)usually(b, b->layout ^ rarely(b));
    const list inputs = pick_tensors(b, (2 + take_choice(&b->bytes, 5)) % 5);
    const list outputs = add_results(b, false);
    succeeds(b,
             nnpool_model_add_concat(b->model, layout, view(&inputs), view(&outputs), &b->error));
}

static void add_nnapi(builder *b) {
    static const int32_t codes[] = {NNPOOL_NNAPI_MAX_POOL_2D, NNPOOL_NNAPI_AVERAGE_POOL_2D,
                                    NNPOOL_NNAPI_L2_POOL_2D};
    const int32_t code = (int32_t)usually(b, codes[take_choice(&b->bytes, 3)]);
    list inputs = pick_tensors(b, 1);
    const int32_t pads = take_choice(&b->bytes, 2) ? 4 : 1;
    for (int32_t i = rarely(b); i < pads + 5; i++)
        push(&inputs, add_parameter(b, (nnpool_operand){.dtype = NNPOOL_OPERAND_S32},
                                    pads == 1 || i >= pads, 2));
    if (b->layout || rarely(b))
        push(&inputs, add_parameter(b, (nnpool_operand){.dtype = NNPOOL_OPERAND_BOOL}, 1, 1));
    const list outputs = add_results(b, false);
    succeeds(b, nnpool_model_add_nnapi(b->model, code, view(&inputs), view(&outputs), &b->error));
}

static void add_nnrt(builder *b) {
    static const nnpool_operand kinds[] = {
        {.tag = 2, .dtype = NNPOOL_OPERAND_S64, .rank = 1, .shape = {2}},
        {.tag = 37, .dtype = NNPOOL_OPERAND_S64, .rank = 1, .shape = {2}},
        {.tag = 4, .dtype = NNPOOL_S8},
        {.tag = 39, .dtype = NNPOOL_OPERAND_S64, .rank = 1, .shape = {4}},
        {.tag = 6, .dtype = NNPOOL_S8},
        {.tag = 109, .dtype = NNPOOL_OPERAND_S32},
        {.tag = 115, .dtype = NNPOOL_OPERAND_BOOL},
    };
    const int32_t code = (int32_t)usually(b, take_choice(&b->bytes, 2) ? NNPOOL_NNRT_AVG_POOL
                                                                       : NNPOOL_NNRT_MAX_POOL);
    const uint64_t chosen = take_bits(&b->bytes, 1) ^ 3;
    list parameters = {0};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        nnpool_operand parameter = kinds[i];
        parameter.tag = (int32_t)usually(b, parameter.tag);
        if (chosen >> i & 1)
            push(&parameters, add_parameter(b, parameter, i < 2, 2));
    }
    const list inputs = pick_tensors(b, 1 + rarely(b));
    const list outputs = add_results(b, false);
    succeeds(b, nnpool_model_add_nnrt(b->model, code, b->layout, view(&parameters), view(&inputs),
                                      view(&outputs), &b->error));
}

/* ---- The whole model ---- */

static bool finish(builder *b) {
    return succeeds(
               b, nnpool_model_set_io(b->model, view(&b->inputs), view(&b->outputs), &b->error)) &&
           succeeds(b, nnpool_model_finish(b->model, &b->error));
}

/* Returns whether that finished the model. */
static bool meddle(builder *b) {
    const uint32_t at = (uint32_t)take_integer(&b->bytes);
    const list some = pick_tensors(b, (1 + take_choice(&b->bytes, LONGEST_LIST)) % LONGEST_LIST);
    switch (take_choice(&b->bytes, 6)) {
    case 0: succeeds(b, nnpool_model_replace_inputs(b->model, at, view(&some), &b->error)); break;
    case 1: succeeds(b, nnpool_model_replace_outputs(b->model, at, view(&some), &b->error)); break;
    case 2: set_value(b, at, take_integer(&b->bytes)); break;
    case 3: b->inputs = some; break;
    case 4: b->outputs = some; break;
    default: return finish(b);
    }
    return false;
}

static bool build(builder *b) {
    static void (*const calls[])(builder *) = {add_pool,   add_pool,  add_pool, add_concat,
                                               add_concat, add_nnapi, add_nnrt, add_source};
    add_source(b);
    while (b->bytes.next < b->bytes.end && b->count + OPERANDS_PER_CALL < MOST_OPERANDS) {
        if (!rarely(b))
            calls[take_choice(&b->bytes, sizeof calls / sizeof *calls)](b);
        else if (meddle(b))
            return true;
    }
    return finish(b);
}

static void compile_and_run(builder *b, int64_t open_size) {
    int64_t shapes[MOST_OPERANDS][NNPOOL_MAX_RANK];
    const int64_t *input_shapes[MOST_OPERANDS];
    for (uint32_t i = 0; i < b->inputs.count; i++) {
        const int64_t *declared = b->operands[b->inputs.indices[i]].shape;
        for (int axis = 0; axis < NNPOOL_MAX_RANK; axis++)
            shapes[i][axis] = declared[axis] == NNPOOL_OPEN ? open_size : declared[axis];
        input_shapes[i] = shapes[i];
    }
    const nnpool_compile_options options = {
        .struct_size = sizeof options, .threads = 3, .input_shapes = input_shapes};
    nnpool_compiled *compiled = NULL;
    if (succeeds(b, nnpool_compile(&compiled, b->model, &options, &b->error)))
        run_and_compare(b->model, compiled, view(&b->inputs), view(&b->outputs), b->constants);
    nnpool_compiled_destroy(compiled);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    builder b = {.bytes = {data, data + size}};
    b.dtype = NNPOOL_F32 + take_choice(&b.bytes, NNPOOL_BOOL);
    b.layout = take_choice(&b.bytes, 2);
    const int64_t open_size = usually(&b, 4);
    require(nnpool_model_create(&b.model, NULL) == NNPOOL_OK, "there is memory");
    if (build(&b)) {
        char text[500];
        require(nnpool_model_dump(b.model, text, sizeof text) >= strlen(text), "a dump is a text");
        compile_and_run(&b, open_size);
    }
    nnpool_model_destroy(b.model);
    for (uint32_t i = 0; i < b.count; i++)
        free(b.constants[i]);
    return 0;
}

#include "network.h"

#include <math.h>
#include <string.h>

/* Tensors come from cmocka's allocator, which guards them, and which no test makes fail. */
static uint32_t append(network *net, node added) {
    assert_in_range(net->count, 0, MOST_NODES - 1);
    added.bytes = nnpool_dtype_bytes(net->dtype);
    for (int i = 0; i < 4; i++)
        added.bytes *= (size_t)added.operand.shape[i];
    added.data = test_malloc(added.bytes);
    net->nodes[net->count] = added;
    return (uint32_t)net->count++;
}

static int channel_axis(const network *net) { return net->layout == NNPOOL_NCHW ? 1 : 3; }

static int64_t elements_of(const network *net, const node *tensor) {
    return (int64_t)(tensor->bytes / nnpool_dtype_bytes(net->dtype));
}

uint32_t network_source(network *net, node_kind kind, int batch, int channels, int height,
                        int width) {
    nnpool_desc desc = image(net->dtype, net->layout, channels, height, width);
    const bool is_float = reference_is_float(net->dtype);
    desc.shape[0] = batch;
    if (!is_float)
        desc.input_quant = (nnpool_quant){0.0625F, 3};
    uint32_t index = append(net, (node){.kind = kind, .operand = input_of(&desc)});
    node *source = &net->nodes[index];
    for (int64_t i = 0; i < elements_of(net, source); i++) {
        /* Mostly low, so that a window's size shows in its max. */
        double value = reference_lowest(net->dtype) + skewed_between(&net->random, 0, 255);
        if (is_float)
            value = one_in(&net->random, 2000) ? NAN : 8 * random_fraction(&net->random);
        reference_store(net->dtype, source->data, i, value);
    }
    return index;
}

static nnpool_desc pool_of(const network *net, const node *source, nnpool_desc pool) {
    pool.struct_size = sizeof pool;
    pool.dtype = net->dtype;
    pool.layout = net->layout;
    pool.rank = 4;
    memcpy(pool.shape, source->operand.shape, sizeof pool.shape);
    if (reference_is_float(net->dtype))
        return pool;
    const nnpool_quant quant = source->operand.quant;
    return quantised(pool, quant, pool.output_quant.scale > 0 ? pool.output_quant : quant);
}

uint32_t network_pool(network *net, uint32_t source, nnpool_desc pool) {
    const node *from = &net->nodes[source];
    node made = {.kind = POOL,
                 .desc = pool_of(net, from, pool),
                 .sources = {source},
                 .source_count = 1,
                 .operand = from->operand};
    made.operand.quant = made.desc.output_quant;
    assert_int_equal(nnpool_output_shape(&made.desc, made.operand.shape, NULL), NNPOOL_OK);
    uint32_t index = append(net, made);
    const node *to = &net->nodes[index];
    assert_int_equal(nnpool_pool(&to->desc, from->data, from->bytes, to->data, to->bytes, NULL),
                     NNPOOL_OK);
    return index;
}

uint32_t network_concat(network *net, nnpool_operands sources) {
    const int axis = channel_axis(net);
    node made = {.kind = CONCAT, .operand = net->nodes[sources.indices[0]].operand};
    made.desc.layout = net->layout;
    made.operand.shape[axis] = 0;
    for (uint32_t i = 0; i < sources.count; i++) {
        made.sources[made.source_count++] = sources.indices[i];
        made.operand.shape[axis] += net->nodes[sources.indices[i]].operand.shape[axis];
    }
    size_t runs = 1;
    for (int i = 0; i < axis; i++)
        runs *= (size_t)made.operand.shape[i];
    uint32_t index = append(net, made);
    char *to = net->nodes[index].data;
    for (size_t run = 0; run < runs; run++) {
        for (uint32_t i = 0; i < sources.count; i++) {
            const node *part = &net->nodes[sources.indices[i]];
            const size_t bytes = part->bytes / runs;
            memcpy(to, (const char *)part->data + (run * bytes), bytes);
            to += bytes;
        }
    }
    return index;
}

nnpool_desc same_max(int32_t window) {
    return with_window((nnpool_desc){.op = NNPOOL_MAX, .rank = 4}, window, 1);
}

void network_spp(network *net, int channels, int size) {
    uint32_t parts[4] = {network_source(net, INPUT, 1, channels, size, size)};
    for (int i = 1; i < 4; i++)
        parts[i] = network_pool(net, parts[0], same_max(1 + (4 * i)));
    net->nodes[network_concat(net, list_of(parts, 4))].is_output = true;
}

/* Half are plain. The rest differ in one way that a cascade must notice. */
static nnpool_desc draw_pool(network *net) {
    rng *random = &net->random;
    nnpool_desc pool = same_max(1 + (2 * between(random, 0, 4)));
    const int axis = between(random, 0, 1);
    /* A device builds a program for each operator and finish, so there only geometry varies. */
    switch (between(random, 0, device ? 8 : 17)) {
    case 0:
        pool.window[axis] = between(random, 1, 8);
        pool.pad_before[axis] = between(random, 0, pool.window[axis] - 1);
        pool.pad_after[axis] = pool.window[axis] - 1 - pool.pad_before[axis];
        break;
    case 1:
        pool.pad_before[axis] = between(random, 0, pool.window[axis] - 1);
        pool.pad_after[axis] = between(random, 0, pool.window[axis] - 1);
        break;
    case 2: pool.stride[axis] = 2; break;
    case 3:
        pool.dilation[axis] = 2;
        pool.pad_before[axis] = pool.pad_after[axis] = pool.window[axis] - 1;
        break;
    case 4:
        pool = (nnpool_desc){.op = NNPOOL_MAX,
                             .window = {4, 6},
                             .stride = {1, 1},
                             .padding = between(random, NNPOOL_PAD_SAME, NNPOOL_PAD_SAME_LOWER)};
        break;
    case 5:
        pool.output_size[0] = between(random, 1, 6);
        pool.output_size[1] = between(random, 1, 6);
        break;
    case 9: pool.op = NNPOOL_MIN; break;
    case 10:
        pool.op = NNPOOL_AVG;
        pool.flags = NNPOOL_ORDERED;
        break;
    case 11: pool.activation = between(random, NNPOOL_RELU, NNPOOL_RELU6); break;
    case 12:
        pool.flags = NNPOOL_HAS_CLAMP;
        pool.clamp_max = 5;
        break;
    case 13:
        if (!reference_is_float(net->dtype))
            pool.output_quant = (nnpool_quant){0.25F, 7};
        break;
    default: break;
    }
    return pool;
}

static bool can_join(const network *net, const nnpool_operand *a, const nnpool_operand *b) {
    for (int i = 0; i < 4; i++) {
        if (i == channel_axis(net) ? b->shape[i] > (net->is_deep ? 400 : 100)
                                   : a->shape[i] != b->shape[i])
            return false;
    }
    return a->quant.scale == b->quant.scale;
}

static uint32_t draw_node(network *net) {
    return (uint32_t)(net->count - 1 - skewed_between(&net->random, 0, net->count - 1));
}

static void draw_concat(network *net) {
    uint32_t sources[MOST_SOURCES] = {draw_node(net)};
    int count = 1;
    for (int tries = between(&net->random, 1, MOST_SOURCES - 1); tries > 0; tries--) {
        sources[count] = draw_node(net);
        count +=
            can_join(net, &net->nodes[sources[0]].operand, &net->nodes[sources[count]].operand);
    }
    network_concat(net, list_of(sources, count));
}

static void draw_parallel_pools(network *net) {
    const uint32_t source = draw_node(net);
    for (int pools = between(&net->random, 1, 4); pools > 0; pools--) {
        const nnpool_desc pool = pool_of(net, &net->nodes[source], draw_pool(net));
        reference_problem problem;
        network_pool(net, source, reference_resolve(&pool, &problem) ? same_max(3) : pool);
    }
}

void network_draw(network *net) {
    rng *random = &net->random;
    const int batch = between(random, 1, 2);
    const int height = between(random, 1, 12);
    const int width = between(random, 1, 12);
    for (int sources = between(random, 1, 3); net->count < sources;) {
        node_kind kind = net->count > 0 && one_in(random, 3) ? CONSTANT : INPUT;
        const int channels =
            net->is_deep ? 64 * between(random, 1, 4) : skewed_between(random, 1, 20);
        network_source(net, kind, batch, channels + one_in(random, 8), height, width);
    }
    for (int nodes = between(random, 4, MOST_NODES - 4); net->count < nodes;) {
        if (one_in(random, 12)) /* Later operations read the same tensors the other way. */
            net->layout = net->layout == NNPOOL_NHWC ? NNPOOL_NCHW : NNPOOL_NHWC;
        if (one_in(random, 2))
            draw_concat(net);
        else
            draw_parallel_pools(net);
    }
    /* Most that nothing reads are outputs, and so are a few others. */
    bool is_read[MOST_NODES] = {false};
    for (int i = net->count - 1; net->nodes[i].source_count > 0; i--) {
        node *made = &net->nodes[i];
        made->is_output = i == net->count - 1 || one_in(random, 8) == is_read[i];
        for (int j = 0; j < made->source_count; j++)
            is_read[made->sources[j]] = true;
    }
}

void network_free(network *net) {
    while (net->count > 0)
        test_free(net->nodes[--net->count].data);
}

static nnpool_operand declared(network *net, const node *tensor) {
    nnpool_operand operand = tensor->operand;
    if (tensor->kind == INPUT && net->open_sizes) {
        for (int i = 0; i < 4; i++)
            operand.shape[i] = NNPOOL_OPEN;
    } else if (tensor->source_count > 0 && (net->open_sizes || one_in(&net->random, 2))) {
        operand = (nnpool_operand){.dtype = net->dtype, .quant = operand.quant};
    }
    return operand;
}

static void add_operation(nnpool_model *model, const network *net, uint32_t index) {
    const node *made = &net->nodes[index];
    const nnpool_operands sources = list_of(made->sources, made->source_count);
    const nnpool_desc desc = without_tensors(made->desc);
    if (made->kind == POOL) {
        OK(nnpool_model_add_pool(model, &desc, sources, LIST(index), &error));
    } else if (made->kind == CONCAT) {
        OK(nnpool_model_add_concat(model, desc.layout, sources, LIST(index), &error));
    } else if (made->kind == CONSTANT) {
        OK(nnpool_model_set_value(model, index, made->data, made->bytes, &error));
    }
}

nnpool_model *network_model(network *net) {
    nnpool_model *model = new_model();
    uint32_t order[MOST_NODES] = {0};
    uint32_t inputs[MOST_NODES];
    uint32_t outputs[MOST_NODES];
    int input_count = 0;
    int output_count = 0;
    const int count = net->count;
    for (int i = 0; i < count; i++) {
        order[i] = add_operand(model, declared(net, &net->nodes[i]));
        assert_int_equal(order[i], i);
        if (net->nodes[i].kind == INPUT)
            inputs[input_count++] = order[i];
        if (net->nodes[i].is_output)
            outputs[output_count++] = order[i];
    }
    shuffle(&net->random, order, count);
    for (int i = 0; i < count; i++)
        add_operation(model, net, order[i]);
    OK(nnpool_model_set_io(model, list_of(inputs, input_count), list_of(outputs, output_count),
                           &error));
    OK(nnpool_model_finish(model, &error));
    return model;
}

nnpool_compiled *network_compile(const network *net, const nnpool_model *model, int32_t threads) {
    const int64_t *shapes[MOST_NODES];
    for (int i = 0, inputs = 0; i < net->count; i++) {
        if (net->nodes[i].kind == INPUT)
            shapes[inputs++] = net->nodes[i].operand.shape;
    }
    return compile(model, threads, net->open_sizes ? shapes : NULL);
}

static bool has_values(const network *net, const node *tensor, const void *data) {
    for (int64_t i = 0; i < elements_of(net, tensor); i++) {
        double expected = reference_load(net->dtype, tensor->data, i);
        double actual = reference_load(net->dtype, data, i);
        if (expected != actual && !(isnan(expected) && isnan(actual)))
            return false;
    }
    return true;
}

int network_run(const network *net, nnpool_execution *execution) {
    nnpool_input inputs[MOST_NODES] = {0};
    nnpool_output outputs[MOST_NODES] = {0};
    int nodes[MOST_NODES];
    uint32_t input_count = 0;
    uint32_t output_count = 0;
    for (int i = 0; i < net->count; i++) {
        const node *tensor = &net->nodes[i];
        if (tensor->kind == INPUT)
            inputs[input_count++] = (nnpool_input){tensor->data, tensor->bytes};
        if (tensor->is_output) {
            nodes[output_count] = i;
            outputs[output_count++] = (nnpool_output){test_malloc(tensor->bytes), tensor->bytes};
        }
    }
    nnpool_graph_error why;
    int wrong = NONE;
    if (nnpool_execution_run(execution, inputs, input_count, outputs, output_count, &why)) {
        print_error("%s\n", why.message);
        wrong = net->count - 1;
    }
    for (uint32_t i = 0; i < output_count; i++) {
        if (wrong == NONE && !has_values(net, &net->nodes[nodes[i]], outputs[i].data))
            wrong = nodes[i];
        test_free(outputs[i].data);
    }
    return wrong;
}

size_t assert_network_right(network *net, int32_t threads) {
    nnpool_model *model = network_model(net);
    nnpool_compiled *compiled = network_compile(net, model, threads);
    for (int i = 0; i < net->count; i++) {
        nnpool_operand operand = {.struct_size = sizeof operand};
        OK(nnpool_compiled_operand(compiled, (uint32_t)i, &operand, &error));
        assert_memory_equal(&operand, &net->nodes[i].operand, sizeof operand);
    }
    nnpool_execution *execution = new_execution(compiled);
    for (int run = 0; run < 2; run++) {
        int wrong = network_run(net, execution);
        if (wrong != NONE) {
            static char text[1 << 14];
            nnpool_model_dump(model, text, sizeof text);
            print_error("%s", text);
            fail_msg("operand %d is wrong in run %d", wrong, run);
        }
    }
    size_t arena_bytes = nnpool_compiled_arena_bytes(compiled);
    nnpool_execution_destroy(execution);
    nnpool_compiled_destroy(compiled);
    nnpool_model_destroy(model);
    return arena_bytes;
}

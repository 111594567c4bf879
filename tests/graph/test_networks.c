/* Whole graphs against their operations run one by one, on either device. */
#include "network.h"

#include <pthread.h>

static network net;

static void random_graphs(void **state) {
    (void)state;
    static const int32_t dtypes[] = {NNPOOL_U8, NNPOOL_S8, NNPOOL_F32, NNPOOL_S16};
    for (uint32_t seed = 0; seed < (device ? 40 : 600); seed++) {
        net =
            (network){.random = {seed}, .layout = (int32_t)(seed % 2), .open_sizes = seed % 3 == 0};
        net.dtype = device ? NNPOOL_U8 : PICK(&net.random, dtypes);
        network_draw(&net);
        assert_network_right(&net, 1);
        network_free(&net);
    }
}

static void random_deep_graphs_on_threads(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < (device ? 2 : 60); seed++) {
        net =
            (network){.random = {seed}, .dtype = device ? NNPOOL_U8 : NNPOOL_F32, .is_deep = true};
        network_draw(&net);
        assert_network_right(&net, 1 + (int32_t)(seed % 3));
        network_free(&net);
    }
}

static void spp_needs_no_arena_for_its_slices(void **state) {
    (void)state;
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        net = (network){.dtype = device ? NNPOOL_U8 : NNPOOL_F32, .layout = layout};
        network_spp(&net, 256, 20);
        size_t arena_bytes = assert_network_right(&net, 3);
        if (!device)
            assert_int_equal(arena_bytes, 0);
        network_free(&net);
    }
}

/* The smaller pool never reads the last input that the larger one needs. */
static void a_cropped_pool_feeds_no_cascade(void **state) {
    (void)state;
    net = (network){.dtype = NNPOOL_U8};
    const uint32_t input = network_source(&net, INPUT, 1, 16, 8, 8);
    for (int32_t window = 3; window <= 5; window += 2) {
        nnpool_desc pool = same_max(window);
        pool.output_size[0] = pool.output_size[1] = 3;
        net.nodes[network_pool(&net, input, pool)].is_output = true;
    }
    assert_network_right(&net, 1);
    network_free(&net);
}

static void a_chain_reuses_its_arena(void **state) {
    (void)state;
    net = (network){.dtype = NNPOOL_U8};
    uint32_t last = network_source(&net, INPUT, 1, 16, 64, 64);
    while (net.count < 20)
        last = network_pool(&net, last, same_max(3));
    net.nodes[last].is_output = true;
    /* Two are alive at once. A device holds the input and the output too. */
    const size_t bytes = net.nodes[0].bytes;
    assert_in_range(assert_network_right(&net, 1), bytes, (device ? 4 : 2) * bytes);
    network_free(&net);
}

static void one_open_model_serves_many_sizes(void **state) {
    (void)state;
    nnpool_model *model = NULL;
    for (int size = 1; size < 30; size += 7) {
        net = (network){.dtype = NNPOOL_U8, .open_sizes = true};
        network_spp(&net, 3 + size, size);
        model = model ? model : network_model(&net);
        nnpool_compiled *compiled = network_compile(&net, model, 1);
        nnpool_execution *execution = new_execution(compiled);
        assert_int_equal(network_run(&net, execution), NONE);
        nnpool_execution_destroy(execution);
        nnpool_compiled_destroy(compiled);
        network_free(&net);
    }
    nnpool_model_destroy(model);
}

static void an_empty_batch_runs(void **state) {
    (void)state;
    net = (network){.dtype = NNPOOL_U8};
    const uint32_t input = network_source(&net, INPUT, 0, 4, 6, 6);
    const uint32_t joined =
        network_concat(&net, LIST(input, network_pool(&net, input, same_max(3))));
    net.nodes[network_pool(&net, joined, same_max(3))].is_output = true;
    assert_network_right(&net, 1);
    network_free(&net);
}

static nnpool_status run_once(const nnpool_model *model, const nnpool_input *inputs, uint32_t count,
                              nnpool_output output) {
    nnpool_compiled *compiled = compile(model, 1, NULL);
    nnpool_execution *execution = new_execution(compiled);
    nnpool_status status = nnpool_execution_run(execution, inputs, count, &output, 1, &error);
    nnpool_execution_destroy(execution);
    nnpool_compiled_destroy(compiled);
    return status;
}

/* Indices count as if dense, though the max reads a slice and the unpool writes one. */
static void indices_pass_between_slices(void **state) {
    (void)state;
    enum { SOURCE, COPY, LARGEST, WHERE, RESTORED, JOINED };
    nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 1, 2, 4), 1, 1);
    nnpool_model *model = new_model();
    add_operand(model, input_of(&desc));
    for (int i = COPY; i <= JOINED; i++)
        add_result(model, i == WHERE ? NNPOOL_OPERAND_S64 : NNPOOL_U8);
    OK(nnpool_model_add_pool(model, &desc, LIST(SOURCE), LIST(COPY), &error));
    desc = without_tensors(with_window(desc, 2, 2));
    desc.flags = NNPOOL_INDICES;
    OK(nnpool_model_add_pool(model, &desc, LIST(COPY), LIST(LARGEST, WHERE), &error));
    desc.op = NNPOOL_UNPOOL;
    desc.flags = 0;
    OK(nnpool_model_add_pool(model, &desc, LIST(LARGEST, WHERE), LIST(RESTORED), &error));
    OK(nnpool_model_add_concat(model, NNPOOL_NHWC, LIST(COPY, RESTORED), LIST(JOINED), &error));
    OK(nnpool_model_set_io(model, LIST(SOURCE), LIST(JOINED), &error));
    OK(nnpool_model_finish(model, &error));
    const uint8_t source[] = {1, 2, 9, 4, 5, 6, 7, 8};
    const uint8_t expected[] = {1, 0, 2, 0, 9, 9, 4, 0, 5, 0, 6, 6, 7, 0, 8, 0};
    uint8_t joined[sizeof expected] = {0};
    OK(run_once(model, &(nnpool_input){source, sizeof source}, 1,
                (nnpool_output){joined, sizeof joined}));
    assert_memory_equal(joined, expected, sizeof expected);
    nnpool_model_destroy(model);
}

static void unpool_refuses_a_bad_index(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 1, 1, 1), 2, 2);
    desc.op = NNPOOL_UNPOOL;
    nnpool_model *model = new_model();
    nnpool_operand operand = input_of(&desc);
    add_operand(model, operand);
    operand.dtype = NNPOOL_OPERAND_S64;
    add_operand(model, operand);
    add_result(model, NNPOOL_U8);
    OK(nnpool_model_add_pool(model, &desc, LIST(0, 1), LIST(2), &error));
    OK(nnpool_model_set_io(model, LIST(0, 1), LIST(2), &error));
    OK(nnpool_model_finish(model, &error));
    uint8_t output[4];
    const int64_t index = sizeof output;
    const nnpool_input inputs[] = {{"", 1}, {&index, sizeof index}};
    assert_int_equal(run_once(model, inputs, 2, (nnpool_output){output, sizeof output}),
                     NNPOOL_INVALID);
    assert_int_equal(error.operation, 0);
    assert_int_equal(error.operand, 1);
    nnpool_model_destroy(model);
}

typedef struct worker {
    pthread_t thread;
    network net;
    const nnpool_compiled *compiled;
    int right_runs;
} worker;

enum { RUNS = 20 };

static void *run_repeatedly(void *argument) {
    worker *self = argument;
    nnpool_execution *execution = NULL;
    if (nnpool_execution_create(&execution, self->compiled, NULL) != NNPOOL_OK)
        return NULL;
    for (int run = 0; run < RUNS; run++)
        self->right_runs += network_run(&self->net, execution) == NONE;
    nnpool_execution_destroy(execution);
    return NULL;
}

/* Each has its own data, so that a shared arena would show. */
static void threads_share_a_compiled_model(void **state) {
    (void)state;
    static worker workers[4];
    for (int i = 0; i < COUNT_OF(workers); i++) {
        network *own = &workers[i].net;
        *own = (network){.random = {(uint32_t)i}, .dtype = NNPOOL_U8};
        network_spp(own, 32, 24);
        own->nodes[4].is_output = false;
        own->nodes[network_pool(own, 4, same_max(3))].is_output = true;
    }
    nnpool_model *model = network_model(&workers[0].net);
    nnpool_compiled *compiled = compile(model, 1, NULL);
    for (int i = 0; i < COUNT_OF(workers); i++) {
        workers[i].compiled = compiled;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, run_repeatedly, &workers[i]), 0);
    }
    for (int i = 0; i < COUNT_OF(workers); i++) {
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
        assert_int_equal(workers[i].right_runs, RUNS);
        network_free(&workers[i].net);
    }
    nnpool_compiled_destroy(compiled);
    nnpool_model_destroy(model);
}

static int run_all(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs),
        cmocka_unit_test(random_deep_graphs_on_threads),
        cmocka_unit_test(spp_needs_no_arena_for_its_slices),
        cmocka_unit_test(a_cropped_pool_feeds_no_cascade),
        cmocka_unit_test(a_chain_reuses_its_arena),
        cmocka_unit_test(one_open_model_serves_many_sizes),
        cmocka_unit_test(an_empty_batch_runs),
        cmocka_unit_test(threads_share_a_compiled_model),
    };
    const struct CMUnitTest unpools[] = {
        cmocka_unit_test(indices_pass_between_slices),
        cmocka_unit_test(unpool_refuses_a_bad_index),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures + (device ? 0 : cmocka_run_group_tests(unpools, NULL, NULL));
}

int main(int argc, char **argv) { return run_on_chosen_device(argc, argv, run_all); }

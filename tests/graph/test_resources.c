/* Heap and stack. */
#include "network.h"
#include "shortage.h"

#include <pthread.h>

static network net;

static void build_and_run(void *random) {
    net.random = *(const rng *)random;
    assert_network_right(&net, 1);
}

/* The call that meets the failure reports it, and works when it is made again. */
static void each_allocation_fails_in_turn(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < (device ? 1 : 4); seed++) {
        net = (network){.random = {seed}, .dtype = NNPOOL_U8, .open_sizes = seed % 2};
        if (seed == 0)
            network_spp(&net, 8, 6);
        else
            network_draw(&net);
        assert_network_right(&net, 1); /* A device keeps the programs that this builds. */
        rng random = net.random;
        assert_true(fail_each_allocation(build_and_run, &random) > 5);
        network_free(&net);
    }
}

static void running_allocates_nothing(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < (device ? 2 : 20); seed++) {
        net = (network){.random = {seed}, .dtype = NNPOOL_U8, .layout = (int32_t)(seed % 2)};
        if (seed < 2)
            network_spp(&net, 256, 20);
        else
            network_draw(&net);
        nnpool_model *model = network_model(&net);
        nnpool_compiled *compiled = compile(model, 2, NULL);
        nnpool_execution *execution = new_execution(compiled);
        allocations_asked = 0;
        assert_int_equal(network_run(&net, execution), NONE);
        assert_int_equal(allocations_asked, 0);
        nnpool_execution_destroy(execution);
        nnpool_compiled_destroy(compiled);
        nnpool_model_destroy(model);
        network_free(&net);
    }
}

enum { LINKS = 10000, SMALL_STACK = 192 << 10 };

static const uint8_t chain_input[4] = {9, 0, 4, 0};
static uint8_t chain_output[4];

static void *finish_and_run(void *model) {
    const nnpool_compile_options options = {.struct_size = sizeof options, .threads = 1};
    const nnpool_input input = {chain_input, sizeof chain_input};
    const nnpool_output output = {chain_output, sizeof chain_output};
    nnpool_compiled *compiled = NULL;
    nnpool_execution *execution = NULL;
    const bool failed = nnpool_model_finish(model, &error) ||
                        nnpool_compile(&compiled, model, &options, &error) ||
                        nnpool_execution_create(&execution, compiled, &error) ||
                        nnpool_execution_run(execution, &input, 1, &output, 1, &error);
    nnpool_execution_destroy(execution);
    nnpool_compiled_destroy(compiled);
    return failed ? error.message : NULL;
}

/* Of pools and then of nested concatenations, with the last operation added first. */
static void a_long_chain_needs_little_stack(void **state) {
    (void)state;
    const nnpool_desc first = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 2, 1, 2), 3, 1);
    nnpool_model *model = new_model();
    add_operand(model, input_of(&first));
    for (uint32_t link = 2 * LINKS; link > 0; link--) {
        add_result(model, NNPOOL_U8);
        if (link > LINKS) {
            OK(nnpool_model_add_concat(model, NNPOOL_NHWC, LIST(link - 1), LIST(link), &error));
        } else {
            OK(nnpool_model_add_pool(model, &first, LIST(link - 1), LIST(link), &error));
        }
    }
    OK(nnpool_model_set_io(model, LIST(0), LIST(2 * LINKS), &error));
    pthread_attr_t attributes;
    pthread_t thread;
    void *message = NULL;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, SMALL_STACK), 0);
    assert_int_equal(pthread_create(&thread, &attributes, finish_and_run, model), 0);
    assert_int_equal(pthread_join(thread, &message), 0);
    pthread_attr_destroy(&attributes);
    if (message)
        fail_msg("%s", (const char *)message);
    assert_memory_equal(chain_output, ((uint8_t[]){9, 0, 9, 0}), sizeof chain_output);
    nnpool_model_destroy(model);
}

static int run_all(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails_in_turn),
        cmocka_unit_test(running_allocates_nothing),
        cmocka_unit_test(a_long_chain_needs_little_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

int main(int argc, char **argv) { return run_on_chosen_device(argc, argv, run_all); }

/* Input at and past the limits, under caps on memory and CPU time. Nothing is timed: a loop over
 * the padding or over a huge axis would take hours, and the cap ends it. */
#include "support.h"

#include <math.h>
#include <nnpool/graph.h>
#include <string.h>
#include <sys/resource.h>

enum { CPU_SECONDS = 300, MEMORY_BYTES = 1 << 29 };

/* ---- Windows that are nearly all padding ---- */

static void assert_right_if_valid(const nnpool_desc *desc) {
    reference_problem problem;
    if (reference_resolve(desc, &problem))
        return;
    job work = job_new(desc);
    assert_kernels_right(&work, desc);
    job_free(&work);
}

/* Every divisor rule gets as many taps as it allows. */
static void assert_padding_is_free(nnpool_desc desc) {
    desc.padding = NNPOOL_PAD_SAME;
    desc.stride[0] = desc.stride[1] = 1;
    for (int32_t dilation = 1; dilation <= 2; dilation++)
        for (int32_t rule = NNPOOL_DIVIDE_INSIDE; rule <= NNPOOL_DIVIDE_WINDOW; rule++) {
            desc.divisor_rule = rule;
            desc.dilation[0] = desc.dilation[1] = dilation;
            desc.window[0] = desc.window[1] = rule ? 1 << 23 : INT32_MAX;
            if (!rule || desc.op == NNPOOL_AVG || desc.op == NNPOOL_RMS)
                assert_right_if_valid(&desc);
        }
}

static void taps_in_the_padding_cost_nothing(void **state) {
    (void)state;
    if (SIZE_MAX <= UINT32_MAX)
        skip();
    const struct {
        int32_t op;
        uint32_t flags;
        double p;
    } operators[] = {{NNPOOL_MAX, 0, 0}, {NNPOOL_MAX, NNPOOL_INDICES, 0},
                     {NNPOOL_MIN, 0, 0}, {NNPOOL_MIN, NNPOOL_INDICES, 0},
                     {NNPOOL_AVG, 0, 0}, {NNPOOL_AVG, NNPOOL_ORDERED, 0},
                     {NNPOOL_RMS, 0, 0}, {NNPOOL_LP, 0, 3}};
    for (int i = 0; i < COUNT_OF(operators); i++)
        for (int32_t dtype = NNPOOL_F32; dtype <= LAST_DTYPE; dtype++) {
            const bool has_dialects =
                reference_is_quantised(dtype) && operators[i].op == NNPOOL_AVG;
            for (int32_t dialect = 0; dialect <= (has_dialects ? last_dialect() : 0); dialect++)
                for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
                    nnpool_desc desc = image(dtype, layout, 33, 2, 3);
                    desc.op = operators[i].op;
                    desc.flags = operators[i].flags;
                    desc.p = operators[i].p;
                    desc.dialect = dialect;
                    assert_padding_is_free(desc);
                }
        }
}

static void an_unpool_never_walks_its_window(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NHWC, 3, 4, 4), INT32_MAX, 2);
    desc.op = NNPOOL_UNPOOL;
    job work = job_new(&desc);
    assert_kernels_right(&work, &desc);
    job_free(&work);
}

/* ---- Windows that straddle the input ---- */

static nnpool_desc dilated_line(int64_t size, int32_t dilation, int32_t stride, int32_t before,
                                int32_t outputs) {
    nnpool_desc desc = tensor(NNPOOL_U8, NNPOOL_NWC, 1, 1, &size);
    desc.window[0] = 1 + (before / dilation) + 1;
    desc.dilation[0] = dilation;
    desc.stride[0] = stride;
    desc.pad_before[0] = before;
    desc.output_size[0] = outputs;
    return desc;
}

static bool is_accepted(const nnpool_desc *desc) {
    int64_t shape[NNPOOL_MAX_RANK];
    return nnpool_output_shape(desc, shape, NULL) == NNPOOL_OK;
}

static void only_a_window_that_misses_is_refused(void **state) {
    (void)state;
    rng random = {1};
    int accepted = 0;
    for (int i = 0; i < 20000; i++) {
        const int32_t size = between(&random, 1, 60);
        const int32_t dilation = size + skewed_between(&random, 1, 40);
        const int32_t stride = between(&random, 1, 150);
        const int32_t before = between(&random, 0, 3000);
        const int32_t outputs = skewed_between(&random, 1, 1 + (before / stride));
        const nnpool_desc desc = dilated_line(size, dilation, stride, before, outputs);
        reference_problem problem;
        assert_int_equal(is_accepted(&desc), !reference_resolve(&desc, &problem));
        accepted += is_accepted(&desc);
    }
    assert_in_range(accepted, 2000, 18000);
}

/* Window number `size` is the first that misses. */
static void a_billion_windows_are_checked_at_once(void **state) {
    (void)state;
    for (int32_t size = (1 << 30) - 5000; size < (1 << 30) - 1000; size++) {
        nnpool_desc desc = dilated_line(size, size + 1, 1, size + 1, size);
        desc.window[0] = 2;
        assert_true(is_accepted(&desc) || SIZE_MAX <= UINT32_MAX);
        desc.output_size[0]++;
        assert_false(is_accepted(&desc));
    }
}

/* ---- Graphs ---- */

static nnpool_graph_error error;

static void assert_refused(nnpool_status status, const char *phrase) {
    assert_int_equal(status, NNPOOL_INVALID);
    if (!strstr(error.message, phrase))
        fail_msg("\"%s\" lacks \"%s\"", error.message, phrase);
}

static nnpool_model *new_model(void) {
    nnpool_model *model = NULL;
    assert_int_equal(nnpool_model_create(&model, &error), NNPOOL_OK);
    return model;
}

static nnpool_operands just(const uint32_t *index) { return (nnpool_operands){1, index}; }

static void the_largest_model_compiles_and_grows_no_more(void **state) {
    (void)state;
    const nnpool_desc pool = {.struct_size = sizeof pool, .op = NNPOOL_MAX, .window = {1}};
    const nnpool_operand line = {
        .struct_size = sizeof line, .dtype = NNPOOL_U8, .rank = 3, .shape = {1, 1, 1}};
    nnpool_model *model = new_model();
    for (int i = 0; i < 1 << 20; i++)
        assert_int_equal(nnpool_model_add_operand(model, &line, NULL, &error), NNPOOL_OK);
    assert_refused(nnpool_model_add_operand(model, &line, NULL, &error), "1048576 operands");
    const uint32_t first = 0;
    uint32_t last = 0;
    for (uint32_t from = 0; from < 1 << 16; from++) {
        last = from + 1;
        assert_int_equal(nnpool_model_add_pool(model, &pool, just(&from), just(&last), &error),
                         NNPOOL_OK);
    }
    assert_refused(nnpool_model_add_pool(model, &pool, just(&first), just(&last), &error),
                   "65536 operations");
    assert_int_equal(nnpool_model_set_io(model, just(&first), just(&last), &error), NNPOOL_OK);
    assert_int_equal(nnpool_model_finish(model, &error), NNPOOL_OK);
    nnpool_compiled *compiled = NULL;
    assert_int_equal(nnpool_compile(&compiled, model, NULL, &error), NNPOOL_OK);
    nnpool_compiled_destroy(compiled);
    nnpool_model_destroy(model);
}

static void long_lists_are_refused_unread(void **state) {
    (void)state;
    static const uint32_t zeros[1 << 16];
    const nnpool_operands one = just(zeros);
    nnpool_model *model = new_model();
    nnpool_operands list = {1 << 16, zeros};
    assert_int_equal(nnpool_model_add_concat(model, NNPOOL_NHWC, list, one, &error), NNPOOL_OK);
    list.count++;
    assert_refused(nnpool_model_add_concat(model, NNPOOL_NHWC, list, one, &error), "65536");
    list.count = UINT32_MAX;
    assert_refused(nnpool_model_replace_outputs(model, 0, list, &error), "65536");
    list.count = 1 << 12;
    assert_int_equal(nnpool_model_set_io(model, list, list, &error), NNPOOL_OK);
    list.count++;
    assert_refused(nnpool_model_set_io(model, list, one, &error), "4096");
    assert_refused(nnpool_model_set_io(model, one, list, &error), "4096");
    nnpool_model_destroy(model);
}

/* One pool of an input whose length is set when it is compiled. */
static nnpool_model *open_model(const nnpool_desc *pool, nnpool_status *finished) {
    const nnpool_operand line = {
        .struct_size = sizeof line, .dtype = NNPOOL_U8, .rank = 3, .shape = {1, NNPOOL_OPEN, 1}};
    const uint32_t operands[] = {0, 1};
    nnpool_model *model = new_model();
    for (int i = 0; i < COUNT_OF(operands); i++)
        assert_int_equal(nnpool_model_add_operand(model, &line, NULL, &error), NNPOOL_OK);
    const nnpool_operands input = just(&operands[0]);
    const nnpool_operands output = just(&operands[1]);
    assert_int_equal(nnpool_model_add_pool(model, pool, input, output, &error), NNPOOL_OK);
    assert_int_equal(nnpool_model_set_io(model, input, output, &error), NNPOOL_OK);
    *finished = nnpool_model_finish(model, &error);
    return model;
}

static void a_model_of_huge_tensors_needs_no_memory_to_compile(void **state) {
    (void)state;
    const nnpool_desc pool = {.struct_size = sizeof pool, .op = NNPOOL_MAX, .window = {2}};
    nnpool_status status = NNPOOL_OK;
    nnpool_model *model = open_model(&pool, &status);
    assert_int_equal(status, NNPOOL_OK);
    int64_t shape[] = {1, SIZE_MAX > UINT32_MAX ? INT64_C(1) << 46 : PTRDIFF_MAX / 2, 1};
    const int64_t *const shapes[] = {shape};
    const nnpool_compile_options options = {.struct_size = sizeof options, .input_shapes = shapes};
    nnpool_compiled *compiled = NULL;
    assert_int_equal(nnpool_compile(&compiled, model, &options, &error), NNPOOL_OK);
    nnpool_compiled_destroy(compiled);
    shape[1]++;
    assert_refused(nnpool_compile(&compiled, model, &options, &error), "overflows");
    shape[1] = INT64_MAX;
    assert_refused(nnpool_compile(&compiled, model, &options, &error), "overflows");
    nnpool_model_destroy(model);
}

static void assert_pool_refused(nnpool_desc pool, const char *phrase) {
    nnpool_status status = NNPOOL_OK;
    nnpool_model_destroy(open_model(&pool, &status));
    assert_refused(status, phrase);
}

static void a_model_refuses_bad_quantisation_by_name(void **state) {
    (void)state;
    const nnpool_quant bad[] = {{0, 1}, {-1, 0}, {NAN, 0}, {INFINITY, 0}, {1, 256}, {1, -1}};
    const nnpool_quant good = {1, 0};
    nnpool_desc pool = {.struct_size = sizeof pool, .op = NNPOOL_AVG, .window = {2}};
    nnpool_model *model = new_model();
    for (int i = 0; i < COUNT_OF(bad); i++) {
        const nnpool_operand operand = {
            .struct_size = sizeof operand, .dtype = NNPOOL_U8, .quant = bad[i]};
        assert_refused(nnpool_model_add_operand(model, &operand, NULL, &error),
                       bad[i].scale == 1 ? "quant.zero_point" : "quant.scale");
        assert_pool_refused(quantised(pool, bad[i], good), "input_quant");
        assert_pool_refused(quantised(pool, good, bad[i]), "output_quant");
    }
    nnpool_model_destroy(model);
    pool.flags = NNPOOL_HAS_CLAMP;
    pool.clamp_min = 1;
    assert_pool_refused(pool, "clamp_min");
}

/* A sanitizer has reserved terabytes of addresses, and so cannot take a cap on them. */
static bool is_sanitized(void) {
#if defined(__has_feature)
    return __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    return true;
#else
    return false;
#endif
}

static int set_caps(void **state) {
    (void)state;
    if (!is_sanitized() && setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_BYTES, MEMORY_BYTES}) != 0)
        return -1;
    return setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(taps_in_the_padding_cost_nothing),
        cmocka_unit_test(an_unpool_never_walks_its_window),
        cmocka_unit_test(only_a_window_that_misses_is_refused),
        cmocka_unit_test(a_billion_windows_are_checked_at_once),
        cmocka_unit_test(the_largest_model_compiles_and_grows_no_more),
        cmocka_unit_test(long_lists_are_refused_unread),
        cmocka_unit_test(a_model_of_huge_tensors_needs_no_memory_to_compile),
        cmocka_unit_test(a_model_refuses_bad_quantisation_by_name),
    };
    return cmocka_run_group_tests(tests, set_caps, NULL);
}

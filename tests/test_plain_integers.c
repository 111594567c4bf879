/* s32, s64 and bool, in what the reference's doubles or the runner's sizes cannot reach. */
#include "support.h"

#include <math.h>
#include <string.h>

enum { ROW = 70, WINDOW = 9, OUTPUTS = ROW - WINDOW + 1 };

static void run_on_every_kernel(const nnpool_desc *desc, job *work, const void *expected,
                                const int64_t *expected_indices) {
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(desc, &kernel, &plan);) {
        job_run(work, &plan);
        assert_memory_equal(work->buffers.output, expected, work->buffers.output_bytes);
        if (desc->flags & NNPOOL_INDICES)
            assert_memory_equal(work->buffers.indices, expected_indices,
                                work->buffers.indices_bytes);
    }
}

static void assert_neighbours_told_apart(int32_t op, uint32_t flags, int64_t lowest) {
    nnpool_desc desc = tensor(NNPOOL_S64, NNPOOL_NWC, 1, 1, (const int64_t[]){ROW});
    desc.op = op;
    desc.flags = flags;
    desc.window[0] = WINDOW;
    desc.stride[0] = 1;
    job work = job_new(&desc);
    int64_t *input = work.input;
    rng random = {1};
    for (int i = 0; i < ROW; i++)
        input[i] = lowest + between(&random, 0, 7);

    int64_t expected[OUTPUTS];
    int64_t indices[OUTPUTS];
    for (int output = 0; output < OUTPUTS; output++) {
        int best = output;
        for (int i = output; i < output + WINDOW; i++)
            if (op == NNPOOL_MAX ? input[i] > input[best] : input[i] < input[best])
                best = i;
        expected[output] = input[best];
        indices[output] = best;
    }
    run_on_every_kernel(&desc, &work, expected, indices);
    job_free(&work);
}

static void s64_keeps_the_bits_that_a_double_loses(void **state) {
    (void)state;
    const int64_t starts[] = {INT64_MIN, -(INT64_C(1) << 60), INT32_MAX - 3, INT64_MAX - 7};
    for (int i = 0; i < COUNT_OF(starts); i++)
        for (int32_t op = NNPOOL_MAX; op <= NNPOOL_MIN; op++) {
            assert_neighbours_told_apart(op, 0, starts[i]);
            assert_neighbours_told_apart(op, NNPOOL_INDICES, starts[i]);
        }
}

/* Of `taps` values, `ones` are `base` + 1 and the others `base`. */
static void assert_mean(int64_t taps, int32_t base, int64_t ones, int32_t expected) {
    nnpool_desc desc = tensor(NNPOOL_S32, NNPOOL_NWC, 1, 1, &taps);
    desc.op = NNPOOL_AVG;
    desc.flags = NNPOOL_GLOBAL;
    job work = job_new(&desc);
    for (int64_t i = 0; i < taps; i++)
        ((int32_t *)work.input)[i] = base + (i < ones);
    run_on_every_kernel(&desc, &work, &expected, NULL);
    job_free(&work);
}

/* On both sides of the count at which vectors stop dividing, and beyond a double's exact sums. */
static void s32_means_round_exactly_beside_a_tie(void **state) {
    (void)state;
    const int64_t halves[] = {1, 3, (1 << 19) - 1, 1 << 19, (1 << 21) + 1};
    const int32_t bases[] = {INT32_MAX - 2, INT32_MIN};
    for (int i = 0; i < COUNT_OF(halves); i++)
        for (int j = 0; j < COUNT_OF(bases); j++) {
            const int64_t half = halves[i];
            const int32_t base = bases[j];
            assert_mean(2 * half, base, half, base % 2 ? base + 1 : base);
            assert_mean((2 * half) + 1, base, half + (base % 2 == 0), base + (base % 2 == 0));
        }
}

static void assert_refused(nnpool_desc desc, const char *field, const char *advice) {
    nnpool_plan plan;
    nnpool_error error;
    assert_int_not_equal(nnpool_plan_init(&plan, &desc, NULL, &error), NNPOOL_OK);
    assert_string_equal(error.field, field);
    assert_non_null(strstr(error.reason, advice));
}

static nnpool_desc small(int32_t dtype, int32_t op) {
    nnpool_desc desc = with_window(image(dtype, NNPOOL_NHWC, 1, 4, 4), 2, 2);
    desc.op = op;
    return desc;
}

static void refusals_say_what_to_do(void **state) {
    (void)state;
    const nnpool_quant unit = {1, 0};
    assert_refused(small(NNPOOL_S64, NNPOOL_AVG), "op", "convert it to f64");
    assert_refused(small(NNPOOL_BOOL, NNPOOL_AVG), "op", "convert it to f32");
    assert_refused(small(NNPOOL_S32, NNPOOL_RMS), "op", "convert to f32");
    for (int32_t dtype = NNPOOL_S32; dtype <= NNPOOL_BOOL; dtype++)
        assert_refused(quantised(small(dtype, NNPOOL_MAX), unit, unit), "input_quant", "16-bit");

    nnpool_desc desc = small(NNPOOL_S32, NNPOOL_AVG);
    desc.dialect = NNPOOL_DIALECT_TFLITE;
    assert_refused(desc, "dialect", "default");
    desc = small(NNPOOL_BOOL, NNPOOL_MAX);
    desc.activation = NNPOOL_RELU;
    assert_refused(desc, "activation", "bool");
    desc = small(NNPOOL_S64, NNPOOL_MAX);
    desc.flags = NNPOOL_HAS_CLAMP;
    desc.clamp_min = 0x1p53;
    desc.clamp_max = INFINITY;
    assert_refused(desc, "clamp_min", "2^53");
    desc.clamp_min = INFINITY;
    assert_refused(desc, "clamp_min", "no value");
}

static void an_s32_sum_that_could_overflow_is_refused(void **state) {
    (void)state;
    nnpool_desc desc = image(NNPOOL_S32, NNPOOL_NCHW, 1, INT64_C(1) << 16, INT64_C(1) << 15);
    desc.op = NNPOOL_AVG;
    desc.flags = NNPOOL_GLOBAL | NNPOOL_HAS_INPUT_STRIDES;
    desc.input_strides[3] = 1; /* One row, broadcast. */
    if (SIZE_MAX <= UINT32_MAX)
        skip();
    plan_for(&desc, NULL);
    desc.shape[2]++;
    assert_refused(desc, "window", "2^31");
}

static void long_windows_do_not_go_tap_by_tap(void **state) {
    (void)state;
    for (int32_t dtype = NNPOOL_S32; dtype <= NNPOOL_BOOL; dtype++)
        for (int32_t op = NNPOOL_MAX; op <= average_or_min(dtype); op++) {
            nnpool_desc desc = with_window(image(dtype, NNPOOL_NHWC, 1, 500, 500), 101, 1);
            desc.op = op;
            const nnpool_plan plan = plan_for(&desc, NULL);
            assert_non_null(strstr(nnpool_plan_kernel(&plan), "general"));
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(s64_keeps_the_bits_that_a_double_loses),
        cmocka_unit_test(s32_means_round_exactly_beside_a_tie),
        cmocka_unit_test(refusals_say_what_to_do),
        cmocka_unit_test(an_s32_sum_that_could_overflow_is_refused),
        cmocka_unit_test(long_windows_do_not_go_tap_by_tap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Dense tensors of more than 2^31 elements. Every output is checked, against a small problem: the
 * input's rows repeat with a prime period, so an offset that wraps lands on other values. */
#include "support.h"

#include <string.h>
#include <sys/mman.h>

enum { CHANNELS = 33, HEIGHT = 8200, WIDTH = 8200, PERIOD = 13, SHORT = 3 * PERIOD };
_Static_assert((int64_t)CHANNELS *HEIGHT *WIDTH > INT32_MAX, "the tensors are large enough");

/* A tensor as planes of rows. Channels-last has one plane. */
typedef struct rows {
    int64_t planes, count;
    size_t bytes;
} rows;

static rows rows_of(int32_t layout, const int64_t *shape) {
    if (layout == NNPOOL_NCHW)
        return (rows){shape[1], shape[2], (size_t)shape[3]};
    return (rows){1, shape[1], (size_t)(shape[2] * shape[3])};
}

static char *row_at(const void *tensor, rows r, int64_t plane, int64_t y) {
    return (char *)tensor + ((size_t)((plane * r.count) + y) * r.bytes);
}

/* Makes the first PERIOD rows of each plane of `from` repeat through `to`, which may be `from`. */
static void repeat_rows(void *to, rows t, const void *from, rows f) {
    for (int64_t plane = 0; plane < t.planes; plane++)
        for (int64_t y = 0; y < t.count; y++)
            memmove(row_at(to, t, plane, y), row_at(from, f, plane, y % PERIOD), t.bytes);
}

static void *pool_on_threads(const nnpool_desc *desc, const void *input,
                             const nnpool_geometry *geometry) {
    const nnpool_plan plan = plan_for(desc, NULL);
    const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                    .input = input,
                                    .input_bytes = (size_t)geometry->input_bytes,
                                    .output = map_sparse((size_t)geometry->output_bytes),
                                    .output_bytes = (size_t)geometry->output_bytes};
    assert_int_equal(nnpool_run_threads(&plan, &buffers, 0, NULL), NNPOOL_OK);
    print_message("%s: %llu elements to %llu\n", nnpool_plan_kernel(&plan),
                  (unsigned long long)geometry->input_bytes,
                  (unsigned long long)geometry->output_bytes);
    return buffers.output;
}

static nnpool_desc sliding(int32_t layout, int64_t height, int32_t op, int32_t window,
                           int32_t stride) {
    nnpool_desc desc = image(NNPOOL_U8, layout, CHANNELS, height, WIDTH);
    desc.op = op;
    desc.window[0] = desc.window[1] = window;
    desc.stride[0] = desc.stride[1] = stride;
    return desc;
}

static void assert_windows_right(int32_t layout, int32_t op, int32_t window, int32_t stride) {
    const nnpool_desc small = sliding(layout, SHORT, op, window, stride);
    job expected = job_new(&small);
    const rows short_input = rows_of(layout, small.shape);
    repeat_rows(expected.input, short_input, expected.input, short_input);
    reference_pool(&expected.problem, expected.input, expected.buffers.output);

    const nnpool_desc desc = sliding(layout, HEIGHT, op, window, stride);
    nnpool_geometry geometry = {.struct_size = sizeof geometry};
    assert_int_equal(nnpool_resolve(&desc, &geometry, NULL), NNPOOL_OK);
    void *input = map_sparse((size_t)geometry.input_bytes);
    repeat_rows(input, rows_of(layout, desc.shape), expected.input, short_input);
    void *output = pool_on_threads(&desc, input, &geometry);

    const rows actual = rows_of(layout, geometry.output_shape);
    const rows wanted = rows_of(layout, expected.problem.output.shape);
    for (int64_t plane = 0; plane < actual.planes; plane++)
        for (int64_t y = 0; y < actual.count; y++)
            if (memcmp(row_at(output, actual, plane, y),
                       row_at(expected.buffers.output, wanted, plane, y % PERIOD),
                       actual.bytes) != 0)
                fail_msg("row %lld of plane %lld is wrong", (long long)y, (long long)plane);
    munmap(input, (size_t)geometry.input_bytes);
    munmap(output, (size_t)geometry.output_bytes);
    job_free(&expected);
}

/* At stride 1 the output is past 2^31 elements too. */
static void windows_in_both_layouts(void **state) {
    (void)state;
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        assert_windows_right(layout, NNPOOL_AVG, 2, 2);
        assert_windows_right(layout, NNPOOL_MAX, 3, 1);
    }
}

/* Its first 2^31 taps are 0, and the 2^27 after them 254 but for the very last. */
static void one_window_of_billions_of_taps(void **state) {
    (void)state;
    const int64_t zeros = INT64_C(1) << 31;
    const int64_t size = zeros + (1 << 27);
    uint8_t *input = map_sparse((size_t)size);
    memset(input + zeros, UINT8_MAX - 1, (size_t)(size - zeros));
    input[size - 1] = UINT8_MAX;
    for (int32_t layout = NNPOOL_NWC; layout <= NNPOOL_NCW; layout++) {
        nnpool_desc desc = tensor(NNPOOL_U8, layout, 1, 1, &size);
        desc.flags = NNPOOL_GLOBAL;
        uint8_t output = 0;
        assert_int_equal(nnpool_pool(&desc, input, (size_t)size, &output, 1, NULL), NNPOOL_OK);
        assert_int_equal(output, UINT8_MAX);
        desc.op = NNPOOL_AVG;
        assert_int_equal(nnpool_pool(&desc, input, (size_t)size, &output, 1, NULL), NNPOOL_OK);
        assert_int_equal(output, 15); /* 254 / 17 */
    }
    munmap(input, (size_t)size);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(windows_in_both_layouts),
                                       cmocka_unit_test(one_window_of_billions_of_taps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Kernels divide 8-bit sums by multiplying. This feeds them every sum that could expose the
 * difference: all sums for small divisors, and for the others each sum at or next to a tie. Between
 * two such sums a division that never decreases cannot go wrong. */
#include "platform.h"
#include "support.h"

enum { ALL_SUMS_UP_TO = 36, LARGEST_DIVISOR = 300, MOST_SUMS = (255 * ALL_SUMS_UP_TO) + 1 };

/* Each sum is counted from the lowest possible one. */
typedef struct sums {
    int32_t count;
    int32_t above_lowest[MOST_SUMS];
} sums;

static void list_sums(int32_t taps, sums *list) {
    list->count = 0;
    for (int32_t sum = 0; sum <= 255 * taps; sum++) {
        int32_t twice_from_tie = (2 * (sum % taps)) - taps;
        if (taps <= ALL_SUMS_UP_TO || (twice_from_tie >= -2 && twice_from_tie <= 2) || sum == 0 ||
            sum == 255 * taps)
            list->above_lowest[list->count++] = sum;
    }
}

/* How the windows lie in the input, which decides the kernels that apply. */
typedef struct arrangement {
    int32_t layout;
    int32_t channels; /* 0 for one window in each channel. */
    bool sliding;     /* At stride 1, with windows between those that are checked. */
} arrangement;

static nnpool_desc arrange(arrangement how, int32_t dtype, int32_t taps, int32_t windows) {
    int32_t shorter = 1;
    for (int32_t factor = 2; factor * factor <= taps; factor++)
        if (taps % factor == 0)
            shorter = factor;
    int32_t width = how.sliding ? shorter : taps / shorter; /* Sliding costs more if wide. */
    int32_t height = taps / width;
    int64_t channels = how.channels ? how.channels : windows;
    nnpool_desc desc =
        image(dtype, how.layout, channels, height, (windows + channels - 1) / channels * width);
    desc.op = NNPOOL_AVG;
    desc.window[0] = height;
    desc.window[1] = width;
    if (how.sliding)
        desc.stride[0] = desc.stride[1] = 1;
    return desc;
}

static void fill_windows(job *work, const sums *list) {
    const reference_problem *problem = &work->problem;
    const int64_t *strides = problem->input.strides;
    int64_t channels = problem->input.shape[problem->channel];
    int64_t width = problem->axis[1].window;
    int64_t taps = problem->axis[0].window * width;
    int64_t lowest = (int64_t)reference_lowest(problem->desc.dtype);
    for (int64_t i = 0; i < list->count; i++) {
        int64_t level = lowest + (list->above_lowest[i] / taps);
        int64_t higher = list->above_lowest[i] % taps;
        unsigned char *channel =
            (unsigned char *)work->input + (i % channels * strides[problem->channel]);
        for (int64_t y = 0; y < problem->axis[0].window; y++)
            for (int64_t x = i / channels * width; x < (i / channels + 1) * width; x++)
                channel[(y * strides[problem->first_spatial]) +
                        (x * strides[problem->first_spatial + 1])] =
                    (unsigned char)(level + (higher-- > 0));
    }
}

static void assert_means_right(const job *work, const nnpool_plan *plan, const sums *list) {
    const reference_problem *problem = &work->problem;
    const nnpool_desc *desc = &problem->desc;
    const int64_t *strides = problem->output.strides;
    const reference_axis *row = &problem->axis[1];
    int64_t channels = problem->output.shape[problem->channel];
    int64_t taps = problem->axis[0].window * row->window;
    int64_t lowest = (int64_t)reference_lowest(desc->dtype) - desc->input_quant.zero_point;
    for (int64_t i = 0; i < list->count; i++) {
        int64_t x = i / channels * row->window / row->stride;
        int64_t at =
            (i % channels * strides[problem->channel]) + (x * strides[problem->first_spatial + 1]);
        int64_t total = (lowest * taps) + list->above_lowest[i];
        double expected = reference_mean_code(desc, total, taps);
        double actual = reference_load(desc->dtype, work->buffers.output, at);
        if (actual != expected) {
            platform_print_problem(desc);
            fail_msg("%s: %lld over %lld gives code %g, not %g", nnpool_plan_kernel(plan),
                     (long long)total, (long long)taps, actual, expected);
        }
    }
}

static void assert_every_kernel_right(job *work, const nnpool_desc *desc, const sums *list) {
    assert_null(reference_resolve(desc, &work->problem));
    /* The general kernel is slow to slide, and meets these sums in the other arrangements. */
    bool skip_last = desc->stride[1] == 1 && desc->window[1] > 3;
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(desc, &kernel, &plan);) {
        if (skip_last && !nnpool_kernel_name(kernel, NULL))
            break;
        job_run(work, &plan);
        assert_means_right(work, &plan, list);
    }
}

/* The zero point's parity decides which neighbour of a tie is even. */
static void assert_every_dialect_right(job *work, nnpool_desc desc, const sums *list) {
    desc.flags |= NNPOOL_HAS_INPUT_QUANT;
    desc.input_quant = (nnpool_quant){.scale = 1};
    assert_every_kernel_right(work, &desc, list);
    desc.input_quant.zero_point = 77;
    assert_every_kernel_right(work, &desc, list);
    desc.dialect = NNPOOL_DIALECT_TFLITE;
    assert_every_kernel_right(work, &desc, list);
}

static void every_sum(void **state) {
    const arrangement *how = *state;
    static sums list;
    for (int32_t taps = 1; taps <= LARGEST_DIVISOR; taps++) {
        list_sums(taps, &list);
        for (int32_t dtype = NNPOOL_S8; dtype <= NNPOOL_U8; dtype++) {
            nnpool_desc desc = arrange(*how, dtype, taps, list.count);
            job work = job_new(&desc);
            fill_windows(&work, &list);
            assert_every_dialect_right(&work, desc, &list);
            job_free(&work);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"NHWC, global", every_sum, .initial_state = &(arrangement){NNPOOL_NHWC, 0, false}},
        {"NCHW, global", every_sum, .initial_state = &(arrangement){NNPOOL_NCHW, 0, false}},
        {"NHWC, tiled", every_sum, .initial_state = &(arrangement){NNPOOL_NHWC, 32, false}},
        {"NCHW, tiled", every_sum, .initial_state = &(arrangement){NNPOOL_NCHW, 1, false}},
        {"NHWC, sliding", every_sum, .initial_state = &(arrangement){NNPOOL_NHWC, 32, true}},
        {"NCHW, sliding", every_sum, .initial_state = &(arrangement){NNPOOL_NCHW, 1, true}},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

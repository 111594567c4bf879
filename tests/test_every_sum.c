/* A plan may replace a dialect's formula by a cheaper one that is equal for the divisor at hand.
 * This feeds each dialect every 8-bit sum for small divisors. For larger divisors, and for a sample
 * of 16-bit means, it feeds each sum at or next to a tie: between two such sums a division that
 * never decreases cannot go wrong. */
#include "platform.h"
#include "support.h"

enum { ALL_SUMS_UP_TO = 64, LEVELS = 255, MOST_SUMS = (LEVELS * ALL_SUMS_UP_TO) + 1 };

/* A window of one code, but for its first `higher` taps, which are one more. */
typedef struct window {
    int32_t code, higher;
} window;

typedef struct windows {
    int32_t taps, count;
    window list[MOST_SUMS];
} windows;

/* Every 8-bit code but the highest. Of the 16-bit ones, a run at each end and in the middle. */
static int32_t code_at(int32_t dtype, int32_t level) {
    int32_t spare = (int32_t)(reference_highest(dtype) - reference_lowest(dtype)) - LEVELS;
    return (int32_t)reference_lowest(dtype) + level + (level / (LEVELS / 3) * spare / 2);
}

static void list_windows(int32_t dtype, int32_t taps, bool all_sums, windows *all) {
    all->taps = taps;
    all->count = 0;
    for (int32_t level = 0; level < LEVELS; level++)
        for (int32_t higher = 0; higher < taps; higher++) {
            int32_t twice_from_tie = (2 * higher) - taps;
            if (all_sums || (twice_from_tie >= -2 && twice_from_tie <= 2) || level + higher == 0)
                all->list[all->count++] = (window){code_at(dtype, level), higher};
        }
    all->list[all->count++] = (window){(int32_t)reference_highest(dtype), 0};
}

/* How the windows lie in the input, which decides the kernels and formulas that apply. */
typedef struct arrangement {
    int32_t layout;
    int32_t channels; /* 0 for global pooling, with one window in each channel. */
    bool sliding;     /* At stride 1, with windows between those that are checked. */
} arrangement;

static nnpool_desc arrange(arrangement how, int32_t dtype, const windows *all) {
    int32_t shorter = 1;
    for (int32_t factor = 2; factor * factor <= all->taps; factor++)
        if (all->taps % factor == 0)
            shorter = factor;
    int32_t width = how.sliding ? shorter : all->taps / shorter; /* Sliding costs more if wide. */
    int32_t height = all->taps / width;
    int64_t channels = how.channels ? how.channels : all->count;
    nnpool_desc desc =
        image(dtype, how.layout, channels, height, (all->count + channels - 1) / channels * width);
    desc.op = NNPOOL_AVG;
    if (!how.channels) {
        desc.flags = NNPOOL_GLOBAL;
        return desc;
    }
    desc.window[0] = height;
    desc.window[1] = width;
    desc.stride[0] = desc.stride[1] = how.sliding;
    return desc;
}

/* Window `i` is in channel i % channels. This is its offset, given the step to its neighbour. */
static int64_t offset_of(const reference_problem *problem, const reference_tensor *tensor,
                         int32_t i, int64_t step) {
    int32_t channels = (int32_t)tensor->shape[problem->channel];
    return (i % channels * tensor->strides[problem->channel]) +
           (i / channels * step * tensor->strides[problem->first_spatial + 1]);
}

static void fill_windows(job *work, const windows *all) {
    const reference_problem *problem = &work->problem;
    const int64_t *strides = problem->input.strides + problem->first_spatial;
    int64_t width = problem->axis[1].window;
    for (int32_t i = 0; i < all->count; i++) {
        int64_t corner = offset_of(problem, &problem->input, i, width);
        int32_t higher = all->list[i].higher;
        for (int64_t y = 0; y < problem->axis[0].window; y++)
            for (int64_t x = 0; x < width; x++)
                reference_store(problem->desc.dtype, work->input,
                                corner + (y * strides[0]) + (x * strides[1]),
                                all->list[i].code + (higher-- > 0));
    }
}

static double expected_mean(const reference_problem *problem, const windows *all, int32_t i) {
    const nnpool_desc *desc = &problem->desc;
    window w = all->list[i];
    reference_sum sum = {.divisor = all->taps,
                         .channel = i % (int32_t)problem->input.shape[problem->channel],
                         .taps = {problem->axis[0].window, problem->axis[1].window}};
    if (desc->dialect == NNPOOL_DIALECT_ONNXRUNTIME && !(desc->flags & NNPOOL_GLOBAL)) {
        for (int32_t tap = 0; tap < all->taps; tap++)
            reference_add_code(desc, &sum, w.code + (tap < w.higher));
    } else {
        sum.total = ((int64_t)(w.code - desc->input_quant.zero_point) * all->taps) + w.higher;
    }
    double code = reference_mean_code(problem, &sum);
    if (code < reference_lowest(desc->dtype))
        return reference_lowest(desc->dtype);
    return code < reference_highest(desc->dtype) ? code : reference_highest(desc->dtype);
}

static void assert_plan_gives(job *work, const nnpool_plan *plan, const windows *all,
                              const double *expected) {
    const reference_problem *problem = &work->problem;
    int64_t step = problem->axis[1].window / problem->axis[1].stride;
    job_run(work, plan);
    for (int32_t i = 0; i < all->count; i++) {
        double actual = reference_load(problem->desc.dtype, work->buffers.output,
                                       offset_of(problem, &problem->output, i, step));
        if (actual != expected[i]) {
            platform_print_problem(&problem->desc);
            fail_msg("%s: the mean %d + %d/%d gives %g, not %g", nnpool_plan_kernel(plan),
                     all->list[i].code, all->list[i].higher, all->taps, actual, expected[i]);
        }
    }
}

static void assert_means_right(job *work, const nnpool_desc *desc, const windows *all,
                               bool every_kernel) {
    static double expected[MOST_SUMS];
    assert_null(reference_resolve(desc, &work->problem));
    for (int32_t i = 0; i < all->count; i++)
        expected[i] = expected_mean(&work->problem, all, i);
    nnpool_plan plan = plan_for(desc, NULL);
    if (!every_kernel)
        assert_plan_gives(work, &plan, all, expected);
    for (int32_t kernel = 0; every_kernel && plan_on_next_kernel(desc, &kernel, &plan);)
        assert_plan_gives(work, &plan, all, expected);
}

enum { QUANTISATIONS = 4 };

/* A zero point's parity decides which neighbour of a tie is even, and its size how much precision
 * is left when it is added in float32. */
static nnpool_desc with_setting(nnpool_desc desc, int32_t setting) {
    desc.dialect = setting / QUANTISATIONS;
    const nnpool_quant inputs[QUANTISATIONS] = {{1, 0},
                                                {0.0235F, 77},
                                                {0.7F, (int32_t)reference_highest(desc.dtype) - 1},
                                                {0.5F, (int32_t)reference_lowest(desc.dtype) + 3}};
    nnpool_quant input = inputs[setting % QUANTISATIONS];
    nnpool_quant output = input;
    if (setting % QUANTISATIONS == QUANTISATIONS - 1 && reference_requantises(desc.dialect))
        output = (nnpool_quant){desc.dtype % 2 ? 1 : 0.5F, input.zero_point + 1};
    return quantised(desc, input, output);
}

/* The plan's own kernel meets every setting. All the others take turns, since they cost more than
 * they add: dialects are applied by code that kernels share. Sliding windows get only the turns. */
static void assert_divisor_right(arrangement how, int32_t dtype, int32_t taps) {
    static windows all;
    bool all_sums = reference_bytes(dtype) == 1 && taps <= (how.sliding ? 25 : ALL_SUMS_UP_TO);
    list_windows(dtype, taps, all_sums, &all);
    nnpool_desc desc = arrange(how, dtype, &all);
    job work = job_new(&desc);
    fill_windows(&work, &all);
    const int32_t settings = QUANTISATIONS * (last_dialect() + 1);
    for (int32_t setting = 0; setting < settings; setting++) {
        bool every_kernel = taps <= 9 || setting == ((taps * 7) + (dtype * 13)) % settings;
        nnpool_desc set = with_setting(desc, setting);
        if (every_kernel || !how.sliding)
            assert_means_right(&work, &set, &all, every_kernel);
    }
    job_free(&work);
}

static void every_sum(void **state) {
    /* Squares, neighbours of powers of two, and divisors whose float32 reciprocal moves a tie. */
    static const int32_t larger[] = {81,  82,  94,  100, 110, 122, 127, 128, 129,
                                     169, 196, 255, 256, 257, 258, 289, 512};
    static const int32_t dtypes[] = {NNPOOL_S8, NNPOOL_U8, NNPOOL_S16, NNPOOL_U16};
    const arrangement *how = *state;
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        for (int32_t taps = 1; taps <= ALL_SUMS_UP_TO; taps++)
            assert_divisor_right(*how, dtypes[i], taps);
        for (int j = 0; j < COUNT_OF(larger); j++)
            assert_divisor_right(*how, dtypes[i], larger[j]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"NHWC, global", every_sum, .initial_state = &(arrangement){NNPOOL_NHWC, 0, false}},
        {"NCHW, global", every_sum, .initial_state = &(arrangement){NNPOOL_NCHW, 0, false}},
        {"NHWC, tiled", every_sum, .initial_state = &(arrangement){NNPOOL_NHWC, 40, false}},
        {"NCHW, tiled", every_sum, .initial_state = &(arrangement){NNPOOL_NCHW, 2, false}},
        {"NHWC, sliding", every_sum, .initial_state = &(arrangement){NNPOOL_NHWC, 40, true}},
        {"NCHW, sliding", every_sum, .initial_state = &(arrangement){NNPOOL_NCHW, 2, true}},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

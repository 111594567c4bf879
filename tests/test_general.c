/* The paths of the general kernel that the kernel runner's own draws seldom reach. */
#include "platform.h"
#include "support.h"

#include <math.h>
#include <string.h>

#define GENERAL "-general"

/* ---- Trials on drawn shapes ---- */

static void set_shape(nnpool_desc *desc, int64_t channels, int axes, const int64_t *sizes) {
    const nnpool_desc shaped = tensor(desc->dtype, desc->layout, channels, axes, sizes);
    desc->op = desc->op == NNPOOL_UNPOOL ? NNPOOL_MAX : desc->op;
    desc->rank = shaped.rank;
    memcpy(desc->shape, shaped.shape, sizeof desc->shape);
}

/* Half of the axes have no pads, as pooling in place needs. */
static void set_window(rng *random, nnpool_desc *desc, int axis, int32_t window, int32_t stride) {
    desc->window[axis] = window;
    desc->stride[axis] = stride;
    if (one_in(random, 2))
        return;
    desc->pad_before[axis] = between(random, 0, window - 1);
    desc->pad_after[axis] = between(random, 0, window - 1);
}

static void draw_volume(rng *random, nnpool_desc *desc) {
    const int axes = between(random, 2, 3);
    int64_t sizes[NNPOOL_MAX_AXES];
    for (int i = 0; i < axes; i++) {
        sizes[i] = between(random, 8, axes == 2 ? 70 : 22);
        const int32_t window = between(random, 1, axes == 2 ? 17 : 8);
        set_window(random, desc, i, window, skewed_between(random, 1, 4));
        desc->dilation[i] = one_in(random, 4) ? 2 : 1;
    }
    set_shape(desc, skewed_between(random, 1, 70), axes, sizes);
}

static void draw_long_series(rng *random, nnpool_desc *desc) {
    const int32_t window = between(random, 1000, 6000);
    desc->dilation[0] = one_in(random, 2) ? 1 : between(random, 2, 5);
    set_window(random, desc, 0, window, skewed_between(random, 1, 5));
    const int64_t length = (int64_t)window * desc->dilation[0] * between(random, 10, 140) / 10;
    set_shape(desc, skewed_between(random, 1, 3), 1, &length);
}

/* Long windows of narrow pixels that overlap little. */
static void draw_folds(rng *random, nnpool_desc *desc) {
    const int32_t window = between(random, 300, 4000);
    const int32_t stride = between(random, window / 2, 2 * window);
    const int64_t height = between(random, 1, 6);
    const int64_t width = between(random, window, 4 * window);
    set_window(random, desc, 0, between(random, 1, 2), 1);
    set_window(random, desc, 1, window, stride);
    desc->dilation[1] = one_in(random, 5) ? 2 : 1;
    set_shape(desc, skewed_between(random, 1, 7), 2, (const int64_t[]){height, width});
}

/* From bins of thousands of pixels to more bins than pixels. */
static void draw_narrow_bins(rng *random, nnpool_desc *desc) {
    const int32_t height = between(random, 1, 9);
    const int32_t width = between(random, 50, 5000);
    set_shape(desc, skewed_between(random, 1, 7), 2, (const int64_t[]){height, width});
    desc->flags |= NNPOOL_ADAPTIVE;
    desc->output_size[0] = between(random, 1, height + 1);
    desc->output_size[1] = 1 + (between(random, 0, 2 * width) >> between(random, 0, 1) * 6);
}

/* The runner's inputs for indices are full of ties, zeros of both signs and NaNs. */
static void draw_indexed(rng *random, nnpool_desc *desc) {
    desc->op = between(random, NNPOOL_MAX, NNPOOL_MIN);
    desc->flags = NNPOOL_INDICES;
    desc->p = 0;
    if (one_in(random, 4)) {
        draw_long_series(random, desc);
        return;
    }
    int64_t sizes[2];
    for (int i = 0; i < 2; i++) {
        const int32_t window = between(random, 9, 50);
        sizes[i] = window + between(random, 0, 40);
        set_window(random, desc, i, window, skewed_between(random, 1, 3));
    }
    set_shape(desc, skewed_between(random, 1, 12), 2, sizes);
}

/* One axis has the largest window, nearly all of it in the pads. */
static void draw_largest_window(rng *random, nnpool_desc *desc) {
    const int axes = between(random, 1, 3);
    const int largest = between(random, 0, axes - 1);
    int64_t sizes[NNPOOL_MAX_AXES];
    for (int i = 0; i < axes; i++) {
        sizes[i] = between(random, 1, 12);
        desc->window[i] = i == largest ? INT32_MAX : 1;
        desc->stride[i] = between(random, 1, 3);
    }
    const int32_t before = one_in(random, 2) ? between(random, 0, 20) : between(random, 0, 1 << 30);
    const int32_t after = (INT32_MAX - before) - between(random, 1, 12);
    const bool mirrored = one_in(random, 2);
    desc->pad_before[largest] = mirrored ? after : before;
    desc->pad_after[largest] = mirrored ? before : after;
    set_shape(desc, skewed_between(random, 1, 40), axes, sizes);
}

static void assert_shapes_pass(void (*draw_shape)(rng *, nnpool_desc *), int32_t count) {
    assert_family_passes(GENERAL, (trial){.draw_shape = draw_shape, .samples = true}, count);
}

static void tiles_under_tight_limits(void **state) {
    (void)state;
    for (size_t limit = 3 << 10; limit <= 48 << 10; limit *= 4) {
        const trial tight = {.seed = (uint32_t)limit,
                             .draw_shape = draw_volume,
                             .samples = true,
                             .workspace_limit = limit};
        assert_family_passes(GENERAL, tight, 10);
    }
}

/* In place, only the channels of these can be cut to fit. */
static void draw_wide_pixels(rng *random, nnpool_desc *desc) {
    const int64_t sizes[] = {between(random, 8, 16), between(random, 8, 16)};
    for (int i = 0; i < 2; i++) {
        desc->window[i] = between(random, 2, 7);
        desc->stride[i] = between(random, 1, 2);
    }
    set_shape(desc, 64 * (int64_t)between(random, 2, 5), 2, sizes);
}

static void wide_pixels_in_place(void **state) {
    (void)state;
    const trial tight = {
        .draw_shape = draw_wide_pixels, .samples = true, .workspace_limit = 12 << 10};
    assert_family_passes(GENERAL, tight, 15);
}

static void ladders_that_scan(void **state) {
    (void)state;
    assert_shapes_pass(draw_long_series, 15);
}

static void folds(void **state) {
    (void)state;
    assert_shapes_pass(draw_folds, 15);
}

static void bins_of_narrow_pixels(void **state) {
    (void)state;
    assert_shapes_pass(draw_narrow_bins, 15);
}

static void indices_under_large_windows(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NHWC, 3, 40, 40), 21, 1);
    desc.flags = NNPOOL_INDICES;
    uint32_t tried = 0;
    trial t = {.draw_shape = draw_indexed, .samples = true};
    nnpool_plan plan;
    /* Not every instruction set has indices. */
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
        t.kernel = nnpool_plan_kernel(&plan);
        if (!strstr(t.kernel, GENERAL))
            continue;
        t.seed = tried++;
        assert_trials_pass(t, 30);
    }
    assert_true(tried);
}

static void the_largest_window(void **state) {
    (void)state;
    assert_shapes_pass(draw_largest_window, 200);
}

/* ---- Chosen values ---- */

/* Every general kernel that takes the job must be right, and one must take it. */
static void assert_general_right(job *work, const nnpool_desc *desc) {
    int tried = 0;
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(desc, &kernel, &plan);) {
        if (!strstr(nnpool_plan_kernel(&plan), GENERAL))
            continue;
        job_run_in_parts(work, &plan, 1 + tried++);
        assert_output_right(work, &plan);
    }
    if (!tried) {
        platform_print_problem(desc);
        fail_msg("no general kernel applies");
    }
}

/* A window that slides along one axis, with no pads. The other axis has one pixel. */
static nnpool_desc moving(int32_t op, int32_t dtype, int32_t channels, int axis, int32_t window,
                          int32_t outputs) {
    int64_t sizes[] = {1, 1};
    sizes[axis] = window + outputs - 1;
    nnpool_desc desc = with_window(tensor(dtype, NNPOOL_NHWC, channels, 2, sizes), 1, 1);
    desc.op = op;
    desc.window[axis] = window;
    return desc;
}

static void assert_right_near_the_limit(const nnpool_desc *desc) {
    job work = job_new(desc);
    rng random = {2};
    const bool is_signed = reference_lowest(desc->dtype) < 0;
    const double limit =
        is_signed ? reference_lowest(desc->dtype) : reference_highest(desc->dtype) - 1;
    for (int64_t i = 0; i < work.problem.input.elements; i++)
        reference_store(desc->dtype, work.input, i, limit + between(&random, 0, 1));
    assert_general_right(&work, desc);
    job_free(&work);
}

static const int32_t summing_dialects[] = {NNPOOL_DIALECT_DEFAULT, NNPOOL_DIALECT_TFLITE,
                                           NNPOOL_DIALECT_MINDSPORE};

static void sums_beyond_32_bits(void **state) {
    (void)state;
    for (int i = 0; i < 2 * COUNT_OF(summing_dialects); i++) {
        const int32_t dtype = i % 2 ? NNPOOL_U16 : NNPOOL_S16;
        nnpool_desc descs[] = {moving(NNPOOL_AVG, dtype, 1, 1, 70001, 4),
                               moving(NNPOOL_AVG, dtype, 5, 0, 66000, 2),
                               with_window(image(dtype, NNPOOL_NHWC, 2, 282, 281), 1, 1)};
        descs[2].op = NNPOOL_AVG;
        descs[2].window[0] = descs[2].window[1] = 281;
        for (int d = 0; d < COUNT_OF(descs); d++) {
            descs[d].dialect = summing_dialects[i / 2];
            assert_right_near_the_limit(&descs[d]);
        }
    }
}

/* The first size overflows a signed sum, and the second an unsigned one. */
static void global_byte_sums_beyond_32_bits(void **state) {
    (void)state;
    for (int i = 0; i < 2; i++) {
        nnpool_desc desc = image(NNPOOL_U8, NNPOOL_NHWC, 1, 2160 << i, 4000);
        desc.op = NNPOOL_AVG;
        desc.flags = NNPOOL_GLOBAL;
        desc.dialect = summing_dialects[1 - i];
        assert_right_near_the_limit(&desc);
    }
}

/* Two codes alternate, so every window of an even count has a mean on a tie, and every other is as
 * near to one as can be. Pads give each lane a divisor of its own. */
static void ties_of_divisors_that_differ_by_lane(void **state) {
    (void)state;
    static const int32_t dtypes[] = {NNPOOL_S8, NNPOOL_U8, NNPOOL_S16, NNPOOL_U16};
    static const int32_t windows[] = {30, 126, 258, 16382, 16500, 40000};
    rng random = {3};
    for (int i = 0; i < COUNT_OF(dtypes) * COUNT_OF(windows) * COUNT_OF(summing_dialects); i++) {
        const int32_t dtype = dtypes[i % COUNT_OF(dtypes)];
        const int32_t window = windows[i / COUNT_OF(dtypes) % COUNT_OF(windows)];
        nnpool_desc desc = moving(NNPOOL_AVG, dtype, 1, 1, window, 1);
        desc.dialect = summing_dialects[i / COUNT_OF(dtypes) / COUNT_OF(windows)];
        desc.pad_before[1] = desc.pad_after[1] = 9;
        const bool is_low = reference_lowest(dtype) < 0 && one_in(&random, 2);
        const double end = is_low ? reference_lowest(dtype) : reference_highest(dtype) - 2;
        const double code = end + between(&random, 0, 1);
        job work = job_new(&desc);
        for (int32_t x = 0; x < window; x++)
            reference_store(dtype, work.input, x, code + (x % 2));
        assert_general_right(&work, &desc);
        job_free(&work);
    }
}

typedef enum hostility {
    LOST_AFTER_A_SPIKE,
    ROUNDS_ONE_WAY,
    HUGE_THEN_GONE,
    HOSTILITIES
} hostility;

static float hostile_value(hostility kind, int32_t op, int64_t position, int32_t window) {
    const bool is_spike = position % (window + 7) == 3;
    /* Just under half of the last place of 1. */
    const float lost = op == NNPOOL_RMS ? sqrtf(0x1.fp-25F) : 0x1.fp-25F;
    switch (kind) {
    case LOST_AFTER_A_SPIKE: return is_spike ? 1 : lost;
    case ROUNDS_ONE_WAY: return 0.1F;
    default: return is_spike ? 1e15F : 1e-3F;
    }
}

static void long_float_sums_keep_their_bound(void **state) {
    (void)state;
    static const int32_t windows[] = {100, 160, 330, 1000, 4100, 20000, 100000};
    static const struct {
        int32_t channels, axis;
    } ways[] = {{1, 1}, {3, 1}, {8, 1}, {1, 0}};
    for (int i = 0; i < COUNT_OF(windows) * COUNT_OF(ways) * HOSTILITIES; i++) {
        const int32_t window = windows[i % COUNT_OF(windows)];
        const int way = i / COUNT_OF(windows) % COUNT_OF(ways);
        const hostility kind = i / COUNT_OF(windows) / COUNT_OF(ways);
        const int32_t op = i % 3 ? NNPOOL_AVG : NNPOOL_RMS;
        const int32_t channels = ways[way].channels;
        const nnpool_desc desc = moving(op, NNPOOL_F32, channels, ways[way].axis, window, window);
        job work = job_new(&desc);
        sample_outputs(&work.problem);
        for (int64_t at = 0; at < work.problem.input.elements; at++)
            ((float *)work.input)[at] = hostile_value(kind, op, at / channels, window);
        assert_general_right(&work, &desc);
        job_free(&work);
    }
}

/* Magnitudes drift through the whole range, so that windows of every size of sum are neighbours. */
static void norms_of_any_magnitude_and_order(void **state) {
    (void)state;
    enum { OUTPUTS = 300 };
    static const double orders[] = {1,    1.001, 1.5,    3,    16,   17,    40.5,
                                    1000, 1e6,   0x1p40, 1e16, 1e19, 1e300, INFINITY};
    static const struct {
        int32_t dtype;
        double decades;
    } types[] = {{NNPOOL_F64, 300}, {NNPOOL_F32, 36}, {NNPOOL_BF16, 36}, {NNPOOL_F16, 3}};
    rng random = {4};
    for (int i = 0; i < COUNT_OF(orders) * COUNT_OF(types) * 2; i++) {
        const int type = i / 2 % COUNT_OF(types);
        const int32_t dtype = types[type].dtype;
        const int32_t window = between(&random, 2, 20);
        nnpool_desc desc = moving(NNPOOL_LP, dtype, i % 2 ? 5 : 1, 1, window, OUTPUTS);
        desc.p = orders[i / 2 / COUNT_OF(types)];
        job work = job_new(&desc);
        const int64_t count = work.problem.input.elements;
        for (int64_t at = 0; at < count; at++) {
            const double decade = types[type].decades * ((2 * (double)at / (double)count) - 1);
            const double value = random_fraction(&random) * pow(10, decade);
            reference_store(dtype, work.input, at, one_in(&random, 8) ? 0 : value);
        }
        assert_general_right(&work, &desc);
        job_free(&work);
    }
}

/* ---- Plans alone ---- */

static int32_t draw_up_to(rng *random, int32_t most) {
    if (one_in(random, 3))
        return most;
    return one_in(random, 2) ? between(random, 1, most) : skewed_between(random, 1, most);
}

static nnpool_desc draw_image_problem(rng *random) {
    static const double orders[] = {1, 2, 2.5, 3, INFINITY};
    const int32_t dtype = between(random, NNPOOL_F32, LAST_DTYPE);
    const int32_t layout = between(random, NNPOOL_NHWC, NNPOOL_NCHW);
    const int32_t channels = draw_up_to(random, one_in(random, 2) ? 8 : 4096);
    const int32_t height = draw_up_to(random, 100000);
    nnpool_desc desc = image(dtype, layout, channels, height, draw_up_to(random, 100000));
    desc.op =
        between(random, NNPOOL_MAX, reference_is_float(dtype) ? NNPOOL_LP : average_or_min(dtype));
    if (desc.op == NNPOOL_LP)
        desc.p = PICK(random, orders);
    if (desc.op <= NNPOOL_MIN && one_in(random, 2))
        desc.flags = NNPOOL_INDICES;
    for (int i = 0; i < 2; i++) {
        const int32_t window = draw_up_to(random, 255);
        set_window(random, &desc, i, window, one_in(random, 2) ? 1 : draw_up_to(random, 300));
    }
    return desc;
}

/* The general kernel keeps an extreme's place in 29 bits, unless the type has 64. */
static bool has_too_many_places(const reference_problem *problem) {
    const nnpool_desc *desc = &problem->desc;
    const int64_t planes = desc->layout == NNPOOL_NCHW ? desc->shape[1] : 1;
    return desc->flags & NNPOOL_INDICES && problem->element_bytes < 8 &&
           problem->input.elements / planes >= 1 << 29;
}

/* Tap by tap may be the quickest way if it reads no input often. It must not be for want of room.
 */
static bool may_go_tap_by_tap(const nnpool_desc *desc) {
    enum { MOST_READS = 128 };
    const int64_t *sizes = &desc->shape[desc->layout == NNPOOL_NCHW ? 2 : 1];
    double reads = 1;
    for (int i = 0; i < 2; i++)
        reads *= fmin(desc->window[i], (double)sizes[i]) / desc->stride[i];
    if (reads > MOST_READS)
        return false;
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(desc, &kernel, &plan);)
        if (strstr(nnpool_plan_kernel(&plan), GENERAL) && nnpool_plan_workspace(&plan) <= 4 << 20)
            return true;
    return false;
}

static void windows_up_to_255_need_at_most_4_mib(void **state) {
    (void)state;
    enum { PROBLEMS = 20000 };
    static const int32_t sets[] = {NNPOOL_ISA_BEST, NNPOOL_ISA_SSE41, NNPOOL_ISA_PORTABLE};
    rng random = {5};
    for (int planned = 0; planned < PROBLEMS;) {
        const nnpool_desc desc = draw_image_problem(&random);
        const nnpool_options options = {.struct_size = sizeof options, .isa = PICK(&random, sets)};
        reference_problem problem;
        if (reference_resolve(&desc, &problem))
            continue;
        const nnpool_plan plan = plan_for(&desc, &options);
        const char *kernel = nnpool_plan_kernel(&plan);
        const bool falls = strcmp(kernel, "portable") == 0 && !may_go_tap_by_tap(&desc) &&
                           !has_too_many_places(&problem);
        if (falls || nnpool_plan_workspace(&plan) > 4 << 20) {
            platform_print_problem(&desc);
            fail_msg("%s, with %zu bytes", kernel, nnpool_plan_workspace(&plan));
        }
        planned++;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(tiles_under_tight_limits),
                                       cmocka_unit_test(wide_pixels_in_place),
                                       cmocka_unit_test(ladders_that_scan),
                                       cmocka_unit_test(folds),
                                       cmocka_unit_test(bins_of_narrow_pixels),
                                       cmocka_unit_test(indices_under_large_windows),
                                       cmocka_unit_test(the_largest_window),
                                       cmocka_unit_test(sums_beyond_32_bits),
                                       cmocka_unit_test(global_byte_sums_beyond_32_bits),
                                       cmocka_unit_test(ties_of_divisors_that_differ_by_lane),
                                       cmocka_unit_test(long_float_sums_keep_their_bound),
                                       cmocka_unit_test(norms_of_any_magnitude_and_order),
                                       cmocka_unit_test(windows_up_to_255_need_at_most_4_mib)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The kernel runner's trials on shapes whose loops its own draws seldom reach. */
#include "support.h"

enum { PROBLEMS = 200 };

static void draw_common_kind(rng *random, nnpool_desc *desc, bool bytes_only) {
    static const int32_t dtypes[] = {NNPOOL_S8, NNPOOL_U8, NNPOOL_F32};
    desc->dtype = dtypes[between(random, 0, bytes_only ? 1 : 2)];
    desc->op = one_in(random, 3) ? NNPOOL_MAX : NNPOOL_AVG;
    desc->flags = 0;
    desc->p = 0;
}

static void draw_planes(rng *random, nnpool_desc *desc, int32_t planes, int32_t height,
                        int32_t width) {
    desc->layout = NNPOOL_NCHW;
    desc->rank = 4;
    desc->shape[0] = between(random, 1, 2);
    desc->shape[1] = between(random, 1, planes);
    desc->shape[2] = between(random, 1, height);
    desc->shape[3] = between(random, 1, width);
}

static void draw_pads(rng *random, nnpool_desc *desc, int32_t window, int32_t stride) {
    for (int i = 0; i < 2; i++) {
        desc->window[i] = window;
        desc->stride[i] = stride;
        desc->pad_before[i] = between(random, 0, window - 2);
        desc->pad_after[i] = between(random, 0, window - 1);
    }
}

/* Widths on both sides of a vector's. */
static void draw_twins(rng *random, nnpool_desc *desc) {
    draw_common_kind(random, desc, true);
    draw_planes(random, desc, 6, 12, 34);
    if (one_in(random, 3))
        desc->shape[3] = between(random, 29, 33);
    draw_pads(random, desc, between(random, 2, 3), 2);
}

/* Enough planes for the tables to wrap, and for the run to have a middle. */
static void draw_joined(rng *random, nnpool_desc *desc) {
    draw_common_kind(random, desc, false);
    draw_planes(random, desc, 40, 8, one_in(random, 4) ? 33 : 9);
    for (int i = 0; i < 2; i++) {
        desc->window[i] = 3;
        desc->stride[i] = desc->pad_before[i] = desc->pad_after[i] = 1;
    }
}

/* Rows of a quarter of a vector up to several strips, and planes of several bands. */
static void draw_strips(rng *random, nnpool_desc *desc) {
    draw_common_kind(random, desc, false);
    draw_planes(random, desc, 11, one_in(random, 8) ? 150 : 20, 16 << between(random, 0, 4));
    if (one_in(random, 4)) {
        const int64_t height = desc->shape[2];
        desc->layout = NNPOOL_NHWC;
        desc->shape[2] = desc->shape[3];
        desc->shape[3] = between(random, 1, 7);
        desc->shape[1] = height;
    }
    draw_pads(random, desc, between(random, 2, 3), between(random, 1, 2));
    for (int i = 0; desc->op == NNPOOL_MAX && desc->stride[1] == 1 && i < 2; i++) {
        desc->window[i] = between(random, 3, 16);
        desc->pad_before[i] = between(random, 0, i ? desc->window[i] / 2 : desc->window[i] - 1);
        desc->pad_after[i] = between(random, 0, desc->window[i] - 1);
    }
}

/* Planes of about a segment, and more of them than are finished at once. */
static void draw_tiny_global(rng *random, nnpool_desc *desc) {
    draw_common_kind(random, desc, false);
    draw_planes(random, desc, one_in(random, 4) ? 600 : 40, 4, 6);
    desc->flags = NNPOOL_GLOBAL;
}

/* Runs shorter than the side of a transposed square, of any type. */
static void draw_short_runs(rng *random, nnpool_desc *desc) {
    draw_planes(random, desc, 80, 5, 5);
    draw_pads(random, desc, between(random, 2, 3), between(random, 1, 2));
}

/* Images with one plane, so that blocks span the batch. */
static void draw_batches(rng *random, nnpool_desc *desc) {
    draw_planes(random, desc, 1, 6, 20);
    desc->shape[0] = between(random, 4, 20);
    if (one_in(random, 2)) {
        desc->layout = NNPOOL_NHWC;
        desc->shape[1] = between(random, 1, 5);
        desc->shape[3] = skewed_between(random, 1, 40);
    }
    if (desc->op != NNPOOL_UNPOOL && one_in(random, 4))
        desc->flags |= NNPOOL_GLOBAL;
    else
        draw_pads(random, desc, between(random, 2, 3), between(random, 1, 2));
}

static void assert_kernel_passes(const char *suffix, void (*draw_shape)(rng *, nnpool_desc *)) {
    assert_family_passes(suffix, (trial){.seed = 1, .draw_shape = draw_shape}, PROBLEMS);
}

static void twin_rows(void **state) {
    (void)state;
    assert_kernel_passes("-planar_window", draw_twins);
}

static void joined_planes(void **state) {
    (void)state;
    assert_kernel_passes("-small_planes_3x3", draw_joined);
}

static void strips_of_narrow_pixels(void **state) {
    (void)state;
    assert_kernel_passes("-narrow_pixels", draw_strips);
}

/* Enough pixels for several to make one tap, at widths that are no whole vectors. */
static void draw_long_global(rng *random, nnpool_desc *desc) {
    draw_common_kind(random, desc, false);
    draw_planes(random, desc, 60, 60, 100);
    desc->layout = NNPOOL_NHWC;
    desc->shape[3] += 8;
    desc->flags = NNPOOL_GLOBAL;
}

static void pixels_joined_into_taps(void **state) {
    (void)state;
    assert_family_passes("-long_reduction", (trial){.seed = 1, .draw_shape = draw_long_global},
                         PROBLEMS / 4);
}

/* Parts cut such pixels at any vector, which moves channels from one loop to another. */
static void draw_wide_global(rng *random, nnpool_desc *desc) {
    draw_common_kind(random, desc, false);
    draw_planes(random, desc, 7, 7, one_in(random, 2) ? 160 : 2048);
    desc->dtype = NNPOOL_F32;
    desc->layout = NNPOOL_NHWC;
    desc->flags = NNPOOL_GLOBAL;
}

static void wide_pixels_in_parts(void **state) {
    (void)state;
    assert_family_passes("-long_reduction", (trial){.seed = 1, .draw_shape = draw_wide_global},
                         PROBLEMS / 4);
}

static void tiny_global_planes(void **state) {
    (void)state;
    assert_kernel_passes("-planar_global", draw_tiny_global);
}

static void short_transposed_runs(void **state) {
    (void)state;
    assert_kernel_passes("-many_planes", draw_short_runs);
}

static void batches_as_blocks(void **state) {
    (void)state;
    assert_trials_pass((trial){.seed = 1, .draw_shape = draw_batches}, PROBLEMS);
    assert_trials_pass((trial){.seed = 1, .kernel = "portable", .draw_shape = draw_batches},
                       PROBLEMS);
}

/* An argument names the tests to run, and may hold a *. */
int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(twin_rows),
                                       cmocka_unit_test(joined_planes),
                                       cmocka_unit_test(strips_of_narrow_pixels),
                                       cmocka_unit_test(pixels_joined_into_taps),
                                       cmocka_unit_test(wide_pixels_in_parts),
                                       cmocka_unit_test(tiny_global_planes),
                                       cmocka_unit_test(short_transposed_runs),
                                       cmocka_unit_test(batches_as_blocks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

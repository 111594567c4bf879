/* How plans share their work out, on devices that need not be present. Nothing is built or run. */
#include "pretend.h"

#include "draw_for_device.h"
#include "listed.h"
#include "platform.h"
#include "support.h"

enum {
    LOADS_PER_ELEMENT = 32, /* Of the input and the output together, over all passes and lanes. */
    IDLE_ITEMS = 1024,      /* A launch may have so many whose loads are never made. */
    RANDOM_PROBLEMS = 15000,
};

static const char *const devices[] = {"phone-gpu", "large-gpu", "cpu"};
static struct launch launch;

static double lanes_loaded(void) {
    double lanes = 0;
    for (const struct pass *pass = launch.pass; pass < launch.pass + launch.passes; pass++)
        if (pass->items > IDLE_ITEMS)
            lanes += (double)(pass->items - IDLE_ITEMS) * (double)pass->loads * pass->form.lanes;
    return lanes;
}

static double elements_of(const struct problem *p) {
    double inputs = 1;
    double outputs = 1;
    for (int i = DEPTH; i <= WIDTH; i++) {
        inputs *= (double)p->axis[i].in;
        outputs *= (double)p->axis[i].out;
    }
    return (inputs + outputs) * (double)(p->batch.count * p->planes.count * p->channels);
}

/* Returns NULL, or the bound that the launch breaks. */
static const char *broken_bound(const struct problem *p, const struct device_traits *device) {
    for (const struct pass *pass = launch.pass; pass < launch.pass + launch.passes; pass++) {
        if (pass->loads > MOST_LOADS)
            return "one work-item makes too many loads";
        if (pass->group > device->group_limit || pass->items % pass->group)
            return "its groups do not fit";
    }
    return lanes_loaded() > LOADS_PER_ELEMENT * elements_of(p) ? "its work is out of proportion"
                                                               : NULL;
}

/* Counts the plans in `*context`. An ordered sum is tap by tap by definition. */
static void assert_bounded(const char *name, const nnpool_desc *desc, void *context) {
    for (int i = 0; i < COUNT_OF(devices); i++) {
        const struct device_traits *device = named_device(devices[i]);
        struct problem problem;
        if (!plan_launch(&launch, &problem, device, desc, NULL) || sums_in_order(&problem))
            continue;
        const char *fault = broken_bound(&problem, device);
        if (fault) {
            platform_print_problem(desc);
            fail_msg("%s on %s, by %s: %s (%.0f lanes for each element)", name, devices[i],
                     launch.kernel, fault, lanes_loaded() / elements_of(&problem));
        }
        ++*(int *)context;
    }
}

static void listed_layers_are_bounded(void **state) {
    (void)state;
    int plans = 0;
    visit_layers("layers.tsv", assert_bounded, &plans);
    visit_layers("odd-layers.tsv", assert_bounded, &plans);
    visit_layers("operators.tsv", assert_bounded, &plans);
    assert_true(plans > 1500);
}

static int32_t draw_up_to(rng *random, int bits) {
    return between(random, 1, 1 << between(random, 0, bits));
}

/* Far larger than a test could run: any window, stride and dilation, on up to 2^34 elements. */
static void draw_large(rng *random, nnpool_desc *desc) {
    desc->rank = between(random, 3, 5);
    const int axes = desc->rank - 2;
    const bool planar = desc->layout == NNPOOL_NCHW;
    const int kind = between(random, 0, 7);
    desc->flags |= (kind == 0 ? NNPOOL_GLOBAL : 0) | (kind == 1 ? NNPOOL_ADAPTIVE : 0);
    desc->shape[0] = draw_up_to(random, 3);
    desc->shape[planar ? 1 : desc->rank - 1] = draw_up_to(random, 7);
    for (int i = 0; i < axes; i++) {
        const int32_t size = draw_up_to(random, 24 / axes);
        desc->shape[i + (planar ? 2 : 1)] = size;
        if (kind == 1)
            desc->output_size[i] = draw_up_to(random, 24 / axes);
        if (kind <= 1)
            continue;
        desc->dilation[i] = one_in(random, 3) ? draw_up_to(random, 5) : 1;
        desc->window[i] = between(random, 1, 1 + ((size - 1) / desc->dilation[i]));
        desc->stride[i] = one_in(random, 2) ? draw_up_to(random, 12 / axes) : 1;
        desc->pad_before[i] = desc->pad_after[i] = one_in(random, 2) ? desc->window[i] / 2 : 0;
    }
}

/* Small windows that hang over the edges of thin tensors. */
static void draw_thin(rng *random, nnpool_desc *desc) {
    desc->rank = between(random, 4, 5);
    const bool planar = desc->layout == NNPOOL_NCHW;
    desc->padding = NNPOOL_PAD_SAME;
    desc->shape[0] = 100000;
    desc->shape[planar ? 1 : desc->rank - 1] = draw_up_to(random, 6);
    for (int i = 0; i < desc->rank - 2; i++) {
        desc->shape[i + (planar ? 2 : 1)] = draw_up_to(random, 4);
        desc->window[i] = between(random, 3, 5);
        desc->stride[i] = skewed_between(random, 1, 4);
    }
}

static void random_problems_are_bounded(void **state) {
    (void)state;
    rng random = {1};
    int plans = 0;
    void (*const shapes[])(rng *, nnpool_desc *) = {draw_large, draw_thin, draw_device_geometry};
    for (int i = 0; i < RANDOM_PROBLEMS; i++) {
        const nnpool_desc desc = draw_shaped_problem(&random, shapes[i % COUNT_OF(shapes)]);
        assert_bounded("a random problem", &desc, &plans);
    }
    assert_true(plans > RANDOM_PROBLEMS);
}

static void the_bounds_catch_a_plan_that_goes_tap_by_tap(void **state) {
    (void)state;
    const struct device_traits *device = named_device("large-gpu");
    const nnpool_options direct = {.struct_size = sizeof direct, .kernel = "opencl-direct"};
    struct problem problem;
    nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NHWC, 16, 200, 200), 15, 1);
    assert_true(plan_launch(&launch, &problem, device, &desc, &direct));
    assert_string_equal(broken_bound(&problem, device), "its work is out of proportion");
    desc = with_window(desc, 41, 41);
    assert_true(plan_launch(&launch, &problem, device, &desc, &direct));
    assert_string_equal(broken_bound(&problem, device), "one work-item makes too many loads");
}

static void assert_first_pass_fills(nnpool_desc desc, const char *name, size_t least_groups) {
    struct problem problem;
    desc.op = NNPOOL_AVG;
    desc.flags = NNPOOL_GLOBAL;
    assert_true(plan_launch(&launch, &problem, named_device(name), &desc, NULL));
    assert_in_range(launch.pass[0].items / launch.pass[0].group, least_groups, SIZE_MAX);
}

static void a_few_long_windows_are_split_over_groups(void **state) {
    (void)state;
    assert_first_pass_fills(image(NNPOOL_U8, NNPOOL_NHWC, 32, 112, 112), "phone-gpu", 4);
    assert_first_pass_fills(image(NNPOOL_U8, NNPOOL_NHWC, 32, 112, 112), "large-gpu", 16);
    assert_first_pass_fills(image(NNPOOL_F32, NNPOOL_NCHW, 3, 1080, 1920), "phone-gpu", 16);
    assert_first_pass_fills(image(NNPOOL_F32, NNPOOL_NCHW, 3, 1080, 1920), "large-gpu", 132);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(listed_layers_are_bounded),
        cmocka_unit_test(random_problems_are_bounded),
        cmocka_unit_test(the_bounds_catch_a_plan_that_goes_tap_by_tap),
        cmocka_unit_test(a_few_long_windows_are_split_over_groups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

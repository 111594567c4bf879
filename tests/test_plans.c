/* Plans, their options, and the list of kernels. */
#include "draw.h"
#include "platform.h"
#include "support.h"

#include <stdio.h>
#include <string.h>

enum { PROBLEMS = 300 };

/* The next random problem that is valid, not empty, and quick to check. */
static nnpool_desc next_problem(rng *random) {
    for (;;) {
        nnpool_desc desc = draw_problem(random);
        reference_problem problem;
        if (!reference_resolve(&desc, &problem) && problem.input.elements > 0 &&
            reference_cost(&problem) < 100000)
            return desc;
    }
}

static void assert_plan_right(const nnpool_desc *desc, const nnpool_plan *plan) {
    job work = job_new(desc);
    job_run(&work, plan);
    assert_output_right(&work, plan);
    job_free(&work);
}

static int32_t isa_of(const nnpool_plan *plan) {
    int32_t isa = 0;
    for (int32_t i = 0; nnpool_kernel_name(i, &isa); i++)
        if (strcmp(nnpool_kernel_name(i, NULL), nnpool_plan_kernel(plan)) == 0)
            return isa;
    fail_msg("%s is not listed", nnpool_plan_kernel(plan));
    return 0;
}

static void one_call_pools_any_problem_without_indices(void **state) {
    (void)state;
    rng random = {1};
    for (int i = 0; i < PROBLEMS; i++) {
        nnpool_desc desc = next_problem(&random);
        nnpool_plan plan = plan_for(&desc, NULL);
        job work = job_new(&desc);
        nnpool_status status = nnpool_pool(&desc, work.input, work.buffers.input_bytes,
                                           work.buffers.output, work.buffers.output_bytes, NULL);
        assert_int_equal(status, work.buffers.indices ? NNPOOL_INVALID : NNPOOL_OK);
        if (status == NNPOOL_OK)
            assert_output_right(&work, &plan);
        else
            assert_untouched(work.buffers.output, work.buffers.output_bytes);
        job_free(&work);
    }
}

static void a_copy_outlives_plan_descriptor_and_options(void **state) {
    (void)state;
    rng random = {2};
    for (int i = 0; i < PROBLEMS; i++) {
        const nnpool_desc kept = next_problem(&random);
        static struct {
            nnpool_desc desc;
            nnpool_options options;
            nnpool_plan plan;
        } original;
        original.desc = kept;
        original.options = (nnpool_options){.struct_size = sizeof original.options};
        assert_int_equal(nnpool_plan_init(&original.plan, &original.desc, &original.options, NULL),
                         NNPOOL_OK);
        const nnpool_plan before = original.plan;
        nnpool_plan copy = original.plan;
        memset(&original, 0xFF, sizeof original);
        assert_plan_right(&kept, &copy);
        assert_memory_equal(&copy, &before, sizeof copy);
    }
}

static void every_problem_runs_without_workspace(void **state) {
    (void)state;
    nnpool_options options = {.struct_size = sizeof options, .flags = NNPOOL_HAS_WORKSPACE_LIMIT};
    rng random = {3};
    for (int i = 0; i < PROBLEMS; i++) {
        nnpool_desc desc = next_problem(&random);
        nnpool_plan plan = plan_for(&desc, &options);
        assert_int_equal(nnpool_plan_workspace(&plan), 0);
        assert_plan_right(&desc, &plan);
    }
}

/* With ten times the height, a global sum may pass 32 bits, or a tile go to another kernel. */
static bool may_step_up(const nnpool_desc *desc, const char *kernel) {
    const bool is_global_sum = desc->flags & NNPOOL_GLOBAL && desc->op == NNPOOL_AVG;
    return strstr(kernel, "-many_planes") || (is_global_sum && strstr(kernel, "-general"));
}

static void workspace_does_not_grow_with_height(void **state) {
    (void)state;
    rng random = {4};
    for (int i = 0; i < 10 * PROBLEMS; i++) {
        nnpool_desc desc = next_problem(&random);
        if ((desc.flags & (NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES)) ||
            desc.output_size[0] || desc.rank == 3)
            continue;
        reference_problem problem;
        assert_null(reference_resolve(&desc, &problem));
        /* Both are taller than any tile. Whole strides keep the last window valid. */
        desc.shape[problem.first_spatial] += 10000 * problem.axis[0].stride;
        nnpool_desc taller = desc;
        taller.shape[problem.first_spatial] += 90000 * problem.axis[0].stride;
        nnpool_plan plan;
        for (int32_t kernel = 0; plan_on_next_kernel(&taller, &kernel, &plan);) {
            nnpool_options same = {.struct_size = sizeof same, .kernel = nnpool_plan_kernel(&plan)};
            nnpool_plan shorter = plan_for(&desc, &same);
            assert_in_range(nnpool_plan_workspace(&plan), 0,
                            nnpool_plan_workspace(&shorter) *
                                (may_step_up(&desc, same.kernel) ? 2 : 1));
        }
    }
}

static void the_isa_cap_holds(void **state) {
    (void)state;
    nnpool_options options = {.struct_size = sizeof options, .isa = NNPOOL_ISA_PORTABLE};
    rng random = {5};
    for (int i = 0; i < PROBLEMS; i++) {
        nnpool_desc desc = next_problem(&random);
        nnpool_plan capped = plan_for(&desc, &options);
        nnpool_plan best = plan_for(&desc, NULL);
        assert_int_equal(isa_of(&capped), NNPOOL_ISA_PORTABLE);
        assert_true(nnpool_isa_available(isa_of(&best)));
    }
}

static void assert_vector_kernel(const nnpool_desc *desc) {
    nnpool_plan plan = plan_for(desc, NULL);
    if (isa_of(&plan) != NNPOOL_ISA_PORTABLE)
        return;
    platform_print_problem(desc);
    fail_msg("it runs on %s", nnpool_plan_kernel(&plan));
}

static void assert_vector_kernels_for_each_op(nnpool_desc desc) {
    bool is_float = reference_is_float(desc.dtype);
    for (desc.op = NNPOOL_MAX; desc.op <= (is_float ? NNPOOL_RMS : NNPOOL_AVG); desc.op++)
        assert_vector_kernel(&desc);
    desc.flags |= NNPOOL_INDICES;
    for (desc.op = NNPOOL_MAX; desc.op <= NNPOOL_MIN; desc.op++)
        assert_vector_kernel(&desc);
}

static void assert_vector_kernels_for_each_dialect(nnpool_desc desc) {
    const nnpool_quant input = {0.02F, 3};
    const nnpool_quant output = {0.03F, 9};
    assert_vector_kernels_for_each_op(desc);
    for (; !reference_is_float(desc.dtype) && desc.dialect <= last_dialect(); desc.dialect++) {
        assert_vector_kernels_for_each_op(quantised(desc, input, input));
        if (reference_requantises(desc.dialect))
            assert_vector_kernels_for_each_op(quantised(desc, input, output));
    }
}

static void assert_vector_kernels_for_each_window(nnpool_desc input) {
    const int32_t windows[][2] = {{2, 2}, {3, 2}, {3, 1}, {13, 1}, {27, 27}};
    for (int i = 0; i < COUNT_OF(windows); i++)
        assert_vector_kernels_for_each_dialect(with_window(input, windows[i][0], windows[i][1]));
    nnpool_desc dilated = with_window(input, 3, 1);
    nnpool_desc adaptive = input;
    adaptive.flags = NNPOOL_ADAPTIVE;
    for (int i = 0; i < input.rank - 2; i++) {
        dilated.dilation[i] = 2;
        adaptive.output_size[i] = 6;
    }
    assert_vector_kernels_for_each_dialect(dilated);
    assert_vector_kernels_for_each_dialect(adaptive);
    input.flags = NNPOOL_GLOBAL;
    assert_vector_kernels_for_each_dialect(input);
}

static void inference_layers_get_vector_kernels(void **state) {
    (void)state;
    if (!nnpool_isa_available(NNPOOL_ISA_AVX2))
        skip();
    const int32_t dtypes[] = {NNPOOL_F32, NNPOOL_F16, NNPOOL_BF16,
                              NNPOOL_S8,  NNPOOL_U8,  NNPOOL_S16};
    const int64_t sizes[][NNPOOL_MAX_AXES] = {{1000}, {56, 56}, {8, 28, 28}};
    for (int i = 0; i < COUNT_OF(dtypes); i++)
        for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++)
            for (int axes = 1; axes <= NNPOOL_MAX_AXES; axes++)
                assert_vector_kernels_for_each_window(
                    tensor(dtypes[i], layout, 64, axes, sizes[axes - 1]));
}

static void sse41_has_the_common_layers(void **state) {
    (void)state;
    if (!nnpool_isa_available(NNPOOL_ISA_SSE41))
        skip();
    const nnpool_options options = {.struct_size = sizeof options, .isa = NNPOOL_ISA_SSE41};
    const int32_t dtypes[] = {NNPOOL_F32, NNPOOL_S8, NNPOOL_U8};
    const int32_t windows[][2] = {{2, 2}, {3, 2}, {3, 1}, {5, 1}, {13, 1}, {28, 28}};
    for (int i = 0; i < COUNT_OF(dtypes) * COUNT_OF(windows); i++)
        for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
            const int32_t *window = windows[i / COUNT_OF(dtypes)];
            nnpool_desc desc = with_window(image(dtypes[i % COUNT_OF(dtypes)], layout, 64, 28, 28),
                                           window[0], window[1]);
            for (desc.op = NNPOOL_MAX; desc.op <= NNPOOL_AVG; desc.op++) {
                nnpool_plan plan = plan_for(&desc, &options);
                /* A min is left to plain C, though SSE4.1 may transpose its tiles. */
                const bool is_left = desc.op == NNPOOL_MIN &&
                                     strcmp(nnpool_plan_kernel(&plan), "sse41-many_planes") != 0;
                assert_int_equal(isa_of(&plan), is_left ? NNPOOL_ISA_PORTABLE : NNPOOL_ISA_SSE41);
            }
        }
}

static void kernels_have_distinct_names_and_end_portable(void **state) {
    (void)state;
    int32_t isa = 0;
    int32_t count = 0;
    for (; nnpool_kernel_name(count, NULL); count++)
        for (int32_t i = 0; i < count; i++)
            assert_string_not_equal(nnpool_kernel_name(i, NULL), nnpool_kernel_name(count, NULL));
    assert_non_null(nnpool_kernel_name(count - 1, &isa));
    assert_int_equal(isa, NNPOOL_ISA_PORTABLE);
    assert_true(nnpool_isa_available(NNPOOL_ISA_PORTABLE));
    assert_false(nnpool_isa_available(0x7777));
    assert_null(nnpool_kernel_name(-1, NULL));
    assert_null(nnpool_kernel_name(INT32_MAX, NULL));
}

static void assert_options_refused(const nnpool_options *options, const char *field) {
    nnpool_desc desc = with_window(image(NNPOOL_F32, NNPOOL_NHWC, 32, 8, 8), 2, 2);
    nnpool_plan plan;
    nnpool_error error;
    memset(&plan, UNTOUCHED, sizeof plan);
    assert_int_not_equal(nnpool_plan_init(&plan, &desc, options, &error), NNPOOL_OK);
    assert_string_equal(error.field, field);
    assert_untouched(&plan, sizeof plan);
}

static void bad_options(void **state) {
    (void)state;
    const uint32_t size = sizeof(nnpool_options);
    assert_options_refused(&(nnpool_options){0}, "struct_size");
    assert_options_refused(&(nnpool_options){.struct_size = sizeof(void *)}, "struct_size");
    assert_options_refused(&(nnpool_options){size, .flags = 1 << 30}, "flags");
    assert_options_refused(&(nnpool_options){size, .workspace_limit = 64}, "workspace_limit");
    assert_options_refused(&(nnpool_options){size, .isa = -1}, "isa");
    assert_options_refused(&(nnpool_options){size, .reserved = 1}, "reserved");
    assert_options_refused(&(nnpool_options){size, .kernel = "no such kernel"}, "kernel");
    assert_options_refused(&(nnpool_options){size, .kernel = ""}, "kernel");
    struct {
        nnpool_options options;
        uint64_t tail;
    } longer = {{.struct_size = sizeof longer}, 1};
    assert_options_refused(&longer.options, "struct_size");

    int32_t isa = 0;
    for (int32_t i = 0; nnpool_kernel_name(i, &isa); i++) {
        nnpool_options capped = {size, .isa = NNPOOL_ISA_PORTABLE,
                                 .kernel = nnpool_kernel_name(i, NULL)};
        if (isa != NNPOOL_ISA_PORTABLE)
            assert_options_refused(&capped, "kernel");
    }
}

static void missing_results_are_refused(void **state) {
    (void)state;
    nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 1, 4, 4), 2, 2);
    nnpool_geometry unsized = {0};
    assert_int_equal(nnpool_plan_init(NULL, &desc, NULL, NULL), NNPOOL_INVALID);
    assert_int_equal(nnpool_output_shape(&desc, NULL, NULL), NNPOOL_INVALID);
    assert_int_equal(nnpool_resolve(&desc, NULL, NULL), NNPOOL_INVALID);
    assert_int_equal(nnpool_resolve(&desc, &unsized, NULL), NNPOOL_INVALID);
    unsized.struct_size = sizeof(void *);
    assert_int_equal(nnpool_resolve(&desc, &unsized, NULL), NNPOOL_INVALID);
}

static void defaults_are_resolved(void **state) {
    (void)state;
    nnpool_desc desc = image(NNPOOL_F32, NNPOOL_NCHW, 3, 7, 10);
    desc.window[0] = 2;
    desc.window[1] = 3;
    desc.stride[1] = 2;
    desc.dilation[1] = 2;
    desc.padding = NNPOOL_PAD_SAME_LOWER;
    const nnpool_geometry expected = {
        .struct_size = sizeof expected,
        .rank = 4,
        .output_shape = {1, 3, 4, 5},
        .window = {2, 3},
        .stride = {2, 2},
        .dilation = {1, 2},
        .pad_before = {1, 2},
        .pad_after = {0, 1},
        .input_bytes = 840,
        .output_bytes = 240,
    };
    nnpool_geometry geometry = {.struct_size = sizeof geometry};
    assert_int_equal(nnpool_resolve(&desc, &geometry, NULL), NNPOOL_OK);
    assert_memory_equal(&geometry, &expected, sizeof expected);
}

static void version_and_element_sizes(void **state) {
    (void)state;
    char version[32];
    (void)snprintf(version, sizeof version, "%d.%d.%d", NNPOOL_VERSION_MAJOR, NNPOOL_VERSION_MINOR,
                   NNPOOL_VERSION_PATCH);
    assert_string_equal(nnpool_version(), version);
    const int32_t sizes[][2] = {
        {NNPOOL_F32, 4},  {NNPOOL_S8, 1},  {NNPOOL_U8, 1},  {NNPOOL_F16, 2}, {NNPOOL_BF16, 2},
        {NNPOOL_F64, 8},  {NNPOOL_S16, 2}, {NNPOOL_U16, 2}, {NNPOOL_S32, 4}, {NNPOOL_S64, 8},
        {NNPOOL_BOOL, 1}, {0, 0},          {-1, 0},         {1000, 0}};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        assert_int_equal(nnpool_dtype_bytes(sizes[i][0]), sizes[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_call_pools_any_problem_without_indices),
        cmocka_unit_test(a_copy_outlives_plan_descriptor_and_options),
        cmocka_unit_test(every_problem_runs_without_workspace),
        cmocka_unit_test(workspace_does_not_grow_with_height),
        cmocka_unit_test(the_isa_cap_holds),
        cmocka_unit_test(inference_layers_get_vector_kernels),
        cmocka_unit_test(sse41_has_the_common_layers),
        cmocka_unit_test(kernels_have_distinct_names_and_end_portable),
        cmocka_unit_test(bad_options),
        cmocka_unit_test(missing_results_are_refused),
        cmocka_unit_test(defaults_are_resolved),
        cmocka_unit_test(version_and_element_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Sizes near the end of ptrdiff_t. `make check-32-bit` runs these where that is 2^31, in a build
 * that stops at any overflow. */
#include "support.h"

#include <string.h>
#include <sys/mman.h>

static const bool is_32_bit = SIZE_MAX <= UINT32_MAX;

static int64_t most_elements(int32_t dtype) {
    return is_32_bit ? PTRDIFF_MAX / 2 / (int64_t)nnpool_dtype_bytes(dtype) : INT64_C(1) << 46;
}

static nnpool_desc line(int32_t dtype, int32_t layout, int64_t size) {
    return with_window(tensor(dtype, layout, 1, 1, &size), 1, 1);
}

static void assert_overflows(const nnpool_desc *desc, const char *field) {
    nnpool_plan plan;
    nnpool_error error;
    assert_int_equal(nnpool_plan_init(&plan, desc, NULL, &error), NNPOOL_INVALID);
    assert_string_equal(error.field, field);
    assert_non_null(strstr(error.reason, "overflows"));
}

static void plan_on_every_kernel(const nnpool_desc *desc) {
    nnpool_plan plan = plan_for(desc, NULL);
    int32_t kernel = 0;
    do {
        assert_in_range(nnpool_plan_parts(&plan, 64), 1, 64);
        assert_in_range(nnpool_plan_workspace(&plan), 0, 1 << 29);
    } while (plan_on_next_kernel(desc, &kernel, &plan));
}

static void the_largest_tensor_is_planned_and_no_larger(void **state) {
    (void)state;
    for (int32_t dtype = NNPOOL_F32; dtype <= LAST_DTYPE; dtype++)
        for (int32_t op = NNPOOL_MAX; op <= average_or_min(dtype); op++)
            for (int axis = 0; axis < 4 * 2; axis++) {
                nnpool_desc desc = with_window(image(dtype, axis / 4, 1, 1, 1), 3, 1);
                desc.op = op;
                desc.shape[axis % 4] = most_elements(dtype);
                plan_on_every_kernel(&desc);
                desc.shape[axis % 4]++;
                assert_overflows(&desc, "shape");
                desc.shape[axis % 4] = (INT64_C(1) << (is_32_bit ? 32 : 62)) + 5;
                assert_overflows(&desc, "shape");
            }
}

/* The outputs times the taps of each are beyond 64 bits. */
static void the_largest_image_is_planned_with_a_large_window(void **state) {
    (void)state;
    const int32_t side = is_32_bit ? 1 << 11 : 1 << 20;
    for (int32_t dtype = NNPOOL_F32; dtype <= LAST_DTYPE; dtype++)
        for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
            nnpool_desc desc = with_window(image(dtype, layout, 16, side, side), side, 1);
            plan_on_every_kernel(&desc);
            /* An average of s32 has a lower limit. */
            desc.op = dtype == NNPOOL_S32 ? NNPOOL_MIN : average_or_min(dtype);
            plan_on_every_kernel(&desc);
        }
}

static void the_largest_sum_is_planned(void **state) {
    (void)state;
    const int64_t size = most_elements(NNPOOL_U16);
    const nnpool_quant far = {1, UINT16_MAX};
    nnpool_desc desc = quantised(tensor(NNPOOL_U16, NNPOOL_NWC, 1, 1, &size), far, far);
    desc.op = NNPOOL_AVG;
    desc.flags |= NNPOOL_GLOBAL;
    plan_on_every_kernel(&desc);
}

static void what_derives_from_a_shape_is_limited_too(void **state) {
    (void)state;
    nnpool_desc desc = line(NNPOOL_F32, NNPOOL_NWC, 3);
    desc.flags = NNPOOL_HAS_INPUT_STRIDES;
    desc.input_strides[1] = PTRDIFF_MAX / 8;
    assert_overflows(&desc, "input_strides");

    /* With a stride of 0 the elements take no room, but they are still counted. */
    desc.input_strides[1] = desc.window[0] = desc.stride[0] = 0;
    desc.flags |= NNPOOL_ADAPTIVE;
    desc.output_size[0] = 1;
    desc.shape[1] = most_elements(NNPOOL_F32) + 1;
    assert_overflows(&desc, "shape");
    desc.shape[1] = 1;
    desc.output_size[0] = most_elements(NNPOOL_F32) + 1;
    assert_overflows(&desc, "output_size");
}

static void only_32_bits_limit_indices_and_windows(void **state) {
    (void)state;
    nnpool_desc descs[] = {line(NNPOOL_U8, NNPOOL_NWC, 1 << 28),
                           with_window(line(NNPOOL_U8, NNPOOL_NWC, 9), INT32_MAX, 1)};
    descs[0].flags = NNPOOL_INDICES;
    for (int i = 0; i < COUNT_OF(descs); i++) {
        if (is_32_bit)
            assert_overflows(&descs[i], i ? "window" : "shape");
        else
            plan_on_every_kernel(&descs[i]);
    }
}

static void assert_right(nnpool_desc desc) {
    job work = job_new(&desc);
    assert_kernels_right(&work, &desc);
    job_free(&work);
}

/* Each is the largest that 32 bits take: input + pad before + dilated window stay below 2^31. */
static void the_largest_windows_strides_and_dilations(void **state) {
    (void)state;
    enum { SIDE = 9, REACH = INT32_MAX - SIDE };
    const struct {
        int32_t window, stride, dilation, before, after;
    } axes[] = {{REACH, 1, 1, 0, REACH - 1},
                {REACH / 2, 1, 1, (REACH / 2) - 1, 0},
                {REACH / 3 * 2, 1, 1, REACH / 3, (REACH / 3) - 1},
                {2, INT32_MAX, 1, 0, 0},
                {REACH, INT32_MAX, 1, 0, REACH},
                {2, 1, REACH - 1, 0, REACH - 1},
                {REACH / 2, 2, 2, 0, REACH - 3}};
    for (int i = 0; i < COUNT_OF(axes); i++)
        for (int32_t dtype = NNPOOL_F32; dtype <= NNPOOL_S8; dtype++)
            for (int variant = 0; variant < 8; variant++) {
                const int axis = variant / 4;
                nnpool_desc desc = with_window(image(dtype, variant % 2, 17, SIDE, SIDE), 3, 1);
                desc.op = variant & 2 ? NNPOOL_AVG : NNPOOL_MAX;
                desc.window[axis] = axes[i].window;
                desc.stride[axis] = axes[i].stride;
                desc.dilation[axis] = axes[i].dilation;
                desc.pad_before[axis] = axes[i].before;
                desc.pad_after[axis] = axes[i].after;
                assert_right(desc);
            }
}

/* Kernels take a vector's worth of planes at once, which here would span the address space. */
static void two_planes_far_apart(void **state) {
    (void)state;
    enum { APART = (1 << 30) - 100, SIZE = 40 };
    nnpool_desc desc = image(NNPOOL_U8, NNPOOL_NCHW, 2, 1, SIZE);
    desc.flags = NNPOOL_GLOBAL | NNPOOL_HAS_INPUT_STRIDES;
    desc.input_strides[1] = APART;
    desc.input_strides[3] = 1;
    uint8_t *input = map_sparse(APART + SIZE);
    input[3] = 5;
    input[APART + SIZE - 1] = 6;
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
        static char workspace[1 << 16];
        uint8_t output[2] = {0};
        const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                        .input = input,
                                        .input_bytes = APART + SIZE,
                                        .output = output,
                                        .output_bytes = sizeof output,
                                        .workspace = workspace,
                                        .workspace_bytes = sizeof workspace};
        assert_int_equal(nnpool_run(&plan, &buffers, NULL), NNPOOL_OK);
        assert_memory_equal(output, ((uint8_t[]){5, 6}), sizeof output);
    }
    munmap(input, APART + SIZE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_largest_tensor_is_planned_and_no_larger),
        cmocka_unit_test(the_largest_image_is_planned_with_a_large_window),
        cmocka_unit_test(the_largest_sum_is_planned),
        cmocka_unit_test(what_derives_from_a_shape_is_limited_too),
        cmocka_unit_test(only_32_bits_limit_indices_and_windows),
        cmocka_unit_test(the_largest_windows_strides_and_dilations),
        cmocka_unit_test(two_planes_far_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

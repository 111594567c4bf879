/* Windows, strides, dilations and pads up to 2^31 on small tensors of every rank. */
#include "support.h"

enum { PROBLEMS = 1500, MOST_ELEMENTS = 6000, MOST_VISITS = 400000 };

static int32_t draw_extreme(rng *random, int32_t small) {
    switch (between(random, 0, 5)) {
    case 0: return INT32_MAX - between(random, 0, 2);
    case 1: return (1 << between(random, 3, 30)) + between(random, -1, 1);
    default: return between(random, 1, small);
    }
}

static void draw_axis(rng *random, nnpool_desc *desc, int i) {
    desc->window[i] = draw_extreme(random, 4);
    desc->stride[i] = one_in(random, 2) ? 1 : draw_extreme(random, 3);
    desc->dilation[i] = one_in(random, 4) ? draw_extreme(random, 3) : 1;
    if (desc->padding != NNPOOL_PAD_EXPLICIT)
        return;
    int64_t reach = (int64_t)(desc->window[i] - 1) * desc->dilation[i];
    int32_t pads = reach < INT32_MAX ? (int32_t)reach : INT32_MAX;
    desc->pad_before[i] = pads / between(random, 1, 3);
    desc->pad_after[i] = pads - desc->pad_before[i];
}

/* Inputs may repeat or overlap. */
static void draw_input_strides(rng *random, nnpool_desc *desc) {
    desc->flags |= NNPOOL_HAS_INPUT_STRIDES;
    int64_t dense = 1;
    for (int i = desc->rank - 1; i >= 0; dense *= desc->shape[i--])
        desc->input_strides[i] =
            i < desc->rank - 1 && one_in(random, 2) ? between(random, 0, 2) : dense;
}

static nnpool_desc draw_desc(rng *random) {
    nnpool_desc desc = {.struct_size = sizeof desc};
    desc.op = one_in(random, 2) ? NNPOOL_AVG : between(random, NNPOOL_MAX, NNPOOL_MIN);
    desc.dtype = between(random, NNPOOL_F32, one_in(random, 2) ? NNPOOL_U8 : LAST_DTYPE);
    desc.layout = between(random, NNPOOL_NHWC, NNPOOL_NCHW);
    desc.rank = between(random, 3, NNPOOL_MAX_RANK);
    desc.padding = one_in(random, 2) ? NNPOOL_PAD_SAME : NNPOOL_PAD_EXPLICIT;
    desc.divisor_rule = between(random, NNPOOL_DIVIDE_INSIDE, NNPOOL_DIVIDE_GIVEN);
    desc.divisor = desc.divisor_rule == NNPOOL_DIVIDE_GIVEN ? draw_extreme(random, 20) : 0;
    desc.shape[0] = between(random, 1, 2);
    for (int i = 1; i < desc.rank; i++)
        desc.shape[i] = between(random, 1, one_in(random, 2) ? 4 : 70);
    for (int i = 0; i < desc.rank - 2; i++)
        draw_axis(random, &desc, i);
    if (one_in(random, 3))
        draw_input_strides(random, &desc);
    if (desc.op != NNPOOL_AVG && one_in(random, 3))
        desc.flags |= NNPOOL_INDICES;
    if (!reference_is_quantised(desc.dtype))
        return desc;
    desc.dialect = between(random, NNPOOL_DIALECT_DEFAULT, last_dialect());
    nnpool_quant quant = {1, between(random, 0, INT8_MAX)};
    return quantised(desc, quant, quant);
}

static bool is_small(const nnpool_desc *desc, const nnpool_geometry *geometry) {
    const int64_t outputs = (int64_t)(geometry->output_bytes / nnpool_dtype_bytes(desc->dtype));
    int64_t plane = 1;
    for (int i = 0; i < desc->rank - 2; i++)
        plane *= desc->shape[i + (desc->layout == NNPOOL_NCHW ? 2 : 1)];
    return outputs <= MOST_ELEMENTS && outputs <= MOST_VISITS / plane;
}

static void extreme_geometry(void **state) {
    (void)state;
    rng random = {1};
    int tested = 0;
    for (int draws = 0; tested < PROBLEMS && draws < 100 * PROBLEMS; draws++) {
        const nnpool_desc desc = draw_desc(&random);
        nnpool_geometry geometry = {.struct_size = sizeof geometry};
        if (nnpool_resolve(&desc, &geometry, NULL) != NNPOOL_OK || !is_small(&desc, &geometry))
            continue;
        job work = job_new(&desc);
        nnpool_plan plan;
        for (int32_t kernel = 0; plan_on_next_kernel(&desc, &kernel, &plan);) {
            job_run_in_parts(&work, &plan, between(&random, 1, 5));
            assert_output_right(&work, &plan);
        }
        job_free(&work);
        tested++;
    }
    assert_int_equal(tested, PROBLEMS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(extreme_geometry)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Windows, strides, dilations and pads up to 2^31 on small tensors of every rank. The reference
 * would walk every tap, so these walk the input instead. So must the kernels, or this never ends.
 */
#include "platform.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
    if (reference_is_float(desc.dtype))
        return desc;
    desc.dialect = between(random, NNPOOL_DIALECT_DEFAULT, LAST_DIALECT);
    nnpool_quant quant = {1, between(random, 0, INT8_MAX)};
    return quantised(desc, quant, quant);
}

typedef struct problem {
    nnpool_desc desc;
    nnpool_geometry geometry;
    int first_spatial;
    void *input;
} problem;

static int64_t product(const int64_t *sizes, int count) {
    int64_t all = 1;
    for (int i = 0; i < count; i++)
        all *= sizes[i];
    return all;
}

static void unravel(int64_t flat, const int64_t *shape, int rank, int64_t *index) {
    for (int i = rank - 1; i >= 0; flat /= shape[i--])
        index[i] = flat % shape[i];
}

static int64_t ravel(const problem *p, const int64_t *index) {
    int64_t flat = 0;
    for (int i = 0; i < p->desc.rank; i++)
        flat = (flat * p->desc.shape[i]) + index[i];
    return flat;
}

static double input_at(const problem *p, const int64_t *index) {
    int64_t strided = 0;
    for (int i = 0; i < p->desc.rank; i++)
        strided += index[i] * p->desc.input_strides[i];
    return reference_load(p->desc.dtype, p->input,
                          p->desc.flags & NNPOOL_HAS_INPUT_STRIDES ? strided : ravel(p, index));
}

static int64_t window_start(const problem *p, const int64_t *output, int axis) {
    return (output[p->first_spatial + axis] * p->geometry.stride[axis]) -
           p->geometry.pad_before[axis];
}

static bool is_tap(const problem *p, const int64_t *output, const int64_t *input) {
    for (int i = 0; i < p->desc.rank - 2; i++) {
        int64_t distance = input[p->first_spatial + i] - window_start(p, output, i);
        if (distance < 0 || distance % p->desc.dilation[i] ||
            distance / p->desc.dilation[i] >= p->desc.window[i])
            return false;
    }
    return true;
}

/* No window here overhangs its pads, so two of the rules agree. */
static int64_t divisor_of(const problem *p, int64_t inside) {
    switch (p->desc.op == NNPOOL_AVG ? p->desc.divisor_rule : NNPOOL_DIVIDE_INSIDE) {
    case NNPOOL_DIVIDE_INSIDE: return inside;
    case NNPOOL_DIVIDE_GIVEN: return p->desc.divisor;
    default: return product(p->geometry.window, p->desc.rank - 2);
    }
}

/* All that the dialects look at. */
static reference_problem as_reference(const problem *p) {
    reference_problem view = {.desc = p->desc,
                              .axes = p->desc.rank - 2,
                              .first_spatial = p->first_spatial,
                              .channel = p->first_spatial == 2 ? 1 : p->desc.rank - 1,
                              .element_bytes = reference_bytes(p->desc.dtype)};
    memcpy(view.input.shape, p->desc.shape, sizeof view.input.shape);
    memcpy(view.output.shape, p->geometry.output_shape, sizeof view.output.shape);
    for (int i = 0; i < view.axes; i++)
        view.axis[i] = (reference_axis){.input = p->desc.shape[p->first_spatial + i],
                                        .output = p->geometry.output_shape[p->first_spatial + i],
                                        .window = p->geometry.window[i],
                                        .stride = p->geometry.stride[i],
                                        .dilation = p->geometry.dilation[i],
                                        .pad_before = p->geometry.pad_before[i],
                                        .pad_after = p->geometry.pad_after[i]};
    return view;
}

typedef struct expectation {
    double low, high;
    int64_t index;
} expectation;

static expectation expected_mean(const problem *p, const int64_t *output, double sum,
                                 reference_sum codes) {
    int32_t dtype = p->desc.dtype;
    double mean = sum / (double)codes.divisor;
    if (reference_is_float(dtype))
        return (expectation){reference_round(dtype, mean * (1 - 1e-5)),
                             reference_round(dtype, mean * (1 + 1e-5)), 0};
    reference_problem view = as_reference(p);
    codes.channel = output[view.channel];
    double code = fmin(fmax(reference_mean_code(&view, &codes), reference_lowest(dtype)),
                       reference_highest(dtype));
    return (expectation){code, code, 0};
}

static expectation expected_at(const problem *p, int64_t flat) {
    const nnpool_desc *desc = &p->desc;
    const int64_t *plane = desc->shape + p->first_spatial;
    int64_t output[NNPOOL_MAX_RANK] = {0};
    int64_t input[NNPOOL_MAX_RANK];
    unravel(flat, p->geometry.output_shape, desc->rank, output);
    memcpy(input, output, sizeof input);
    expectation best = {0};
    reference_sum codes = {0};
    double sum = 0;
    int64_t inside = 0;
    for (int64_t at = 0; at < product(plane, desc->rank - 2); at++) {
        unravel(at, plane, desc->rank - 2, input + p->first_spatial);
        if (!is_tap(p, output, input))
            continue;
        double value = input_at(p, input);
        if (inside++ == 0 || (desc->op == NNPOOL_MAX ? value > best.low : value < best.low))
            best = (expectation){value, value,
                                 reference_indexes_planes(desc->dialect) ? at : ravel(p, input)};
        sum += value;
        reference_add_code(desc, &codes, (int64_t)value);
    }
    assert_true(inside > 0);
    codes.divisor = divisor_of(p, inside);
    return desc->op == NNPOOL_AVG ? expected_mean(p, output, sum, codes) : best;
}

static void assert_plan_gives(const problem *p, const nnpool_plan *plan, int32_t parts,
                              const expectation *expected) {
    static int64_t indices[MOST_ELEMENTS];
    nnpool_buffers buffers = {.struct_size = sizeof buffers,
                              .input = p->input,
                              .input_bytes = (size_t)p->geometry.input_bytes,
                              .output = calloc((size_t)p->geometry.output_bytes, 1),
                              .output_bytes = (size_t)p->geometry.output_bytes,
                              .workspace = malloc(nnpool_plan_workspace(plan) + 1),
                              .workspace_bytes = nnpool_plan_workspace(plan),
                              .indices = indices,
                              .indices_bytes = (size_t)p->geometry.indices_bytes};
    memset(indices, UNTOUCHED, buffers.indices_bytes);
    for (int32_t part = parts - 1; part >= 0; part--)
        assert_int_equal(nnpool_run_part(plan, &buffers, part, parts, NULL), NNPOOL_OK);
    for (int64_t i = 0; i < product(p->geometry.output_shape, p->desc.rank); i++) {
        double actual = reference_load(p->desc.dtype, buffers.output, i);
        int64_t index = buffers.indices_bytes ? indices[i] : expected[i].index;
        if (actual >= expected[i].low && actual <= expected[i].high && index == expected[i].index)
            continue;
        platform_print_problem(&p->desc);
        fail_msg("%s in %d parts: output %lld is %.9g from %lld, not %.9g from %lld",
                 nnpool_plan_kernel(plan), (int)parts, (long long)i, actual, (long long)index,
                 expected[i].low, (long long)expected[i].index);
    }
    free(buffers.output);
    free(buffers.workspace);
}

/* Floats are positive, so their mean magnitude is their mean. */
static void assert_every_kernel_right(rng *random, problem *p) {
    static expectation expected[MOST_ELEMENTS];
    int32_t dtype = p->desc.dtype;
    double lowest = reference_is_float(dtype) ? 1 : reference_lowest(dtype);
    p->input = malloc((size_t)p->geometry.input_bytes);
    for (size_t i = 0; i < p->geometry.input_bytes / nnpool_dtype_bytes(dtype); i++)
        reference_store(dtype, p->input, (int64_t)i, lowest + between(random, 0, UINT8_MAX));
    for (int64_t i = 0; i < product(p->geometry.output_shape, p->desc.rank); i++)
        expected[i] = expected_at(p, i);
    nnpool_plan plan;
    for (int32_t kernel = 0; plan_on_next_kernel(&p->desc, &kernel, &plan);)
        assert_plan_gives(p, &plan, between(random, 1, 5), expected);
    free(p->input);
}

static bool is_small(const problem *p) {
    int64_t outputs = product(p->geometry.output_shape, p->desc.rank);
    int64_t plane = product(p->desc.shape + p->first_spatial, p->desc.rank - 2);
    return outputs <= MOST_ELEMENTS && outputs <= MOST_VISITS / plane;
}

static void extreme_geometry(void **state) {
    (void)state;
    rng random = {1};
    int tested = 0;
    for (int draws = 0; tested < PROBLEMS && draws < 100 * PROBLEMS; draws++) {
        const nnpool_desc desc = draw_desc(&random);
        problem p = {desc, {.struct_size = sizeof p.geometry}, 0, NULL};
        p.first_spatial = desc.layout == NNPOOL_NCHW ? 2 : 1;
        if (nnpool_resolve(&desc, &p.geometry, NULL) != NNPOOL_OK || !is_small(&p))
            continue;
        assert_every_kernel_right(&random, &p);
        tested++;
    }
    assert_int_equal(tested, PROBLEMS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(extreme_geometry)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

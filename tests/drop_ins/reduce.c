/* The functions for TFLite Micro's MEAN and REDUCE_MAX, against the reference. */
#include "layers.h"
#include "platform.h"

#include <math.h>
#include <nnpool/reduce.h>
#include <string.h>

/* As TFLite's QuantizeMultiplier() splits the ratio of the scales. */
static nnpool_mean_params mean_params(const nnpool_desc *d) {
    int shift = 0;
    const double fraction = frexp((double)d->input_quant.scale / d->output_quant.scale, &shift);
    const int64_t multiplier = (int64_t)(ldexp(fraction, 31) + 0.5);
    const int carry = multiplier > INT32_MAX;
    return (nnpool_mean_params){(int32_t)(multiplier >> carry), shift + carry,
                                d->input_quant.zero_point, d->output_quant.zero_point};
}

static nnpool_reduce_status call(int32_t op, int32_t dtype, const nnpool_reduce_shape *shape,
                                 const nnpool_mean_params *params, const void *in, void *out) {
    if (op == NNPOOL_MAX)
        return dtype == NNPOOL_S8 ? nnpool_reduce_max_s8(shape, in, out)
                                  : nnpool_reduce_max_s16(shape, in, out);
    return dtype == NNPOOL_S8 ? nnpool_mean_s8(shape, params, in, out)
                              : nnpool_mean_s16(shape, params, in, out);
}

static nnpool_quant draw_quant(rng *random, int32_t dtype, int32_t most_octaves) {
    const float fraction = (float)between(random, 1 << 23, 1 << 24) / (float)(1 << 24);
    const float scale = ldexpf(fraction, between(random, -most_octaves, most_octaves));
    return (nnpool_quant){scale,
                          dtype == NNPOOL_S8 || one_in(random, 2) ? between(random, -128, 127) : 0};
}

static nnpool_desc draw_reduction(rng *random) {
    nnpool_desc d = {.struct_size = sizeof d,
                     .flags = NNPOOL_GLOBAL | NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT,
                     .rank = 4,
                     .dialect = NNPOOL_DIALECT_TFLITE_MEAN};
    d.op = one_in(random, 4) ? NNPOOL_MAX : NNPOOL_AVG;
    d.dtype = one_in(random, 2) ? NNPOOL_S8 : NNPOOL_S16;
    const int32_t outer = between(random, 1, 3);
    const int32_t inner = skewed_between(random, 1, 70);
    const int32_t room =
        (int32_t)(platform_region_bytes() < 28000 ? platform_region_bytes() : 28000);
    const int32_t reduced = skewed_between(random, 1, room / 2 / outer / inner);
    const int64_t shape[] = {outer, 1, reduced, inner};
    memcpy(d.shape, shape, sizeof shape);
    const int32_t octaves = one_in(random, 4) ? 6 : 1;
    d.input_quant = d.output_quant = draw_quant(random, d.dtype, octaves);
    if (d.op == NNPOOL_AVG && !one_in(random, 5))
        d.output_quant = draw_quant(random, d.dtype, octaves);
    return d;
}

/* Values near one level, so that long means are not all near zero. */
static void draw_values(rng *random, const reference_problem *problem, void *input) {
    const int32_t dtype = problem->desc.dtype;
    const int32_t highest = (int32_t)reference_highest(dtype);
    const int32_t spread = one_in(random, 4) ? 0 : between(random, 0, (2 * highest) + 1);
    const int32_t ends[] = {-highest - 1, highest - spread};
    const int32_t low = one_in(random, 4) ? PICK(random, ends) : between(random, ends[0], ends[1]);
    for (int64_t i = 0; i < problem->input.elements; i++)
        reference_store(dtype, input, i, between(random, low, low + spread));
}

static bool reduces_a_tensor(rng *random) {
    const nnpool_desc d = draw_reduction(random);
    static reference_problem problem;
    if (reference_resolve(&d, &problem))
        return false;
    const nnpool_reduce_shape shape = {(int32_t)d.shape[0], (int32_t)d.shape[2],
                                       (int32_t)d.shape[3]};
    const nnpool_mean_params params = mean_params(&d);
    void *input = region_end(REGION_INPUT, problem.input.bytes);
    void *output = region_end(REGION_OUTPUT, problem.output.bytes);
    draw_values(random, &problem, input);
    paint(output, problem.output.bytes);
    reference_mismatch mismatch;
    return call(d.op, d.dtype, &shape, &params, input, output) == NNPOOL_REDUCE_OK &&
           reference_check(&problem, input, output, &mismatch) &&
           call(d.op, d.dtype, &shape, &params, input, input) == NNPOOL_REDUCE_OK &&
           memcmp(input, output, problem.output.bytes) == 0;
}

static bool refuses_bad_arguments_of(int32_t op, int32_t dtype) {
    static const nnpool_reduce_shape shape = {2, 3, 2};
    static const nnpool_reduce_shape bad_shapes[] = {
        {0, 3, 2}, {2, 0, 2}, {2, 3, -1}, {1 << 10, 1 << 10, 1 << 10}, {INT32_MAX, INT32_MAX, 4}};
    static const nnpool_mean_params params = {1 << 30, 1, 0, 0};
    static const nnpool_mean_params bad_params[] = {{-1, 1, 0, 0},
                                                    {1 << 30, 31, 0, 0},
                                                    {1 << 30, -32, 0, 0},
                                                    {1 << 30, 1, 32768, 0},
                                                    {1 << 30, 1, 0, -32769}};
    int16_t input[16] = {0};
    int16_t output[16];
    paint(output, sizeof output);
    bool refused = call(op, dtype, NULL, &params, input, output) &&
                   call(op, dtype, &shape, &params, NULL, output) &&
                   call(op, dtype, &shape, &params, input, NULL) &&
                   call(op, dtype, &shape, &params, output, output + 1) &&
                   call(op, dtype, &shape, &params, output + 1, output) &&
                   (op == NNPOOL_MAX || call(op, dtype, &shape, NULL, input, output));
    for (int i = 0; i < COUNT_OF(bad_shapes); i++)
        refused = refused && call(op, dtype, &bad_shapes[i], &params, input, output);
    for (int i = 0; i < COUNT_OF(bad_params) && op == NNPOOL_AVG; i++)
        refused = refused && call(op, dtype, &shape, &bad_params[i], input, output);
    return refused && is_painted(output, sizeof output) &&
           call(op, dtype, &shape, &params, input, output) == NNPOOL_REDUCE_OK;
}

static bool refuses_bad_arguments(rng *random) {
    (void)random;
    return refuses_bad_arguments_of(NNPOOL_AVG, NNPOOL_S8) &&
           refuses_bad_arguments_of(NNPOOL_AVG, NNPOOL_S16) &&
           refuses_bad_arguments_of(NNPOOL_MAX, NNPOOL_S8) &&
           refuses_bad_arguments_of(NNPOOL_MAX, NNPOOL_S16);
}

static bool finds_shapes(rng *random) {
    (void)random;
    static const struct {
        int32_t rank;
        int sizes[5];
        int32_t axis_count, axes[3];
        nnpool_reduce_shape shape; /* Zeros if it is refused. */
    } cases[] = {
        {4, {2, 25, 5, 64}, 2, {1, 2}, {2, 125, 64}},
        {4, {2, 25, 5, 64}, 3, {-2, 1, 2}, {2, 125, 64}},
        {4, {2, 25, 5, 64}, 1, {2}, {50, 5, 64}},
        {4, {2, 25, 5, 64}, 1, {-4}, {1, 2, 8000}},
        {3, {2, 49, 8}, 1, {1}, {2, 49, 8}},
        {2, {3, 7}, 1, {-1}, {3, 7, 1}},
        {5, {2, 3, 4, 5, 6}, 3, {3, 1, 2}, {2, 60, 6}},
        {4, {2, 3, 1, 5}, 2, {1, 3}, {2, 15, 1}},
        {4, {2, 3, 4, 1}, 2, {1, 3}, {2, 3, 4}},
        {4, {2, 1, 1, 5}, 2, {1, 2}, {1, 1, 10}},
        {4, {2, 3, 4, 5}, 1, {4}, {0, 0, 0}},
        {4, {2, 3, 4, 5}, 1, {-5}, {0, 0, 0}},
        {4, {2, 3, 4, 5}, 0, {1}, {0, 0, 0}},
        {4, {2, 0, 4, 5}, 1, {2}, {0, 0, 0}},
        {2, {1 << 16, 1 << 15}, 1, {0}, {0, 0, 0}},
        {0, {1}, 1, {0}, {0, 0, 0}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        nnpool_reduce_shape shape = {0, 0, 0};
        const nnpool_reduce_status status = nnpool_reduce_shape_init(
            &shape, cases[i].sizes, cases[i].rank, cases[i].axes, cases[i].axis_count);
        if (status != (cases[i].shape.outer ? NNPOOL_REDUCE_OK : NNPOOL_REDUCE_INVALID) ||
            memcmp(&shape, &cases[i].shape, sizeof shape) != 0)
            return false;
    }
    nnpool_reduce_shape shape;
    return nnpool_reduce_shape_init(&shape, (const int[]){2, 3, 4, 5}, 4, (const int32_t[]){1, 3},
                                    2) == NNPOOL_REDUCE_UNSUPPORTED;
}

int main(void) {
    return try_seeds("random tensors", reduces_a_tensor, 2000) +
           try_seeds("bad arguments", refuses_bad_arguments, 1) +
           try_seeds("shapes from axes", finds_shapes, 1);
}

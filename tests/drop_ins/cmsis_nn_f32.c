/* CMSIS-NN's f32 functions on random layers, special values and bad arguments. */
#include "layers.h"
#include "platform.h"

#include <float.h>
#include <math.h>

static arm_cmsis_nn_status call(const test_layer *l, bool by_nhwc_name) {
    static __typeof__(arm_max_pool_f32) *const functions[2][2] = {
        {arm_avg_pool_f32, arm_avg_pool_nhwc_f32}, {arm_max_pool_f32, arm_max_pool_nhwc_f32}};
    const nnpool_desc *d = &l->arithmetic;
    const cmsis_nn_geometry g = for_cmsis_nn(l);
    const cmsis_nn_pool_params_f32 params = {
        g.stride, g.padding, {(float)d->clamp_min, (float)d->clamp_max}};
    return functions[d->op == NNPOOL_MAX][by_nhwc_name](NULL, &params, &g.in, l->input, &g.window,
                                                        &g.out, l->output);
}

static bool pools_a_layer(rng *random) {
    const test_layer l = draw_layer(random, draw_clamped(random, NNPOOL_F32), 2);
    const double of_nothing = l.arithmetic.op == NNPOOL_MAX ? -FLT_MAX : 0;
    return call(&l, one_in(random, 2)) == ARM_CMSIS_NN_SUCCESS &&
           is_pooled(&l, clamped(of_nothing, &l.arithmetic));
}

/* These have a loop of their own. The layer is drawn for its buffers, and then cut down. */
static bool pools_neighbours_in_a_row(rng *random) {
    test_layer l = draw_layer(random, draw_clamped(random, NNPOOL_F32), 2);
    const int32_t window = between(random, 2, 3);
    const int32_t pixels = l.y.in * l.x.in;
    const int32_t outputs = pixels / window < l.x.out ? pixels / window : l.x.out;
    l.arithmetic.op = NNPOOL_MAX;
    l.y = (test_axis){1, 1, 1, 1, 0};
    l.x = (test_axis){pixels, outputs ? outputs : 1, window, window, 0};
    l.output_bytes = sizeof(float) * (size_t)l.batch * (size_t)l.x.out * (size_t)l.channels;
    l.output = region_end(REGION_OUTPUT, l.output_bytes);
    return call(&l, false) == ARM_CMSIS_NN_SUCCESS && is_pooled(&l, NAN);
}

static bool max_passes_over_nan(rng *random) {
    (void)random;
    enum { CHANNELS = 5 };
    float input[2][CHANNELS] = {{NAN, 2, NAN, -INFINITY, INFINITY}, {1, NAN, NAN, -INFINITY, 0}};
    const float expected[CHANNELS] = {1, 2, -FLT_MAX, -FLT_MAX, INFINITY};
    float output[CHANNELS];
    const test_layer l = {
        .y = {1, 1, 1, 1, 0},
        .x = {2, 1, 2, 1, 0},
        .batch = 1,
        .channels = CHANNELS,
        .arithmetic = {.op = NNPOOL_MAX, .clamp_min = -INFINITY, .clamp_max = INFINITY},
        .input = input,
        .output = output};
    bool right = call(&l, false) == ARM_CMSIS_NN_SUCCESS;
    for (int i = 0; i < CHANNELS; i++)
        right = right && output[i] == expected[i];
    return right;
}

static bool refuses_bad_arguments(rng *random) {
    const test_layer good = draw_layer(random, draw_clamped(random, NNPOOL_F32), 1);
    test_layer bad[] = {good, good, good, good, good, good, good, good, good};
    bad[0].batch = 0;
    bad[1].channels = -1;
    bad[2].input = NULL;
    bad[3].output = NULL;
    bad[4].x.in = -1;
    bad[5].y.stride = -1;
    bad[6].x.window = -1;
    bad[7].x.pad = -INT32_MAX;
    bad[8].y.pad = INT32_MIN;
    for (int i = 0; i < COUNT_OF(bad); i++)
        if (call(&bad[i], false) != ARM_CMSIS_NN_ARG_ERROR)
            return false;
    return is_painted(good.output, good.output_bytes);
}

int main(void) {
    return try_seeds("random layers", pools_a_layer, 1000) +
           try_seeds("neighbours in a row", pools_neighbours_in_a_row, 400) +
           try_seeds("NaN and infinity", max_passes_over_nan, 1) +
           try_seeds("bad arguments", refuses_bad_arguments, 20);
}

/* CMSIS-NN's integer functions on random layers. */
#include "layers.h"

static arm_cmsis_nn_status call(const test_layer *l) {
    const nnpool_desc *d = &l->arithmetic;
    const cmsis_nn_geometry g = for_cmsis_nn(l);
    const cmsis_nn_pool_params params = {
        g.stride, g.padding, {(int32_t)d->clamp_min, (int32_t)d->clamp_max}};
    if (d->dtype == NNPOOL_S8)
        return (d->op == NNPOOL_MAX ? arm_max_pool_s8 : arm_avgpool_s8)(
            NULL, &params, &g.in, l->input, &g.window, &g.out, l->output);
    return (d->op == NNPOOL_MAX ? arm_max_pool_s16 : arm_avgpool_s16)(
        NULL, &params, &g.in, l->input, &g.window, &g.out, l->output);
}

static bool pools_a_layer(rng *random) {
    const int32_t dtype = one_in(random, 2) ? NNPOOL_S8 : NNPOOL_S16;
    const test_layer l = draw_layer(random, draw_clamped(random, dtype), 2);
    const double old_value = reference_load(dtype, l.output, 0);
    if (l.arithmetic.op == NNPOOL_AVG && l.has_empty_windows)
        return call(&l) == ARM_CMSIS_NN_ARG_ERROR;
    return call(&l) == ARM_CMSIS_NN_SUCCESS && is_pooled(&l, clamped(old_value, &l.arithmetic));
}

int main(void) { return try_seeds("random layers", pools_a_layer, 2000); }

/* ESP-NN's two functions on random layers. */
#include "layers.h"

#include <nnpool/esp_nn.h>

static void call(const test_layer *l) {
    const nnpool_desc *d = &l->arithmetic;
    (d->op == NNPOOL_MAX ? esp_nn_max_pool_s8_ansi : esp_nn_avg_pool_s8_ansi)(
        l->input, (uint16_t)l->x.in, (uint16_t)l->y.in, l->output, (uint16_t)l->x.out,
        (uint16_t)l->y.out, (uint16_t)l->x.stride, (uint16_t)l->y.stride, (uint16_t)l->x.window,
        (uint16_t)l->y.window, (uint16_t)l->x.pad, (uint16_t)l->y.pad, (int32_t)d->clamp_min,
        (int32_t)d->clamp_max, (uint16_t)l->channels);
}

static bool pools_a_layer(rng *random) {
    test_layer l = draw_layer(random, draw_clamped(random, NNPOOL_S8), 1);
    if (l.has_empty_windows) /* ESP-NN's average would divide by zero. */
        l.arithmetic.op = NNPOOL_MAX;
    call(&l);
    return is_pooled(&l, l.arithmetic.clamp_min);
}

static bool stops_at_an_empty_average(rng *random) {
    test_layer l = draw_layer(random, draw_clamped(random, NNPOOL_S8), 1);
    l.arithmetic.op = NNPOOL_AVG;
    l.x.pad = l.x.window;
    l.y.pad = l.y.window;
    call(&l);
    return is_painted(l.output, l.output_bytes);
}

int main(void) {
    return try_seeds("random layers", pools_a_layer, 1000) +
           try_seeds("empty averages", stops_at_an_empty_average, 20);
}

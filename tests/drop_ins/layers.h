/* Random 2-D channels-last layers as other libraries take them: the caller gives the output's size,
 * and a window may lie wholly in the padding. The tests need only printf, and so run on boards. */
#ifndef DROP_INS_LAYERS_H
#define DROP_INS_LAYERS_H

#include <nnpool/cmsis_nn.h>

#include "random.h"
#include "reference.h"

typedef struct test_axis {
    int32_t in, out, window, stride, pad;
} test_axis;

typedef struct test_layer {
    test_axis y, x;
    int32_t batch, channels;
    /* The operator, type, dialect, quantisation and clamp. The geometry is not set. */
    nnpool_desc arithmetic;
    /* Each ends at a guard. */
    void *input, *output;
    size_t input_bytes, output_bytes;
    bool has_empty_windows;
} test_layer;

/* A max or an average in CMSIS-NN's arithmetic. Half of the clamps cut into the input's range. */
nnpool_desc draw_clamped(rng *random, int32_t dtype);

/* The input is random, and the output is painted. */
test_layer draw_layer(rng *random, nnpool_desc arithmetic, int32_t most_images);

/* Whether the reference allows each output, and those of windows with no input are `of_nothing`. */
bool is_pooled(const test_layer *layer, double of_nothing);

static inline double clamped(double value, const nnpool_desc *d) {
    if (value < d->clamp_min)
        return d->clamp_min;
    return value > d->clamp_max ? d->clamp_max : value;
}

void paint(void *bytes, size_t count);
bool is_painted(const void *bytes, size_t count);

/* Runs one trial for each seed, and prints the outcome. Returns the number of failures. */
int try_seeds(const char *name, bool (*trial)(rng *), int32_t seeds);

typedef struct cmsis_nn_geometry {
    cmsis_nn_tile stride, padding;
    cmsis_nn_dims in, window, out;
} cmsis_nn_geometry;

static inline cmsis_nn_geometry for_cmsis_nn(const test_layer *l) {
    return (cmsis_nn_geometry){.stride = {.w = l->x.stride, .h = l->y.stride},
                               .padding = {.w = l->x.pad, .h = l->y.pad},
                               .in = {.n = l->batch, .h = l->y.in, .w = l->x.in, .c = l->channels},
                               .window = {.h = l->y.window, .w = l->x.window},
                               .out = {.h = l->y.out, .w = l->x.out}};
}

#endif

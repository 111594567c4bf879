#include "draw.h"

#include "runner/random.h"

#include <math.h>

/* Small enough for an emulator, and large enough to drown the cost of the call. */
enum { ELEMENTS = 6000, SHORTEST_AXIS = 6 };

enum kind { SLIDING, STRIDED, BLOCKS, DILATED, THIN, ADAPTIVE, GLOBAL };

static void draw_reduction(rng *random, nnpool_desc *desc) {
    static const int32_t ops[] = {NNPOOL_MAX, NNPOOL_MAX, NNPOOL_MIN, NNPOOL_AVG,
                                  NNPOOL_AVG, NNPOOL_AVG, NNPOOL_RMS, NNPOOL_LP};
    static const int32_t floats[] = {NNPOOL_F32, NNPOOL_F16, NNPOOL_BF16, NNPOOL_F64};
    static const int32_t integers[] = {NNPOOL_S8, NNPOOL_U8, NNPOOL_S16, NNPOOL_U16};
    static const double orders[] = {1, 2, 3, 2.5};
    desc->op = PICK(random, ops);
    const bool needs_floats = desc->op == NNPOOL_RMS || desc->op == NNPOOL_LP;
    desc->dtype = needs_floats || one_in(random, 2) ? PICK(random, floats) : PICK(random, integers);
    if (desc->op == NNPOOL_LP)
        desc->p = PICK(random, orders);
    if ((desc->op == NNPOOL_MAX || desc->op == NNPOOL_MIN) && one_in(random, 3))
        desc->flags |= NNPOOL_INDICES;
}

/* Returns the spatial sizes, within `desc`. */
static const int64_t *draw_shape(rng *random, nnpool_desc *desc, int32_t image_scale) {
    static const int32_t axis_counts[] = {1, 2, 2, 3};
    static const int32_t channel_counts[] = {1, 1, 2, 3, 4, 10, 16, 42};
    const int32_t axes = PICK(random, axis_counts);
    const int32_t batch = one_in(random, 4) ? 2 : 1;
    const int32_t channels = PICK(random, channel_counts);
    const bool planar = one_in(random, 2);
    desc->layout = planar ? NNPOOL_CHANNELS_FIRST : NNPOOL_CHANNELS_LAST;
    desc->rank = axes + 2;
    desc->shape[0] = batch;
    desc->shape[planar ? 1 : axes + 1] = channels;

    int64_t *sizes = &desc->shape[planar ? 2 : 1];
    const double side = pow((double)ELEMENTS / batch / channels, 1.0 / axes);
    for (int32_t axis = 0; axis < axes; axis++) {
        const double size = fmax(side * (1 + 0.3 * random_fraction(random)), SHORTEST_AXIS);
        sizes[axis] = lround(size * pow(image_scale, 1.0 / axes));
    }
    return sizes;
}

static void draw_windows(rng *random, nnpool_desc *desc, const int64_t *sizes, int32_t scale) {
    static const enum kind kinds[] = {SLIDING, SLIDING, STRIDED,  STRIDED, BLOCKS,
                                      DILATED, THIN,    ADAPTIVE, GLOBAL};
    const enum kind kind = PICK(random, kinds);
    if (kind == GLOBAL) {
        desc->flags |= NNPOOL_GLOBAL;
        return;
    }
    const int32_t axes = desc->rank - 2;
    const int32_t taps = scale * between(random, 2, axes == 1 ? 30 : 5);
    if (kind == ADAPTIVE) {
        desc->flags |= NNPOOL_ADAPTIVE;
        for (int32_t axis = 0; axis < axes; axis++)
            desc->output_size[axis] = sizes[axis] / taps + 1;
        return;
    }
    const int32_t long_axis = between(random, 0, axes - 1);
    const int32_t stride = kind == STRIDED ? between(random, 2, 4) : 1;
    const int32_t dilation = kind == DILATED ? between(random, 2, 3) : 1;
    desc->padding = one_in(random, 2) ? NNPOOL_PAD_SAME : NNPOOL_PAD_VALID;
    for (int32_t axis = 0; axis < axes; axis++) {
        const int32_t room = (int32_t)sizes[axis] / dilation;
        const int32_t wanted = kind == THIN && axis != long_axis ? 1 : taps;
        desc->window[axis] = wanted < room ? wanted : room;
        desc->stride[axis] = kind == BLOCKS ? desc->window[axis] : stride;
        desc->dilation[axis] = dilation;
    }
}

nnpool_desc draw_scaled_problem(uint32_t seed, int32_t window_scale, int32_t image_scale) {
    rng random = {scramble(seed)};
    nnpool_desc desc = {.struct_size = sizeof desc};
    draw_reduction(&random, &desc);
    const int64_t *sizes = draw_shape(&random, &desc, image_scale);
    draw_windows(&random, &desc, sizes, window_scale);
    return desc;
}

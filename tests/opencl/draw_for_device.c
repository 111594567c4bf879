#include "draw_for_device.h"

static int64_t *channels_of(nnpool_desc *desc) {
    return &desc->shape[desc->layout == NNPOOL_NCHW ? 1 : desc->rank - 1];
}

static int64_t *plane_of(nnpool_desc *desc) {
    return &desc->shape[desc->layout == NNPOOL_NCHW ? 2 : 1];
}

static void round_up_to(int64_t *size, int64_t multiple) {
    *size = (*size + multiple - 1) / multiple * multiple;
}

static void draw_aligned(rng *random, nnpool_desc *desc) {
    draw_geometry(random, desc);
    round_up_to(&plane_of(desc)[desc->rank - 3], 2 << between(random, 0, 4));
    if (one_in(random, 3))
        *channels_of(desc) = between(random, 1, 3);
    else
        round_up_to(channels_of(desc), 2 << between(random, 0, 3));
}

static void draw_few_channels(rng *random, nnpool_desc *desc) {
    static const int32_t channels[] = {1, 1, 2, 3, 4, 5, 8, 16, 20};
    desc->rank = between(random, 3, 5);
    desc->shape[0] = between(random, 1, 2);
    *channels_of(desc) = PICK(random, channels);
}

static void draw_long_global(rng *random, nnpool_desc *desc) {
    static const int32_t longest[] = {60000, 250, 40};
    draw_few_channels(random, desc);
    desc->flags |= NNPOOL_GLOBAL;
    const bool aligned = one_in(random, 2);
    for (int i = 0; i < desc->rank - 2; i++) {
        plane_of(desc)[i] = between(random, 1, longest[desc->rank - 3]);
        round_up_to(&plane_of(desc)[i], aligned ? 16 : 1);
    }
}

/* One axis has long windows or bins, and the others short ones. */
static void draw_long_axis(rng *random, nnpool_desc *desc) {
    draw_few_channels(random, desc);
    const int long_axis = between(random, 0, desc->rank - 3);
    const bool adaptive = one_in(random, 6);
    desc->flags |= adaptive ? NNPOOL_ADAPTIVE : 0;
    for (int i = 0; i < desc->rank - 2; i++) {
        const bool is_long = i == long_axis;
        const int32_t longest = one_in(random, 4) ? 2500 : 300;
        const int32_t window = is_long ? between(random, 40, longest) : between(random, 1, 2);
        const int32_t dilation = is_long && one_in(random, 3) ? between(random, 2, 6) : 1;
        const int32_t extent = ((window - 1) * dilation) + 1;
        const int32_t stride = is_long && one_in(random, 2) ? skewed_between(random, 1, window) : 1;
        plane_of(desc)[i] = extent + between(random, 0, is_long ? 20 * stride : 4);
        if (adaptive) {
            desc->output_size[i] = between(random, 1, 7);
            continue;
        }
        desc->window[i] = window;
        desc->stride[i] = stride;
        desc->dilation[i] = dilation;
        desc->pad_before[i] = one_in(random, 2) ? skewed_between(random, 0, window - 1) : 0;
        desc->pad_after[i] = one_in(random, 2) ? skewed_between(random, 0, window - 1) : 0;
    }
}

void draw_device_geometry(rng *random, nnpool_desc *desc) {
    switch (desc->op == NNPOOL_UNPOOL ? 7 : between(random, 0, 7)) {
    case 0: draw_long_global(random, desc); break;
    case 1: draw_long_axis(random, desc); break;
    case 2:
    case 3: draw_aligned(random, desc); break;
    default: draw_geometry(random, desc); break;
    }
}

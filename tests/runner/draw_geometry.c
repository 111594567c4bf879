/* Shapes and windows come in families, so that each specialised kernel meets many problems. */
#include "draw.h"

enum { HEIGHT, WIDTH, AXES };

typedef struct sizes {
    int32_t batch, channels;
    int32_t plane[AXES];
} sizes;

/* ---- Windows ---- */

static void draw_same_or_valid(rng *random, nnpool_desc *desc) {
    desc->padding = between(random, NNPOOL_PAD_VALID, NNPOOL_PAD_SAME_LOWER);
}

/* 2x2 and 3x3 at strides 1 and 2. */
static void draw_common_window(rng *random, nnpool_desc *desc) {
    int32_t window = between(random, 2, 3);
    int32_t stride = between(random, 1, 2);
    int32_t pad = between(random, 0, 1);
    bool uneven = one_in(random, 3);
    bool named_padding = one_in(random, 4);
    for (int i = 0; i < AXES; i++) {
        desc->window[i] = window;
        desc->stride[i] = stride;
        if (named_padding)
            continue;
        desc->pad_before[i] = uneven ? between(random, 0, 1) : pad;
        desc->pad_after[i] = uneven ? between(random, 0, 1) : pad;
    }
    if (named_padding)
        draw_same_or_valid(random, desc);
}

/* A pad as long as the window's extent is mostly refused, but not when the stride skips it. */
static void draw_padding(rng *random, nnpool_desc *desc) {
    if (one_in(random, 3)) {
        draw_same_or_valid(random, desc);
        return;
    }
    for (int i = 0; i < AXES; i++) {
        int32_t most = (desc->window[i] - 1) * (desc->dilation[i] ? desc->dilation[i] : 1);
        desc->pad_before[i] = between(random, 0, most);
        desc->pad_after[i] = between(random, 0, most + 1);
    }
}

static void draw_small_window(rng *random, nnpool_desc *desc) {
    bool dilated = one_in(random, 3);
    for (int i = 0; i < AXES; i++) {
        desc->window[i] = skewed_between(random, 1, 8);
        desc->stride[i] = skewed_between(random, 0, 6);
        desc->dilation[i] = between(random, 0, dilated ? 4 : 1);
    }
    draw_padding(random, desc);
}

static void draw_large_window(rng *random, nnpool_desc *desc) {
    bool strided = one_in(random, 4);
    for (int i = 0; i < AXES; i++) {
        desc->window[i] = between(random, 5, one_in(random, 6) ? 70 : 20);
        desc->stride[i] = strided ? skewed_between(random, 0, 20) : 1;
    }
    if (one_in(random, 2))
        desc->window[WIDTH] = desc->window[HEIGHT];
    if (one_in(random, 3)) {
        int thin = between(random, HEIGHT, WIDTH);
        desc->window[thin] = between(random, 1, 3);
    }
    draw_padding(random, desc);
}

/* ---- Tensors ---- */

static void draw_plane(rng *random, sizes *size, int32_t most_height, int32_t most_width) {
    size->plane[HEIGHT] = between(random, 1, most_height);
    size->plane[WIDTH] = between(random, 1, most_width);
}

static int32_t draw_channels(rng *random) {
    if (one_in(random, 12))
        return between(random, 131, 600);
    return one_in(random, 6) ? 8 * between(random, 1, 16) : between(random, 1, 130);
}

static sizes draw_sizes(rng *random, int32_t layout) {
    sizes size = {.batch = one_in(random, 3) ? between(random, 2, 3) : 1};
    if (one_in(random, 100))
        size.batch = 0;
    switch (between(random, 0, layout == NNPOOL_NHWC ? 8 : 5)) {
    case 0: /* Tiny. */
        size.channels = skewed_between(random, 1, 40);
        draw_plane(random, &size, 4, 4);
        break;
    case 1:
    case 2: /* Few channels on wide rows. */
        size.channels = skewed_between(random, 1, 8);
        draw_plane(random, &size, 9, 300);
        break;
    case 3: /* Tall enough for any ring of rows to wrap. */
        size.channels = skewed_between(random, 1, 40);
        draw_plane(random, &size, 48, 70);
        break;
    case 4: /* Many narrow planes. */
        size.channels = between(random, 1, 100);
        draw_plane(random, &size, 16, 16);
        break;
    default:
        size.channels = draw_channels(random);
        draw_plane(random, &size, 9, 12);
        break;
    }
    return size;
}

/* Mostly makes room for the window, so that few problems are refused or all border. */
static void fit_window(rng *random, const nnpool_desc *desc, sizes *size) {
    for (int i = 0; i < AXES; i++)
        if (size->plane[i] < desc->window[i] && !one_in(random, 4))
            size->plane[i] += desc->window[i] - 1;
}

/* The whole plane, by flag or by size, or a little less than it. */
static void draw_global_window(rng *random, nnpool_desc *desc, sizes *size) {
    if (one_in(random, 3)) {
        size->channels = skewed_between(random, 1, 130);
        draw_plane(random, size, 90, 90);
    }
    if (one_in(random, 2)) {
        desc->flags |= NNPOOL_GLOBAL;
        return;
    }
    bool whole = one_in(random, 2);
    for (int i = 0; i < AXES; i++) {
        int32_t spare = whole ? 0 : between(random, 0, 2);
        desc->window[i] = size->plane[i] > spare ? size->plane[i] - spare : 1;
        desc->stride[i] = between(random, 0, 2);
        desc->pad_before[i] = !whole && one_in(random, 6);
        desc->pad_after[i] = !whole && one_in(random, 6);
    }
}

static void set_shape(nnpool_desc *desc, const sizes *size) {
    bool planar = desc->layout == NNPOOL_NCHW;
    desc->rank = 2 + AXES;
    desc->shape[0] = size->batch;
    desc->shape[planar ? 1 : 1 + AXES] = size->channels;
    for (int i = 0; i < AXES; i++)
        desc->shape[(planar ? 2 : 1) + i] = size->plane[i];
}

/* Ceil, or an explicit size that may leave input unread or run over the pads. */
static void draw_size_rule(rng *random, nnpool_desc *desc) {
    if ((desc->flags & NNPOOL_GLOBAL) || !one_in(random, 3))
        return;
    reference_problem rounded_down;
    if (desc->padding >= NNPOOL_PAD_SAME || one_in(random, 2) ||
        reference_resolve(desc, &rounded_down)) {
        desc->flags |= NNPOOL_CEIL;
        return;
    }
    for (int i = 0; i < AXES; i++) {
        int64_t output = rounded_down.axis[i].output + 1 - skewed_between(random, 0, 8);
        desc->output_size[i] = output > 1 ? output : 1;
    }
}

void draw_geometry(rng *random, nnpool_desc *desc) {
    sizes size = draw_sizes(random, desc->layout);
    switch (between(random, 0, 6)) {
    case 0: draw_global_window(random, desc, &size); break;
    case 1: draw_large_window(random, desc); break;
    case 2:
    case 3: draw_small_window(random, desc); break;
    default: draw_common_window(random, desc); break;
    }
    fit_window(random, desc, &size);
    set_shape(desc, &size);
    draw_size_rule(random, desc);
}

/* Shapes and windows come in families, so that each specialised kernel meets many problems. */
#include "draw.h"

typedef struct sizes {
    int32_t batch, channels;
    int32_t plane[NNPOOL_MAX_AXES];
} sizes;

static int axes_of(const nnpool_desc *desc) { return desc->rank - 2; }

/* ---- Windows ---- */

static void draw_same_or_valid(rng *random, nnpool_desc *desc) {
    desc->padding = between(random, NNPOOL_PAD_VALID, NNPOOL_PAD_SAME_LOWER);
}

/* Windows of 2, 3 and 5 at strides 1 and 2. */
static void draw_common_window(rng *random, nnpool_desc *desc) {
    int32_t window = one_in(random, 6) ? 5 : between(random, 2, 3);
    int32_t stride = between(random, 1, 2);
    int32_t pad = between(random, 0, window / 2);
    bool uneven = one_in(random, 3);
    bool named_padding = one_in(random, 4);
    for (int i = 0; i < axes_of(desc); i++) {
        desc->window[i] = window;
        desc->stride[i] = stride;
        if (named_padding)
            continue;
        desc->pad_before[i] = uneven ? between(random, 0, window / 2) : pad;
        desc->pad_after[i] = uneven ? between(random, 0, window / 2) : pad;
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
    for (int i = 0; i < axes_of(desc); i++) {
        int32_t most = (desc->window[i] - 1) * (desc->dilation[i] ? desc->dilation[i] : 1);
        desc->pad_before[i] = between(random, 0, most);
        desc->pad_after[i] = between(random, 0, most + 1);
    }
}

static void draw_small_window(rng *random, nnpool_desc *desc) {
    bool dilated = one_in(random, 3);
    for (int i = 0; i < axes_of(desc); i++) {
        desc->window[i] = skewed_between(random, 1, 8);
        desc->stride[i] = skewed_between(random, 0, 6);
        desc->dilation[i] = between(random, 0, dilated ? 4 : 1);
    }
    draw_padding(random, desc);
}

static void draw_large_window(rng *random, nnpool_desc *desc) {
    static const int32_t usual[] = {100, 20, 7};
    static const int32_t most[] = {700, 70, 12};
    int last = axes_of(desc) - 1;
    bool strided = one_in(random, 4);
    for (int i = 0; i <= last; i++) {
        desc->window[i] = between(random, 5, one_in(random, 6) ? most[last] : usual[last]);
        desc->stride[i] = strided ? skewed_between(random, 0, 20) : 1;
    }
    if (one_in(random, 2))
        desc->window[last] = desc->window[0];
    if (last > 0 && one_in(random, 3)) {
        int thin = between(random, 0, last);
        desc->window[thin] = between(random, 1, 3);
    }
    draw_padding(random, desc);
}

/* ---- Tensors ---- */

/* A row may be as long as such a plane is large. A volume shares the height with its depth. */
static void draw_plane(rng *random, const nnpool_desc *desc, sizes *size, int32_t most_height,
                       int32_t most_width) {
    int last = axes_of(desc) - 1;
    if (last == 0 && one_in(random, 2))
        most_width *= most_height;
    size->plane[last] = between(random, 1, most_width);
    if (last > 0)
        size->plane[last - 1] = between(random, 1, last == 2 ? 2 + (most_height / 3) : most_height);
    if (last > 1)
        size->plane[0] = between(random, 1, 6);
}

static int32_t draw_channels(rng *random) {
    if (one_in(random, 12))
        return between(random, 131, 600);
    return one_in(random, 6) ? 8 * between(random, 1, 16) : between(random, 1, 130);
}

static sizes draw_sizes(rng *random, const nnpool_desc *desc) {
    sizes size = {.batch = one_in(random, 3) ? between(random, 2, 3) : 1};
    if (one_in(random, 100))
        size.batch = 0;
    switch (between(random, 0, desc->layout == NNPOOL_NHWC ? 8 : 5)) {
    case 0: /* Tiny. */
        size.channels = skewed_between(random, 1, 40);
        draw_plane(random, desc, &size, 4, 4);
        break;
    case 1:
    case 2: /* Few channels on wide rows. */
        size.channels = skewed_between(random, 1, 8);
        draw_plane(random, desc, &size, 9, 300);
        break;
    case 3: /* Tall enough for any ring of rows to wrap. */
        size.channels = skewed_between(random, 1, 40);
        draw_plane(random, desc, &size, 48, 70);
        break;
    case 4: /* Many narrow planes. */
        size.channels = between(random, 1, 100);
        draw_plane(random, desc, &size, 16, 16);
        break;
    default:
        size.channels = draw_channels(random);
        draw_plane(random, desc, &size, 9, 12);
        break;
    }
    return size;
}

/* Mostly makes room for the window, so that few problems are refused or all border. */
static void fit_window(rng *random, const nnpool_desc *desc, sizes *size) {
    for (int i = 0; i < axes_of(desc); i++)
        if (size->plane[i] < desc->window[i] && !one_in(random, 4))
            size->plane[i] += desc->window[i] - 1;
}

/* The whole plane, by flag or by size, or a little less than it. */
static void draw_global_window(rng *random, nnpool_desc *desc, sizes *size) {
    if (one_in(random, 3)) {
        size->channels = skewed_between(random, 1, 130);
        draw_plane(random, desc, size, 90, 90);
    }
    if (one_in(random, 2)) {
        desc->flags |= NNPOOL_GLOBAL;
        return;
    }
    bool whole = one_in(random, 2);
    for (int i = 0; i < axes_of(desc); i++) {
        int32_t spare = whole ? 0 : between(random, 0, 2);
        desc->window[i] = size->plane[i] > spare ? size->plane[i] - spare : 1;
        desc->stride[i] = between(random, 0, 2);
        desc->pad_before[i] = !whole && one_in(random, 6);
        desc->pad_after[i] = !whole && one_in(random, 6);
    }
}

/* Bins that tile the input, bins that overlap, or more bins than inputs. */
static void draw_adaptive_bins(rng *random, nnpool_desc *desc, sizes *size) {
    desc->flags |= NNPOOL_ADAPTIVE;
    bool tiling = one_in(random, 4);
    for (int i = 0; i < axes_of(desc); i++) {
        int32_t input = size->plane[i];
        int32_t bins = one_in(random, 5) ? between(random, input, (2 * input) + 2)
                                         : skewed_between(random, 1, input);
        desc->output_size[i] = bins;
        if (tiling)
            size->plane[i] = (input + bins - 1) / bins * bins;
    }
}

/* An output size may stand beside the window, or in its place. */
static void draw_unpool_window(rng *random, nnpool_desc *desc, const sizes *size) {
    bool sized = one_in(random, 3);
    if (!sized || one_in(random, 2))
        (one_in(random, 2) ? draw_common_window : draw_small_window)(random, desc);
    for (int i = 0; i < axes_of(desc) && sized && desc->padding < NNPOOL_PAD_SAME; i++)
        desc->output_size[i] = between(random, 1, 3 * size->plane[i]);
}

static void set_shape(nnpool_desc *desc, const sizes *size) {
    bool planar = desc->layout == NNPOOL_NCHW;
    desc->shape[0] = size->batch;
    desc->shape[planar ? 1 : desc->rank - 1] = size->channels;
    for (int i = 0; i < axes_of(desc); i++)
        desc->shape[(planar ? 2 : 1) + i] = size->plane[i];
}

/* Ceil, or an explicit size that may leave input unread or run over the pads. */
static void draw_size_rule(rng *random, nnpool_desc *desc) {
    if ((desc->flags & (NNPOOL_GLOBAL | NNPOOL_ADAPTIVE)) || !one_in(random, 3))
        return;
    reference_problem rounded_down;
    if (desc->padding >= NNPOOL_PAD_SAME || one_in(random, 2) ||
        reference_resolve(desc, &rounded_down)) {
        desc->flags |= NNPOOL_CEIL;
        return;
    }
    for (int i = 0; i < axes_of(desc); i++) {
        int64_t output = rounded_down.axis[i].output + 1 - skewed_between(random, 0, 8);
        desc->output_size[i] = output > 1 ? output : 1;
    }
}

static void draw_window(rng *random, nnpool_desc *desc, sizes *size) {
    switch (between(random, 0, 7)) {
    case 0: draw_global_window(random, desc, size); break;
    case 1: draw_adaptive_bins(random, desc, size); break;
    case 2: draw_large_window(random, desc); break;
    case 3:
    case 4: draw_small_window(random, desc); break;
    default: draw_common_window(random, desc); break;
    }
    fit_window(random, desc, size);
}

void draw_geometry(rng *random, nnpool_desc *desc) {
    static const int32_t ranks[] = {3, 4, 4, 4, 4, 5};
    desc->rank = PICK(random, ranks);
    sizes size = draw_sizes(random, desc);
    if (desc->op == NNPOOL_UNPOOL)
        draw_unpool_window(random, desc, &size);
    else
        draw_window(random, desc, &size);
    /* This dialect rounds whole blocks of 16 channels differently from the rest. */
    if (desc->dialect == NNPOOL_DIALECT_TFLITE_MEAN_KEEPDIMS && one_in(random, 2)) {
        size.channels = 16 * (1 + (size.channels / 16));
        size.channels += between(random, -2, 9);
    }
    set_shape(desc, &size);
    if (desc->op != NNPOOL_UNPOOL)
        draw_size_rule(random, desc);
}

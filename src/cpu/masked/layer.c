/* Cuts a layer into strips, so that the loops see only real taps and one divisor. */
#include "cpu/masked/layer.h"

ALWAYS_INLINE struct taps taps_of(const struct slide *s, ptrdiff_t o) {
    const struct axis axis = {
        .in = s->in, .window = s->window, .stride = s->stride, .dilation = 1, .pad_before = s->pad};
    return clipped_taps(&axis, o);
}

/* How many outputs from `o` on have as many taps as it has, a stride apart. */
ALWAYS_INLINE ptrdiff_t alike(const struct slide *s, ptrdiff_t o, struct taps taps) {
    if (taps.count != s->window || !s->stride)
        return 1;
    const size_t room = (size_t)(s->in - s->window - taps.first);
    return lesser(s->out - o, (ptrdiff_t)(room / (size_t)s->stride) + 1);
}

bool nnpool_mcu_pool(const struct layer *layer, const char *in, char *out) {
    const struct slide *height = &layer->height;
    const struct slide *width = &layer->width;
    struct strip strip;
    strip.layer = layer;
    strip.in_step = lesser(width->stride, width->in) * width->in_step;
    strip.out_step = width->out_step;
    strip.bytes = layer->bytes;
    strip.row_step = height->in_step;
    strip.column_step = width->in_step;
    for (ptrdiff_t y = 0; y < height->out; y++) {
        const struct taps rows = taps_of(height, y);
        strip.rows = rows.count;
        for (ptrdiff_t x = 0; x < width->out; x += strip.pixels) {
            const struct taps columns = taps_of(width, x);
            strip.columns = columns.count;
            strip.out = out + (y * height->out_step) + (x * width->out_step);
            strip.pixels = 1;
            if (rows.count > 0 && columns.count > 0) {
                strip.in = in + (rows.first * height->in_step) + (columns.first * width->in_step);
                strip.pixels = alike(width, x, columns);
                layer->pool(&strip);
            } else if (layer->reduction != REDUCE_MAX) {
                return false;
            }
            if (layer->clamp)
                layer->clamp(&strip);
        }
    }
    return true;
}

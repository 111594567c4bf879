/* Cuts a layer into strips, so that the loops see only real taps and one divisor. */
#include "cpu/masked/layer.h"

/* Neighbouring outputs of one axis that have the same number of taps, a stride apart. */
struct alike {
    ptrdiff_t first, taps, outputs;
};

ALWAYS_INLINE struct alike alike_from(const struct slide *s, ptrdiff_t o) {
    const ptrdiff_t start = (o * s->stride) - s->pad;
    const ptrdiff_t room = s->in - start;
    if (start < 0 || room < s->window) {
        const ptrdiff_t first = greater(start, 0);
        return (struct alike){first, lesser(room, s->window) - (first - start), 1};
    }
    /* A loop instead of a division: some cores cannot divide, and on most layers the loop takes no
     * turn. */
    ptrdiff_t outputs = s->out - o;
    while ((outputs - 1) * s->stride > room - s->window)
        outputs--;
    return (struct alike){start, s->window, outputs};
}

/* Whether outputs may be written in any order: none overwrites input, and no average stops at an
 * empty window in the middle of a row. */
ALWAYS_INLINE bool allows_any_order(const struct layer *layer, const char *in, const char *out) {
    const struct slide *w = &layer->width;
    const ptrdiff_t last =
        ((layer->height.out - 1) * layer->height.out_step) + ((w->out - 1) * w->out_step);
    return (uintptr_t)in - (uintptr_t)out >= (size_t)(last + layer->bytes) && w->pad < w->window &&
           ((w->out - 1) * w->stride) - w->pad < w->in;
}

ALWAYS_INLINE bool has_one_whole_window(const struct slide *s) {
    return s->out == 1 && !s->pad && (size_t)s->window - 1 < (size_t)s->in;
}

ALWAYS_INLINE void finish_strip(const struct layer *layer, const struct strip *strip) {
    layer->pool(strip);
    if (layer->clamp)
        layer->clamp(strip);
}

/* Pools `lines` rows of outputs like the strip's, in as few strips as it can. */
ALWAYS_INLINE void pool_block(struct strip *s, ptrdiff_t lines) {
    const struct slide *height = &s->layer->height;
    ptrdiff_t in_step = 0;
    ptrdiff_t out_step = 0;
    if (lines > 1) {
        in_step = height->stride * height->in_step;
        out_step = height->out_step;
        if (s->pixels == 1 || (!NNPOOL_SIZE_FIRST && lines > 2 * s->pixels)) {
            const struct strip along_rows = *s;
            s->pixels = lines;
            s->in_step = in_step;
            s->out_step = out_step;
            lines = along_rows.pixels;
            in_step = along_rows.in_step;
            out_step = along_rows.out_step;
        }
    }
    for (;; s->in += in_step, s->out += out_step) {
        finish_strip(s->layer, s);
        if (!--lines)
            return;
    }
}

bool nnpool_mcu_pool(const struct layer *layer, const char *in, char *out) {
    const struct slide *height = &layer->height;
    const struct slide *width = &layer->width;
    struct strip strip;
    strip.layer = layer;
    strip.bytes = layer->bytes;
    strip.row_step = height->in_step;
    strip.column_step = width->in_step;
    /* A shortcut, because on a small global layer the set-up below would take longer than the
     * taps. */
    if (!NNPOOL_SIZE_FIRST && has_one_whole_window(height) && has_one_whole_window(width)) {
        strip.in = in;
        strip.out = out;
        strip.pixels = 1;
        strip.in_step = strip.out_step = 0;
        strip.rows = height->window;
        strip.columns = width->window;
        finish_strip(layer, &strip);
        return true;
    }
    for (ptrdiff_t y = 0; y < height->out;) {
        struct alike rows = alike_from(height, y);
        if (rows.outputs > 1 && width->out > 1 &&
            (NNPOOL_SIZE_FIRST || !allows_any_order(layer, in, out)))
            rows.outputs = 1;
        strip.rows = rows.taps;
        for (ptrdiff_t x = 0; x < width->out;) {
            const struct alike columns = alike_from(width, x);
            strip.columns = columns.taps;
            strip.pixels = columns.outputs;
            strip.in_step = lesser(width->stride, width->in) * width->in_step;
            strip.out_step = width->out_step;
            strip.out = out + (y * height->out_step) + (x * width->out_step);
            x += columns.outputs;
            if (rows.taps > 0 && columns.taps > 0) {
                strip.in = in + (rows.first * height->in_step) + (columns.first * width->in_step);
                pool_block(&strip, rows.outputs);
                continue;
            }
            if (layer->reduction != REDUCE_MAX)
                return false;
            /* Empty columns have made allows_any_order() false, so only empty rows are cut here. */
            rows.outputs = 1;
            if (layer->clamp)
                layer->clamp(&strip);
        }
        y += rows.outputs;
    }
    return true;
}

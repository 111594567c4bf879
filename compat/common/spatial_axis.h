/* Where windows meet the input. Unlike nnpool, other libraries accept windows that lie wholly in
 * the padding. */
#ifndef NNPOOL_SPATIAL_AXIS_H
#define NNPOOL_SPATIAL_AXIS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The stride is not negative. */
struct spatial_axis {
    int32_t in, out, window, stride, pad;
};

/* Positions from `first` up to, and without, `end`. */
struct interval {
    int32_t first, end;
};

static inline bool is_empty(struct interval i) { return i.first >= i.end; }

static inline int32_t within_input(const struct spatial_axis *s, int64_t position) {
    if (position <= 0)
        return 0;
    return position < s->in ? (int32_t)position : s->in;
}

static inline int64_t start_of_window(const struct spatial_axis *s, int32_t output) {
    return ((int64_t)output * s->stride) - s->pad;
}

static inline struct interval inputs_of(const struct spatial_axis *s, int32_t output) {
    const int64_t start = start_of_window(s, output);
    return (struct interval){within_input(s, start), within_input(s, start + s->window)};
}

static inline struct interval outputs_with_input(const struct spatial_axis *s) {
    struct interval outputs = {0, s->out};
    while (!is_empty(outputs) && is_empty(inputs_of(s, outputs.first)))
        outputs.first++;
    while (!is_empty(outputs) && is_empty(inputs_of(s, outputs.end - 1)))
        outputs.end--;
    return outputs;
}

/* Writes `code` to the outputs of one image whose windows have no input. */
static inline void fill_empty_windows(const struct spatial_axis *height,
                                      const struct spatial_axis *width, int32_t channels,
                                      int8_t code, int8_t *out) {
    const struct interval rows = outputs_with_input(height);
    const struct interval columns = outputs_with_input(width);
    if (rows.end - rows.first == height->out && columns.end - columns.first == width->out)
        return;
    for (int32_t y = 0; y < height->out; y++)
        for (int32_t x = 0; x < width->out; x++, out += channels)
            if (y < rows.first || y >= rows.end || x < columns.first || x >= columns.end)
                for (int32_t channel = 0; channel < channels; channel++)
                    out[channel] = code;
}

#endif

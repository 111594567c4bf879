/* The geometry of one spatial axis. Every size, pad and tap count comes from here. */
#ifndef NNPOOL_AXIS_H
#define NNPOOL_AXIS_H

#include <stdbool.h>

#include "base/compiler.h"
#include "nnpool/nnpool.h"

struct range {
    ptrdiff_t begin, end;
};

static inline ptrdiff_t length(struct range range) { return range.end - range.begin; }

struct axis {
    ptrdiff_t in, out;
    ptrdiff_t window, stride, dilation, pad_before, pad_after;
    struct range interior; /* The outputs whose taps all lie inside the input. */
    ptrdiff_t in_step, out_step;
    /* Adaptive bins that no window and stride give. `window` is then the largest bin, `stride` is
     * rounded up, and there is no interior. */
    bool uneven;
};

static inline bool pads_same(const nnpool_desc *desc) {
    return desc->padding == NNPOOL_PAD_SAME || desc->padding == NNPOOL_PAD_SAME_LOWER;
}

/* Resolves spatial axis `index` of the descriptor, whose input size is `in`. Sets no steps. */
nnpool_status nnpool_axis_init(struct axis *axis, const nnpool_desc *desc, int index, int64_t in,
                               nnpool_error *error);

static inline ptrdiff_t window_start(const struct axis *a, ptrdiff_t o) {
    if (UNLIKELY(a->uneven))
        return (ptrdiff_t)((int64_t)o * a->in / a->out);
    return (o * a->stride) - a->pad_before;
}

static inline ptrdiff_t window_extent(const struct axis *a) {
    return ((a->window - 1) * a->dilation) + 1;
}

/* How many of a window's taps lie within `distance` of its start. */
static inline ptrdiff_t taps_within(const struct axis *a, ptrdiff_t distance) {
    if (distance <= 0)
        return 0;
    return lesser(a->window, a->dilation == 1 ? distance : divide_up(distance, a->dilation));
}

static inline ptrdiff_t most_inside(const struct axis *a) { return taps_within(a, a->in); }

struct taps {
    ptrdiff_t first, count;
};

/* The taps of output `o` that lie inside the input. */
static inline struct taps clipped_taps(const struct axis *a, ptrdiff_t o) {
    const ptrdiff_t start = window_start(a, o);
    if (a->uneven)
        return (struct taps){start,
                             (ptrdiff_t)(((((int64_t)o + 1) * a->in) - 1) / a->out) + 1 - start};
    const ptrdiff_t skipped = taps_within(a, -start);
    return (struct taps){start + (skipped * a->dilation), taps_within(a, a->in - start) - skipped};
}

/* Steps through adaptive bins without dividing. A bin starts `fraction / out` into its first input.
 */
struct bins {
    ptrdiff_t out, whole_step, fraction_step;
    ptrdiff_t start, fraction;
};

static inline struct bins bins_from(const struct axis *a, ptrdiff_t o) {
    const int64_t scaled = (int64_t)o * a->in;
    return (struct bins){a->out, a->in / a->out, a->in % a->out, (ptrdiff_t)(scaled / a->out),
                         (ptrdiff_t)(scaled % a->out)};
}

static inline struct taps next_bin(struct bins *b) {
    const ptrdiff_t first = b->start;
    const bool carries = b->fraction + b->fraction_step >= b->out;
    b->fraction += b->fraction_step - (carries ? b->out : 0);
    b->start += b->whole_step + carries;
    return (struct taps){first, b->start - first + (b->fraction > 0)};
}

static inline ptrdiff_t padded_taps(const struct axis *a, ptrdiff_t o) {
    return taps_within(a, a->in + a->pad_after - window_start(a, o));
}

/* The stretch of input that the windows of some outputs cover. */
static inline struct range inputs_under(const struct axis *a, struct range outputs) {
    return (struct range){greater(0, window_start(a, outputs.begin)),
                          lesser(a->in, window_start(a, outputs.end - 1) + window_extent(a))};
}

/* Bytes between taps, and between windows. A step longer than the input is never taken, and is
 * cut short so that it cannot overflow. */
static inline ptrdiff_t tap_step(const struct axis *a) {
    return lesser(a->dilation, a->in) * a->in_step;
}

static inline ptrdiff_t window_step(const struct axis *a) {
    return lesser(a->stride, a->in) * a->in_step;
}

static inline bool has_unit_steps(const struct axis *a) {
    return !a->uneven && a->stride == 1 && a->dilation == 1;
}

static inline bool has_borders(const struct axis *a) { return length(a->interior) != a->out; }

/* One window that holds the whole axis and nothing else. */
static inline bool is_whole(const struct axis *a) {
    return a->out == 1 && a->window == a->in && length(a->interior) == 1;
}

#endif

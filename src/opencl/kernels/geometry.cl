/* Which outputs a work-item has, and which taps. It follows problem/axis.h. */

enum { DEPTH, HEIGHT, WIDTH };

/* Every entry point's arguments. */
#define ARGUMENTS                                                                                  \
    global const char *input, ulong input_offset, global char *output, ulong output_offset,        \
        global char *indices, ulong indices_offset, global char *workspace,                        \
        ulong workspace_offset, struct params params
#define INPUT ((global const ELEMENT *)(input + input_offset))
#define OUTPUT ((global ELEMENT *)(output + output_offset))

INLINE int window_start(const struct params_axis *a, int o) {
    return a->uneven ? (int)((long)o * a->in / a->out) : (o * a->stride) - a->pad_before;
}

INLINE int taps_within(const struct params_axis *a, int distance) {
    if (distance <= 0)
        return 0;
    return min(a->window, a->dilation == 1 ? distance : ((distance - 1) / a->dilation) + 1);
}

/* One output's taps inside the input, and what they count for in its divisor. */
struct span {
    int first, inside, counted;
};

INLINE struct span span_at(const struct params *p, int axis, int o) {
    const struct params_axis *a = &p->axis[axis];
    const int start = window_start(a, o);
    if (a->uneven) {
        const int inside = (int)(((((long)o + 1) * a->in) - 1) / a->out) + 1 - start;
        return (struct span){start, inside, inside};
    }
    const int skipped = taps_within(a, -start);
    const int inside = taps_within(a, a->in - start) - skipped;
    int counted = p->divisor_rule == DIVIDE_WINDOW ? a->window : inside;
    if (p->divisor_rule == DIVIDE_PADDED)
        counted = taps_within(a, a->in + a->pad_after - start);
    return (struct span){start + (skipped * a->dilation), inside, counted};
}

/* Takes the fastest-varying coordinate off a work-item's number. */
static int peel(ulong *number, int size) {
    if (size == 1)
        return 0;
    const ulong rest = *number <= UINT_MAX ? (uint)*number / (uint)size : *number / (uint)size;
    const int coordinate = (int)(*number - (rest * (uint)size));
    *number = rest;
    return coordinate;
}

/* Where a work-item is. Neighbours have neighbouring lanes, so that their loads coalesce. */
struct place {
    int channel; /* Of the first lane. */
    int first;   /* Lanes before this one belong to the strip before, which a tail overlaps. */
    int x, y, z;
    int plane;
    long flat_plane; /* Counted through the batch. */
    long in, out;    /* The offsets of its plane and channel. */
};

/* A work-item has one of `columns` in a row, and one of `rows` in a slice. */
INLINE struct place place_of(const struct params *p, ulong number, int columns, int rows) {
    struct place at;
    const int strip = ALONG_ROWS ? 0 : peel(&number, p->strips) * LANES;
    at.channel = ALONG_ROWS ? 0 : min(strip, p->channels - LANES);
    at.first = strip - at.channel;
    at.x = peel(&number, columns);
    at.y = peel(&number, rows);
    at.z = peel(&number, p->axis[DEPTH].out);
    at.flat_plane = (long)number;
    at.plane = p->batch == 1 ? (int)number : peel(&number, p->planes);
    const long image = p->batch == 1 ? 0 : (long)number;
    at.in = (image * p->batch_in_step) + (at.plane * p->plane_in_step) + at.channel;
    at.out = (image * p->batch_out_step) + (at.plane * p->plane_out_step) + at.channel;
    return at;
}

static int divide_up(int n, int d) { return (n + d - 1) / d; }

/* Every `stride`th element of a planar row from position `x`, which may lie in the padding.
 * Whole vectors are loaded wherever they stay inside the tensor. */
INLINE lanes load_along(global const ELEMENT *in, long row, int x, int stride,
                        const struct params *p) {
    const int width = p->axis[WIDTH].in;
    const long at = row + x;
    elements taps;
    if (at < 0 || at + (LANES * stride) > p->in_elements) {
        element gathered[LANES];
        for (int i = 0; i < LANES; i++)
            gathered[i] = LOAD_ELEMENT(in + row + clamp(x + (i * stride), 0, width - 1));
        taps = LOAD(gathered);
    } else {
        taps = LOAD_ELEMENTS(in + at);
#if LANES > 1
        if (stride == 2)
            taps = (elements)(taps.even, LOAD_ELEMENTS(in + at + LANES).even);
#endif
    }
    if (x >= 0 && x + ((LANES - 1) * stride) < width)
        return lanes_of(taps, p);
    return only_inside(lanes_of(taps, p), x + (lane_numbers() * stride), width);
}

/* The positions along the width at which some lane has a tap: `inside` of them, from `first`. */
INLINE struct span lanes_span(const struct params *p, int x) {
    if (!ALONG_ROWS)
        return span_at(p, WIDTH, x);
    const struct params_axis *a = &p->axis[WIDTH];
    const int start = window_start(a, x);
    const int skipped = taps_within(a, -start - ((LANES - 1) * a->stride));
    return (struct span){start + (skipped * a->dilation), taps_within(a, a->in - start) - skipped,
                         0};
}

INLINE lanes load_tap(global const ELEMENT *in, long row, int x, const struct params *p) {
    if (ALONG_ROWS)
        return load_along(in, row, x, p->axis[WIDTH].stride, p);
    return lanes_of(LOAD_ELEMENTS(in + row + (x * p->axis[WIDTH].in_step)), p);
}

INLINE long row_at(const struct params *p, const struct place *at, int z, int y) {
    return at->in + (z * p->axis[DEPTH].in_step) + (y * p->axis[HEIGHT].in_step);
}

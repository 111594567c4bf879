/* Reduces the width where narrow pixels lie under long windows that overlap little. A window is
 * reduced as a few wide taps of many pixels each, and the pixels of that result are then folded
 * into one. */
#include "cpu/general/tile.h"

/* Reduces `count` taps that are `step` bytes apart, in each of some rows. */
static void reduce_taps(struct pass pass, ptrdiff_t count, ptrdiff_t step) {
    const struct axis axis = {
        .in = count, .out = 1, .window = count, .stride = count, .dilation = 1, .interior = {0, 1}};
    pass.axis = &axis;
    pass.outputs = (struct range){0, 1};
    pass.band_length = 1;
    pass.from_step = step;
    if (count && pass.pixels.count)
        nnpool_reduce_axis(&pass);
}

struct rows nnpool_fold_windows(const struct tile *t, struct rows from, ptrdiff_t rows) {
    const struct range xs = t->outputs[WIDTH];
    const ptrdiff_t pixel = t->pixel_bytes;
    const ptrdiff_t together = folded_pixels(pixel);
    const ptrdiff_t tap_step = lesser(t->width.dilation, t->width.in) * from.pixel_step;
    /* Each row's partial results are one wide tap, and then the pixels that were too few to make
     * one. */
    const ptrdiff_t partial_pitch = (2 * together * pixel) + VECTOR_BYTES;
    const ptrdiff_t result_pitch = (length(xs) * pixel) + VECTOR_BYTES;
    char *results = t->job->workspace + t->layout->results;
    char *partials = results + t->layout->result_bytes;
    for (ptrdiff_t x = xs.begin; x < xs.end; x++) {
        const struct taps taps = clipped_taps(&t->width, x);
        const ptrdiff_t wide_taps = taps.count / together;
        const ptrdiff_t in_wide_tap = wide_taps ? together : 0;
        const ptrdiff_t left_over = taps.count % together;
        struct pass pass = {.source = from.source,
                            .from = from.first +
                                    ((taps.first - t->inputs[WIDTH].begin) * from.pixel_step),
                            .to = partials,
                            .rows = {rows, from.row_step, partial_pitch},
                            .pixels = {in_wide_tap, tap_step, pixel},
                            .elements = length(t->channels)};
        reduce_taps(pass, wide_taps, in_wide_tap * tap_step);

        pass.from += wide_taps * together * tap_step;
        pass.to += in_wide_tap * pixel;
        pass.pixels.count = left_over;
        reduce_taps(pass, 1, 0);

        pass.source = &t->lanes;
        pass.from = partials;
        pass.to = results + ((x - xs.begin) * pixel);
        pass.rows = (struct loop){rows, partial_pitch, result_pitch};
        pass.pixels.count = 1;
        reduce_taps(pass, in_wide_tap + left_over, pixel);
    }
    return (struct rows){&t->lanes, results, result_pitch, pixel};
}

/* Where one family of kernels stops being faster than the next. Sizes that grow with the vector are
 * in eighths of one. An instruction set that has been timed may override any of them. */
#ifndef NNPOOL_THRESHOLDS_H
#define NNPOOL_THRESHOLDS_H

#include <stdbool.h>

#include "nnpool/nnpool.h"

struct thresholds {
    /* Whether the set is used only where no wider one can be. */
    bool is_fallback;

    /* Below this input, shares would slow one thread. With more outputs, threads divide those. */
    int32_t shared_input_bytes;
    int16_t few_planes, few_pixel_bytes;

    /* Longer rows fill vectors without masks, and the tables cost as much as a plane or two. */
    int16_t small_plane_width, small_plane_eighths, planes_worth_tables;

    /* How long a row must be for vectors along it; with two rows to a vector, for a max or a sum.
     */
    int16_t row_eighths, twin_max_eighths, twin_sum_eighths;

    /* A 3x3 window slides only if it has room to. */
    int16_t sliding_columns, sliding_rows;

    /* Transposing pays for this many bytes of planes, whose rows are shorter than: where each tap
     * is loaded; where a row is one run too; under the general kernel, and there for sums of bytes.
     */
    int16_t many_planes_eighths;
    int16_t short_row_eighths, short_run_eighths, short_scan_eighths, short_byte_scan_eighths;

    /* Loading every tap pays up to this many of them, or this many loads for each input. */
    int16_t few_taps, loads_per_input;

    /* Beyond these taps, partial sums in memory are faster: for one window, for pixels that lie
     * far apart, and for narrow windows that do. */
    int16_t one_window_taps, far_pixel_bytes, far_pixel_taps, far_window_taps;
};

static inline struct thresholds thresholds_for(int32_t isa) {
    struct thresholds t = {
        .shared_input_bytes = 2 << 20,
        .few_planes = 3,
        .few_pixel_bytes = 1024,
        .small_plane_width = 20,
        .small_plane_eighths = 12,
        .planes_worth_tables = 8,
        .row_eighths = 6,
        .twin_max_eighths = 2,
        .twin_sum_eighths = 3,
        .sliding_columns = 6,
        .sliding_rows = 2,
        .many_planes_eighths = 4,
        .short_row_eighths = 64,
        .short_run_eighths = 24,
        .short_scan_eighths = 24,
        .short_byte_scan_eighths = 64,
        .few_taps = 12,
        .loads_per_input = 8,
        .one_window_taps = 16,
        .far_pixel_bytes = 1024,
        .far_pixel_taps = 32,
        .far_window_taps = 48,
    };
    /* It is built for size, with no unrolled loops. */
    if (isa == NNPOOL_ISA_SSE41)
        t.is_fallback = true;
    return t;
}

#endif

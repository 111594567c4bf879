/* What the steps of the kernels cost, in cycles, for estimate.c. They were fitted to the times of
 * AVX2's kernels on a Zen 3, over random problems. Only their ratios matter, and thresholds.h says
 * how other instruction sets differ. */
#ifndef NNPOOL_COSTS_H
#define NNPOOL_COSTS_H

#include "plan/estimate.h"

/* For one vector of the tensor. */
struct effort_costs {
    float tap, finish;               /* In small_window. */
    float long_tap, total;           /* In long_reduction: a tap, and adding a run to the totals. */
    float sliding_tap, sliding_rest; /* In sliding_square. */
    float general_load, general_finish;
};

struct costs {
    struct effort_costs effort[EFFORTS];
    /* What a load adds if pixels are not whole vectors, or if it misses the first cache. */
    float split_load, far_load;
    /* For each block, for the finish of a sum in it, and for each tap of its windows. */
    float block, block_finish, listed_tap;
    /* small_window: the share of a tap that is left in an unrolled loop, and in a lone vector. */
    float fixed_share, lone_share;
    /* For each wide pixel, vector of narrow ones, row of those, and row of a block. */
    float pixel, packing, narrow_row, row;
    /* long_reduction: for each window and run of taps; the same for narrow pixels. */
    float window, run, fold, narrow_run;
    /* sliding_square: for each strip and walk, for a tap of a long way, and for a call. */
    float strip, walk, distant_tap, sliding_setup;
    /* general: loading lanes, a store, and what a scan adds. */
    float lane_load, pass_store, scan;
    /* For narrow pixels: a load of the ladder, running totals, picking, and folding a window. */
    float ladder_load, running, pick, bin, general_fold;
    /* For each row, slice, group of a scan, window along, column of a table, and call. */
    float general_row, slice, group, general_pixel, table_column, general_setup;
    /* many_planes: moving a vector of bytes, words or floats; how much slower pieces of rows are; a tile. */
    float transposing[3], cut_rows_share, tile, short_transfer;
    /* With indices, or sums in order. */
    float ordered_tap, dequantising, ordered_output, border_output, search;
    float indexed_load, index, moved_index;
    /* The portable kernel, for each element. */
    float scalar_tap, scalar_power, scalar_output;
};

// clang-format off
static const struct costs cost = {
    .effort = {
        [EFFORT_EXTREME] = {0.87F, 0.32F, 1, 1.1F, 0.88F, 0.35F, 1.2F, 1},
        [EFFORT_WORD_EXTREME] = {1.1F, 2.8F, 0.87F, 0.7F, 0.72F, 0.97F, 1.1F, 1},
        [EFFORT_KEYED] = {1.6F, 6.6F, 1.2F, 0.97F, 1.6F, 4.1F, 1.5F, 6.2F},
        [EFFORT_FLOAT_SUM] = {0.86F, 0.73F, 0.97F, 1.4F, 0.76F, 1.6F, 1.1F, 5.1F},
        [EFFORT_ROOT] = {0.8F, 5, 0.6F, 1.5F, 1, 8, 0.8F, 6},
        [EFFORT_SHORT_SUM] = {1.3F, 4.5F, 1.6F, 4.4F, 1.2F, 5.5F, 1.1F, 20},
        [EFFORT_BYTE_SUM] = {1, 11, 1.2F, 3.1F, 3.2F, 8.1F, 0.68F, 22},
        [EFFORT_WORD_SUM] = {2.2F, 9.9F, 1.9F, 1.2F, 2.8F, 7.7F, 0.95F, 13},
    },
    .split_load = 0.15F, .far_load = 0.19F,
    .block = 45, .block_finish = 18, .listed_tap = 0.79F,
    .fixed_share = 0.7F, .lone_share = 1.2F,
    .pixel = 1.2F, .packing = 2.4F, .narrow_row = 2.6F, .row = 9,
    .window = 32, .run = 15, .fold = 73, .narrow_run = 19,
    .strip = 3.2F, .walk = 61, .distant_tap = 1.2F, .sliding_setup = 140,
    .lane_load = 1.2F, .pass_store = 1.9F, .scan = 1.9F,
    .ladder_load = 0.94F, .running = 8.5F, .pick = 5, .bin = 3, .general_fold = 440,
    .general_row = 11, .slice = 680, .group = 15, .general_pixel = 2.3F, .table_column = 30, .general_setup = 150,
    .transposing = {4, 3.8F, 3.3F}, .cut_rows_share = 2, .tile = 160, .short_transfer = 400,
    .ordered_tap = 2.1F, .dequantising = 0.27F, .ordered_output = 4.7F, .border_output = 24, .search = 130,
    .indexed_load = 6.3F, .index = 13, .moved_index = 3.8F,
    .scalar_tap = 4, .scalar_power = 60, .scalar_output = 30,
};
// clang-format on

#endif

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
    float first_listed_tap; /* What a tap adds to a call, judged from instruction counts. */
    /* small_window: what multiplies a tap in an unrolled loop, and in a lone vector. */
    float fixed_factor, lone_factor;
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
    /* The general kernel reads a global window column by column, against memory order. */
    float lone_window_factor;
    /* many_planes: moving a vector of bytes, words or floats; how much slower pieces of rows are; a
     * tile. */
    float transposing[3], cut_rows_factor, tile, short_transfer;
    /* With indices, or sums in order. */
    float ordered_tap, dequantising, ordered_output, border_output, search;
    float indexed_load, index, moved_index;
    /* Requantising a vector of a max, by arithmetic and from a table. */
    float requantising, looking_up;
    /* The portable kernel, for each element. These were judged from instruction counts. */
    float scalar_tap, scalar_half, scalar_power, scalar_output;
    /* And these, of scalable: a tap of a group, and the share of one that a strided lane adds. */
    float group_tap, strided_lane;
};

// clang-format off
static const struct costs cost = {
    .effort = {
        /* tap, finish; long_tap, total; sliding_tap, sliding_rest; general_load, general_finish */
        [EFFORT_EXTREME] = {0.85F, 0.074F, 0.99F, 1.1F, 0.95F, 0.088F, 1.1F, 1},
        [EFFORT_WORD_EXTREME] = {1, 3, 1, 0.31F, 0.79F, 1, 1.2F, 1},
        [EFFORT_KEYED] = {1.5F, 6.6F, 1.3F, 0.47F, 1.1F, 5.7F, 1.4F, 6.2F},
        [EFFORT_FLOAT_SUM] = {0.86F, 0.35F, 0.96F, 1.4F, 0.92F, 1.1F, 1.1F, 5.8F},
        [EFFORT_ROOT] = {1.1F, 5.3F, 1, 1.1F, 1.7F, 3.3F, 0.85F, 9.2F},
        [EFFORT_SHORT_SUM] = {1.3F, 4.3F, 2.1F, 3.2F, 1.1F, 6.1F, 1.1F, 20},
        [EFFORT_BYTE_SUM] = {1.1F, 11, 1.3F, 2.1F, 3.8F, 5, 0.71F, 25},
        [EFFORT_WORD_SUM] = {2.2F, 9.8F, 2.1F, 0.57F, 3.3F, 5.3F, 0.92F, 13},
    },
    .split_load = 0.14F, .far_load = 0.16F,
    .block = 43, .block_finish = 5, .listed_tap = 0.96F, .first_listed_tap = 2,
    .fixed_factor = 0.73F, .lone_factor = 1.2F,
    .pixel = 1.3F, .packing = 3, .narrow_row = 0.84F, .row = 9.5F,
    .window = 32, .run = 16, .fold = 74, .narrow_run = 18,
    .strip = 0.96F, .walk = 55, .distant_tap = 1.1F, .sliding_setup = 87,
    .lane_load = 1.3F, .pass_store = 1.9F, .scan = 1.8F,
    .ladder_load = 0.92F, .running = 8.7F, .pick = 5.7F, .bin = 2.5F, .general_fold = 580,
    .general_row = 6.6F, .slice = 660, .group = 2.4F, .general_pixel = 1.9F, .table_column = 29, .general_setup = 87,
    .lone_window_factor = 1.5F,
    .transposing = {4.1F, 4, 3.4F}, .cut_rows_factor = 1.1F, .tile = 63, .short_transfer = 480,
    .ordered_tap = 2.5F, .dequantising = 0.069F, .ordered_output = 4, .border_output = 39, .search = 120,
    .indexed_load = 7.5F, .index = 14, .moved_index = 4.4F,
    .requantising = 12, .looking_up = 4,
    .scalar_tap = 5, .scalar_half = 6, .scalar_power = 60, .scalar_output = 30,
    .group_tap = 2.5F, .strided_lane = 0.03F,
};
// clang-format on

#endif

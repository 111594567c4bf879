/* What the steps of the kernels cost, in cycles, for estimate.c. The first groups were fitted to
 * the times of random problems on a Zen 5, and the last two judged from a few. Only their ratios
 * matter. */
#ifndef NNPOOL_COSTS_H
#define NNPOOL_COSTS_H

struct costs {
    /* Loading every tap: for each vector of a tap and of an output, by enum effort. */
    float tap[4], finish[4];
    /* What a load adds if pixels are not whole vectors. */
    float split_load;
    /* For each block, for the finish of a sum in it, and for each tap of its windows. */
    float block, block_finish, listed_tap;
    /* small_window: for each wide pixel, vector of narrow ones, row of those, and row of a block.
     */
    float pixel, packing, narrow_row, row;
    /* long_reduction: its share of a tap's cost; for each window, run of taps, and total in that.
     */
    float long_tap_share, window, run, total;
    /* The same for narrow pixels: each run, and folding. */
    float narrow_run, fold;
    /* general: loading the tensor and lanes, a store, and what a scan adds. */
    float first_load[4], lane_load, pass_store, scan;
    /* For narrow pixels: a load of the ladder, picking a vector or a bin, and folding a window. */
    float ladder_load, pick, general_fold;
    /* For each vector of outputs, row, slice, group of a scan, column of a table, and call. */
    float general_finish[4], general_row, slice, group, table_column, general_setup;
    /* many_planes: moving a vector of bytes, words or floats; the same beyond the cache; a tile. */
    float transposing[3], far_tile_share, tile;
    /* With indices, or sums in order. */
    float ordered_tap, ordered_output, indexed_load, index, moved_index;
    /* The portable kernel, for each element. */
    float scalar_tap, scalar_power, scalar_output;
};

/* Vectors of 16 bytes have not been timed, and count as those of 32. */
static inline const struct costs *costs_for(int vector_bytes) {
    // clang-format off
    static const struct costs usual = {
        .tap = {0.6F, 1.2F, 1.1F, 1.6F}, .finish = {1, 3, 4, 8},
        .split_load = 0.3F,
        .block = 120, .block_finish = 60, .listed_tap = 1.5F,
        .pixel = 1.5F, .packing = 1.5F, .narrow_row = 6, .row = 6,
        .long_tap_share = 0.8F, .window = 30, .run = 12, .total = 1.5F,
        .narrow_run = 25, .fold = 100,
        .first_load = {0.8F, 1.2F, 0.8F, 0.9F}, .lane_load = 0.7F, .pass_store = 1.5F, .scan = 4,
        .ladder_load = 1.2F, .pick = 1.5F, .general_fold = 300,
        .general_finish = {3, 4, 14, 14}, .general_row = 15, .slice = 250, .group = 60,
        .table_column = 20, .general_setup = 500,
        .transposing = {4, 3.5F, 3}, .far_tile_share = 1.5F, .tile = 300,
        .ordered_tap = 2, .ordered_output = 6, .indexed_load = 5, .index = 6, .moved_index = 1.5F,
        .scalar_tap = 4, .scalar_power = 60, .scalar_output = 30,
    };
    static const struct costs wide = {
        .tap = {0.6F, 1.2F, 1.1F, 1.6F}, .finish = {1, 3, 4, 8},
        .split_load = 0.3F,
        .block = 120, .block_finish = 60, .listed_tap = 1.5F,
        .pixel = 1.5F, .packing = 1.5F, .narrow_row = 6, .row = 6,
        .long_tap_share = 0.8F, .window = 30, .run = 12, .total = 1.5F,
        .narrow_run = 25, .fold = 100,
        .first_load = {0.8F, 1.2F, 0.8F, 0.9F}, .lane_load = 0.7F, .pass_store = 1.5F, .scan = 4,
        .ladder_load = 1.2F, .pick = 1.5F, .general_fold = 300,
        .general_finish = {3, 4, 14, 14}, .general_row = 15, .slice = 250, .group = 60,
        .table_column = 20, .general_setup = 500,
        .transposing = {4, 3.5F, 3}, .far_tile_share = 1.5F, .tile = 300,
        .ordered_tap = 2, .ordered_output = 6, .indexed_load = 5, .index = 6, .moved_index = 1.5F,
        .scalar_tap = 4, .scalar_power = 60, .scalar_output = 30,
    };
    // clang-format on
    return vector_bytes == 64 ? &wide : &usual;
}

#endif

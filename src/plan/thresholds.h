/* Where one family of kernels stops being faster than the next. Sizes that grow with the vector are
 * in eighths of one. An instruction set that has been timed may override any of them. */
#ifndef NNPOOL_THRESHOLDS_H
#define NNPOOL_THRESHOLDS_H

#include <stdbool.h>

#include "cpu/detect.h"

struct thresholds {
    float slowness;             /* How much longer its loops take than estimate.c says. */
    float transposing_slowness; /* A further factor for many_planes. */
    /* Whether it leaves most kinds to plain C. Its kernels for classes of shapes are then used only
     * where no wider set can be. */
    bool has_few_kinds;

    /* For few_outputs. On a smaller input, cutting it into shares would slow a single thread. With
     * more planes or wider pixels, threads can divide the outputs instead. */
    int32_t shared_input_bytes;
    int16_t few_planes, few_pixel_bytes;

    int16_t global_plane_bytes; /* Shorter planes are quicker in narrower vectors. */

    /* For small_planes_3x3. Longer rows fill vectors without its masks, and making its tables costs
     * as much as pooling a plane or two. */
    int16_t small_plane_width, small_plane_eighths, planes_worth_tables;

    /* The shortest row that is worth laying vectors along. The `twin` values apply where two rows
     * share a vector, for a max and for a sum. */
    int16_t row_eighths, twin_max_eighths, twin_sum_eighths;
};

/* For narrow_pixels, which only AVX-512 has. All but the columns are in bytes. */
static const struct narrow_thresholds {
    int16_t pixel;             /* The widest. */
    int16_t transposed_row;    /* Many planes with shorter rows are better transposed. */
    int16_t row, byte_sum_row; /* The longest under 3x3. */
    int16_t shared;            /* The most that neighbouring strips of a large max both load. */
    /* Under a 2x2 window, narrow_pixels wins only on very short rows, or on a small input because
     * it starts more quickly. */
    int16_t pair_columns, small_pair_row, small_input;
} narrow_thresholds = {
    .pixel = 12,
    .transposed_row = 19,
    .row = 72,
    .byte_sum_row = 160,
    .shared = 30,
    .pair_columns = 16,
    .small_pair_row = 32,
    .small_input = 8192,
};

static inline struct thresholds thresholds_for(int32_t isa) {
    struct thresholds t = {
        .slowness = 1,
        .transposing_slowness = 1,
        .shared_input_bytes = 2 << 20,
        .few_planes = 3,
        .few_pixel_bytes = 1024,
        .small_plane_width = 20,
        .small_plane_eighths = 12,
        .planes_worth_tables = 8,
        .row_eighths = 6,
        .twin_max_eighths = 2,
        .twin_sum_eighths = 3,
    };
    /* Many CPUs process a 64-byte vector in two halves. A row of bytes that fills only half a
     * vector is quicker with AVX2. */
    if (isa == NNPOOL_ISA_AVX512) {
        t.slowness = 1.45F;
        t.transposing_slowness = 1.2F;
        t.twin_max_eighths = t.twin_sum_eighths = 5;
        t.global_plane_bytes = 400;
    }
    /* These are built for size, with few unrolled loops. */
    if (isa == NNPOOL_ISA_SSE41)
        t.slowness = 1.4F;
    /* Each change of a lane's width is an instruction, and a load has no offset. */
    if (NNPOOL_HAS_RVV && isa == NNPOOL_ISA_RVV)
        t.slowness = 1.5F;
    if (isa == NNPOOL_ISA_PORTABLE)
        t.slowness = 4;
    t.has_few_kinds = isa == NNPOOL_ISA_SSE41 || isa == NNPOOL_ISA_WASM ||
                      isa == NNPOOL_ISA_PORTABLE || (NNPOOL_HAS_RVV && isa == NNPOOL_ISA_RVV);
    return t;
}

#endif

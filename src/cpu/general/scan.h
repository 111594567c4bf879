/* Reducing one axis, with vectors across whatever lies inside it. */
#ifndef NNPOOL_SCAN_H
#define NNPOOL_SCAN_H

#include "cpu/general/powers.h"

/* The loops take four vectors abreast. */
enum { ABREAST = 4, STRIP_BYTES = ABREAST * VECTOR_BYTES };

/* What a pass reads: the tensor, or lanes in the workspace. */
struct source {
    int kind;
    int16_t size, lane, lanes; /* Bytes in an element and in a lane, and lanes in a vector. */
    loop_function *scan, *load, *merge;
    const char *plane, *end; /* Where places count from; the end of the tensor, or NULL. */
    struct power power;
};

struct pass {
    const struct source *source;
    const struct axis *axis;
    struct range outputs;
    /* The band that holds `outputs`. Groups are counted from the band's start, so that the order of
     * a sum does not depend on `outputs`. */
    ptrdiff_t band_start, band_length;
    const char *from; /* At input `origin` of the axis. */
    char *to;         /* At the first of `outputs`. */
    ptrdiff_t origin, from_step, to_step;
    /* What is at each position: rows of pixels of elements. Where fewer elements than a vector's
     * lanes are adjacent, a whole vector is written, lowest address first. */
    struct loop rows, pixels;
    ptrdiff_t elements;
};

/* With dilation, a window shares taps only with every `period`th window. Each of those starts
 * `advance` taps further on. */
struct lattice {
    ptrdiff_t period, advance;
};

static inline struct lattice lattice_of(const struct axis *a) {
    if (a->dilation <= 1)
        return (struct lattice){1, a->stride};
    const ptrdiff_t common = (ptrdiff_t)common_divisor(a->stride, a->dilation);
    return (struct lattice){a->dilation / common, a->stride / common};
}

/* The most windows that a scan takes together, or 1 where loading every tap costs no more. */
static inline ptrdiff_t largest_group(const struct axis *a, struct lattice lattice) {
    const bool overlaps = !a->uneven && (most_inside(a) - 3) / 2 >= lattice.advance;
    if (!overlaps)
        return 1;
    const ptrdiff_t taps = lesser(a->window, a->in);
    return lattice.advance == 1 ? taps : divide_up(taps, lattice.advance);
}

#define nnpool_scan_for SIMD_NAME(nnpool_scan_for)
#define nnpool_source_of SIMD_NAME(nnpool_source_of)
#define nnpool_reduce_axis SIMD_NAME(nnpool_reduce_axis)

loop_copies nnpool_scan_for;
struct source nnpool_source_of(int kind, loop_function *scan_loop);
void nnpool_reduce_axis(const struct pass *pass);

#endif

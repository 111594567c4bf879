/* What the scanning loops are given: the same windows on many lines, each a vector wide. */
#ifndef NNPOOL_LINES_H
#define NNPOOL_LINES_H

#include "cpu/general/scan.h"

/* A leg takes `lead` taps for its first output. It takes `advance` more for each further output,
 * until it has taken `rest` more in all. */
struct leg {
    ptrdiff_t lead, rest;
};

/* Where the lines of a four lie: in two pairs, which may overlap. */
struct spacing {
    ptrdiff_t in_pair, between_pairs;
};

ALWAYS_INLINE ptrdiff_t line_offset(struct spacing spacing, ptrdiff_t line) {
    return (line / 2 * spacing.between_pairs) + (line % 2 * spacing.in_pair);
}

/* Lines are taken in fours. The last four may overlap those before them. */
struct fours {
    struct loop loop;
    struct spacing in, out;
    struct place last; /* Where the last four start. */
};

struct scan {
    const struct source *source;
    loop_function *loop;
    const char *pivot; /* The first tap forwards, and one step past the first backwards. */
    char *to;
    ptrdiff_t tap_step, to_step, outputs, advance;
    struct leg back, forth;
    struct loop outer;
    struct fours fours;
    /* For adaptive bins, if `bins.out` is set. Each turn of the outer loop takes the next bin,
     * whose taps are the forward leg's `lead`. */
    struct bins bins;
    ptrdiff_t window, pads; /* For a stream: how many of its first window's taps are padding. */
    /* How many bytes of each load are safe to read, if the rest may lie beyond the tensor.
     * Otherwise 0. */
    ptrdiff_t real_bytes;
};

static inline struct place four_at(const struct fours *fours, ptrdiff_t index) {
    return (struct place){lesser(index * fours->loop.in_step, fours->last.in),
                          lesser(index * fours->loop.out_step, fours->last.out)};
}

ALWAYS_INLINE struct state neutral_four(int kind) {
    const vec none = neutral_lanes(kind);
    return (struct state){{none, none, none, none}};
}

ALWAYS_INLINE struct state merge_fours(struct state a, struct state b, int kind) {
    UNROLL
    for (int v = 0; v < ABREAST; v++)
        a.part[v] = merged(a.part[v], b.part[v], kind);
    return a;
}

#define nnpool_short_scan_for SIMD_NAME(nnpool_short_scan_for)
#define nnpool_scan_by_call SIMD_NAME(nnpool_scan_by_call)
#define nnpool_stream_for SIMD_NAME(nnpool_stream_for)

/* The scan that can copy short lines. */
loop_function nnpool_scan_by_call;

/* short_scan.c's loop, for groups of up to so many outputs that advance by one tap. */
enum { MOST_SHORT_GROUP = 64 };
loop_copies nnpool_short_scan_for;

/* stream.c's loop for a window at stride 1, or NULL. */
loop_function *nnpool_stream_for(int kind, ptrdiff_t window);

#endif

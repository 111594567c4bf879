/* What the general kernel's steps share: the layout of the workspace, and the tile in hand.
 *
 *     tensor --depth--> slices --height--> rows --width--> results --finish--> tensor
 *
 * A step with nothing to do is left out. All buffers hold lanes, with the pixels of a row adjacent.
 */
#ifndef NNPOOL_TILE_H
#define NNPOOL_TILE_H

#include "cpu/general/scan.h"

/* How the width is reduced. */
enum along {
    ALONG_NOTHING,
    ALONG_SCAN,   /* As the other axes, where a pixel's lanes fill a vector. */
    ALONG_LADDER, /* Narrower pixels: see ladder.c. */
    ALONG_FOLD,   /* Narrower pixels, under long windows that overlap little. */
};

/* How sums become averages. See outputs.c. */
enum division { DIVIDE_NOTHING, DIVIDE_IN_F32, DIVIDE_IN_F64, DIVIDE_BY_SPANS };

struct general_layout {
    uint8_t along : 4, division : 4;
    bool has_rows;
    bool planes_are_rows; /* See as_rows(). */
    bool needs_no_finish; /* The last pass may then write straight to the output. */
    int32_t channels;     /* In a tile. */
    int32_t tile[AXES];   /* Its outputs. The depth is reduced for all of them at once, */
    int32_t band;         /* the height for this many, */
    int32_t step;         /* and the width for this many rows of those. */
    int32_t pitch;        /* Between rows. */
    /* Offsets in the workspace, which starts with the slices. The ladder has several results. */
    int32_t rows, results, result_bytes, tables, table_bytes;
};
LAYOUT_FITS(struct general_layout);

/* Some rows of lanes, or of the tensor. */
struct rows {
    const struct source *source;
    const char *first;
    ptrdiff_t row_step, pixel_step;
};

struct ladder_shape {
    int rungs;
    int radix;         /* How many entries of a rung make one of the next. */
    ptrdiff_t span;    /* The taps in an entry of the top rung. */
    ptrdiff_t entries; /* How many of those a window holds. */
    bool scans;        /* Whether they are so many that a scan reduces them. */
    bool subtracts;    /* Whether running totals replace the ladder. */
};

struct tile {
    /* The shuffle with which the ladder picks `picked_pixels` outputs from a vector. */
    vec packing;
    ptrdiff_t picked_pixels;
    struct ladder_shape ladder;
    loop_function *merge; /* Its loop. */
    const struct job *job;
    const struct general_layout *layout;
    struct source tensor, lanes;
    struct axis width; /* The problem's, less the taps that no window has inside the input. */

    ptrdiff_t image, plane;
    struct place place;    /* Of the plane's first channel in the tile. */
    struct range channels; /* In elements. */
    ptrdiff_t pixel_bytes; /* Of their lanes. */
    struct range outputs[AXES], inputs[AXES];
    ptrdiff_t grid_x; /* Where the tile would start if no region cut it. */

    /* The columns for which the pads and the tables were last made. */
    struct range padded, tabulated;
    ptrdiff_t tabulated_channels;
};

/* A window of one tap only picks its input. */
static inline bool only_picks(const struct axis *a) { return a->window == 1 && !a->uneven; }

static inline struct axis trimmed(const struct axis *a) {
    struct axis t = *a;
    if (a->uneven)
        return t;
    const ptrdiff_t never_inside = taps_within(a, -window_start(a, a->out - 1));
    t.window = taps_within(a, a->in + a->pad_before) - never_inside;
    t.pad_before -= never_inside * a->dilation;
    return t;
}

static inline ptrdiff_t slice_pitch(ptrdiff_t rows, ptrdiff_t row_bytes) {
    return round_up(rows * row_bytes, VECTOR_BYTES) + VECTOR_BYTES;
}

/* Where output row `y` of slice `z` has the tile's first pixel. */
static inline char *output_at(const struct tile *t, ptrdiff_t z, ptrdiff_t y) {
    const struct axis *a = t->job->problem->axis;
    return t->job->out + (t->place.out + (z * a[DEPTH].out_step) + (y * a[HEIGHT].out_step) +
                          (t->outputs[WIDTH].begin * a[WIDTH].out_step));
}

static inline bool has_dense_outputs(const struct tile *t) {
    const struct problem *p = t->job->problem;
    return p->axis[WIDTH].out_step == length(t->channels) * dtype_bytes(p->dtype);
}

#define nnpool_choose_steps SIMD_NAME(nnpool_choose_steps)
#define nnpool_lay_out SIMD_NAME(nnpool_lay_out)
#define nnpool_ladder_shape SIMD_NAME(nnpool_ladder_shape)
#define nnpool_start_ladder SIMD_NAME(nnpool_start_ladder)
#define nnpool_fill_neutral SIMD_NAME(nnpool_fill_neutral)
#define nnpool_has_pads SIMD_NAME(nnpool_has_pads)
#define nnpool_pad_rows SIMD_NAME(nnpool_pad_rows)
#define nnpool_mend_pads SIMD_NAME(nnpool_mend_pads)
#define nnpool_climb SIMD_NAME(nnpool_climb)
#define nnpool_running_sum_for SIMD_NAME(nnpool_running_sum_for)
#define nnpool_fold_windows SIMD_NAME(nnpool_fold_windows)
#define nnpool_division_for SIMD_NAME(nnpool_division_for)
#define nnpool_tabulate SIMD_NAME(nnpool_tabulate)
#define nnpool_put_outputs SIMD_NAME(nnpool_put_outputs)
#define nnpool_put_indexed SIMD_NAME(nnpool_put_indexed)
#define nnpool_take_roots SIMD_NAME(nnpool_take_roots)

/* steps.c: plans all but `planes_are_rows`. Returns the workspace, or UNABLE. */
ptrdiff_t nnpool_choose_steps(struct schedule *schedule, const struct problem *p,
                              const struct request *request);

/* layout.c: sizes the tile and the buffers. Returns the workspace, or UNABLE. */
ptrdiff_t nnpool_lay_out(struct general_layout *layout, const struct problem *p,
                         const struct request *request, int kind);

/* ladder.c */
void nnpool_start_ladder(struct tile *t);
struct ladder_shape nnpool_ladder_shape(const struct axis *width, ptrdiff_t pixel_bytes, int kind);
void nnpool_fill_neutral(char *from, const char *to, int kind);
bool nnpool_has_pads(const struct tile *t);
/* Returns where the first row's input goes. */
char *nnpool_pad_rows(struct tile *t);
void nnpool_mend_pads(const struct tile *t, char *first, ptrdiff_t rows);
/* Returns results, or none if they needed no finish and are in the output. */
struct rows nnpool_climb(const struct tile *t, const char *input, ptrdiff_t z, struct range ys);

/* running.c: the windows that start in the first `bytes` of a flat array of lanes. */
struct running_sum {
    const char *from;
    char *totals, *to;
    ptrdiff_t bytes, pixel_bytes, window_bytes;
};
loop_copies nnpool_running_sum_for;

/* fold.c */
struct rows nnpool_fold_windows(const struct tile *t, struct rows from, ptrdiff_t rows);

/* A long window of narrow pixels is taken this many at a time. */
static inline ptrdiff_t folded_pixels(ptrdiff_t pixel_bytes) {
    return divide_up(STRIP_BYTES, pixel_bytes);
}

/* divisors.c */
enum division nnpool_division_for(const struct problem *p, int kind);
void nnpool_tabulate(struct tile *t);

/* outputs.c, indexed.c and roots.c: for the results of rows `ys` in slice `z`. */
void nnpool_put_outputs(const struct tile *t, struct rows results, ptrdiff_t z, struct range ys);
void nnpool_put_indexed(const struct tile *t, struct rows results, ptrdiff_t z, struct range ys);
void nnpool_take_roots(const struct tile *t, struct rows results, ptrdiff_t z, struct range ys);

#endif

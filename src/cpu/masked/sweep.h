/* What the integer loops share. A loop takes one sweep: a line of vectors, across the channels of a
 * pixel or along the pixels of a strip. With so little to hold, it fits a Cortex-M0's registers. */
#ifndef NNPOOL_MCU_SWEEP_H
#define NNPOOL_MCU_SWEEP_H

#include "cpu/masked/lanes.h"
#include "cpu/masked/layer.h"

/* A `kind` says what a loop is compiled for. At -Og, a struct would not fold to constants. */
enum {
    KIND_SUMS = 1,      /* Otherwise it takes the max. */
    KIND_TO_EVEN = 2,   /* Otherwise ties go away from zero. */
    KIND_S16 = 4,       /* Otherwise s8. */
    KIND_PARTS = 8,     /* Its vectors are not whole. */
    KIND_GATHERS = 16,  /* Each vector holds several pixels. */
    KIND_OVERLAPS = 32, /* Its sums are of a part that is over half a vector. */
};

ALWAYS_INLINE int dtype_of_kind(int kind) { return kind & KIND_S16 ? NNPOOL_S16 : NNPOOL_S8; }

/* In a debug build, each unrolled tap would take its own flash and stack. */
ALWAYS_INLINE bool unrolls_taps(void) { return !NNPOOL_SIZE_FIRST && optimises_loops(); }

/* Masked sums serve for whole vectors too, in less flash. */
ALWAYS_INLINE bool has_only_parts(int kind) {
    return NNPOOL_SIZE_FIRST && HAS_MASKS && kind & KIND_SUMS;
}

struct sweep {
    ptrdiff_t vectors, in_step, out_step;
    ptrdiff_t rows, row_step, columns, column_step;
    int part;                    /* WHOLE, or the bytes in each vector. */
    const struct strip *gathers; /* The strip, if each vector holds several of its pixels. */
};

typedef void sweep_function(const struct sweep *sweep, const char *in, char *out);

/* Fills in `sweep` and runs `loop`, until the strip is done. `kind` has KIND_GATHERS and
 * KIND_OVERLAPS if the loop can do those. */
void nnpool_mcu_sweep(const struct strip *strip, struct sweep *sweep, sweep_function *loop,
                      int kind);

/* A vector's lanes, and what has been taken into them. */
struct taken {
    int part;
    ptrdiff_t origin; /* See no_offset(). */
    vector offsets;   /* For a gather. */
    vector max;
    struct sums sums;
};

ALWAYS_INLINE void set_lanes(struct taken *t, const struct sweep *sweep, int kind) {
    const int dtype = dtype_of_kind(kind);
    t->origin = no_offset();
    t->part = WHOLE;
    /* Both forms let the compiler see that `part` is not WHOLE. */
    if (kind & (KIND_PARTS | KIND_GATHERS | KIND_OVERLAPS))
        t->part = HAS_MASKS ? (int)greater(sweep->part, 1) : dtype_bytes(dtype);
#if HAS_MASKS
    if (kind & KIND_GATHERS)
        t->offsets = gather_offsets(sweep->gathers->bytes, sweep->gathers->in_step, t->part, dtype);
#endif
}

ALWAYS_INLINE void take_tap(struct taken *t, const char *tap, bool first, int kind) {
    const int dtype = dtype_of_kind(kind);
    const int part = kind & KIND_PARTS ? t->part : WHOLE;
#if HAS_MASKS
    if (kind & KIND_OVERLAPS) {
        t->sums = add_overlapping(t->sums, tap, t->part, dtype);
        return;
    }
    if (kind & KIND_GATHERS) {
        const vector v = gather(tap, t->offsets, dtype);
        if (kind & KIND_SUMS)
            t->sums = add_gathered(t->sums, v, dtype);
        else
            t->max = first ? v : larger(t->max, v, dtype);
        return;
    }
#endif
    if (kind & KIND_SUMS)
        t->sums = add_tap(t->sums, tap, part, dtype);
    else if (first)
        t->max = load(tap, part, dtype);
    else
        t->max = larger(t->max, load(tap, part, dtype), dtype);
}

ALWAYS_INLINE void take_two_taps(struct taken *t, const char *tap, ptrdiff_t step, int kind) {
    take_tap(t, tap + t->origin, false, kind);
    take_tap(t, tap + step, false, kind);
}

ALWAYS_INLINE void take_row(struct taken *t, const char *tap, ptrdiff_t taps, ptrdiff_t step,
                            int kind) {
    if (!unrolls_taps() || kind & KIND_GATHERS) {
        do {
            take_tap(t, tap, false, kind);
            tap += step;
        } while (--taps);
        return;
    }
    ptrdiff_t two_steps = 2 * step;
    OPAQUE(two_steps);
    for (size_t fours = (size_t)taps / 4; fours; fours--) {
        take_two_taps(t, tap, step, kind);
        tap = opaque(tap + two_steps);
        take_two_taps(t, tap, step, kind);
        tap = opaque(tap + two_steps);
    }
    if (taps & 2) {
        take_two_taps(t, tap, step, kind);
        tap += two_steps;
    }
    if (taps & 1)
        take_tap(t, tap + t->origin, false, kind);
}

#endif

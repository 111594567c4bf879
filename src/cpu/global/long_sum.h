/* Reducing any number of evenly spaced taps into totals in memory, a partial at a time. */
#ifndef NNPOOL_LONG_SUM_H
#define NNPOOL_LONG_SUM_H

#include "cpu/frame/frame.h"
#include "problem/float_chain.h"

/* A block's windows, with their taps joined into the longest runs. */
struct long_windows {
    const struct block *block;
    const struct finisher *finisher;
    struct run taps[AXES];
};

ALWAYS_INLINE void prepare_windows(struct long_windows *w, struct finisher *finisher,
                                   const struct block *block, int kind) {
    nnpool_finisher_init(finisher, block->job->problem, block->tally, kind);
    *w = (struct long_windows){
        block, finisher, {block->taps[DEPTH], block->taps[HEIGHT], block->taps[WIDTH]}};
    join_runs(w->taps);
}

/* A float total stays within the error bound for this many partials of this many taps. After
 * that it is moved into doubles, and starts again. */
enum { FLOAT_PARTIAL_TAPS = 64, FLOAT_PARTIALS = LONGEST_FLOAT_CHAIN - FLOAT_PARTIAL_TAPS };

/* Adds `taps` taps of `count` adjacent vectors to their totals, or starts them if `fresh`. No
 * vector starts more than `last` bytes on. */
ALWAYS_INLINE void add_to_totals(vec *totals, bool fresh, int count, ptrdiff_t last, const char *in,
                                 struct run taps, int kind) {
    struct state partials[8];
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        partials[v] =
            taps.count & 1 ? one_tap(in + lesser(v * VECTOR_BYTES, last), kind) : empty_state(kind);
    const char *a = taps.count & 1 ? in + taps.step : in;
    for (ptrdiff_t pairs = taps.count >> 1; pairs; pairs--, a += 2 * taps.step) {
        OPAQUE(a);
        const char *b = a + taps.step;
        UNROLL
        for (ptrdiff_t v = 0; v < count; v++) {
            const ptrdiff_t at = lesser(v * VECTOR_BYTES, last);
            partials[v] = merge(partials[v], two_taps(a + at, b + at, kind), kind);
        }
    }
    const int parts = total_parts(kind);
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++) {
        struct state total = total_of(partials[v], kind);
        if (!fresh)
            total = merge_totals(load_state(totals + (v * parts), parts), total, kind);
        store_state(totals + (v * parts), total, parts);
    }
}

/* The doubles behind float totals. */
struct reserve {
    double *sums;
    bool used;
};

static inline void move_to_reserve(struct reserve *reserve, const vec *totals, ptrdiff_t lanes) {
    for (ptrdiff_t i = 0; i < lanes; i++)
        reserve->sums[i] = (reserve->used ? reserve->sums[i] : 0) + ((const float *)totals)[i];
    reserve->used = true;
}

static inline void add_reserve(vec *totals, const struct reserve *reserve, ptrdiff_t lanes) {
    for (ptrdiff_t i = 0; reserve->used && i < lanes; i++)
        ((float *)totals)[i] = (float)(reserve->sums[i] + ((float *)totals)[i]);
}

/* Counts a partial that is about to be added, and says whether it starts the totals afresh. */
ALWAYS_INLINE bool starts_afresh(ptrdiff_t *partials, struct reserve *reserve, const vec *totals,
                                 ptrdiff_t vectors, int kind) {
    if (is_float_sum(kind) && UNLIKELY(*partials == FLOAT_PARTIALS)) {
        move_to_reserve(reserve, totals, vectors * VECTOR_BYTES / size_of(kind));
        *partials = 0;
    }
    return (*partials)++ == 0;
}

#endif

/* The loop of planar_window.c for rows of bytes that fit one vector, at stride 2. One row's outputs
 * would fill only half a vector, so two rows, the twins, are finished together. */
#ifndef NNPOOL_PLANAR_SHORT_ROWS_H
#define NNPOOL_PLANAR_SHORT_ROWS_H

#include "cpu/window/planar_rows.h"

/* A vector holds a whole row of each twin; the windows of each fill half of the result. The third
 * column is the one before a pair if the row is padded, and otherwise the one after. */
ALWAYS_INLINE struct state halve_twins(struct state a, struct state b, int width, bool padded,
                                       int kind) {
    const struct state twins[2] = {a, b};
    const vec none = neutral(kind);
    const int lane = partial_lane(kind);
    struct state windows = {0};
    UNROLL
    for (int i = 0; i < partial_parts(kind); i++) {
        const struct pairs pairs = pairs_of(twins, i, kind);
        windows.part[i] = pairs.merged;
        if (width == 3)
            windows.part[i] = merge_part(pairs.merged,
                                         padded ? v_shift_in(none, pairs.odds, lane)
                                                : v_shift_out(pairs.evens, none, lane),
                                         kind);
    }
    return windows;
}

/* A square loop, in the sense of struct row_shape. */
ALWAYS_INLINE void pool_twins(const struct planar_rows *work, int width, int kind) {
    enum { HALF = VECTOR_BYTES / 2 };
    const struct block *b = work->block;
    const struct axis *along = &work->problem->axis[WIDTH];
    const struct finisher f = row_finisher(work, width);
    const struct divider dividers[2] = {work->last[0], work->last[0]};
    const struct row_shape s = shape_of(work, width, 2, true, along->in);
    const bool padded = along->pad_before;
    const ptrdiff_t row_bytes = along->out;
    const struct loop rows = b->rows;
    const ptrdiff_t reach = work->offsets[s.rows - 1] + VECTOR_BYTES;
    for (struct row first = *work->next; first.in; next_plane(b, &first)) {
        const char *in = first.in;
        char *out = first.out;
        const uintptr_t last_whole = (uintptr_t)overrun_limit(b, first, row_bytes) - HALF;
        const ptrdiff_t count = safe_rows(&s, rows, first, reach);
        struct loop twin = rows;
        for (ptrdiff_t left = count; left > 0; left -= 2) {
            if (left == 1) /* A row that is left over is paired with itself. */
                twin.in_step = twin.out_step = 0;
            OPAQUE(in);
            const struct state upper = reduce_down(&s, in, 0, true, kind);
            in += twin.in_step;
            OPAQUE(in);
            const struct state lower = reduce_down(&s, in, 0, true, kind);
            const vec outputs = finish_windows(
                &s, &f, dividers, halve_twins(upper, lower, width, padded, kind), kind);
            char *twin_out = out + twin.out_step;
            if (UNLIKELY((uintptr_t)twin_out > last_whole))
                v_store_short_halves(out, twin_out, outputs, row_bytes);
            else
                v_store_halves(out, twin_out, outputs);
            in += twin.in_step;
            out = twin_out + twin.out_step;
        }
        if (hands_over(work, first, count))
            return;
    }
    work->next->in = NULL;
}

#endif

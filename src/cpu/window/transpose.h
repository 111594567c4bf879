/* Moving runs of elements between planes and the pixels of a channels-last tile. */
#ifndef NNPOOL_TRANSPOSE_H
#define NNPOOL_TRANSPOSE_H

#include "cpu/simd/simd.h"

/* `elements` from each of a vector's worth of planes, and the tile's pixels that hold them. */
struct transfer {
    char *planes;
    const ptrdiff_t *offsets; /* Of each plane. */
    char *tile;
    ptrdiff_t pixel_bytes, elements;
};

/* One round of a transposition. */
ALWAYS_INLINE void zip_round(vec *vectors, ptrdiff_t count, int size) {
    vec zipped[SEGMENT_BYTES / 2];
    UNROLL
    for (ptrdiff_t i = 0; i < count; i++)
        zipped[i] = v_zip(vectors[i / 2], vectors[(i + count) / 2], (int)(i % 2), size);
    UNROLL
    for (ptrdiff_t i = 0; i < count; i++)
        vectors[i] = zipped[i];
}

ALWAYS_INLINE vec load_line(struct transfer t, ptrdiff_t i, bool to_tile, int side) {
    return to_tile ? v_load_segments(t.planes, t.offsets + i, side)
                   : v_load(t.tile + (i * t.pixel_bytes));
}

/* Transposes the square that each segment holds. After the first round its two halves have nothing
 * more to do with each other, and one at a time fits the registers. */
ALWAYS_INLINE void transfer_square(struct transfer t, bool to_tile, int size) {
    const int side = SEGMENT_BYTES / size;
    vec halves[2][SEGMENT_BYTES / 2];
    UNROLL
    for (int i = 0; i < side / 2; i++) {
        const vec a = load_line(t, i, to_tile, side);
        const vec b = load_line(t, i + (side / 2), to_tile, side);
        halves[0][i] = v_zip(a, b, 0, size);
        halves[1][i] = v_zip(a, b, 1, size);
    }
    UNROLL
    for (ptrdiff_t half = 0; half < 2; half++) {
        UNROLL
        for (int round = 2; round < side; round *= 2)
            zip_round(halves[half], side / 2, size);
        UNROLL
        for (ptrdiff_t i = 0; i < side / 2; i++) {
            const ptrdiff_t line = (half * side / 2) + i;
            if (to_tile)
                v_store(t.tile + (line * t.pixel_bytes), halves[half][i]);
            else
                v_store_segments(t.planes, t.offsets + line, side, halves[half][i]);
        }
    }
}

ALWAYS_INLINE void transfer_as(struct transfer t, bool to_tile, int size) {
    const ptrdiff_t side = SEGMENT_BYTES / size;
    for (ptrdiff_t next = 0; next < t.elements; next += side) {
        const ptrdiff_t first = lesser(next, t.elements - side);
        struct transfer square = t;
        square.planes += first * size;
        square.tile += first * t.pixel_bytes;
        transfer_square(square, to_tile, size);
    }
}

static NEVER_INLINE void transfer_squares(const struct transfer *t, bool to_tile, int size) {
    if (size == 1 && to_tile)
        transfer_as(*t, true, 1);
    else if (size == 1)
        transfer_as(*t, false, 1);
    else if (size == 2 && to_tile)
        transfer_as(*t, true, 2);
    else if (size == 2)
        transfer_as(*t, false, 2);
    else if (to_tile)
        transfer_as(*t, true, 4);
    else
        transfer_as(*t, false, 4);
}

/* Runs shorter than a square's side go through a square on the stack. */
static NEVER_INLINE void transfer_short(const struct transfer *t, bool to_tile, int size) {
    char planes[VECTOR_BYTES][SEGMENT_BYTES] = {0};
    vec tile[SEGMENT_BYTES] = {0};
    ptrdiff_t offsets[VECTOR_BYTES];
    const ptrdiff_t bytes = t->elements * size;
    if (bytes >= SEGMENT_BYTES)
        __builtin_unreachable();
    for (ptrdiff_t i = 0; i < VECTOR_BYTES / size; i++) {
        offsets[i] = i * SEGMENT_BYTES;
        if (to_tile)
            copy_short(planes[i], t->planes + t->offsets[i], bytes);
    }
    for (ptrdiff_t i = 0; !to_tile && i < t->elements; i++)
        tile[i] = v_load(t->tile + (i * t->pixel_bytes));
    transfer_squares(&(struct transfer){(char *)planes, offsets, (char *)tile, VECTOR_BYTES,
                                        SEGMENT_BYTES / size},
                     to_tile, size);
    for (ptrdiff_t i = 0; to_tile && i < t->elements; i++)
        v_store(t->tile + (i * t->pixel_bytes), tile[i]);
    for (ptrdiff_t i = 0; !to_tile && i < VECTOR_BYTES / size; i++)
        copy_short(t->planes + t->offsets[i], planes[i], bytes);
}

static inline void transfer(const struct transfer *t, bool to_tile, int size) {
    if (t->elements == 1 && size == 4 && !to_tile) { /* As after global pooling. */
        for (ptrdiff_t i = 0; i < LANES; i++)
            copy_bytes(t->planes + t->offsets[i], t->tile + (4 * i), 4);
        return;
    }
    (t->elements * size < SEGMENT_BYTES ? transfer_short : transfer_squares)(t, to_tile, size);
}

#endif

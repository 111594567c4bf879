/* Moving runs of elements between planes and the pixels of a channels-last tile. */
#ifndef NNPOOL_TRANSPOSE_H
#define NNPOOL_TRANSPOSE_H

#include "simd/simd.h"

/* `elements` from each of a vector's worth of planes, and the tile's pixels that hold them. */
struct transfer {
    char *planes;
    const ptrdiff_t *offsets; /* Of each plane. */
    char *tile;
    ptrdiff_t pixel_bytes, elements;
};

/* Transposes the square that each segment of these vectors holds. */
ALWAYS_INLINE void transpose_square(vec *square, int size) {
    const ptrdiff_t side = SEGMENT_BYTES / size;
    UNROLL
    for (ptrdiff_t round = 1; round < side; round *= 2) {
        vec zipped[SEGMENT_BYTES];
        UNROLL
        for (ptrdiff_t i = 0; i < side; i++)
            zipped[i] = v_zip(square[i / 2], square[(i + side) / 2], (int)(i % 2), size);
        UNROLL
        for (ptrdiff_t i = 0; i < side; i++)
            square[i] = zipped[i];
    }
}

ALWAYS_INLINE void transfer_elements(struct transfer t, bool to_tile, int size) {
    for (ptrdiff_t plane = 0; plane < VECTOR_BYTES / size; plane++)
        for (ptrdiff_t i = 0; i < t.elements; i++) {
            char *in_plane = t.planes + t.offsets[plane] + (i * size);
            char *in_tile = t.tile + (i * t.pixel_bytes) + (plane * size);
            copy_bytes(to_tile ? in_tile : in_plane, to_tile ? in_plane : in_tile, (size_t)size);
        }
}

ALWAYS_INLINE void transfer_as(struct transfer t, bool to_tile, int size) {
    const ptrdiff_t side = SEGMENT_BYTES / size;
    if (t.elements < side) {
        transfer_elements(t, to_tile, size);
        return;
    }
    for (ptrdiff_t next = 0; next < t.elements; next += side) {
        const ptrdiff_t first = lesser(next, t.elements - side);
        char *planes = t.planes + (first * size);
        char *tile = t.tile + (first * t.pixel_bytes);
        vec square[SEGMENT_BYTES];
        UNROLL
        for (ptrdiff_t i = 0; i < side; i++)
            square[i] = to_tile ? v_load_segments(planes, t.offsets + i, (int)side)
                                : v_load(tile + (i * t.pixel_bytes));
        transpose_square(square, size);
        UNROLL
        for (ptrdiff_t i = 0; i < side; i++)
            if (to_tile)
                v_store(tile + (i * t.pixel_bytes), square[i]);
            else
                v_store_segments(planes, t.offsets + i, (int)side, square[i]);
    }
}

static NEVER_INLINE void transfer(const struct transfer *t, bool to_tile, int size) {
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

#endif

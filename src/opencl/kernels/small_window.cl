/* A small window whose size and stride are compiled in, so that all of its loads are in flight at
 * once. A work-item has ROWS outputs, one above the other, and reduces each input row only once. */
#if KERNEL_SMALL_WINDOW

enum { INPUT_ROWS = ((ROWS - 1) * STRIDE_Y) + WINDOW_Y };

/* The windows of one row: a vector for each channel where lanes run along it, and else just one. */
struct row {
    lanes vector[PIXEL_LANES];
};

/* A row of the input. For one in the padding, it is the nearest. */
struct input_row {
    offset start, position;
    bool is_inside;
};

#if ALONG_ROWS
/* The vectors that a work-item loads from a row: its own, and those that its windows reach into. */
enum {
    OWN = STRIDE_X * PIXEL_LANES,
    BEFORE = ((PAD_X * PIXEL_LANES) + LANES - 1) / LANES,
    PIXELS_AFTER = WINDOW_X > STRIDE_X + PAD_X ? WINDOW_X - STRIDE_X - PAD_X : 0,
    AFTER = ((PIXELS_AFTER * PIXEL_LANES) + LANES - 1) / LANES,
};

#if RAGGED
/* A vector may cross the row's ends. It is still loaded whole, unless it would leave the tensor. */
INLINE lanes load_vector(global const SOURCE *from, const struct params *p,
                         const struct input_row *row, int at, bool is_own) {
    const int end = p->axis[WIDTH].in * PIXEL_LANES;
    const offset first = row->start + at;
    stored bits;
    if (first >= 0 && first + LANES <= offset_of(p->from_elements)) {
        bits = LOAD(from + first);
    } else {
        ELEMENT each[LANES];
        ROLLED
        for (int i = 0; i < LANES; i++)
            each[i] = from[row->start + clamp(at + i, 0, end - 1)];
        bits = LOAD(each);
    }
    const lanes taps = lanes_of(IS_SUM && !row->is_inside ? (stored)0 : bits, 0, p);
    return only_inside(taps, at + lane_numbers(), end);
}
#else
/* A vector lies inside the row or outside it, and a work-item's own ones are inside. */
INLINE lanes load_vector(global const SOURCE *from, const struct params *p,
                         const struct input_row *row, int at, bool is_own) {
    if (is_own)
        return load_taps(from + row->start + at, row->is_inside, 0, p);
    const int nearest = clamp(at, 0, (p->axis[WIDTH].in * PIXEL_LANES) - LANES);
    const lanes taps =
        load_taps(from + row->start + nearest, row->is_inside && at == nearest, 0, p);
    return IS_SUM || at == nearest ? taps : neutral();
}
#endif

INLINE struct row reduce_row(global const SOURCE *from, const struct params *p,
                             const struct input_row *row, int output_x) {
    const int first = output_x * STRIDE_X * PIXEL_LANES;
    LANE line[(BEFORE + OWN + AFTER) * LANES];
    UNROLL
    for (int v = -BEFORE; v < OWN + AFTER; v++) {
        const bool is_own = v >= 0 && v < OWN;
        STORE(load_vector(from, p, row, first + (v * LANES), is_own),
              line + ((BEFORE + v) * LANES));
    }

    /* Every index is a constant, so this only renames or shuffles registers. */
    struct row windows;
    UNROLL
    for (int v = 0; v < PIXEL_LANES; v++) {
        UNROLL
        for (int k = 0; k < WINDOW_X; k++) {
            LANE taps[LANES];
            UNROLL
            for (int i = 0; i < LANES; i++) {
                const int lane = (v * LANES) + i;
                const int pixel = (lane / PIXEL_LANES * STRIDE_X) + k - PAD_X;
                taps[i] = line[(BEFORE * LANES) + (pixel * PIXEL_LANES) + (lane % PIXEL_LANES)];
            }
            windows.vector[v] = k ? merge(windows.vector[v], LOAD(taps)) : LOAD(taps);
        }
    }
    return windows;
}

#else
INLINE struct row reduce_row(global const SOURCE *from, const struct params *p,
                             const struct input_row *row, int output_x) {
    const struct params_axis width = axis_of(p, WIDTH);
    const int start = (output_x * STRIDE_X) - width.pad_before;
    lanes window;
    UNROLL
    for (int k = 0; k < WINDOW_X; k++) {
        const int x = clamp(start + k, 0, width.in - 1);
        const offset at = row->start + (x * offset_of(p->from.step[DIM_X]));
        const lanes taps =
            load_taps(from + at, row->is_inside && x == start + k, row->position + x, p);
        window = k ? merge(window, taps) : taps;
    }
    return (struct row){{window}};
}
#endif

/* Merges slice `z` of the input into the windows, or starts them with it. */
INLINE void reduce_slice(struct row *windows, bool starts, global const SOURCE *from,
                         const struct params *p, const struct place *place, int z) {
    const struct params_axis height = axis_of(p, HEIGHT);
    const int start = (place->at[DIM_Y] * STRIDE_Y) - height.pad_before;
    UNROLL
    for (int j = 0; j < INPUT_ROWS; j++) {
        const int y = clamp(start + j, 0, height.in - 1);
        const struct input_row input = {offset_at(&p->from, place, z, y, 0),
                                        position_of(p, z, y, 0), y == start + j};
        const struct row row = reduce_row(from, p, &input, place->at[DIM_X]);
        UNROLL
        for (int r = 0; r < ROWS; r++) {
            const int tap_number = j - (r * STRIDE_Y);
            if (tap_number < 0 || tap_number >= WINDOW_Y)
                continue;
            UNROLL
            for (int v = 0; v < PIXEL_LANES; v++)
                windows[r].vector[v] = starts && tap_number == 0
                                           ? row.vector[v]
                                           : merge(windows[r].vector[v], row.vector[v]);
        }
    }
}

kernel void small_window(ARGUMENTS) {
    const struct params *p = &params;
    if (get_global_id(0) >= (size_t)offset_of(p->items))
        return;
    const struct buffers buffers = BUFFERS;
    struct place place = place_of(p, (offset)get_global_id(0));
    place.at[DIM_Y] *= ROWS;

    struct row windows[ROWS];
#if IS_VOLUME
    UNROLL
    for (int r = 0; r < ROWS; r++) {
        UNROLL
        for (int v = 0; v < PIXEL_LANES; v++)
            windows[r].vector[v] = neutral();
    }
    const struct span d = span_at(p->axis[DEPTH], place.at[DIM_Z]);
    ROLLED
    for (int i = 0; i < d.inside; i++) {
        const int z = d.first + (i * p->axis[DEPTH].dilation);
        reduce_slice(windows, false, buffers.from, p, &place, z);
    }
#else
    reduce_slice(windows, true, buffers.from, p, &place, 0);
#endif

    const int lanes_left = (p->axis[WIDTH].out - place.at[DIM_X]) * PIXEL_LANES;
    UNROLL
    for (int r = 0; r < ROWS; r++, place.at[DIM_Y]++) {
        UNROLL
        for (int v = 0; v < PIXEL_LANES; v++) {
            if (RAGGED)
                place.owned.end = min(lanes_left - (v * LANES), LANES);
            if (r == 0 || place.at[DIM_Y] < p->axis[HEIGHT].out)
                put(&buffers, p, &place, v * LANES, windows[r].vector[v], 0);
        }
    }
}
#endif

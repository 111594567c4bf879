/* Windows of any geometry, in one pass. */

#if HAS_INDICES
#if WIDE
typedef VECTOR(long) positions;
#else
typedef ints positions;
#endif

/* `where` is each lane's position in its plane. */
INLINE void put_indices(global long *indices, const struct params *p, const struct place *at,
                        positions where) {
    const struct params_axis *a = p->axis;
    const long pixel =
        (((((at->flat_plane * a[DEPTH].out) + at->z) * a[HEIGHT].out) + at->y) * a[WIDTH].out) +
        at->x;
    global long *to = indices + (pixel * p->channels) + at->channel;
    VECTOR(long) numbers = CONVERT(long, where);
    if (!p->indexes_planes) {
        const long plane = at->flat_plane * a[DEPTH].in * a[HEIGHT].in * a[WIDTH].in;
        numbers = ((numbers + plane) * p->channels) +
                  CONVERT(long, ALONG_ROWS ? (ints)0 : at->channel + lane_numbers());
    }
    long each[LANES];
    STORE(numbers, each);
    for (int i = at->first; i < lanes_in_row(p, at->x); i++)
        to[i] = each[i];
}

/* No tap is neutral here, so padding never wins. */
static ints wins(lanes taps, lanes best) {
#if IS_FLOAT
    return (IS_MAX ? taps > best : taps < best) || taps == NAN_KEY;
#else
    return IS_MAX ? taps > best : taps < best;
#endif
}
#endif

/* One vector of outputs for each work-item, with its taps in row-major order. */
kernel void direct(ARGUMENTS) {
    const struct params *p = &params;
    const struct params_axis *a = p->axis;
    if (get_global_id(0) >= (ulong)p->items)
        return;
    struct place at =
        place_of(p, get_global_id(0), ALONG_ROWS ? p->strips : a[WIDTH].out, a[HEIGHT].out);
    at.x *= ALONG_ROWS ? LANES : 1;
    const struct span d = span_at(p, DEPTH, at.z);
    const struct span h = span_at(p, HEIGHT, at.y);
    const struct span w = lanes_span(p, at.x);
    struct total total = empty_total();
#if HAS_INDICES
    positions where = 0;
#endif
    for (int i = 0, z = d.first; i < d.inside; i++, z += a[DEPTH].dilation)
        for (int j = 0, y = h.first; j < h.inside; j++, y += a[HEIGHT].dilation)
            for (int k = 0, x = w.first; k < w.inside; k++, x += a[WIDTH].dilation) {
                const lanes taps = load_tap(INPUT, row_at(p, &at, z, y), x, p);
#if HAS_INDICES
                const long first = ((((long)z * a[HEIGHT].in) + y) * a[WIDTH].in) + x;
                const positions here =
                    (positions)first + (ALONG_ROWS ? lane_numbers() * a[WIDTH].stride : (ints)0);
                where = wins(taps, total.value) ? here : where;
#endif
                add_to_total(&total, taps);
            }
    put_outputs(OUTPUT, p, &at, at.y, at.x, total.value);
#if HAS_INDICES
    put_indices((global long *)(indices + indices_offset), p, &at, where);
#endif
}

#if !IN_ORDER && !WIDE
/* Neighbouring windows on one undilated axis, and the stretch of input under them. */
struct neighbours {
    int first, count; /* Outputs. */
    int start, begin, end;
    lanes windows[NEIGHBOURS];
};

INLINE struct neighbours neighbours_at(const struct params_axis *a, int group) {
    struct neighbours n;
    n.first = group * NEIGHBOURS;
    n.count = min(NEIGHBOURS, a->out - n.first);
    n.start = window_start(a, n.first);
    n.begin = max(n.start, 0);
    n.end = min(n.start + ((n.count - 1) * a->stride) + a->window, a->in);
#pragma unroll
    for (int i = 0; i < NEIGHBOURS; i++)
        n.windows[i] = neutral();
    return n;
}

/* Gives what lies at `position` to each window that holds it. */
INLINE void share(struct neighbours *n, const struct params_axis *a, int position, lanes taps) {
#pragma unroll
    for (int i = 0; i < NEIGHBOURS; i++)
        if ((uint)(position - n->start - (i * a->stride)) < (uint)a->window)
            n->windows[i] = merge(n->windows[i], taps);
}

/* Takes the windows out in order, and keeps the rest in registers. */
static lanes next_window(struct neighbours *n) {
    const lanes window = n->windows[0];
#pragma unroll
    for (int i = 1; i < NEIGHBOURS; i++)
        n->windows[i - 1] = n->windows[i];
    return window;
}

/* Several outputs for each work-item, which load the input that they share once: neighbours along
 * the width where lanes are channels, and down the height where they run along a row. */
kernel void shared(ARGUMENTS) {
    const struct params *p = &params;
    const struct params_axis *a = p->axis;
    if (get_global_id(0) >= (ulong)p->items)
        return;
    const struct params_axis *along = &a[ALONG_ROWS ? HEIGHT : WIDTH];
    const int groups = divide_up(along->out, NEIGHBOURS);
    const struct place at = place_of(p, get_global_id(0), ALONG_ROWS ? p->strips : groups,
                                     ALONG_ROWS ? groups : a[HEIGHT].out);
    const struct span d = span_at(p, DEPTH, at.z);
    const struct span across = ALONG_ROWS ? lanes_span(p, at.x * LANES) : span_at(p, HEIGHT, at.y);
    const int dilation = a[ALONG_ROWS ? WIDTH : HEIGHT].dilation;
    struct neighbours n = neighbours_at(along, ALONG_ROWS ? at.y : at.x);
    for (int position = n.begin; position < n.end; position++) {
        lanes line = neutral();
        for (int i = 0, z = d.first; i < d.inside; i++, z += a[DEPTH].dilation)
            for (int j = 0, other = across.first; j < across.inside; j++, other += dilation)
                line = merge(line, load_tap(INPUT, row_at(p, &at, z, ALONG_ROWS ? position : other),
                                            ALONG_ROWS ? other : position, p));
        share(&n, along, position, line);
    }
#pragma unroll 1
    for (int o = n.first; o < n.first + n.count; o++)
        put_outputs(OUTPUT, p, &at, ALONG_ROWS ? o : at.y, ALONG_ROWS ? at.x * LANES : o,
                    next_window(&n));
}
#endif

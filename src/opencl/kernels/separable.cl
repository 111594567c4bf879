/* Large windows in two passes: down the columns into the workspace, then along its rows.
 * A row there holds whole vectors of lanes, and the workspace has one spare vector at each end. */
#if !IN_ORDER && !WIDE

INLINE global LANE *workspace_row(global char *workspace, const struct params *p,
                                  const struct place *at, int y) {
    const struct params_axis *a = p->axis;
    const long vectors = ALONG_ROWS ? divide_up(a[WIDTH].in, LANES) : (long)a[WIDTH].in * p->strips;
    const long row = (((at->flat_plane * a[DEPTH].out) + at->z) * a[HEIGHT].out) + y;
    return (global LANE *)workspace + (((row * vectors) + 1) * LANES) + at->channel + at->first;
}

kernel void down(ARGUMENTS) {
    const struct params *p = &params;
    const struct params_axis *a = p->axis;
    if (get_global_id(0) >= (ulong)p->first_pass_items)
        return;
    const int columns = ALONG_ROWS ? divide_up(a[WIDTH].in, LANES) : a[WIDTH].in;
    const struct place at =
        place_of(p, get_global_id(0), columns, divide_up(a[HEIGHT].out, NEIGHBOURS));
    const struct span d = span_at(p, DEPTH, at.z);
    struct neighbours n = neighbours_at(&a[HEIGHT], at.y);
    for (int y = n.begin; y < n.end; y++) {
        lanes line = neutral();
        for (int i = 0, z = d.first; i < d.inside; i++, z += a[DEPTH].dilation)
            line = merge(line,
                         load_tap(INPUT, row_at(p, &at, z, y), at.x * (ALONG_ROWS ? LANES : 1), p));
        share(&n, &a[HEIGHT], y, line);
    }
    const long column = (long)at.x * LANES * (ALONG_ROWS ? 1 : p->strips);
    for (int y = n.first; y < n.first + n.count; y++)
        STORE(next_window(&n), workspace_row(workspace + workspace_offset, p, &at, y) + column);
}

kernel void along(ARGUMENTS) {
    const struct params *p = &params;
    const struct params_axis *width = &p->axis[WIDTH];
    if (get_global_id(0) >= (ulong)p->items)
        return;
    const int columns = ALONG_ROWS ? p->strips : divide_up(width->out, NEIGHBOURS);
    const struct place at = place_of(p, get_global_id(0), columns, p->axis[HEIGHT].out);
    global const LANE *row = workspace_row(workspace + workspace_offset, p, &at, at.y);
#if ALONG_ROWS
    const struct span w = lanes_span(p, at.x * LANES);
    lanes window = neutral();
    for (int x = w.first; x < w.first + w.inside; x++) {
        const bool inside = x >= 0 && x + LANES <= width->in;
        window = merge(window, inside ? LOAD(row + x)
                                      : only_inside(LOAD(row + x), x + lane_numbers(), width->in));
    }
    put_outputs(OUTPUT, p, &at, at.y, at.x * LANES, window);
#else
    struct neighbours n = neighbours_at(width, at.x);
    for (int x = n.begin; x < n.end; x++)
        share(&n, width, x, LOAD(row + ((long)x * p->strips * LANES)));
#pragma unroll 1
    for (int x = n.first; x < n.first + n.count; x++)
        put_outputs(OUTPUT, p, &at, at.y, x, next_window(&n));
#endif
}
#endif

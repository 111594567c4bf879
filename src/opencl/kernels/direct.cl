/* Any window, tap by tap in row-major order. A work-item has one vector of outputs. */
#if KERNEL_DIRECT

kernel void direct(ARGUMENTS) {
    const struct params *p = &params;
    if (get_global_id(0) >= (size_t)offset_of(p->items))
        return;
    const struct buffers buffers = BUFFERS;
    const struct place place = place_of(p, (offset)get_global_id(0));
    const struct params_axis *a = p->axis;
    const struct span d = span_at(a[DEPTH], place.at[DIM_Z]);
    const struct span h = span_at(a[HEIGHT], place.at[DIM_Y]);
    const struct span w = span_at(a[WIDTH], place.at[DIM_X]);
    const offset origin = position_of(p, d.first, h.first, w.first);

    struct total total = empty_total();
    ROLLED
    for (int i = 0; i < d.inside; i++) {
        const int z = d.first + (i * a[DEPTH].dilation);
        ROLLED
        for (int j = 0; j < h.inside; j++) {
            const int y = h.first + (j * a[HEIGHT].dilation);
            for (int k = 0; k < w.inside; k++) {
                const int x = w.first + (k * a[WIDTH].dilation);
                global const SOURCE *tap = buffers.from + offset_at(&p->from, &place, z, y, x);
                add_to_total(&total, load_taps(tap, true, position_of(p, z, y, x) - origin, p));
            }
        }
    }
    put(&buffers, p, &place, 0, total.value, origin);
}
#endif

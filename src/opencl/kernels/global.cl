/* One window over a whole plane whose pixels are evenly spaced. A team of work-items shares it, and
 * merges its members' results in local memory. Along a row, lanes are taps of the one window. */
#if !IN_ORDER

INLINE lanes reduce_share(global const ELEMENT *in, const struct params *p, long first,
                          int member) {
    const struct params_axis *a = p->axis;
    const long taps = (long)a[DEPTH].in * a[HEIGHT].in * a[WIDTH].in;
    struct total total = empty_total();
    if (!ALONG_ROWS) {
        const long share = (taps + p->team - 1) / p->team;
        for (long i = member * share; i < min(taps, (member + 1) * share); i++)
            add_to_total(&total, lanes_of(LOAD_ELEMENTS(in + first + (i * a[WIDTH].in_step)), p));
        return total.value;
    }
    long i = (long)member * LANES;
    for (; i + LANES <= taps; i += (long)p->team * LANES)
        add_to_total(&total, lanes_of(LOAD_ELEMENTS(in + first + i), p));
    /* The tail overlaps taps that are counted already. */
    if (i < taps)
        add_to_total(&total, only_inside(lanes_of(LOAD_ELEMENTS(in + first + taps - LANES), p),
                                         lane_numbers() - (int)(i + LANES - taps), LANES));
    return total.value;
}

/* Leaves the reduction of all lanes in each. */
static lanes fold_lanes(lanes value) {
#if LANES > 1
    for (int left = LANES; left > 1; left /= 2)
        value = merge((lanes)(value.even, value.even), (lanes)(value.odd, value.odd));
#endif
    return value;
}

INLINE void put_window(global ELEMENT *out, const struct params *p, const struct place *at,
                       lanes reduced) {
    put_outputs(out, p, at, 0, 0, ALONG_ROWS ? fold_lanes(reduced) : reduced);
}

/* For a team of one. */
kernel void whole(ARGUMENTS) {
    const struct params *p = &params;
    if (get_global_id(0) >= (ulong)p->items)
        return;
    const struct place at = place_of(p, get_global_id(0), 1, 1);
    put_window(OUTPUT, p, &at, reduce_share(INPUT, p, at.in, 0));
}

kernel void team(ARGUMENTS) {
    const struct params *p = &params;
    local lanes shares[GROUP];
    const int self = (int)get_local_id(0);
    const int teams = (int)get_local_size(0) / p->team;
    /* Neighbours read neighbouring memory: a team's members along a row, its teams across channels.
     */
    const int member = ALONG_ROWS ? self % p->team : self / teams;
    const int spacing = ALONG_ROWS ? 1 : teams;
    const ulong number = (get_group_id(0) * teams) + (ALONG_ROWS ? self / p->team : self % teams);
    const bool works = number < (ulong)p->items;
    const struct place at = place_of(p, works ? number : 0, 1, 1);
    shares[self] = works ? reduce_share(INPUT, p, at.in, member) : neutral();
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!works || member)
        return;
    lanes reduced = shares[self];
    for (int i = 1; i < p->team; i++)
        reduced = merge(reduced, shares[self + (i * spacing)]);
    put_window(OUTPUT, p, &at, reduced);
}
#endif

/* One window over a whole plane whose pixels are evenly spaced. A team of work-items shares the
 * window, or one part of it, and merges its members' results in local memory. The parts lie along
 * DIM_X, and another pass reduces them. With LANES_ARE_TAPS, a vector is a stretch of one plane. */
#if KERNEL_GLOBAL

enum { TAPS_IN_LOAD = LANES_ARE_TAPS ? LANES : 1 };

/* Members take turns, so that they read neighbouring memory. */
INLINE lanes reduce_share(global const SOURCE *plane, const struct params *p, int part,
                          int member) {
    const offset begin = part * offset_of(p->team.part_taps);
    const offset end = min(begin + offset_of(p->team.part_taps), offset_of(p->team.taps));
    const offset tap_step = LANES_ARE_TAPS ? 1 : offset_of(p->from.step[DIM_X]);
    const int turn = p->team.members * TAPS_IN_LOAD;
    struct total total = empty_total();
    ROLLED
    for (offset first = begin + (member * TAPS_IN_LOAD); first < end;
         first += LOADS_IN_FLIGHT * turn) {
        lanes batch;
        UNROLL
        for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
            const offset wanted = first + (i * turn);
            if (IS_CPU && i > 0 && wanted >= end)
                break;
            const offset tap = min(wanted, end - TAPS_IN_LOAD);
            lanes taps = load_taps(plane + (tap * tap_step), wanted < end, tap, p);
            /* The last vector overlaps taps that are counted already. */
            if (RAGGED && IS_SUM && tap != wanted)
                taps = only_inside(taps, lane_numbers() - (int)(wanted - tap), LANES);
            batch = i ? merge(batch, taps) : taps;
        }
        add_to_total(&total, batch);
    }
    return total.value;
}

#if LANES_ARE_TAPS
typedef LANE share;

INLINE share share_of(lanes value) {
    UNROLL
    for (int left = LANES; left > 1; left /= 2)
        value = merge((lanes)(value.even, value.even), (lanes)(value.odd, value.odd));
    return value.s0;
}

INLINE share merge_shares(share a, share b) { return merge((lanes)a, (lanes)b).s0; }
#else
typedef lanes share;
INLINE share share_of(lanes value) { return value; }
INLINE share merge_shares(share a, share b) { return merge(a, b); }
#endif

#if TEAM_ITEMS
__attribute__((reqd_work_group_size(TEAM_ITEMS, 1, 1)))
#endif
kernel void
global_window(ARGUMENTS) {
    const struct params *p = &params;
    const struct buffers buffers = BUFFERS;
    /* Neighbouring work-items read neighbouring memory: other taps of a plane, or other channels.
     */
    const int self = (int)get_local_id(0);
    offset slow = self;
    const int fast = peel(&slow, p->team.neighbours);
    const bool members_touch = p->channels == 1;
    const int member = members_touch ? fast : (int)slow;
    const int team = members_touch ? (int)slow : fast;
    const offset number = ((offset)get_group_id(0) * p->team.teams) + team;
    const bool works =
        number < offset_of(p->items) && member < p->team.members && team < p->team.teams;

    struct place place = place_of(p, number);
    global const SOURCE *plane = buffers.from + offset_at(&p->from, &place, 0, 0, 0);
    share mine = share_of(neutral());
    if (works)
        mine = share_of(reduce_share(plane, p, place.at[DIM_X], member));

#if TEAM_ITEMS
    local share shares[TEAM_ITEMS];
    const int spacing = members_touch ? 1 : p->team.teams;
    for (int half_team = p->team.members / 2; half_team; half_team /= 2) {
        if (member >= half_team && member < 2 * half_team)
            shares[self] = mine;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (member < half_team)
            mine = merge_shares(mine, shares[self + (half_team * spacing)]);
    }
#endif
    if (LANES_ARE_TAPS)
        place.owned.end = 1;
    if (works && member == 0)
        put(&buffers, p, &place, 0, (lanes)mine, 0);
}
#endif

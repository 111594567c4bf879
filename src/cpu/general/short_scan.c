/* The scan of scan.c for the usual case: a short group whose windows advance by one tap. The
 * backward halves wait on the stack, so each output is written once, and in order. The bits are
 * the same. */
#include "cpu/general/lines.h"

struct leg_state {
    const char *at;
    ptrdiff_t tap_step;
    struct spacing spacing;
    struct state lanes;
};

ALWAYS_INLINE void take_tap(struct leg_state *c, int kind) {
    OPAQUE(c->at);
    UNROLL
    for (ptrdiff_t v = 0; v < ABREAST; v++)
        c->lanes.part[v] =
            merged(c->lanes.part[v], load_lanes(c->at + line_offset(c->spacing, v), 0, kind), kind);
    c->at += c->tap_step;
}

ALWAYS_INLINE struct leg_state start_leg(const struct scan *s, const char *first,
                                         ptrdiff_t tap_step, ptrdiff_t lead, int kind) {
    struct leg_state c = {first, tap_step, s->fours.in, neutral_four(kind)};
    for (; lead; lead--)
        take_tap(&c, kind);
    return c;
}

ALWAYS_INLINE void put_four(char *to, struct spacing spacing, struct state windows) {
    OPAQUE(to);
    UNROLL
    for (ptrdiff_t v = 0; v < ABREAST; v++)
        v_store(to + line_offset(spacing, v), windows.part[v]);
}

/* At an axis's end, a group has nothing beyond its pivot. */
ALWAYS_INLINE void put_backwards(const struct scan *s, struct leg_state c, char *to, int kind) {
    for (ptrdiff_t output = s->outputs - 1, rest = s->back.rest; output >= 0; output--) {
        put_four(to + (output * s->to_step), s->fours.out, c.lanes);
        if (rest-- > 0)
            take_tap(&c, kind);
    }
}

ALWAYS_INLINE void scan_four(const struct scan *s, const char *pivot, char *to, int kind) {
    struct leg_state c = start_leg(s, pivot - s->tap_step, -s->tap_step, s->back.lead, kind);
    if (!s->forth.lead && !s->forth.rest) {
        put_backwards(s, c, to, kind);
        return;
    }
    /* halves[n] is for the output that has n more after it. The first few outputs, which the axis's
     * start may cut short, all have the half that is left in the registers. */
    struct state halves[MOST_SHORT_GROUP];
    for (struct state *half = halves; half < halves + s->back.rest; half++) {
        store_state(half, c.lanes, ABREAST);
        take_tap(&c, kind);
    }
    struct state half = c.lanes;

    c = start_leg(s, pivot, s->tap_step, s->forth.lead, kind);
    /* Once fewer outputs than this are left, the axis's end has stopped the forward leg. */
    const ptrdiff_t last_to_grow = s->outputs - s->forth.rest;
    for (ptrdiff_t left = s->outputs - 1;; left--, to += s->to_step) {
        put_four(to, s->fours.out, merge_fours(c.lanes, half, kind));
        if (!left)
            return;
        if (left >= last_to_grow)
            take_tap(&c, kind);
        if (left <= s->back.rest)
            half = load_state(&halves[left - 1], ABREAST);
    }
}

ALWAYS_INLINE void short_scan(const struct scan *work, int kind) {
    const struct scan s = *work;
    for (ptrdiff_t i = 0; i < s.outer.count; i++)
        for (ptrdiff_t j = 0; j < s.fours.loop.count; j++) {
            const struct place four = four_at(&s.fours, j);
            scan_four(&s, s.pivot + (i * s.outer.in_step) + four.in,
                      s.to + (i * s.outer.out_step) + four.out, kind);
        }
}
SPECIALISE(short_scan, SHORT_SCANS)

loop_function *nnpool_short_scan_for(int kind) { return short_scan_for(kind); }

/* The scan of scan.c for the usual case: a short group whose windows advance by one tap. The
 * backward halves wait on the stack, so each output is written once, and in order. The bits are
 * the same. */
#include "cpu/general/lines.h"

/* A leg under way. */
struct cursor {
    const char *at;
    ptrdiff_t tap_step, gap;
    struct state lanes;
};

ALWAYS_INLINE void take_tap(struct cursor *c, int kind) {
    ptrdiff_t gap = c->gap;
    OPAQUE(gap); /* Its multiples would each take a register. */
    UNROLL
    for (ptrdiff_t v = 0; v < ABREAST; v++)
        c->lanes.part[v] = merged(c->lanes.part[v], load_lanes(c->at + (v * gap), 0, kind), kind);
    c->at += c->tap_step;
}

ALWAYS_INLINE struct cursor start_leg(const struct scan *s, const char *first, ptrdiff_t tap_step,
                                      ptrdiff_t lead, int kind) {
    struct cursor c = {first, tap_step, s->fours.gap.in, neutral_four(kind)};
    for (; lead; lead--)
        take_tap(&c, kind);
    return c;
}

ALWAYS_INLINE void put_four(char *to, ptrdiff_t gap, struct state windows) {
    OPAQUE(gap);
    UNROLL
    for (ptrdiff_t v = 0; v < ABREAST; v++)
        v_store(to + (v * gap), windows.part[v]);
}

ALWAYS_INLINE void scan_four(const struct scan *s, const char *pivot, char *to, int kind) {
    struct state halves[MOST_SHORT_GROUP]; /* The last output's comes first. */
    struct state *half = halves;
    struct cursor c = start_leg(s, pivot - s->tap_step, -s->tap_step, s->back.lead, kind);
    for (; half < halves + s->back.rest; half++) {
        store_state(half, c.lanes, ABREAST);
        take_tap(&c, kind);
    }
    for (; half < halves + s->outputs; half++)
        store_state(half, c.lanes, ABREAST);

    c = start_leg(s, pivot, s->tap_step, s->forth.lead, kind);
    for (const struct state *last_to_grow = half - s->forth.rest; half > halves; to += s->to_step) {
        half--;
        put_four(to, s->fours.gap.out, merge_fours(c.lanes, load_state(half, ABREAST), kind));
        if (half >= last_to_grow)
            take_tap(&c, kind);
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

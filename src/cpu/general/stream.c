/* The scan of a short max at stride 1, as a stream. A whole group stays in registers, so each input
 * is loaded once and each output stored once.
 *
 * Each slot first holds one input of the current group. Once the group is full, each slot is merged
 * with all later slots. It then holds the backward half of a window that ends in the next group. */
#include "cpu/general/lines.h"

/* A loop serves windows of up to `slots` taps, and of up to three fewer. */
enum { MOST_SLOTS = 13, SPARE_SLOTS = 3, SHORTEST_WINDOW = 4 };

struct twin {
    vec first, second;
};

/* Which of +0 and -0 a max keeps depends on the order of its operands. With the earlier one always
 * first, the result does not depend on where groups start. */
ALWAYS_INLINE struct twin merge_twins(struct twin earlier, struct twin later, int kind) {
    return (struct twin){merged(earlier.first, later.first, kind),
                         merged(earlier.second, later.second, kind)};
}

/* Two lines under way. */
struct stream {
    const char *in;
    char *out;
    ptrdiff_t position, first_output, end; /* Counted from the first input. */
    struct twin forward;
    struct twin slot[MOST_SLOTS + 1];
};

ALWAYS_INLINE struct twin no_taps(int kind) {
    return (struct twin){neutral_lanes(kind), neutral_lanes(kind)};
}

/* Takes the next input into slot `i`, and stores the window that ends with it. False after the
 * last. */
ALWAYS_INLINE bool fill_slot(struct stream *t, const struct scan *s, int i, int slots, int kind) {
    if (i >= slots || (i >= slots - SPARE_SLOTS && i >= s->window))
        return true;
    struct twin tap = no_taps(kind);
    if (!UNLIKELY((size_t)t->position >= (size_t)s->forth.rest)) {
        tap = (struct twin){v_load(t->in), v_load(t->in + s->fours.in.in_pair)};
        t->in += s->tap_step;
    }
    t->slot[i] = tap;
    t->forward = i ? merge_twins(t->forward, tap, kind) : tap;
    if (!UNLIKELY(t->position < t->first_output)) {
        const struct twin window =
            i + 1 < slots ? merge_twins(t->slot[i + 1], t->forward, kind) : t->forward;
        v_store(t->out, window.first);
        v_store(t->out + s->fours.out.in_pair, window.second);
        t->out += s->to_step;
    }
    return ++t->position < t->end;
}

ALWAYS_INLINE void reach_back(struct stream *t, int i, int slots, int kind) {
    if (i > 0 && i + 1 < slots)
        t->slot[i] = merge_twins(t->slot[i], t->slot[i + 1], kind);
}

/* Written out, since GCC keeps an array in memory if a loop indexes it. */
#define EACH_SLOT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12)
#define CLEAR(i) t.slot[i] = no_taps(kind);
#define FILL(i) &&fill_slot(&t, s, i, slots, kind)
#define REACH_BACK(i) reach_back(&t, MOST_SLOTS - 1 - (i), slots, kind);

ALWAYS_INLINE void stream_lines(const struct scan *s, const char *in, char *out, int slots,
                                int kind) {
    struct stream t;
    t.in = in;
    t.out = out;
    t.position = -s->pads;
    t.first_output = s->window - 1 - s->pads;
    t.end = t.first_output + s->outputs;
    EACH_SLOT(CLEAR)
    while (true EACH_SLOT(FILL)) {
        EACH_SLOT(REACH_BACK)
    }
}

ALWAYS_INLINE void stream(const struct scan *work, int slots, int kind) {
    const struct scan s = *work;
    const int distinct = s.fours.out.between_pairs ? ABREAST : 1;
    for (ptrdiff_t i = 0; i < s.outer.count; i++)
        for (ptrdiff_t j = 0; j < s.fours.loop.count; j++) {
            const struct place four = four_at(&s.fours, j);
            for (ptrdiff_t v = 0; v < distinct; v += 2)
                stream_lines(&s,
                             s.pivot + (i * s.outer.in_step) + four.in + line_offset(s.fours.in, v),
                             s.to + (i * s.outer.out_step) + four.out + line_offset(s.fours.out, v),
                             slots, kind);
        }
}

ALWAYS_INLINE void stream_5(const struct scan *s, int kind) { stream(s, 5, kind); }
SPECIALISE(stream_5, STREAMS)

/* With fewer registers only one line would fit, which is slower than a scan. */
#if SIMD_REGISTERS >= 32
ALWAYS_INLINE void stream_9(const struct scan *s, int kind) { stream(s, 9, kind); }
ALWAYS_INLINE void stream_13(const struct scan *s, int kind) { stream(s, MOST_SLOTS, kind); }
SPECIALISE(stream_9, STREAMS)
SPECIALISE(stream_13, STREAMS)
#endif

loop_function *nnpool_stream_for(int kind, ptrdiff_t window) {
    /* A stream saves loads and stores but takes more instructions than a scan, which does not pay
     * with 16-byte vectors. */
    if (VECTOR_BYTES == 16)
        return NULL;
#if SIMD_REGISTERS >= 32
    if (window > 5 && window <= MOST_SLOTS)
        return window <= 9 ? stream_9_for(kind) : stream_13_for(kind);
#endif
    return window >= SHORTEST_WINDOW && window <= 5 ? stream_5_for(kind) : NULL;
}

/* A sliding window for two merges per input and one per output, whatever its length (van Herk; Gil
 * and Werman). The windows of a group all reach one point of the input, the pivot. One leg reduces
 * backwards from it and another forwards, and each output merges one result of each:
 *
 *                     pivot
 *     output 0   < < < < |
 *     output 1     < < < | >
 *     output 2       < < | > >
 *     output 3         < | > > >
 *
 * A group of one is a plain loop over the taps. Nothing is ever subtracted, so floats keep their
 * accuracy and a NaN stays in its windows. */
#include "cpu/general/lines.h"

/* ---- Loading ---- */

/* One tap of four lines. */
struct tap {
    const struct source *source;
    const char *at;
    struct spacing spacing;
    ptrdiff_t place; /* These two count elements of the tensor. */
    struct spacing places;
    struct state *lanes;
};

ALWAYS_INLINE struct state lanes_of(struct tap tap, int kind) {
    struct state lanes;
    UNROLL
    for (ptrdiff_t v = 0; v < ABREAST; v++)
        lanes.part[v] = load_lanes(tap.at + line_offset(tap.spacing, v),
                                   tap.place + line_offset(tap.places, v), kind);
#if SIMD_EVERY_KIND
    if (reduction_of(kind) == REDUCE_POWERS)
        return powers_of(lanes, &tap.source->power);
#endif
    return lanes;
}

ALWAYS_INLINE void load(const struct tap *tap, int kind) { *tap->lanes = lanes_of(*tap, kind); }
SPECIALISE(load, LOADS)

/* Rare kinds are loaded by a call. So are short lines near the tensor's end, which are copied
 * first. */
static NEVER_INLINE void load_by_call(struct state *lanes, const struct scan *s, const char *at) {
    const struct source *source = s->source;
    const int size_bits = __builtin_ctz((unsigned)source->size);
    struct tap tap = {source,
                      at,
                      s->fours.in,
                      (at - source->plane) >> size_bits,
                      {s->fours.in.in_pair >> size_bits, s->fours.in.between_pairs >> size_bits},
                      lanes};
    struct state copy;
    if (UNLIKELY(s->real_bytes)) {
        copy = (struct state){0};
        for (ptrdiff_t v = 0; v < ABREAST; v++)
            copy_bytes(&copy.part[v], at + line_offset(tap.spacing, v), (size_t)s->real_bytes);
        tap.at = (const char *)&copy;
        tap.spacing = (struct spacing){VECTOR_BYTES, 2 * VECTOR_BYTES};
    }
    source->load(&tap);
}

struct two_fours {
    struct state *lanes;
    const struct state *later;
};

ALWAYS_INLINE void merge_in_memory(const struct two_fours *work, int kind) {
    *work->lanes = work->later ? merge_fours(*work->lanes, *work->later, kind) : neutral_four(kind);
}
SPECIALISE(merge_in_memory, LANE_KINDS)

/* ---- The loop ---- */

/* The loop's copy for this kind merges by a call too, and so serves all kinds. */
enum { ANY_KIND = -1 };

/* Without `later`, gives the neutral lanes. */
ALWAYS_INLINE struct state merge_as(const struct scan *s, struct state lanes,
                                    const struct state *later, int kind) {
    if (kind != ANY_KIND)
        return later ? merge_fours(lanes, *later, kind) : neutral_four(kind);
    s->source->merge(&(struct two_fours){&lanes, later});
    return lanes;
}

/* The forward leg stores each output's second half. The backward leg merges the first half in. */
ALWAYS_INLINE void run_leg(const struct scan *s, const struct scan *by_call, const char *pivot,
                           char *to, bool forwards, int kind) {
    const struct leg leg = forwards ? s->forth : s->back;
    const ptrdiff_t tap_step = forwards ? s->tap_step : -s->tap_step;
    const ptrdiff_t to_step = forwards ? s->to_step : -s->to_step;
    const char *at = forwards ? pivot : pivot + tap_step;
    to += forwards ? 0 : (s->outputs - 1) * s->to_step;
    struct state lanes = merge_as(s, (struct state){0}, NULL, kind);
    ptrdiff_t taps = leg.lead;
    ptrdiff_t rest = leg.rest;
    for (ptrdiff_t left = s->outputs; left; left--, to += to_step) {
        for (; taps; taps--, at += tap_step) {
            struct state tap;
            if (by_call)
                load_by_call(&tap, by_call, at);
            else
                tap = lanes_of((struct tap){.source = s->source, .at = at, .spacing = s->fours.in},
                               kind);
            lanes = merge_as(s, lanes, &tap, kind);
        }
        struct state window = lanes;
        if (!forwards) {
            UNROLL
            for (ptrdiff_t v = 0; v < ABREAST; v++)
                window.part[v] = v_load(to + line_offset(s->fours.out, v));
            const struct state half = lanes;
            window = merge_as(s, window, &half, kind);
        }
        UNROLL
        for (ptrdiff_t v = 0; v < ABREAST; v++)
            v_store(to + line_offset(s->fours.out, v), window.part[v]);
        taps = lesser(s->advance, rest);
        rest -= taps;
    }
}

ALWAYS_INLINE void scan_lines(const struct scan *work, bool calls, int kind) {
    struct scan s = *work;
    for (ptrdiff_t i = 0; i < s.outer.count; i++) {
        const char *first = s.pivot + (i * s.outer.in_step);
        if (s.bins.out) {
            const struct taps bin = next_bin(&s.bins);
            first += bin.first * s.tap_step;
            s.forth.lead = bin.count;
        }
        for (ptrdiff_t j = 0; j < s.fours.loop.count; j++) {
            const struct place four = four_at(&s.fours, j);
            const char *pivot = first + four.in;
            char *to = s.to + (i * s.outer.out_step) + four.out;
            run_leg(&s, calls ? work : NULL, pivot, to, true, kind);
            if (s.back.lead)
                run_leg(&s, calls ? work : NULL, pivot, to, false, kind);
        }
    }
}

ALWAYS_INLINE void scan(const struct scan *s, int kind) { scan_lines(s, false, kind); }
SPECIALISE(scan, SCANS)

void nnpool_scan_by_call(const void *work) { scan_lines(work, true, ANY_KIND); }

#if SIMD_EVERY_KIND && !SIMD_FEW_KINDS
/* Indices and norms are common enough to merge in the loop. */
ALWAYS_INLINE void scan_loaded(const struct scan *s, int kind) { scan_lines(s, true, kind); }
COPY_FOR_KIND(scan_loaded, MAX, S64)
COPY_FOR_KIND(scan_loaded, SUM, F64)
#endif

loop_function *nnpool_scan_for(int kind) {
    if (scan_for(kind))
        return scan_for(kind);
    if (!load_for(kind))
        return NULL;
    switch (lane_kind(kind)) {
#if SIMD_EVERY_KIND && !SIMD_FEW_KINDS
        CASE_FOR_KIND(scan_loaded, MAX, S64)
        CASE_FOR_KIND(scan_loaded, SUM, F64)
#endif
    default: return nnpool_scan_by_call;
    }
}

struct source nnpool_source_of(int kind, loop_function *scan_loop) {
    return (struct source){.kind = kind,
                           .size = (int16_t)size_of(kind),
                           .lane = (int16_t)lane_bytes(kind),
                           .lanes = (int16_t)lanes_per_vector(kind),
                           .scan = scan_loop,
                           .load = load_for(kind),
                           .merge = merge_in_memory_for(lane_kind(kind))};
}

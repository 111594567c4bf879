/* A sliding window at stride 1 for three merges per output, whatever its length (van Herk; Gil and
 * Werman). A group of `window` outputs all straddle one point of the input: one leg reduces
 * backwards from that point, another forwards, and each output merges one result of each.
 * Nothing is ever subtracted, so floats keep their accuracy and a NaN stays in its windows. */
#ifndef NNPOOL_SCAN_H
#define NNPOOL_SCAN_H

#include "kernels/vector/divisors.h"
#include "kernels/vector/vector.h"

enum pass {
    DOWN_TO_PARTIALS,  /* From the input to partials. */
    DOWN_TO_TOTALS,    /* From the input to totals in memory order. */
    ALONG_TO_OUTPUTS,  /* From partials to finished outputs. */
    ALONG_TO_AVERAGES, /* The same where lanes work out the divisors. */
};

/* A scan takes two vectors abreast. A float sum starts a new chain after so many taps. */
enum { TWIN_BYTES = 2 * VECTOR_BYTES, CHAIN_TAPS = 32 };

/* The outputs from `o` to the end of its group. Groups are fixed by the axis alone, so that a sum's
 * order does not depend on the region. */
struct group {
    struct range outputs;
    ptrdiff_t split;
};

static inline struct group group_at(const struct axis *a, ptrdiff_t o, ptrdiff_t end) {
    const ptrdiff_t next = o < a->window ? a->window : ((o / a->window) + 1) * a->window;
    return (struct group){{o, lesser(next, end)}, next - a->pad_before};
}

static inline struct group next_group(const struct axis *a, struct group group, ptrdiff_t end) {
    const ptrdiff_t first = group.outputs.end;
    return (struct group){{first, lesser(first + a->window, end)}, group.split + a->window};
}

/* The longest chain of additions in a float scan. */
static inline ptrdiff_t scan_chain(const struct axis *a) {
    return lesser(most_inside(a), CHAIN_TAPS + (most_inside(a) / CHAIN_TAPS) + 2);
}

/* Whether a sum down the window, and then a chain of `along` of those, is exact or within its
 * bound. */
static inline bool scan_is_accurate(const struct problem *p, ptrdiff_t along) {
    const int kind = general_kind(p);
    if (is_float_sum(kind))
        return scan_chain(&p->axis[HEIGHT]) + along <= 160;
    return !is_byte_sum(kind) || most_inside(&p->axis[HEIGHT]) <= PARTIAL_TAPS;
}

/* Whether scanning costs less than loading every tap. */
static inline bool overlaps_much(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    const int64_t outputs = (int64_t)height->out * width->out;
    return most_taps(p) > 12 && outputs * most_taps(p) > (int64_t)8 * height->in * width->in;
}

static inline bool scans(const struct axis *a) {
    return !a->uneven && a->stride == 1 && a->dilation == 1;
}

/* The room for one group's backward results. */
static inline ptrdiff_t scan_workspace(const struct axis *a, int kind) {
    return lesser(a->window, a->out) * total_parts(kind) * TWIN_BYTES;
}

/* A leg takes `lead` taps that all of the group's windows hold, and then one for each output, but
 * for those that the input's end cuts short. */
struct leg {
    ptrdiff_t lead, taps;
};

/* A group's scan, with its borders worked out once for all the lines that take it. */
struct scan {
    struct leg back, forth;
    ptrdiff_t outputs;
    ptrdiff_t turn; /* The offset of the first tap forwards, and one step past the first back. */
    ptrdiff_t in_step, out_step;
    char *backward;
};

/* Lines start at input `origin`. */
ALWAYS_INLINE struct scan scan_of(const struct axis *a, struct group group, ptrdiff_t origin,
                                  ptrdiff_t in_step, ptrdiff_t out_step, char *backward) {
    const ptrdiff_t count = length(group.outputs);
    const ptrdiff_t start = group.outputs.begin - a->pad_before;
    const ptrdiff_t end = start + a->window;
    const ptrdiff_t turn = lesser(group.split, a->in);
    return (struct scan){.back = {turn - greater(start + count, 0), count + lesser(start, 0)},
                         .forth = {lesser(end, a->in) - turn, lesser(count - 1, a->in - end)},
                         .outputs = count,
                         .turn = (turn - origin) * in_step,
                         .in_step = in_step,
                         .out_step = out_step,
                         .backward = backward};
}

/* Two vectors wide. `out` is at the group's first output. */
struct line {
    const char *in;
    char *out;
    ptrdiff_t in_second, out_second;
};

/* What a pass along needs for its finish. */
struct row_finish {
    struct divisors *divisors;
    struct finisher bounds;
    struct row_factors factors;
    ptrdiff_t y, x; /* Of the group's first output. */
};

struct twin {
    struct state of[2];
};

/* A leg under way. Float sums move `recent` into `earlier` whenever `chain` runs out. */
struct walk {
    const char *at;
    ptrdiff_t step, second, chain;
    struct twin recent, earlier;
};

ALWAYS_INLINE bool is_along(enum pass pass) { return pass >= ALONG_TO_OUTPUTS; }

ALWAYS_INLINE int pass_lane(enum pass pass, int kind) {
    return is_along(pass) ? total_lane(kind) : partial_lane(kind);
}

ALWAYS_INLINE struct walk start_walk(const char *at, ptrdiff_t step, ptrdiff_t second, int kind) {
    const struct twin empty = {{empty_state(kind), empty_state(kind)}};
    return (struct walk){at, step, second, CHAIN_TAPS, empty, empty};
}

ALWAYS_INLINE struct state reduced(const struct walk *w, int v, int kind) {
    return is_float_sum(kind) ? merge(w->earlier.of[v], w->recent.of[v], kind) : w->recent.of[v];
}

ALWAYS_INLINE void take_tap(struct walk *w, enum pass pass, int kind) {
    UNROLL
    for (int v = 0; v < 2; v++) {
        const char *at = w->at + (v * w->second);
        const struct state tap = is_along(pass)
                                     ? total_of(load_state(at, partial_parts(kind)), kind)
                                     : one_tap(at, kind);
        w->recent.of[v] = merge_states(w->recent.of[v], tap, pass_lane(pass, kind), kind);
    }
    w->at += w->step;
    if (is_float_sum(kind) && UNLIKELY(!--w->chain)) {
        const struct twin both = {{reduced(w, 0, kind), reduced(w, 1, kind)}};
        *w = start_walk(w->at, w->step, w->second, kind);
        w->earlier = both;
    }
}

ALWAYS_INLINE void put_down(char *out, struct state window, enum pass pass, int kind) {
    if (pass == DOWN_TO_PARTIALS)
        store_state(out, window, partial_parts(kind));
    else
        store_state(out, in_memory_order(total_of(window, kind), kind), total_parts(kind));
}

ALWAYS_INLINE struct state same_lanes(float entry) {
    const vec lanes = v_splat_f32(entry);
    return (struct state){{lanes, lanes, lanes, lanes}};
}

ALWAYS_INLINE void put_along(char *out, ptrdiff_t second, struct twin windows,
                             const struct row_finish *finish, ptrdiff_t x, enum pass pass,
                             int kind) {
    struct divisors *d = finish->divisors;
    const struct finisher *f = &finish->bounds;
    struct columns columns;
    if (pass == ALONG_TO_AVERAGES) {
        const ptrdiff_t index = table_index(d, x);
        columns.counted = same_lanes(d->counted[index]);
        columns.inside = is_float_sum(kind) ? columns.counted : same_lanes(d->inside[index]);
    } else if (is_sum(kind)) {
        f = finisher_at(d, finish->y, span_at(d->problem, WIDTH, x), kind);
    }
    vec outputs[2];
    UNROLL
    for (int v = 0; v < 2; v++)
        if (pass != ALONG_TO_AVERAGES)
            outputs[v] = finish_total(f, f, windows.of[v], kind);
        else if (is_float_sum(kind))
            outputs[v] = average_floats(f, finish->factors, columns, windows.of[v], kind);
        else
            outputs[v] =
                pack_bytes(f, average_bytes(&d->formula, finish->factors, columns, windows.of[v]),
                           dtype_of(kind));
    v_store(out, outputs[0]);
    v_store(out + second, outputs[1]);
}

ALWAYS_INLINE void scan_line(const struct scan *s, struct line line,
                             const struct row_finish *finish, enum pass pass, int kind) {
    const int lane = pass_lane(pass, kind);
    const int parts = lane / size_of(kind);
    const ptrdiff_t half = (ptrdiff_t)parts * VECTOR_BYTES;
    char *before = s->backward;

    struct walk w = start_walk(line.in + s->turn - s->in_step, -s->in_step, line.in_second, kind);
    for (ptrdiff_t i = 0; i < s->back.lead; i++)
        take_tap(&w, pass, kind);
    for (ptrdiff_t i = 0; i < s->outputs; i++, before += 2 * half) {
        if (i < s->back.taps)
            take_tap(&w, pass, kind);
        store_state(before, reduced(&w, 0, kind), parts);
        store_state(before + half, reduced(&w, 1, kind), parts);
    }

    w = start_walk(line.in + s->turn, s->in_step, line.in_second, kind);
    for (ptrdiff_t i = 0; i < s->forth.lead; i++)
        take_tap(&w, pass, kind);
    for (ptrdiff_t i = 0; i < s->outputs; i++, line.out += s->out_step) {
        before -= 2 * half;
        const struct twin windows = {
            {merge_states(reduced(&w, 0, kind), load_state(before, parts), lane, kind),
             merge_states(reduced(&w, 1, kind), load_state(before + half, parts), lane, kind)}};
        if (is_along(pass)) {
            put_along(line.out, line.out_second, windows, finish, finish->x + i, pass, kind);
        } else {
            put_down(line.out, windows.of[0], pass, kind);
            put_down(line.out + line.out_second, windows.of[1], pass, kind);
        }
        if (i < s->forth.taps)
            take_tap(&w, pass, kind);
    }
}

/* A window of one row has nothing to scan. */
ALWAYS_INLINE void scan_down(const struct scan *s, bool one_row, struct line line, enum pass pass,
                             int kind) {
    if (!one_row) {
        scan_line(s, line, NULL, pass, kind);
        return;
    }
    const char *in = line.in + s->turn - s->in_step;
    put_down(line.out, one_tap(in, kind), pass, kind);
    put_down(line.out + line.out_second, one_tap(in + line.in_second, kind), pass, kind);
}

/* The vectors of a twin, in a run of bytes whose tail overlaps what comes before it. */
struct pair {
    ptrdiff_t first, second;
};

ALWAYS_INLINE struct pair pair_at(ptrdiff_t at, ptrdiff_t bytes) {
    const ptrdiff_t first = lesser(at, bytes - VECTOR_BYTES);
    return (struct pair){first, lesser(VECTOR_BYTES, bytes - VECTOR_BYTES - first)};
}

#endif

/* A sliding window at stride 1 for three merges per output, whatever its length (van Herk; Gil and
 * Werman). A group of `window` outputs all straddle one point of the input: one leg reduces
 * backwards from that point, another forwards, and each output merges one result of each.
 * Nothing is ever subtracted, so floats keep their accuracy and a NaN stays in its windows. */
#ifndef NNPOOL_SCAN_H
#define NNPOOL_SCAN_H

#include "cpu/finish/divisors.h"
#include "cpu/slices.h"
#include "problem/float_chain.h"

enum pass {
    DOWN_TO_PARTIALS,  /* From the input to partials. */
    DOWN_TO_TOTALS,    /* From the input to totals in memory order. */
    ALONG_TO_OUTPUTS,  /* From partials to finished outputs. */
    ALONG_TO_AVERAGES, /* The same where lanes work out the divisors. */
};

/* A scan takes two or four vectors abreast. */
enum { TWIN_BYTES = 2 * VECTOR_BYTES, QUAD_BYTES = 4 * VECTOR_BYTES };

/* A float sum starts a new chain of additions after so many. */
enum { CHAIN_TAPS = 32 };

/* The outputs from `o` to the end of its group. Groups are a window long at most, and fixed by the
 * problem alone, so that a sum's order does not depend on the region. */
struct group {
    struct range outputs;
    ptrdiff_t next; /* The first output of the group after it. */
};

static inline struct group group_at(ptrdiff_t size, ptrdiff_t o, ptrdiff_t end) {
    const ptrdiff_t next = o < size ? size : ((o / size) + 1) * size;
    return (struct group){{o, lesser(next, end)}, next};
}

static inline struct group next_group(ptrdiff_t size, struct group group, ptrdiff_t end) {
    /* Two of a window that is mostly padding may not fit a ptrdiff_t. */
    const ptrdiff_t next = group.next < end ? group.next + size : end;
    return (struct group){{group.next, lesser(next, end)}, next};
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
        return scan_chain(&p->axis[HEIGHT]) + along <= LONGEST_FLOAT_CHAIN;
    return !is_byte_sum(kind) || most_inside(&p->axis[HEIGHT]) <= PARTIAL_TAPS;
}

/* Whether scanning costs less than loading every tap. */
static inline bool overlaps_much(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    const int64_t outputs = (int64_t)height->out * width->out;
    int64_t loads = 0;
    return most_taps(p) > 12 && (__builtin_mul_overflow(outputs, most_taps(p), &loads) ||
                                 loads > (int64_t)8 * height->in * width->in);
}

/* Four vectors abreast halve the loops' overhead and double their code, so only common kinds do
 * it. */
ALWAYS_INLINE bool takes_quads(int kind) {
    return !SIMD_FEW_KINDS && size_of(kind) != 2 && !is_gradual(kind) &&
           (is_max(kind) || kind == KIND(REDUCE_SUM, NNPOOL_F32));
}

/* The room for one group's backward results. */
static inline ptrdiff_t scan_workspace(const struct axis *a, int kind) {
    return lesser(a->window, a->out) *
           (takes_quads(kind) ? QUAD_BYTES : total_parts(kind) * TWIN_BYTES);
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
    const ptrdiff_t turn = lesser(greater(group.next - a->pad_before, 0), a->in);
    return (struct scan){.back = {turn - greater(start + count, 0), count + lesser(start, 0)},
                         .forth = {lesser(end, a->in) - turn, lesser(count - 1, a->in - end)},
                         .outputs = count,
                         .turn = (turn - origin) * in_step,
                         .in_step = in_step,
                         .out_step = out_step,
                         .backward = backward};
}

/* Where vectors lie abreast: in two halves, the second `second` bytes after the first. */
struct pair {
    ptrdiff_t first, second;
};

/* Those from `at` on, in a run of bytes whose tail overlaps what comes before it. */
ALWAYS_INLINE struct pair pair_at(ptrdiff_t at, ptrdiff_t bytes, int abreast) {
    const ptrdiff_t half = (ptrdiff_t)abreast / 2 * VECTOR_BYTES;
    const ptrdiff_t first = lesser(at, bytes - half);
    return (struct pair){first, lesser(half, bytes - half - first)};
}

ALWAYS_INLINE ptrdiff_t vector_offset(int v, ptrdiff_t second, int abreast) {
    return ((ptrdiff_t)(v % (abreast / 2)) * VECTOR_BYTES) + (v < abreast / 2 ? 0 : second);
}

/* What is scanned abreast. `out` is at the group's first output. */
struct line {
    const char *in;
    char *out;
    ptrdiff_t in_second, out_second;
};

/* What a pass along needs for its finish. */
struct row_finish {
    struct row_factors factors;
    struct finisher bounds;
    struct divisors *divisors;
    ptrdiff_t y, x; /* Of the group's first output. */
};

/* A leg under way. Float sums move `recent` into `earlier` whenever `chain` runs out. */
struct walk {
    const char *at;
    ptrdiff_t step, second, chain;
    struct state recent[4], earlier[4];
};

ALWAYS_INLINE bool is_along(enum pass pass) { return pass >= ALONG_TO_OUTPUTS; }

ALWAYS_INLINE int pass_lane(enum pass pass, int kind) {
    return is_along(pass) ? total_lane(kind) : partial_lane(kind);
}

ALWAYS_INLINE void start_walk(struct walk *w, const char *at, ptrdiff_t step, int kind) {
    w->at = at;
    w->step = step;
    w->chain = CHAIN_TAPS;
    UNROLL
    for (int v = 0; v < 4; v++)
        w->recent[v] = w->earlier[v] = empty_state(kind);
}

ALWAYS_INLINE struct state reduced(const struct walk *w, int v, int kind) {
    return is_float_sum(kind) ? merge(w->earlier[v], w->recent[v], kind) : w->recent[v];
}

ALWAYS_INLINE void take_tap(struct walk *w, int abreast, enum pass pass, int kind) {
    UNROLL
    for (int v = 0; v < abreast; v++) {
        const char *at = w->at + vector_offset(v, w->second, abreast);
        const struct state tap = is_along(pass)
                                     ? total_of(load_state(at, partial_parts(kind)), kind)
                                     : one_tap(at, kind);
        w->recent[v] = merge_states(w->recent[v], tap, pass_lane(pass, kind), kind);
    }
    /* A column has more rows than the hardware follows, so fetch what is scanned next. */
    const int fetched = is_along(pass) ? 0 : abreast * VECTOR_BYTES;
    UNROLL
    for (int at = 0; at < fetched; at += CACHE_LINE)
        __builtin_prefetch(w->at + at + QUAD_BYTES, 0, 2);
    w->at += w->step;
    if (is_float_sum(kind) && UNLIKELY(!--w->chain)) {
        w->chain = CHAIN_TAPS;
        UNROLL
        for (int v = 0; v < abreast; v++) {
            w->earlier[v] = reduced(w, v, kind);
            w->recent[v] = empty_state(kind);
        }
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

/* What the windows of one pixel share in their finish. */
struct pixel_finish {
    const struct finisher *finisher;
    struct columns columns;
};

ALWAYS_INLINE struct pixel_finish pixel_finish(const struct row_finish *row, ptrdiff_t o,
                                               enum pass pass, int kind) {
    if (!is_along(pass))
        return (struct pixel_finish){0};
    struct divisors *d = row->divisors;
    struct pixel_finish pixel = {.finisher = &row->bounds};
    if (pass == ALONG_TO_AVERAGES) {
        const ptrdiff_t index = table_index(d, row->x + o);
        pixel.columns.counted = same_lanes(d->counted[index]);
        if (is_byte_sum(kind))
            pixel.columns.inside = same_lanes(d->inside[index]);
    } else if (is_sum(kind)) {
        pixel.finisher = finisher_at(d, row->y, span_at(d->problem, WIDTH, row->x + o), kind);
    }
    return pixel;
}

ALWAYS_INLINE vec finish_window(const struct row_finish *row, const struct pixel_finish *pixel,
                                struct state window, enum pass pass, int kind) {
    const struct finisher *f = pixel->finisher;
    if (pass != ALONG_TO_AVERAGES)
        return finish_total(f, f, window, kind);
    if (is_float_sum(kind))
        return average_floats(f, row->factors, pixel->columns.counted.part[0], window, kind);
    const struct lane_formula *formula = &row->divisors->formula;
    return pack_bytes(f, average_bytes(formula, row->factors, pixel->columns, window),
                      dtype_of(kind));
}

ALWAYS_INLINE void scan_line(const struct scan *s, struct line line, const struct row_finish *row,
                             int abreast, enum pass pass, int kind) {
    const int lane = pass_lane(pass, kind);
    const ptrdiff_t parts = lane / size_of(kind);
    vec *before = (vec *)s->backward;
    struct walk w;
    w.second = line.in_second;

    start_walk(&w, line.in + s->turn - s->in_step, -s->in_step, kind);
    for (ptrdiff_t i = 0; i < s->back.lead; i++)
        take_tap(&w, abreast, pass, kind);
    for (ptrdiff_t o = 0; o < s->outputs; o++, before += abreast * parts) {
        if (o < s->back.taps)
            take_tap(&w, abreast, pass, kind);
        UNROLL
        for (int v = 0; v < abreast; v++)
            store_state(before + (v * parts), reduced(&w, v, kind), (int)parts);
    }

    start_walk(&w, line.in + s->turn, s->in_step, kind);
    for (ptrdiff_t i = 0; i < s->forth.lead; i++)
        take_tap(&w, abreast, pass, kind);
    for (ptrdiff_t o = 0; o < s->outputs; o++, line.out += s->out_step) {
        before -= abreast * parts;
        const struct pixel_finish pixel = pixel_finish(row, o, pass, kind);
        UNROLL
        for (int v = 0; v < abreast; v++) {
            char *out = line.out + vector_offset(v, line.out_second, abreast);
            const struct state window = merge_states(
                reduced(&w, v, kind), load_state(before + (v * parts), (int)parts), lane, kind);
            /* A lone vector is its own twin, and an average of bytes too dear to finish twice. */
            if (!is_along(pass))
                put_down(out, window, pass, kind);
            else if (!v || !is_byte_sum(kind) || line.out_second)
                v_store(out, finish_window(row, &pixel, window, pass, kind));
        }
        if (o < s->forth.taps)
            take_tap(&w, abreast, pass, kind);
    }
}

/* Where vectors lie in the workspace. Wide partials, being in segment order, cannot overlap. */
ALWAYS_INLINE struct pair in_workspace(ptrdiff_t at, struct pair pair, enum pass pass, int kind) {
    if (pass == DOWN_TO_TOTALS)
        return (struct pair){pair.first * total_parts(kind), pair.second * total_parts(kind)};
    const ptrdiff_t parts = partial_parts(kind);
    return parts == 1 ? pair : (struct pair){at * parts, VECTOR_BYTES * parts};
}

ALWAYS_INLINE struct line line_at(const char *in, char *out, ptrdiff_t at, ptrdiff_t bytes,
                                  int abreast, enum pass pass, int kind) {
    const struct pair tensor = pair_at(at, bytes, abreast);
    const struct pair workspace = in_workspace(at, tensor, pass, kind);
    const struct pair from = is_along(pass) ? workspace : tensor;
    const struct pair to = is_along(pass) ? tensor : workspace;
    return (struct line){in + from.first, out + to.first, from.second, to.second};
}

/* Scans a run of the tensor's bytes, a vector long or more, to or from the workspace. */
ALWAYS_INLINE void scan_run(const struct scan *s, const char *in, char *out, ptrdiff_t bytes,
                            const struct row_finish *row, enum pass pass, int kind) {
    ptrdiff_t at = 0;
    const bool is_retry = SIMD_DOUBT_FLAGS && is_careful(kind);
    for (; takes_quads(kind) && !is_retry && at + TWIN_BYTES < bytes; at += QUAD_BYTES)
        scan_line(s, line_at(in, out, at, bytes, 4, pass, kind), row, 4, pass, kind);
    for (; at < bytes; at += TWIN_BYTES)
        scan_line(s, line_at(in, out, at, bytes, 2, pass, kind), row, 2, pass, kind);
}

/* A pass down for a window of one row, which has nothing to scan. */
ALWAYS_INLINE void convert_run(const char *in, char *out, ptrdiff_t bytes, enum pass pass,
                               int kind) {
    for (ptrdiff_t at = 0; at < bytes; at += TWIN_BYTES) {
        const struct line line = line_at(in, out, at, bytes, 2, pass, kind);
        put_down(line.out, one_tap(line.in, kind), pass, kind);
        put_down(line.out + line.out_second, one_tap(line.in + line.in_second, kind), pass, kind);
    }
}

#endif

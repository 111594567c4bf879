/* A sliding window at stride 1 for three merges per output, whatever its length (van Herk; Gil and
 * Werman). A group of `window` outputs all straddle one point of the input: one pass reduces
 * backwards from that point, another forwards, and each output merges one result of each.
 * Nothing is ever subtracted, so floats keep their accuracy and a NaN stays in its windows. */
#ifndef NNPOOL_SCAN_H
#define NNPOOL_SCAN_H

#include "kernels/vector/vector.h"

enum pass {
    DOWN_TO_PARTIALS, /* From the input to partials. */
    DOWN_TO_TOTALS,   /* From the input to totals in memory order. */
    ALONG_TO_OUTPUTS, /* From partials to finished outputs. */
};

/* Two vectors wide. `in` is at position `in_first`, and `out` at the first output of the group. */
struct line {
    const char *in;
    ptrdiff_t in_first, in_step, in_second;
    char *out;
    ptrdiff_t out_step, out_second;
};

/* What ALONG_TO_OUTPUTS needs for its finish. */
struct row_finish {
    const struct problem *problem;
    struct span height;
    struct finisher_cache cache;
};

struct twin {
    struct state of[2];
};

/* The outputs from `o` to the end of its group. Groups are fixed by the axis alone, so that a sum's
 * order does not depend on the region. */
struct group {
    struct range outputs;
    ptrdiff_t split;
};

static inline struct group group_at(const struct axis *a, ptrdiff_t o, ptrdiff_t end) {
    const ptrdiff_t next = o < a->window ? a->window : ((o / a->window) + 1) * a->window;
    return (struct group){{o, lesser(next, end)}, window_start(a, next)};
}

static inline struct group next_group(const struct axis *a, struct group group, ptrdiff_t end) {
    const ptrdiff_t first = group.outputs.end;
    return (struct group){{first, lesser(first + a->window, end)}, group.split + a->window};
}

/* Whether a sum down the window, and then of `along` of those, is exact or within its bound. */
static inline bool scan_is_accurate(const struct problem *p, ptrdiff_t along) {
    const int kind = general_kind(p);
    const ptrdiff_t down = most_inside(&p->axis[HEIGHT]);
    if (is_float_sum(kind))
        return down + along <= 160;
    return !is_byte_sum(kind) || down <= PARTIAL_TAPS;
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
    return lesser(a->window, a->out) * 2 * total_parts(kind) * VECTOR_BYTES;
}

ALWAYS_INLINE int pass_lane(enum pass pass, int kind) {
    return pass == ALONG_TO_OUTPUTS ? total_lane(kind) : partial_lane(kind);
}

ALWAYS_INLINE struct twin take_tap(struct twin twin, const struct line *line, ptrdiff_t position,
                                   enum pass pass, int kind) {
    UNROLL
    for (ptrdiff_t v = 0; v < 2; v++) {
        const char *at =
            line->in + ((position - line->in_first) * line->in_step) + (v * line->in_second);
        const struct state tap = pass == ALONG_TO_OUTPUTS
                                     ? total_of(load_state(at, partial_parts(kind)), kind)
                                     : one_tap(at, kind);
        twin.of[v] = merge_states(twin.of[v], tap, pass_lane(pass, kind), kind);
    }
    return twin;
}

ALWAYS_INLINE void put_window(char *out, struct state window, const struct finisher *f,
                              enum pass pass, int kind) {
    const int parts = total_parts(kind);
    if (pass == DOWN_TO_PARTIALS)
        store_state(out, window, partial_parts(kind));
    else if (pass == DOWN_TO_TOTALS)
        store_state(out, in_memory_order(total_of(window, kind), kind), parts);
    else
        v_store(out, finish_total(f, f, window, kind));
}

ALWAYS_INLINE void scan_group(struct line line, const struct axis *axis, struct group group,
                              vec *backward, struct row_finish *finish, enum pass pass, int kind) {
    const int lane = pass_lane(pass, kind);
    const ptrdiff_t parts = lane / size_of(kind);
    const ptrdiff_t count = length(group.outputs);
    const ptrdiff_t start = window_start(axis, group.outputs.begin);
    const ptrdiff_t end = start + axis->window - 1;
    const ptrdiff_t in = axis->in;
    const struct twin empty = {{empty_state(kind), empty_state(kind)}};

    struct twin twin = empty;
    for (ptrdiff_t i = lesser(group.split, in) - 1; i >= greater(start + count, 0); i--)
        twin = take_tap(twin, &line, i, pass, kind);
    for (ptrdiff_t o = count - 1; o >= 0; o--) {
        if (start + o >= 0)
            twin = take_tap(twin, &line, start + o, pass, kind);
        store_state(backward + (2 * o * parts), twin.of[0], (int)parts);
        store_state(backward + (((2 * o) + 1) * parts), twin.of[1], (int)parts);
    }

    twin = empty;
    for (ptrdiff_t i = group.split; i < lesser(end, in); i++)
        twin = take_tap(twin, &line, i, pass, kind);
    const size_t beyond_split = (size_t)greater(in - group.split, 0);
    struct finisher bounds;
    if (pass == ALONG_TO_OUTPUTS && !is_sum(kind))
        bounds = finish->cache.finisher;
    for (ptrdiff_t o = 0; o < count; o++) {
        if ((size_t)(end + o - group.split) < beyond_split)
            twin = take_tap(twin, &line, end + o, pass, kind);
        const struct finisher *f = &bounds;
        if (pass == ALONG_TO_OUTPUTS && is_sum(kind)) {
            const struct problem *p = finish->problem;
            const struct span width = span_at(p, WIDTH, group.outputs.begin + o);
            f = finisher_for(&finish->cache, p,
                             tally_of(p, span_at(p, DEPTH, 0), finish->height, width), kind);
        }
        UNROLL
        for (ptrdiff_t v = 0; v < 2; v++) {
            const struct state before = load_state(backward + (((2 * o) + v) * parts), (int)parts);
            put_window(line.out + (o * line.out_step) + (v * line.out_second),
                       merge_states(before, twin.of[v], lane, kind), f, pass, kind);
        }
    }
}

#endif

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
#include "cpu/general/scan.h"

/* A leg takes `lead` taps for its first output, and `advance` for each other until `rest` run out.
 */
struct leg {
    ptrdiff_t lead, rest;
};

/* The lines that a scan runs on, in fours. The last four may overlap those before them. */
struct fours {
    struct loop loop;
    struct place gap;  /* Between the lines of a four. */
    struct place last; /* Where the last four start. */
};

struct scan {
    const struct source *source;
    const char *pivot;
    char *to;
    ptrdiff_t tap_step, to_step, outputs, advance;
    struct leg back, forth;
    struct loop outer;
    struct fours fours;
    ptrdiff_t real_bytes; /* Of each load, if the rest may lie beyond the tensor. Otherwise 0. */
};

/* ---- Loading ---- */

/* One tap of four lines. */
struct tap {
    const struct source *source;
    const char *at;
    ptrdiff_t gap;
    struct place place; /* In elements: of the first line, and between lines. */
    struct state *lanes;
};

ALWAYS_INLINE struct state lanes_of(struct tap tap, int kind) {
    struct state lanes;
    UNROLL
    for (ptrdiff_t v = 0; v < ABREAST; v++)
        lanes.part[v] =
            load_lanes(tap.at + (v * tap.gap), tap.place.in + (v * tap.place.out), kind);
    return reduction_of(kind) == REDUCE_POWERS ? powers_of(lanes, &tap.source->power) : lanes;
}

ALWAYS_INLINE void load(const struct tap *tap, int kind) { *tap->lanes = lanes_of(*tap, kind); }
SPECIALISE(load, LOADS)

/* Rare kinds are loaded by a call, and so are short lines near the tensor's end, from a copy. */
static NEVER_INLINE void load_by_call(struct state *lanes, const struct scan *s, const char *at) {
    const struct source *source = s->source;
    const int size_bits = __builtin_ctz((unsigned)size_of(source->kind));
    struct tap tap = {source,
                      at,
                      s->fours.gap.in,
                      {(at - source->plane) >> size_bits, s->fours.gap.in >> size_bits},
                      lanes};
    struct state copy;
    if (UNLIKELY(s->real_bytes)) {
        copy = (struct state){0};
        for (ptrdiff_t v = 0; v < ABREAST; v++)
            copy_bytes(&copy.part[v], at + (v * tap.gap), (size_t)s->real_bytes);
        tap.at = (const char *)&copy;
        tap.gap = VECTOR_BYTES;
    }
    source->load(&tap);
}

/* ---- The loop ---- */

ALWAYS_INLINE struct state merge_fours(struct state a, struct state b, int kind) {
    UNROLL
    for (int v = 0; v < ABREAST; v++)
        a.part[v] = merged(a.part[v], b.part[v], kind);
    return a;
}

/* The backward leg stores each output's first half. The forward leg merges the second half in. */
ALWAYS_INLINE void run_leg(const struct scan *s, const struct scan *by_call, const char *pivot,
                           char *to, bool forwards, int kind) {
    const struct leg leg = forwards ? s->forth : s->back;
    const ptrdiff_t tap_step = forwards ? s->tap_step : -s->tap_step;
    const ptrdiff_t to_step = forwards ? s->to_step : -s->to_step;
    const struct place gap = s->fours.gap;
    const char *at = forwards ? pivot : pivot + tap_step;
    to += forwards ? 0 : (s->outputs - 1) * s->to_step;
    const vec none = neutral_lanes(kind);
    struct state lanes = {{none, none, none, none}};
    ptrdiff_t taps = leg.lead;
    ptrdiff_t rest = leg.rest;
    for (ptrdiff_t left = s->outputs; left; left--, to += to_step) {
        for (; taps; taps--, at += tap_step) {
            struct state tap;
            if (by_call)
                load_by_call(&tap, by_call, at);
            else
                tap = lanes_of((struct tap){.source = s->source, .at = at, .gap = gap.in}, kind);
            lanes = merge_fours(lanes, tap, kind);
        }
        struct state window = lanes;
        UNROLL
        for (ptrdiff_t v = 0; v < ABREAST; v++)
            if (forwards)
                window.part[v] = merged(lanes.part[v], v_load(to + (v * gap.out)), kind);
        UNROLL
        for (ptrdiff_t v = 0; v < ABREAST; v++)
            v_store(to + (v * gap.out), window.part[v]);
        taps = lesser(s->advance, rest);
        rest -= taps;
    }
}

ALWAYS_INLINE void scan_lines(const struct scan *work, bool calls, int kind) {
    const struct scan s = *work;
    const struct loop fours = s.fours.loop;
    const int legs = s.forth.lead || s.forth.rest ? 2 : 1;
    for (ptrdiff_t i = 0; i < s.outer.count; i++)
        for (ptrdiff_t j = 0; j < fours.count; j++) {
            const struct place four = {lesser(j * fours.in_step, s.fours.last.in),
                                       lesser(j * fours.out_step, s.fours.last.out)};
            const char *pivot = s.pivot + (i * s.outer.in_step) + four.in;
            char *to = s.to + (i * s.outer.out_step) + four.out;
            for (int leg = 0; calls && leg < legs; leg++)
                run_leg(&s, work, pivot, to, leg, kind);
            if (!calls)
                run_leg(&s, NULL, pivot, to, false, kind);
            if (!calls && legs == 2)
                run_leg(&s, NULL, pivot, to, true, kind);
        }
}

ALWAYS_INLINE void scan(const struct scan *s, int kind) { scan_lines(s, false, kind); }
ALWAYS_INLINE void scan_by_call(const struct scan *s, int kind) { scan_lines(s, true, kind); }
SPECIALISE(scan, SCANS)
SPECIALISE(scan_by_call, LANE_KINDS)

loop_function *nnpool_load_for(int kind) { return load_for(kind); }

loop_function *nnpool_scan_for(int kind) {
    if (scan_for(kind))
        return scan_for(kind);
    return load_for(kind) ? scan_by_call_for(lane_kind(kind)) : NULL;
}

/* ---- Cutting a pass into scans ---- */

static const struct loop once = {1, 0, 0};

/* Fewer than four lines go one at a time, each abreast of itself. */
static struct fours fours_of(struct loop lines) {
    const ptrdiff_t together = lines.count < ABREAST ? 1 : ABREAST;
    const ptrdiff_t last = lines.count - together;
    return (struct fours){
        {divide_up(lines.count, together), together * lines.in_step, together * lines.out_step},
        together == 1 ? (struct place){0, 0} : (struct place){lines.in_step, lines.out_step},
        {last * lines.in_step, last * lines.out_step}};
}

static ptrdiff_t reach_of(struct loop loop) { return (loop.count - 1) * loop.in_step; }

/* Scans each line of `elements` that three loops give, outermost first. */
static void scan_runs(struct scan *s, const struct loop loops[3], ptrdiff_t elements) {
    const int kind = s->source->kind;
    const ptrdiff_t lanes = lanes_per_vector(kind);
    const ptrdiff_t size = size_of(kind);
    const ptrdiff_t lane = lane_bytes(kind);
    const char *const pivot = s->pivot;
    char *const to = s->to;
    s->real_bytes = 0;
    if (elements >= ABREAST * lanes) {
        /* Adjacent vectors go abreast. */
        const ptrdiff_t last = elements - (ABREAST * lanes);
        s->fours = fours_of((struct loop){greater(divide_up(elements, lanes), ABREAST),
                                          lanes * size, VECTOR_BYTES});
        s->fours.last = (struct place){last * size, last * lane};
        s->outer = loops[2];
        for (ptrdiff_t i = 0; i < loops[0].count; i++)
            for (ptrdiff_t j = 0; j < loops[1].count; j++) {
                s->pivot = pivot + (i * loops[0].in_step) + (j * loops[1].in_step);
                s->to = to + (i * loops[0].out_step) + (j * loops[1].out_step);
                s->source->scan(s);
            }
        return;
    }
    /* The innermost loop goes abreast, for one vector of its lines at a time. */
    s->fours = fours_of(loops[2]);
    s->outer = loops[1];
    const ptrdiff_t last_tap = (s->forth.lead + s->forth.rest - 1) * s->tap_step;
    const ptrdiff_t reach = last_tap + reach_of(loops[1]) + reach_of(loops[2]) + (lanes * size);
    for (ptrdiff_t i = 0; i < loops[0].count; i++)
        for (ptrdiff_t next = 0; next < elements; next += lanes) {
            const ptrdiff_t first = greater(lesser(next, elements - lanes), 0);
            s->pivot = pivot + (i * loops[0].in_step) + (first * size);
            s->to = to + (i * loops[0].out_step) + (first * lane);
            s->real_bytes = 0;
            if (s->source->end && elements < lanes && s->source->end - s->pivot < reach) {
                s->real_bytes = elements * size;
                scan_by_call_for(lane_kind(kind))(s);
            } else {
                s->source->scan(s);
            }
        }
}

/* A pass, with its loops joined where they run on. */
struct cutter {
    const struct pass *pass;
    struct loop rows, pixels;
    ptrdiff_t elements;
    struct lattice lattice;
    ptrdiff_t group;
};

static bool runs_on(struct loop loop, ptrdiff_t elements, int kind) {
    return loop.count == 1 || (loop.in_step == elements * size_of(kind) &&
                               loop.out_step == elements * lane_bytes(kind));
}

/* Scans a group, and `alike` others that differ from it only by where they lie. */
static void scan_groups(const struct cutter *c, struct scan *s, struct loop alike) {
    /* Loops of one turn go outside, and the others in memory order. */
    struct loop loops[3] = {once, once, once};
    int slot = 2;
    const bool alike_is_inner = c->pixels.count == 1 && alike.out_step < c->rows.out_step &&
                                (alike.count >= ABREAST || c->rows.count < ABREAST);
    const struct loop inside_out[3] = {c->pixels, alike_is_inner ? alike : c->rows,
                                       alike_is_inner ? c->rows : alike};
    for (int i = 0; i < 3; i++)
        if (inside_out[i].count > 1)
            loops[slot--] = inside_out[i];
    scan_runs(s, loops, c->elements);
}

static struct scan start_scan(const struct cutter *c, ptrdiff_t pivot, ptrdiff_t first_output) {
    const struct pass *p = c->pass;
    return (struct scan){
        .source = p->source,
        .pivot = p->from + ((pivot - p->origin) * p->from_step),
        .to = p->to + ((first_output - p->outputs.begin) * p->to_step),
        .tap_step = lesser(p->axis->dilation, p->axis->in) * p->from_step,
        .outputs = 1,
        .advance = c->lattice.advance,
    };
}

/* `count` things that lie `outputs` apart. */
static struct loop every(const struct pass *p, ptrdiff_t outputs, ptrdiff_t count) {
    if (count == 1)
        return once;
    return (struct loop){count, outputs * p->axis->stride * p->from_step, outputs * p->to_step};
}

static void reduce_tap_by_tap(const struct cutter *c) {
    const struct pass *p = c->pass;
    const struct axis *a = p->axis;
    for (ptrdiff_t o = p->outputs.begin, alike = 1; o < p->outputs.end; o += alike) {
        const bool is_interior = o >= a->interior.begin && o < a->interior.end;
        const struct taps taps = clipped_taps(a, o);
        alike = is_interior ? lesser(a->interior.end, p->outputs.end) - o : 1;
        struct scan s = start_scan(c, taps.first + ((taps.count - 1) * a->dilation), o);
        s.pivot += s.tap_step;
        s.back.lead = taps.count;
        scan_groups(c, &s, every(p, 1, alike));
    }
}

/* The group that starts with output `first`, of which only some `members` are wanted. Here taps are
 * numbered from the first of that output's window, so that member m has those from m * advance on.
 */
static void scan_group(const struct cutter *c, ptrdiff_t first, struct range members,
                       struct loop alike) {
    const struct axis *a = c->pass->axis;
    const ptrdiff_t start = window_start(a, first);
    const ptrdiff_t first_inside = taps_within(a, -start);
    const ptrdiff_t end_inside =
        a->dilation == 1 ? a->in - start : divide_up(a->in - start, a->dilation);
    const ptrdiff_t pivot = lesser(a->window, end_inside);
    const ptrdiff_t earliest = members.begin * c->lattice.advance;
    const ptrdiff_t latest = (members.end - 1) * c->lattice.advance;

    struct scan s = start_scan(c, start + ((pivot - 1) * a->dilation),
                               first + (members.begin * c->lattice.period));
    s.pivot += s.tap_step;
    s.outputs = length(members);
    s.to_step = s.outputs > 1 ? c->lattice.period * c->pass->to_step : 0;
    s.back.lead = pivot - greater(latest, first_inside);
    s.back.rest = pivot - greater(earliest, first_inside) - s.back.lead;
    s.forth.lead = lesser(earliest, end_inside - pivot);
    s.forth.rest = lesser(latest, end_inside - pivot) - s.forth.lead;
    scan_groups(c, &s, alike);
}

/* A round is as many outputs as one group of each phase of the lattice holds. */
static void reduce_by_groups(const struct cutter *c) {
    const struct pass *p = c->pass;
    const ptrdiff_t period = c->lattice.period;
    const ptrdiff_t round = c->group * period;
    const struct range plain = {greater(p->outputs.begin, p->axis->interior.begin),
                                lesser(p->outputs.end, p->axis->interior.end)};
    ptrdiff_t o = p->outputs.begin;
    if (o > p->band_start)
        o -= (o - p->band_start) % round;
    for (ptrdiff_t rounds = 1; o < p->outputs.end; o += rounds * round) {
        const struct range all = {0, c->group};
        rounds = 1;
        if (o >= plain.begin && plain.end - o >= round) {
            rounds = period == 1 ? (plain.end - o) / round : 1;
            scan_group(c, o, all, period == 1 ? every(p, round, rounds) : every(p, 1, period));
            continue;
        }
        for (ptrdiff_t first = o; first < lesser(o + period, p->outputs.end); first++) {
            const struct range members = {
                divide_up(greater(p->outputs.begin - first, 0), period),
                lesser(c->group, divide_up(p->outputs.end - first, period))};
            if (length(members) > 0)
                scan_group(c, first, members, once);
        }
    }
}

void nnpool_reduce_axis(const struct pass *pass) {
    struct cutter c = {pass, pass->rows, pass->pixels, pass->elements, lattice_of(pass->axis), 1};
    if (runs_on(c.pixels, c.elements, pass->source->kind)) {
        c.elements *= c.pixels.count;
        c.pixels = once;
        if (runs_on(c.rows, c.elements, pass->source->kind)) {
            c.elements *= c.rows.count;
            c.rows = once;
        }
    }
    c.group = lesser(largest_group(pass->axis, c.lattice),
                     divide_up(pass->band_length, c.lattice.period));
    if (c.group == 1)
        reduce_tap_by_tap(&c);
    else
        reduce_by_groups(&c);
}

/* Cuts a pass into scans: its outputs into groups, and what lies across it into lines. */
#include "cpu/general/lines.h"

static const struct loop once = {1, 0, 0};

/* With fewer than four lines, each is taken alone and fills all four places of a four. */
static struct fours fours_of(struct loop lines) {
    const ptrdiff_t together = lines.count < ABREAST ? 1 : ABREAST;
    const ptrdiff_t last = lines.count - together;
    const struct place gap =
        together == 1 ? (struct place){0, 0} : (struct place){lines.in_step, lines.out_step};
    return (struct fours){
        {divide_up(lines.count, together), together * lines.in_step, together * lines.out_step},
        {gap.in, 2 * gap.in},
        {gap.out, 2 * gap.out},
        {last * lines.in_step, last * lines.out_step}};
}

/* The adjacent vectors of a run, which has at least one. In a short run they overlap. */
static struct fours fours_along(ptrdiff_t elements, const struct source *source) {
    const ptrdiff_t lanes = source->lanes;
    const ptrdiff_t size = source->size;
    const ptrdiff_t lane = source->lane;
    const ptrdiff_t covered = lesser(elements, ABREAST * lanes);
    const ptrdiff_t in_pair = lesser(lanes, covered - lanes);
    const ptrdiff_t between_pairs = covered - lanes - in_pair;
    const ptrdiff_t last = elements - covered;
    return (struct fours){{divide_up(elements * lane, STRIP_BYTES), covered * size, covered * lane},
                          {in_pair * size, between_pairs * size},
                          {in_pair * lane, between_pairs * lane},
                          {last * size, last * lane}};
}

static ptrdiff_t last_offset(struct loop loop) { return (loop.count - 1) * loop.in_step; }

/* Whether a run's own vectors fill a four better than those of the runs beside it. */
static bool vectors_go_abreast(ptrdiff_t elements, ptrdiff_t runs, const struct source *source) {
    const ptrdiff_t lanes = source->lanes;
    return elements > (runs < ABREAST ? lanes : (ABREAST - 1) * lanes);
}

/* Scans each run of `elements` that three loops give, outermost first. No more than `taps` are read
 * from the pivot on. */
static void scan_runs(struct scan *s, const struct loop loops[3], bool along_runs,
                      ptrdiff_t elements, ptrdiff_t taps) {
    const struct source *source = s->source;
    const ptrdiff_t lanes = source->lanes;
    const ptrdiff_t size = source->size;
    const ptrdiff_t lane = source->lane;
    const char *const pivot = s->pivot;
    char *const to = s->to;
    s->real_bytes = 0;
    if (along_runs) {
        s->fours = fours_along(elements, source);
        s->outer = loops[2];
        for (ptrdiff_t i = 0; i < loops[0].count; i++)
            for (ptrdiff_t j = 0; j < loops[1].count; j++) {
                s->pivot = pivot + (i * loops[0].in_step) + (j * loops[1].in_step);
                s->to = to + (i * loops[0].out_step) + (j * loops[1].out_step);
                s->loop(s);
            }
        return;
    }
    /* The innermost loop goes abreast, for one vector of its lines at a time. */
    s->fours = fours_of(loops[2]);
    s->outer = loops[1];
    const ptrdiff_t last_tap = (taps - 1) * s->tap_step;
    const ptrdiff_t bytes_read =
        last_tap + last_offset(loops[1]) + last_offset(loops[2]) + (lanes * size);
    for (ptrdiff_t i = 0; i < loops[0].count; i++)
        for (ptrdiff_t next = 0; next < elements; next += lanes) {
            const ptrdiff_t first = greater(lesser(next, elements - lanes), 0);
            s->pivot = pivot + (i * loops[0].in_step) + (first * size);
            s->to = to + (i * loops[0].out_step) + (first * lane);
            s->real_bytes = 0;
            if (source->end && elements < lanes && source->end - s->pivot < bytes_read) {
                s->real_bytes = elements * size;
                nnpool_scan_by_call(s);
            } else {
                s->loop(s);
            }
        }
}

/* A pass, with its loops joined where one continues another in memory. */
struct cutter {
    const struct pass *pass;
    struct loop rows, pixels;
    ptrdiff_t elements;
    struct lattice lattice;
    ptrdiff_t group;
    loop_function *short_scan; /* Or NULL. */
};

static bool runs_on(struct loop loop, ptrdiff_t elements, const struct source *source) {
    return loop.count == 1 ||
           (loop.in_step == elements * source->size && loop.out_step == elements * source->lane);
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
    const bool along_runs = vectors_go_abreast(c->elements, loops[2].count, s->source);
    scan_runs(s, loops, along_runs, c->elements, s->forth.lead + s->forth.rest);
}

/* Sets up a scan for one output and no taps. Fields are set one by one, because clearing the whole
 * struct would take as long as a short scan. */
static void start_scan(struct scan *s, const struct cutter *c, ptrdiff_t pivot,
                       ptrdiff_t first_output) {
    const struct pass *p = c->pass;
    s->source = p->source;
    s->loop = p->source->scan;
    s->pivot = p->from + ((pivot - p->origin) * p->from_step);
    s->to = p->to + ((first_output - p->outputs.begin) * p->to_step);
    s->tap_step = lesser(p->axis->dilation, p->axis->in) * p->from_step;
    s->to_step = 0;
    s->outputs = 1;
    s->advance = c->lattice.advance;
    s->back = s->forth = (struct leg){0, 0};
    s->bins.out = 0;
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
        struct scan s;
        start_scan(&s, c, taps.first, o);
        s.forth.lead = taps.count;
        scan_groups(c, &s, every(p, 1, alike));
    }
}

/* Reduces adaptive bins. The scan steps through them itself, so they must be its outer loop. */
static void reduce_bins(const struct cutter *c) {
    const struct pass *p = c->pass;
    const struct loop bins = {length(p->outputs), 0, p->to_step};
    const struct loop inner = c->pixels.count > 1 ? c->pixels : c->rows;
    const struct loop outer = c->pixels.count > 1 ? c->rows : once;
    const bool along_runs = vectors_go_abreast(c->elements, inner.count, p->source);
    const struct loop loops[3] = {outer, along_runs ? inner : bins, along_runs ? bins : inner};
    const struct range inputs = inputs_under(p->axis, p->outputs);
    struct scan s;
    start_scan(&s, c, inputs.begin, p->outputs.begin);
    s.bins = bins_from(p->axis, p->outputs.begin);
    s.bins.start = 0;
    scan_runs(&s, loops, along_runs, c->elements, length(inputs));
}

static void reduce_by_stream(const struct cutter *c, loop_function *stream) {
    const struct pass *p = c->pass;
    const struct range inputs = inputs_under(p->axis, p->outputs);
    struct scan s;
    start_scan(&s, c, inputs.begin, p->outputs.begin);
    s.loop = stream;
    s.outputs = length(p->outputs);
    s.to_step = p->to_step;
    s.window = p->axis->window;
    s.pads = inputs.begin - window_start(p->axis, p->outputs.begin);
    s.forth.rest = length(inputs);
    scan_groups(c, &s, once);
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

    struct scan s;
    start_scan(&s, c, start + ((pivot - 1) * a->dilation),
               first + (members.begin * c->lattice.period));
    s.pivot += s.tap_step;
    s.outputs = length(members);
    s.to_step = s.outputs > 1 ? c->lattice.period * c->pass->to_step : 0;
    s.back.lead = pivot - greater(latest, first_inside);
    s.back.rest = pivot - greater(earliest, first_inside) - s.back.lead;
    s.forth.lead = lesser(earliest, end_inside - pivot);
    s.forth.rest = lesser(latest, end_inside - pivot) - s.forth.lead;
    if (c->short_scan && s.outputs <= MOST_SHORT_GROUP)
        s.loop = c->short_scan;
    scan_groups(c, &s, alike);
}

/* Nearly every period is 1, and a division is slow. */
static ptrdiff_t periods_in(ptrdiff_t outputs, ptrdiff_t period) {
    return period == 1 ? outputs : divide_up(outputs, period);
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
        o -= (o - p->band_start) % round; // NOLINT(clang-analyzer-core.DivideZero): never empty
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
                periods_in(greater(p->outputs.begin - first, 0), period),
                lesser(c->group, periods_in(p->outputs.end - first, period))};
            if (length(members) > 0)
                scan_group(c, first, members, once);
        }
    }
}

void nnpool_reduce_axis(const struct pass *pass) {
    const struct source *source = pass->source;
    struct cutter c = {pass, pass->rows, pass->pixels, pass->elements, lattice_of(pass->axis),
                       1,    NULL};
    if (c.lattice.advance == 1)
        c.short_scan = nnpool_short_scan_for(source->kind);
    if (runs_on(c.pixels, c.elements, source)) {
        c.elements *= c.pixels.count;
        c.pixels = once;
        if (runs_on(c.rows, c.elements, source)) {
            c.elements *= c.rows.count;
            c.rows = once;
        }
    }
    c.group = lesser(largest_group(pass->axis, c.lattice),
                     periods_in(pass->band_length, c.lattice.period));
    const bool can_stream = has_unit_steps(pass->axis) && c.elements >= source->lanes &&
                            2 * pass->band_length >= pass->axis->window;
    loop_function *stream = can_stream ? nnpool_stream_for(source->kind, pass->axis->window) : NULL;
    if (stream)
        reduce_by_stream(&c, stream);
    else if (pass->axis->uneven)
        reduce_bins(&c);
    else if (c.group == 1)
        reduce_tap_by_tap(&c);
    else
        reduce_by_groups(&c);
}

#include "cpu/finish/divisors.h"

/* Below this many taps, a quarter added to a sum of bytes is exact, and moves the rounded quotient
 * off a tie. A quotient that is no tie is further from one still. */
enum { MOST_LANE_TAPS = 1 << 14 };

static bool has_lane_formula(const struct problem *p) {
    const struct formula formula = p->finish.formula;
    const struct tally largest = largest_tally(p);
    if (dtype_bytes(p->dtype) != 1 || formula.then != THEN_NOTHING ||
        largest.inside >= MOST_LANE_TAPS || largest.divisor >= MOST_LANE_TAPS)
        return false;
    if (formula.core != CORE_MULTIPLY)
        return formula.core != CORE_FIXED;
    /* Such scales keep every ratio finite. */
    return formula.tie == TIE_EVEN && formula.ratio != RATIO_EACH_AXIS &&
           p->finish.in.scale < 0x1p60F && p->finish.out.scale > 0x1p-60F;
}

static struct lane_formula lane_formula(const struct finish *finish) {
    const struct formula formula = finish->formula;
    const bool scales = formula.ratio == RATIO_SCALES;
    return (struct lane_formula){
        .nudge = v_splat_f32(0.25F),
        .nudge_sign = v_splat(formula.tie == TIE_AWAY ? INT32_MIN : 0, 4),
        .numerator = v_splat_f32(scales ? finish->in.scale : 1),
        .scale = v_splat_f32(scales ? finish->out.scale : 1),
        .zero = v_splat_f32(formula.zero == ZERO_BEFORE ? (float)finish->out.zero_point : 0),
        .nudges = formula.tie != TIE_EVEN,
        .multiplies = formula.core == CORE_MULTIPLY};
}

/* The tables keep enough of the interior for a vector of outputs. */
static ptrdiff_t skipped_columns(const struct axis *width) {
    return greater(length(width->interior) - VECTOR_BYTES, 0);
}

static ptrdiff_t table_entries(const struct problem *p, ptrdiff_t repeats) {
    const struct axis *width = &p->axis[WIDTH];
    return round_up(((width->out - skipped_columns(width)) * repeats) + (2 * VECTOR_BYTES), 16);
}

ptrdiff_t nnpool_divisors_bytes(const struct problem *p, ptrdiff_t repeats) {
    const ptrdiff_t tables = is_integer(p->dtype) ? 2 : 1;
    return is_extremum(p->op) ? 0 : tables * table_entries(p, repeats) * (ptrdiff_t)sizeof(float);
}

/* Each fill runs on to a whole vector. */
static void fill_entries(float *entries, ptrdiff_t count, ptrdiff_t taps, bool inverts) {
    const vec lanes = v_splat_f32(inverts ? 1 / (float)taps : (float)taps);
    for (ptrdiff_t i = 0; i < count; i += LANES)
        v_store(entries + i, lanes);
}

static void fill_tables(const struct divisors *d, ptrdiff_t repeats, bool floats) {
    const struct problem *p = d->problem;
    const struct axis *width = &p->axis[WIDTH];
    ptrdiff_t at = 0;
    for (ptrdiff_t x = 0; x < width->out;) {
        const struct span span = span_at(p, WIDTH, x);
        x += span.outputs;
        const ptrdiff_t count = lesser(span.outputs, VECTOR_BYTES) * repeats;
        const ptrdiff_t filled = count + (x < width->out ? 0 : VECTOR_BYTES);
        fill_entries(d->counted + at, filled, p->divisor ? 1 : span.counted, floats);
        if (!floats)
            fill_entries(d->inside + at, filled, span.inside, false);
        at += count;
    }
}

void nnpool_divisors_init(struct divisors *d, const struct problem *p, ptrdiff_t repeats,
                          void *tables, int kind) {
    d->problem = p;
    d->cache.tally = (struct tally){0};
    finisher_for(&d->cache, p, LONE_TAP, kind);
    d->by_lanes = is_float_sum(kind) || (is_sum(kind) && has_lane_formula(p));
    if (!d->by_lanes)
        return;
    d->formula = lane_formula(&p->finish);
    d->counted = tables;
    d->inside = d->counted + table_entries(p, repeats);
    d->edge = p->axis[WIDTH].interior.begin * repeats;
    d->skipped = skipped_columns(&p->axis[WIDTH]) * repeats;
    fill_tables(d, repeats, is_float_sum(kind));
}

struct row_of_totals {
    const struct divisors *divisors;
    const char *totals;
    char *out;
    ptrdiff_t y;
    struct range entries;
};

ALWAYS_INLINE void finish_lanes(const struct row_of_totals *work, int kind) {
    const struct row_of_totals w = *work;
    const struct divisors d = *w.divisors;
    const struct row_factors row = row_factors(d.problem, w.y, kind);
    const ptrdiff_t bytes = length(w.entries);
    for (ptrdiff_t at = 0; at < bytes; at += VECTOR_BYTES) {
        const ptrdiff_t index = table_index(&d, w.entries.begin + at);
        const struct columns columns = {load_state(d.inside + index, 4),
                                        load_state(d.counted + index, 4)};
        const struct state codes =
            average_bytes(&d.formula, row, columns, load_state(w.totals + (at * 4), 4));
        const vec outputs =
            pack_bytes(&d.cache.finisher, in_segment_order(codes, kind), dtype_of(kind));
        v_store_at_most(w.out + at, outputs, bytes - at);
    }
}
#define BYTE_SUM_KINDS(X, loop) BYTE_KINDS(X, loop, SUM)
SPECIALISE(finish_lanes, BYTE_SUM_KINDS)

void nnpool_finish_row(struct divisors *d, const char *totals, char *out, ptrdiff_t y,
                       struct range pixels, int kind) {
    const struct problem *p = d->problem;
    if (d->by_lanes) {
        const struct range entries = {pixels.begin * p->channels, pixels.end * p->channels};
        finish_lanes_for(kind)(&(struct row_of_totals){d, totals, out, y, entries});
        return;
    }
    for (ptrdiff_t x = pixels.begin; x < pixels.end;) {
        const struct span width = span_at(p, WIDTH, x);
        const ptrdiff_t at = (x - pixels.begin) * p->pixel_bytes;
        nnpool_finish_totals(finisher_at(d, y, width, kind), totals + (at * total_parts(kind)),
                             lesser(width.outputs, pixels.end - x) * p->channels, out + at, kind);
        x += width.outputs;
    }
}

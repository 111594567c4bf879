#include "cpu/general/divisors.h"

/* Whether f32 lanes give the formula's bits. */
static bool divides_in_f32(const struct problem *p, struct tally largest) {
    enum { MOST_EXACT = 1 << 24 };
    const struct finish *finish = &p->finish;
    const struct formula formula = finish->formula;
    /* Below this many taps a sum is exact, and no quotient is rounded onto a tie. Tie rules other
     * than TIE_EVEN need two more bits, because they add a quarter to move a quotient off a tie. */
    const int64_t exact_sums = MOST_EXACT >> (8 * dtype_bytes(p->dtype));
    const int64_t most_taps = formula.tie == TIE_EVEN ? exact_sums : exact_sums / 4;
    const bool is_exact = largest.inside < most_taps && largest.divisor < most_taps;
    if (formula.core == CORE_DIVIDE || formula.core == CORE_FLOAT_DIVIDE)
        return is_exact;
    /* With no bias, the sum is rounded to a float just as the formula has it. */
    const bool rounds_alike = !finish->in.zero_point && largest.divisor < MOST_EXACT;
    /* Such scales keep every ratio finite. */
    const bool has_tame_scales = finish->in.scale < 0x1p60F && finish->out.scale > 0x1p-60F;
    return formula.core == CORE_MULTIPLY && formula.tie == TIE_EVEN &&
           formula.ratio != RATIO_EACH_AXIS && has_tame_scales && (is_exact || rounds_alike);
}

enum division nnpool_division_for(const struct problem *p, int kind) {
    /* See exact_quotients() and s32_means(). */
    enum { MOST_F64_DIVISOR = 1 << 28, MOST_S32_DIVISOR = 1 << 20 };
    if (!is_sum(kind) || reduction_of(kind) == REDUCE_POWERS)
        return DIVIDE_NOTHING;
    if (!is_integer(p->dtype))
        return lane_type(kind) == NNPOOL_F64 ? DIVIDE_IN_F64 : DIVIDE_IN_F32;
    const struct tally largest = largest_tally(p);
    if (p->finish.formula.then != THEN_NOTHING)
        return DIVIDE_BY_SPANS;
    if (!is_wide(kind) && divides_in_f32(p, largest))
        return DIVIDE_IN_F32;
    const int64_t most = p->dtype == NNPOOL_S32 ? MOST_S32_DIVISOR : MOST_F64_DIVISOR;
    const bool is_exact =
        p->finish.formula.core == CORE_DIVIDE && largest.divisor < most && largest.inside < most;
    return is_exact ? DIVIDE_IN_F64 : DIVIDE_BY_SPANS;
}

/* Stores whole vectors, so it may write past the last entry. */
ALWAYS_INLINE void fill_entries(const struct tile *t, enum table table, struct range entries,
                                double value) {
    const bool doubles = t->layout->division == DIVIDE_IN_F64;
    const ptrdiff_t size = doubles ? sizeof(double) : sizeof(float);
    const vec lanes = doubles ? (vec)v_splat_f64(value) : v_splat_f32((float)value);
    char *first = table_of(t, table);
    for (ptrdiff_t at = entries.begin * size; at < entries.end * size; at += VECTOR_BYTES)
        v_store(first + at, lanes);
}

/* Adds the entries of `columns` that are alike. */
ALWAYS_INLINE void add_columns(const struct tile *t, struct range *entries, ptrdiff_t columns,
                               double counted_entry, ptrdiff_t inside) {
    const struct problem *p = t->job->problem;
    *entries = (struct range){entries->end, entries->end + (columns * length(t->channels))};
    fill_entries(t, COUNTED_TAPS, *entries, counted_entry);
    if (p->finish.in.zero_point)
        fill_entries(t, INSIDE_TAPS, *entries, (double)inside);
}

static double counted_entry(const struct tile *t, ptrdiff_t counted) {
    const struct problem *p = t->job->problem;
    if (p->divisor)
        return 1;
    return tabulates_reciprocals(t->layout->division, p->dtype) ? 1 / (double)counted
                                                                : (double)counted;
}

static void tabulate_taps(const struct tile *t) {
    const struct range xs = t->outputs[WIDTH];
    struct range entries = {0, 0};
    if (t->width.uneven) {
        const ptrdiff_t longest = t->width.window;
        const double by_shortfall[2] = {counted_entry(t, longest),
                                        counted_entry(t, greater(longest - 1, 1))};
        struct bins bins = bins_from(&t->width, xs.begin);
        for (ptrdiff_t x = xs.begin; x < xs.end; x++) {
            const ptrdiff_t taps = next_bin(&bins).count;
            add_columns(t, &entries, 1, by_shortfall[longest - taps], taps);
        }
    }
    for (ptrdiff_t x = xs.begin; !t->width.uneven && x < xs.end;) {
        const struct span span = span_at(t->job->problem, WIDTH, x);
        const ptrdiff_t alike = lesser(span.outputs, xs.end - x);
        add_columns(t, &entries, alike, counted_entry(t, span.counted), span.inside);
        x += alike;
    }
    /* A short row is finished as a whole vector. */
    add_columns(t, &entries,
                divide_up(VECTOR_BYTES, length(t->channels)) * (entries.end < VECTOR_BYTES), 1, 1);
}

/* Where each bin is among the ladder's results: see pick_bins(). */
static void tabulate_bins(const struct tile *t) {
    const ptrdiff_t shorter = greater(t->width.window - 1, 1);
    const ptrdiff_t pixel = t->pixel_bytes;
    const int32_t to_longer = t->layout->result_bytes;
    int32_t *offsets = (int32_t *)table_of(t, BIN_OFFSETS);
    struct bins bins = bins_from(&t->width, t->outputs[WIDTH].begin);
    bins.start = 0;
    for (ptrdiff_t left = length(t->outputs[WIDTH]); left; left--) {
        const struct taps bin = next_bin(&bins);
        *offsets++ = (int32_t)(bin.first * pixel) + (bin.count > shorter ? to_longer : 0);
    }
}

static bool is_interior(const struct axis *a, struct range xs) {
    return xs.begin >= a->interior.begin && xs.end <= a->interior.end;
}

void nnpool_tabulate(struct tile *t) {
    const struct axis *width = &t->job->problem->axis[WIDTH];
    const struct range xs = t->outputs[WIDTH];
    const struct range before = t->tabulated;
    const bool is_same = xs.begin == before.begin && xs.end == before.end;
    const bool is_alike =
        is_interior(width, xs) && is_interior(width, before) && length(xs) <= length(before);
    if ((is_same || is_alike) && length(t->channels) == t->tabulated_channels)
        return;
    t->tabulated = xs;
    t->tabulated_channels = length(t->channels);
    if (has_bins(t->layout, width))
        tabulate_bins(t);
    if (has_tables(t->layout->division))
        tabulate_taps(t);
}

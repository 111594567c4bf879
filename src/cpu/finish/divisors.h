/* Averages along a row at stride 1, where each pixel near an end has a divisor of its own. With a
 * large window that is most of them, and too many to prepare a finisher for each. A tally is a
 * row's factor times a column's, so the columns' are tabulated, and lanes work out the rest. */
#ifndef NNPOOL_DIVISORS_H
#define NNPOOL_DIVISORS_H

#include "cpu/frame/frame.h"

/* What bytes need of their formula. Every step before the division is exact in float32. */
struct lane_formula {
    vec nudge, nudge_sign; /* A quarter, added to move a tie that does not go to even. */
    vec numerator, scale, zero;
    bool nudges, multiplies;
};

struct divisors {
    /* Only its bounds and offset count, unless `by_lanes` is false. */
    struct finisher_cache cache;
    struct lane_formula formula;
    const struct problem *problem;
    bool by_lanes;
    /* Each column's taps inside and taps counted; for floats, just 1 / counted. From entry `edge`
     * on, `skipped` entries of the interior are left out. */
    float *inside, *counted;
    ptrdiff_t edge, skipped;
};

#define nnpool_divisors_bytes SIMD_NAME(nnpool_divisors_bytes)
#define nnpool_divisors_init SIMD_NAME(nnpool_divisors_init)
#define nnpool_finish_row SIMD_NAME(nnpool_finish_row)

/* The room for tables with `repeats` entries for each column: whole cache lines. */
ptrdiff_t nnpool_divisors_bytes(const struct problem *p, ptrdiff_t repeats);

/* For a max or min, this only prepares the finisher. */
void nnpool_divisors_init(struct divisors *d, const struct problem *p, ptrdiff_t repeats,
                          void *tables, int kind);

/* Finishes some pixels of bytes in output row `y`, whose totals lie in memory order and may be read
 * on to a whole vector of outputs. The tables must have an entry for each channel. */
void nnpool_finish_row(struct divisors *d, const char *totals, char *out, ptrdiff_t y,
                       struct range pixels, int kind);

/* Where the tables hold a vector of outputs from `entry` on. */
ALWAYS_INLINE ptrdiff_t table_index(const struct divisors *d, ptrdiff_t entry) {
    return greater(lesser(entry, d->edge), entry - d->skipped);
}

/* A row's factors of the tables' entries. */
struct row_factors {
    vec counted, bias_per_inside, bias_per_counted;
};

ALWAYS_INLINE struct row_factors row_factors(const struct problem *p, ptrdiff_t y, int kind) {
    const struct span height = span_at(p, HEIGHT, y);
    const float counted = (float)(p->divisor ? p->divisor : height.counted);
    if (is_float_sum(kind))
        return (struct row_factors){.counted = v_splat_f32(1 / counted)};
    const float zero = (float)p->finish.in.zero_point;
    return (struct row_factors){
        v_splat_f32(counted), v_splat_f32(-zero * (float)height.inside),
        v_splat_f32(p->finish.formula.zero == ZERO_RAW ? zero * counted : 0)};
}

/* The lanes' entries, in the order of a total's. */
struct columns {
    struct state inside, counted;
};

ALWAYS_INLINE vec average_floats(const struct finisher *bounds, struct row_factors row, vec counted,
                                 struct state total, int kind) {
    struct finisher f = *bounds;
    f.divider.multiplier = v_mul_f32(counted, row.counted);
    return finish_floats(&f, total, kind);
}

/* Turns biased sums into unrounded codes, less the offset. */
ALWAYS_INLINE struct state scale_lanes(const struct lane_formula *f, struct state x,
                                       struct state divisors) {
    if (f->multiplies) {
        UNROLL
        for (int i = 0; i < 4; i++) {
            const vec ratio = v_div_f32(f->numerator, v_mul_f32(f->scale, divisors.part[i]));
            const vec code = v_add_f32(v_mul_f32(x.part[i], ratio), f->zero);
            x.part[i] = v_min(code, v_splat_f32(SATURATED), NNPOOL_F32);
        }
        return x;
    }
    if (f->nudges) {
        UNROLL
        for (int i = 0; i < 4; i++)
            x.part[i] = v_add_f32(x.part[i], v_or(v_and(x.part[i], f->nudge_sign), f->nudge));
    }
    UNROLL
    for (int i = 0; i < 4; i++)
        x.part[i] = v_div_f32(x.part[i], divisors.part[i]);
    return x;
}

/* Gives each lane's code less the offset, in the lane that its total was in. */
ALWAYS_INLINE struct state average_bytes(const struct lane_formula *f, struct row_factors row,
                                         struct columns columns, struct state total) {
    struct state divisors;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const vec bias = v_add_f32(v_mul_f32(columns.inside.part[i], row.bias_per_inside),
                                   v_mul_f32(columns.counted.part[i], row.bias_per_counted));
        total.part[i] = v_add_f32(v_s32_to_f32(total.part[i]), bias);
        divisors.part[i] = v_mul_f32(columns.counted.part[i], row.counted);
    }
    total = scale_lanes(f, total, divisors);
    UNROLL
    for (int i = 0; i < 4; i++)
        total.part[i] = v_round_to_s32(total.part[i]);
    return total;
}

/* The finisher of one window, for when lanes cannot do it. */
ALWAYS_INLINE const struct finisher *finisher_at(struct divisors *d, ptrdiff_t y, struct span width,
                                                 int kind) {
    const struct problem *p = d->problem;
    return finisher_for(&d->cache, p,
                        tally_of(p, span_at(p, DEPTH, 0), span_at(p, HEIGHT, y), width), kind);
}

#endif

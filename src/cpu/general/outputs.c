/* Finishes a tile's results and stores them, one vector of outputs at a time. */
#include "base/element.h"
#include "cpu/general/divisors.h"

/* Some columns of some rows. A row is one run of adjacent outputs, or one run for each pixel. */
struct outputs {
    const struct tile *tile;
    const struct finish_constants *constants;
    const char *results;
    char *out;
    ptrdiff_t row_step;
    struct span depth;
    struct range ys;
    ptrdiff_t runs, elements;
};

/* What a row's divisors have in common, and the formula that they go into. */
struct row_terms {
    const char *counted_table, *inside_table;
    double counted, inside; /* The row's factors. */
    double zero_point;
    int64_t low, high; /* The bounds of s64. */
    float numerator, scale, zero_before;
    bool is_raw, multiplies, may_saturate, is_unsigned;
    enum tie tie;
};

ALWAYS_INLINE struct row_terms terms_of(const struct tile *t) {
    const struct problem *p = t->job->problem;
    const struct finish *finish = &p->finish;
    const struct formula formula = finish->formula;
    const bool scales = formula.ratio == RATIO_SCALES;
    return (struct row_terms){.counted_table = table_of(t, COUNTED_TAPS),
                              .inside_table = table_of(t, INSIDE_TAPS),
                              .zero_point = finish->in.zero_point,
                              .low = s64_bound(finish->low),
                              .high = s64_bound(finish->high),
                              .numerator = scales ? finish->in.scale : 1,
                              .scale = scales ? finish->out.scale : 1,
                              .zero_before =
                                  formula.zero == ZERO_BEFORE ? (float)finish->out.zero_point : 0,
                              .is_raw = formula.zero == ZERO_RAW,
                              .multiplies = formula.core == CORE_MULTIPLY,
                              .may_saturate = p->divisor != 0,
                              .is_unsigned = p->dtype == NNPOOL_U8 || p->dtype == NNPOOL_U16,
                              .tie = (enum tie)formula.tie};
}

ALWAYS_INLINE f32_lanes floats_at(const char *table, ptrdiff_t entry) {
    return (f32_lanes)v_load(table + (entry * (ptrdiff_t)sizeof(float)));
}

ALWAYS_INLINE f64_lanes doubles_at(const char *table, ptrdiff_t entry) {
    return (f64_lanes)v_load(table + (entry * (ptrdiff_t)sizeof(double)));
}

ALWAYS_INLINE vec times(vec a, float b) { return v_mul_f32(a, v_splat_f32(b)); }

/* ---- Integers: each gives LANES codes, less the offset ---- */

ALWAYS_INLINE vec sums_at(const char *lanes, int kind) {
    return lane_type(kind) == NNPOOL_S16 ? v_load_widened(lanes, NNPOOL_S16, 4) : v_load(lanes);
}

ALWAYS_INLINE vec float_codes(const struct row_terms *r, vec sums, ptrdiff_t entry) {
    const vec divisors = times((vec)floats_at(r->counted_table, entry), (float)r->counted);
    vec x = v_s32_to_f32(sums);
    if (r->zero_point) {
        const vec inside = times((vec)floats_at(r->inside_table, entry), (float)r->inside);
        const vec pads = v_sub_f32(r->is_raw ? divisors : v_zero(), inside);
        x = v_add_f32(x, times(pads, (float)r->zero_point));
    }
    if (r->multiplies) {
        const vec ratios = v_div_f32(v_splat_f32(r->numerator), times(divisors, r->scale));
        x = v_add_f32(v_mul_f32(x, ratios), v_splat_f32(r->zero_before));
        return v_round_to_s32(v_bound_f32(x, v_splat_f32(-SATURATED), v_splat_f32(SATURATED)));
    }
    if (r->tie != TIE_EVEN) {
        const vec sign = v_and(x, v_splat(r->tie == TIE_AWAY ? INT32_MIN : 0, 4));
        x = v_add_f32(x, v_or(sign, v_splat_f32(0.25F)));
    }
    return v_round_to_s32(v_div_f32(x, divisors));
}

/* A product with reciprocals is off by under 2^-32, and a quotient that is not a tie lies 2^-29 or
 * more from any tie. So rounding to a multiple of 2^-30 makes every tie exact, and makes no new
 * ones. */
ALWAYS_INLINE vec exact_quotients(const struct row_terms *r, f64_lanes sums, ptrdiff_t entry) {
    const double to_grid = 0x1.8p22;
    const double to_whole = 0x1.8p52;
    if (r->zero_point)
        sums -= doubles_at(r->inside_table, entry) * (r->inside * r->zero_point);
    f64_lanes q = sums * (doubles_at(r->counted_table, entry) * r->counted);
    if (r->may_saturate) {
        q = (f64_lanes)v_select((vec)(q > SATURATED), (vec)v_splat_f64(SATURATED), (vec)q);
        q = (f64_lanes)v_select((vec)(q < -SATURATED), (vec)v_splat_f64(-SATURATED), (vec)q);
    }
    q = (q + to_grid) - (to_grid - (r->is_raw ? r->zero_point : 0));
    if (r->tie != TIE_EVEN) {
        const s64_lanes sign = (s64_lanes)q & (r->tie == TIE_AWAY ? INT64_MIN : 0);
        q += (f64_lanes)(sign | (s64_lanes)v_splat_f64(0x1p-31));
    }
    return (vec)((q + to_whole) - to_whole);
}

ALWAYS_INLINE vec exact_codes(const struct row_terms *r, const char *lanes, ptrdiff_t entry,
                              int kind) {
    enum { HALF = LANES / 2 };
    const f64_lanes low = load_doubles(lanes, lane_type(kind));
    const f64_lanes high =
        load_doubles(lanes + ((ptrdiff_t)HALF * lane_bytes(kind)), lane_type(kind));
    return v_f64_to_32(exact_quotients(r, low, entry), exact_quotients(r, high, entry + HALF),
                       NNPOOL_S32);
}

/* ---- Integers that are never quantised ---- */

/* Under 2^20 taps a sum is exact in f64, and a quotient that is no tie lies 2^-21 or more from one.
 * Dividing errs by under 2^-22, unless the result saturates anyway. */
ALWAYS_INLINE vec s32_means(const struct finish *finish, const struct row_terms *r,
                            const char *lanes, ptrdiff_t entry) {
    const f64_lanes to_whole = v_splat_f64(0x1.8p52);
    const f64_lanes sums = (f64_lanes)((u64_lanes)v_load(lanes) + (u64_lanes)to_whole) - to_whole;
    const f64_lanes means = sums / (doubles_at(r->counted_table, entry) * r->counted);
    const vec rounded = (vec)((means + to_whole) - to_whole);
    const vec raised = v_extreme_f64(rounded, (vec)v_splat_f64(finish->low), true);
    return v_extreme_f64(raised, (vec)v_splat_f64(finish->high), false);
}

ALWAYS_INLINE vec plain_integers(const struct finisher *f, const struct row_terms *r,
                                 const char *lanes, ptrdiff_t entry, int kind) {
    if (is_sum(kind))
        return v_f64_to_32(s32_means(f->finish, r, lanes, entry),
                           s32_means(f->finish, r, lanes + VECTOR_BYTES, entry + (LANES / 2)),
                           NNPOOL_S32);
    if (dtype_of(kind) == NNPOOL_S32)
        return v_min_s32(v_max_s32(v_load(lanes), f->low), f->high);
    const vec raised = extreme_s64(v_load(lanes), (vec)((s64_lanes){0} + r->low), true);
    return extreme_s64(raised, (vec)((s64_lanes){0} + r->high), false);
}

/* ---- Floats ---- */

ALWAYS_INLINE vec double_means(const struct row_terms *r, const char *lanes, ptrdiff_t entry,
                               enum division division) {
    const f64_lanes sums = (f64_lanes)v_load(lanes);
    if (division == DIVIDE_NOTHING)
        return (vec)sums;
    return (vec)(sums * (doubles_at(r->counted_table, entry) * r->counted));
}

ALWAYS_INLINE vec float_means(const struct row_terms *r, const char *lanes, ptrdiff_t entry,
                              enum division division, int kind) {
    if (lane_type(kind) == NNPOOL_F32) {
        const vec reciprocals = times((vec)floats_at(r->counted_table, entry), (float)r->counted);
        return divide_floats(&(struct divider){.multiplier = reciprocals}, v_load(lanes), kind);
    }
    const vec means = v_f64_to_32(
        double_means(r, lanes, entry, division),
        double_means(r, lanes + VECTOR_BYTES, entry + (LANES / 2), division), NNPOOL_F32);
    return v_or(means, v_either_nan(means, means));
}

ALWAYS_INLINE vec finish_doubles(const struct finish *finish, f64_lanes x, int kind) {
    if (reduction_of(kind) == REDUCE_WIDE_SQUARES) {
        UNROLL
        for (int i = 0; i < VECTOR_BYTES / 8; i++)
            x[i] = __builtin_sqrt(x[i]);
    }
    const vec raised = v_select((vec)(x < finish->low), (vec)v_splat_f64(finish->low), (vec)x);
    return v_or(v_select((vec)(x > finish->high), (vec)v_splat_f64(finish->high), raised),
                are_nan(x));
}

/* ---- The loop ---- */

/* The kind of the special kernels whose finish takes over from here. */
ALWAYS_INLINE int finishing_kind(int kind) {
    const int dtype = dtype_of(kind);
    if (is_integer(dtype))
        return KIND(REDUCE_SUM, dtype);
    if (lane_type(kind) == NNPOOL_F32)
        return kind;
    return KIND(reduction_of(kind) == REDUCE_WIDE_SQUARES ? REDUCE_GRADUAL_SQUARES
                                                          : REDUCE_GRADUAL_SUM,
                dtype);
}

/* The means or codes of one part of a vector of outputs. */
ALWAYS_INLINE vec part_at(const struct row_terms *r, const char *lanes, ptrdiff_t entry,
                          ptrdiff_t part, enum division division, int kind) {
    lanes += part * LANES * lane_bytes(kind);
    entry += part * LANES;
    if (!is_integer(dtype_of(kind)))
        return float_means(r, lanes, entry, division, kind);
    if (division == DIVIDE_IN_F64)
        return exact_codes(r, lanes, entry, kind);
    const vec sums = sums_at(lanes, kind);
    return division == DIVIDE_IN_F32 ? float_codes(r, sums, entry) : sums;
}

/* Bytes are divided in f64 only under enormous windows, which is not worth four copies. */
ALWAYS_INLINE bool is_unrolled(enum division division, int kind) {
    if (!is_integer(dtype_of(kind)) || division == DIVIDE_BY_SPANS)
        return true;
    return !SIMD_FEW_KINDS && (division == DIVIDE_IN_F32 || size_of(kind) == 2);
}

ALWAYS_INLINE vec outputs_at(const struct finisher *f, const struct row_terms *r, const char *lanes,
                             ptrdiff_t entry, enum division division, int kind) {
    const int dtype = dtype_of(kind);
    if (dtype == NNPOOL_F64)
        return finish_doubles(f->finish, (f64_lanes)double_means(r, lanes, entry, division), kind);
    if (is_plain_integer(dtype))
        return plain_integers(f, r, lanes, entry, kind);
    if (reduction_of(kind) < REDUCE_MAGNITUDE)
        return finish_total(f, (struct state){{v_load(lanes)}}, kind);
    const int last_kind = finishing_kind(kind);
    struct state parts = {0};
    if (is_unrolled(division, kind)) {
        UNROLL
        for (ptrdiff_t i = 0; i < total_parts(last_kind); i++)
            parts.part[i] = part_at(r, lanes, entry, i, division, kind);
    } else {
        for (ptrdiff_t i = 0; i < total_parts(last_kind); i++) {
            OPAQUE(i);
            parts.part[i] = part_at(r, lanes, entry, i, division, kind);
        }
    }
    if (!is_integer(dtype))
        return sorted_outputs(finish_means(f, parts, last_kind), last_kind);
    if (division == DIVIDE_BY_SPANS)
        parts = scale_integers(f, parts, last_kind);
    const int unsigned_type = dtype == NNPOOL_S8 ? NNPOOL_U8 : NNPOOL_U16;
    const vec outputs =
        r->is_unsigned ? pack_codes(f, parts, unsigned_type) : pack_codes(f, parts, dtype);
    return sorted_outputs(outputs, last_kind);
}

ALWAYS_INLINE void put_rows(const struct outputs *work, enum division division, int kind) {
    const struct outputs w = *work;
    const struct problem *p = w.tile->job->problem;
    const struct finisher f = finisher_of(w.constants, p);
    const ptrdiff_t size = size_of(kind);
    const ptrdiff_t per_vector = VECTOR_BYTES / size;
    const ptrdiff_t last = greater(w.elements - per_vector, 0);
    const ptrdiff_t run_step = p->axis[WIDTH].out_step;
    struct row_terms terms = terms_of(w.tile);
    for (ptrdiff_t y = 0, next_span = 0; y < length(w.ys); y++) {
        if (has_tables(division) && y == next_span) {
            const struct span height = span_at(p, HEIGHT, w.ys.begin + y);
            const struct tally tally = tally_of(p, w.depth, height, (struct span){0, 1, 1, 1});
            const bool inverts = tabulates_reciprocals(division, dtype_of(kind));
            terms.counted = inverts ? 1 / (double)tally.divisor : (double)tally.divisor;
            terms.inside = (double)tally.inside;
            next_span += height.outputs;
        }
        const char *row = w.results + (y * w.row_step);
        char *out = w.out + (y * p->axis[HEIGHT].out_step);
        for (ptrdiff_t run = 0; run < w.runs; run++, out += run_step)
            for (ptrdiff_t next = 0; next < w.elements; next += per_vector) {
                const ptrdiff_t first = lesser(next, last);
                const ptrdiff_t entry = (run * w.elements) + first;
                const vec outputs =
                    outputs_at(&f, &terms, row + (entry * lane_bytes(kind)), entry, division, kind);
                v_store_at_most(out + (first * size), outputs, w.elements * size);
            }
    }
}

ALWAYS_INLINE void put(const struct outputs *w, int kind) {
    const enum division division = w->tile->layout->division;
    if (!is_sum(kind))
        put_rows(w, DIVIDE_NOTHING, kind);
    else if (lane_bytes(kind) == 8) /* A norm has nothing to divide by. */
        put_rows(w, is_integer(dtype_of(kind)) || division ? DIVIDE_IN_F64 : DIVIDE_NOTHING, kind);
    else if (lane_type(kind) == NNPOOL_F32 || division == DIVIDE_IN_F32)
        put_rows(w, DIVIDE_IN_F32, kind);
    else if (lane_type(kind) == NNPOOL_S32 && division == DIVIDE_IN_F64)
        put_rows(w, DIVIDE_IN_F64, kind);
    else
        put_rows(w, DIVIDE_BY_SPANS, kind);
}
SPECIALISE(put, PUTS)

/* Norms are finished as sums in f64 are. Unsigned sums differ from signed ones only in the last
 * step, and share their loops. So do a max and a min that are only clamped. */
static loop_function *put_loop(int kind) {
    const int dtype = dtype_of(kind);
    if (reduction_of(kind) == REDUCE_MAGNITUDE || reduction_of(kind) == REDUCE_POWERS)
        return put_for(KIND(dtype == NNPOOL_F64 ? REDUCE_SUM : REDUCE_WIDE_SUM, dtype));
    if (is_sum(kind) && (dtype == NNPOOL_U8 || dtype == NNPOOL_U16))
        return put_for(KIND(reduction_of(kind), dtype == NNPOOL_U8 ? NNPOOL_S8 : NNPOOL_S16));
    if (!is_sum(kind) && (dtype == NNPOOL_S32 || dtype == NNPOOL_S64))
        return put_for(KIND(REDUCE_MAX, dtype));
    return put_for(kind);
}

/* ---- Columns ---- */

static struct outputs outputs_of(const struct tile *t, struct rows results, ptrdiff_t z,
                                 struct range ys, struct range xs) {
    const struct problem *p = t->job->problem;
    const ptrdiff_t skipped = xs.begin - t->outputs[WIDTH].begin;
    const bool is_dense = has_dense_outputs(t);
    return (struct outputs){.tile = t,
                            .constants = &t->job->schedule->constants,
                            .results = results.first + (skipped * results.pixel_step),
                            .out = output_at(t, z, ys.begin) + (skipped * p->axis[WIDTH].out_step),
                            .row_step = results.row_step,
                            .depth = span_at(p, DEPTH, z),
                            .ys = ys,
                            .runs = is_dense ? 1 : length(xs),
                            .elements = length(t->channels) * (is_dense ? length(xs) : 1)};
}

static int64_t wide_sum_at(const char *lane, int dtype) {
    return dtype == NNPOOL_S32 ? *(const int64_t *)lane : (int64_t)*(const double *)lane;
}

/* Sums beyond 32 bits, under a formula or a divisor that f64 lanes cannot take. */
static void put_one_by_one(const struct outputs *w, struct tally tally) {
    const struct problem *p = w->tile->job->problem;
    struct scaler scaler;
    nnpool_scaler_init(&scaler, &p->finish, tally);
    for (ptrdiff_t y = 0; y < length(w->ys); y++) {
        const char *lane = w->results + (y * w->row_step);
        for (ptrdiff_t run = 0; run < w->runs; run++) {
            char *out = w->out + (y * p->axis[HEIGHT].out_step) + (run * p->axis[WIDTH].out_step);
            for (ptrdiff_t i = 0; i < w->elements; i++, lane += sizeof(int64_t)) {
                const int64_t sum = wide_sum_at(lane, p->dtype);
                store_code(out + (i * dtype_bytes(p->dtype)),
                           nnpool_scale_sum(&scaler, &p->finish, sum), p->dtype);
            }
        }
    }
}

/* Any formula, with constants of its own for each box of outputs whose windows are alike. */
static void put_by_spans(const struct tile *t, struct rows results, ptrdiff_t z, struct range ys) {
    const struct problem *p = t->job->problem;
    const int kind = t->tensor.kind;
    const struct range xs = t->outputs[WIDTH];
    for (struct range rows = {0, ys.begin}; rows.end < ys.end;
         results.first += length(rows) * results.row_step) {
        const struct span height = span_at(p, HEIGHT, rows.end);
        rows = (struct range){rows.end, lesser(rows.end + height.outputs, ys.end)};
        for (struct range columns = {0, xs.begin}; columns.end < xs.end;) {
            const struct span width = span_at(p, WIDTH, columns.end);
            columns = (struct range){columns.end, lesser(columns.end + width.outputs, xs.end)};
            struct outputs w = outputs_of(t, results, z, rows, columns);
            const struct tally tally = tally_of(p, w.depth, height, width);
            if (is_wide(kind)) {
                put_one_by_one(&w, tally);
                continue;
            }
            struct finish_constants constants;
            nnpool_finish_constants(&constants, p, tally, finishing_kind(kind));
            w.constants = &constants;
            put_loop(kind)(&w);
        }
    }
}

void nnpool_put_outputs(const struct tile *t, struct rows results, ptrdiff_t z, struct range ys) {
    if (t->layout->division == DIVIDE_BY_SPANS) {
        put_by_spans(t, results, z, ys);
        return;
    }
    const struct outputs w = outputs_of(t, results, z, ys, t->outputs[WIDTH]);
    put_loop(t->tensor.kind)(&w);
}

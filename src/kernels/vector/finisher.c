#include "kernels/vector/finisher.h"

/* ceil(2^16 / n), which divides by n as long as its excess times the dividend stays below 2^16. */
static int32_t short_multiplier(int32_t divisor) { return (UINT16_MAX / divisor) + 1; }

bool nnpool_is_short_sum(const struct problem *problem, struct tally tally) {
    enum { QUOTIENTS = 257, LARGEST_DIVISOR = 64 };
    if (dtype_bytes(problem->dtype) != 1 || problem->finish.formula.core != CORE_DIVIDE ||
        tally.divisor > LARGEST_DIVISOR || tally.inside > tally.divisor)
        return false;
    const int32_t divisor = (int32_t)tally.divisor;
    return divisor <= 16 ||
           ((short_multiplier(divisor) * divisor) - 65536) * divisor * QUOTIENTS < 65536;
}

static void prepare_short_sum(struct finisher *f, const struct problem *problem) {
    const struct scaler *s = &f->scaler;
    const int32_t divisor = (int32_t)s->divisor;
    /* Lifts every quotient above zero. It is even so as not to disturb ties to even. */
    const int32_t centre =
        problem->finish.formula.zero == ZERO_RAW ? 0 : problem->finish.in.zero_point;
    const int32_t lift = (centre - lowest_code(problem->dtype) + 1) & ~1;
    /* A multiplier of 2^16 does not fit; one less, on a dividend one more, does the same. */
    const bool by_one = divisor == 1;
    f->has_ties = divisor % 2 == 0;
    f->divider = (struct divider){
        .bias = v_splat((int32_t)s->bias + (lift * divisor) + ((divisor - 1) / 2) + by_one, 2),
        .multiplier = v_splat(short_multiplier(divisor) - by_one, 2),
        .offset = v_splat(s->offset - lift, 2),
        .ties = v_splat(f->has_ties, 2),
        .negative = v_splat((int32_t)-s->bias, 2),
    };
}

/* Whether a float32 product, rounded to even, is the exact quotient. The product is within 2^-14 of
 * it wherever the output does not saturate, and an odd divisor keeps it 1 / 2N from any tie. */
static bool product_is_exact(const struct scaler *s) {
    if (s->divisor >= 4096)
        return false;
    return s->divisor % 2 || (s->tie == TIE_EVEN && !(s->divisor & (s->divisor - 1)));
}

static void prepare_sum(struct finisher *f) {
    struct scaler *s = &f->scaler;
    f->multiplies = s->core == CORE_MULTIPLY || product_is_exact(s);
    if (s->core == CORE_DIVIDE)
        s->multiplier = 1 / (float)s->divisor;
    f->divider.bias = v_splat((int32_t)s->bias, 4);
    f->divider.multiplier = v_splat_f32(s->multiplier);
    f->divider.offset = v_splat(s->offset, 2);
}

void nnpool_finisher_init(struct finisher *finisher, const struct problem *problem,
                          struct tally tally, int kind) {
    const struct finish *finish = &problem->finish;
    const int dtype = dtype_of(kind);
    if (!is_integer(dtype)) {
        finisher->low = v_splat_f32((float)finish->low);
        finisher->high = v_splat_f32((float)finish->high);
        finisher->divider.multiplier = v_splat_f32(1 / (float)tally.divisor);
        return;
    }
    /* A requantised max or min is clamped by the pass that requantises it. */
    const bool clamps = is_sum(kind) || !finish->requantises;
    finisher->low = v_splat(clamps ? finish->low_code : lowest_code(dtype), size_of(kind));
    finisher->high = v_splat(clamps ? finish->high_code : highest_code(dtype), size_of(kind));
    if (!is_sum(kind))
        return;
    nnpool_scaler_init(&finisher->scaler, finish, tally);
    finisher->tie = finisher->scaler.tie;
    if (fold_of(kind) == FOLD_SHORT_SUM)
        prepare_short_sum(finisher, problem);
    else
        prepare_sum(finisher);
}

/* A float estimate is off by one at most, and the remainder says which way. */
static vec divide_exactly(const struct scaler *s, vec x) {
    const vec product = v_mul_f32(v_s32_to_f32(x), v_splat_f32(s->multiplier));
    const vec guess = v_round_to_s32(product);
    const vec divisor = v_splat((int32_t)s->divisor, 4);
    const vec rest = v_sub(x, v_mul_32(guess, divisor), 4);
    const vec twice_rest = v_add(rest, rest, 4);
    const vec one = v_splat(1, 4);
    const vec tie_up = v_and(s->tie == TIE_EVEN ? guess : v_greater(x, v_zero(), 4), one);
    const vec tie_down = s->tie == TIE_EVEN ? tie_up : v_sub(one, tie_up, 4);
    const vec up = v_greater(v_add(twice_rest, tie_up, 4), divisor, 4);
    const vec down = v_greater(v_sub(tie_down, twice_rest, 4), divisor, 4);
    return v_add(v_sub(guess, up, 4), down, 4);
}

void nnpool_scale_totals(const struct scaler *scaler, vec *totals, int count) {
    const vec bias = v_splat((int32_t)scaler->bias, 4);
    for (int i = 0; i < count; i++)
        totals[i] = divide_exactly(scaler, v_add(totals[i], bias, 4));
}

ALWAYS_INLINE void finish_totals_as(const struct finisher *finisher, const char *totals,
                                    ptrdiff_t count, char *out, int kind) {
    const int parts = total_parts(kind);
    const ptrdiff_t bytes = count * size_of(kind);
    for (ptrdiff_t at = 0; at < bytes; at += VECTOR_BYTES) {
        const struct state total =
            in_segment_order(load_state(totals + (at * parts), parts), parts);
        const vec outputs = finish_total(finisher, finisher, total, kind);
        if (bytes - at >= VECTOR_BYTES)
            v_store(out + at, outputs);
        else
            v_store_first(out + at, outputs, bytes - at);
    }
}

void nnpool_finish_totals(const struct finisher *finisher, const void *totals, ptrdiff_t count,
                          char *out, int dtype) {
    switch (dtype) {
    case NNPOOL_S8:
        finish_totals_as(finisher, totals, count, out, KIND(FOLD_SUM, NNPOOL_S8));
        break;
    case NNPOOL_U8:
        finish_totals_as(finisher, totals, count, out, KIND(FOLD_SUM, NNPOOL_U8));
        break;
    default: finish_totals_as(finisher, totals, count, out, KIND(FOLD_SUM, NNPOOL_F32)); break;
    }
}

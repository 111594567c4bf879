/* Works out a finish's constants, for the cheapest arithmetic that gives the same bits as the
 * dialect's formula. */
#include "cpu/finish/finisher.h"

enum { SHORT_ONE = 1 << SIMD_SHORT_BITS };

static int32_t bits_of_float(float value) {
    int32_t bits;
    copy_bytes(&bits, &value, sizeof bits);
    return bits;
}

/* ceil(SHORT_ONE / divisor). Multiplying by it divides exactly as long as (multiplier * divisor -
 * SHORT_ONE) * dividend is under SHORT_ONE. */
static int32_t short_multiplier(int32_t divisor) { return ((SHORT_ONE - 1) / divisor) + 1; }

static bool is_power_of_two(int64_t n) { return !(n & (n - 1)); }

/* Whether, on bytes, the formula gives the exact quotient under its tie rule. An odd divisor has no
 * ties, and the reciprocal of a power of two is exact. The float32 values of 1/6, 1/10 and 1/12 are
 * near enough that a product is a tie wherever the exact quotient is. The tests try every sum. */
static bool divides_exactly(const struct finish *finish, int64_t divisor) {
    const struct formula formula = finish->formula;
    const float scale = finish->in.scale;
    if (formula.then != THEN_NOTHING || formula.core == CORE_FIXED || formula.core == CORE_AFFINE)
        return false;
    if (formula.zero == ZERO_BEFORE && finish->requantises) /* Short sums take it for ZERO_RAW. */
        return false;
    if (formula.core != CORE_MULTIPLY || (formula.ratio == RATIO_DIVISOR && divisor <= 12))
        return true;
    if (formula.ratio == RATIO_SCALES &&
        (scale != finish->out.scale || scale < 0x1p-100F || scale > 0x1p100F))
        return false;
    return divisor % 2 || is_power_of_two(divisor);
}

bool nnpool_is_short_sum(const struct problem *problem, struct tally tally) {
    enum { QUOTIENTS = 257, LARGEST_DIVISOR = 64 };
    if (dtype_bytes(problem->dtype) != 1 || tally.divisor > LARGEST_DIVISOR ||
        tally.inside > tally.divisor || !divides_exactly(&problem->finish, tally.divisor))
        return false;
    const int32_t divisor = (int32_t)tally.divisor;
    return divisor <= 16 ||
           ((short_multiplier(divisor) * divisor) - SHORT_ONE) * divisor * QUOTIENTS < SHORT_ONE;
}

static void prepare_short_sum(struct finish_constants *c, const struct problem *problem,
                              struct tally tally) {
    const struct finish *finish = &problem->finish;
    const int32_t divisor = (int32_t)tally.divisor;
    const bool centred = finish->formula.zero == ZERO_AFTER;
    const int32_t bias = ((centred ? 0 : divisor) - (int32_t)tally.inside) * finish->in.zero_point;
    /* Lifts every quotient above zero. It is even so as not to disturb ties to even. */
    const int32_t lift =
        ((centred ? finish->in.zero_point : 0) - lowest_code(problem->dtype) + 1) & ~1;
    const int32_t half = (divisor - (c->tie != TIE_UP)) / 2;
    /* A divisor of 1 would need a multiplier of SHORT_ONE, which does not fit. SHORT_ONE - 1 gives
     * the same quotient if 1 is added to the dividend. */
    const bool by_one = divisor == 1;
    c->has_ties = divisor % 2 == 0 && c->tie != TIE_UP;
    c->ties = repeated(c->has_ties, 2);
    c->bias = repeated(bias + (lift * divisor) + half + by_one, 2);
    c->multiplier = repeated(short_multiplier(divisor) - by_one, 2);
    c->offset = repeated((centred ? finish->out.zero_point : 0) - lift, 2);
    c->negative = repeated(-bias, 2);
}

/* Whether a float32 product, rounded to even, is the exact quotient. With an odd divisor N, a
 * quotient is at least 1 / 2N from any tie. The product's error is less than that wherever the
 * output does not saturate. */
static bool product_is_exact(int64_t divisor, enum tie tie, int dtype) {
    if (divisor >= (dtype_bytes(dtype) == 1 ? 4096 : 16))
        return false;
    return divisor % 2 || (tie == TIE_EVEN && is_power_of_two(divisor));
}

/* Whether the formula is one float32 product, rounded to even, and then an offset. */
static bool is_one_product(const struct problem *problem, int64_t divisor) {
    const struct formula formula = problem->finish.formula;
    if (formula.then != THEN_NOTHING)
        return false;
    if (formula.core == CORE_DIVIDE)
        return product_is_exact(divisor, formula.tie, problem->dtype);
    return formula.core == CORE_MULTIPLY && formula.tie == TIE_EVEN && formula.zero != ZERO_BEFORE;
}

static void prepare_sum(struct finish_constants *c, const struct problem *problem,
                        struct tally tally) {
    const struct formula formula = problem->finish.formula;
    struct scaler s = {0};
    nnpool_scaler_init(&s, &problem->finish, tally);
    const bool has_multiplier = formula.core == CORE_MULTIPLY || formula.core == CORE_AFFINE;
    const float multiplier = has_multiplier ? s.multiplier : 1 / (float)s.divisor;
    /* A product must leave room in 32 bits for the offset. A tap or pad adds 2^16 at most. */
    const bool fits = multiplier * (float)(tally.inside + tally.divisor) < 0x1p13F;
    int64_t offset = s.offset;
    if (formula.then != THEN_NOTHING)
        offset = formula.then == THEN_MINDSPORE ? problem->finish.out.zero_point : 0;
    c->multiplies = fits && is_one_product(problem, s.divisor);
    c->bias = (int32_t)s.bias;
    c->multiplier = bits_of_float(multiplier);
    c->offset = repeated((int32_t)offset, 2 * (int)lesser(dtype_bytes(problem->dtype), 2));
    c->divisor = (int32_t)s.divisor;
    c->fixed = s.fixed;
}

/* A bound on a float output, in the lanes that the kind clamps. */
static int32_t real_bound(double bound, int kind) {
    if (!is_keyed(kind))
        return bits_of_float((float)bound);
    const vec keys = to_key(v_splat(half_of_double(bound, dtype_of(kind)), 2), kind);
    int32_t first;
    copy_bytes(&first, &keys, sizeof first);
    return first;
}

void nnpool_finish_constants(struct finish_constants *constants, const struct problem *problem,
                             struct tally tally, int kind) {
    const struct finish *finish = &problem->finish;
    const int dtype = dtype_of(kind);
    *constants = (struct finish_constants){.tie = finish->formula.tie};
    if (!is_integer(dtype)) {
        constants->low = real_bound(finish->low, kind);
        constants->high = real_bound(finish->high, kind);
        constants->multiplier = bits_of_float(1 / (float)tally.divisor);
        return;
    }
    const bool is_later = is_requantised_later(finish, kind);
    constants->low = repeated(is_later ? lowest_code(dtype) : finish->low_code, size_of(kind));
    constants->high = repeated(is_later ? highest_code(dtype) : finish->high_code, size_of(kind));
    if (reduction_of(kind) == REDUCE_SHORT_SUM)
        prepare_short_sum(constants, problem, tally);
    else if (is_sum(kind) || is_later)
        prepare_sum(constants, problem, is_later ? LONE_TAP : tally);
}

struct finishing {
    const struct finish_constants *constants;
    const struct problem *problem;
    const char *totals;
    ptrdiff_t count;
    char *out;
};

ALWAYS_INLINE void finish_totals(const struct finishing *work, int kind) {
    const struct finishing w = *work;
    const struct finisher f = finisher_of(w.constants, w.problem);
    const int parts = total_parts(kind);
    const ptrdiff_t bytes = w.count * size_of(kind);
    for (ptrdiff_t at = 0; at < bytes; at += VECTOR_BYTES) {
        const vec outputs = finish_total(&f, load_state(w.totals + (at * parts), parts), kind);
        v_store_at_most(w.out + at, sorted_outputs(outputs, kind), bytes - at);
    }
}
SPECIALISE(finish_totals, AVERAGES)

void nnpool_finish_totals(const struct finish_constants *constants, const struct problem *problem,
                          const void *totals, ptrdiff_t count, char *out, int kind) {
    finish_totals_for(kind)(&(struct finishing){constants, problem, totals, count, out});
}

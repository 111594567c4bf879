/* Works out a finisher's constants, with the cheapest arithmetic that has its formula's bits. */
#include "cpu/finish/finisher.h"

enum { SHORT_ONE = 1 << SIMD_SHORT_BITS };

/* ceil(SHORT_ONE / n). It divides by n while its excess times the dividend is under SHORT_ONE. */
static int32_t short_multiplier(int32_t divisor) { return ((SHORT_ONE - 1) / divisor) + 1; }

static bool is_power_of_two(int64_t n) { return !(n & (n - 1)); }

/* Whether, on bytes, the formula gives the exact quotient under its tie rule. An odd divisor has no
 * ties and a power of two no error; 1/6, 1/10 and 1/12 are near enough for products to land on
 * their ties. The tests try every sum. */
static bool divides_exactly(const struct finish *finish, int64_t divisor) {
    const struct formula formula = finish->formula;
    const float scale = finish->in.scale;
    if (formula.then != THEN_NOTHING || formula.core == CORE_FIXED)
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

static NEVER_INLINE void prepare_short_sum(struct finisher *f, const struct problem *problem,
                                           struct tally tally) {
    const struct finish *finish = &problem->finish;
    const int32_t divisor = (int32_t)tally.divisor;
    const bool centred = finish->formula.zero == ZERO_AFTER;
    const int32_t bias = ((centred ? 0 : divisor) - (int32_t)tally.inside) * finish->in.zero_point;
    /* Lifts every quotient above zero. It is even so as not to disturb ties to even. */
    const int32_t lift =
        ((centred ? finish->in.zero_point : 0) - lowest_code(problem->dtype) + 1) & ~1;
    const int32_t half = (divisor - (f->tie != TIE_UP)) / 2;
    /* A multiplier of SHORT_ONE does not fit; one less, on a dividend one more, does the same. */
    const bool by_one = divisor == 1;
    f->has_ties = divisor % 2 == 0 && f->tie != TIE_UP;
    f->divider = (struct divider){
        .bias = v_splat(bias + (lift * divisor) + half + by_one, 2),
        .multiplier = v_splat(short_multiplier(divisor) - by_one, 2),
        .offset = v_splat((centred ? finish->out.zero_point : 0) - lift, 2),
        .ties = v_splat(f->has_ties, 2),
        .negative = v_splat(-bias, 2),
    };
}

/* Whether a float32 product, rounded to even, is the exact quotient. Wherever the output does not
 * saturate, its error is under the 1 / 2N that an odd divisor keeps from any tie. */
static bool product_is_exact(const struct finisher *f, int dtype) {
    const int64_t divisor = f->scaler.divisor;
    if (divisor >= (dtype_bytes(dtype) == 1 ? 4096 : 16))
        return false;
    return divisor % 2 || (f->tie == TIE_EVEN && is_power_of_two(divisor));
}

static NEVER_INLINE void prepare_sum(struct finisher *f, const struct problem *problem,
                                     struct tally tally) {
    const struct formula formula = problem->finish.formula;
    struct scaler *s = &f->scaler;
    nnpool_scaler_init(s, &problem->finish, tally);
    f->finish = &problem->finish;
    const float multiplier = formula.core == CORE_MULTIPLY ? s->multiplier : 1 / (float)s->divisor;
    /* A product must leave room in 32 bits for the offset. A tap or pad adds 2^16 at most. */
    const bool fits = multiplier * (float)(tally.inside + tally.divisor) < 0x1p13F;
    f->multiplies =
        formula.then == THEN_NOTHING && fits &&
        (formula.core == CORE_DIVIDE
             ? product_is_exact(f, problem->dtype)
             : formula.core == CORE_MULTIPLY && f->tie == TIE_EVEN && formula.zero != ZERO_BEFORE);
    const bool second_step = formula.then != THEN_NOTHING;
    const int64_t offset = formula.then == THEN_MINDSPORE ? problem->finish.out.zero_point : 0;
    f->divider.bias = v_splat((int32_t)s->bias, 4);
    f->divider.multiplier = v_splat_f32(multiplier);
    f->divider.offset = v_splat((int32_t)(second_step ? offset : s->offset),
                                dtype_bytes(problem->dtype) == 1 ? 2 : 4);
}

static void prepare_floats(struct finisher *f, const struct finish *finish, struct tally tally,
                           int kind) {
    const int dtype = dtype_of(kind);
    const bool keyed = is_keyed(kind);
    f->low = keyed ? to_key(v_splat(half_of_double(finish->low, dtype), 2), kind)
                   : v_splat_f32((float)finish->low);
    f->high = keyed ? to_key(v_splat(half_of_double(finish->high, dtype), 2), kind)
                    : v_splat_f32((float)finish->high);
    f->divider.multiplier = v_splat_f32(1 / (float)tally.divisor);
}

void nnpool_finisher_init(struct finisher *finisher, const struct problem *problem,
                          struct tally tally, int kind) {
    const struct finish *finish = &problem->finish;
    const int dtype = dtype_of(kind);
    if (!is_integer(dtype)) {
        prepare_floats(finisher, finish, tally, kind);
        return;
    }
    const bool clamps = !is_requantised_later(finish, kind);
    const int32_t low = clamps ? finish->low_code : lowest_code(dtype);
    const int32_t high = clamps ? finish->high_code : highest_code(dtype);
    const bool words = dtype == NNPOOL_S16;
    finisher->low = words ? v_splat(low, 2) : v_splat(low, 1);
    finisher->high = words ? v_splat(high, 2) : v_splat(high, 1);
    finisher->tie = finish->formula.tie;
    if (reduction_of(kind) == REDUCE_SHORT_SUM)
        prepare_short_sum(finisher, problem, tally);
    else if (is_sum(kind))
        prepare_sum(finisher, problem, tally);
}

struct finishing {
    const struct finisher *finisher;
    const char *totals;
    ptrdiff_t count;
    char *out;
};

ALWAYS_INLINE void finish_totals(const struct finishing *work, int kind) {
    const int parts = total_parts(kind);
    const ptrdiff_t bytes = work->count * size_of(kind);
    for (ptrdiff_t at = 0; at < bytes; at += VECTOR_BYTES) {
        const struct state total =
            in_segment_order(load_state(work->totals + (at * parts), parts), kind);
        const vec outputs = finish_total(work->finisher, work->finisher, total, kind);
        v_store_at_most(work->out + at, outputs, bytes - at);
    }
}
#define AVERAGE_KINDS(X, loop) SUM_KINDS(X, loop) WORD_SUM_KINDS(X, loop)
SPECIALISE(finish_totals, AVERAGE_KINDS)

void nnpool_finish_totals(const struct finisher *finisher, const void *totals, ptrdiff_t count,
                          char *out, int kind) {
    finish_totals_for(kind)(&(struct finishing){finisher, totals, count, out});
}

#include "cpu/masked/requantise.h"

#include "cpu/masked/q31.h"

struct requantiser {
    struct sum_finish head;
    const struct finish *finish;
    struct scaler scaler;
};

_Static_assert(sizeof(struct scaler) <= sizeof((struct schedule){0}.layout),
               "a schedule has no room for a scaler");

static int32_t by_any_formula(const struct sum_finish *head, int64_t sum) {
    const struct requantiser *r = (const struct requantiser *)head;
    return nnpool_scale_sum(&r->scaler, r->finish, sum);
}

/* The next two give the same bits as the general finish, without its 64-bit divisions and
 * doubles. */
static int32_t by_fixed_point(const struct sum_finish *head, int64_t sum) {
    const struct requantiser *r = (const struct requantiser *)head;
    const struct scaler *s = &r->scaler;
    const int32_t scaled = multiply_q31((int32_t)(sum + s->bias), s->fixed.fraction,
                                        -s->fixed.exponent, r->finish->formula.tie == TIE_AWAY);
    return code_within(scaled + s->offset, r->finish->low_code, r->finish->high_code);
}

static int32_t by_float_to_even(const struct sum_finish *head, int64_t sum) {
    const struct requantiser *r = (const struct requantiser *)head;
    const struct scaler *s = &r->scaler;
    /* Adding `rounder` rounds to a whole number, which is then the difference of the two floats'
     * bits. A value too large for this trick still comes out beyond every type's range, with the
     * right sign. */
    const union bound rounder = {.real = 0x1.8p23F};
    const union bound rounded = {.real = ((float)(int32_t)(sum + s->bias) * s->multiplier) +
                                         rounder.real};
    return code_within((int64_t)rounded.code - rounder.code + s->offset, r->finish->low_code,
                       r->finish->high_code);
}

static void choose_finish(struct requantiser *r, ptrdiff_t taps) {
    const struct formula f = r->finish->formula;
    r->head.code_of = by_any_formula;
    if (taps > MOST_QUICK_TAPS || f.then != THEN_NOTHING || r->finish->offset_shift)
        return;
    if (has_core(CORE_FIXED) && f.core == CORE_FIXED && r->scaler.fixed.exponent <= 0)
        r->head.code_of = by_fixed_point;
    if (has_core(CORE_MULTIPLY) && f.core == CORE_MULTIPLY && f.tie == TIE_EVEN &&
        f.zero != ZERO_BEFORE)
        r->head.code_of = by_float_to_even;
}

static struct tally tally_of_taps(int64_t taps) { return (struct tally){taps, taps, 1, 1}; }

void nnpool_mcu_plan_requantising(struct schedule *schedule, const struct problem *problem) {
    struct scaler scaler = {0};
    nnpool_scaler_init(&scaler, &problem->finish,
                       tally_of_taps(greater((ptrdiff_t)most_taps(problem), 1)));
    copy_bytes(layout_to_fill(schedule), &scaler, sizeof scaler);
}

void nnpool_mcu_requantise(const struct strip *strip) {
    const struct job *job = ((const struct job_layer *)strip->layer)->job;
    const ptrdiff_t taps = strip->rows * strip->columns;
    struct requantiser r;
    r.finish = &job->problem->finish;
    copy_bytes(&r.scaler, layout_in(job->schedule), sizeof r.scaler);
    if (r.scaler.divisor != taps)
        nnpool_scaler_init(&r.scaler, r.finish, tally_of_taps(taps));
    choose_finish(&r, taps);
    if (has_dtype(NNPOOL_S8) && job->problem->dtype == NNPOOL_S8)
        nnpool_mcu_sum_s8(strip, &r.head);
    else if (has_dtype(NNPOOL_S16))
        nnpool_mcu_sum_s16(strip, &r.head);
}

/* The dialects' arithmetic on vectors of sums, step for step as in problem/scaler.c. */
#include "cpu/finish/finisher.h"

ALWAYS_INLINE vec v_32(int64_t value) { return v_splat((int32_t)value, 4); }

/* A float estimate is off by one at most, and the remainder says which way. */
ALWAYS_INLINE vec divide(const struct finisher *f, vec x) {
    const vec guess = v_round_to_s32(v_mul_f32(v_s32_to_f32(x), f->divider.multiplier));
    const vec divisor = v_32(f->constants->divisor);
    const vec rest = v_sub(x, v_mul_32(guess, divisor), 4);
    const vec twice_rest = v_add(rest, rest, 4);
    const vec one = v_32(1);
    vec tie_up = one;
    if (f->tie != TIE_UP)
        tie_up = v_and(f->tie == TIE_EVEN ? guess : v_greater(x, v_zero(), 4), one);
    const vec tie_down = f->tie == TIE_EVEN ? tie_up : v_sub(one, tie_up, 4);
    const vec up = v_greater(v_add(twice_rest, tie_up, 4), divisor, 4);
    const vec down = v_greater(v_sub(tie_down, twice_rest, 4), divisor, 4);
    return v_add(v_sub(guess, up, 4), down, 4);
}

ALWAYS_INLINE vec round_floats(vec x, enum tie tie) {
    x = v_min(v_max(x, v_splat_f32(-SATURATED), NNPOOL_F32), v_splat_f32(SATURATED), NNPOOL_F32);
    if (tie == TIE_EVEN)
        return v_round_to_s32(x);
    const vec almost_half = v_splat_f32(0x1.fffffep-2F);
    if (tie == TIE_AWAY)
        return v_truncate_to_s32(v_add_f32(x, v_or(v_and(x, v_32(INT32_MIN)), almost_half)));
    const vec even = v_round_to_s32(x);
    const vec tie_went_down = v_greater_f32(v_sub_f32(x, v_s32_to_f32(even)), almost_half);
    return v_sub(even, tie_went_down, 4);
}

/* x * 2^bits, or something as sure to saturate. */
ALWAYS_INLINE vec shift_left(vec x, int32_t bits) {
    if (bits <= 0)
        return x;
    const int left = (int)lesser(bits, 30);
    const vec limited = v_min_s32(v_max_s32(x, v_32(-(1 << (30 - left)))), v_32(1 << (30 - left)));
    return v_shift_left_32(limited, left);
}

/* x / 2^bits with ties up, for at least one bit. */
ALWAYS_INLINE vec shift_right(vec x, int32_t bits) {
    return v_shift_right_s32(v_add(v_shift_right_s32(x, bits - 1), v_32(1), 4), 1);
}

ALWAYS_INLINE vec multiply_fixed(vec x, struct fixed m, enum tie tie) {
    const vec product = v_mul_q31(shift_left(x, m.exponent), v_32(m.fraction), true);
    if (m.exponent >= 0)
        return product;
    const vec away = tie == TIE_AWAY ? v_shift_right_s32(product, 31) : v_zero();
    return shift_right(v_add(product, away, 4), -m.exponent);
}

/* MindSpore's product in double is exact, and so is this one: flooring first moves no tie. */
ALWAYS_INLINE vec multiply_exactly(vec x, struct fixed m) {
    const vec sign = v_shift_right_s32(x, 31);
    const vec magnitude = v_sub(v_xor(x, sign), sign, 4);
    const vec product = v_mul_q31(shift_left(magnitude, m.exponent + 1), v_32(m.fraction), false);
    return v_sub(v_xor(shift_right(product, (int32_t)greater(-m.exponent, 1)), sign), sign, 4);
}

/* What is added to a float product before it is rounded. */
ALWAYS_INLINE float addend_of(const struct finisher *f) {
    const struct finish *finish = f->finish;
    if (finish->formula.core != CORE_AFFINE)
        return finish->formula.zero == ZERO_BEFORE ? (float)finish->out.zero_point : 0;
    float multiplier;
    copy_bytes(&multiplier, &f->constants->multiplier, sizeof multiplier);
    return affine_addend(finish, f->constants->divisor, multiplier);
}

ALWAYS_INLINE void first_step(const struct finisher *f, vec *x, int count) {
    const vec zero = v_splat_f32(addend_of(f));
    switch (f->finish->formula.core) {
    case CORE_AFFINE:
    case CORE_MULTIPLY:
        for (int i = 0; i < count; i++)
            x[i] = round_floats(
                v_add_f32(v_mul_f32(v_s32_to_f32(x[i]), f->divider.multiplier), zero), f->tie);
        break;
    case CORE_FLOAT_DIVIDE:
        for (int i = 0; i < count; i++)
            x[i] = round_floats(
                v_div_f32(v_s32_to_f32(x[i]), v_splat_f32((float)f->constants->divisor)), f->tie);
        break;
    case CORE_FIXED:
        for (int i = 0; i < count; i++)
            x[i] = multiply_fixed(x[i], f->constants->fixed, f->tie);
        break;
    default:
        for (int i = 0; f->constants->divisor > 1 && i < count; i++)
            x[i] = divide(f, x[i]);
    }
}

void nnpool_scale_totals(const struct finish *finish, const struct finish_constants *constants,
                         vec *totals, int count) {
    /* The tie rule comes from the formula and not from the constants, because the planes of a tail
     * share the other planes' constants but round differently. */
    const struct finisher *f = &(struct finisher){.divider = divider_of(constants),
                                                  .tie = (enum tie)finish->formula.tie,
                                                  .constants = constants,
                                                  .finish = finish};
    first_step(f, totals, count);
    for (int i = 0; finish->formula.then != THEN_NOTHING && i < count; i++) {
        const vec centred = v_sub(totals[i], v_32(finish->in.zero_point), 4);
        if (finish->formula.then == THEN_MINDSPORE) {
            totals[i] = multiply_exactly(centred, f->constants->fixed);
        } else {
            const vec real = v_mul_f32(v_s32_to_f32(centred), v_splat_f32(finish->in.scale));
            totals[i] = round_floats(v_add_f32(v_div_f32(real, v_splat_f32(finish->out.scale)),
                                               v_splat_f32((float)finish->out.zero_point)),
                                     TIE_EVEN);
        }
    }
}

/* The dialects' arithmetic on one sum at a time. */
#include <float.h>

#include "base/half.h"
#include "problem/built_steps.h"
#include "problem/finish.h"
#include "problem/rounding.h"

/* An infinite multiplier would turn a sum of 0 into NaN. */
static float capped(float multiplier) { return multiplier < FLT_MAX ? multiplier : FLT_MAX; }

static float float_ratio(const struct finish *finish, struct tally tally) {
    switch (finish->formula.ratio) {
    case RATIO_SCALES: return capped(finish->in.scale / (finish->out.scale * (float)tally.divisor));
    case RATIO_EACH_AXIS: {
        const int64_t width = tally.divisor / tally.depth / tally.height;
        return 1 / (float)tally.depth / (float)tally.height / (float)width;
    }
    default: return 1 / (float)tally.divisor;
    }
}

static float affine_ratio(const struct finish *finish, int64_t divisor) {
    const float scales = finish->in.scale / finish->out.scale;
    return (scales < LARGEST_AFFINE_RATIO ? scales : LARGEST_AFFINE_RATIO) * (1 / (float)divisor);
}

/* As TFLite splits a multiplier. `ratio` is zero or a normal double. */
static struct fixed split(double ratio) {
    const uint64_t bits = bits_of_double(ratio);
    const int exponent = (int)(bits >> 52) - 1022;
    const uint64_t rounded = (((bits & ((1ULL << 52) - 1)) | (1ULL << 52)) + (1ULL << 21)) >> 22;
    const bool carried = rounded >> 31;
    if (exponent + carried < -31)
        return (struct fixed){0, 0};
    return (struct fixed){(int32_t)(rounded >> carried), exponent + carried};
}

static struct fixed mean_ratio(const struct finish *finish, int64_t divisor) {
    const struct fixed scales = split((double)finish->in.scale / finish->out.scale);
    const int shift =
        (int)lesser(lesser(63 - __builtin_clzll((uint64_t)divisor), 32), 31 + scales.exponent);
    return (struct fixed){(int32_t)(((int64_t)scales.fraction << shift) / divisor),
                          scales.exponent - shift};
}

/* Beyond any quotient that a fixed-point product can give. */
#define HUGE_OFFSET 0x1p61

/* A product saturates only beyond 2^59, so it still outweighs an offset of this many bits. */
enum { OFFSET_BITS = 58, FLOAT_BITS = 24 };

static float scaled_zero(const struct finish *finish) {
    return (float)finish->in.zero_point * finish->in.scale / finish->out.scale;
}

uint8_t nnpool_offset_shift(const struct finish *finish) {
    const float size = __builtin_fabsf(scaled_zero(finish));
    return size <= FLT_MAX ? (uint8_t)greater(split(size).exponent - OFFSET_BITS, 0) : 0;
}

int64_t nnpool_zero_offset(const struct finish *finish) {
    const double moved =
        scaled_zero(finish) * double_of_bits((uint64_t)(1023 - finish->offset_shift) << 52);
    if (moved >= HUGE_OFFSET || moved <= -HUGE_OFFSET)
        return (int64_t)(moved > 0 ? -HUGE_OFFSET : HUGE_OFFSET);
    return finish->out.zero_point - (int64_t)(moved + (moved < 0 ? -0.5 : 0.5));
}

void nnpool_scaler_init(struct scaler *scaler, const struct finish *finish, struct tally tally) {
    const struct formula formula = finish->formula;
    const bool raw = formula.zero == ZERO_RAW || formula.zero == ZERO_IN_OFFSET;
    scaler->bias = ((raw ? tally.divisor : 0) - tally.inside) * finish->in.zero_point;
    scaler->divisor = tally.divisor;
    scaler->offset = formula.zero == ZERO_AFTER ? finish->out.zero_point : 0;
    if (has_core(CORE_MULTIPLY) && formula.core == CORE_MULTIPLY)
        scaler->multiplier = float_ratio(finish, tally);
    if (has_core(CORE_AFFINE) && formula.core == CORE_AFFINE)
        scaler->multiplier = affine_ratio(finish, tally.divisor);
    if (has_core(CORE_FIXED) && formula.core == CORE_FIXED)
        scaler->fixed = formula.ratio == RATIO_MEAN ? mean_ratio(finish, tally.divisor)
                                                    : split(float_ratio(finish, tally));
    if (has_zero(ZERO_IN_OFFSET) && formula.zero == ZERO_IN_OFFSET)
        scaler->offset = nnpool_zero_offset(finish);
    if (has_then(THEN_MINDSPORE) && formula.then == THEN_MINDSPORE) {
        scaler->multiplier = capped(finish->in.scale / finish->out.scale);
        scaler->fixed = split(scaler->multiplier);
    }
}

static int64_t limit_magnitude(int64_t x, int64_t most) {
    if (x < -most)
        return -most;
    return x > most ? most : x;
}

static int64_t multiply_fixed(int64_t x, struct fixed m, enum tie tie) {
    const int left = (int)lesser(greater(m.exponent, 0), 60);
    const int64_t v = limit_magnitude(x, (int64_t)1 << (60 - left)) * ((int64_t)1 << left);
    /* In two halves, as the product needs up to 93 bits. */
    const int64_t high = (v >> 31) * m.fraction;
    const int64_t product = high + ((((v & INT32_MAX) * m.fraction) + (1 << 30)) >> 31);
    return m.exponent < 0 ? round_quotient(product, (int64_t)1 << -m.exponent, tie) : product;
}

static int64_t first_step(const struct scaler *s, const struct finish *finish, int64_t x) {
    const struct formula formula = finish->formula;
    if (has_core(CORE_MULTIPLY) && formula.core == CORE_MULTIPLY) {
        const float zero = formula.zero == ZERO_BEFORE ? (float)finish->out.zero_point : 0;
        return round_real(((float)x * s->multiplier) + zero, formula.tie);
    }
    if (has_core(CORE_AFFINE) && formula.core == CORE_AFFINE) {
        const float addend = affine_addend(finish, s->divisor, s->multiplier);
        return round_real(((float)x * s->multiplier) + addend, formula.tie);
    }
    if (has_core(CORE_FLOAT_DIVIDE) && formula.core == CORE_FLOAT_DIVIDE)
        return round_real((float)x / (float)s->divisor, formula.tie);
    if (has_core(CORE_FIXED) && formula.core == CORE_FIXED)
        return multiply_fixed(x, s->fixed, formula.tie);
    return round_quotient(x, s->divisor, formula.tie);
}

/* ZERO_IN_OFFSET where product and offset are both beyond 2^58, and yet may cancel. Multiplier and
 * offset have a float's 24 bits, so the sum is exact in two halves, in units of the multiplier's
 * last bit. */
static int64_t cancel_huge_terms(const struct scaler *s, const struct finish *finish, int64_t x) {
    enum { HALF = 30, LOW = (1 << HALF) - 1, OFFSET_UNIT = OFFSET_BITS - FLOAT_BITS };
    const int unit = s->fixed.exponent - FLOAT_BITS;
    const int64_t multiplier = s->fixed.fraction >> (31 - FLOAT_BITS);
    const int64_t offset = (s->offset - finish->out.zero_point) >> OFFSET_UNIT;
    const int lead = OFFSET_UNIT + finish->offset_shift - unit;
    int64_t high = (x >> HALF) * multiplier;
    int64_t low = (x & LOW) * multiplier;
    if (lead >= HALF)
        high += offset * ((int64_t)1 << (lead - HALF));
    else
        low += offset * ((int64_t)1 << lead);
    const int64_t units =
        (limit_magnitude(high + (low >> HALF), LOW >> 10) * (LOW + 1)) + (low & LOW);
    return finish->out.zero_point + (unit < 0 ? round_quotient(units, (int64_t)1 << -unit, TIE_UP)
                                              : units * (1 << lesser(unit, 10)));
}

static int32_t clamped(const struct finish *finish, int64_t code) {
    if (code < finish->low_code)
        return finish->low_code;
    return code > finish->high_code ? finish->high_code : (int32_t)code;
}

int32_t nnpool_scale_sum(const struct scaler *scaler, const struct finish *finish, int64_t sum) {
    if (has_zero(ZERO_IN_OFFSET) && UNLIKELY(finish->offset_shift))
        return clamped(finish, cancel_huge_terms(scaler, finish, sum + scaler->bias));
    const int64_t code = first_step(scaler, finish, sum + scaler->bias) + scaler->offset;
    const int64_t centred = code - finish->in.zero_point;
    const nnpool_quant out = finish->out;
    if (has_then(THEN_MINDSPORE) && finish->formula.then == THEN_MINDSPORE)
        return clamped(finish,
                       round_real((double)centred * scaler->multiplier, TIE_AWAY) + out.zero_point);
    if (has_then(THEN_ACL) && finish->formula.then == THEN_ACL)
        return clamped(finish, round_real(((float)centred * finish->in.scale / out.scale) +
                                              (float)out.zero_point,
                                          TIE_EVEN));
    return clamped(finish, code);
}

int32_t nnpool_scale_real_sum(const struct finish *finish, float sum, int64_t divisor) {
    const float code = (sum / (float)divisor / finish->out.scale) + (float)finish->out.zero_point;
    return __builtin_isnan(code) ? finish->low_code : clamped(finish, round_real(code, TIE_EVEN));
}

/* Every formula, for one output. They follow problem/scaler.c step for step. */
#if FINISH == FINISH_EACH

/* One lane of a tally. */
struct window {
    long inside, divisor;
    int depth, height;
};

#if !IS_FLOAT
/* A product that no compiler can fuse into the sum that follows. */
INLINE float unfused(float product, const struct params_finish *f) {
    return as_float(as_int(product) ^ f->nought);
}

INLINE long zero_offset(const struct params_finish *f) {
    return (long)upsample(f->zero_offset.high, f->zero_offset.low);
}

static bool tie_goes_up(long below, int tie) {
    return tie == TIE_EVEN ? below & 1 : tie == TIE_UP || below >= 0;
}

static long round_real(float value, int tie) {
    const float limited = clamp(value, -0x1p62f, 0x1p62f);
    const float below = floor(limited);
    if (below == limited)
        return (long)below;
    const float middle = below + 0.5f;
    return (long)below + (limited == middle ? tie_goes_up((long)below, tie) : limited > middle);
}

static long round_quotient(long dividend, long divisor, int tie) {
    const long below = (dividend / divisor) - (dividend % divisor < 0);
    const long twice_rest = 2 * (dividend - (below * divisor));
    return below + (twice_rest == divisor ? tie_goes_up(below, tie) : twice_rest > divisor);
}

INLINE float float_ratio(const struct params_finish *f, struct window w) {
    const bool by_axis = f->ratio == RATIO_EACH_AXIS;
    const float last = by_axis ? (float)(w.divisor / w.depth / w.height) : (float)w.divisor;
    if (f->ratio == RATIO_SCALES)
        return fmin(DIVIDE_EXACTLY(f->in_scale, f->out_scale * last), FLT_MAX);
    return DIVIDE_EXACTLY(
        by_axis ? DIVIDE_EXACTLY(DIVIDE_EXACTLY(1, (float)w.depth), (float)w.height) : 1, last);
}

INLINE float affine(const struct params_finish *f, long x, struct window w) {
    const float scales = fmin(DIVIDE_EXACTLY(f->in_scale, f->out_scale), LARGEST_AFFINE_RATIO);
    const float ratio = scales * DIVIDE_EXACTLY(1, (float)w.divisor);
    const float addend = (float)f->out_zero - unfused((float)(w.divisor * f->in_zero) * ratio, f);
    return unfused((float)x * ratio, f) + addend;
}

INLINE long multiply_fixed(const struct params_finish *f, long x, struct window w, int tie) {
    long fraction = f->fraction;
    int exponent = f->exponent;
    if (f->ratio == RATIO_MEAN) {
        const int shift = min(min(63 - (int)clz(w.divisor), 32), 31 + exponent);
        fraction = (fraction << shift) / w.divisor;
        exponent -= shift;
    } else {
        const float ratio = float_ratio(f, w);
        if (ratio < 0x1p-32f)
            return 0;
        fraction = (long)significand_of(ratio, &exponent) << 7;
        exponent += 24;
    }
    const int left = clamp(exponent, 0, 60);
    const long v = clamp(x, -(1L << (60 - left)), 1L << (60 - left)) * (1L << left);
    const long product = ((v >> 31) * fraction) + ((((v & INT_MAX) * fraction) + (1 << 30)) >> 31);
    return exponent < 0 ? round_quotient(product, 1L << -exponent, tie) : product;
}

/* MindSpore's product is exact in double, and so it is in integers. */
INLINE long multiply_exactly(const struct params_finish *f, long x) {
    const long product = (long)min(abs(x), 1UL << 38) * (f->fraction >> 7);
    const int shift = 24 - f->exponent;
    const long magnitude = shift > 0 ? ((product >> (shift - 1)) + 1) >> 1 : min(product, 1L << 30);
    return x < 0 ? -magnitude : magnitude;
}

/* ZERO_IN_OFFSET where product and offset are both beyond 2^58. */
INLINE long cancel_huge_terms(const struct params_finish *f, long x, struct window w) {
    enum { HALF = 30, LOW = (1 << HALF) - 1, OFFSET_UNIT = 34 };
    int unit;
    const long multiplier = significand_of(float_ratio(f, w), &unit);
    const long offset = (zero_offset(f) - f->out_zero) >> OFFSET_UNIT;
    const int lead = OFFSET_UNIT + f->offset_shift - unit;
    const long low = ((x & LOW) * multiplier) + (lead < HALF ? offset << lead : 0);
    const long high = ((x >> HALF) * multiplier) + (lead < HALF ? 0 : offset << (lead - HALF));
    const long most = LOW >> 10;
    const long units = (clamp(high + (low >> HALF), -most, most) << HALF) + (low & LOW);
    return f->out_zero +
           (unit < 0 ? round_quotient(units, 1L << -unit, TIE_UP) : units << min(unit, 10));
}

INLINE long scale_sum(const struct params_finish *f, long sum, struct window w, int channel) {
    const bool raw = f->zero == ZERO_RAW || f->zero == ZERO_IN_OFFSET;
    const long x = sum + (((raw ? w.divisor : 0) - w.inside) * f->in_zero);
    if (CORE == CORE_FIXED && f->offset_shift)
        return cancel_huge_terms(f, x, w);
    const int tie = f->tail_start && channel >= f->tail_start ? TIE_AWAY : f->tie;
    const float zero = f->zero == ZERO_BEFORE ? (float)f->out_zero : 0;
    long code = f->zero == ZERO_AFTER ? f->out_zero : zero_offset(f);
    if (CORE == CORE_MULTIPLY)
        code += round_real(unfused((float)x * float_ratio(f, w), f) + zero, tie);
    else if (CORE == CORE_AFFINE)
        code += round_real(affine(f, x, w), tie);
    else if (CORE == CORE_FLOAT_DIVIDE)
        code += round_real(DIVIDE_EXACTLY((float)x, (float)w.divisor), tie);
    else if (CORE == CORE_FIXED)
        code += multiply_fixed(f, x, w, tie);
    else
        code += round_quotient(x, w.divisor, tie);
    if (THEN == THEN_MINDSPORE)
        return multiply_exactly(f, code - f->in_zero) + f->out_zero;
    if (THEN == THEN_ACL)
        return round_real(DIVIDE_EXACTLY((float)(code - f->in_zero) * f->in_scale, f->out_scale) +
                              (float)f->out_zero,
                          TIE_EVEN);
    return code;
}
#endif

#if IS_FLOAT
typedef float finished;
#else
typedef int finished;
#endif

INLINE finished finish_one(const struct params_finish *f, VALUE value, struct window w,
                           int channel) {
#if IS_FLOAT
    return DIVIDE_EXACTLY(value, (float)w.divisor);
#elif IN_ORDER
    const float code =
        DIVIDE_EXACTLY(DIVIDE_EXACTLY(value, (float)w.divisor), f->out_scale) + (float)f->out_zero;
    if (isnan(code))
        return f->low_code;
    return (int)clamp(round_real(code, TIE_EVEN), (long)f->low_code, (long)f->high_code);
#else
    return (int)clamp(scale_sum(f, value, w, channel), (long)f->low_code, (long)f->high_code);
#endif
}
#endif

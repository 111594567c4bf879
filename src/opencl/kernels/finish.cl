/* From reduced lanes to stored outputs. The integer formulas follow problem/scaler.c step for step.
 */

/* A finite float other than zero is significand * 2^exponent, with 2^23 <= significand < 2^24. */
static uint significand_of(float value, int *exponent) {
    const uint bits = as_uint(value) & INT_MAX;
    const uint significand = bits >> 23 ? (bits & 0x7FFFFF) | 0x800000 : bits;
    const int shift = (int)clz(significand) - 8;
    *exponent = max((int)(bits >> 23), 1) - 150 - shift;
    return significand << shift;
}

/* a / b, correctly rounded, for b above zero. */
static float divide(float a, float b) {
    if (EXACT_DIVISION || !isfinite(a) || !isfinite(b) || !(as_int(a) & INT_MAX))
        return a / b;
    int up;
    int down;
    const ulong dividend = (ulong)significand_of(a, &up) << 26;
    const ulong divisor = significand_of(b, &down);
    const ulong quotient = (dividend / divisor << 1) | (dividend % divisor != 0);
    const int bits = 64 - (int)clz(quotient);
    const int exponent = up - down - 27 + bits + 126;
    const int shift = min(bits - 24 + max(1 - exponent, 0), 40);
    const ulong rounded =
        (quotient + (1UL << (shift - 1)) - 1 + ((quotient >> shift) & 1)) >> shift;
    const uint magnitude =
        exponent > 254 ? 0x7F800000 : (uint)rounded + ((uint)max(exponent - 1, 0) << 23);
    return as_float(magnitude | (as_uint(a) & 0x80000000));
}

/* What the finish needs to know about one window. */
struct tally {
    long inside, divisor;
    int depth, height;
};

INLINE struct tally tally_of(const struct params *p, struct span d, struct span h, struct span w) {
    const long inside = (long)d.inside * h.inside * w.inside;
    if (p->divisor)
        return (struct tally){inside, p->divisor, 1, 1};
    return (struct tally){inside, (long)d.counted * h.counted * w.counted, d.counted, h.counted};
}

#if !IS_FLOAT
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

INLINE float float_ratio(const struct params *p, struct tally t) {
    const bool by_axis = p->ratio == RATIO_EACH_AXIS;
    const float last = by_axis ? (float)(t.divisor / t.depth / t.height) : (float)t.divisor;
    if (p->ratio == RATIO_SCALES)
        return fmin(divide(p->in_scale, p->out_scale * last), FLT_MAX);
    return divide(by_axis ? divide(divide(1, (float)t.depth), (float)t.height) : 1, last);
}

INLINE long multiply_fixed(const struct params *p, long x, struct tally t, int tie) {
    long fraction = p->fraction;
    int exponent = p->exponent;
    if (p->ratio == RATIO_MEAN) {
        const int shift = min(min(63 - (int)clz(t.divisor), 32), 31 + exponent);
        fraction = (fraction << shift) / t.divisor;
        exponent -= shift;
    } else {
        const float ratio = float_ratio(p, t);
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
INLINE long multiply_exactly(const struct params *p, long x) {
    const long product = (long)min(abs(x), 1UL << 38) * (p->fraction >> 7);
    const int shift = 24 - p->exponent;
    const long magnitude = shift > 0 ? ((product >> (shift - 1)) + 1) >> 1 : min(product, 1L << 30);
    return x < 0 ? -magnitude : magnitude;
}

/* ZERO_IN_OFFSET where product and offset are both beyond 2^58. */
INLINE long cancel_huge_terms(const struct params *p, long x, struct tally t) {
    enum { HALF = 30, LOW = (1 << HALF) - 1, OFFSET_UNIT = 34 };
    int unit;
    const long multiplier = significand_of(float_ratio(p, t), &unit);
    const long offset = (p->zero_offset - p->out_zero) >> OFFSET_UNIT;
    const int lead = OFFSET_UNIT + p->offset_shift - unit;
    const long low = ((x & LOW) * multiplier) + (lead < HALF ? offset << lead : 0);
    const long high = ((x >> HALF) * multiplier) + (lead < HALF ? 0 : offset << (lead - HALF));
    const long most = LOW >> 10;
    const long units = (clamp(high + (low >> HALF), -most, most) << HALF) + (low & LOW);
    return p->out_zero +
           (unit < 0 ? round_quotient(units, 1L << -unit, TIE_UP) : units << min(unit, 10));
}

INLINE long scale_sum(const struct params *p, long sum, struct tally t, int channel) {
    const bool raw = p->zero == ZERO_RAW || p->zero == ZERO_IN_OFFSET;
    const long x = sum + (((raw ? t.divisor : 0) - t.inside) * p->in_zero);
    if (p->offset_shift)
        return cancel_huge_terms(p, x, t);
    const int tie = p->tail_start && channel >= p->tail_start ? TIE_AWAY : p->tie;
    const float zero = p->zero == ZERO_BEFORE ? (float)p->out_zero : 0;
    long code = p->zero == ZERO_AFTER ? p->out_zero : p->zero_offset;
    if (p->core == CORE_MULTIPLY)
        code += round_real(unfused((float)x * float_ratio(p, t), p) + zero, tie);
    else if (p->core == CORE_FLOAT_DIVIDE)
        code += round_real(divide((float)x, (float)t.divisor), tie);
    else if (p->core == CORE_FIXED)
        code += multiply_fixed(p, x, t, tie);
    else
        code += round_quotient(x, t.divisor, tie);
    if (p->then == THEN_MINDSPORE)
        return multiply_exactly(p, code - p->in_zero) + p->out_zero;
    if (p->then == THEN_ACL)
        return round_real(divide((float)(code - p->in_zero) * p->in_scale, p->out_scale) +
                              (float)p->out_zero,
                          TIE_EVEN);
    return code;
}
#endif

/* The windows of a vector of outputs. Along a row, lanes from `x` on may differ in their width. */
struct windows {
    struct span d, h;
    int x, channel;
};

INLINE struct tally lane_tally(const struct params *p, struct windows w, int lane) {
    const int x = ALONG_ROWS ? min(w.x + lane, p->axis[WIDTH].out - 1) : w.x;
    return tally_of(p, w.d, w.h, span_at(p, WIDTH, x));
}

/* The formulas that have no vector form, a lane at a time. */
INLINE elements finish_each(const struct params *p, lanes reduced, struct windows w) {
    LANE values[LANES];
    element outputs[LANES];
    STORE(reduced, values);
#pragma unroll 1
    for (int i = 0; i < LANES; i++) {
        const struct tally t = IS_SUM ? lane_tally(p, w, i) : (struct tally){1, 1, 1, 1};
#if IS_FLOAT
        outputs[i] = divide(values[i], (float)t.divisor);
#elif IS_SUM && IN_ORDER
        const float code =
            divide(divide(values[i], (float)t.divisor), p->out_scale) + (float)p->out_zero;
        outputs[i] = isnan(code)
                         ? p->low_code
                         : clamp(round_real(code, TIE_EVEN), (long)p->low_code, (long)p->high_code);
#else
        const long code = scale_sum(p, values[i], t, p->channels == 1 ? w.channel : w.channel + i);
        outputs[i] = clamp(code, (long)p->low_code, (long)p->high_code);
#endif
    }
    return LOAD(outputs);
}

/* The taps that lanes have along the width, within `limit` of the input's start. */
INLINE ints lane_taps(const struct params_axis *a, int x, int from, int limit) {
    const ints start = (min(x + lane_numbers(), a->out - 1) * a->stride) - a->pad_before;
    const ints before = max(from - start, 0);
    const ints until = limit - start;
    if (a->dilation == 1)
        return min(until, a->window) - before;
    return min((until + a->dilation - 1) / a->dilation, a->window) -
           ((before + a->dilation - 1) / a->dilation);
}

/* Only for tallies that fit 32 bits. */
INLINE void lane_tallies(ints *inside, ints *divisor, const struct params *p, struct windows w) {
    if (!ALONG_ROWS) {
        const struct tally t = lane_tally(p, w, 0);
        *inside = (int)t.inside;
        *divisor = (int)t.divisor;
        return;
    }
    const struct params_axis *a = &p->axis[WIDTH];
    const ints taps = lane_taps(a, w.x, 0, a->in);
    ints counted = p->divisor_rule == DIVIDE_WINDOW ? (ints)a->window : taps;
    if (p->divisor_rule == DIVIDE_PADDED)
        counted = lane_taps(a, w.x, -a->pad_before, a->in + a->pad_after);
    *inside = taps * (w.d.inside * w.h.inside);
    *divisor = p->divisor ? (ints)p->divisor : counted * (w.d.counted * w.h.counted);
}

#if IS_SUM && !IS_FLOAT && !IN_ORDER && !WIDE
/* However the device divides, its estimate is off by one at most; the remainder says which way. */
INLINE ints divide_codes(const struct params *p, ints sums, struct windows w) {
    ints inside;
    ints divisor;
    lane_tallies(&inside, &divisor, p, w);
    const ints x = sums + (((p->zero == ZERO_RAW ? divisor : (ints)0) - inside) * p->in_zero);
    const floats estimate = CONVERT(float, x) * (1 / CONVERT(float, divisor));
    const ints guess = CONVERT(int, estimate + (x < 0 ? (floats)-0.5f : (floats)0.5f));
    const ints twice_rest = 2 * (x - (guess * divisor));
    ints up = p->tie == TIE_EVEN ? guess & 1 : (ints)1;
    if (p->tie == TIE_AWAY)
        up = x > 0 ? (ints)1 : (ints)0;
    const ints down = p->tie == TIE_EVEN ? up : 1 - up;
    const ints step =
        twice_rest + up > divisor ? (ints)1 : (down - twice_rest > divisor ? (ints)-1 : (ints)0);
    return guess + step + (p->zero == ZERO_AFTER ? p->out_zero : 0);
}

/* Channels share their window, and so one multiplier. */
INLINE ints multiply_codes(const struct params *p, ints sums, struct windows w) {
    const struct tally t = lane_tally(p, w, 0);
    const ints x = sums + (int)(((p->zero == ZERO_RAW ? t.divisor : 0) - t.inside) * p->in_zero);
    const floats product = AS(float, AS(int, CONVERT(float, x) * float_ratio(p, t)) ^ p->nought);
    const floats code = product + (p->zero == ZERO_BEFORE ? (float)p->out_zero : 0);
    return CONVERT(int, rint(clamp(code, -0x1p20f, 0x1p20f))) +
           (p->zero == ZERO_AFTER ? p->out_zero : 0);
}
#endif

INLINE elements finish(const struct params *p, lanes reduced, struct windows w) {
#if IS_FLOAT && !IS_SUM
    const ints infinity = to_key((floats)(IS_MAX ? INFINITY : -INFINITY));
    const ints clamped = min(max(reduced, to_key((floats)p->low)), to_key((floats)p->high));
    return from_key((IS_MAX ? reduced > infinity : reduced < infinity) ? reduced : clamped);
#elif IS_FLOAT
    floats mean;
    if (IN_ORDER || WIDE) {
        mean = finish_each(p, reduced, w);
    } else {
        ints inside;
        ints divisor;
        lane_tallies(&inside, &divisor, p, w);
        mean = reduced * (1 / CONVERT(float, divisor));
    }
    mean = IS_SQUARES ? sqrt(mean) : mean;
    mean = mean < p->low ? (floats)p->low : mean;
    return mean > p->high ? (floats)p->high : mean;
#elif !IS_SUM
    if (p->requantises)
        return finish_each(p, reduced, w);
    return CONVERT(ELEMENT, min(max(reduced, (lanes)p->low_code), (lanes)p->high_code));
#else
#if !IN_ORDER && !WIDE
    if (p->core == CORE_DIVIDE && p->then == THEN_NOTHING)
        return CONVERT(ELEMENT, clamp(divide_codes(p, reduced, w), p->low_code, p->high_code));
    if (!ALONG_ROWS && p->core == CORE_MULTIPLY && p->tie == TIE_EVEN && p->then == THEN_NOTHING)
        return CONVERT(ELEMENT, clamp(multiply_codes(p, reduced, w), p->low_code, p->high_code));
#endif
    return finish_each(p, reduced, w);
#endif
}

/* Stores lanes `first` to `end`, so that no buffer needs padding and no output has two writers. */
static void store_lanes(global ELEMENT *to, elements outputs, int first, int end) {
    if (first == 0 && end == LANES) {
        STORE_ELEMENTS(outputs, to);
        return;
    }
    element each[LANES];
    STORE(outputs, each);
    for (int i = first; i < end; i++)
        STORE_ELEMENT(each[i], to + i);
}

INLINE int lanes_in_row(const struct params *p, int x) {
    return ALONG_ROWS ? min(LANES, p->axis[WIDTH].out - x) : LANES;
}

INLINE void put_outputs(global ELEMENT *out, const struct params *p, const struct place *at, int y,
                        int x, lanes reduced) {
    const struct windows w = {span_at(p, DEPTH, at->z), span_at(p, HEIGHT, y), x,
                              p->channels == 1 ? at->plane : at->channel};
    const long offset = at->out + (at->z * p->axis[DEPTH].out_step) +
                        (y * p->axis[HEIGHT].out_step) + (x * p->axis[WIDTH].out_step);
    store_lanes(out + offset, finish(p, reduced, w), at->first, lanes_in_row(p, x));
}

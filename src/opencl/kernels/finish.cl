/* From reduced lanes to stored outputs. FINISH picks the one way that is compiled. */

#if IS_FLOAT
INLINE codes clamped_reals(const struct params_finish *f, floats reals) {
    reals = reals < f->low ? (floats)f->low : reals;
    return codes_of(reals > f->high ? (floats)f->high : reals);
}
#else
INLINE codes clamped_codes(const struct params_finish *f, ints numbers) {
    return TO_CODES(min(max(numbers, (ints)f->low_code), (ints)f->high_code));
}

/* The x of problem/formula.h. */
INLINE ints centred(const struct params_finish *f, ints sums, counts divisor, struct tally t) {
    const counts inside = t.inside[DEPTH] * t.inside[HEIGHT] * t.inside[WIDTH];
    return sums + (((f->zero == ZERO_RAW ? divisor : (counts)0) - inside) * f->in_zero);
}
#endif

/* A work-item's windows mostly differ along one axis, so one of these divisions is done once. */
INLINE ratios rough_reciprocal(const struct params_finish *f, struct tally t) {
    if (WINDOWS_ALIKE)
        return f->reciprocal;
    const ratios rows = RATIOS_OF(t.counted[DEPTH]) * RATIOS_OF(t.counted[HEIGHT]);
    return (1 / rows) * (1 / RATIOS_OF(t.counted[WIDTH]));
}

/* `lane` is the number of the first lane within the work-item's place. */
#define FINISH_ARGUMENTS const struct params *p, values reduced, const struct place *place, int lane

#if FINISH == FINISH_CLAMP && IS_FLOAT
INLINE codes finish(FINISH_ARGUMENTS) {
    const ints infinity = to_key((floats)(IS_MAX ? INFINITY : -INFINITY));
    const ints low = to_key((floats)p->finish.low);
    const ints high = to_key((floats)p->finish.high);
    const ints is_nan = IS_MAX ? reduced > infinity : reduced < infinity;
    return codes_of(from_key(is_nan ? reduced : min(max(reduced, low), high)));
}

#elif FINISH == FINISH_CLAMP
INLINE codes finish(FINISH_ARGUMENTS) {
    return TO_CODES(min(max(reduced, (values)p->finish.low_code), (values)p->finish.high_code));
}

#elif FINISH == FINISH_MEAN
INLINE codes finish(FINISH_ARGUMENTS) {
    const floats mean = reduced * rough_reciprocal(&p->finish, tally_at(p, place, lane));
    return clamped_reals(&p->finish, IS_SQUARES ? sqrt(mean) : mean);
}

#elif FINISH == FINISH_DIVIDE
/* However the device divides, its guess is off by one at most; the remainder says which way. */
INLINE codes finish(FINISH_ARGUMENTS) {
    const struct params_finish *f = &p->finish;
    const struct tally t = tally_at(p, place, lane);
    const counts divisor = t.counted[DEPTH] * t.counted[HEIGHT] * t.counted[WIDTH];
    const ints x = centred(f, CONVERT(int, reduced), divisor, t);
    const floats estimate = CONVERT(float, x) * rough_reciprocal(f, t);
    const ints guess = CONVERT(int, estimate + (x < 0 ? (floats)-0.5f : (floats)0.5f));
    const ints twice_rest = 2 * (x - (guess * divisor));
    ints tie_goes_up = f->tie == TIE_EVEN ? guess & 1 : (ints)1;
    if (f->tie == TIE_AWAY)
        tie_goes_up = x > 0 ? (ints)1 : (ints)0;
    const ints tie_goes_down = f->tie == TIE_EVEN ? tie_goes_up : 1 - tie_goes_up;
    const ints up = twice_rest + tie_goes_up > divisor ? (ints)1 : (ints)0;
    const ints down = tie_goes_down - twice_rest > divisor ? (ints)1 : (ints)0;
    return clamped_codes(f, guess + up - down + (f->zero == ZERO_AFTER ? f->out_zero : 0));
}

#elif FINISH == FINISH_SNAP
/* A quotient that does not saturate is under 257, and so the estimate is within 2^-12 of it. With a
 * divisor of up to 512, it is a tie or at least 2^-10 from one. Snapping the estimate to multiples
 * of 2^-11 therefore makes each tie exact, and makes no new ones. That holds whether or not the
 * products are fused. */
INLINE codes finish(FINISH_ARGUMENTS) {
#pragma OPENCL FP_CONTRACT ON
    const struct params_finish *f = &p->finish;
    const struct tally t = tally_at(p, place, lane);
    const counts divisor = t.counted[DEPTH] * t.counted[HEIGHT] * t.counted[WIDTH];
    const floats x = CONVERT(float, centred(f, CONVERT(int, reduced), divisor, t));
    const float snapper = 0x1.8p12f;
    const floats snapped = ((x * rough_reciprocal(f, t)) + snapper) - snapper;

    /* Adding the rounder rounds to even, so the other rules nudge their ties first. */
    const float stretch = f->tie == TIE_AWAY ? 1 + 0x1p-20f : 1;
    const float lift = f->tie == TIE_UP ? 0x1p-12f : 0;
    const float rounder = 0x1.8p23f;
    const ints rounded = AS(int, ((snapped * stretch) + lift) + rounder);
    const int zero = f->zero == ZERO_AFTER ? f->out_zero : 0;
    return clamped_codes(f, rounded - (as_int(rounder) - zero));
}

#elif FINISH == FINISH_MULTIPLY
INLINE ratios exact_ratio(const struct params_finish *f, counts divisor, struct tally t) {
    if (f->ratio == RATIO_SCALES)
        return fmin(DIVIDE_EXACTLY((ratios)f->in_scale, f->out_scale * RATIOS_OF(divisor)),
                    FLT_MAX);
    if (f->ratio == RATIO_DIVISOR)
        return DIVIDE_EXACTLY((ratios)1, RATIOS_OF(divisor));
    ratios ratio = 1;
    UNROLL
    for (int axis = DEPTH; axis <= WIDTH; axis++)
        ratio = DIVIDE_EXACTLY(ratio, RATIOS_OF(t.counted[axis]));
    return ratio;
}

INLINE codes finish(FINISH_ARGUMENTS) {
    const struct params_finish *f = &p->finish;
    const struct tally t = tally_at(p, place, lane);
    const counts divisor = t.counted[DEPTH] * t.counted[HEIGHT] * t.counted[WIDTH];
    const ints x = centred(f, CONVERT(int, reduced), divisor, t);
    const floats product = CONVERT(float, x) * exact_ratio(f, divisor, t);
    /* The XOR keeps a compiler from fusing the product into the sum. */
    const floats code =
        AS(float, AS(int, product) ^ f->nought) + (f->zero == ZERO_BEFORE ? (float)f->out_zero : 0);
    const ints rounded = CONVERT(int, rint(clamp(code, -0x1p20f, 0x1p20f)));
    return clamped_codes(f, rounded + (f->zero == ZERO_AFTER ? f->out_zero : 0));
}

#elif FINISH == FINISH_EACH
/* The host gives these formulas only lanes whose windows are alike. */
INLINE codes finish(FINISH_ARGUMENTS) {
    const struct tally t = tally_at(p, place, lane);
    const struct window window = {(long)t.inside[DEPTH] * t.inside[HEIGHT] * t.inside[WIDTH],
                                  (long)t.counted[DEPTH] * t.counted[HEIGHT] * t.counted[WIDTH],
                                  t.counted[DEPTH], t.counted[HEIGHT]};
    VALUE each[LANES];
    finished outputs[LANES] = {0};
    STORE(reduced, each);
    ROLLED
    for (int i = 0; i < place->owned.end; i++) {
        const int channel =
            COORDINATE(place, DIM_PLANE, lane + i) + COORDINATE(place, DIM_CHANNEL, lane + i);
        outputs[i] = finish_one(&p->finish, each[i], window, channel);
    }
#if IS_FLOAT
    return clamped_reals(&p->finish, LOAD(outputs));
#else
    return TO_CODES(LOAD(outputs));
#endif
}
#endif

#if HAS_INDICES && !TO_PARTIALS
/* `positions` are within the plane. Indices are dense, whatever the output's strides. */
INLINE void put_indices(global long *indices, const struct params *p, const struct place *place,
                        lanes positions) {
    const struct params_axis *a = p->axis;
    const long plane = ((long)place->at[DIM_IMAGE] * p->planes) + place->at[DIM_PLANE];
    long pixel = plane;
    long plane_outputs = p->channels;
    long plane_inputs = p->channels;
    UNROLL
    for (int axis = DEPTH; axis <= WIDTH; axis++) {
        pixel = (pixel * a[axis].out) + place->at[DIM_Z + axis];
        plane_outputs *= a[axis].out;
        plane_inputs *= a[axis].in;
    }
    const bool across_planes = LANE_DIM == DIM_PLANE;
    if (!p->finish.indexes_planes) {
        const long corner = (plane * plane_inputs) + place->at[DIM_CHANNEL];
        const long lane_step = across_planes ? plane_inputs : 1;
        positions =
            (positions * p->channels) + corner + (CONVERT(long, lane_numbers()) * lane_step);
    }
    global long *to = indices + (pixel * p->channels) + place->at[DIM_CHANNEL];
    STORE_EACH(long, positions, to, across_planes ? plane_outputs : 1, place->owned);
}
#endif

/* Stores one vector of results, from lane number `lane` of the place on. Their positions count from
 * `origin`. */
INLINE void put(const struct buffers *buffers, const struct params *p, const struct place *place,
                int lane, lanes reduced, offset origin) {
    global TARGET *to = buffers->to + offset_in(&p->to, place) + lane;
    const offset step = offset_of(p->to.step[LANE_DIM]);
#if TO_PARTIALS
    store_partials(to, step, reduced, place->owned);
#elif HAS_INDICES
    store_codes(to, step, finish(p, keys_in(reduced), place, lane), place->owned);
    put_indices((global long *)buffers->indices, p, place, positions_in(reduced) + (long)origin);
#else
    store_codes(to, step, finish(p, reduced, place, lane), place->owned);
#endif
}

/* The yardstick: one output for each work-item, in the order of memory, with shapes given at run
 * time. The build defines ELEMENT, and IS_FLOAT, IS_MAX and IS_PLANAR as 0 or 1. Pairs are (x, y).
 */
#if IS_FLOAT
typedef float accumulator;
#else
typedef int accumulator;
#endif

static accumulator combine(accumulator so_far, accumulator value) {
#if !IS_MAX
    return so_far + value;
#elif IS_FLOAT
    return value > so_far || isnan(value) ? value : so_far;
#else
    return max(so_far, value);
#endif
}

static accumulator divide(accumulator sum, int divisor) {
#if IS_FLOAT
    return sum / divisor;
#else
    int magnitude = abs(sum);
    int quotient = magnitude / divisor;
    quotient += 2 * (magnitude % divisor) + (quotient & 1) > divisor; /* Ties go to even. */
    return sum < 0 ? -quotient : quotient;
#endif
}

kernel void plain(global const ELEMENT *restrict input, global ELEMENT *restrict output,
                  uint outputs, uint channels, int2 in, int2 out, int2 window, int2 stride,
                  int2 pad_before, int2 pad_after, int counts_pads) {
    uint id = get_global_id(0);
    if (id >= outputs)
        return;
    uint inner = IS_PLANAR ? 1 : channels;
    uint pixel = id / inner;
    uint row = pixel / out.x;
    int2 start = (int2)(pixel % out.x, row % out.y) * stride - pad_before;
    int2 begin = max(start, 0);
    int2 end = min(start + window, in);

    input += row / out.y * in.y * in.x * inner + id % inner;
    accumulator result = IS_MAX ? input[(begin.y * in.x + begin.x) * inner] : 0;
    for (int y = begin.y; y < end.y; y++)
        for (int x = begin.x; x < end.x; x++)
            result = combine(result, input[(y * in.x + x) * inner]);

    int2 taps = counts_pads ? min(start + window, in + pad_after) - start : end - begin;
    output[id] = IS_MAX ? result : divide(result, taps.x * taps.y);
}

/* f32 max and average on Helium. */
#include "kernels/mcu/lanes.h"
#include "kernels/mcu/layer.h"

#if NNPOOL_HAS_HELIUM_FLOAT

#define PLUS_INFINITY 0x7F800000
#define MINUS_INFINITY 0xFF800000U

/* Helium's float max drops NaNs and flushes subnormals, so floats are compared by their bits. */
struct extremes {
    int32x4_t highest;           /* The max if any tap is positive, and any positive NaN. */
    int32x4_t lowest;            /* The max if all are negative. */
    uint32x4_t highest_unsigned; /* Any negative NaN. */
};

ALWAYS_INLINE vector max_of(const struct strip *s, const char *row, int part) {
    struct extremes e = {vdupq_n_s32(INT32_MIN), vdupq_n_s32(0), vdupq_n_u32(0)};
    for (ptrdiff_t rows = s->rows; rows; rows--, row += s->row_step) {
        const char *tap = row;
        ptrdiff_t columns = s->columns;
        do {
            const int32x4_t bits = (int32x4_t)load(tap, part, NNPOOL_F32);
            e = (struct extremes){vmaxq_s32(e.highest, bits), vminq_s32(e.lowest, bits),
                                  vmaxq_u32(e.highest_unsigned, (uint32x4_t)bits)};
            tap += s->column_step;
        } while (--columns);
    }
    const int32x4_t max = vpselq_s32(e.highest, e.lowest, vcmpgeq_n_s32(e.highest, 0));
    const mve_pred16_t nan =
        vcmpgtq_n_s32(e.highest, PLUS_INFINITY) | vcmphiq_n_u32(e.highest_unsigned, MINUS_INFINITY);
    return (vector)vpselq_s32(vdupq_n_s32(-1), max, nan);
}

/* Each row is summed on its own, which keeps the chains short. */
ALWAYS_INLINE vector sum_of(const struct strip *s, const char *row, int part) {
    float32x4_t sum = vdupq_n_f32(0);
    for (ptrdiff_t rows = s->rows; rows; rows--, row += s->row_step) {
        float32x4_t partial = vdupq_n_f32(0);
        const char *tap = row;
        ptrdiff_t columns = s->columns;
        do {
            partial = vaddq_f32(partial, (float32x4_t)load(tap, part, NNPOOL_F32));
            tap += s->column_step;
        } while (--columns);
        sum = vaddq_f32(sum, partial);
    }
    return (vector)sum;
}

ALWAYS_INLINE void pool_vector(const struct strip *s, float reciprocal, ptrdiff_t at, int part,
                               int op) {
    const vector result =
        op == NNPOOL_MAX
            ? max_of(s, s->in + at, part)
            : (vector)vmulq_n_f32((float32x4_t)sum_of(s, s->in + at, part), reciprocal);
    store(s->out + at, result, part, NNPOOL_F32);
}

ALWAYS_INLINE void pool(const struct strip *strip, int op) {
    struct strip s = *strip;
    const ptrdiff_t taps = s.rows * s.columns;
    if (op == NNPOOL_MAX || taps <= LONGEST_FLOAT_CHAIN)
        join_rows(&s);
    const float reciprocal = 1 / (float)taps;
    const int part = (int)(s.bytes % (ptrdiff_t)sizeof(vector));
    for (; s.pixels; s.pixels--, s.in += s.in_step, s.out += s.out_step) {
        for (ptrdiff_t at = 0; at < s.bytes - part; at += (ptrdiff_t)sizeof(vector))
            pool_vector(&s, reciprocal, at, WHOLE, op);
        if (part)
            pool_vector(&s, reciprocal, s.bytes - part, part, op);
    }
}

void nnpool_mcu_max_f32(const struct strip *strip) { pool(strip, NNPOOL_MAX); }
void nnpool_mcu_average_f32(const struct strip *strip) { pool(strip, NNPOOL_AVG); }

/* Scalar comparisons let a NaN through, and see subnormals. */
void nnpool_mcu_clamp_f32(const struct strip *strip) {
    const float low = strip->layer->low.real;
    const float high = strip->layer->high.real;
    for (ptrdiff_t x = 0; x < strip->pixels; x++) {
        float *value = (float *)(strip->out + (x * strip->out_step));
        for (ptrdiff_t left = strip->bytes / (ptrdiff_t)sizeof *value; left; left--, value++) {
            const float raised = *value < low ? low : *value;
            *value = raised > high ? high : raised;
        }
    }
}

#endif

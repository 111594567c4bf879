/* f32 max and average on Helium. */
#include "base/float_modes.h"
#include "cpu/masked/lanes.h"
#include "cpu/masked/layer.h"
#include "problem/float_chain.h"

#if NNPOOL_HAS_HELIUM_FLOAT

#define PLUS_INFINITY 0x7F800000
#define MINUS_INFINITY 0xFF800000U

/* Helium's float max drops NaNs and flushes subnormals, so floats are compared by their bits. */
struct extremes {
    /* The max if any tap is positive. It also catches a positive NaN. */
    int32x4_t highest;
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

/* Helium always flushes subnormals, and then raises one of these flags: FPSCR.IDC and UFC. */
enum { FLUSH_FLAGS = 0x88 };

static void set_flush_flags(uint32_t flags) {
    write_float_control((read_float_control() & ~(uint32_t)FLUSH_FLAGS) | flags);
}

/* The same sums in the scalar unit, which keeps subnormals. A NaN stays as the vector unit made it,
 * so that a channel's bits do not depend on its neighbours. */
__attribute__((cold)) static vector gradual_average(struct strip s, vector flushed, ptrdiff_t at,
                                                    int part) {
    float32x4_t average = (float32x4_t)flushed;
    for (int lane = 0; lane < (part ? part / (int)sizeof(float) : 4); lane++) {
        float sum = 0;
        for (ptrdiff_t y = 0; y < s.rows; y++) {
            float partial = 0;
            for (ptrdiff_t x = 0; x < s.columns; x++)
                partial +=
                    ((const float *)(s.in + at + (y * s.row_step) + (x * s.column_step)))[lane];
            sum += partial;
        }
        if (!__builtin_isnan(sum))
            average[lane] = sum * (1 / (float)(s.rows * s.columns));
    }
    __asm__ volatile("" : "+w"(average));
    set_flush_flags(0);
    return (vector)average;
}

/* The flags are read before each store, because in place the store may overwrite the taps that a
 * second try needs. */
ALWAYS_INLINE vector average_of(const struct strip *s, float reciprocal, ptrdiff_t at, int part) {
    vector average = (vector)vmulq_n_f32((float32x4_t)sum_of(s, s->in + at, part), reciprocal);
    __asm__ volatile("" : "+w"(average)); /* Orders the arithmetic before the read. */
    return read_float_control() & FLUSH_FLAGS ? gradual_average(*s, average, at, part) : average;
}

ALWAYS_INLINE void pool_vector(const struct strip *s, float reciprocal, ptrdiff_t at, int part,
                               int op) {
    const vector result =
        op == NNPOOL_MAX ? max_of(s, s->in + at, part) : average_of(s, reciprocal, at, part);
    store(s->out + at, result, part, NNPOOL_F32);
}

ALWAYS_INLINE void pool_floats(const struct strip *strip, int op) {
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

void nnpool_mcu_max_f32(const struct strip *strip) { pool_floats(strip, NNPOOL_MAX); }

void nnpool_mcu_average_f32(const struct strip *strip) {
    const uint32_t callers = read_float_control() & FLUSH_FLAGS;
    set_flush_flags(0);
    pool_floats(strip, NNPOOL_AVG);
    set_flush_flags(callers);
}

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

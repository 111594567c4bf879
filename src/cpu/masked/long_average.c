/* s8 and s16 averages of more taps than a reciprocal divides exactly. Vector sums of a few taps at
 * a time go into wider totals, so no window overflows, and each channel is then divided by itself.
 */
#include "base/element.h"
#include "cpu/masked/lanes.h"
#include "cpu/masked/layer.h"

enum {
    TAPS_PER_SPILL = 256,   /* What a 16-bit lane holds of s8. */
    TAPS_PER_TOTAL = 65536, /* What 32 bits hold of s16. */
};

/* For a quotient below 2^16. The compiler's 64-bit division would cost 700 bytes of flash. */
static uint32_t short_quotient(uint64_t dividend, uint32_t divisor) {
    if (dividend <= UINT32_MAX)
        return (uint32_t)dividend / divisor; // NOLINT(clang-analyzer-core.*): no strip is empty
    uint32_t quotient = 0;
    for (uint32_t bit = 1U << 15; bit; bit >>= 1)
        if ((uint64_t)(quotient | bit) * divisor <= dividend)
            quotient |= bit;
    return quotient;
}

static int32_t rounded_average(int64_t sum, uint32_t taps, const struct layer *layer) {
    const uint64_t raised = (uint64_t)(sum < 0 ? -sum : sum) + (taps / 2);
    uint32_t away = short_quotient(raised, taps);
    if (layer->reduction == REDUCE_EVEN && taps % 2 == 0 && away * taps == (uint32_t)raised)
        away -= (away ^ (uint32_t)layer->zero_point) & 1;
    return sum < 0 ? -(int32_t)away : (int32_t)away;
}

ALWAYS_INLINE void add_row(int32_t *totals, const char *tap, ptrdiff_t taps, ptrdiff_t step,
                           int part, int dtype) {
    for (; taps > 0; taps -= TAPS_PER_SPILL) {
        struct sums sums = no_sums();
        for (ptrdiff_t left = lesser(taps, TAPS_PER_SPILL); left; left--, tap += step)
            sums = add_tap(sums, tap, part, dtype);
        add_lanes(totals, sums, dtype);
    }
}

ALWAYS_INLINE void add_window(int32_t *totals, const struct strip *strip, const char *in, int part,
                              int dtype) {
    struct strip s = *strip;
    join_rows(&s);
    for (; s.rows; s.rows--, in += s.row_step)
        add_row(totals, in, s.columns, s.column_step, part, dtype);
}

ALWAYS_INLINE int64_t channel_sum(const struct strip *s, const char *in, int dtype) {
    int64_t sum = 0;
    for (ptrdiff_t y = 0; y < s->rows; y++)
        for (ptrdiff_t x = 0; x < s->columns; x++)
            sum += load_code(in + (y * s->row_step) + (x * s->column_step), dtype);
    return sum;
}

ALWAYS_INLINE void average_vector(const struct strip *s, const char *in, char *out, int bytes,
                                  int dtype) {
    const uint32_t taps = (uint32_t)(s->rows * s->columns);
    const bool by_lanes = !NNPOOL_SIZE_FIRST && taps <= TAPS_PER_TOTAL;
    const int size = dtype_bytes(dtype);
    int32_t totals[MOST_LANES];
    for (int i = 0; i < vector_bytes(dtype) / size; i++)
        totals[i] = 0;
    if (by_lanes && bytes == vector_bytes(dtype))
        add_window(totals, s, in, WHOLE, dtype);
    else if (by_lanes && bytes > 0)
        add_window(totals, s, in, bytes, dtype);
    for (int at = 0; at < bytes; at += size) {
        const int64_t sum =
            by_lanes ? totals[lane_of(at / size, dtype)] : channel_sum(s, in + at, dtype);
        store_code(out + at, rounded_average(sum, taps, s->layer), dtype);
    }
}

ALWAYS_INLINE void long_average(const struct strip *s, int dtype) {
    for (ptrdiff_t x = 0; x < s->pixels; x++)
        for (ptrdiff_t at = 0; at < s->bytes; at += vector_bytes(dtype))
            average_vector(s, s->in + (x * s->in_step) + at, s->out + (x * s->out_step) + at,
                           (int)lesser(s->bytes - at, vector_bytes(dtype)), dtype);
}

void nnpool_mcu_long_average_s8(const struct strip *strip) { long_average(strip, NNPOOL_S8); }

void nnpool_mcu_long_average_s16(const struct strip *strip) { long_average(strip, NNPOOL_S16); }

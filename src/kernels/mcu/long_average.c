/* Vector sums of a few taps at a time go into 64-bit totals, so no window overflows. */
#include "kernels/mcu/long_average.h"

#include "kernels/element.h"
#include "kernels/mcu/lanes.h"

enum { TAPS_PER_SPILL = 256 }; /* What a 16-bit lane holds of s8. */

/* For a quotient below 2^16. The compiler's 64-bit division would cost 700 bytes of flash. */
static uint32_t short_quotient(uint64_t dividend, uint32_t divisor) {
    if (dividend <= UINT32_MAX)
        return (uint32_t)dividend / divisor;
    uint32_t quotient = 0;
    for (uint32_t bit = 1U << 15; bit; bit >>= 1)
        if ((uint64_t)(quotient | bit) * divisor <= dividend)
            quotient |= bit;
    return quotient;
}

static int32_t rounded_average(int64_t sum, uint32_t taps, bool to_even, int32_t zero_point) {
    const uint64_t raised = (uint64_t)(sum < 0 ? -sum : sum) + (taps / 2);
    uint32_t away = short_quotient(raised, taps);
    if (to_even && taps % 2 == 0 && away * taps == (uint32_t)raised)
        away -= (away ^ (uint32_t)zero_point) & 1;
    return sum < 0 ? -(int32_t)away : (int32_t)away;
}

ALWAYS_INLINE void add_window(int64_t *totals, const struct strip *s, const char *in, int part,
                              int dtype) {
    const ptrdiff_t step = s->column_step;
    ptrdiff_t y = 0, x = 0;
    while (y < s->rows) {
        struct sums sums = no_sums();
        for (ptrdiff_t room = TAPS_PER_SPILL; room && y < s->rows;) {
            const char *tap = in + (y * s->row_step) + (x * step);
            const ptrdiff_t taps = lesser(room, s->columns - x);
            for (ptrdiff_t left = taps; left; left--, tap += step)
                sums = add_tap(sums, tap, part, dtype);
            room -= taps;
            x += taps;
            if (x == s->columns)
                x = 0, y++;
        }
        int32_t lanes[MOST_LANES];
        spill(lanes, sums, dtype);
        for (int i = 0; i < vector_bytes(dtype) / dtype_bytes(dtype); i++)
            totals[i] += lanes[i];
    }
}

ALWAYS_INLINE void long_average(const struct strip *strip, bool to_even, int dtype) {
    struct strip s = *strip;
    join_rows(&s);
    const uint32_t taps = (uint32_t)(s.rows * s.columns);
    const int size = dtype_bytes(dtype);
    for (; s.pixels; s.pixels--, s.in += s.in_step, s.out += s.out_step)
        for (ptrdiff_t at = 0; at < s.bytes; at += vector_bytes(dtype)) {
            const int bytes = (int)lesser(s.bytes - at, vector_bytes(dtype));
            int64_t totals[MOST_LANES] = {0};
            if (bytes == vector_bytes(dtype))
                add_window(totals, &s, s.in + at, WHOLE, dtype);
            else if (bytes > 0)
                add_window(totals, &s, s.in + at, bytes, dtype);
            for (ptrdiff_t i = 0; i < bytes / size; i++)
                store_code(s.out + at + (i * size),
                           rounded_average(totals[i], taps, to_even, s.layer->zero_point), dtype);
        }
}

void nnpool_mcu_long_average_s8(const struct strip *strip, bool to_even) {
    long_average(strip, to_even, NNPOOL_S8);
}

void nnpool_mcu_long_average_s16(const struct strip *strip, bool to_even) {
    long_average(strip, to_even, NNPOOL_S16);
}

/* s8 and s16 averages that a reciprocal cannot finish: those of many taps, and those that
 * requantise. Vector sums of a few taps at a time go into wider totals, so no window overflows, and
 * each channel is then finished by itself. */
#include "cpu/masked/sweep.h"

struct summing_sweep {
    struct sweep sweep;
    const struct sum_finish *finish;
};

/* How many taps can be summed in lanes twice as wide as a tap, and how many in 32 bits. */
ALWAYS_INLINE ptrdiff_t taps_per_spill(int dtype) { return dtype == NNPOOL_S8 ? 256 : 65536; }
ALWAYS_INLINE ptrdiff_t taps_per_total(int dtype) { return dtype == NNPOOL_S8 ? 1 << 24 : 65536; }

ALWAYS_INLINE void add_window(int32_t *totals, const struct sweep *s, const char *row, int kind) {
    const int dtype = dtype_of_kind(kind);
    struct taken t;
    set_lanes(&t, s, kind);
    for (ptrdiff_t rows = s->rows; rows; rows--, row += s->row_step)
        for (ptrdiff_t x = 0; x < s->columns; x += taps_per_spill(dtype)) {
            t.sums = no_sums();
            take_row(&t, row + (x * s->column_step), lesser(s->columns - x, taps_per_spill(dtype)),
                     s->column_step, kind);
            add_lanes(totals, t.sums, t.part, dtype);
        }
}

ALWAYS_INLINE int64_t channel_sum(const struct sweep *s, const char *row, int dtype) {
    int64_t sum = 0;
    for (ptrdiff_t rows = s->rows; rows; rows--, row += s->row_step) {
        const char *tap = row;
        for (ptrdiff_t columns = s->columns; columns; columns--, tap += s->column_step)
            sum += dtype == NNPOOL_S8 ? *(const int8_t *)tap : *(const int16_t *)tap;
    }
    return sum;
}

ALWAYS_INLINE void set_totals(int32_t *totals, const struct sweep *s, const char *in, int kind) {
    clear_totals(totals);
    if (!HAS_PARTS || (s->part == WHOLE && !has_only_parts(kind)))
        add_window(totals, s, in, kind);
    else
        add_window(totals, s, in, kind | KIND_PARTS);
}

/* These call nothing, so they need not save registers for the finish. */
static NEVER_INLINE void set_totals_s8(int32_t *totals, const struct sweep *s, const char *in) {
    set_totals(totals, s, in, KIND_SUMS);
}

static NEVER_INLINE void set_totals_s16(int32_t *totals, const struct sweep *s, const char *in) {
    set_totals(totals, s, in, KIND_SUMS | KIND_S16);
}

ALWAYS_INLINE void finish_channel(char *out, int channel, const struct sweep *s, int64_t sum,
                                  int dtype) {
    const struct sum_finish *finish = ((const struct summing_sweep *)s)->finish;
    const int32_t code = finish->code_of(finish, sum);
    if (dtype == NNPOOL_S8)
        ((int8_t *)out)[channel] = (int8_t)code;
    else
        ((int16_t *)out)[channel] = (int16_t)code;
}

ALWAYS_INLINE int channels_in(const struct sweep *s, int dtype) {
    return (int)((unsigned)(HAS_PARTS && s->part ? s->part : vector_bytes(dtype)) /
                 (unsigned)dtype_bytes(dtype));
}

ALWAYS_INLINE void sum_line(const struct sweep *s, const char *in, char *out, int dtype) {
    for (ptrdiff_t left = s->vectors; left; left--, in += s->in_step, out += s->out_step) {
        int32_t totals[MOST_LANES];
        (dtype == NNPOOL_S8 ? set_totals_s8 : set_totals_s16)(totals, s, in);
        for (int i = channels_in(s, dtype) - 1; i >= 0; i--)
            finish_channel(out, i, s, totals[lane_of(i, dtype)], dtype);
    }
}

ALWAYS_INLINE void sum_huge_line(const struct sweep *s, const char *in, char *out, int dtype) {
    for (ptrdiff_t left = s->vectors; left; left--, in += s->in_step, out += s->out_step)
        for (int i = 0; i < channels_in(s, dtype); i++)
            finish_channel(out, i, s,
                           channel_sum(s, in + ((ptrdiff_t)i * dtype_bytes(dtype)), dtype), dtype);
}

static void sweep_sums_s8(const struct sweep *sweep, const char *in, char *out) {
    sum_line(sweep, in, out, NNPOOL_S8);
}

static void sweep_sums_s16(const struct sweep *sweep, const char *in, char *out) {
    sum_line(sweep, in, out, NNPOOL_S16);
}

static void sweep_huge_s8(const struct sweep *sweep, const char *in, char *out) {
    sum_huge_line(sweep, in, out, NNPOOL_S8);
}

static void sweep_huge_s16(const struct sweep *sweep, const char *in, char *out) {
    sum_huge_line(sweep, in, out, NNPOOL_S16);
}

ALWAYS_INLINE void sum_strip(const struct strip *strip, const struct sum_finish *finish,
                             int dtype) {
    struct summing_sweep s;
    s.finish = finish;
    const bool is_huge = strip->rows * strip->columns > taps_per_total(dtype);
    if (dtype == NNPOOL_S8)
        nnpool_mcu_sweep(strip, &s.sweep, is_huge ? sweep_huge_s8 : sweep_sums_s8, KIND_SUMS);
    else
        nnpool_mcu_sweep(strip, &s.sweep, is_huge ? sweep_huge_s16 : sweep_sums_s16,
                         KIND_SUMS | KIND_S16);
}

void nnpool_mcu_sum_s8(const struct strip *strip, const struct sum_finish *finish) {
    sum_strip(strip, finish, NNPOOL_S8);
}

void nnpool_mcu_sum_s16(const struct strip *strip, const struct sum_finish *finish) {
    sum_strip(strip, finish, NNPOOL_S16);
}

struct division {
    struct sum_finish finish;
    uint32_t taps;
    const struct layer *layer;
};

/* For a quotient below 2^16. The compiler's 64-bit division would cost 700 bytes of flash. */
ALWAYS_INLINE uint32_t short_quotient(uint64_t dividend, uint32_t divisor) {
    if (dividend <= UINT32_MAX)
        return (uint32_t)dividend / divisor; // NOLINT(clang-analyzer-core.*): no strip is empty
    uint32_t rest = (uint32_t)(dividend >> 16);
    uint32_t bits = (uint32_t)dividend << 16; /* The quotient enters as the dividend leaves. */
    for (int i = 0; i < 16; i++) {
        rest = rest << 1 | bits >> 31;
        bits <<= 1;
        if (rest >= divisor) {
            rest -= divisor;
            bits++;
        }
    }
    return bits;
}

static int32_t rounded_average(const struct sum_finish *finish, int64_t sum) {
    const struct division *d = (const struct division *)finish;
    const uint32_t taps = d->taps;
    const uint64_t raised = (uint64_t)(sum < 0 ? -sum : sum) + (taps / 2);
    uint32_t away = short_quotient(raised, taps);
    if (d->layer->reduction == REDUCE_EVEN && taps % 2 == 0 && away * taps == (uint32_t)raised)
        away -= (away ^ (uint32_t)d->layer->zero_point) & 1;
    return sum < 0 ? -(int32_t)away : (int32_t)away;
}

ALWAYS_INLINE void long_average(const struct strip *s, int dtype) {
    const struct division d = {{rounded_average}, (uint32_t)(s->rows * s->columns), s->layer};
    sum_strip(s, &d.finish, dtype);
}

void nnpool_mcu_long_average_s8(const struct strip *strip) { long_average(strip, NNPOOL_S8); }

void nnpool_mcu_long_average_s16(const struct strip *strip) { long_average(strip, NNPOOL_S16); }

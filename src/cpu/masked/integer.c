/* s8 and s16 max and average. A vector of channels stays in registers from a window's first tap
 * to its one store, so nothing needs a workspace. */
#include "cpu/masked/lanes.h"
#include "cpu/masked/layer.h"

/* What a loop is compiled for. */
struct kind {
    enum reduction reduction;
    int dtype;
    int side;       /* Of a square window that is unrolled, or 0 for any window. */
    bool long_rows; /* Whether to take four taps a turn. */
};

/* An average of n taps that is not a tie lies at least 1/2n from one. A reciprocal that is off by
 * at most 2^-bits moves it by less while n * n * 2^(bits of the type) < 2^bits. Ties it does move:
 * away from zero if it is too large, and towards zero if it is too small. */
struct divider {
    int bits;
    int32_t above, below;
    int32_t zero_point;
};

ALWAYS_INLINE struct divider divider_for(ptrdiff_t taps, int32_t zero_point, int dtype) {
    const int bits = reciprocal_bits(taps, dtype);
    const uint32_t one = 1U << bits;
    const uint32_t above = taps == 1 ? one - 1 : (one / (uint32_t)taps) + 1;
    return (struct divider){bits, (int32_t)above, (int32_t)((one - 1) / (uint32_t)taps),
                            zero_point};
}

struct total {
    vector max;
    struct sums sums;
};

ALWAYS_INLINE void reduce_tap(struct total *total, const char *tap, bool first, int part,
                              struct kind k) {
    if (k.reduction != REDUCE_MAX)
        total->sums = add_tap(total->sums, tap, part, k.dtype);
    else if (first)
        total->max = load(tap, part, k.dtype);
    else
        total->max = larger(total->max, load(tap, part, k.dtype), k.dtype);
}

ALWAYS_INLINE void reduce_square(struct total *total, const struct strip *s, const char *row,
                                 int part, struct kind k) {
    UNROLL
    for (int y = 0; y < k.side; y++, row += s->row_step) {
        row = opaque(row);
        UNROLL
        for (int x = 0; x < k.side; x++)
            reduce_tap(total, row + (x * s->column_step), x + y == 0, part, k);
    }
}

ALWAYS_INLINE void reduce_window(struct total *total, const struct strip *s, const char *row,
                                 int part, struct kind k) {
    ptrdiff_t rows = s->rows;
    do {
        const char *tap = row;
        ptrdiff_t columns = s->columns;
        for (; k.long_rows && !part && columns > 4; columns -= 4) {
            UNROLL
            for (int x = 0; x < 4; x++, tap += s->column_step)
                reduce_tap(total, tap, false, part, k);
            tap = opaque(tap);
        }
        do {
            reduce_tap(total, tap, false, part, k);
            tap += s->column_step;
        } while (--columns);
        row += s->row_step;
    } while (--rows);
}

ALWAYS_INLINE void pool_vector(const struct strip *s, const struct divider *d, const char *in,
                               char *out, int part, struct kind k) {
    struct total total = {splat(lowest_code(k.dtype), k.dtype), no_sums()};
    if (k.side)
        reduce_square(&total, s, in, part, k);
    else
        reduce_window(&total, s, in, part, k);
    if (k.reduction == REDUCE_MAX) {
        store(out, total.max, part, k.dtype);
        return;
    }
    quotients q = scale(total.sums, d->above, d->bits, k.dtype);
    if (k.reduction == REDUCE_EVEN)
        q = even_of(q, scale(total.sums, d->below, d->bits, k.dtype), d->zero_point, k.dtype);
    store_quotients(out, q, part, k.dtype);
}

ALWAYS_INLINE void pool_strip(const struct strip *strip, struct kind k) {
    struct strip s = *strip;
    if (!k.side)
        join_rows(&s);
    const ptrdiff_t taps = k.side ? (ptrdiff_t)k.side * k.side : s.rows * s.columns;
    const struct divider d = divider_for(taps, s.layer->zero_point, k.dtype);
    const int size = vector_bytes(k.dtype);
    const int part = (int)(s.bytes & (size - 1));
    const ptrdiff_t whole = s.bytes - part;
    do {
        const char *in = s.in;
        char *out = s.out;
        for (const char *end = out + whole; out != end; in += size, out += size)
            pool_vector(&s, &d, in, out, WHOLE, k);
        if (part && size > dtype_bytes(k.dtype))
            pool_vector(&s, &d, in, out, part, k);
        s.in += s.in_step;
        s.out += s.out_step;
    } while (--s.pixels);
}

ALWAYS_INLINE void pool(const struct strip *s, enum reduction reduction, int dtype) {
    const bool unrolls = !NNPOOL_SIZE_FIRST;
    if (unrolls && s->rows == 2 && s->columns == 2)
        pool_strip(s, (struct kind){reduction, dtype, .side = 2});
    else if (unrolls && s->rows == 3 && s->columns == 3)
        pool_strip(s, (struct kind){reduction, dtype, .side = 3});
    else if (unrolls && s->columns > 4)
        pool_strip(s, (struct kind){reduction, dtype, .long_rows = true});
    else
        pool_strip(s, (struct kind){reduction, dtype, .side = 0});
}

ALWAYS_INLINE void clamp_vector(char *at, vector low, vector high, int part, int dtype) {
    store(at, smaller(larger(load(at, part, dtype), low, dtype), high, dtype), part, dtype);
}

ALWAYS_INLINE void clamp(const struct strip *strip, int dtype) {
    struct strip s = *strip;
    if (s.out_step == s.bytes) {
        s.bytes *= s.pixels;
        s.pixels = 1;
    }
    const vector low = splat(s.layer->low.code, dtype);
    const vector high = splat(s.layer->high.code, dtype);
    const int size = vector_bytes(dtype);
    const int part = (int)(s.bytes & (size - 1));
    for (; s.pixels; s.pixels--, s.out += s.out_step) {
        char *at = s.out;
        for (const char *end = at + (s.bytes - part); at != end; at += size)
            clamp_vector(at, low, high, WHOLE, dtype);
        if (part)
            clamp_vector(at, low, high, part, dtype);
    }
}

void nnpool_mcu_max_s8(const struct strip *strip) { pool(strip, REDUCE_MAX, NNPOOL_S8); }
void nnpool_mcu_away_s8(const struct strip *strip) { pool(strip, REDUCE_AWAY, NNPOOL_S8); }
void nnpool_mcu_even_s8(const struct strip *strip) { pool(strip, REDUCE_EVEN, NNPOOL_S8); }
void nnpool_mcu_clamp_s8(const struct strip *strip) { clamp(strip, NNPOOL_S8); }
void nnpool_mcu_max_s16(const struct strip *strip) { pool(strip, REDUCE_MAX, NNPOOL_S16); }
void nnpool_mcu_away_s16(const struct strip *strip) { pool(strip, REDUCE_AWAY, NNPOOL_S16); }
void nnpool_mcu_even_s16(const struct strip *strip) { pool(strip, REDUCE_EVEN, NNPOOL_S16); }
void nnpool_mcu_clamp_s16(const struct strip *strip) { clamp(strip, NNPOOL_S16); }

/* s8 and s16 max and average. A vector stays in registers from a window's first tap to its one
 * store, so nothing needs a workspace. */
#include "cpu/masked/sweep.h"

/* An average of n taps that is not a tie lies at least 1/2n from any tie. A reciprocal that is off
 * by at most 2^-bits moves the average by less than that, as long as n * n * 2^(bits of the type)
 * <= 2^bits. Only ties are affected: they move away from zero if the reciprocal is too large, and
 * towards zero if it is too small. */
struct divider {
    int bits;
    int32_t above, below;
    int32_t zero_point;
};

struct dividing_sweep {
    struct sweep sweep;
    struct divider divider;
};

ALWAYS_INLINE void set_divider(struct divider *d, const struct strip *s, int kind) {
    const uint32_t taps = (uint32_t)(s->rows * s->columns);
    d->bits = reciprocal_bits((ptrdiff_t)taps, dtype_of_kind(kind));
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no strip is empty
    const uint32_t below = (UINT32_MAX >> (32 - d->bits)) / taps;
    /* `below` is the largest reciprocal under the true one, and `above` the least over it. For one
     * tap `above` would not fit, so `below` serves: dividing by 1 has no ties. */
    const bool divides_evenly = !(taps & (taps - 1));
    d->above = (int32_t)(taps == 1 ? below : below + 1 + divides_evenly);
    if (kind & KIND_TO_EVEN) {
        d->below = (int32_t)below;
        d->zero_point = s->layer->zero_point;
    }
}

/* For the rows or columns of a loop that is not unrolled. */
enum { ANY_TAPS = 0 };

ALWAYS_INLINE void take_window(struct taken *t, const struct sweep *s, const char *row, int rows,
                               int columns, int kind) {
    if (columns != ANY_TAPS) {
        UNROLL
        for (int y = 0; y < rows; y++, row += s->row_step) {
            if (y || !IS_QUAD) /* With IS_QUAD, opaque() would only copy the first row's pointer. */
                row = opaque(row);
            UNROLL
            for (int x = 0; x < columns; x++)
                take_tap(t, row + (x ? x * s->column_step : t->origin), x + y == 0, kind);
        }
        return;
    }
    ptrdiff_t left = rows == ANY_TAPS ? s->rows : rows;
    do {
        take_row(t, row, s->columns, s->column_step, kind);
        row += s->row_step;
    } while (--left);
}

ALWAYS_INLINE void store_average(char *out, const struct taken *t, const struct divider *d,
                                 int kind) {
    const int dtype = dtype_of_kind(kind);
    const int part = kind & KIND_PARTS ? t->part : WHOLE;
    quotients q = scale(t->sums, d->above, d->bits, part, dtype);
    if (kind & KIND_TO_EVEN)
        q = even_of(q, scale(t->sums, d->below, d->bits, part, dtype), d->zero_point, dtype);
#if HAS_MASKS
    if (kind & KIND_OVERLAPS) {
        store_overlapping(out, q, t->part, dtype);
        return;
    }
    if (kind & KIND_GATHERS) {
        store(out, narrow_gathered(q, dtype), t->part, dtype);
        return;
    }
#endif
    store_quotients(out, q, part, dtype);
}

ALWAYS_INLINE void pool_line(const struct sweep *sweep, const char *in, char *out, int rows,
                             int columns, int kind) {
    /* Local copies, so that the compiler knows that no store to the output changes them. */
    const struct sweep s = *sweep;
    struct divider divider = {0};
    if (kind & KIND_SUMS)
        divider = ((const struct dividing_sweep *)sweep)->divider;
    const int dtype = dtype_of_kind(kind);
    /* An unrolled window's taps are known, and so is the quickest way to divide by them. */
    if (columns != ANY_TAPS)
        divider.bits = reciprocal_bits((ptrdiff_t)rows * columns, dtype);
    struct taken t;
    set_lanes(&t, sweep, kind);
#if IS_QUAD
    /* A RISC-V branch compares two registers, so an end pointer is cheaper than a counter. */
    const uintptr_t end = (uintptr_t)out + ((uintptr_t)s.vectors * (uintptr_t)s.out_step);
#else
    ptrdiff_t left = s.vectors;
#endif
    do {
        t.max = splat(lowest_code(dtype), dtype);
        t.sums = no_sums();
        take_window(&t, &s, in, rows, columns, kind);
        if (kind & KIND_SUMS)
            store_average(out, &t, &divider, kind);
        else
            store(out, t.max, t.part, dtype);
        in += s.in_step;
        out += s.out_step;
#if IS_QUAD
    } while ((uintptr_t)out != end);
#else
    } while (--left);
#endif
}

/* Flash goes to the commonest windows. On Helium a loop is larger, and does more in a turn. */
ALWAYS_INLINE bool has_own_loop(int rows, int columns, int kind) {
    if (!unrolls_taps() || kind & KIND_OVERLAPS)
        return false;
    if (kind & KIND_GATHERS)
        return rows == 2 && kind & KIND_SUMS && !(kind & KIND_S16);
    if (!HAS_MASKS || columns == 2)
        return true;
    if (kind & KIND_SUMS)
        return rows == 3 && !(kind & (KIND_PARTS | KIND_S16));
    return rows == 3 || !(kind & KIND_PARTS);
}

ALWAYS_INLINE void pool_by_window(const struct sweep *s, const char *in, char *out, int kind) {
    if (has_own_loop(1, 2, kind) && s->rows == 1 && s->columns == 2)
        pool_line(s, in, out, 1, 2, kind);
    else if (has_own_loop(1, ANY_TAPS, kind) && s->rows == 1)
        pool_line(s, in, out, 1, ANY_TAPS, kind);
    else if (has_own_loop(2, 2, kind) && s->rows == 2 && s->columns == 2)
        pool_line(s, in, out, 2, 2, kind);
    else if (has_own_loop(3, 3, kind) && s->rows == 3 && s->columns == 3)
        pool_line(s, in, out, 3, 3, kind);
    else
        pool_line(s, in, out, ANY_TAPS, ANY_TAPS, kind);
}

ALWAYS_INLINE void pool_sweep(const struct sweep *s, const char *in, char *out, int kind) {
    const bool has_all = HAS_MASKS && !NNPOOL_SIZE_FIRST;
    if (!HAS_PARTS || (s->part == WHOLE && !has_only_parts(kind)))
        pool_by_window(s, in, out, kind);
    else if (has_all && s->gathers)
        pool_by_window(s, in, out, kind | KIND_GATHERS);
    else if (has_all && kind & KIND_SUMS && s->part > largest_part(true, dtype_of_kind(kind)))
        pool_by_window(s, in, out, kind | KIND_OVERLAPS);
    else
        pool_by_window(s, in, out, kind | KIND_PARTS);
}

ALWAYS_INLINE void pool_strip(const struct strip *strip, sweep_function *loop, int kind) {
    struct dividing_sweep s;
    if (kind & KIND_SUMS)
        set_divider(&s.divider, strip, kind);
    nnpool_mcu_sweep(strip, &s.sweep, loop, kind | KIND_GATHERS | KIND_OVERLAPS);
}

#define DEFINE_LOOP(name, kind)                                                                    \
    static void sweep_##name(const struct sweep *sweep, const char *in, char *out) {               \
        pool_sweep(sweep, in, out, kind);                                                          \
    }                                                                                              \
    void nnpool_mcu_##name(const struct strip *strip) { pool_strip(strip, sweep_##name, kind); }

DEFINE_LOOP(max_s8, 0)
DEFINE_LOOP(away_s8, KIND_SUMS)
DEFINE_LOOP(even_s8, KIND_SUMS | KIND_TO_EVEN)
DEFINE_LOOP(max_s16, KIND_S16)
DEFINE_LOOP(away_s16, KIND_S16 | KIND_SUMS)
DEFINE_LOOP(even_s16, KIND_S16 | KIND_SUMS | KIND_TO_EVEN)

ALWAYS_INLINE void clamp_vector(char *at, vector low, vector high, int part, int dtype) {
    store(at, smaller(larger(load(at, part, dtype), low, dtype), high, dtype), part, dtype);
}

ALWAYS_INLINE void clamp_strip(const struct strip *s, int dtype) {
    const bool is_dense = s->out_step == s->bytes;
    const ptrdiff_t bytes = is_dense ? s->bytes * s->pixels : s->bytes;
    const vector low = splat(s->layer->low.code, dtype);
    const vector high = splat(s->layer->high.code, dtype);
    const int size = vector_bytes(dtype);
    char *pixel = s->out;
    for (ptrdiff_t pixels = is_dense ? 1 : s->pixels; pixels; pixels--, pixel += s->out_step) {
        char *at = pixel;
        for (ptrdiff_t left = vectors_in(bytes, dtype); left; left--, at += size)
            clamp_vector(at, low, high, WHOLE, dtype);
        for (int left = (int)(bytes & (size - 1)); left > 0;) {
            const int part = HAS_MASKS ? left : dtype_bytes(dtype);
            clamp_vector(at, low, high, part, dtype);
            at += part;
            left -= part;
        }
    }
}

void nnpool_mcu_clamp_s8(const struct strip *strip) { clamp_strip(strip, NNPOOL_S8); }
void nnpool_mcu_clamp_s16(const struct strip *strip) { clamp_strip(strip, NNPOOL_S16); }

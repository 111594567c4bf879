/* Cuts a strip into sweeps that are as long, and vectors that are as full, as they can be. */
#include "cpu/masked/sweep.h"

/* A column, or rows that follow each other in memory as in global pooling, are one row. */
ALWAYS_INLINE void set_window(struct sweep *sweep, const struct strip *s) {
    const bool is_column = s->columns == 1;
    const bool is_row = is_column || s->columns * s->column_step == s->row_step;
    sweep->rows = is_row ? 1 : s->rows;
    sweep->row_step = s->row_step;
    sweep->columns = is_row ? s->columns * s->rows : s->columns;
    sweep->column_step = is_column ? s->row_step : s->column_step;
}

ALWAYS_INLINE void set_line(struct sweep *sweep, ptrdiff_t vectors, ptrdiff_t in_step,
                            ptrdiff_t out_step) {
    sweep->vectors = vectors;
    sweep->in_step = in_step;
    sweep->out_step = out_step;
}

/* A gather is slower than a load, so it must replace several loads. Its offsets have 8 bits, which
 * limits its reach. */
enum { FEWEST_GATHERED = 4, GATHER_REACH = 256 };

ALWAYS_INLINE bool is_worth_gathering(const struct strip *s, int size) {
    return s->pixels >= 2 * FEWEST_GATHERED && s->bytes * FEWEST_GATHERED <= size &&
           s->out_step == s->bytes && s->bytes && s->in_step > s->bytes &&
           s->in_step <= GATHER_REACH / FEWEST_GATHERED;
}

ALWAYS_INLINE void sweep_gathered(const struct strip *s, struct sweep *sweep, sweep_function *loop,
                                  int size) {
    const ptrdiff_t each = lesser(size / s->bytes, GATHER_REACH / s->in_step);
    sweep->gathers = s;
    for (ptrdiff_t x = 0; x < s->pixels;) {
        const ptrdiff_t pixels = lesser(each, s->pixels - x);
        const ptrdiff_t vectors = (s->pixels - x) / pixels;
        sweep->part = (int)(pixels * s->bytes);
        set_line(sweep, vectors, pixels * s->in_step, sweep->part);
        loop(sweep, s->in + (x * s->in_step), s->out + (x * s->bytes));
        x += vectors * pixels;
    }
}

void nnpool_mcu_sweep(const struct strip *strip, struct sweep *sweep, sweep_function *loop,
                      int kind) {
    const int size = vector_bytes(dtype_of_kind(kind));
    set_window(sweep, strip);
    if (HAS_MASKS && !NNPOOL_SIZE_FIRST && kind & KIND_GATHERS && is_worth_gathering(strip, size)) {
        sweep_gathered(strip, sweep, loop, size);
        return;
    }
    ptrdiff_t pixels = strip->pixels;
    ptrdiff_t bytes = strip->bytes;
    /* At a stride of 1, a row is one wide pixel. */
    if (!NNPOOL_SIZE_FIRST && strip->in_step == bytes && strip->out_step == bytes) {
        bytes *= pixels;
        pixels = 1;
    }
    sweep->gathers = NULL;
    sweep->part = WHOLE;
    ptrdiff_t at = 0;
    const ptrdiff_t vectors = vectors_in(bytes, dtype_of_kind(kind));
    if (vectors >= pixels && !has_only_parts(kind)) {
        set_line(sweep, vectors, size, size);
        for (ptrdiff_t x = 0; x < pixels; x++)
            loop(sweep, strip->in + (x * strip->in_step), strip->out + (x * strip->out_step));
        at = vectors * size;
    }
    set_line(sweep, pixels, strip->in_step, strip->out_step);
    for (ptrdiff_t taken = size; at < bytes; at += taken) {
        if (HAS_PARTS && (bytes - at < size || has_only_parts(kind))) {
            taken = bytes - at;
            if (!HAS_MASKS || NNPOOL_SIZE_FIRST || !(kind & KIND_OVERLAPS))
                taken = lesser(taken, largest_part(kind & KIND_SUMS, dtype_of_kind(kind)));
            sweep->part = (int)taken;
        }
        loop(sweep, strip->in + at, strip->out + at);
    }
}

/* Long windows on pixels narrower than a vector. Each vector holds several taps of one window,
 * and its lanes are folded together at the end. */
#include "cpu/global/long_sum.h"

struct folding {
    struct long_windows windows;
    ptrdiff_t step; /* The bytes of a vector that are whole pixels. */
};

/* Halves the pixels in `lanes` until one is left. A pixel is `pixel` bytes of them. */
ALWAYS_INLINE void fold_pixels(char *lanes, ptrdiff_t pixels, ptrdiff_t pixel, int kind) {
    for (; pixels > 1; pixels -= pixels / 2) {
        const ptrdiff_t bytes = pixels / 2 * pixel;
        const char *upper = lanes + (pixels * pixel) - bytes;
        for (ptrdiff_t at = 0; at < bytes; at += VECTOR_BYTES) {
            const vec other =
                v_select(v_first_bytes(bytes - at), v_load(upper + at), neutral(kind));
            v_store(lanes + at, merge_lanes(v_load(lanes + at), other, total_lane(kind), kind));
        }
    }
}

ALWAYS_INLINE void pool_window(const struct folding *f, const char *in, char *out, int kind) {
    const struct long_windows *w = &f->windows;
    const struct block *b = w->block;
    const int parts = total_parts(kind);
    const char *end = b->job->in + b->job->problem->in_bytes;
    const ptrdiff_t row_bytes = w->taps[WIDTH].count * b->bytes;
    const ptrdiff_t whole =
        row_bytes < VECTOR_BYTES ? 0 : ((row_bytes - VECTOR_BYTES) / f->step) + 1;
    const ptrdiff_t tail = row_bytes - (whole * f->step);
    vec totals[4 + 1] = {0};
    double sums[VECTOR_BYTES / 2];
    struct reserve reserve = {sums, false};
    ptrdiff_t partials = 0;
    for (ptrdiff_t z = 0; z < w->taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < w->taps[HEIGHT].count; y++) {
            const char *row = in + tap_offset(w->taps, z, y, 0);
            for (ptrdiff_t v = 0; v < whole; v += FLOAT_PARTIAL_TAPS)
                add_to_totals(totals, starts_afresh(&partials, &reserve, totals, 1, kind), 1, 0,
                              row + (v * f->step),
                              (struct run){lesser(FLOAT_PARTIAL_TAPS, whole - v), f->step}, kind);
            if (tail) {
                const vec last =
                    v_select(v_first_bytes(tail), v_load_before(row + row_bytes - tail, end),
                             neutral_taps(kind));
                add_to_totals(totals, starts_afresh(&partials, &reserve, totals, 1, kind), 1, 0,
                              (const char *)&last, (struct run){1, 0}, kind);
            }
        }
    if (is_float_sum(kind))
        add_reserve(totals, &reserve, VECTOR_BYTES / size_of(kind));
    store_state(totals, in_memory_order(load_state(totals, parts), kind), parts);
    fold_pixels((char *)totals, f->step / b->bytes, b->bytes * parts, kind);
    const struct state total = in_segment_order(load_state(totals, parts), kind);
    v_store_first(out, finish_total(w->finisher, w->finisher, total, kind), b->bytes);
}

ALWAYS_INLINE void fold(const struct folding *f, int kind) {
    const struct block *b = f->windows.block;
    for (struct row row = first_row(b); row.in; next_row(b, &row))
        for (ptrdiff_t x = 0; x < b->pixels.count; x++)
            pool_window(f, row.in + (x * b->pixels.in_step), row.out + (x * b->pixels.out_step),
                        kind);
}
SPECIALISE(fold, GENERAL_KINDS)

static void pool_block(const struct block *block, void *context) {
    const int kind = *(const int *)context;
    struct finisher finisher;
    struct folding folding;
    prepare_windows(&folding.windows, &finisher, block, kind);
    folding.step = VECTOR_BYTES / block->bytes * block->bytes;
    /* A window one tap wide joins into a run that is not contiguous. */
    if (folding.windows.taps[WIDTH].step != block->bytes)
        copy_bytes(folding.windows.taps, block->taps, sizeof block->taps);
    fold_for(kind)(&folding);
}

static void pool(const struct job *job, int kind) { nnpool_visit_blocks(job, pool_block, &kind); }

static struct fit fit(const struct problem *p) {
    const struct axis *width = &p->axis[WIDTH];
    const bool able = nnpool_has_vector_form(p) && p->pixel_bytes < VECTOR_BYTES &&
                      width->in_step == p->pixel_bytes && width->dilation == 1 &&
                      p->in_bytes >= VECTOR_BYTES;
    /* The direct kernel gets only one window from a vector when they are this far apart. */
    const bool far_apart = width->out == 1 || window_step(width) >= VECTOR_BYTES;
    return fit_if(able, most_taps(p) > (far_apart ? 48 : PARTIAL_TAPS), 0);
}

VECTOR_KERNEL(folded, .whole_rows = false);

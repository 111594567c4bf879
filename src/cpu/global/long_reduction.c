/* Windows with many taps that overlap little, as in global pooling, on pixels of a vector or more.
 * It reads a few whole pixels at a time, so that memory is walked nearly in order. */
#include "cpu/global/long_sum.h"

/* Totals are kept for as much of a pixel at a time as fits this. */
enum { TOTALS_BYTES = 8192 };

struct descent {
    struct long_windows windows;
    ptrdiff_t partial_taps;
};

/* A run of a pixel's vectors. The last starts at `last`, so it overlaps if the pixel has a tail. */
struct slab {
    ptrdiff_t first, last, vectors;
};

ALWAYS_INLINE void add_slab(vec *totals, bool fresh, struct slab slab, const char *in,
                            struct run taps, int kind) {
    const ptrdiff_t parts = total_parts(kind);
    const int at_once = partial_parts(kind) == 1 ? 8 : 4;
    const ptrdiff_t whole = ((slab.last - slab.first) + VECTOR_BYTES) / VECTOR_BYTES;
    ptrdiff_t v = 0;
    for (; !is_rare(kind) && size_of(kind) != 2 && v + at_once <= whole; v += at_once)
        add_to_totals(totals + (v * parts), fresh, at_once, PTRDIFF_MAX,
                      in + slab.first + (v * VECTOR_BYTES), taps, kind);
    /* Repeating the last vector costs less than leaving each to wait for its own adds. */
    for (; v + (at_once / 4) < slab.vectors; v += at_once / 2) {
        const ptrdiff_t first = slab.first + (v * VECTOR_BYTES);
        add_to_totals(totals + (v * parts), fresh, at_once / 2, slab.last - first, in + first, taps,
                      kind);
    }
    for (; v < slab.vectors; v++)
        add_to_totals(totals + (v * parts), fresh, 1, 0,
                      in + lesser(slab.first + (v * VECTOR_BYTES), slab.last), taps, kind);
}

ALWAYS_INLINE void pool_slab(const struct descent *d, struct slab slab, const char *in, char *out,
                             int kind) {
    const struct long_windows *w = &d->windows;
    vec totals[TOTALS_BYTES / VECTOR_BYTES];
    double sums[TOTALS_BYTES / sizeof(float)];
    struct reserve reserve = {sums, false};
    ptrdiff_t partials = 0;
    const struct run along = w->taps[WIDTH];
    for (ptrdiff_t z = 0; z < w->taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < w->taps[HEIGHT].count; y++) {
            const char *row = in + tap_offset(w->taps, z, y, 0);
            for (ptrdiff_t x = 0; x < along.count; x += d->partial_taps) {
                const struct run taps = {lesser(d->partial_taps, along.count - x), along.step};
                const bool fresh = starts_afresh(&partials, &reserve, totals, slab.vectors, kind);
                add_slab(totals, fresh, slab, row + (x * along.step), taps, kind);
            }
        }
    if (is_float_sum(kind))
        add_reserve(totals, &reserve, slab.vectors * VECTOR_BYTES / size_of(kind));
    const int parts = total_parts(kind);
    for (ptrdiff_t v = 0; v < slab.vectors; v++)
        v_store(
            out + lesser(slab.first + (v * VECTOR_BYTES), slab.last),
            finish_total(w->finisher, w->finisher, load_state(totals + (v * parts), parts), kind));
}

ALWAYS_INLINE void descend(const struct descent *d, int kind) {
    const ptrdiff_t slab_bytes = TOTALS_BYTES / total_parts(kind);
    const struct block *b = d->windows.block;
    for (struct row row = first_row(b); row.in; next_row(b, &row))
        for (ptrdiff_t x = 0; x < b->pixels.count; x++)
            for (ptrdiff_t at = 0; at < b->bytes; at += slab_bytes) {
                const ptrdiff_t bytes = lesser(slab_bytes, b->bytes - at);
                const struct slab slab = {at, at + bytes - VECTOR_BYTES,
                                          divide_up(bytes, VECTOR_BYTES)};
                pool_slab(d, slab, row.in + (x * b->pixels.in_step),
                          row.out + (x * b->pixels.out_step), kind);
            }
}
SPECIALISE(descend, GENERAL_KINDS)

/* Each strip of a slab passes over the partial's taps anew, so they should not lie far apart.
 * Whole pages apart they share a cache set, which has eight ways. */
static ptrdiff_t taps_per_partial(const struct problem *p, int kind) {
    if (p->pixel_bytes > 256)
        return p->pixel_bytes % 4096 ? 16 : 8;
    return is_byte_sum(kind) ? PARTIAL_TAPS : FLOAT_PARTIAL_TAPS;
}

static void pool_block(const struct block *block, void *context) {
    const int kind = *(const int *)context;
    struct finisher finisher;
    struct descent descent;
    prepare_windows(&descent.windows, &finisher, block, kind);
    descent.partial_taps = taps_per_partial(block->job->problem, kind);
    descend_for(kind)(&descent);
}

static void pool(const struct job *job, int kind) { nnpool_visit_blocks(job, pool_block, &kind); }

/* Up to here the direct kernel is faster. It suffers most where taps lie far apart. */
static int many_taps(const struct problem *p) {
    if (has_one_window(p))
        return 16;
    return p->pixel_bytes >= 1024 ? 32 : PARTIAL_TAPS;
}

static struct fit fit(const struct problem *p) {
    return fit_if(nnpool_has_vector_form(p) && p->pixel_bytes >= VECTOR_BYTES,
                  most_taps(p) > many_taps(p), 0);
}

VECTOR_KERNEL(deep, .whole_rows = false);

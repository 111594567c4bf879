/* Windows with many taps that overlap little, as in global pooling. Taps are reduced in registers a
 * partial at a time, and partials go into totals in memory. A partial is a few whole pixels, so
 * that the input is read nearly in order.
 *
 * Narrow pixels, and under a long window short ones too, are taken several at a time, as one wide
 * tap, and its totals are folded at the end:
 *
 *     row of a window   a b c a b c a b c | a b c a b c a b c | a b c . . . . . .
 *     totals            a b c a b c a b c   ->   a b c
 */
#include "cpu/frame/frame.h"
#include "problem/float_chain.h"

/* The stack that holds totals, and the doubles behind them. */
enum { TOTALS_BYTES = 8192 };

/* A float total stays within the error bound for FLOAT_PARTIALS partials of FLOAT_PARTIAL_TAPS
 * taps, with room for the additions of folding. After that many, the total is added to a reserve of
 * doubles and starts again. */
enum {
    FLOAT_PARTIAL_TAPS = 64,
    FOLDING_CHAIN = 8,
    FLOAT_PARTIALS = LONGEST_FLOAT_CHAIN - FLOAT_PARTIAL_TAPS - FOLDING_CHAIN,
};

/* With registers enough, taps of up to this many vectors are read in one pass. */
enum {
    ONE_PASS_VECTORS = VECTOR_BYTES == 64 ? 9 : 0,
    ONE_PASS_BYTES = ONE_PASS_VECTORS * VECTOR_BYTES,
    PREFETCHED_STEP = 512,
};

/* These depend only on the type and the pixel, so few_outputs can use one schedule for shares of
 * any length. */
struct partials {
    int32_t partial_taps;
    int32_t pixels_per_tap;
    int32_t strip_bytes; /* As much of a pixel as has totals at one time. */
};

struct reduction_layout {
    struct partials partials;
    /* If the problem is one block of wide pixels whose taps join into one run, that run. */
    int32_t run_taps, run_step;
};
LAYOUT_FITS(struct reduction_layout);

/* A block's windows, with their taps joined into the longest runs. */
struct long_windows {
    const struct block *block;
    const struct finish_constants *constants;
    struct partials layout;
    struct run taps[AXES];
    ptrdiff_t leftover_bytes; /* After each run, the pixels that make no whole tap. */
};

/* Adjacent vectors. The last starts `last` bytes after the first, so it may overlap. */
struct strip {
    ptrdiff_t vectors, last;
};

static inline struct strip strip_of(ptrdiff_t bytes) {
    return (struct strip){divide_up(bytes, VECTOR_BYTES), greater(bytes - VECTOR_BYTES, 0)};
}

static inline ptrdiff_t vector_start(struct strip strip, ptrdiff_t v) {
    return lesser(v * VECTOR_BYTES, strip.last);
}

/* ---- Totals ---- */

struct totals {
    vec *vectors;
    double *reserve;
    ptrdiff_t lanes, partials;
    bool uses_reserve;
};

static void move_to_reserve(struct totals *t) {
    for (ptrdiff_t i = 0; i < t->lanes; i++)
        t->reserve[i] = (t->uses_reserve ? t->reserve[i] : 0) + ((const float *)t->vectors)[i];
    t->uses_reserve = true;
    t->partials = 0;
}

static void add_reserve(const struct totals *t) {
    float *lanes = (float *)t->vectors;
    for (ptrdiff_t i = 0; i < t->lanes; i++)
        lanes[i] = (float)(t->reserve[i] + lanes[i]);
}

/* Counts a partial that is about to be added, and says whether it starts the totals afresh. */
ALWAYS_INLINE bool starts_afresh(struct totals *t, int kind) {
    if (is_float_sum(kind) && UNLIKELY(t->partials == FLOAT_PARTIALS))
        move_to_reserve(t);
    return t->partials++ == 0;
}

ALWAYS_INLINE void add_partial(vec *total, bool fresh, struct state partial, int kind) {
    struct state sum = total_of(partial, kind);
    if (!fresh)
        sum = merge_totals(load_state(total, total_parts(kind)), sum, kind);
    store_state(total, sum, total_parts(kind));
}

/* Taps are added in pairs, after a first one by itself if their number is odd. Which loop a channel
 * gets depends on how the work is split, so all loops must pair them alike. */
struct pairing {
    ptrdiff_t first, partner, step;
};

ALWAYS_INLINE struct pairing pairing_of(struct run taps) {
    const ptrdiff_t first = taps.count & 1 ? taps.step : 0;
    /* A prefetcher stops following a load whose step is too large. To halve the step, a pair then
     * takes one tap from each half of the run. */
    if (ONE_PASS_VECTORS > 0 && 2 * taps.step > PREFETCHED_STEP && taps.step <= ONE_PASS_BYTES)
        return (struct pairing){first, (taps.count >> 1) * taps.step, taps.step};
    return (struct pairing){first, taps.step, 2 * taps.step};
}

/* Adds some taps of `count` adjacent vectors to their totals. None starts beyond `last`. */
ALWAYS_INLINE void add_vectors(vec *totals, bool fresh, int count, ptrdiff_t last, const char *in,
                               struct run taps, int kind) {
    struct state partials[8];
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        partials[v] =
            taps.count & 1 ? one_tap(in + lesser(v * VECTOR_BYTES, last), kind) : empty_state(kind);
    const struct pairing pairing = pairing_of(taps);
    const char *a = in + pairing.first;
    for (ptrdiff_t pairs = taps.count >> 1; pairs; pairs--, a += pairing.step) {
        OPAQUE(a);
        const char *b = a + pairing.partner;
        UNROLL
        for (ptrdiff_t v = 0; v < count; v++) {
            const ptrdiff_t at = lesser(v * VECTOR_BYTES, last);
            partials[v] = merge(partials[v], two_taps(a + at, b + at, kind), kind);
        }
    }
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        add_partial(totals + (v * total_parts(kind)), fresh, partials[v], kind);
}

/* As add_vectors(), for all the vectors of a short strip. Their number is not a constant, so that
 * one loop serves every length. The last vector has a partial of its own. */
ALWAYS_INLINE void add_short_strip(vec *totals, bool fresh, struct strip strip, const char *in,
                                   struct run taps, int kind) {
    enum { MOST = ONE_PASS_VECTORS > 1 ? ONE_PASS_VECTORS - 1 : 1 };
    const ptrdiff_t others = strip.vectors - 1;
    struct state partials[MOST];
    struct state last = taps.count & 1 ? one_tap(in + strip.last, kind) : empty_state(kind);
    UNROLL
    for (ptrdiff_t v = 0; v < MOST; v++)
        partials[v] = empty_state(kind);
    UNROLL
    for (ptrdiff_t v = 0; v < MOST; v++) {
        if (v == others || !(taps.count & 1))
            break;
        partials[v] = one_tap(in + (v * VECTOR_BYTES), kind);
    }
    const struct pairing pairing = pairing_of(taps);
    const char *a = in + pairing.first;
    const char *b = a + pairing.partner;
    for (ptrdiff_t pairs = taps.count >> 1; pairs; pairs--, a += pairing.step, b += pairing.step) {
        UNROLL
        for (ptrdiff_t v = 0; v < MOST; v++) {
            if (v == others)
                break;
            const ptrdiff_t at = v * VECTOR_BYTES;
            partials[v] = merge(partials[v], two_taps(a + at, b + at, kind), kind);
        }
        last = merge(last, two_taps(a + strip.last, b + strip.last, kind), kind);
    }
    UNROLL
    for (ptrdiff_t v = 0; v < MOST; v++) {
        if (v == others)
            break;
        add_partial(totals + (v * total_parts(kind)), fresh, partials[v], kind);
    }
    add_partial(totals + (others * total_parts(kind)), fresh, last, kind);
}

/* The vectors of a strip from `v` on, where they are not taken in one pass. */
ALWAYS_INLINE void add_rest(vec *totals, bool fresh, struct strip strip, ptrdiff_t v, int abreast,
                            const char *in, struct run taps, int kind) {
    const ptrdiff_t parts = total_parts(kind);
    /* If over half a group of vectors is left, it is filled up by repeating the last vector. That
     * is quicker than taking them singly, where each add waits for the one before. */
    for (; v + (abreast / 2) < strip.vectors; v += abreast)
        add_vectors(totals + (v * parts), fresh, abreast, strip.last - (v * VECTOR_BYTES),
                    in + (v * VECTOR_BYTES), taps, kind);
    for (; v < strip.vectors; v++)
        add_vectors(totals + (v * parts), fresh, 1, 0, in + vector_start(strip, v), taps, kind);
}

ALWAYS_INLINE void add_strip(vec *totals, bool fresh, struct strip strip, const char *in,
                             struct run taps, int kind) {
    const ptrdiff_t parts = total_parts(kind);
    const int abreast = partial_parts(kind) == 1 && VECTOR_BYTES < 64 ? 8 : 4;
    const bool unrolls = ONE_PASS_VECTORS > 0 || (!is_rare(kind) && size_of(kind) != 2);
    const ptrdiff_t whole = (strip.last / VECTOR_BYTES) + 1;
    const ptrdiff_t last_pass = strip.vectors == abreast && whole == abreast ? 0 : ONE_PASS_VECTORS;
    ptrdiff_t v = 0;
    for (; unrolls && v + abreast <= whole && v + last_pass < strip.vectors; v += abreast)
        add_vectors(totals + (v * parts), fresh, abreast, PTRDIFF_MAX, in + (v * VECTOR_BYTES),
                    taps, kind);
    if (!ONE_PASS_VECTORS) {
        add_rest(totals, fresh, strip, v, abreast / 2, in, taps, kind);
    } else if (v < strip.vectors) {
        const struct strip rest = {strip.vectors - v, strip.last - (v * VECTOR_BYTES)};
        add_short_strip(totals + (v * parts), fresh, rest, in + (v * VECTOR_BYTES), taps, kind);
    }
}

/* Adds a tap of which only the first bytes belong to the window. */
ALWAYS_INLINE void add_leftover(const struct long_windows *w, vec *totals, bool fresh,
                                struct strip strip, const char *in, int kind) {
    const struct job *job = w->block->job;
    for (ptrdiff_t v = 0; v < strip.vectors; v++) {
        const ptrdiff_t at = vector_start(strip, v);
        vec taps = neutral_taps(kind);
        if (at < w->leftover_bytes)
            taps = v_select(v_first_bytes(w->leftover_bytes - at),
                            v_load_before(in + at, job->in + job->problem->in_bytes), taps);
        add_partial(totals + (v * total_parts(kind)), fresh, partial_of(taps, kind), kind);
    }
}

ALWAYS_INLINE void reduce_window(const struct long_windows *w, vec *vectors, struct strip strip,
                                 const char *in, int kind) {
    const struct run along = w->taps[WIDTH];
    const ptrdiff_t partial_taps = w->layout.partial_taps;
    struct totals totals = {.vectors = vectors,
                            .reserve =
                                (double *)(vectors + ((strip.vectors + 4) * total_parts(kind))),
                            .lanes = strip.vectors * VECTOR_BYTES / size_of(kind)};
    for (ptrdiff_t z = 0; z < w->taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < w->taps[HEIGHT].count; y++) {
            const char *row = in + tap_offset(w->taps, z, y, 0);
            for (ptrdiff_t x = 0; x < along.count; x += partial_taps) {
                const struct run taps = {lesser(partial_taps, along.count - x), along.step};
                add_strip(vectors, starts_afresh(&totals, kind), strip, row + (x * along.step),
                          taps, kind);
            }
            if (w->leftover_bytes)
                add_leftover(w, vectors, starts_afresh(&totals, kind), strip,
                             row + (along.count * along.step), kind);
        }
    if (is_float_sum(kind) && totals.uses_reserve)
        add_reserve(&totals);
}

/* ---- Outputs ---- */

/* Merges the upper half of a tap's pixels into the lower, until one is left, in memory order. */
ALWAYS_INLINE void fold_pixels(vec *totals, struct strip strip, ptrdiff_t pixels,
                               ptrdiff_t pixel_bytes, int kind) {
    const int parts = total_parts(kind);
    const ptrdiff_t pixel = pixel_bytes * parts;
    char *lanes = (char *)totals;
    for (ptrdiff_t v = 0; v < strip.vectors; v++)
        store_state(lanes + (vector_start(strip, v) * parts),
                    in_memory_order(load_state(totals + (v * parts), parts), kind), parts);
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

/* Pools `bytes` of one pixel. */
ALWAYS_INLINE void pool_strip(const struct long_windows *w, const char *in, char *out,
                              ptrdiff_t bytes, int kind) {
    const int parts = total_parts(kind);
    const struct strip strip = strip_of(bytes * w->layout.pixels_per_tap);
    /* add_strip() may write three more totals, and folding may read one. */
    vec totals[(TOTALS_BYTES / VECTOR_BYTES) + 16];
    reduce_window(w, totals, strip, in, kind);
    const bool folds = w->layout.pixels_per_tap > 1;
    if (folds)
        fold_pixels(totals, strip, w->layout.pixels_per_tap, bytes, kind);
    const struct finisher f = finisher_of(w->constants, w->block->job->problem);
    const struct strip outputs = strip_of(bytes);
    for (ptrdiff_t v = 0; v < outputs.vectors; v++) {
        const ptrdiff_t at = vector_start(outputs, v);
        const char *total = (const char *)totals + ((folds ? at : v * VECTOR_BYTES) * parts);
        const vec finished = finish_total(&f, load_state(total, parts), kind);
        v_store_at_most(out + at, folds ? sorted_outputs(finished, kind) : finished, bytes);
    }
}

ALWAYS_INLINE void pool_windows(const struct long_windows *w, int kind) {
    const struct block *b = w->block;
    const ptrdiff_t most = w->layout.strip_bytes;
    for (struct row row = first_row(b); row.in; next_row(b, &row))
        for (ptrdiff_t x = 0; x < b->pixels.count; x++)
            for (ptrdiff_t at = 0, bytes = 0; at < b->bytes; at += bytes) {
                /* Strips never overlap, and the last has at least a vector. */
                const ptrdiff_t left = b->bytes - at;
                bytes = left <= most ? left : lesser(most, left - VECTOR_BYTES);
                pool_strip(w, row.in + (x * b->pixels.in_step) + at,
                           row.out + (x * b->pixels.out_step) + at, bytes, kind);
            }
}
SPECIALISE(pool_windows, LONG_WINDOWS)

/* Regroups each run of narrow pixels into wide taps, whose loads stay within the run. */
static void widen_taps(struct long_windows *w) {
    const struct block *b = w->block;
    /* A window one tap wide joins into a run that is not contiguous. */
    if (w->taps[WIDTH].step != b->bytes)
        copy_bytes(w->taps, b->taps, sizeof b->taps);
    const ptrdiff_t run_bytes = w->taps[WIDTH].count * b->bytes;
    const ptrdiff_t tap_bytes = w->layout.pixels_per_tap * b->bytes;
    const ptrdiff_t loaded = greater(tap_bytes, VECTOR_BYTES);
    const ptrdiff_t taps = run_bytes < loaded ? 0 : ((run_bytes - loaded) / tap_bytes) + 1;
    w->taps[WIDTH] = (struct run){taps, tap_bytes};
    w->leftover_bytes = run_bytes - (taps * tap_bytes);
}

static void pool_block(const struct block *block, void *context) {
    (void)context;
    const struct schedule *schedule = block->job->schedule;
    const struct reduction_layout *layout = layout_in(schedule);
    struct finish_constants spare;
    struct long_windows w = {block,
                             constants_for(block->job, block->tally, &spare),
                             layout->partials,
                             {block->taps[DEPTH], block->taps[HEIGHT], block->taps[WIDTH]},
                             0};
    join_runs(w.taps);
    /* Where a part has only some channels, its pixels are not adjacent and cannot form a wide tap.
     * Parts cut such pixels only for integers. */
    if (block->bytes >= VECTOR_BYTES && block->bytes < block->job->problem->pixel_bytes)
        w.layout.pixels_per_tap = 1;
    if (block->bytes < VECTOR_BYTES || w.layout.pixels_per_tap > 1)
        widen_taps(&w);
    schedule->loop(&w);
}

static void pool(const struct job *job) {
    const struct schedule *schedule = job->schedule;
    const struct reduction_layout *layout = layout_in(schedule);
    if (!layout->run_taps || !job->is_whole) {
        nnpool_visit_blocks(job, pool_block, NULL);
        return;
    }
    struct block block;
    place_only_block(&block, job);
    schedule->loop(&(struct long_windows){&block,
                                          &schedule->constants,
                                          layout->partials,
                                          {{1, 0}, {1, 0}, {layout->run_taps, layout->run_step}},
                                          0});
}

/* ---- Planning ---- */

/* The taps of a partial are walked again for every few vectors of a strip, so they should stay in
 * the cache. Taps that are whole pages apart share one cache set, which has eight ways. */
static int32_t taps_per_partial(ptrdiff_t tap_bytes, int kind) {
    enum { NEAR_BYTES = 256, PAGE_BYTES = 4096, FAR_TAPS = 16, CACHE_WAYS = 8 };
    if (tap_bytes > greater(NEAR_BYTES, ONE_PASS_BYTES))
        return tap_bytes % PAGE_BYTES ? FAR_TAPS : CACHE_WAYS;
    return is_byte_sum(kind) ? PARTIAL_TAPS : FLOAT_PARTIAL_TAPS;
}

/* Each doubling leaves fewer loads that overlap or cross a cache line. A tap of one strip has an
 * unrolled loop, and any other should be long. */
static int32_t wide_pixels_per_tap(const struct problem *p) {
    enum { FEWEST_TAPS = 256, STRIP = 4 * VECTOR_BYTES };
    if (!is_global(p) || !has_dense_planes(p) || p->is_tile)
        return 1;
    int32_t pixels = 1;
    for (ptrdiff_t tap = p->pixel_bytes; tap != STRIP && 2 * tap <= ONE_PASS_BYTES; tap *= 2) {
        if (most_taps(p) < 2 * (int64_t)pixels * FEWEST_TAPS)
            break;
        pixels *= 2;
    }
    return pixels;
}

/* A tap of several vectors keeps several adds under way, but takes longer to fold. */
static int32_t pixels_per_tap(const struct problem *p) {
    enum { LONG_RUN_VECTORS = 64, ABREAST = 4 };
    if (p->pixel_bytes >= VECTOR_BYTES)
        return wide_pixels_per_tap(p);
    const int64_t run = is_global(p) ? most_taps(p) : most_inside(&p->axis[WIDTH]);
    const bool is_long = run * p->pixel_bytes >= LONG_RUN_VECTORS * VECTOR_BYTES;
    return (is_long ? ABREAST : 1) * VECTOR_BYTES / (int32_t)p->pixel_bytes;
}

/* Whether a float sum may have more partials than its totals take. Each row may end one early. */
static bool needs_reserve(const struct problem *p, int32_t partial_taps) {
    const int64_t rows = (int64_t)most_inside(&p->axis[DEPTH]) * most_inside(&p->axis[HEIGHT]);
    return rows * (divide_up(most_inside(&p->axis[WIDTH]), partial_taps) + 1) > FLOAT_PARTIALS;
}

/* Lays out the run in the plan, because on the smallest layers nnpool_visit_blocks() would take
 * longer than the pooling. */
static void lay_out_run(struct reduction_layout *layout, const struct problem *p) {
    struct run taps[AXES];
    layout->run_taps = 0;
    if (!is_one_block(p) || p->pixel_bytes < VECTOR_BYTES || p->in_bytes > INT32_MAX ||
        layout->partials.pixels_per_tap > 1)
        return;
    full_window(taps, p);
    join_runs(taps);
    if (taps[DEPTH].count == 1 && taps[HEIGHT].count == 1) {
        layout->run_taps = (int32_t)taps[WIDTH].count;
        layout->run_step = (int32_t)taps[WIDTH].step;
    }
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    const struct axis *width = &p->axis[WIDTH];
    const bool runs_on = width->in_step == p->pixel_bytes && width->dilation == 1;
    if (p->pixel_bytes < VECTOR_BYTES && (!runs_on || p->in_bytes < VECTOR_BYTES))
        return UNABLE;
    const int kind = plain_kind(p);
    if (!pool_windows_for(kind) || !nnpool_has_vector_form(p))
        return UNABLE;
    struct reduction_layout *layout = layout_to_fill(schedule);
    struct partials *partials = &layout->partials;
    partials->pixels_per_tap = pixels_per_tap(p);
    partials->partial_taps = taps_per_partial(partials->pixels_per_tap * p->pixel_bytes, kind);
    // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): f64 has no loop here
    partials->strip_bytes = TOTALS_BYTES / total_parts(kind);
    /* The reserve takes twice the room of its totals. */
    if (is_float_sum(kind) && needs_reserve(p, partials->partial_taps))
        partials->strip_bytes = partials->strip_bytes / 3 / CACHE_LINE * CACHE_LINE;
    lay_out_run(layout, p);
    schedule->is_placed = layout->run_taps;
    schedule->whole_pixels = partials->pixels_per_tap > 1 && !is_integer(p->dtype);
    return nnpool_schedule_loop(schedule, p, request, pool_windows_for, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(long_reduction, .family = FAMILY_LONG_REDUCTION, .in_place = true);

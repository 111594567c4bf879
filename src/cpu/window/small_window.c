/* Any window of modest size: load every tap, reduce, finish, store, in memory order.
 *
 * Lanes run across channels. Where a pixel is narrower than a vector, as in planar tensors, one
 * vector spans several windows, and a shuffle packs their outputs together. */
#include "cpu/frame/frame.h"

/* Windows of 4 and of 9 taps have unrolled loops. */
enum { MOST_FIXED_TAPS = 9 };

struct window_layout {
    int32_t offsets[MOST_FIXED_TAPS]; /* Of a full window's taps, if its loop is unrolled. */
    bool is_fixed, fills_vector;      /* Which loop the schedule has. */
    bool is_one_block;                /* Of wide pixels that are not joined, under a fixed loop. */
};
LAYOUT_FITS(struct window_layout);

/* What a loop is given. */
struct sweep {
    const struct block *block;
    const struct finish_constants *constants;
    const int32_t *fixed_offsets;
    /* The rest is only for loops that are narrow, or not fixed. */
    const ptrdiff_t *offsets;
    int taps;
    ptrdiff_t group; /* How many windows a vector of narrow pixels holds. */
    vec packing;     /* Where in that vector each output byte is. */
};

/* A sweep's constants, copied to where stores to the output cannot seem to change them. */
struct window {
    struct finisher f;
    const ptrdiff_t *offsets;
    ptrdiff_t fixed_offsets[MOST_FIXED_TAPS];
    int taps;
};

/* `fixed_taps` is the window's taps if that is a constant, otherwise 0. */
ALWAYS_INLINE struct window window_of(const struct sweep *s, int fixed_taps) {
    struct window w = {.f = finisher_of(s->constants, s->block->job->problem), .taps = fixed_taps};
    if (fixed_taps) {
        w.f.has_ties = fixed_taps % 2 == 0;
    } else {
        w.offsets = s->offsets;
        w.taps = s->taps;
    }
    UNROLL
    for (int i = 1; i < fixed_taps; i++)
        w.fixed_offsets[i] = s->fixed_offsets[i];
    return w;
}

ALWAYS_INLINE vec pool_fixed(const struct window *w, const char *in, int taps, int kind) {
    const ptrdiff_t *offsets = w->fixed_offsets;
    OPAQUE(in);
    struct state state = taps % 2 ? one_tap(in, kind) : two_taps(in, in + offsets[1], kind);
    UNROLL
    for (int i = 2 - (taps % 2); i < taps; i += 2)
        state = merge(state, two_taps(in + offsets[i], in + offsets[i + 1], kind), kind);
    return finish_partial(&w->f, state, kind);
}

/* Reduces `count` adjacent vectors, in the same order as pool_fixed(). */
ALWAYS_INLINE void reduce_any(struct state *states, int count, const struct window *w,
                              const char *in, int kind) {
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        states[v] = w->taps % 2 ? one_tap(in + (v * VECTOR_BYTES), kind) : empty_state(kind);
    for (int i = w->taps % 2; i < w->taps; i += 2) {
        const char *a = in + w->offsets[i];
        const char *b = in + w->offsets[i + 1];
        UNROLL
        for (ptrdiff_t v = 0; v < count; v++)
            states[v] = merge(states[v],
                              two_taps(a + (v * VECTOR_BYTES), b + (v * VECTOR_BYTES), kind), kind);
    }
}

ALWAYS_INLINE vec pool_vector(const struct window *w, const char *in, int fixed_taps, int kind) {
    if (fixed_taps)
        return pool_fixed(w, in, fixed_taps, kind);
    struct state state;
    reduce_any(&state, 1, w, in, kind);
    return finish_partial(&w->f, state, kind);
}

/* ---- Pixels of a vector or more ---- */

/* The last vector may overlap the one before it. */
ALWAYS_INLINE void pool_pixel(const struct window *w, const char *in, char *out, ptrdiff_t bytes,
                              int fixed_taps, int kind) {
    enum { ABREAST = 4, STRIP = ABREAST * VECTOR_BYTES };
    const char *const last_in = in + bytes - VECTOR_BYTES;
    if (fixed_taps) {
        char *const last_out = out + bytes - VECTOR_BYTES;
        for (; in < last_in; in += VECTOR_BYTES, out += VECTOR_BYTES)
            v_store(out, pool_fixed(w, in, fixed_taps, kind));
        v_store(last_out, pool_fixed(w, last_in, fixed_taps, kind));
        return;
    }
    for (; !is_rare(kind) && last_in - in >= STRIP - VECTOR_BYTES; in += STRIP, out += STRIP) {
        struct state states[ABREAST];
        reduce_any(states, ABREAST, w, in, kind);
        UNROLL
        for (ptrdiff_t v = 0; v < ABREAST; v++)
            v_store(out + (v * VECTOR_BYTES), finish_partial(&w->f, states[v], kind));
    }
    for (; in < last_in + VECTOR_BYTES; in += VECTOR_BYTES, out += VECTOR_BYTES) {
        const ptrdiff_t overlap = greater(in - last_in, 0);
        v_store(out - overlap, pool_vector(w, in - overlap, 0, kind));
    }
}

ALWAYS_INLINE void sweep_wide(const struct sweep *s, int fixed_taps, int kind) {
    const struct block *b = s->block;
    const struct window w = window_of(s, fixed_taps);
    const struct loop pixels = b->pixels;
    const ptrdiff_t bytes = b->bytes;
    struct row row = first_row(b);
    do {
        const char *in = row.in;
        char *out = row.out;
        ptrdiff_t left = pixels.count;
        do {
            pool_pixel(&w, in, out, bytes, fixed_taps, kind);
            in += pixels.in_step;
            out += pixels.out_step;
        } while (--left);
        next_row(b, &row);
    } while (row.in);
}

/* ---- Narrower pixels ---- */

/* How a row of narrow pixels is cut into vectors, each with a group of windows. */
struct groups {
    struct shuffle packing;
    bool packs;
    struct loop loop;
    ptrdiff_t bytes, row_bytes;
    const char *last_safe; /* The last place from which all taps load within the tensor. */
};

ALWAYS_INLINE struct groups groups_of(const struct sweep *s) {
    const struct block *b = s->block;
    const struct loop pixels = b->pixels;
    const bool packs = s->group > 1;
    const char *tensor_end = b->job->in + b->job->problem->in_bytes;
    return (struct groups){.packing = v_shuffle_from(s->packing),
                           .packs = packs,
                           .loop = {packs ? divide_up(pixels.count, s->group) : pixels.count,
                                    s->group * pixels.in_step,
                                    greater(s->group * pixels.out_step, 1)},
                           .bytes = s->group * b->bytes,
                           .row_bytes = ((pixels.count - 1) * pixels.out_step) + b->bytes,
                           .last_safe = tensor_end - VECTOR_BYTES - s->offsets[s->taps - 1]};
}

/* Whole vectors may be stored within `room` bytes of `out`. */
ALWAYS_INLINE void pool_narrow_row(const struct sweep *s, const struct window *w,
                                   const struct groups *g, const char *in, char *out,
                                   ptrdiff_t room, int fixed_taps, int kind) {
    const ptrdiff_t last = (g->loop.count - 1) * g->loop.out_step;
    ptrdiff_t to = 0;
    /* Few taps cost less than the checks, so the groups that need none go first. */
    if (fixed_taps && in <= g->last_safe) {
        ptrdiff_t end = lesser(last, room - VECTOR_BYTES);
        if (g->last_safe - in < (g->loop.count - 1) * g->loop.in_step)
            end = lesser(end, (g->last_safe - in) / g->loop.in_step * g->loop.out_step);
        for (; g->packs && to <= end; in += g->loop.in_step, to += g->loop.out_step)
            v_store(out + to, v_shuffle(pool_fixed(w, in, fixed_taps, kind), g->packing));
        for (; to <= end; in += g->loop.in_step, to += g->loop.out_step)
            v_store(out + to, pool_fixed(w, in, fixed_taps, kind));
    }
    for (; to <= last; in += g->loop.in_step, to += g->loop.out_step) {
        /* Near the tensor's end, load from further back and pick later lanes. */
        const ptrdiff_t moved = greater(in - g->last_safe, 0);
        vec outputs = pool_vector(w, in - moved, fixed_taps, kind);
        if (UNLIKELY(moved))
            outputs = v_shuffle(outputs,
                                v_shuffle_from(v_add(s->packing, v_splat((int32_t)moved, 1), 1)));
        else if (g->packs)
            outputs = v_shuffle(outputs, g->packing);
        if (to + VECTOR_BYTES <= room)
            v_store(out + to, outputs);
        else
            v_store_first(out + to, outputs, lesser(g->bytes, g->row_bytes - to));
    }
}

ALWAYS_INLINE void sweep_narrow(const struct sweep *s, int fixed_taps, int kind) {
    const struct block *b = s->block;
    const struct window w = window_of(s, fixed_taps);
    const struct groups g = groups_of(s);
    const struct loop rows = b->rows;
    const bool overruns = b->pixels.out_step == b->bytes;
    for (struct row first = first_row(b); first.in; next_plane(b, &first)) {
        const char *limit = overrun_limit(b, first, g.row_bytes);
        for (ptrdiff_t y = 0; y < rows.count; y++) {
            char *out = first.out + (y * rows.out_step);
            pool_narrow_row(s, &w, &g, first.in + (y * rows.in_step), out,
                            overruns ? greater(limit - out, g.row_bytes) : 0, fixed_taps, kind);
        }
    }
}

/* Sets how many windows a vector holds, and the shuffle that closes the gaps between them. */
static void set_packing(struct sweep *s, ptrdiff_t bytes, const struct loop *pixels) {
    const bool packs = pixels->out_step == bytes && pixels->in_step >= bytes;
    s->packing = v_packing(bytes, packs ? pixels->in_step : VECTOR_BYTES, &s->group);
}

/* ---- Which loop ---- */

ALWAYS_INLINE void wide(const struct sweep *s, int kind) { sweep_wide(s, 0, kind); }
ALWAYS_INLINE void wide_4(const struct sweep *s, int kind) { sweep_wide(s, 4, kind); }
ALWAYS_INLINE void wide_9(const struct sweep *s, int kind) { sweep_wide(s, 9, kind); }
ALWAYS_INLINE void narrow(const struct sweep *s, int kind) { sweep_narrow(s, 0, kind); }
ALWAYS_INLINE void narrow_4(const struct sweep *s, int kind) { sweep_narrow(s, 4, kind); }
ALWAYS_INLINE void narrow_9(const struct sweep *s, int kind) { sweep_narrow(s, 9, kind); }
SPECIALISE(wide, ANY_TAPS)
SPECIALISE(wide_4, FIXED_WIDE)
SPECIALISE(wide_9, FIXED_WIDE)
SPECIALISE(narrow, ANY_TAPS)
SPECIALISE(narrow_4, FIXED_TAPS)
SPECIALISE(narrow_9, FIXED_TAPS)

/* At stride 1, a row of dense pixels is as good as one wide pixel. */
static bool joins_pixels(struct loop pixels, ptrdiff_t bytes) {
    return pixels.in_step == bytes && pixels.out_step == bytes &&
           pixels.count * bytes >= VECTOR_BYTES;
}

/* The unrolled loop for a full window, or NULL. That for 9 taps leaves out the work for ties. */
static loop_copies *fixed_loop(int64_t taps, int64_t divisor, bool fills_vector, int kind) {
    loop_copies *copies = NULL;
    if (taps == 4)
        copies = fills_vector ? wide_4_for : narrow_4_for;
    else if (taps == 9 && (reduction_of(kind) != REDUCE_SHORT_SUM || divisor % 2))
        copies = fills_vector ? wide_9_for : narrow_9_for;
    return copies && copies(kind) ? copies : NULL;
}

struct sweeper {
    struct sweep sweep;
    ptrdiff_t offsets[PARTIAL_TAPS];
    /* Those of the latest border block, which the next is often like. */
    struct tally border_tally;
    struct finish_constants border_constants;
    int border_kind;
};

static bool same_tally(struct tally a, struct tally b) {
    return a.inside == b.inside && a.divisor == b.divisor && a.depth == b.depth &&
           a.height == b.height;
}

/* Sets the constants of a block's finish, and returns its kind. */
static int prepare_finish(struct sweeper *s, const struct block *b) {
    const struct schedule *schedule = b->job->schedule;
    const struct problem *p = b->job->problem;
    if (is_planned_for(schedule, b->tally)) {
        s->sweep.constants = &schedule->constants;
        return schedule->kind;
    }
    if (!same_tally(b->tally, s->border_tally)) {
        s->border_tally = b->tally;
        s->border_kind = is_byte_sum(schedule->kind) ? byte_sum_kind(p, b->tally) : schedule->kind;
        nnpool_finish_constants(&s->border_constants, p, b->tally, s->border_kind);
    }
    s->sweep.constants = &s->border_constants;
    return s->border_kind;
}

static void pool_block(const struct block *b, void *context) {
    struct sweeper *sweeper = context;
    struct sweep *s = &sweeper->sweep;
    const struct schedule *schedule = b->job->schedule;
    const struct window_layout *layout = layout_in(schedule);
    struct block joined;
    if (joins_pixels(b->pixels, b->bytes)) {
        joined = *b;
        joined.bytes *= b->pixels.count;
        joined.pixels.count = 1;
        b = &joined;
    }
    const bool fills_vector = b->bytes >= VECTOR_BYTES;
    const bool as_planned =
        b->tally.inside == schedule->full_taps && fills_vector == layout->fills_vector;
    s->block = b;
    if (!fills_vector && !s->group)
        set_packing(s, b->bytes, &b->pixels);
    if (!as_planned || !fills_vector || !layout->is_fixed)
        s->taps = list_taps(sweeper->offsets, b->taps);
    const int kind = prepare_finish(sweeper, b);
    if (as_planned)
        schedule->loop(s);
    else
        (fills_vector ? wide_for : narrow_for)(kind)(s);
}

static NEVER_INLINE void pool_blocks(const struct job *job) {
    const struct window_layout *layout = layout_in(job->schedule);
    struct sweeper sweeper;
    sweeper.sweep.fixed_offsets = layout->offsets;
    sweeper.sweep.offsets = sweeper.offsets;
    sweeper.sweep.group = 0;
    sweeper.border_tally.inside = 0;
    nnpool_visit_blocks(job, pool_block, &sweeper);
}

static void pool(const struct job *job) {
    const struct schedule *schedule = job->schedule;
    const struct window_layout *layout = layout_in(schedule);
    if (!layout->is_one_block || !job->is_whole) {
        pool_blocks(job);
        return;
    }
    struct block block;
    struct sweep sweep;
    place_only_block(&block, job);
    sweep.block = &block;
    sweep.constants = &schedule->constants;
    sweep.fixed_offsets = layout->offsets;
    schedule->loop(&sweep);
}

static void list_fixed_offsets(struct window_layout *layout, const struct problem *p) {
    struct run taps[AXES];
    ptrdiff_t offsets[MOST_FIXED_TAPS];
    full_window(taps, p);
    const int count = list_taps(offsets, taps);
    for (int i = 0; i < count; i++)
        layout->offsets[i] = (int32_t)offsets[i];
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    ptrdiff_t last_tap = 0;
    bool has_full_windows = true;
    for (int i = 0; i < AXES; i++) {
        const struct axis *a = &p->axis[i];
        last_tap += (most_inside(a) - 1) * tap_step(a);
        has_full_windows &= most_inside(a) == a->window;
    }
    const struct tally largest = largest_tally(p);
    if (largest.inside > PARTIAL_TAPS || last_tap + VECTOR_BYTES > p->in_bytes ||
        !nnpool_has_vector_form(p))
        return UNABLE;

    const struct axis *width = &p->axis[WIDTH];
    const struct loop interior = {length(width->interior), window_step(width), width->out_step};
    const bool joins = joins_pixels(interior, p->pixel_bytes);
    struct window_layout *layout = layout_to_fill(schedule);
    layout->fills_vector = joins || p->pixel_bytes >= VECTOR_BYTES;

    int kind = plain_kind(p);
    if (is_byte_sum(kind) && has_full_windows)
        kind = byte_sum_kind(p, largest);
    loop_copies *copies = NULL;
    if (has_full_windows && last_tap <= INT32_MAX)
        copies = fixed_loop(largest.inside, largest.divisor, layout->fills_vector, kind);
    layout->is_fixed = copies != NULL;
    layout->is_one_block = layout->is_fixed && layout->fills_vector && !joins && is_one_block(p);
    if (layout->is_fixed)
        list_fixed_offsets(layout, p);
    else
        copies = layout->fills_vector ? wide_for : narrow_for;
    return nnpool_schedule_loop(schedule, p, request, copies, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(small_window, .family = FAMILY_SMALL_WINDOW);

/* Any window of modest size: load every tap, reduce, finish, store, in memory order.
 *
 * Lanes run across channels. Where a pixel is narrower than a vector, as in planar tensors, one
 * vector spans several windows, and a shuffle packs their outputs together. */
#include "cpu/frame/frame.h"

struct sweep {
    struct finisher_cache cache;
    vec packing;     /* Narrow pixels: where in a vector of windows each output byte is. */
    ptrdiff_t group; /* Narrow pixels: how many windows that vector holds. */
    const struct block *block;
    ptrdiff_t pixels, bytes; /* The block's, unless its rows are taken as one pixel each. */
    const struct finisher *finisher;
    int kind;
    int taps;
    ptrdiff_t offsets[PARTIAL_TAPS];
};

/* A sweep's constants, copied to where stores to the output cannot seem to change them. */
struct window {
    struct finisher f;
    const struct finisher *finisher;
    const ptrdiff_t *offsets;
    ptrdiff_t few_offsets[9];
};

/* `known_taps` is the window's taps if that is a constant, otherwise 0. */
ALWAYS_INLINE struct window window_of(const struct sweep *s, int known_taps) {
    struct window w = {*s->finisher, s->finisher, s->offsets, {0}};
    if (known_taps)
        w.f.has_ties = known_taps % 2 == 0;
    UNROLL
    for (int i = 1; i < known_taps; i++)
        w.few_offsets[i] = s->offsets[i];
    return w;
}

ALWAYS_INLINE vec pool_known(const struct window *w, const char *in, int taps, int kind) {
    OPAQUE(in);
    struct state state = taps % 2 ? one_tap(in, kind) : two_taps(in, in + w->few_offsets[1], kind);
    UNROLL
    for (int i = 2 - (taps % 2); i < taps; i += 2)
        state =
            merge(state, two_taps(in + w->few_offsets[i], in + w->few_offsets[i + 1], kind), kind);
    return finish_partial(&w->f, w->finisher, state, kind);
}

/* Reduces `count` adjacent vectors, in the same order as pool_known(). */
ALWAYS_INLINE void reduce_any(struct state *states, int count, const struct window *w,
                              const char *in, int taps, int kind) {
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        states[v] = taps % 2 ? one_tap(in + (v * VECTOR_BYTES), kind) : empty_state(kind);
    for (int i = taps % 2; i < taps; i += 2) {
        const char *a = in + w->offsets[i];
        const char *b = in + w->offsets[i + 1];
        UNROLL
        for (ptrdiff_t v = 0; v < count; v++)
            states[v] = merge(states[v],
                              two_taps(a + (v * VECTOR_BYTES), b + (v * VECTOR_BYTES), kind), kind);
    }
}

ALWAYS_INLINE vec pool_vector(const struct window *w, const char *in, int taps, int known_taps,
                              int kind) {
    if (known_taps)
        return pool_known(w, in, known_taps, kind);
    struct state state;
    reduce_any(&state, 1, w, in, taps, kind);
    return finish_partial(&w->f, w->finisher, state, kind);
}

/* The last vector may overlap the one before it. */
ALWAYS_INLINE void pool_pixel(const struct window *w, const char *in, char *out, ptrdiff_t bytes,
                              int taps, int known_taps, int kind) {
    enum { AT_ONCE = 4, STRIP = AT_ONCE * VECTOR_BYTES };
    const char *const last_in = in + bytes - VECTOR_BYTES;
    if (known_taps) {
        char *const last_out = out + bytes - VECTOR_BYTES;
        for (; in < last_in; in += VECTOR_BYTES, out += VECTOR_BYTES)
            v_store(out, pool_known(w, in, known_taps, kind));
        v_store(last_out, pool_known(w, last_in, known_taps, kind));
        return;
    }
    for (; !is_rare(kind) && last_in - in >= STRIP - VECTOR_BYTES; in += STRIP, out += STRIP) {
        struct state states[AT_ONCE];
        reduce_any(states, AT_ONCE, w, in, taps, kind);
        UNROLL
        for (ptrdiff_t v = 0; v < AT_ONCE; v++)
            v_store(out + (v * VECTOR_BYTES), finish_partial(&w->f, w->finisher, states[v], kind));
    }
    for (; in < last_in + VECTOR_BYTES; in += VECTOR_BYTES, out += VECTOR_BYTES) {
        const ptrdiff_t overlap = greater(in - last_in, 0);
        v_store(out - overlap, pool_vector(w, in - overlap, taps, 0, kind));
    }
}

ALWAYS_INLINE void sweep_wide(const struct sweep *s, int known_taps, int kind) {
    const struct window w = window_of(s, known_taps);
    const struct loop pixels = {s->pixels, s->block->pixels.in_step, s->block->pixels.out_step};
    const ptrdiff_t bytes = s->bytes;
    const int taps = s->taps;
    for (struct row row = first_row(s->block); row.in; next_row(s->block, &row))
        for (ptrdiff_t x = 0; x < pixels.count; x++)
            pool_pixel(&w, row.in + (x * pixels.in_step), row.out + (x * pixels.out_step), bytes,
                       taps, known_taps, kind);
}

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
    return (struct groups){v_shuffle_from(s->packing),
                           s->group > 1,
                           {s->group > 1 ? divide_up(pixels.count, s->group) : pixels.count,
                            s->group * pixels.in_step, greater(s->group * pixels.out_step, 1)},
                           s->group * b->bytes,
                           ((pixels.count - 1) * pixels.out_step) + b->bytes,
                           b->job->in + b->job->problem->in_bytes - VECTOR_BYTES -
                               s->offsets[s->taps - 1]};
}

/* Whole vectors may be stored within `room` bytes of `out`. */
ALWAYS_INLINE void pool_narrow_row(const struct sweep *s, const struct window *w,
                                   const struct groups *g, const char *in, char *out,
                                   ptrdiff_t room, int known_taps, int kind) {
    const int taps = s->taps;
    const ptrdiff_t last = (g->loop.count - 1) * g->loop.out_step;
    ptrdiff_t to = 0;
    /* Few taps cost less than the checks, so the groups that need none go first. */
    if (known_taps && in <= g->last_safe) {
        ptrdiff_t end = lesser(last, room - VECTOR_BYTES);
        if (g->last_safe - in < (g->loop.count - 1) * g->loop.in_step)
            end = lesser(end, (g->last_safe - in) / g->loop.in_step * g->loop.out_step);
        for (; g->packs && to <= end; in += g->loop.in_step, to += g->loop.out_step)
            v_store(out + to, v_shuffle(pool_known(w, in, known_taps, kind), g->packing));
        for (; to <= end; in += g->loop.in_step, to += g->loop.out_step)
            v_store(out + to, pool_known(w, in, known_taps, kind));
    }
    for (; to <= last; in += g->loop.in_step, to += g->loop.out_step) {
        /* Near the tensor's end, load from further back and pick later lanes. */
        const ptrdiff_t moved = greater(in - g->last_safe, 0);
        vec outputs = pool_vector(w, in - moved, taps, known_taps, kind);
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

ALWAYS_INLINE void sweep_narrow(const struct sweep *s, int known_taps, int kind) {
    const struct block *b = s->block;
    const struct window w = window_of(s, known_taps);
    const struct groups g = groups_of(s);
    const struct loop rows = b->rows;
    const bool dense = b->pixels.out_step == b->bytes;
    for (struct row first = first_row(b); first.in; next_plane(b, &first)) {
        const char *limit = overrun_limit(b, first, g.row_bytes);
        for (ptrdiff_t y = 0; y < rows.count; y++) {
            char *out = first.out + (y * rows.out_step);
            pool_narrow_row(s, &w, &g, first.in + (y * rows.in_step), out,
                            dense ? greater(limit - out, g.row_bytes) : 0, known_taps, kind);
        }
    }
}

ALWAYS_INLINE void wide(const struct sweep *s, int kind) { sweep_wide(s, 0, kind); }
ALWAYS_INLINE void wide_4(const struct sweep *s, int kind) { sweep_wide(s, 4, kind); }
ALWAYS_INLINE void wide_9(const struct sweep *s, int kind) { sweep_wide(s, 9, kind); }
ALWAYS_INLINE void narrow(const struct sweep *s, int kind) { sweep_narrow(s, 0, kind); }
ALWAYS_INLINE void narrow_4(const struct sweep *s, int kind) { sweep_narrow(s, 4, kind); }
ALWAYS_INLINE void narrow_9(const struct sweep *s, int kind) { sweep_narrow(s, 9, kind); }
SPECIALISE(wide, ALL_KINDS)
#define WIDE_KINDS(X, loop) SHORTCUT_KINDS(X, loop) RARE(BYTE_KINDS(X, loop, SUM))
SPECIALISE(wide_4, WIDE_KINDS)
SPECIALISE(wide_9, WIDE_KINDS)
SPECIALISE(narrow, ALL_KINDS)
SPECIALISE(narrow_4, SHORTCUT_KINDS)
SPECIALISE(narrow_9, SHORTCUT_KINDS)

static specialised *loop_for(const struct sweep *s, int kind) {
    const bool is_wide = s->bytes >= VECTOR_BYTES;
    const int taps = s->taps;
    specialised *known = NULL;
    if (taps == 4)
        known = is_wide ? wide_4_for(kind) : narrow_4_for(kind);
    else if (taps == 9 && !(reduction_of(kind) == REDUCE_SHORT_SUM && s->finisher->has_ties))
        known = is_wide ? wide_9_for(kind) : narrow_9_for(kind);
    if (known)
        return known;
    return is_wide ? wide_for(kind) : narrow_for(kind);
}

static void plan_packing(struct sweep *s, ptrdiff_t bytes, const struct loop *pixels) {
    const bool packs = pixels->out_step == bytes && pixels->in_step >= bytes;
    vec packing = v_count_from(0);
    ptrdiff_t group = 1;
    for (; packs && (group * pixels->in_step) + bytes <= VECTOR_BYTES; group++)
        packing = v_select(v_first_bytes(group * bytes), packing,
                           v_count_from(group * (pixels->in_step - bytes)));
    s->packing = packing;
    s->group = group;
}

static void pool_block(const struct block *b, void *context) {
    struct sweep *s = context;
    const struct problem *p = b->job->problem;
    /* At stride 1, a row of dense pixels is as good as one wide pixel. */
    const bool flat = b->pixels.in_step == b->bytes && b->pixels.out_step == b->bytes &&
                      b->pixels.count * b->bytes >= VECTOR_BYTES;
    s->block = b;
    s->pixels = flat ? 1 : b->pixels.count;
    s->bytes = flat ? b->pixels.count * b->bytes : b->bytes;
    if (s->bytes < VECTOR_BYTES && !s->group)
        plan_packing(s, b->bytes, &b->pixels);
    s->taps = list_taps(s->offsets, b->taps);
    const int kind = kind_for_tally(p, b->tally, s->kind);
    s->finisher = finisher_for(&s->cache, p, b->tally, kind);
    loop_for(s, kind)(s);
}

static void pool(const struct job *job, int kind) {
    struct sweep sweep;
    sweep.kind = kind;
    sweep.cache.tally = (struct tally){0};
    sweep.group = 0;
    nnpool_visit_blocks(job, pool_block, &sweep);
}

static struct fit fit(const struct problem *p) {
    ptrdiff_t last_tap = 0;
    for (int i = 0; i < AXES; i++)
        last_tap += (most_inside(&p->axis[i]) - 1) * tap_step(&p->axis[i]);
    const bool has_room = last_tap + VECTOR_BYTES <= p->in_bytes;
    return fit_if(nnpool_has_vector_form(p) && most_taps(p) <= PARTIAL_TAPS && has_room, true, 0);
}

VECTOR_KERNEL(direct, .whole_rows = false);

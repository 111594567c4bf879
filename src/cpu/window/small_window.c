/* Any window of modest size: load every tap, reduce, finish, store, in memory order.
 *
 * Lanes run across channels. Where a pixel is narrower than a vector, as in planar tensors, one
 * vector spans several windows, and a shuffle packs their outputs together. */
#include "cpu/frame/frame.h"

_Static_assert(PARTIAL_TAPS - MOST_LISTED_TAPS >= 0, "a window is one partial");

/* Windows of 4 and of 9 taps have unrolled loops, which see them as 2x2 or 3x3. */
struct square {
    int32_t across, down;
};

/* A block's wide pixels, in numbers small enough for a plan to keep. */
struct grid {
    int32_t last_vector; /* Where it starts in a pixel. */
    struct {
        int32_t count, in_step, out_step;
    } pixels, rows;
};

struct window_layout {
    struct square square;
    struct grid grid;            /* Of the whole problem, if it is one. */
    bool is_fixed, fills_vector; /* Which loop the schedule has. */
    bool is_one_grid, is_one_block;
};
LAYOUT_FITS(struct window_layout);

/* What a loop is given. */
struct sweep {
    const struct job *job;
    const struct finish_constants *constants;
    /* For the fixed loops on wide pixels. */
    const struct grid *grid;
    const char *in;
    char *out;
    /* For the others. */
    const struct block *block;
    const ptrdiff_t *offsets;
    int taps;
    ptrdiff_t group; /* How many windows a vector of narrow pixels holds. */
    vec packing;     /* Where in that vector each output byte is. */
};

/* A local copy of a sweep's constants, so that the compiler knows that no store to the output
 * changes them. */
struct window {
    struct finisher f;
    const ptrdiff_t *offsets;
    ptrdiff_t across[3], down[3];
    int taps;
};

/* Arm cannot scale a byte offset as it loads, and GCC would add it twice for each vector. */
ALWAYS_INLINE ptrdiff_t doubled(ptrdiff_t offset) {
    offset *= 2;
    if (SIMD_ISA == NNPOOL_ISA_NEON)
        OPAQUE(offset);
    return offset;
}

/* `fixed_taps` is the window's taps if that is a constant, otherwise 0. */
ALWAYS_INLINE struct window window_of(const struct sweep *s, int fixed_taps) {
    struct window w = {.f = finisher_of(s->constants, s->job->problem), .taps = fixed_taps};
    if (fixed_taps) {
        const struct window_layout *layout = layout_in(s->job->schedule);
        w.f.has_ties = fixed_taps % 2 == 0;
        w.across[1] = layout->square.across;
        w.down[1] = layout->square.down;
        w.across[2] = doubled(w.across[1]);
        w.down[2] = doubled(w.down[1]);
    } else {
        w.offsets = s->offsets;
        w.taps = s->taps;
    }
    return w;
}

ALWAYS_INLINE ptrdiff_t fixed_offset(const struct window *w, int tap, int taps) {
    const int side = taps == 4 ? 2 : 3;
    return w->down[tap / side] + w->across[tap % side];
}

ALWAYS_INLINE vec pool_fixed(const struct window *w, const char *in, int taps, int kind) {
    OPAQUE(in);
    struct state state = taps % 2 ? one_tap(in, kind) : two_taps(in, in + w->across[1], kind);
    UNROLL
    for (int i = 2 - (taps % 2); i < taps; i += 2)
        state = merge(
            state, two_taps(in + fixed_offset(w, i, taps), in + fixed_offset(w, i + 1, taps), kind),
            kind);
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

/* A pixel's last vector may overlap the one before it. */
ALWAYS_INLINE void sweep_grid(const struct sweep *s, int taps, int kind) {
    const struct window w = window_of(s, taps);
    const struct grid *grid = s->grid;
    const ptrdiff_t last = grid->last_vector;
    const ptrdiff_t in_step = grid->pixels.in_step;
    const ptrdiff_t out_step = grid->pixels.out_step;
    const char *in_row = s->in;
    char *out_row = s->out;
    for (int32_t rows_left = grid->rows.count;;) {
        const char *in = in_row;
        char *out = out_row;
        int32_t left = grid->pixels.count;
        do {
            for (ptrdiff_t at = 0; at < last; at += VECTOR_BYTES)
                v_store(out + at, pool_fixed(&w, in + at, taps, kind));
            v_store(out + last, pool_fixed(&w, in + last, taps, kind));
            in += in_step;
            out += out_step;
        } while (--left);
        if (!--rows_left)
            return;
        in_row += grid->rows.in_step;
        out_row += grid->rows.out_step;
    }
}

ALWAYS_INLINE void pool_any_pixel(const struct window *w, const char *in, char *out,
                                  ptrdiff_t bytes, int kind) {
    enum { ABREAST = 4, STRIP = ABREAST * VECTOR_BYTES };
    const bool unrolls = !is_rare(kind) && size_of(kind) != 2;
    ptrdiff_t at = 0;
    for (; unrolls && (bytes - at == STRIP || bytes - at >= STRIP + VECTOR_BYTES); at += STRIP) {
        struct state states[ABREAST];
        reduce_any(states, ABREAST, w, in + at, kind);
        UNROLL
        for (ptrdiff_t v = 0; v < ABREAST; v++)
            v_store(out + at + (v * VECTOR_BYTES), finish_partial(&w->f, states[v], kind));
    }
    vec outputs = v_zero();
    char *to = NULL;
    for (; at < bytes; at += VECTOR_BYTES) {
        const ptrdiff_t first = lesser(at, bytes - VECTOR_BYTES);
        const vec next = pool_vector(w, in + first, 0, kind);
        if (to)
            v_store(to, outputs);
        outputs = next;
        to = out + first;
    }
    if (to)
        v_store(to, outputs);
}

ALWAYS_INLINE void sweep_wide(const struct sweep *s, int kind) {
    const struct block *b = s->block;
    const struct window w = window_of(s, 0);
    const struct loop pixels = b->pixels;
    const ptrdiff_t bytes = b->bytes;
    for (struct row row = first_row(b); row.in; next_row(b, &row))
        for (ptrdiff_t x = 0; x < pixels.count; x++)
            pool_any_pixel(&w, row.in + (x * pixels.in_step), row.out + (x * pixels.out_step),
                           bytes, kind);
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

ALWAYS_INLINE struct groups groups_of(const struct sweep *s, ptrdiff_t last_tap) {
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
                           .last_safe = tensor_end - VECTOR_BYTES - last_tap};
}

/* Whole vectors may be stored within `room` bytes of `out`. */
ALWAYS_INLINE void pool_narrow_row(const struct sweep *s, const struct window *w,
                                   const struct groups *g, const char *in, char *out,
                                   ptrdiff_t room, int fixed_taps, int kind) {
    const ptrdiff_t last = (g->loop.count - 1) * g->loop.out_step;
    ptrdiff_t to = 0;
    /* With few taps, the bounds checks cost more than the pooling. So the groups that need no
     * checks go first, in a loop without them. */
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
    const struct groups g = groups_of(s, fixed_taps ? fixed_offset(&w, fixed_taps - 1, fixed_taps)
                                                    : w.offsets[w.taps - 1]);
    const struct loop rows = b->rows;
    const bool overruns = b->pixels.out_step == b->bytes;
    const bool in_place = runs_in_place(s->job);
    for (struct row first = first_row(b); first.in; next_plane(b, &first)) {
        const char *limit = overrun_limit(b, first, g.row_bytes);
        for (ptrdiff_t y = 0; y < rows.count; y++) {
            const char *in = first.in + (y * rows.in_step);
            char *out = first.out + (y * rows.out_step);
            ptrdiff_t room = overruns ? greater(limit - out, g.row_bytes) : 0;
            /* In place, what lies ahead of the outputs may still be input. */
            if (UNLIKELY(in_place))
                room = in - out >= VECTOR_BYTES ? lesser(room, g.row_bytes) : 0;
            pool_narrow_row(s, &w, &g, in, out, room, fixed_taps, kind);
        }
    }
}

/* Sets how many windows a vector holds, and the shuffle that closes the gaps between them. */
static void set_packing(struct sweep *s, ptrdiff_t bytes, const struct loop *pixels) {
    const bool packs = pixels->out_step == bytes && pixels->in_step >= bytes;
    s->packing = v_packing(bytes, packs ? pixels->in_step : VECTOR_BYTES, &s->group);
}

/* ---- Which loop ---- */

ALWAYS_INLINE void wide(const struct sweep *s, int kind) { sweep_wide(s, kind); }
ALWAYS_INLINE void wide_4(const struct sweep *s, int kind) { sweep_grid(s, 4, kind); }
ALWAYS_INLINE void wide_9(const struct sweep *s, int kind) { sweep_grid(s, 9, kind); }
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
           (int64_t)pixels.count * bytes >= VECTOR_BYTES;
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
    ptrdiff_t offsets[MOST_LISTED_TAPS];
    /* The finish of the latest border block, which the next block can often use again. */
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

/* False if its numbers are too large. Joined pixels leave room for the planes. */
static bool grid_of(struct grid *grid, struct loop *planes, const struct block *b) {
    struct loop loops[3] = {b->pixels, b->rows, b->planes};
    const bool joins = joins_pixels(b->pixels, b->bytes);
    const ptrdiff_t bytes = b->bytes * (joins ? b->pixels.count : 1);
    const struct loop pixels = loops[joins];
    const struct loop rows = loops[joins + 1];
    *planes = joins ? (struct loop){1, 0, 0} : b->planes;
    *grid =
        (struct grid){(int32_t)(bytes - VECTOR_BYTES),
                      {(int32_t)pixels.count, (int32_t)pixels.in_step, (int32_t)pixels.out_step},
                      {(int32_t)rows.count, (int32_t)rows.in_step, (int32_t)rows.out_step}};
    return (bytes | pixels.count | pixels.in_step | pixels.out_step | rows.count | rows.in_step |
            rows.out_step) <= INT32_MAX;
}

static bool pool_as_grids(struct sweep *s, const struct block *b) {
    struct grid grid;
    struct loop planes;
    if (!grid_of(&grid, &planes, b))
        return false;
    s->grid = &grid;
    for (ptrdiff_t i = 0; i < planes.count; i++) {
        s->in = b->in + (i * planes.in_step);
        s->out = b->out + (i * planes.out_step);
        s->job->schedule->loop(s);
    }
    s->grid = NULL;
    return true;
}

static void pool_block(const struct block *b, void *context) {
    struct sweeper *sweeper = context;
    struct sweep *s = &sweeper->sweep;
    const struct schedule *schedule = b->job->schedule;
    const struct window_layout *layout = layout_in(schedule);
    const bool joins = joins_pixels(b->pixels, b->bytes);
    const bool fills_vector = joins || b->bytes >= VECTOR_BYTES;
    const bool is_fixed = layout->is_fixed && b->tally.inside == schedule->full_taps &&
                          fills_vector == layout->fills_vector;
    const int kind = prepare_finish(sweeper, b);
    if (is_fixed && fills_vector && pool_as_grids(s, b))
        return;
    struct block joined;
    s->block = b;
    if (joins) {
        joined = *b;
        joined.bytes *= b->pixels.count;
        joined.pixels.count = 1;
        s->block = &joined;
    }
    if (!fills_vector && !s->group)
        set_packing(s, b->bytes, &b->pixels);
    if (is_fixed && !fills_vector) {
        schedule->loop(s);
    } else {
        s->taps = list_taps(sweeper->offsets, b->taps);
        (fills_vector ? wide_for : narrow_for)(kind)(s);
    }
    s->block = NULL;
}

static NEVER_INLINE void pool_blocks(const struct job *job) {
    const struct window_layout *layout = layout_in(job->schedule);
    struct sweeper sweeper;
    struct sweep *s = &sweeper.sweep;
    s->job = job;
    if (layout->is_one_block && job->is_whole) {
        struct block block;
        place_only_block(&block, job);
        s->block = &block;
        s->constants = &job->schedule->constants;
        set_packing(s, block.bytes, &block.pixels);
        job->schedule->loop(s);
        return;
    }
    s->offsets = sweeper.offsets;
    s->group = 0;
    sweeper.border_tally.inside = 0;
    nnpool_visit_blocks(job, pool_block, &sweeper);
}

static void pool(const struct job *job) {
    const struct schedule *schedule = job->schedule;
    const struct window_layout *layout = layout_in(schedule);
    if (!layout->is_one_grid || !job->is_whole) {
        pool_blocks(job);
        return;
    }
    struct sweep sweep;
    sweep.job = job;
    sweep.constants = &schedule->constants;
    sweep.grid = &layout->grid;
    sweep.in = job->in;
    sweep.out = job->out;
    schedule->loop(&sweep);
}

/* The plan works out the block of a one-block problem, because on the smallest layers
 * nnpool_visit_blocks() would take longer than the pooling. */
static void lay_out_fixed(struct window_layout *layout, const struct problem *p) {
    struct run taps[AXES];
    ptrdiff_t offsets[9];
    full_window(taps, p);
    const int side = list_taps(offsets, taps) == 4 ? 2 : 3;
    layout->square = (struct square){(int32_t)offsets[1], (int32_t)offsets[side]};
    if (!is_one_block(p))
        return;
    struct block block;
    struct loop planes;
    place_only_block(&block, &(struct job){.problem = p});
    layout->is_one_block = !layout->fills_vector;
    layout->is_one_grid =
        layout->fills_vector && grid_of(&layout->grid, &planes, &block) && planes.count == 1;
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
    if (largest.inside > MOST_LISTED_TAPS || last_tap + VECTOR_BYTES > p->in_bytes ||
        !nnpool_has_vector_form(p))
        return UNABLE;

    const struct axis *width = &p->axis[WIDTH];
    const struct loop interior = {length(width->interior), window_step(width), width->out_step};
    const bool joins = joins_pixels(interior, p->pixel_bytes);
    struct window_layout *layout = layout_to_fill(schedule);
    *layout = (struct window_layout){.fills_vector = joins || p->pixel_bytes >= VECTOR_BYTES};

    int kind = plain_kind(p);
    if (is_byte_sum(kind) && has_full_windows)
        kind = byte_sum_kind(p, largest);
    loop_copies *copies = NULL;
    /* In place, a vector that overlaps the one before it would read outputs. */
    const bool overlaps = layout->fills_vector && p->pixel_bytes % VECTOR_BYTES;
    if (has_full_windows && last_tap <= INT32_MAX && !(request->in_place && overlaps))
        copies = fixed_loop(largest.inside, largest.divisor, layout->fills_vector, kind);
    layout->is_fixed = copies != NULL;
    if (layout->is_fixed)
        lay_out_fixed(layout, p);
    else
        copies = layout->fills_vector ? wide_for : narrow_for;
    schedule->is_placed = layout->is_one_grid || layout->is_one_block;
    return nnpool_schedule_loop(schedule, p, request, copies, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(small_window, .family = FAMILY_SMALL_WINDOW, .in_place = true);

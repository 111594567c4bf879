/* The kernel for results that depend on the order of the taps: indices, `ordered` averages, and
 * ONNX Runtime's sum of dequantised taps. Each lane follows one output through its window in
 * row-major order, in float32, which holds each of this kernel's types exactly. Lanes are channels
 * or, in planes, outputs along a row. */
#include "cpu/frame/frame.h"
#include "cpu/indices.h"
#include "cpu/portable/portable.h"

enum { MOST_TAPS = 256 };
_Static_assert(LANES <= 16, "lane_numbers() has no more");

struct sequence {
    const struct block *block;
    struct numbering numbering;
    bool planar;
    int taps; /* As many as are listed: all, or just the first if there are too many. */
    bool listed;
    ptrdiff_t offsets[MOST_TAPS];
    ptrdiff_t numbers[MOST_TAPS]; /* What each adds to an index. */
};

/* The constants of a finish, in float32. */
struct constants {
    vec low, high, divisor, in_scale, in_zero, out_scale, out_zero;
};

struct lanes {
    vec value;
    vec index; /* From the window's first tap. */
};

ALWAYS_INLINE vec lane_numbers(void) {
    static const int32_t ascending[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return v_load(ascending);
}

ALWAYS_INLINE vec load_taps(const char *at, int stride, int dtype) {
    const vec first = v_load_as_f32(at, dtype);
    if (stride == 1)
        return first;
    /* The second load ends at the last tap, so its taps are the odd lanes. */
    const vec second = v_load_as_f32(at + ((ptrdiff_t)(LANES - 1) * dtype_bytes(dtype)), dtype);
    return v_sort_segments(v_evens_and_odds(first, second));
}

ALWAYS_INLINE struct lanes take(struct lanes lanes, vec taps, vec index, const struct constants *k,
                                int kind) {
    if (is_sum(kind)) {
        if (is_integer(dtype_of(kind)))
            taps = v_mul_f32(k->in_scale, v_sub_f32(taps, k->in_zero));
        lanes.value = v_add_f32(lanes.value, taps);
        return lanes;
    }
    if (!is_integer(dtype_of(kind)))
        return (struct lanes){v_select_winner(taps, lanes.value, taps, lanes.value, is_max(kind)),
                              v_select_winner(taps, lanes.value, index, lanes.index, is_max(kind))};
    const vec wins =
        is_max(kind) ? v_greater_f32(taps, lanes.value) : v_greater_f32(lanes.value, taps);
    return (struct lanes){v_select(wins, taps, lanes.value), v_select(wins, index, lanes.index)};
}

ALWAYS_INLINE vec finish_lanes(vec value, const struct constants *k, int kind) {
    const bool integer = is_integer(dtype_of(kind));
    if (is_sum(kind))
        value = v_div_f32(value, k->divisor);
    if (is_sum(kind) && integer) {
        value = v_add_f32(v_div_f32(value, k->out_scale), k->out_zero);
        value = v_select(v_either_nan(value, value), k->low, value);
    }
    if (!integer)
        value = v_or(value, v_either_nan(value, value));
    return v_bound_f32(value, k->low, k->high);
}

/* All of a large window's taps but the first. */
ALWAYS_INLINE struct lanes take_unlisted(const struct sequence *s, const struct constants *k,
                                         struct lanes lanes, const char *in, int stride, int kind) {
    const struct run *taps = s->block->taps;
    const int64_t *numbers = s->numbering.taps;
    for (ptrdiff_t z = 0; z < taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < taps[HEIGHT].count; y++)
            for (ptrdiff_t x = !z && !y; x < taps[WIDTH].count; x++)
                lanes =
                    take(lanes, load_taps(in + tap_offset(taps, z, y, x), stride, dtype_of(kind)),
                         v_splat((int32_t)tap_number(numbers, z, y, x), 4), k, kind);
    return lanes;
}

/* Where `count` adjacent vectors of outputs come from and go to. */
struct target {
    const char *in;
    char *out;
    int64_t *slot;
    int64_t index;
};

ALWAYS_INLINE void pool_vectors(const struct sequence *s, const struct constants *k,
                                struct target t, vec lane_indices, int64_t vector_indices,
                                int count, int stride, int kind) {
    const int dtype = dtype_of(kind);
    const ptrdiff_t bytes = (ptrdiff_t)LANES * size_of(kind);
    struct lanes lanes[4];
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++) {
        const vec first = load_taps(t.in + (v * bytes * stride), stride, dtype);
        lanes[v] = (struct lanes){is_sum(kind) ? v_zero() : first, v_zero()};
        if (is_sum(kind))
            lanes[v] = take(lanes[v], first, v_zero(), k, kind);
    }
    for (int i = 1; i < s->taps; i++) {
        const char *tap = t.in + s->offsets[i];
        const vec index = v_splat((int32_t)s->numbers[i], 4);
        UNROLL
        for (ptrdiff_t v = 0; v < count; v++)
            lanes[v] = take(lanes[v], load_taps(tap + (v * bytes * stride), stride, dtype), index,
                            k, kind);
    }
    if (count == 1 && !s->listed)
        lanes[0] = take_unlisted(s, k, lanes[0], t.in, stride, kind);
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++) {
        v_store_from_f32(t.out + (v * bytes), finish_lanes(lanes[v].value, k, kind), dtype);
        if (!is_sum(kind))
            v_store_indices(t.slot + (v * LANES), t.index + (v * vector_indices),
                            v_add(lanes[v].index, lane_indices, 4));
    }
}

ALWAYS_INLINE struct constants constants_of(const struct block *b, int kind) {
    const struct finish *f = &b->job->problem->finish;
    const bool clamps = !is_requantised_later(f, kind);
    return (struct constants){v_splat_f32(clamps ? (float)f->low : -INFINITE),
                              v_splat_f32(clamps ? (float)f->high : INFINITE),
                              v_splat_f32((float)b->tally.divisor),
                              v_splat_f32(f->in.scale),
                              v_splat_f32((float)f->in.zero_point),
                              v_splat_f32(f->out.scale),
                              v_splat_f32((float)f->out.zero_point)};
}

/* Other kinds have one loop for both strides, and that takes a vector at a time. */
ALWAYS_INLINE bool is_common(int kind) { return size_of(kind) != 2; }

ALWAYS_INLINE void pool_lines(const struct sequence *s, int stride, int kind) {
    enum { AT_ONCE = 4 };
    const struct block *b = s->block;
    const struct constants k = constants_of(b, kind);
    const struct numbering numbering = s->numbering;
    const struct loop pixels = b->pixels;
    const ptrdiff_t size = size_of(kind);
    const ptrdiff_t lines = s->planar ? 1 : b->pixels.count;
    const ptrdiff_t count = s->planar ? b->pixels.count : b->bytes / size;
    const int64_t index_step = s->planar ? s->numbering.pixels : s->numbering.channel;
    const vec lane_indices = v_mul_32(lane_numbers(), v_splat((int32_t)index_step, 4));
    for (struct row row = first_row(b); row.in; next_row(b, &row))
        for (ptrdiff_t x = 0; x < lines; x++)
            for (ptrdiff_t next = 0; next < count;) {
                const ptrdiff_t i = lesser(next, count - LANES);
                struct target t = {row.in + (x * pixels.in_step) + (i * stride * size),
                                   row.out + (x * pixels.out_step) + (i * size), NULL, 0};
                if (!is_sum(kind)) {
                    t.slot = slot_at(&numbering, row, x, i);
                    t.index = index_at(&numbering, row, x, 0) + (i * index_step);
                }
                const bool several =
                    is_common(kind) && s->listed && count - next >= (ptrdiff_t)AT_ONCE * LANES;
                if (several)
                    pool_vectors(s, &k, t, lane_indices, LANES * index_step, AT_ONCE, stride, kind);
                else
                    pool_vectors(s, &k, t, lane_indices, 0, 1, stride, kind);
                next += several ? AT_ONCE * LANES : LANES;
            }
}

static inline int lane_stride(const struct problem *p) {
    return p->channels == 1 && p->axis[WIDTH].stride == 2 ? 2 : 1;
}

ALWAYS_INLINE void adjacent(const struct sequence *s, int kind) {
    pool_lines(s, is_common(kind) ? 1 : lane_stride(s->block->job->problem), kind);
}

ALWAYS_INLINE void alternate(const struct sequence *s, int kind) {
    if (is_common(kind))
        pool_lines(s, 2, kind);
}

/* The lane that a search in row-major order would have ended on. */
static int winning_lane(const float *values, const int32_t *indices, bool largest) {
    int best = 0;
    for (int i = 1; i < LANES; i++) {
        const bool later = indices[i] > indices[best];
        bool wins = largest ? values[i] > values[best] : values[i] < values[best];
        if (__builtin_isnan(values[i]))
            wins = later || !__builtin_isnan(values[best]);
        if (wins || (values[i] == values[best] && !later))
            best = i;
    }
    return best;
}

/* For long planar windows that are few, lanes are taps along the window's rows instead. */
ALWAYS_INLINE void search_window(const struct sequence *s, const struct constants *k,
                                 struct target t, int kind) {
    const int dtype = dtype_of(kind);
    const struct run *taps = s->block->taps;
    struct lanes lanes = {v_load_as_f32(t.in, dtype), lane_numbers()};
    for (ptrdiff_t z = 0; z < taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < taps[HEIGHT].count; y++)
            for (ptrdiff_t next = 0; next < taps[WIDTH].count; next += LANES) {
                const ptrdiff_t x = lesser(next, taps[WIDTH].count - LANES);
                const vec first = v_splat((int32_t)tap_number(s->numbering.taps, z, y, x), 4);
                lanes = take(lanes, v_load_as_f32(t.in + tap_offset(taps, z, y, x), dtype),
                             v_add(first, lane_numbers(), 4), k, kind);
            }
    float values[LANES];
    int32_t indices[LANES];
    char outputs[VECTOR_BYTES];
    v_store(values, lanes.value);
    v_store(indices, lanes.index);
    v_store_from_f32(outputs, finish_lanes(lanes.value, k, kind), dtype);
    const ptrdiff_t lane = winning_lane(values, indices, is_max(kind));
    copy_bytes(t.out, outputs + (lane * size_of(kind)), (size_t)size_of(kind));
    *t.slot = t.index + indices[lane];
}

ALWAYS_INLINE void search(const struct sequence *s, int kind) {
    const struct block *b = s->block;
    const struct constants k = constants_of(b, kind);
    for (struct row row = first_row(b); row.in; next_row(b, &row))
        for (ptrdiff_t x = 0; x < b->pixels.count; x++)
            search_window(s, &k,
                          (struct target){row.in + (x * b->pixels.in_step),
                                          row.out + (x * b->pixels.out_step),
                                          slot_at(&s->numbering, row, x, 0),
                                          index_at(&s->numbering, row, x, 0)},
                          kind);
}

SPECIALISE(adjacent, IN_ORDER)
SPECIALISE(alternate, IN_ORDER)
SPECIALISE(search, INDEXED)

/* The portable kernel gives the same bits, and takes the blocks that cannot fill a vector. */
static void pool_portably(const struct block *block, int kind) {
    struct problem problem = *block->job->problem;
    struct job job = *block->job;
    struct block copy = *block;
    if (is_requantised_later(&problem.finish, kind))
        problem.finish = (struct finish){.low_code = INT32_MIN, .high_code = INT32_MAX};
    job.problem = &problem;
    copy.job = &job;
    nnpool_pool_block(&copy, NULL);
}

static void list_sequence(struct sequence *s, const struct run taps[AXES]) {
    s->listed = s->block->tally.inside <= MOST_TAPS;
    s->taps = 1;
    if (!s->listed)
        return;
    struct run numbers[AXES];
    for (int i = 0; i < AXES; i++)
        numbers[i] = (struct run){taps[i].count, (ptrdiff_t)s->numbering.taps[i]};
    list_taps(s->numbers, numbers);
    s->taps = list_taps(s->offsets, taps);
}

static bool fills_lanes_along_rows(const struct problem *p) {
    const struct axis *width = &p->axis[WIDTH];
    return has_dense_rows(p) && width->stride <= 2 && length(width->interior) >= LANES;
}

static bool can_search(const struct problem *p) {
    const struct axis *width = &p->axis[WIDTH];
    return p->indices_bytes && tap_step(width) == p->pixel_bytes && width->dilation == 1 &&
           most_inside(width) >= LANES;
}

/* Pools up to LANES rows of a block that is narrower than a vector, from `first` on. Whole vectors
 * of such windows go to a buffer, where the block's own start at lane `back`. */
static void pool_narrow_rows(struct sequence *s, const struct block *b, const struct numbering *n,
                             struct row first, ptrdiff_t back) {
    char outputs[LANES][VECTOR_BYTES];
    int64_t indices[LANES][LANES];
    struct block wide = *b;
    wide.in = first.in - (back * b->pixels.in_step);
    wide.out = outputs[0];
    wide.planes.count = 1;
    wide.rows = (struct loop){lesser(b->rows.count - first.index, LANES), b->rows.in_step,
                              sizeof outputs[0]};
    wide.pixels.count = LANES;
    s->block = &wide;
    s->numbering.first = index_at(n, first, -back, 0);
    s->numbering.slot = indices[0];
    s->numbering.row_slots = LANES;
    b->job->schedule->loop(s);
    s->block = b;
    const ptrdiff_t bytes = b->pixels.count * b->bytes;
    for (ptrdiff_t y = 0; y < wide.rows.count; y++, next_row(b, &first)) {
        copy_short(first.out, outputs[y] + (back * b->bytes), bytes);
        for (ptrdiff_t x = 0; n->slot && x < b->pixels.count; x++)
            *slot_at(n, first, x, 0) = indices[y][back + x];
    }
}

/* For the borders of planar rows. The interior is a vector wide, so the loads find room. */
static void pool_narrow(struct sequence *s) {
    const struct block *b = s->block;
    const struct numbering n = s->numbering;
    const struct axis *width = &b->job->problem->axis[WIDTH];
    const ptrdiff_t last_tap = b->first_tap[WIDTH] + ((b->taps[WIDTH].count - 1) * width->dilation);
    const ptrdiff_t back = greater(LANES - 1 - ((width->in - 1 - last_tap) / width->stride), 0);
    for (struct row plane = first_row(b); plane.in; next_plane(b, &plane))
        for (ptrdiff_t y = 0; y < b->rows.count; y += LANES)
            pool_narrow_rows(s, b, &n,
                             (struct row){plane.in + (y * b->rows.in_step),
                                          plane.out + (y * b->rows.out_step), plane.plane, y},
                             back);
}

static void pool_block(const struct block *block, void *context) {
    (void)context;
    const int kind = block->job->schedule->kind;
    const struct problem *p = block->job->problem;
    struct sequence s;
    s.block = block;
    s.planar = p->channels == 1;
    s.numbering = is_sum(kind) ? (struct numbering){0} : numbering_of(block);
    if (!s.planar || (fills_lanes_along_rows(p) && block->pixels.count >= LANES)) {
        list_sequence(&s, block->taps);
        block->job->schedule->loop(&s);
    } else if (can_search(p) && block->taps[WIDTH].count >= LANES) {
        search_for(kind)(&s);
    } else if (fills_lanes_along_rows(p)) {
        list_sequence(&s, block->taps);
        pool_narrow(&s);
    } else {
        pool_portably(block, kind);
    }
}

static void pool(const struct job *job) { nnpool_visit_blocks(job, pool_block, NULL); }

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    const struct axis *width = &p->axis[WIDTH];
    const bool along_rows = p->channels == 1 && (fills_lanes_along_rows(p) || can_search(p));
    /* Indices within one image are kept in 32 bits. */
    const int64_t image = (int64_t)p->axis[DEPTH].in * p->axis[HEIGHT].in * width->in * p->channels;
    const bool wanted = p->indices_bytes ? image <= INT32_MAX : sums_in_order(p);
    if (!wanted || (p->channels < LANES && !along_rows))
        return UNABLE;
    const int kind = plain_kind(p);
    loop_copies *copies = lane_stride(p) == 2 && is_common(kind) ? alternate_for : adjacent_for;
    return nnpool_schedule_loop(schedule, p, request, copies, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(ordered, .family = FAMILY_ORDERED);

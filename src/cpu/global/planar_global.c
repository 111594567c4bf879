/* Global pooling of dense planes. Each plane is reduced to one vector, and the vectors of several
 * planes are then reduced across their lanes together, which costs little more than one would. */
#include "cpu/frame/frame.h"

enum {
    SHORT_BYTES = 16 * VECTOR_BYTES,
    BATCH = 256, /* Planes between finishes. */
};

struct stack {
    vec mask; /* The bytes of a plane's last vector that no other vector holds. */
    const char *in, *end;
    ptrdiff_t planes, step, bytes;
    ptrdiff_t body; /* The bytes in the plane's other vectors. */
    /* Where the last vector starts. It ends with the plane, unless the plane is shorter than a
     * vector. */
    ptrdiff_t last;
    vec *totals; /* One 32-bit lane for each plane. */
};

/* Lanes need no order here, so elements widen the cheapest way. */
ALWAYS_INLINE vec lanes_of(vec taps, int kind) {
    if (!is_sum(kind) || size_of(kind) == 4)
        return partial_of(taps, kind).part[0];
    if (is_integer(dtype_of(kind)))
        return v_sum_neighbours(taps, size_of(kind), dtype_of(kind));
    const struct state halves = partial_of(taps, kind);
    return add_floats(halves.part[0], halves.part[1], kind);
}

ALWAYS_INLINE vec add_vector(vec partial, const char *at, int kind) {
    return merge_lanes(partial, lanes_of(v_load(at), kind), partial_lane(kind), kind);
}

ALWAYS_INLINE vec widened(vec partial, int kind) {
    return is_byte_sum(kind) ? v_sum_neighbours(partial, 2, dtype_of(kind)) : partial;
}

ALWAYS_INLINE vec merge_wide(vec a, vec b, int kind) { return merge_lanes(a, b, 4, kind); }

ALWAYS_INLINE vec masked(vec taps, vec mask, int kind) {
    return lanes_of(is_sum(kind) ? v_and(taps, mask) : v_select(mask, taps, neutral(kind)), kind);
}

/* A long plane: four chains, so that no add waits for the one before. */
ALWAYS_INLINE vec reduce_long(const char *in, ptrdiff_t body, vec tail, int kind) {
    enum { STRIP = 8 * VECTOR_BYTES };
    /* Each byte lane is a pair already, and two chains are added before they are widened. */
    const ptrdiff_t partial_bytes = (ptrdiff_t)(is_byte_sum(kind) ? 14 : 16) * STRIP;
    vec total = widened(tail, kind);
    for (const char *const stop = in + body; in < stop;) {
        vec chains[4] = {neutral(kind), neutral(kind), neutral(kind), neutral(kind)};
        const ptrdiff_t bytes = lesser(stop - in, partial_bytes);
        const char *end = in + bytes;
        for (const char *strips_end = in + (bytes & -STRIP); in < strips_end; in += STRIP) {
            UNROLL
            for (ptrdiff_t i = 0; i < 8; i++)
                chains[i % 4] = add_vector(chains[i % 4], in + (i * VECTOR_BYTES), kind);
        }
        for (; in < end; in += VECTOR_BYTES)
            chains[0] = add_vector(chains[0], in, kind);
        const int lane = partial_lane(kind);
        const vec low = widened(merge_lanes(chains[0], chains[1], lane, kind), kind);
        const vec high = widened(merge_lanes(chains[2], chains[3], lane, kind), kind);
        total = merge_wide(total, merge_wide(low, high, kind), kind);
    }
    return total;
}

ALWAYS_INLINE vec merge_neighbours(vec a, vec b, int kind) {
    return merge_wide(v_unzip(a, b, 0, 4), v_unzip(a, b, 1, 4), kind);
}

/* Within each segment, lane i of the result is the reduction of planes[i]. */
ALWAYS_INLINE vec reduce_four(const vec planes[4], int kind) {
    return merge_neighbours(merge_neighbours(planes[0], planes[1], kind),
                            merge_neighbours(planes[2], planes[3], kind), kind);
}

/* Lane i of the result is the reduction of planes[i]. Narrower elements end in its low bytes. */
ALWAYS_INLINE vec reduce_across(const vec planes[LANES], int kind) {
    vec fours[SEGMENTS];
    UNROLL
    for (ptrdiff_t i = 0; i < SEGMENTS; i++)
        fours[i] = reduce_four(planes + (4 * i), kind);
    UNROLL
    for (ptrdiff_t left = SEGMENTS / 2; left; left /= 2) {
        UNROLL
        for (ptrdiff_t i = 0; i < left; i++)
            fours[i] = merge_wide(v_split_segments(fours[2 * i], fours[(2 * i) + 1], 0),
                                  v_split_segments(fours[2 * i], fours[(2 * i) + 1], 1), kind);
    }
    vec all = fours[0];
    UNROLL
    for (int bytes = 2; bytes >= total_lane(kind); bytes /= 2)
        all = merge_wide(all, v_shift_right_u32(all, 8 * bytes), kind);
    return all;
}

/* `count` short planes side by side, each into a vector of its own. */
ALWAYS_INLINE void reduce_short(vec *planes, const struct stack *s, const char *in, int count,
                                int kind) {
    vec chains[LANES];
    const char *last = in + s->last;
    UNROLL
    for (ptrdiff_t i = 0; i < count; i++, last += s->step) {
        OPAQUE(last);
        chains[i] = masked(count == 1 ? v_load_before(last, s->end) : v_load(last), s->mask, kind);
    }
    for (ptrdiff_t at = 0; at < s->body; at += VECTOR_BYTES) {
        const char *next = in + at;
        UNROLL
        for (ptrdiff_t i = 0; i < count; i++, next += s->step) {
            OPAQUE(next);
            chains[i] = add_vector(chains[i], next, kind);
        }
    }
    UNROLL
    for (ptrdiff_t i = 0; i < count; i++)
        planes[i] = widened(chains[i], kind);
}

/* Sums of planes that fit a segment, so that a vector holds one in each. */
ALWAYS_INLINE vec sum_tiny(const struct stack *s, const char *in, int kind) {
    const vec mask = v_load_segments((const char *)&s->mask, (const ptrdiff_t[4]){0}, 1);
    const ptrdiff_t offsets[4] = {0, 4 * s->step, 8 * s->step, 12 * s->step};
    vec planes[4];
    UNROLL
    for (ptrdiff_t i = 0; i < 4; i++, in += s->step) {
        OPAQUE(in);
        planes[i] = widened(masked(v_load_segments(in, offsets, 1), mask, kind), kind);
    }
    return reduce_four(planes, kind);
}

/* Long planes, or the last few short ones. */
ALWAYS_INLINE vec reduce_in_turn(const struct stack *s, const char *in, ptrdiff_t count, int kind) {
    vec planes[LANES];
    for (ptrdiff_t i = 0; i < LANES; i++) {
        const char *plane = in + (lesser(i, count - 1) * s->step);
        if (i >= count)
            planes[i] = v_zero();
        else if (s->body > SHORT_BYTES)
            planes[i] =
                reduce_long(plane, s->body, masked(v_load(plane + s->last), s->mask, kind), kind);
        else
            reduce_short(&planes[i], s, plane, 1, kind);
    }
    return reduce_across(planes, kind);
}

ALWAYS_INLINE void reduce_planes(const struct stack *stack, int kind) {
    const struct stack s = *stack;
    vec *total = s.totals;
    ptrdiff_t first = 0;
    for (; s.body <= SHORT_BYTES && first + LANES <= s.planes; first += LANES) {
        const char *in = s.in + (first * s.step);
        if (s.end - in < ((LANES - 1) * s.step) + s.last + VECTOR_BYTES)
            break;
        if (SEGMENTS > 1 && is_byte_sum(kind) && s.bytes <= SEGMENT_BYTES) {
            *total++ = sum_tiny(&s, in, kind);
            continue;
        }
        vec planes[LANES];
        reduce_short(planes, &s, in, LANES, kind);
        *total++ = reduce_across(planes, kind);
    }
    for (; first < s.planes; first += LANES)
        *total++ = reduce_in_turn(&s, s.in + (first * s.step), s.planes - first, kind);
}
SPECIALISE(reduce_planes, PLANES)

static void scatter(char *out, ptrdiff_t out_step, const char *from, ptrdiff_t from_step,
                    ptrdiff_t count, int size) {
    for (ptrdiff_t i = 0; i < count; i++)
        copy_short(out + (i * out_step), from + (i * from_step), size);
}

static void put_outputs(const struct job *job, const struct stack *s, char *out) {
    const struct problem *p = job->problem;
    const struct finish_constants *constants = &job->schedule->constants;
    const ptrdiff_t out_step = p->planes.out_step;
    const int kind = job->schedule->kind;
    const int size = size_of(kind);
    if (!is_sum(kind)) {
        const struct finisher f = finisher_of(constants, p);
        for (ptrdiff_t i = 0; i < divide_up(s->planes, LANES); i++)
            s->totals[i] = clamp_as(&f, s->totals[i], kind);
        scatter(out, out_step, (const char *)s->totals, 4, s->planes, size);
    } else if (out_step == size) {
        nnpool_finish_totals(constants, p, s->totals, s->planes, out, kind);
    } else {
        nnpool_finish_totals(constants, p, s->totals, s->planes, (char *)s->totals, kind);
        scatter(out, out_step, (const char *)s->totals, size, s->planes, size);
    }
}

static void pool(const struct job *job) {
    const struct problem *p = job->problem;
    const struct region *r = &job->region;
    vec totals[BATCH / LANES];
    const ptrdiff_t bytes = job->schedule->full_taps * p->pixel_bytes;
    struct stack stack = {.end = job->in + p->in_bytes,
                          .step = p->planes.in_step,
                          .bytes = bytes,
                          .body = (bytes - 1) & -VECTOR_BYTES,
                          .last = greater(bytes - VECTOR_BYTES, 0),
                          .totals = totals};
    stack.mask = v_xor(v_first_bytes(bytes - stack.last), v_first_bytes(stack.body - stack.last));
    for (ptrdiff_t image = r->batch.begin; image < r->batch.end; image++)
        for (ptrdiff_t first = r->planes.begin; first < r->planes.end; first += BATCH) {
            const struct place place = plane_at(job, image, first);
            stack.in = job->in + place.in;
            stack.planes = lesser(BATCH, r->planes.end - first);
            /* The finish reads up to four vectors of totals at a time. */
            for (ptrdiff_t i = divide_up(stack.planes, LANES); i % 4; i++)
                totals[i] = v_zero();
            job->schedule->loop(&stack);
            put_outputs(job, &stack, job->out + place.out);
        }
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    /* reduce_long() keeps a float sum within the error bound up to here. */
    enum { MOST_FLOAT_BYTES = 96 * 128 * VECTOR_BYTES };
    if (p->channels != 1 || !is_global(p) || !has_dense_planes(p) || p->in_bytes < VECTOR_BYTES)
        return UNABLE;
    const int kind = plain_kind(p);
    const int64_t most_bytes = is_float_sum(kind) ? MOST_FLOAT_BYTES : INT32_MAX;
    if (most_taps(p) * p->pixel_bytes > most_bytes || !nnpool_has_vector_form(p))
        return UNABLE;
    return nnpool_schedule_loop(schedule, p, request, reduce_planes_for, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(planar_global, .family = FAMILY_PLANAR_GLOBAL, .in_place = true);

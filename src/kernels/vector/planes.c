/* Global pooling of dense planes. Each plane is reduced to one vector, and the vectors of several
 * planes are then reduced across their lanes together, which costs little more than one would. */
#include "kernels/vector/vector.h"

enum {
    LANES = VECTOR_BYTES / 4,
    BATCH = 256, /* Planes between finishes. */
};

struct stack {
    const char *in;
    ptrdiff_t planes, step, bytes;
    ptrdiff_t safe_planes; /* Those whose tail can be loaded forwards. */
    vec *totals;           /* One 32-bit lane for each plane. */
};

/* Lanes need no order here, so bytes widen the cheapest way. */
ALWAYS_INLINE vec lanes_of(vec taps, int kind) {
    return is_byte_sum(kind) ? v_sum_neighbours(taps, 1, dtype_of(kind)) : taps;
}

ALWAYS_INLINE vec add_vector(vec partial, const char *at, int kind) {
    return merge_lanes(partial, lanes_of(v_load(at), kind), partial_lane(kind), kind);
}

ALWAYS_INLINE vec widened(vec partial, int kind) {
    return is_byte_sum(kind) ? v_sum_neighbours(partial, 2, dtype_of(kind)) : partial;
}

ALWAYS_INLINE vec merge_wide(vec a, vec b, int kind) { return merge_lanes(a, b, 4, kind); }

ALWAYS_INLINE vec masked_tail(const char *at, vec mask, int kind) {
    const vec taps = v_load(at);
    return lanes_of(is_sum(kind) ? v_and(taps, mask) : v_select(mask, taps, neutral(kind)), kind);
}

/* A long plane: four chains, so that no add waits for the one before. */
ALWAYS_INLINE vec reduce_long(const char *in, ptrdiff_t body, vec tail, int kind) {
    enum { STRIP = 4 * VECTOR_BYTES, PARTIAL_BYTES = 32 * STRIP };
    vec total = widened(tail, kind);
    for (ptrdiff_t at = 0; at < body;) {
        vec chains[4] = {neutral(kind), neutral(kind), neutral(kind), neutral(kind)};
        const ptrdiff_t end = lesser(body, at + PARTIAL_BYTES);
        for (; at + STRIP <= end; at += STRIP) {
            UNROLL
            for (ptrdiff_t i = 0; i < 4; i++)
                chains[i] = add_vector(chains[i], in + at + (i * VECTOR_BYTES), kind);
        }
        for (; at < end; at += VECTOR_BYTES)
            chains[0] = add_vector(chains[0], in + at, kind);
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

/* Lane i of the result is the reduction of planes[i]. Narrower elements end in its low bytes. */
ALWAYS_INLINE vec reduce_across(const vec planes[LANES], int kind) {
    vec fours[SEGMENTS];
    UNROLL
    for (ptrdiff_t i = 0; i < SEGMENTS; i++)
        fours[i] = merge_neighbours(
            merge_neighbours(planes[4 * i], planes[(4 * i) + 1], kind),
            merge_neighbours(planes[(4 * i) + 2], planes[(4 * i) + 3], kind), kind);
    vec all = fours[0];
    if (SEGMENTS > 1)
        all = merge_wide(v_join_segments(fours[0], fours[SEGMENTS - 1], 0),
                         v_join_segments(fours[0], fours[SEGMENTS - 1], 1), kind);
    UNROLL
    for (int bytes = 2; bytes >= total_lane(kind); bytes /= 2)
        all = merge_wide(all, v_shift_right_u32(all, 8 * bytes), kind);
    return all;
}

ALWAYS_INLINE void reduce_planes(const struct stack *s, int kind) {
    enum { SHORT_BYTES = 16 * VECTOR_BYTES };
    const ptrdiff_t step = s->step;
    const ptrdiff_t body = (s->bytes - 1) / VECTOR_BYTES * VECTOR_BYTES;
    const vec mask = v_first_bytes(s->bytes - body);
    ptrdiff_t first = 0;
    vec planes[LANES];
    for (; body <= SHORT_BYTES && first + LANES <= s->safe_planes; first += LANES) {
        const char *in = s->in + (first * step);
        vec chains[LANES];
        UNROLL
        for (ptrdiff_t i = 0; i < LANES; i++)
            chains[i] = masked_tail(in + (i * step) + body, mask, kind);
        for (ptrdiff_t at = 0; at < body; at += VECTOR_BYTES) {
            UNROLL
            for (ptrdiff_t i = 0; i < LANES; i++)
                chains[i] = add_vector(chains[i], in + (i * step) + at, kind);
        }
        UNROLL
        for (ptrdiff_t i = 0; i < LANES; i++)
            chains[i] = widened(chains[i], kind);
        s->totals[first / LANES] = reduce_across(chains, kind);
    }
    for (; first < s->planes; first += LANES) {
        for (ptrdiff_t i = 0; i < LANES; i++) {
            planes[i] = neutral(kind);
            if (first + i >= s->planes)
                continue;
            const char *in = s->in + ((first + i) * step);
            const char *tail = in + body;
            if (first + i >= s->safe_planes) {
                copy_short((char *)&planes[i], tail, s->bytes - body);
                tail = (const char *)&planes[i];
            }
            vec chain = masked_tail(tail, mask, kind);
            for (ptrdiff_t at = 0; body <= SHORT_BYTES && at < body; at += VECTOR_BYTES)
                chain = add_vector(chain, in + at, kind);
            planes[i] =
                body <= SHORT_BYTES ? widened(chain, kind) : reduce_long(in, body, chain, kind);
        }
        s->totals[first / LANES] = reduce_across(planes, kind);
    }
}
SPECIALISE(reduce_planes, GENERAL_KINDS)

static void finish_extrema(const struct finisher *finisher, vec *totals, ptrdiff_t count,
                           int dtype) {
    for (ptrdiff_t i = 0; i < divide_up(count, LANES); i++)
        totals[i] = clamp(finisher, totals[i], dtype);
}

static void scatter(char *out, ptrdiff_t out_step, const char *from, ptrdiff_t from_step,
                    ptrdiff_t count, int size) {
    for (ptrdiff_t i = 0; i < count; i++)
        copy_short(out + (i * out_step), from + (i * from_step), size);
}

static void pool_block(const struct block *b, void *context) {
    const int kind = *(const int *)context;
    const int size = size_of(kind);
    const struct problem *p = b->job->problem;
    struct finisher finisher;
    nnpool_finisher_init(&finisher, p, b->tally, kind);
    vec totals[BATCH / LANES];
    struct stack stack = {
        .step = b->planes.in_step, .bytes = (ptrdiff_t)b->tally.inside * size, .totals = totals};
    const ptrdiff_t last_safe = p->in_bytes - round_up(stack.bytes, VECTOR_BYTES);
    for (ptrdiff_t first = 0; first < b->planes.count; first += BATCH) {
        stack.in = b->in + (first * stack.step);
        stack.planes = stack.safe_planes = lesser(BATCH, b->planes.count - first);
        while (stack.safe_planes &&
               (stack.in - b->job->in) + ((stack.safe_planes - 1) * stack.step) > last_safe)
            stack.safe_planes--;
        for (ptrdiff_t i = divide_up(stack.planes, LANES); i % 4; i++)
            totals[i] = v_zero();
        reduce_planes_for(kind)(&stack);

        char *out = b->out + (first * b->planes.out_step);
        if (!is_sum(kind)) {
            finish_extrema(&finisher, totals, stack.planes, p->dtype);
            scatter(out, b->planes.out_step, (const char *)totals, 4, stack.planes, size);
        } else if (b->planes.out_step == size) {
            nnpool_finish_totals(&finisher, totals, stack.planes, out, p->dtype);
        } else {
            nnpool_finish_totals(&finisher, totals, stack.planes, (char *)totals, p->dtype);
            scatter(out, b->planes.out_step, (const char *)totals, size, stack.planes, size);
        }
    }
}

static void pool(const struct job *job, int kind) { nnpool_visit_blocks(job, pool_block, &kind); }

static struct fit fit(const struct problem *p) {
    /* reduce_long() keeps a float sum within the error bound up to here. */
    enum { MOST_FLOAT_BYTES = 96 * 128 * VECTOR_BYTES };
    ptrdiff_t bytes = p->pixel_bytes;
    bool able = has_vector_form(p) && p->channels == 1;
    for (int i = WIDTH; able && i >= DEPTH; i--) {
        able = is_whole(&p->axis[i]) && (p->axis[i].in == 1 || p->axis[i].in_step == bytes);
        bytes *= p->axis[i].in;
    }
    return fit_if(able && (!is_float_sum(general_kind(p)) || bytes <= MOST_FLOAT_BYTES), true, 0);
}

VECTOR_KERNEL(planes, .whole_rows = false);

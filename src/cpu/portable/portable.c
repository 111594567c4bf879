/* The kernel that takes every problem: plain C, one output at a time, in wide accumulators. */
#include "cpu/portable/portable.h"

#include "base/element.h"
#include "base/power.h"
#include "cpu/indices.h"
#include "problem/rounding.h"

enum method {
    BY_MAX,
    BY_MIN,
    BY_SUM,
    BY_FLOAT_SUM, /* Tap by tap in float32: `ordered`, or dequantised. */
    BY_MAGNITUDE, /* The largest, by which a norm scales its taps so that no power overflows. */
    BY_POWERS,
};

struct total {
    int64_t code;
    double real;
    float running;
    double scale;
    int64_t index; /* Of the extreme, from the window's first tap. */
};

struct pooling {
    const struct block *block;
    const struct problem *problem;
    struct scaler scaler;
    struct numbering numbering;
};

ALWAYS_INLINE void add_code(struct total *total, int64_t code, int64_t index,
                            const struct finish *finish, enum method method) {
    if (method == BY_SUM) {
        total->code += code;
    } else if (method == BY_FLOAT_SUM) {
        total->running += finish->in.scale * (float)((int32_t)code - finish->in.zero_point);
    } else if (method == BY_MAX ? code > total->code : code < total->code) {
        total->code = code;
        total->index = index;
    }
}

ALWAYS_INLINE void add_real(struct total *total, double real, int64_t index, double p,
                            enum method method) {
    if (method == BY_MAGNITUDE || method == BY_POWERS)
        real = __builtin_fabs(real);
    if (method == BY_SUM) {
        total->real += real;
    } else if (method == BY_FLOAT_SUM) {
        total->running += (float)real;
    } else if (method == BY_POWERS) {
        total->real += nnpool_power(real / total->scale, p);
    } else if (__builtin_isnan(real) ||
               (method == BY_MIN ? real < total->real : real > total->real)) {
        total->real = real;
        total->index = index;
    }
}

ALWAYS_INLINE struct total reduce(const struct pooling *w, const char *first, double scale,
                                  enum method method, int dtype) {
    const struct run *taps = w->block->taps;
    const int64_t *numbers = w->numbering.taps;
    struct total total = {0, 0, 0, scale, 0};
    if (method == BY_MAX || method == BY_MIN) {
        total.code = is_integer(dtype) ? load_integer(first, dtype) : 0;
        total.real = method == BY_MAX ? -INFINITE : INFINITE;
    }
    for (ptrdiff_t z = 0; z < taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < taps[HEIGHT].count; y++)
            for (ptrdiff_t x = 0; x < taps[WIDTH].count; x++) {
                const char *tap = first + tap_offset(taps, z, y, x);
                const int64_t index = tap_number(numbers, z, y, x);
                if (is_integer(dtype))
                    add_code(&total, load_integer(tap, dtype), index, &w->problem->finish, method);
                else
                    add_real(&total, load_real(tap, dtype), index, w->problem->p, method);
            }
    return total;
}

ALWAYS_INLINE double norm(const struct pooling *w, const char *first, double largest, int dtype) {
    const struct problem *p = w->problem;
    if (largest == 0 || largest - largest != 0 || (has_op(NNPOOL_LP) && p->p == INFINITE))
        return largest;
    /* A power of two divides exactly, but a large p needs the largest tap to become 1. */
    const double power_of_two = double_of_bits(bits_of_double(largest) & 0x7FF0000000000000ULL);
    const double scale = p->p <= 2 && power_of_two > 0 ? power_of_two : largest;
    const double sum = reduce(w, first, scale, BY_POWERS, dtype).real;
    if (has_op(NNPOOL_LP) && p->p != 2)
        return scale * nnpool_power(sum, 1 / p->p);
    return scale * square_root(sum / (double)w->block->tally.divisor);
}

ALWAYS_INLINE int32_t finish_code(const struct pooling *w, struct total total, enum method method) {
    const struct finish *finish = &w->problem->finish;
    if (method == BY_FLOAT_SUM)
        return nnpool_scale_real_sum(finish, total.running, w->block->tally.divisor);
    if (method == BY_SUM || finish->requantises)
        return nnpool_scale_sum(&w->scaler, finish, total.code);
    return (int32_t)lesser(greater((ptrdiff_t)total.code, finish->low_code), finish->high_code);
}

ALWAYS_INLINE double finish_real(const struct pooling *w, const char *first, struct total total,
                                 enum method method, int dtype) {
    const struct finish *finish = &w->problem->finish;
    double real = total.real;
    if (method == BY_SUM)
        real /= (double)w->block->tally.divisor;
    if (method == BY_FLOAT_SUM)
        real = total.running / (float)w->block->tally.divisor;
    if (method == BY_MAGNITUDE)
        real = norm(w, first, real, dtype);
    if (__builtin_isnan(real))
        return double_of_bits(UINT64_MAX); /* The NaN that vector kernels give. */
    real = real < finish->low ? finish->low : real;
    return real > finish->high ? finish->high : real;
}

ALWAYS_INLINE void pool_by(const struct pooling *w, enum method method, int dtype) {
    const struct block *b = w->block;
    const ptrdiff_t size = dtype_bytes(dtype);
    const bool indices = method <= BY_MIN && w->problem->indices_bytes;
    for (struct row row = first_row(b); row.in; next_row(b, &row))
        for (ptrdiff_t x = 0; x < b->pixels.count; x++)
            for (ptrdiff_t c = 0; c < b->bytes / size; c++) {
                const char *in = row.in + (x * b->pixels.in_step) + (c * size);
                char *out = row.out + (x * b->pixels.out_step) + (c * size);
                const struct total total = reduce(w, in, 1, method, dtype);
                if (dtype == NNPOOL_S64)
                    *(int64_t *)out = clamp_s64(&w->problem->finish, total.code);
                else if (is_integer(dtype))
                    store_code(out, finish_code(w, total, method), dtype);
                else
                    store_real(out, finish_real(w, in, total, method, dtype), dtype);
                if (indices)
                    *slot_at(&w->numbering, row, x, c) =
                        index_at(&w->numbering, row, x, c) + total.index;
            }
}

ALWAYS_INLINE bool may_sum_in_order(int dtype) {
    return is_quantisable(dtype) ? has_core(CORE_PER_TAP) : dtype == NNPOOL_F32;
}

ALWAYS_INLINE void pool_as(const struct pooling *w, int dtype) {
    const struct problem *p = w->problem;
    if (!has_dtype(dtype))
        return;
    if (has_op(NNPOOL_MAX) && p->op == NNPOOL_MAX)
        pool_by(w, BY_MAX, dtype);
    else if (has_op(NNPOOL_MIN) && p->op == NNPOOL_MIN)
        pool_by(w, BY_MIN, dtype);
    else if ((has_op(NNPOOL_RMS) || has_op(NNPOOL_LP)) && !is_integer(dtype) && p->op != NNPOOL_AVG)
        pool_by(w, BY_MAGNITUDE, dtype);
    else if (has_op(NNPOOL_AVG) && may_sum_in_order(dtype) && sums_in_order(p))
        pool_by(w, BY_FLOAT_SUM, dtype);
    else if (has_op(NNPOOL_AVG) && dtype != NNPOOL_S64)
        pool_by(w, BY_SUM, dtype);
}

void nnpool_pool_block(const struct block *block, void *context) {
    (void)context;
    const struct problem *p = block->job->problem;
    struct pooling w = {.block = block, .problem = p};
    if (is_integer(p->dtype))
        nnpool_scaler_init(&w.scaler, &p->finish, is_extremum(p->op) ? LONE_TAP : block->tally);
    if (p->indices_bytes)
        w.numbering = numbering_of(block);
    switch (p->dtype) {
    case NNPOOL_S8: pool_as(&w, NNPOOL_S8); break;
    case NNPOOL_U8: pool_as(&w, NNPOOL_U8); break;
    case NNPOOL_S16: pool_as(&w, NNPOOL_S16); break;
    case NNPOOL_U16: pool_as(&w, NNPOOL_U16); break;
    case NNPOOL_S32: pool_as(&w, NNPOOL_S32); break;
    case NNPOOL_S64: pool_as(&w, NNPOOL_S64); break;
    case NNPOOL_F16: pool_as(&w, NNPOOL_F16); break;
    case NNPOOL_BF16: pool_as(&w, NNPOOL_BF16); break;
    case NNPOOL_F64: pool_as(&w, NNPOOL_F64); break;
    default: pool_as(&w, NNPOOL_F32); break;
    }
}

static void pool_portably(const struct job *job) {
    if (is_unpool(job->problem->op))
        nnpool_unpool(job);
    else
        nnpool_visit_blocks(job, nnpool_pool_block, NULL);
}

static ptrdiff_t plan_portably(struct schedule *schedule, const struct problem *problem,
                               const struct request *request) {
    (void)schedule, (void)problem, (void)request;
    return 0;
}

const struct kernel nnpool_portable = {.name = "portable",
                                       .isa = NNPOOL_ISA_PORTABLE,
                                       .family = FAMILY_PORTABLE,
                                       .in_place = true,
                                       .plan = plan_portably,
                                       .pool = pool_portably};

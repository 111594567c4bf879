/* The kernel that takes every problem: plain C, one output at a time, in wide accumulators. */
#include "core/rounding.h"
#include "kernels/blocks.h"
#include "kernels/element.h"

struct total {
    int64_t code;
    double real;
};

ALWAYS_INLINE void add_tap(struct total *total, const char *tap, int op, int dtype) {
    if (is_integer(dtype)) {
        const int32_t code = load_code(tap, dtype);
        if (op == NNPOOL_AVG)
            total->code += code;
        else if (op == NNPOOL_MAX ? code > total->code : code < total->code)
            total->code = code;
    } else {
        const double real = load_real(tap, dtype);
        if (op == NNPOOL_AVG)
            total->real += real;
        else if (__builtin_isnan(real) ||
                 (op == NNPOOL_MAX ? real > total->real : real < total->real))
            total->real = real;
    }
}

ALWAYS_INLINE struct total reduce(const struct run taps[AXES], const char *first, int op,
                                  int dtype) {
    struct total total = {0, 0};
    if (op == NNPOOL_MAX)
        total = (struct total){INT32_MIN, -INFINITE};
    if (op == NNPOOL_MIN)
        total = (struct total){INT32_MAX, INFINITE};
    for (ptrdiff_t z = 0; z < taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < taps[HEIGHT].count; y++) {
            const char *row = first + (z * taps[DEPTH].step) + (y * taps[HEIGHT].step);
            for (ptrdiff_t x = 0; x < taps[WIDTH].count; x++)
                add_tap(&total, row + (x * taps[WIDTH].step), op, dtype);
        }
    return total;
}

ALWAYS_INLINE void finish_output(char *out, struct total total, const struct block *block,
                                 const struct scaler *scaler, int op, int dtype) {
    const struct finish *finish = &block->job->problem->finish;
    if (!is_integer(dtype)) {
        const double real =
            op == NNPOOL_AVG ? total.real / (double)block->tally.divisor : total.real;
        const double raised = real < finish->low ? finish->low : real;
        store_real(out, raised > finish->high ? finish->high : raised, dtype);
    } else if (op == NNPOOL_AVG || finish->requantises) {
        store_code(out, nnpool_scale_sum(scaler, finish, total.code), dtype);
    } else {
        const ptrdiff_t raised = greater((ptrdiff_t)total.code, finish->low_code);
        store_code(out, (int32_t)lesser(raised, finish->high_code), dtype);
    }
}

ALWAYS_INLINE void pool_block_as(const struct block *block, int op, int dtype) {
    struct scaler scaler;
    if (is_integer(dtype))
        nnpool_scaler_init(&scaler, &block->job->problem->finish,
                           is_extremum(op) ? LONE_TAP : block->tally);
    for (struct row row = first_row(block); row.in; next_row(block, &row))
        for (ptrdiff_t x = 0; x < block->pixels.count; x++) {
            const char *in = row.in + (x * block->pixels.in_step);
            char *out = row.out + (x * block->pixels.out_step);
            for (ptrdiff_t at = 0; at < block->bytes; at += dtype_bytes(dtype))
                finish_output(out + at, reduce(block->taps, in + at, op, dtype), block, &scaler, op,
                              dtype);
        }
}

ALWAYS_INLINE void pool_block_of(const struct block *block, int dtype) {
    switch (block->job->problem->op) {
    case NNPOOL_MAX: pool_block_as(block, NNPOOL_MAX, dtype); break;
    case NNPOOL_MIN: pool_block_as(block, NNPOOL_MIN, dtype); break;
    default: pool_block_as(block, NNPOOL_AVG, dtype); break;
    }
}

static void pool_block(const struct block *block, void *context) {
    (void)context;
    switch (block->job->problem->dtype) {
    case NNPOOL_S8: pool_block_of(block, NNPOOL_S8); break;
    case NNPOOL_U8: pool_block_of(block, NNPOOL_U8); break;
    default: pool_block_of(block, NNPOOL_F32); break;
    }
}

static void run(const struct job *job, pool_function *pool) {
    (void)pool;
    nnpool_visit_blocks(job, pool_block, NULL);
}

static struct fit fit(const struct problem *problem) {
    (void)problem;
    return (struct fit){ABLE, 0};
}

extern const struct kernel nnpool_portable;
const struct kernel nnpool_portable = {
    .name = "portable", .isa = NNPOOL_ISA_PORTABLE, .fit = fit, .run = run};

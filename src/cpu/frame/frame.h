/* What every vector kernel shares: the choice of a kind, and the frame that it runs in. */
#ifndef NNPOOL_VECTOR_H
#define NNPOOL_VECTOR_H

#include "cpu/blocks.h"
#include "cpu/finish/finisher.h"

static inline int general_kind(const struct problem *p) {
    if (is_extremum(p->op))
        return KIND(p->op == NNPOOL_MAX ? REDUCE_MAX : REDUCE_MIN, p->dtype);
    return KIND(p->op == NNPOOL_AVG ? REDUCE_SUM : REDUCE_SQUARES, p->dtype);
}

/* The kind for windows with this tally: `kind` itself, or its cheaper form. */
static inline int kind_for_tally(const struct problem *p, struct tally tally, int kind) {
    return is_byte_sum(kind) && nnpool_is_short_sum(p, tally) ? KIND(REDUCE_SHORT_SUM, p->dtype)
                                                              : kind;
}

/* The same for all of a problem's windows at once. */
static inline int kind_for_all(const struct problem *p, int kind) {
    if (!is_byte_sum(kind))
        return kind;
    const struct tally largest = largest_tally(p);
    if (largest.divisor > 16 || !nnpool_is_short_sum(p, largest))
        return kind;
    /* Borders may have smaller divisors, of which only these can need another form. */
    for (int64_t divisor = 6; p->divisor_rule <= NNPOOL_DIVIDE_PADDED && divisor < largest.divisor;
         divisor += 2)
        if (!nnpool_is_short_sum(p, (struct tally){1, divisor, 1, 1}))
            return kind;
    return KIND(REDUCE_SHORT_SUM, p->dtype);
}

#define nnpool_has_vector_form SIMD_NAME(nnpool_has_vector_form)

/* Whether one of GENERAL_KINDS, with its finish, computes the problem in any order of taps. */
bool nnpool_has_vector_form(const struct problem *p);

/* Lists the offsets of a window's taps in row-major order, and returns how many there are. Each row
 * of taps is the one before it, moved on. */
static inline int list_taps(ptrdiff_t *offsets, const struct run taps[AXES]) {
    ptrdiff_t listed = 1;
    offsets[0] = 0;
    UNROLL
    for (int axis = WIDTH; axis >= DEPTH; axis--) {
        const struct run run = taps[axis];
        for (ptrdiff_t i = listed; i < listed * run.count; i++)
            offsets[i] = offsets[i - listed] + run.step;
        listed *= run.count;
    }
    return (int)listed;
}

enum { CACHE_LINE = 64 };

/* Kernels that would need more leave the problem to those that need none. */
enum { MOST_WORKSPACE = 1 << 28 };

#define nnpool_run_vectors SIMD_NAME(nnpool_run_vectors)
void nnpool_run_vectors(const struct job *job, pool_function *pool);

/* Makes a kernel of the file's `fit` and `pool`. Designated initialisers may follow the name. */
#define VECTOR_KERNEL(id, ...)                                                                     \
    extern const struct kernel SIMD_NAME(nnpool_##id);                                             \
    const struct kernel SIMD_NAME(nnpool_##id) = {.name = SIMD_TEXT "-" #id,                       \
                                                  .isa = SIMD_ISA,                                 \
                                                  .fit = fit,                                      \
                                                  .run = nnpool_run_vectors,                       \
                                                  .pool = pool,                                    \
                                                  __VA_ARGS__}

#endif

/* What every vector kernel shares: the choice of a kind, and the frame that it runs in. */
#ifndef NNPOOL_FRAME_H
#define NNPOOL_FRAME_H

#include "cpu/blocks.h"
#include "cpu/finish/finisher.h"

/* The kind that is right for all of a problem's windows and inputs. */
static inline int plain_kind(const struct problem *p) {
    if (is_extremum(p->op))
        return KIND(p->op == NNPOOL_MAX ? REDUCE_MAX : REDUCE_MIN, p->dtype);
    return KIND(p->op == NNPOOL_AVG ? REDUCE_SUM : REDUCE_SQUARES, p->dtype);
}

/* Whether the clamp or the activation cuts into the type's range. */
static inline bool has_bounds(const struct problem *p) {
    const struct finish *f = &p->finish;
    if (!is_integer(p->dtype))
        return f->low > -INFINITE || f->high < INFINITE;
    return f->low > lowest_value(p->dtype) || f->high < highest_value(p->dtype);
}

/* For a sum of bytes, the cheapest kind for windows with this tally. */
static inline int byte_sum_kind(const struct problem *p, struct tally tally) {
    return KIND(nnpool_is_short_sum(p, tally) ? REDUCE_SHORT_SUM : REDUCE_SUM, p->dtype);
}

#define nnpool_kind_for_all SIMD_NAME(nnpool_kind_for_all)
#define nnpool_has_vector_form SIMD_NAME(nnpool_has_vector_form)
#define nnpool_schedule_loop SIMD_NAME(nnpool_schedule_loop)

/* The cheapest kind that serves all of a problem's windows. */
int nnpool_kind_for_all(const struct problem *p);

/* Whether plain_kind() and its finish compute the problem in any order of taps. */
bool nnpool_has_vector_form(const struct problem *p);

/* Sets all of a schedule but its layout, for one of a loop's copies. False if there is none. */
bool nnpool_schedule_loop(struct schedule *schedule, const struct problem *p,
                          const struct request *request, loop_copies *copies, int kind);

/* Makes a kernel of the file's `plan` and `pool`. Designated initialisers follow the name. */
#define VECTOR_KERNEL(id, ...)                                                                     \
    extern const struct kernel SIMD_NAME(nnpool_##id);                                             \
    const struct kernel SIMD_NAME(nnpool_##id) = {.name = SIMD_TEXT "-" #id,                       \
                                                  .isa = SIMD_ISA,                                 \
                                                  .vector_bytes = VECTOR_BYTES,                    \
                                                  .plan = plan,                                    \
                                                  .pool = pool,                                    \
                                                  __VA_ARGS__}

#endif

/* The finish in vector registers: from a reduction's state to a vector of outputs. */
#ifndef NNPOOL_FINISHER_H
#define NNPOOL_FINISHER_H

#include "kernels/kernel.h"
#include "kernels/vector/reduction.h"

/* The constants that depend on a window's tally. Lanes may differ in them.
 * An output is round((sum + bias) * multiplier) + offset; floats use only the multiplier. */
struct divider {
    vec bias, multiplier, offset;
    vec ties;     /* Short sums: 1 where the divisor is even. */
    vec negative; /* Short sums: the largest sum whose tie goes down under TIE_AWAY. */
};

struct finisher {
    vec low, high;
    struct divider divider;
    bool has_ties;        /* Short sums: whether a tie can occur, and needs work. */
    bool multiplies;      /* Other integer sums: whether the divider alone does it. */
    enum tie tie;         /* The scaler's, where loops can keep it in a register. */
    struct scaler scaler; /* For nnpool_scale_totals(). */
};

#define nnpool_finisher_init SIMD_NAME(nnpool_finisher_init)
#define nnpool_is_short_sum SIMD_NAME(nnpool_is_short_sum)
#define nnpool_scale_totals SIMD_NAME(nnpool_scale_totals)
#define nnpool_finish_totals SIMD_NAME(nnpool_finish_totals)

/* Whether windows with this tally can be finished as FOLD_SHORT_SUM. */
bool nnpool_is_short_sum(const struct problem *problem, struct tally tally);

void nnpool_finisher_init(struct finisher *finisher, const struct problem *problem,
                          struct tally tally, int kind);

/* The formulas that are more than one multiplication. Turns 32-bit sums into codes, in place. */
void nnpool_scale_totals(const struct scaler *scaler, vec *totals, int count);

/* Finishes `count` totals of a sum that lie in memory order, and may read on to a whole vector
 * of outputs. */
void nnpool_finish_totals(const struct finisher *finisher, const void *totals, ptrdiff_t count,
                          char *out, int dtype);

ALWAYS_INLINE vec clamp(const struct finisher *f, vec outputs, int dtype) {
    return v_min(f->high, v_max(f->low, outputs, dtype), dtype);
}

/* Which NaN a sum keeps depends on how the compiler ordered each add, so all become the same. */
ALWAYS_INLINE vec divide_floats(const struct divider *d, vec sums) {
    return v_or(v_mul_f32(sums, d->multiplier), v_either_nan(sums, sums));
}

/* Divides 16-bit sums exactly. The bias makes them positive and sends every tie down; those that
 * should go up are nudged over the edge. */
ALWAYS_INLINE vec divide_short(const struct finisher *f, const struct divider *d, vec sums) {
    vec dividends = v_add(sums, d->bias, 2);
    if (f->has_ties) {
        const vec up = f->tie == TIE_EVEN ? v_mul_high_u16(dividends, d->multiplier)
                                          : v_greater(sums, d->negative, 2);
        dividends = v_add(dividends, v_and(up, d->ties), 2);
    }
    return v_add(v_mul_high_u16(dividends, d->multiplier), d->offset, 2);
}

/* `f` may be a copy that lives in registers; `original` is the finisher in memory. */
ALWAYS_INLINE vec finish_total(const struct finisher *f, const struct finisher *original,
                               struct state total, int kind) {
    const int dtype = dtype_of(kind);
    if (!is_sum(kind))
        return clamp(f, total.part[0], dtype);
    if (!is_integer(dtype))
        return clamp(f, divide_floats(&f->divider, total.part[0]), dtype);
    if (f->multiplies) {
        UNROLL
        for (int i = 0; i < 4; i++) {
            const vec x = v_s32_to_f32(v_add(total.part[i], f->divider.bias, 4));
            const vec scaled = v_mul_f32(x, f->divider.multiplier);
            total.part[i] = v_round_to_s32(v_min(scaled, v_splat_f32(SATURATED), NNPOOL_F32));
        }
    } else {
        vec spilled[4];
        store_state(spilled, total, 4);
        nnpool_scale_totals(&original->scaler, spilled, 4);
        total = load_state(spilled, 4);
    }
    const vec low = v_narrow(total.part[0], total.part[1], 2, dtype);
    const vec high = v_narrow(total.part[2], total.part[3], 2, dtype);
    return clamp(f,
                 v_narrow(v_add_saturated_s16(low, f->divider.offset),
                          v_add_saturated_s16(high, f->divider.offset), 1, dtype),
                 dtype);
}

ALWAYS_INLINE vec finish_partial(const struct finisher *f, const struct finisher *original,
                                 struct state partial, int kind) {
    if (fold_of(kind) != FOLD_SHORT_SUM)
        return finish_total(f, original, total_of(partial, kind), kind);
    const vec low = divide_short(f, &f->divider, partial.part[0]);
    const vec high = divide_short(f, &f->divider, partial.part[1]);
    return clamp(f, v_narrow(low, high, 1, dtype_of(kind)), dtype_of(kind));
}

/* Prepares for another window, unless it is like the last. Start with a zero tally. */
struct finisher_cache {
    struct finisher finisher;
    struct tally tally;
};

ALWAYS_INLINE const struct finisher *finisher_for(struct finisher_cache *cache,
                                                  const struct problem *problem, struct tally tally,
                                                  int kind) {
    const bool stale =
        is_sum(kind) ? tally.inside != cache->tally.inside || tally.divisor != cache->tally.divisor
                     : !cache->tally.inside;
    if (stale) {
        cache->tally = tally;
        nnpool_finisher_init(&cache->finisher, problem, tally, kind);
    }
    return &cache->finisher;
}

#endif

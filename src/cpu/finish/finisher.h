/* The finish in vector registers: from a reduction's state to a vector of outputs. */
#ifndef NNPOOL_FINISHER_H
#define NNPOOL_FINISHER_H

#include "cpu/kernel.h"
#include "cpu/reduce/kinds.h"

/* The constants that depend on a window's tally. Lanes may differ in them.
 * An output is round((sum + bias) * multiplier) + offset; floats use only the multiplier. */
struct divider {
    vec bias, multiplier, offset;
    vec ties;     /* Short sums: 1 where the divisor is even. */
    vec negative; /* Short sums: the largest sum whose tie goes down under TIE_AWAY. */
};

/* Any result this far from zero saturates every type, whatever offset is added. */
enum { SATURATED = 1 << 20 };

/* A window's finish_constants, in registers. */
struct finisher {
    vec low, high;
    struct divider divider;
    bool has_ties;   /* Short sums: whether a tie can occur, and needs work. */
    bool multiplies; /* Other integer sums: whether the divider alone does it. */
    enum tie tie;
    /* If it does not, nnpool_scale_totals() reads these. */
    const struct finish_constants *constants;
    const struct finish *finish;
};

/* A lane of `size` bytes, repeated to fill 32 bits. */
static inline int32_t repeated(int32_t lane, int size) {
    const uint32_t bits = (uint32_t)lane;
    if (size == 4)
        return lane;
    return (int32_t)(size == 2 ? (bits & 0xFFFFU) * 0x10001U : (bits & 0xFFU) * 0x1010101U);
}

ALWAYS_INLINE struct divider divider_of(const struct finish_constants *c) {
    return (struct divider){v_splat(c->bias, 4), v_splat(c->multiplier, 4), v_splat(c->offset, 4),
                            v_splat(c->ties, 4), v_splat(c->negative, 4)};
}

ALWAYS_INLINE struct finisher finisher_of(const struct finish_constants *c,
                                          const struct problem *p) {
    return (struct finisher){.low = v_splat(c->low, 4),
                             .high = v_splat(c->high, 4),
                             .divider = divider_of(c),
                             .has_ties = c->has_ties,
                             .multiplies = c->multiplies,
                             .tie = (enum tie)c->tie,
                             .constants = c,
                             .finish = &p->finish};
}

#define nnpool_finish_constants SIMD_NAME(nnpool_finish_constants)
#define nnpool_is_short_sum SIMD_NAME(nnpool_is_short_sum)
#define nnpool_scale_totals SIMD_NAME(nnpool_scale_totals)
#define nnpool_finish_totals SIMD_NAME(nnpool_finish_totals)
#define nnpool_requantise SIMD_NAME(nnpool_requantise)

/* Whether windows with this tally can be finished as REDUCE_SHORT_SUM. */
bool nnpool_is_short_sum(const struct problem *problem, struct tally tally);

void nnpool_finish_constants(struct finish_constants *constants, const struct problem *problem,
                             struct tally tally, int kind);

/* Whether the schedule's own constants serve windows with this tally. */
ALWAYS_INLINE bool is_planned_for(const struct schedule *schedule, struct tally tally) {
    return !is_sum(schedule->kind) || tally.inside == schedule->full_taps;
}

/* The schedule's constants if they serve this tally, or else new ones, worked out in `spare`. */
ALWAYS_INLINE const struct finish_constants *
constants_for(const struct job *job, struct tally tally, struct finish_constants *spare) {
    if (is_planned_for(job->schedule, tally))
        return &job->schedule->constants;
    nnpool_finish_constants(spare, job->problem, tally, job->schedule->kind);
    return spare;
}

/* The formulas that are more than one multiplication. Turns biased 32-bit sums into codes less
 * the constants' offset, in place. */
void nnpool_scale_totals(const struct finish *finish, const struct finish_constants *constants,
                         vec *totals, int count);

/* Finishes `count` totals of a sum that lie in memory order, and may read on to a whole vector
 * of outputs. */
void nnpool_finish_totals(const struct finish_constants *constants, const struct problem *problem,
                          const void *totals, ptrdiff_t count, char *out, int kind);

/* A max or min is requantised, and only then clamped, by a separate pass over a job's outputs. The
 * schedule's constants, except for the bounds, belong to that pass. */
void nnpool_requantise(const struct job *job);

ALWAYS_INLINE bool is_requantised_later(const struct finish *finish, int kind) {
    return !is_sum(kind) && finish->requantises;
}

ALWAYS_INLINE vec clamp(const struct finisher *f, vec outputs, int dtype) {
    return v_min(f->high, v_max(f->low, outputs, dtype), dtype);
}

/* The same for the lanes of a kind that is not keyed, keeping subnormals where it must. */
ALWAYS_INLINE vec clamp_as(const struct finisher *f, vec outputs, int kind) {
    if (is_gradual(kind) || (SIMD_FLUSHES && is_careful(kind)))
        return v_extreme_f32(f->high, v_extreme_f32(f->low, outputs, true), false);
    return clamp(f, outputs, is_float_sum(kind) ? NNPOOL_F32 : dtype_of(kind));
}

/* Which NaN a sum keeps depends on how the compiler ordered each add, so every NaN is replaced by
 * one fixed NaN. */
ALWAYS_INLINE vec divide_floats(const struct divider *d, vec sums, int kind) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a max has no divider
    const vec means = multiply_floats(sums, d->multiplier, kind);
    return SIMD_HAS_ONE_NAN ? means : v_or(means, v_either_nan(sums, sums));
}

/* Divides 16-bit sums exactly. The bias makes the sums positive and rounds every tie down. Where a
 * tie should round up, 1 is added to the dividend. */
ALWAYS_INLINE vec divide_short(const struct finisher *f, const struct divider *d, vec sums) {
    vec dividends = v_add(sums, d->bias, 2);
    if (f->has_ties) {
        const vec up = f->tie == TIE_EVEN ? v_mul_short(dividends, d->multiplier)
                                          : v_greater(sums, d->negative, 2);
        dividends = v_add(dividends, v_and(up, d->ties), 2);
    }
    return v_add(v_mul_short(dividends, d->multiplier), d->offset, 2);
}

/* The key of a NaN lies beyond one of the bounds, and must not be clamped. */
ALWAYS_INLINE vec finish_keys(const struct finisher *f, vec keys, int kind) {
    const int sign = is_max(kind) ? 0 : 0x8000;
    const vec infinity = to_key(v_splat(half_infinity(dtype_of(kind)) | sign, 2), kind);
    const vec nan = is_max(kind) ? v_greater(keys, infinity, 2) : v_greater(infinity, keys, 2);
    return from_key(v_select(nan, keys, clamp(f, keys, NNPOOL_S16)), kind);
}

ALWAYS_INLINE vec finish_means(const struct finisher *f, struct state means, int kind) {
    const int parts = total_parts(kind);
    const bool takes_root = reduction_of(kind) == REDUCE_SQUARES;
    UNROLL
    for (int i = 0; i < parts; i++)
        means.part[i] = clamp_as(f, takes_root ? v_sqrt_f32(means.part[i]) : means.part[i], kind);
    return parts == 1 ? means.part[0]
                      : v_f32_to_halves(means.part[0], means.part[1], dtype_of(kind));
}

ALWAYS_INLINE vec finish_floats(const struct finisher *f, struct state total, int kind) {
    UNROLL
    for (int i = 0; i < total_parts(kind); i++)
        total.part[i] = divide_floats(&f->divider, total.part[i], kind);
    return finish_means(f, total, kind);
}

/* From 32-bit codes, less the offset, to outputs. */
ALWAYS_INLINE vec pack_codes(const struct finisher *f, struct state codes, int dtype) {
    const vec offset = f->divider.offset;
    if (dtype_bytes(dtype) == 2) {
        const vec low = v_add(codes.part[0], offset, 4);
        const vec high = v_add(codes.part[1], offset, 4);
        return clamp(f, v_narrow(low, high, 2, dtype), dtype);
    }
    const vec low = v_add_saturated_s16(v_narrow(codes.part[0], codes.part[1], 2, dtype), offset);
    const vec high = v_add_saturated_s16(v_narrow(codes.part[2], codes.part[3], 2, dtype), offset);
    return clamp(f, v_narrow(low, high, 1, dtype), dtype);
}

ALWAYS_INLINE vec multiply_sums(const struct divider *d, vec biased) {
    return v_round_to_s32(v_mul_f32(v_s32_to_f32(biased), d->multiplier));
}

/* From sums to 32-bit codes, less the offset. */
ALWAYS_INLINE struct state scale_integers(const struct finisher *f, struct state total, int kind) {
    const int parts = total_parts(kind);
    UNROLL
    for (int i = 0; i < parts; i++)
        total.part[i] = v_add(total.part[i], f->divider.bias, 4);
    if (f->multiplies) {
        UNROLL
        for (int i = 0; i < parts; i++)
            total.part[i] = multiply_sums(&f->divider, total.part[i]);
    } else {
        vec spilled[4];
        store_state(spilled, total, parts);
        nnpool_scale_totals(f->finish, f->constants, spilled, parts);
        total = load_state(spilled, parts);
    }
    return total;
}

ALWAYS_INLINE vec finish_integers(const struct finisher *f, struct state total, int kind) {
    return pack_codes(f, scale_integers(f, total, kind), dtype_of(kind));
}

ALWAYS_INLINE vec finish_total(const struct finisher *f, struct state total, int kind) {
    if (is_sum(kind))
        return is_float_sum(kind) ? finish_floats(f, total, kind) : finish_integers(f, total, kind);
    return is_keyed(kind) ? finish_keys(f, total.part[0], kind) : clamp_as(f, total.part[0], kind);
}

ALWAYS_INLINE vec finish_partial(const struct finisher *f, struct state partial, int kind) {
    if (reduction_of(kind) != REDUCE_SHORT_SUM)
        return finish_total(f, total_of(partial, kind), kind);
    const vec low = divide_short(f, &f->divider, partial.part[0]);
    const vec high = divide_short(f, &f->divider, partial.part[1]);
    return clamp(f, v_narrow(low, high, 1, dtype_of(kind)), dtype_of(kind));
}

#endif

/* What would slow every loop for the sake of a few calls is dealt with around them. A problem that
 * vector arithmetic cannot do is turned away, and a job that may have lost a NaN or a subnormal
 * is run again with care. */
#include "cpu/frame/frame.h"
#include "base/float_modes.h"
#include "cpu/finish/requantise.h"
#include "cpu/portable/portable.h"

/* Pools, and says whether that is sure to be right: whether no flag of doubt rose. */
static bool pool_hastily(const struct job *job, pool_function *pool, int kind) {
    if (!job->flags_doubt)
        return false;
    const uint32_t before = read_float_control();
    if (before & SIMD_DOUBT_FLAGS)
        write_float_control(before & ~(uint32_t)SIMD_DOUBT_FLAGS);
    pool(job, kind);
    const uint32_t after = read_float_control();
    if ((before | after) & SIMD_DOUBT_FLAGS)
        write_float_control(before);
    return !(after & SIMD_DOUBT_FLAGS);
}

static void pool_with_one_nan(const struct job *job, pool_function *pool, int kind) {
    const uint32_t before = read_float_control();
    write_float_control(before | SIMD_ONE_NAN_MODE);
    pool(job, kind);
    write_float_control(before);
}

/* Vector finishes work in 32 bits, and add their offset in 16. */
static bool sums_fit(const struct problem *p) {
    const struct finish *finish = &p->finish;
    const struct tally largest = largest_tally(p);
    const int64_t zero = greater(finish->in.zero_point, -finish->in.zero_point);
    const int64_t tap = (int64_t)highest_code(p->dtype) + 1 + zero;
    if (largest.inside > INT32_MAX ||
        (largest.inside * tap) + (largest.divisor * (zero + 4)) > INT32_MAX - (1 << 24))
        return false;
    /* A second step needs the first one exact, even far outside the type's range. */
    if (finish->formula.then != THEN_NOTHING && p->divisor && largest.inside > p->divisor)
        return false;
    if (finish->formula.zero != ZERO_IN_OFFSET)
        return true;
    const int64_t offset = nnpool_zero_offset(finish);
    return offset > -(1 << 14) && offset < 1 << 14;
}

/* Whether vector arithmetic would take the input's scale for zero. */
static bool flushes_scale(const struct problem *p) {
    return SIMD_FLUSHES && is_integer(p->dtype) && p->finish.in.scale < 0x1p-126F;
}

bool nnpool_has_vector_form(const struct problem *p) {
    if (depends_on_order(p) || !is_general_kind(general_kind(p)) ||
        (p->op == NNPOOL_LP && p->p != 2) || flushes_scale(p))
        return false;
    return !is_integer(p->dtype) || is_extremum(p->op) || sums_fit(p);
}

/* Pools with the bare instructions, and again with care where they may have been wrong. */
static void pool_floats(const struct job *job, pool_function *pool, int kind) {
    if (SIMD_ONE_NAN_MODE != 0) {
        pool_with_one_nan(job, pool, kind);
    } else if (SIMD_FLUSHES && is_sum(kind) && dtype_of(kind) != NNPOOL_F16) {
        if (!pool_hastily(job, pool, kind))
            pool(job, kind | KIND(GRADUAL, 0));
    } else if (!SIMD_DOUBT_FLAGS || !is_max(kind) ||
               !pool_hastily(job, pool, KIND(REDUCE_HASTY_MAX, NNPOOL_F32))) {
        pool(job, kind);
    }
}

void nnpool_run_vectors(const struct job *job, pool_function *pool) {
    const struct problem *p = job->problem;
    const int kind = general_kind(p);
    const bool in_order = depends_on_order(p);
    if (!in_order && (p->dtype == NNPOOL_F32 || is_float_sum(kind))) {
        pool_floats(job, pool, kind);
    } else if (!in_order || !SIMD_FLUSHES) {
        pool(job, kind);
    } else if (flushes_scale(p) || !pool_hastily(job, pool, kind)) {
        /* These have the same bits on every kernel, so the portable one can step in. */
        nnpool_portable.run(job, NULL);
        return;
    }
    if (is_requantised_later(&p->finish, kind))
        requantise(job);
}

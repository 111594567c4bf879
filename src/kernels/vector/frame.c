/* Work that would slow every loop for the sake of a few calls, and so is done around them:
 * deciding what has a vector form, keeping NaNs and subnormals, and requantising a max or min. */
#include "core/float_modes.h"
#include "kernels/vector/vector.h"

extern const struct kernel nnpool_portable;

/* Pools, and says whether that is sure to be right: whether no flag of doubt rose. */
static bool pool_hastily(const struct job *job, pool_function *pool, int kind) {
    if (!job->flags_nan)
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

struct codes {
    const struct finisher *finisher;
    char *first;
    ptrdiff_t bytes;
};

ALWAYS_INLINE void requantise_run(const struct codes *codes, int kind) {
    const struct finisher *finisher = codes->finisher;
    const struct finisher f = *finisher;
    char *at = codes->first;
    ptrdiff_t bytes = codes->bytes;
    for (; bytes >= VECTOR_BYTES; bytes -= VECTOR_BYTES, at += VECTOR_BYTES)
        v_store(at, finish_partial(&f, finisher, one_tap(at, kind), kind));
    if (bytes) {
        vec tail = v_zero();
        copy_short((char *)&tail, at, bytes);
        v_store_first(at, finish_partial(&f, finisher, partial_of(tail, kind), kind), bytes);
    }
}
SPECIALISE(requantise_run, INTEGER_SUM_KINDS)

/* Walks the job's outputs in the longest contiguous runs. */
static void requantise(const struct job *job) {
    enum { LOOPS = AXES + 2 };
    const struct problem *p = job->problem;
    const struct region *r = &job->region;
    const struct range ranges[LOOPS] = {r->axis[WIDTH], r->axis[HEIGHT], r->axis[DEPTH], r->planes,
                                        r->batch};
    const ptrdiff_t steps[LOOPS] = {p->axis[WIDTH].out_step, p->axis[HEIGHT].out_step,
                                    p->axis[DEPTH].out_step, p->planes.out_step, p->batch.out_step};
    char *first = job->out + r->bytes.begin;
    ptrdiff_t bytes = length(r->bytes);
    ptrdiff_t counts[LOOPS];
    ptrdiff_t runs = 1;
    for (int i = 0; i < LOOPS; i++) {
        first += ranges[i].begin * steps[i];
        counts[i] = steps[i] == bytes ? 1 : length(ranges[i]);
        bytes *= length(ranges[i]) / counts[i];
        runs *= counts[i];
    }
    struct finisher finisher;
    nnpool_finisher_init(&finisher, p, LONE_TAP, KIND(FOLD_SUM, p->dtype));
    for (ptrdiff_t index[LOOPS] = {0}; runs; runs--) {
        requantise_run_for(KIND(FOLD_SUM, p->dtype))(&(struct codes){&finisher, first, bytes});
        int i = 0;
        for (; i < LOOPS && ++index[i] == counts[i]; i++) {
            first -= (counts[i] - 1) * steps[i];
            index[i] = 0;
        }
        first += i < LOOPS ? steps[i] : 0;
    }
}

/* Vector finishes work in 32 bits, and add their offset in 16. */
static bool sums_fit(const struct problem *p) {
    const struct finish *finish = &p->finish;
    const struct tally largest = largest_tally(p);
    const int64_t zero = greater(finish->in.zero_point, -finish->in.zero_point);
    const int64_t tap = (int64_t)highest_code(p->dtype) + 1 + zero;
    if ((largest.inside * tap) + (largest.divisor * (zero + 4)) > INT32_MAX - (1 << 24))
        return false;
    /* A second step needs the first one exact, even far outside the type's range. */
    if (finish->formula.then != THEN_NOTHING && p->divisor && largest.inside > p->divisor)
        return false;
    if (finish->formula.zero != ZERO_FOLDED)
        return true;
    const int64_t offset = nnpool_folded_offset(finish);
    return offset > -(1 << 14) && offset < 1 << 14;
}

/* Whether vector arithmetic would take the input's scale for zero. */
static bool flushes_scale(const struct problem *p) {
    return SIMD_FLUSHES && is_integer(p->dtype) && p->finish.in.scale < 0x1p-126F;
}

bool nnpool_has_vector_form(const struct problem *p) {
    if (p->indices_bytes || sums_in_order(p) || !is_general_kind(general_kind(p)) ||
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
               !pool_hastily(job, pool, KIND(FOLD_HASTY_MAX, NNPOOL_F32))) {
        pool(job, kind);
    }
}

void nnpool_run_vectors(const struct job *job, pool_function *pool) {
    const struct problem *p = job->problem;
    const int kind = general_kind(p);
    const bool in_order = p->indices_bytes || sums_in_order(p);
    if (!in_order && (p->dtype == NNPOOL_F32 || is_float_sum(kind))) {
        pool_floats(job, pool, kind);
    } else if (!in_order || !SIMD_FLUSHES) {
        pool(job, kind);
    } else if (flushes_scale(p) || !pool_hastily(job, pool, kind)) {
        /* These have the same bits on every kernel, so the portable one can step in. */
        nnpool_portable.run(job, NULL);
        return;
    }
    if (!is_sum(kind) && p->finish.requantises)
        requantise(job);
}

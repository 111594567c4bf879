/* Work that would slow every loop for the sake of a few calls, and so is done around them:
 * keeping NaNs, and requantising a max or min. */
#include "core/float_modes.h"
#include "kernels/vector/vector.h"

#if SIMD_MAX_DROPS_NAN
/* Pools with the bare instruction, and says whether that was right: whether it met no NaN. */
static bool pool_hastily(const struct job *job, pool_function *pool, int kind) {
    enum { INVALID_FLAG = 1 };
    const uint32_t before = read_float_control();
    if (before & INVALID_FLAG)
        write_float_control(before & ~(uint32_t)INVALID_FLAG);
    pool(job, KIND(is_max(kind) ? FOLD_HASTY_MAX : FOLD_HASTY_MIN, NNPOOL_F32));
    const uint32_t after = read_float_control();
    if ((before | after) & INVALID_FLAG)
        write_float_control(before);
    return !(after & INVALID_FLAG);
}
#endif

ALWAYS_INLINE void requantise_as(const struct finisher *finisher, char *codes, ptrdiff_t bytes,
                                 int kind) {
    const struct finisher f = *finisher;
    for (; bytes >= VECTOR_BYTES; bytes -= VECTOR_BYTES, codes += VECTOR_BYTES)
        v_store(codes, finish_partial(&f, finisher, one_tap(codes, kind), kind));
    if (bytes) {
        vec tail = v_zero();
        copy_short((char *)&tail, codes, bytes);
        v_store_first(codes, finish_partial(&f, finisher, partial_of(tail, kind), kind), bytes);
    }
}

static void requantise_run(const struct finisher *finisher, char *codes, ptrdiff_t bytes,
                           int dtype) {
    if (dtype == NNPOOL_S8)
        requantise_as(finisher, codes, bytes, KIND(FOLD_SUM, NNPOOL_S8));
    else
        requantise_as(finisher, codes, bytes, KIND(FOLD_SUM, NNPOOL_U8));
}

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
        requantise_run(&finisher, first, bytes, p->dtype);
        int i = 0;
        for (; i < LOOPS && ++index[i] == counts[i]; i++) {
            first -= (counts[i] - 1) * steps[i];
            index[i] = 0;
        }
        first += i < LOOPS ? steps[i] : 0;
    }
}

void nnpool_run_vectors(const struct job *job, pool_function *pool) {
    const struct problem *p = job->problem;
    const int kind = general_kind(p);
#if SIMD_MAX_DROPS_NAN
    if (!is_sum(kind) && p->dtype == NNPOOL_F32 && job->flags_nan && pool_hastily(job, pool, kind))
        return;
#endif
    pool(job, kind);
    if (!is_sum(kind) && p->finish.requantises)
        requantise(job);
}

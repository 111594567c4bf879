/* The pass that requantises a max or min where it lies in the output, as the average of one tap. */
#include "cpu/finish/finisher.h"

struct codes {
    const struct finish_constants *constants;
    const struct problem *problem;
    char *first;
    ptrdiff_t bytes;  /* Whole vectors. */
    const vec *table; /* What each byte becomes, where the set can look it up. */
};

enum { TABLE_BYTES = 256, TABLE_VECTORS = TABLE_BYTES / VECTOR_BYTES };

ALWAYS_INLINE void compute(const struct codes *codes, int kind) {
    const struct finisher f = finisher_of(codes->constants, codes->problem);
    for (char *at = codes->first, *end = at + codes->bytes; at < end; at += VECTOR_BYTES)
        v_store(at, finish_partial(&f, one_tap(at, kind), kind));
}
SPECIALISE(compute, CODES)

#if SIMD_HAS_PERMUTES
static void look_up(const void *work) {
    const struct codes *codes = work;
    vec table[TABLE_VECTORS];
    UNROLL
    for (int i = 0; i < TABLE_VECTORS; i++)
        table[i] = codes->table[i];
    /* Backwards, as the last outputs are still in the first cache. */
    char *const first = codes->first;
    for (char *at = first + codes->bytes - VECTOR_BYTES; at >= first; at -= VECTOR_BYTES)
        v_store(at, v_look_up(table, v_load(at)));
}
#endif

/* Gives the loop for `bytes` of codes in all. For many 8-bit codes it pays to requantise each of
 * the 256 values once, into a table. */
static loop_function *choose_loop(struct codes *codes, vec table[TABLE_VECTORS], ptrdiff_t bytes) {
    const int dtype = codes->problem->dtype;
    loop_function *loop = compute_for(KIND(REDUCE_SUM, dtype));
#if SIMD_HAS_PERMUTES
    if (dtype_bytes(dtype) == 1 && bytes > (ptrdiff_t)2 * TABLE_BYTES) {
        for (ptrdiff_t i = 0; i < TABLE_VECTORS; i++)
            table[i] = v_count_from(i * VECTOR_BYTES);
        loop(&(struct codes){codes->constants, codes->problem, (char *)table, TABLE_BYTES, NULL});
        codes->table = table;
        return look_up;
    }
#endif
    (void)table, (void)bytes;
    return loop;
}

static void requantise_run(loop_function *loop, struct codes *codes, char *first, ptrdiff_t bytes) {
    const ptrdiff_t rest = bytes % VECTOR_BYTES;
    codes->first = first;
    codes->bytes = bytes - rest;
    if (codes->bytes)
        loop(codes);
    if (!rest)
        return;
    vec last = v_load_first(first + bytes - rest, rest);
    codes->first = (char *)&last;
    codes->bytes = VECTOR_BYTES;
    loop(codes);
    v_store_first(first + bytes - rest, last, rest);
    codes->first = NULL;
}

/* Walks a part's outputs in the longest contiguous runs. */
static void requantise_region(struct codes *codes, vec table[TABLE_VECTORS],
                              const struct job *job) {
    enum { LOOPS = AXES + 2 };
    const struct problem *p = job->problem;
    const struct region *r = &job->region;
    const struct range ranges[LOOPS] = {r->axis[WIDTH], r->axis[HEIGHT], r->axis[DEPTH], r->planes,
                                        r->batch};
    const ptrdiff_t steps[LOOPS] = {p->axis[WIDTH].out_step, p->axis[HEIGHT].out_step,
                                    p->axis[DEPTH].out_step, p->planes.out_step, p->batch.out_step};
    char *first = job->out + r->bytes.begin - job->out_origin;
    ptrdiff_t bytes = length(r->bytes);
    ptrdiff_t counts[LOOPS];
    ptrdiff_t runs = 1;
    for (int i = 0; i < LOOPS; i++) {
        const bool runs_on = steps[i] == bytes;
        first += ranges[i].begin * steps[i];
        counts[i] = runs_on ? 1 : length(ranges[i]);
        bytes *= runs_on ? length(ranges[i]) : 1;
        runs *= counts[i];
    }
    loop_function *loop = choose_loop(codes, table, runs * bytes);
    for (ptrdiff_t index[LOOPS] = {0}; runs; runs--) {
        requantise_run(loop, codes, first, bytes);
        int i = 0;
        for (; i < LOOPS && ++index[i] == counts[i]; i++) {
            first -= (counts[i] - 1) * steps[i];
            index[i] = 0;
        }
        first += i < LOOPS ? steps[i] : 0;
    }
}

static bool has_dense_output(const struct problem *p) {
    const struct axis *a = p->axis;
    const ptrdiff_t pixels = a[DEPTH].out * a[HEIGHT].out * a[WIDTH].out;
    return p->out_bytes == p->batch.count * p->planes.count * pixels * p->pixel_bytes;
}

void nnpool_requantise(const struct job *job) {
    const struct problem *p = job->problem;
    struct finish_constants constants = job->schedule->constants;
    constants.low = repeated(p->finish.low_code, dtype_bytes(p->dtype));
    constants.high = repeated(p->finish.high_code, dtype_bytes(p->dtype));
    struct codes codes = {.constants = &constants, .problem = p};
    vec table[TABLE_VECTORS];
    if (job->is_whole && has_dense_output(p))
        requantise_run(choose_loop(&codes, table, p->out_bytes), &codes, job->out, p->out_bytes);
    else
        requantise_region(&codes, table, job);
}

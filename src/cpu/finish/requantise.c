/* The pass that requantises a max or min where it lies in the output, as the average of one tap. */
#include "cpu/finish/finisher.h"

struct codes {
    const struct finish_constants *constants;
    const struct problem *problem;
    char *first;
    ptrdiff_t bytes;
};

ALWAYS_INLINE void requantise_run(const struct codes *codes, int kind) {
    const struct finisher f = finisher_of(codes->constants, codes->problem);
    char *at = codes->first;
    ptrdiff_t bytes = codes->bytes;
    for (; bytes >= VECTOR_BYTES; bytes -= VECTOR_BYTES, at += VECTOR_BYTES)
        v_store(at, finish_partial(&f, one_tap(at, kind), kind));
    if (bytes)
        v_store_first(at, finish_partial(&f, partial_of(v_load_first(at, bytes), kind), kind),
                      bytes);
}
SPECIALISE(requantise_run, CODES)

/* Walks the job's outputs in the longest contiguous runs. */
void nnpool_requantise(const struct job *job) {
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
        first += ranges[i].begin * steps[i];
        counts[i] = steps[i] == bytes ? 1 : length(ranges[i]);
        bytes *= length(ranges[i]) / counts[i];
        runs *= counts[i];
    }
    struct finish_constants constants;
    nnpool_finish_constants(&constants, p, LONE_TAP, KIND(REDUCE_SUM, p->dtype));
    for (ptrdiff_t index[LOOPS] = {0}; runs; runs--) {
        requantise_run_for(KIND(REDUCE_SUM, p->dtype))(
            &(struct codes){&constants, p, first, bytes});
        int i = 0;
        for (; i < LOOPS && ++index[i] == counts[i]; i++) {
            first -= (counts[i] - 1) * steps[i];
            index[i] = 0;
        }
        first += i < LOOPS ? steps[i] : 0;
    }
}

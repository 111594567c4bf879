/* One call of the CMSIS-NN drop-in, and a naive reference for it. */
#ifndef NNPOOL_BENCH_CALL_H
#define NNPOOL_BENCH_CALL_H

#include <stdbool.h>

#include "nnpool/cmsis_nn.h"

struct call {
    bool average;
    int size; /* Of an element: 1 or 2 bytes. */
    cmsis_nn_dims in, window, out;
    cmsis_nn_pool_params params;
};

static inline int32_t elements_in(const struct call *c) {
    return c->in.n * c->in.h * c->in.w * c->in.c;
}

static inline int32_t elements_out(const struct call *c) {
    return c->in.n * c->out.h * c->out.w * c->in.c;
}

/* Inlined, so that no frame of its own counts as the drop-in's stack. */
__attribute__((always_inline)) static inline arm_cmsis_nn_status
make_call(const struct call *c, const void *in, void *out) {
    static const cmsis_nn_context none = {0};
    if (c->size == 1)
        return (c->average ? arm_avgpool_s8 : arm_max_pool_s8)(&none, &c->params, &c->in, in,
                                                               &c->window, &c->out, out);
    return (c->average ? arm_avgpool_s16 : arm_max_pool_s16)(&none, &c->params, &c->in, in,
                                                             &c->window, &c->out, out);
}

/* The same, tap by tap. Every window must hold input. */
void pool_plainly(const struct call *c, const char *in, char *out);

/* The same sequence in every run. */
uint32_t next_random(uint32_t *state);

/* For a call whose windows all hold input. */
bool is_right(const struct call *c, const void *in, const void *out);

#endif

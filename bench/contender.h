/* What is timed. A new peer is one file in contenders/, and one line in field.c's list. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include "problem.h"

/* A call with all its set-up done. */
typedef struct step {
    void (*run)(void *state);
    void (*release)(void *state); /* May be NULL: what memory_take() gave needs no releasing. */
    void *state;
    const char *method; /* The kernel, operator or loop. */
} step;

typedef enum role { ROLE_SUBJECT, ROLE_PEER, ROLE_FLOOR } role;

typedef struct contender {
    const char *name;
    role role;
    int variants; /* The ways to call it. Each is timed, and the fastest counts. */
    /* False, with nothing to release, if this variant cannot do the task. */
    bool (*prepare)(const problem *task, int variant, step *call);
} contender;

extern const contender nnpool_contender, onednn_contender, xnnpack_contender, floor_contender;

/* Copies `from` to `to` in the other layout, for any peer: XNNPACK has no reorder of its own. */
bool onednn_reorder(const problem *task, extent size, int32_t from_layout, void *from, void *to,
                    step *call);

#endif

/* What is timed. A new peer is one file in contenders/, and one line in field.c's list. */
#ifndef BENCH_CONTENDER_H
#define BENCH_CONTENDER_H

#include "problem.h"

/* One call as it comes, batches of calls, or one call on emptied caches. */
typedef enum turn { TURN_FIRST, TURN_WARM, TURN_COLD } turn;

/* A call with all its set-up done. */
typedef struct step {
    void (*run)(void *state);
    void (*release)(void *state); /* May be NULL: what memory_take() gave needs no releasing. */
    void *state;
    const char *method; /* The kernel, operator or loop. */
    /* Only for a call in another process, whose `run` just fetches the output: takes a turn there,
     * and returns the least seconds so far. */
    double (*time_elsewhere)(void *state, turn kind);
} step;

typedef enum role { ROLE_SUBJECT, ROLE_RELEASE, ROLE_PEER, ROLE_FLOOR } role;

typedef struct contender {
    const char *name;
    role role;
    int variants; /* The ways to call it. Each is timed, and the fastest counts. */
    /* False, with nothing to release, if this variant cannot do the task. */
    bool (*prepare)(const problem *task, int variant, step *call);
} contender;

extern const contender nnpool_contender, onednn_contender, xnnpack_contender, floor_contender;
extern const contender ort_contender, pytorch_contender, litert_contender;

/* Frees what those three hold of a case. */
void runtimes_end_case(void);

/* Release 1.0 of nnpool. It sits out unless its shared library has been loaded. */
extern const contender release_contender;

/* Exits after saying why, if it cannot. */
void release_load(const char *path);

/* Copies `from` to `to` in the other layout, for any peer: XNNPACK has no reorder of its own. */
bool onednn_reorder(const problem *task, extent size, int32_t from_layout, void *from, void *to,
                    step *call);

#endif

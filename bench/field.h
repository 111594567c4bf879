/* Every way in which the contenders can do one problem. */
#ifndef BENCH_FIELD_H
#define BENCH_FIELD_H

#include "contender.h"

enum { CONTENDERS = 8 };
extern const contender *const contenders[CONTENDERS];

typedef struct entry {
    struct entry *next;
    const contender *who;
    char method[64];
    int steps;
    step step[3]; /* The pooling, perhaps between two reorders. */
    bool wrong;   /* Its output was, so its time does not count. */
    double seconds;
    double seconds_here; /* Without a step in another process. */
} entry;

/* A list, which lasts until memory_release_all(). */
entry *field_prepare(const problem *task, bool with_peers, const char *without);
void field_release(const entry *field);

/* The fastest right entry of a contender, or of a role. NULL if there is none. */
const entry *field_best_of(const entry *field, const contender *who);
const entry *field_best(const entry *field, role wanted);

#endif

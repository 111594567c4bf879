/* One kernel on one seeded problem. */
#ifndef RUNNER_TRIAL_H
#define RUNNER_TRIAL_H

#include "random.h"
#include "reference.h"

typedef enum verdict {
    PASSED,
    NOT_APPLICABLE, /* Rightly refused, too big for this machine, or not for this kernel. */
    WRONGLY_REFUSED,
    WRONGLY_ACCEPTED,
    WRONG_GEOMETRY,
    WRONG_VALUE,
    WRONG_INDEX,
    FAULTED,
    STRAY_WRITE,
    BITS_DIFFER,
    PARTS_OVERLAP,
} verdict;

typedef enum placement { MISALIGNED, AT_START, AT_END, IN_PLACE } placement;

typedef struct trial trial;

/* What is on trial: the library, or a planted bug when the runner tests itself. */
typedef nnpool_status trial_subject(const trial *t, int32_t part, int32_t parts);

struct trial {
    /* Set by the caller. */
    uint32_t seed;
    const char *kernel; /* NULL for the plan's own choice. */
    trial_subject *subject;
    void (*draw_shape)(rng *random, nnpool_desc *desc); /* NULL for draw_geometry(). */
    bool samples;           /* Whether to check some outputs, and not skip a long problem. */
    size_t workspace_limit; /* 0 for as much as there is room for. */

    /* Left as they were when the verdict fell. */
    verdict verdict;
    rng random;
    nnpool_desc desc;
    reference_problem problem;
    nnpool_options options;
    nnpool_plan plan;
    nnpool_buffers buffers;
    placement placement;
    int32_t parts;
    nnpool_error error;
    reference_mismatch mismatch;
};

trial_subject run_library;

/* Tries `t->seed` and the seeds that follow from it, until `count` problems have passed, one has
 * failed, or too few apply. Returns how many passed. */
int32_t run_trials(trial *t, int32_t count);

/* Leaves the reference only as many outputs to check as it can do in a few milliseconds. */
void sample_outputs(reference_problem *problem);

/* Steps of a trial. The first compares the buffers with the reference. */
verdict check_pooled(trial *t);
verdict run_in_place(trial *t);

/* Puts `before` back where the outputs went, so that only a stray write can still differ. */
bool wrote_only_outputs(const reference_problem *problem, const unsigned char *before,
                        unsigned char *tensor, size_t bytes);

static inline bool trial_failed(const trial *t) { return t->verdict > NOT_APPLICABLE; }

/* Prints the verdict, the problem, and the first element at fault. */
void print_failure(const trial *t);

#endif

/* What planning decides for one kernel and one problem, so that a run only loops. A schedule holds
 * no pointer into itself or its plan, which may be copied. */
#ifndef NNPOOL_SCHEDULE_H
#define NNPOOL_SCHEDULE_H

#include "problem/finish.h"

struct job;
struct kernel;

typedef void job_function(const struct job *job);

/* A loop that is compiled for one kind of reduction. Each kernel has its own type of `work`. */
typedef void loop_function(const void *work);

/* The finish of windows that have one tally. A lane narrower than 32 bits is repeated, so that a
 * loop makes a vector of each constant in one instruction. See finish/finisher.h. */
struct finish_constants {
    int32_t low, high;
    int32_t bias, multiplier, offset, negative;
    union {
        int32_t ties;    /* Of a short sum. */
        int32_t divisor; /* Of any other. */
    };
    struct fixed fixed;
    uint8_t tie;
    bool has_ties, multiplies;
};

struct schedule {
    const struct kernel *kernel;
    job_function *run; /* The kernel's pool(), or a frame around it. */
    /* The loop for full windows, and the loop that repeats a job if the first may have lost a NaN
     * or a subnormal. */
    loop_function *loop, *careful_loop;
    int16_t kind;
    /* Whether the plan has placed all the work, so that a whole job needs only its problem, its
     * schedule and its tensors. */
    bool is_placed;
    bool whole_pixels; /* Whether its regions must span every channel. */
    /* The taps of a window that lies wholly inside the input, or 0, and its finish. */
    int32_t full_taps;
    struct finish_constants constants;
    /* Whatever else the kernel has worked out, in a struct of its own. */
    int32_t layout[13];
};

#define LAYOUT_FITS(type)                                                                          \
    _Static_assert(sizeof(type) <= sizeof((struct schedule){0}.layout) &&                          \
                       _Alignof(type) <= _Alignof(int32_t),                                        \
                   "a schedule has no room for this layout")

/* Lets an array of words stand for any kernel's layout. */
static inline void *layout_to_fill(struct schedule *schedule) { return schedule->layout; }
static inline const void *layout_in(const struct schedule *schedule) { return schedule->layout; }

#endif

/* A driver takes most of a second over each program, and there are thousands. So everyday runs
 * build one only if it has features that none before it had. A feature is one build option's value
 * in one kernel, or something that the kernel decides at run time. */
#ifndef OPENCL_COVER_H
#define OPENCL_COVER_H

#include "pretend.h"

enum { COVER_SLOTS = 1 << 13 };

typedef struct cover {
    int problems_per_program;
    int least_news;  /* The new features that earn a build. It falls to 1 as they grow rare. */
    int since_build; /* Problems that were offered since the last one. */
    struct cover_slot {
        uint64_t hash;
        int uses;
    } slots[COVER_SLOTS]; /* Programs and features. */
} cover;

/* Begins again to prefer programs with many new features. */
void cover_restart(cover *c);

/* Whether the problem is worth running. If so it is counted as run. One that will be refused is. */
bool cover_admits(cover *c, nnpool_opencl *opencl, const nnpool_desc *desc,
                  const nnpool_options *options, bool is_misaligned);

/* Whether some kernel has met the feature, as in "-DHAS_LEVELS=1" or "dialect=3". */
bool cover_has(cover *c, const char *feature);

#endif

/* What a kernel is given, and what it must offer. */
#ifndef NNPOOL_KERNEL_H
#define NNPOOL_KERNEL_H

#include "problem/problem.h"

/* A box of outputs, never empty. An output's bits must not depend on the box that it is in. */
struct region {
    struct range batch, planes, axis[AXES];
    struct range bytes; /* Of each pixel: all of it, or at least 64. */
};

struct job {
    const struct problem *problem;
    const char *in;
    char *out;
    int64_t *indices;
    /* The offsets at which `in` and `out` point: 0, unless they hold just a tile of the tensor. */
    ptrdiff_t in_origin, out_origin;
    char *workspace; /* Aligned to a cache line. */
    struct region region;
    bool flags_doubt; /* See struct cpu. */
};

static inline bool runs_in_place(const struct job *job) { return job->in == job->out; }

/* Where a job's share of one plane starts. */
struct place {
    ptrdiff_t in, out;
};

static inline struct place plane_at(const struct job *job, ptrdiff_t image, ptrdiff_t plane) {
    const struct problem *p = job->problem;
    const ptrdiff_t first = job->region.bytes.begin;
    return (struct place){
        (image * p->batch.in_step) + (plane * p->planes.in_step) + first - job->in_origin,
        (image * p->batch.out_step) + (plane * p->planes.out_step) + first - job->out_origin};
}

enum fitness {
    UNABLE,
    ABLE,   /* Correct, but other kernels are likely to be faster. */
    SUITED, /* The class of shapes that the kernel was written for. */
};

struct fit {
    enum fitness fitness;
    ptrdiff_t workspace;
};

static inline struct fit fit_if(bool able, bool suited, ptrdiff_t workspace) {
    if (!able)
        return (struct fit){UNABLE, 0};
    return (struct fit){suited ? SUITED : ABLE, workspace};
}

/* The loops of a vector kernel. They compute one kind of reduction; see vector/reduction.h. */
typedef void pool_function(const struct job *job, int kind);

enum { BANDS = 8 };

/* The two halves of a kernel's run, for threads that share the input instead of the outputs. All
 * get the same job and workspace. */
struct stages {
    void (*pool_bands)(const struct job *job, struct range bands);
    void (*gather)(const struct job *job);
};

struct kernel {
    const char *name;
    int32_t isa;
    bool whole_rows;   /* Whether its regions must span the output's width. */
    bool whole_pixels; /* And every channel. */
    /* Whether it is right with the output over the input where problem/in_place.h allows that: it
     * writes outputs in memory order, each only after it has read that output's window. */
    bool in_place;
    uint8_t plane_grain; /* It takes as long over fewer planes as over this many bytes of them. */
    struct fit (*fit)(const struct problem *problem);
    void (*run)(const struct job *job, pool_function *pool);
    pool_function *pool;
    const struct stages *stages; /* NULL for most. */
};

/* For a stand-in, which has no claim on the workspace of the plan's own kernel. */
static inline bool is_able_without_workspace(const struct kernel *kernel, const struct problem *p) {
    const struct fit fit = kernel->fit(p);
    return fit.fitness != UNABLE && !fit.workspace;
}

/* In order of preference, ended by NULL. A plan takes the first that is suited, or else the first
 * that is able. */
extern const struct kernel *const nnpool_kernels[];

#endif

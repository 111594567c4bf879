/* What a kernel is given, and what it must offer. */
#ifndef NNPOOL_KERNEL_H
#define NNPOOL_KERNEL_H

#include "cpu/schedule.h"
#include "problem/problem.h"

enum { CACHE_LINE = 64 };

/* A box of outputs, never empty. An output's bits must not depend on the box that it is in. */
struct region {
    struct range batch, planes, axis[AXES];
    struct range bytes; /* Of each pixel: all of it, or at least a cache line. */
};

static inline struct region whole_region(const struct problem *p) {
    return (struct region){
        .batch = {0, p->batch.count},
        .planes = {0, p->planes.count},
        .axis = {{0, p->axis[DEPTH].out}, {0, p->axis[HEIGHT].out}, {0, p->axis[WIDTH].out}},
        .bytes = {0, p->pixel_bytes},
    };
}

struct job {
    const struct problem *problem;
    const struct schedule *schedule; /* Those of its children follow it. */
    const char *in;
    char *out;
    int64_t *indices;
    /* The offsets at which `in` and `out` point: 0, unless they hold just a tile of the tensor. */
    ptrdiff_t in_origin, out_origin;
    char *workspace; /* Aligned to a cache line. */
    struct region region;
    /* If set, the problem is the planned one, the region all of it, and the origins 0. If the
     * schedule is placed too, all fields from `indices` to `region` may be left unset. */
    bool is_whole;
};

static inline void run_job(const struct job *job) { job->schedule->run(job); }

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

enum family {
    /* For one class of shapes each, in order of preference. */
    FAMILY_FEW_OUTPUTS,
    FAMILY_PLANAR_GLOBAL,
    FAMILY_NARROW_PIXELS,
    FAMILY_SMALL_PLANES_3X3,
    FAMILY_PLANAR_WINDOW,
    /* The others are chosen by an estimate of their time. */
    FAMILY_MANY_PLANES,
    FAMILY_SLIDING_SQUARE,
    FAMILY_SMALL_WINDOW,
    FAMILY_LONG_REDUCTION,
    FAMILY_ORDERED,
    FAMILY_SCALABLE,
    FAMILY_GENERAL,
    FAMILY_WINDOW_2D,
    FAMILY_PORTABLE,
};

enum { FIRST_ESTIMATED_FAMILY = FAMILY_MANY_PLANES };

/* The conditions under which a schedule will run. */
struct request {
    ptrdiff_t workspace_limit;
    bool flags_doubt; /* See struct cpu. */
    bool in_place;    /* With the output over the input, as problem/in_place.h allows. */
    bool cuts_rows;   /* On regions that do not span the output's width. */
};

/* What a kernel's plan() gives for a problem that it cannot run. */
enum { UNABLE = -1 };

/* No kernel asks for more, so that a layout's offsets fit 32 bits. */
enum { MOST_WORKSPACE = 1 << 28 };

/* Only windows of several hundred taps along each axis need more. With what a plan adds, it is
 * under 4 MiB. */
enum { USUAL_MOST_WORKSPACE = (4 << 20) - (32 << 10) };

/* Sizes that the selector must know too. */
enum {
    /* Borders are blocks of their own. Taking the input a band at a time keeps it in the cache
     * between them and the interior. */
    BLOCK_BAND_BYTES = 96 * 1024,
    TILE_BYTES = 32 * 1024, /* The input that a tile of many_planes aims for. */
    MOST_LISTED_TAPS = 128, /* In a window of small_window. */
};

/* The rows in a band of sliding_square. Neighbouring bands read some rows twice, so a band is as
 * tall as the caches allow. Two things limit it. A prefetcher follows only some 32 pages at once.
 * And rows whose step is a large power of two fall into few sets of the first cache, where input
 * and output compete for the ways. With narrow vectors neither matters, as arithmetic takes
 * longer. */
static inline ptrdiff_t sliding_band_rows(ptrdiff_t row_step, int vector_bytes) {
    enum { PAGE = 4096, PREFETCHED_ROWS = 14 };
    const bool has_12_ways = vector_bytes == 64; /* Older CPUs have 8. */
    if (vector_bytes <= 16 || row_step < PAGE / 2)
        return 32;
    if (row_step % PAGE == 0)
        return has_12_ways ? 5 : 3;
    if (row_step % (PAGE / 2) == 0)
        return has_12_ways ? 10 : 6;
    return row_step % (PAGE / 4) == 0 && !has_12_ways ? 6 : PREFETCHED_ROWS;
}

/* The input of a kernel with stages is cut into this many shares. */
enum { SHARES = 8 };

/* The two halves of a kernel's run, for threads that share the input instead of the outputs. All
 * get the same job and workspace. */
struct stages {
    void (*pool_shares)(const struct job *job, struct range shares);
    job_function *gather;
};

struct kernel {
    const char *name;
    int32_t isa;
    uint8_t family, vector_bytes;
    bool whole_rows; /* Whether its regions must span the output's width. */
    /* Whether it may be asked to run in place. It must then write each channel's outputs in memory
     * order, each only after it has read that output's window. */
    bool in_place;
    /* Planes are pooled this many bytes at a time, so fewer take just as long. */
    uint8_t plane_grain;
    uint8_t children; /* How many problems it hands on to other kernels. */

    /* Fills in the schedule, whose `run` starts as pool(), and returns the bytes of workspace that
     * it needs, or UNABLE. Whether it would be fast is for plan/select.c to say. */
    ptrdiff_t (*plan)(struct schedule *schedule, const struct problem *problem,
                      const struct request *request);
    job_function *pool;
    /* Sets a child's problem. Returns whether the child's regions cut rows. Its workspace starts
     * where the kernel's own ends. */
    bool (*child_problem)(struct problem *child, int index, const struct schedule *schedule,
                          const struct problem *problem);
    const struct stages *stages; /* NULL for most. */
};

/* By family, and within one by falling vector width. NULL ends it. */
extern const struct kernel *const nnpool_kernels[];

#endif

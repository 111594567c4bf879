/* What every vector kernel shares: the kinds it is compiled for, and the frame it runs in. */
#ifndef NNPOOL_VECTOR_H
#define NNPOOL_VECTOR_H

#include "kernels/blocks.h"
#include "kernels/vector/finisher.h"

#if SIMD_MAX_DROPS_NAN
#define HASTY_KIND(X, loop, fold) X(loop, HASTY_##fold, F32)
#else
#define HASTY_KIND(X, loop, fold)
#endif

#define MAX_KINDS(X, loop)                                                                         \
    HASTY_KIND(X, loop, MAX) X(loop, MAX, F32) X(loop, MAX, S8) X(loop, MAX, U8)
#define MIN_KINDS(X, loop)                                                                         \
    HASTY_KIND(X, loop, MIN) X(loop, MIN, F32) X(loop, MIN, S8) X(loop, MIN, U8)
#define BYTE_SUM_KINDS(X, loop, fold) X(loop, fold, S8) X(loop, fold, U8)

/* What networks mostly use. Only these get loops for particular windows. */
#define COMMON_KINDS(X, loop)                                                                      \
    MAX_KINDS(X, loop) X(loop, SUM, F32) BYTE_SUM_KINDS(X, loop, SHORT_SUM)
/* One kind for every problem that vector kernels take. */
#define GENERAL_KINDS(X, loop)                                                                     \
    MAX_KINDS(X, loop) MIN_KINDS(X, loop) X(loop, SUM, F32) BYTE_SUM_KINDS(X, loop, SUM)
#define ALL_KINDS(X, loop) GENERAL_KINDS(X, loop) BYTE_SUM_KINDS(X, loop, SHORT_SUM)

/* Compiles `loop(work, kind)` once for each of KINDS. `loop_for(kind)` then gives the copy for a
 * kind, or NULL. */
typedef void specialised(const void *work);

#define COPY_FOR_KIND(loop, fold, dtype)                                                           \
    static void loop##_##fold##_##dtype(const void *work) {                                        \
        loop(work, KIND(FOLD_##fold, NNPOOL_##dtype));                                             \
    }
#define CASE_FOR_KIND(loop, fold, dtype)                                                           \
    case KIND(FOLD_##fold, NNPOOL_##dtype): return loop##_##fold##_##dtype;
#define SPECIALISE(loop, KINDS)                                                                    \
    KINDS(COPY_FOR_KIND, loop)                                                                     \
    static specialised *loop##_for(int kind) {                                                     \
        switch (kind) {                                                                            \
            KINDS(CASE_FOR_KIND, loop)                                                             \
        default: return NULL;                                                                      \
        }                                                                                          \
    }

static inline int general_kind(const struct problem *p) {
    if (is_extremum(p->op))
        return KIND(p->op == NNPOOL_MAX ? FOLD_MAX : FOLD_MIN, p->dtype);
    return KIND(FOLD_SUM, p->dtype);
}

/* The kind for windows with this tally: `kind` itself, or its cheaper form. */
static inline int kind_for_tally(const struct problem *p, struct tally tally, int kind) {
    return is_byte_sum(kind) && nnpool_is_short_sum(p, tally) ? KIND(FOLD_SHORT_SUM, p->dtype)
                                                              : kind;
}

/* The same for all of a problem's windows at once. */
static inline int kind_for_all(const struct problem *p, int kind) {
    if (!is_byte_sum(kind))
        return kind;
    const struct tally largest = largest_tally(p);
    return largest.divisor <= 16 ? kind_for_tally(p, largest, kind) : kind;
}

/* Vector kernels keep integer sums, with their bias, in 31 bits. */
static inline bool has_vector_form(const struct problem *p) {
    if (!is_integer(p->dtype) || is_extremum(p->op))
        return true;
    const struct tally largest = largest_tally(p);
    return largest.inside + largest.divisor < 1 << (30 - (8 * dtype_bytes(p->dtype)));
}

/* Whether the pixels of a row touch, in the input and in the output. */
static inline bool has_dense_rows(const struct problem *p) {
    return p->axis[WIDTH].in_step == p->pixel_bytes && p->axis[WIDTH].out_step == p->pixel_bytes;
}

/* Kernels that would need more leave the problem to those that need none. */
enum { MOST_WORKSPACE = 1 << 28 };

/* Whether each slice along the depth is a problem of its own. */
static inline bool is_flat(const struct problem *p) { return p->axis[DEPTH].window == 1; }

/* Steps through those slices: for (s = first_slice(job); s.left; next_slice(job, &s)). */
struct slice {
    struct place place;
    ptrdiff_t image, plane, z;
    bool left;
};

static inline void locate_slice(const struct job *job, struct slice *s) {
    const struct axis *depth = &job->problem->axis[DEPTH];
    s->place = plane_at(job, s->image, s->plane);
    s->place.in += window_start(depth, s->z) * depth->in_step;
    s->place.out += s->z * depth->out_step;
}

static inline struct slice first_slice(const struct job *job) {
    const struct region *r = &job->region;
    struct slice s = {{0, 0}, r->batch.begin, r->planes.begin, r->axis[DEPTH].begin, true};
    locate_slice(job, &s);
    return s;
}

static inline void next_slice(const struct job *job, struct slice *s) {
    const struct region *r = &job->region;
    if (++s->z == r->axis[DEPTH].end) {
        s->z = r->axis[DEPTH].begin;
        if (++s->plane == r->planes.end) {
            s->plane = r->planes.begin;
            s->left = ++s->image < r->batch.end;
        }
    }
    if (s->left)
        locate_slice(job, s);
}

#define nnpool_run_vectors SIMD_NAME(nnpool_run_vectors)
void nnpool_run_vectors(const struct job *job, pool_function *pool);

/* Makes a kernel of the file's `fit` and `pool`. Designated initialisers may follow the name. */
#define VECTOR_KERNEL(id, ...)                                                                     \
    extern const struct kernel SIMD_NAME(nnpool_##id);                                             \
    const struct kernel SIMD_NAME(nnpool_##id) = {.name = SIMD_TEXT "-" #id,                       \
                                                  .isa = SIMD_ISA,                                 \
                                                  .fit = fit,                                      \
                                                  .run = nnpool_run_vectors,                       \
                                                  .pool = pool,                                    \
                                                  __VA_ARGS__}

#endif

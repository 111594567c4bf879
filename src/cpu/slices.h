/* For the kernels of 2-D windows at stride 1. They deal with padding themselves, and so take a job
 * as whole slices of height and width, and not as blocks. */
#ifndef NNPOOL_SLICES_H
#define NNPOOL_SLICES_H

#include "cpu/kernel.h"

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

#endif

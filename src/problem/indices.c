#include "problem/indices.h"

/* The outputs that an index counts through: one channel's plane, or the whole tensor. */
static int64_t indexed_outputs(const struct problem *p) {
    const int64_t plane = (int64_t)p->axis[DEPTH].out * p->axis[HEIGHT].out * p->axis[WIDTH].out;
    return p->indexes_planes ? plane : plane * p->batch.count * p->planes.count * p->channels;
}

bool nnpool_can_unpool(const struct problem *problem, const int64_t *indices) {
    const uint64_t limit = (uint64_t)indexed_outputs(problem);
    bool all_inside = true;
    for (ptrdiff_t i = 0; i < problem->indices_bytes / (ptrdiff_t)sizeof *indices; i++)
        all_inside &= (uint64_t)indices[i] < limit;
    return all_inside;
}

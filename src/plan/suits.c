#include "plan/suits.h"

#include "plan/thresholds.h"

/* A problem, as an instruction set sees it. */
struct view {
    const struct problem *p;
    const struct axis *width;
    struct thresholds t;
    ptrdiff_t vector;
};

static ptrdiff_t eighths(const struct view *v, ptrdiff_t count) { return count * v->vector / 8; }

static ptrdiff_t bytes_across_planes(const struct problem *p) {
    return p->planes.count * p->pixel_bytes;
}

static bool has_few_outputs(const struct view *v) {
    const struct problem *p = v->p;
    const ptrdiff_t planes = p->batch.count * p->planes.count;
    return planes <= v->t.few_planes && p->pixel_bytes < v->t.few_pixel_bytes &&
           most_taps(p) * planes * p->pixel_bytes >= v->t.shared_input_bytes;
}

static bool has_small_planes(const struct view *v) {
    const bool short_rows =
        v->width->in <= v->t.small_plane_width ||
        v->width->in * v->p->pixel_bytes <= eighths(v, v->t.small_plane_eighths);
    return short_rows && v->p->planes.count >= v->t.planes_worth_tables && planes_touch(v->p);
}

/* Otherwise many planes fill vectors better when they are transposed. */
static bool rows_fill_vectors(const struct view *v) {
    const struct problem *p = v->p;
    ptrdiff_t least = v->t.row_eighths;
    if (p->pixel_bytes == 1 && v->width->stride == 2)
        least = p->op == NNPOOL_AVG ? v->t.twin_sum_eighths : v->t.twin_max_eighths;
    const bool can_transpose = bytes_across_planes(p) >= v->vector;
    const bool has_narrower_set = v->vector > 32;
    return v->width->in * p->pixel_bytes >= eighths(v, least) ||
           !(can_transpose || has_narrower_set);
}

/* Where loads can stride, a lane for each plane saves reducing across lanes. */
static bool has_many_short_planes(const struct view *v) {
    enum { MOST_TAPS = 128 };
    return most_taps(v->p) <= MOST_TAPS && v->p->planes.count >= v->t.planes_worth_tables;
}

bool nnpool_suits(const struct kernel *kernel, const struct problem *problem) {
    const struct view v = {problem, &problem->axis[WIDTH], thresholds_for(kernel->isa),
                           kernel->vector_bytes};
    switch (kernel->family) {
    case FAMILY_FEW_OUTPUTS: return has_few_outputs(&v);
    case FAMILY_SMALL_PLANES_3X3: return has_small_planes(&v);
    case FAMILY_PLANAR_WINDOW: return rows_fill_vectors(&v);
    case FAMILY_PLANAR_GLOBAL: return !NNPOOL_HAS_RVV || !has_many_short_planes(&v);
    default: return false;
    }
}

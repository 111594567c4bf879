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

/* Whether rows are long enough for vectors to lie along them. With shorter rows, many planes fill
 * vectors better when they are transposed. */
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

/* Whether narrow_pixels is likely to be fastest. Neighbouring strips both load the columns that
 * their windows share, and at stride 2 a strip's outputs fill only half a vector. So where a row
 * takes many strips, the kernels that go along it in memory order are quicker. */
static bool permutes_pay(const struct view *v) {
    const struct problem *p = v->p;
    const struct narrow_thresholds *t = &narrow_thresholds;
    const ptrdiff_t row = v->width->in * p->pixel_bytes;
    const bool sums_bytes = p->op == NNPOOL_AVG && dtype_bytes(p->dtype) == 1;
    const bool transposes_well = row < t->transposed_row && bytes_across_planes(p) >= v->vector;
    if (p->pixel_bytes > t->pixel || v->width->window == 1)
        return false;
    if (p->axis[HEIGHT].window > 3) {
        const ptrdiff_t shared = (v->width->window - 1) * p->pixel_bytes;
        const bool takes_two_strips = row + shared <= 2 * v->vector;
        return !transposes_well && (takes_two_strips || shared <= t->shared);
    }
    /* The other kernels have no quick loop for these cases. */
    const bool has_no_rival = sums_bytes || v->width->stride == 1;
    if (p->finish.requantises && p->channels == 1 && has_no_rival)
        return !transposes_well;
    if (v->width->window == 2)
        return p->channels == 1 && (v->width->in <= t->pair_columns ||
                                    (row <= t->small_pair_row && p->in_bytes <= t->small_input));
    if (p->channels > 1)
        return v->width->stride == 2;
    if (!sums_bytes)
        return row <= t->row;
    return !transposes_well && (v->width->stride == 1 || row <= t->byte_sum_row);
}

/* Where loads can stride, a lane for each plane saves reducing across lanes. */
static bool has_many_short_planes(const struct view *v) {
    enum { MOST_TAPS = 128 };
    return most_taps(v->p) <= MOST_TAPS && v->p->planes.count >= v->t.planes_worth_tables;
}

static bool planes_are_long_enough(const struct view *v) {
    if (NNPOOL_HAS_RVV)
        return !has_many_short_planes(v);
    return most_taps(v->p) * v->p->pixel_bytes >= v->t.global_plane_bytes;
}

bool nnpool_suits(const struct kernel *kernel, const struct problem *problem) {
    const struct view v = {problem, &problem->axis[WIDTH], thresholds_for(kernel->isa),
                           kernel->vector_bytes};
    switch (kernel->family) {
    case FAMILY_FEW_OUTPUTS: return has_few_outputs(&v);
    case FAMILY_NARROW_PIXELS: return NNPOOL_HAS_AVX512 && permutes_pay(&v);
    case FAMILY_SMALL_PLANES_3X3: return has_small_planes(&v);
    case FAMILY_PLANAR_WINDOW: return rows_fill_vectors(&v);
    case FAMILY_PLANAR_GLOBAL: return planes_are_long_enough(&v);
    default: return false;
    }
}

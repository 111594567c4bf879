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

/* Whether loading every tap costs more than going one axis at a time. */
static bool overlaps_much(const struct view *v) {
    const struct axis *a = v->p->axis;
    const int64_t taps = most_taps(v->p);
    const int64_t inputs = (int64_t)a[DEPTH].in * a[HEIGHT].in * a[WIDTH].in;
    const int64_t outputs = (int64_t)a[DEPTH].out * a[HEIGHT].out * a[WIDTH].out;
    int64_t loads = 0;
    if (taps <= v->t.few_taps || depends_on_order(v->p))
        return false;
    return __builtin_mul_overflow(outputs, taps, &loads) || loads > v->t.loads_per_input * inputs;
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
    return v->width->in * p->pixel_bytes >= eighths(v, least) || bytes_across_planes(p) < v->vector;
}

static bool has_room_to_slide(const struct view *v) {
    return v->width->out >= v->t.sliding_columns && v->p->axis[HEIGHT].out >= v->t.sliding_rows;
}

/* Whether the kernels that run along rows would leave much of their vectors empty. */
static bool has_short_rows(const struct view *v) {
    const struct problem *p = v->p;
    const struct axis *width = v->width;
    const ptrdiff_t row_bytes = width->out * p->pixel_bytes;
    if (p->indices_bytes)
        return width->stride > 2 || length(width->interior) < v->vector / 4;
    if (overlaps_much(v)) {
        const bool sums_bytes = p->op == NNPOOL_AVG && p->pixel_bytes == 1;
        return row_bytes <
               eighths(v, sums_bytes ? v->t.short_byte_scan_eighths : v->t.short_scan_eighths);
    }
    if (window_step(width) >= v->vector)
        return true;
    const bool is_one_run = width->stride == 1 && !has_borders(width);
    return row_bytes < eighths(v, is_one_run ? v->t.short_run_eighths : v->t.short_row_eighths);
}

static bool has_many_planes(const struct view *v) {
    return bytes_across_planes(v->p) >= eighths(v, v->t.many_planes_eighths) && has_short_rows(v);
}

/* Whether a window is better reduced in partial sums than in one go. */
static bool has_long_windows(const struct view *v) {
    const struct problem *p = v->p;
    const int64_t taps = most_taps(p);
    if (p->pixel_bytes < v->vector) {
        /* A vector holds only one window when they are this far apart. */
        const bool far_apart = v->width->out == 1 || window_step(v->width) >= v->vector;
        return far_apart && taps > v->t.far_window_taps;
    }
    if (has_one_window(p))
        return taps > v->t.one_window_taps;
    return p->pixel_bytes >= v->t.far_pixel_bytes && taps > v->t.far_pixel_taps;
}

bool nnpool_suits(const struct kernel *kernel, const struct problem *problem) {
    const struct view v = {problem, &problem->axis[WIDTH], thresholds_for(kernel->isa),
                           kernel->vector_bytes};
    switch (kernel->family) {
    case FAMILY_FEW_OUTPUTS: return has_few_outputs(&v);
    case FAMILY_SMALL_PLANES_3X3: return has_small_planes(&v);
    case FAMILY_PLANAR_WINDOW: return rows_fill_vectors(&v);
    case FAMILY_CHANNELS_3X3: return has_room_to_slide(&v);
    case FAMILY_MANY_PLANES: return has_many_planes(&v);
    case FAMILY_SMALL_WINDOW: return !overlaps_much(&v) && !has_long_windows(&v);
    case FAMILY_LONG_REDUCTION: return !overlaps_much(&v);
    default: return true;
    }
}

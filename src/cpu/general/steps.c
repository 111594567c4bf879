/* Which kind and which steps the general kernel takes for a problem. */
#include "cpu/general/powers.h"
#include "cpu/general/tile.h"
#include "problem/float_chain.h"

static enum along along_for(const struct problem *p, int kind) {
    /* Costs in vectors: of a fold for each window, and of a ladder for each vector of input. */
    enum { FOLD_COST = 400, LADDER_COST = 12 };
    const struct axis *width = &p->axis[WIDTH];
    const int64_t pixel = (int64_t)p->channels * lane_bytes(kind);
    if (only_picks(width) && width->stride == 1)
        return ALONG_NOTHING;
    if (pixel >= VECTOR_BYTES)
        return ALONG_SCAN;
    const float vectors_per_pixel = (float)pixel / VECTOR_BYTES;
    const float per_tap = width->dilation == 1 && has_dense_rows(p) ? vectors_per_pixel : 1;
    const float folding = (float)width->out * (((float)most_inside(width) * per_tap) + FOLD_COST);
    const struct axis kept = trimmed(width);
    const float positions =
        ((float)(kept.out - 1) * (float)kept.stride) + (float)window_extent(&kept);
    return folding < positions * vectors_per_pixel * LADDER_COST ? ALONG_FOLD : ALONG_LADDER;
}

/* The most additions between a tap and a float sum. */
static int64_t longest_chain(const struct problem *p, int kind) {
    enum { LADDER_CHAIN = 36 };
    const struct axis width = trimmed(&p->axis[WIDTH]);
    const ptrdiff_t pixel = lesser(p->channels, VECTOR_BYTES) * lane_bytes(kind);
    int64_t along = most_inside(&width);
    if (along_for(p, kind) == ALONG_LADDER) {
        const struct ladder_shape shape = nnpool_ladder_shape(&width, pixel, kind);
        along = lesser(width.window, LADDER_CHAIN + shape.entries);
    } else if (along_for(p, kind) == ALONG_FOLD) {
        along = (along / folded_pixels(pixel)) + (2 * (int64_t)folded_pixels(pixel));
    }
    return along + most_inside(&p->axis[HEIGHT]) + most_inside(&p->axis[DEPTH]) + AXES;
}

/* Places must fit their lanes, and be in the order of the pixels. */
static bool can_place(const struct problem *p) {
    const int size = dtype_bytes(p->dtype);
    int64_t reach = p->pixel_bytes;
    for (int i = WIDTH; i >= DEPTH; i--) {
        const struct axis *a = &p->axis[i];
        if (a->in > 1 && a->in_step < reach)
            return false;
        reach += (int64_t)(a->in - 1) * a->in_step;
    }
    return !p->is_tile && (size == 8 || reach / size <= LAST_PLACE);
}

/* The cheapest kind that is exact, or within the bound. */
static int kind_for(const struct problem *p) {
    const int plain = plain_kind(p);
    if (p->indices_bytes)
        return KIND(p->op == NNPOOL_MAX ? REDUCE_INDEXED_MAX : REDUCE_INDEXED_MIN, p->dtype);
    if (p->op == NNPOOL_LP && p->p != 2)
        return KIND(p->p > LARGEST_POWER ? REDUCE_MAGNITUDE : REDUCE_POWERS, p->dtype);
    if (is_extremum(p->op) || plain == KIND(REDUCE_SUM, NNPOOL_F64))
        return plain;
    const int wide = KIND(p->op == NNPOOL_AVG ? REDUCE_WIDE_SUM : REDUCE_WIDE_SQUARES, p->dtype);
    if (!is_integer(p->dtype))
        return p->dtype == NNPOOL_F64 || longest_chain(p, plain) > LONGEST_FLOAT_CHAIN ? wide
                                                                                       : plain;
    if (!nnpool_has_vector_form(p))
        return wide;
    const struct tally largest = largest_tally(p);
    const bool is_short =
        is_byte_sum(plain) && largest.inside <= PARTIAL_TAPS && largest.divisor <= PARTIAL_TAPS;
    const int short_sum = KIND(REDUCE_SHORT_SUM, p->dtype);
    return is_short && nnpool_scan_for(short_sum) ? short_sum : plain;
}

ptrdiff_t nnpool_choose_steps(struct schedule *schedule, const struct problem *p,
                              const struct request *request) {
    /* An f64 holds the sum of this many integers exactly. */
    const int64_t most_exact_taps = (int64_t)1 << 36;
    if (sums_in_order(p) || (p->indices_bytes && !can_place(p)) || most_taps(p) > most_exact_taps)
        return UNABLE;
    const int kind = kind_for(p);
    if (!nnpool_schedule_loop(schedule, p, request, nnpool_scan_for, kind))
        return UNABLE;
    /* Tables do the dividing, so only the bounds and the offset are wanted. */
    if (is_sum(kind) && is_integer(p->dtype))
        nnpool_finish_constants(&schedule->constants, p, LONE_TAP, plain_kind(p));

    struct general_layout *layout = layout_to_fill(schedule);
    const enum along along = along_for(p, kind);
    const bool reads_slices = along == ALONG_SCAN || along == ALONG_FOLD ||
                              (along == ALONG_NOTHING && !only_picks(&p->axis[DEPTH]));
    *layout = (struct general_layout){
        .along = (uint8_t)along,
        .division = (uint8_t)nnpool_division_for(p, kind),
        .has_rows = !only_picks(&p->axis[HEIGHT]) || !reads_slices,
        /* Not in place, because a scan writes its outputs backwards. */
        .needs_no_finish = !is_sum(kind) && lane_type(kind) == p->dtype && p->op != NNPOOL_LP &&
                           (p->finish.requantises || !has_bounds(p)) && !request->in_place};
    return nnpool_lay_out(layout, p, request, kind);
}

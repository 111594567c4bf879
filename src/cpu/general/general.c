/* Any window, in time that does not depend on it. Max, min and sums separate by axis, and a divisor
 * is a product over the axes. So a tile is reduced along one axis at a time, the width last, when
 * the data is smallest, and finished once. tile.h shows the steps. */
#include "cpu/general/tile.h"
#include "problem/float_chain.h"

/* The part of `wanted` that lies in the same cell of a grid as `from`. */
static struct range cell_from(ptrdiff_t from, ptrdiff_t cell, struct range wanted) {
    const ptrdiff_t left = from < cell ? cell - from : cell - (from % cell);
    return (struct range){from, from + lesser(left, wanted.end - from)};
}

#define EACH_CELL(range, cell, wanted)                                                             \
    for ((range).end = (wanted).begin;                                                             \
         (range).end < (wanted).end && ((range) = cell_from((range).end, cell, wanted), true);)

static ptrdiff_t cell_start(struct range range, ptrdiff_t cell) {
    return range.begin < cell ? 0 : range.begin - (range.begin % cell);
}

/* ---- The passes ---- */

/* Reduces the width of output rows `ys`, and finishes them. */
static void pool_rows(const struct tile *t, struct rows rows, ptrdiff_t z, struct range ys) {
    const struct general_layout *layout = t->layout;
    const struct axis *a = t->job->problem->axis;
    char *out = layout->needs_no_finish ? output_at(t, z, ys.begin) : NULL;
    if (layout->along == ALONG_SCAN) {
        char *to = out ? out : t->job->workspace + layout->results;
        const ptrdiff_t pitch =
            out ? a[HEIGHT].out_step : length(t->outputs[WIDTH]) * t->pixel_bytes;
        nnpool_reduce_axis(
            &(struct pass){.source = rows.source,
                           .axis = &t->width,
                           .outputs = t->outputs[WIDTH],
                           .band_start = cell_start(t->outputs[WIDTH], layout->tile[WIDTH]),
                           .band_length = layout->tile[WIDTH],
                           .from = rows.first,
                           .to = to,
                           .origin = t->inputs[WIDTH].begin,
                           .from_step = rows.pixel_step,
                           .to_step = out ? a[WIDTH].out_step : t->pixel_bytes,
                           .rows = {length(ys), rows.row_step, pitch},
                           .pixels = {1, 0, 0},
                           .elements = length(t->channels)});
        rows = (struct rows){&t->lanes, out ? NULL : to, pitch, t->pixel_bytes};
    } else if (layout->along == ALONG_LADDER) {
        rows = nnpool_climb(t, rows.first, length(ys), has_dense_outputs(t) ? out : NULL);
    } else if (layout->along == ALONG_FOLD) {
        rows = nnpool_fold_windows(t, rows, length(ys));
    }
    if (!rows.first)
        return;
    if (reduction_of(t->tensor.kind) == REDUCE_POWERS)
        nnpool_take_roots(t, rows, z, ys);
    (is_indexed(t->tensor.kind) ? nnpool_put_indexed : nnpool_put_outputs)(t, rows, z, ys);
}

/* Reduces the height of a slice for output rows `ys`. Returns no rows if they are finished. */
static struct rows reduce_height(struct tile *t, struct rows slice, ptrdiff_t z, struct range ys) {
    const struct general_layout *layout = t->layout;
    const struct axis *a = t->job->problem->axis;
    if (!layout->has_rows) {
        slice.first +=
            (window_start(&a[HEIGHT], ys.begin) - t->inputs[HEIGHT].begin) * slice.row_step;
        slice.row_step *= lesser(a[HEIGHT].stride, a[HEIGHT].in);
        return slice;
    }
    const bool has_pads = layout->along == ALONG_LADDER;
    const bool runs_on = slice.pixel_step == length(t->channels) * size_of(slice.source->kind);
    const ptrdiff_t run_bytes = (runs_on ? length(t->inputs[WIDTH]) : 1) * t->pixel_bytes;
    const bool is_last_pass = layout->needs_no_finish && layout->along == ALONG_NOTHING &&
                              has_dense_outputs(t) && run_bytes >= VECTOR_BYTES;
    char *rows = t->job->workspace + layout->rows;
    char *to = is_last_pass ? output_at(t, z, ys.begin) : rows;
    if (has_pads)
        to = nnpool_pad_rows(t);
    nnpool_reduce_axis(
        &(struct pass){.source = slice.source,
                       .axis = &a[HEIGHT],
                       .outputs = ys,
                       .band_start = cell_start(ys, layout->band),
                       .band_length = layout->band,
                       .from = slice.first,
                       .to = to,
                       .origin = t->inputs[HEIGHT].begin,
                       .from_step = slice.row_step,
                       .to_step = is_last_pass ? a[HEIGHT].out_step : layout->pitch,
                       .rows = {1, 0, 0},
                       .pixels = {length(t->inputs[WIDTH]), slice.pixel_step, t->pixel_bytes},
                       .elements = length(t->channels)});
    if (has_pads && run_bytes < VECTOR_BYTES)
        nnpool_mend_pads(t, to, length(ys));
    return (struct rows){&t->lanes, is_last_pass ? NULL : rows, layout->pitch, t->pixel_bytes};
}

static void pool_slice(struct tile *t, struct rows slice, ptrdiff_t z) {
    const ptrdiff_t step = t->layout->step;
    struct range band;
    EACH_CELL(band, t->layout->band, t->outputs[HEIGHT]) {
        struct rows rows = reduce_height(t, slice, z, band);
        for (ptrdiff_t y = band.begin; rows.first && y < band.end; y += step) {
            pool_rows(t, rows, z, (struct range){y, lesser(y + step, band.end)});
            rows.first += lesser(step, band.end - y - 1) * rows.row_step;
        }
    }
}

static void pool_tile(struct tile *t) {
    const struct axis *a = t->job->problem->axis;
    const struct range zs = t->outputs[DEPTH];
    const char *corner = t->job->in + (t->place.in + (t->inputs[HEIGHT].begin * a[HEIGHT].in_step) +
                                       (t->inputs[WIDTH].begin * a[WIDTH].in_step));
    if (only_picks(&a[DEPTH])) {
        for (ptrdiff_t z = zs.begin; z < zs.end; z++) {
            const char *first = corner + (window_start(&a[DEPTH], z) * a[DEPTH].in_step);
            pool_slice(t, (struct rows){&t->tensor, first, a[HEIGHT].in_step, a[WIDTH].in_step}, z);
        }
        return;
    }
    const ptrdiff_t row_bytes = length(t->inputs[WIDTH]) * t->pixel_bytes;
    const ptrdiff_t pitch = slice_pitch(length(t->inputs[HEIGHT]), row_bytes);
    char *slices = t->job->workspace;
    nnpool_reduce_axis(
        &(struct pass){.source = &t->tensor,
                       .axis = &a[DEPTH],
                       .outputs = zs,
                       .band_start = cell_start(zs, t->layout->tile[DEPTH]),
                       .band_length = t->layout->tile[DEPTH],
                       .from = corner,
                       .to = slices,
                       .from_step = a[DEPTH].in_step,
                       .to_step = pitch,
                       .rows = {length(t->inputs[HEIGHT]), a[HEIGHT].in_step, row_bytes},
                       .pixels = {length(t->inputs[WIDTH]), a[WIDTH].in_step, t->pixel_bytes},
                       .elements = length(t->channels)});
    for (ptrdiff_t z = zs.begin; z < zs.end; z++, slices += pitch)
        pool_slice(t, (struct rows){&t->lanes, slices, row_bytes, t->pixel_bytes}, z);
}

/* ---- The tiles ---- */

static void enter_columns(struct tile *t) {
    struct range xs = t->outputs[WIDTH];
    if (t->layout->along == ALONG_LADDER && nnpool_ladder_shape(&t->width, t->pixel_bytes).scans)
        xs.begin = cell_start(xs, t->layout->tile[WIDTH]);
    t->grid_x = xs.begin;
    t->inputs[WIDTH] = inputs_under(&t->width, xs);
    nnpool_tabulate(t);
}

static void pool_channels(struct tile *t) {
    const struct range *wanted = t->job->region.axis;
    const int32_t *cell = t->layout->tile;
    EACH_CELL(t->outputs[WIDTH], cell[WIDTH], wanted[WIDTH]) {
        enter_columns(t);
        EACH_CELL(t->outputs[HEIGHT], cell[HEIGHT], wanted[HEIGHT]) {
            t->inputs[HEIGHT] = inputs_under(&t->job->problem->axis[HEIGHT], t->outputs[HEIGHT]);
            EACH_CELL(t->outputs[DEPTH], cell[DEPTH], wanted[DEPTH])
            pool_tile(t);
        }
    }
}

static void pool_plane(struct tile *t) {
    const struct job *job = t->job;
    const ptrdiff_t size = dtype_bytes(job->problem->dtype);
    const struct range wanted = {job->region.bytes.begin / size, job->region.bytes.end / size};
    const struct place plane = plane_at(job, t->image, t->plane);
    const ptrdiff_t fewest = lesser(lanes_per_vector(t->tensor.kind), length(wanted));
    t->tensor.plane = job->in + (plane.in - job->region.bytes.begin);
    for (t->channels.end = wanted.begin; t->channels.end < wanted.end;) {
        /* The last channels overlap those before them, if they would not fill a vector. */
        t->channels.begin = lesser(t->channels.end, wanted.end - fewest);
        t->channels.end = lesser(t->channels.begin + t->layout->channels, wanted.end);
        const ptrdiff_t skipped = (t->channels.begin - wanted.begin) * size;
        t->place = (struct place){plane.in + skipped, plane.out + skipped};
        t->pixel_bytes = length(t->channels) * lane_bytes(t->tensor.kind);
        pool_channels(t);
    }
}

static void pool(const struct job *job) {
    const struct problem *p = job->problem;
    const int kind = job->schedule->kind;
    const struct general_layout *layout = layout_in(job->schedule);
    struct tile t = {.job = job,
                     .layout = layout,
                     .tensor = {.kind = kind,
                                .scan = job->schedule->loop,
                                .load = nnpool_load_for(kind),
                                .end = job->in + p->in_bytes},
                     .lanes = {.kind = lane_kind(kind), .scan = nnpool_scan_for(lane_kind(kind))},
                     .width = trimmed(&p->axis[WIDTH])};
    if (reduction_of(kind) == REDUCE_POWERS)
        nnpool_power_init(&t.tensor.power, p);
    /* Narrow pixels have loops run over gaps, where a stray NaN would cost a second run. */
    if (layout->along != ALONG_SCAN)
        nnpool_fill_neutral(job->workspace + layout->rows, job->workspace + layout->tables, kind);
    for (t.image = job->region.batch.begin; t.image < job->region.batch.end; t.image++)
        for (t.plane = job->region.planes.begin; t.plane < job->region.planes.end; t.plane++)
            pool_plane(&t);
}

/* ---- Planning ---- */

static enum along along_for(const struct problem *p, int kind) {
    /* A fold costs this many vectors for each window, and a ladder that many for each input. */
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
        const struct ladder_shape shape = nnpool_ladder_shape(&width, pixel);
        along = lesser(width.window, LADDER_CHAIN + shape.entries);
    } else if (along_for(p, kind) == ALONG_FOLD) {
        along = (along / folded_pixels(pixel)) + (2 * (int64_t)folded_pixels(pixel));
    }
    return along + most_inside(&p->axis[HEIGHT]) + most_inside(&p->axis[DEPTH]) + AXES;
}

/* Places must fit their lanes, and be in the order of the pixels. */
static bool can_place(const struct problem *p) {
    int64_t reach = p->pixel_bytes;
    for (int i = WIDTH; i >= DEPTH; i--) {
        const struct axis *a = &p->axis[i];
        if (a->in > 1 && a->in_step < reach)
            return false;
        reach += (a->in - 1) * a->in_step;
    }
    return !p->is_tile && (p->dtype == NNPOOL_F64 || reach / dtype_bytes(p->dtype) <= LAST_PLACE);
}

/* The cheapest kind that is exact, or within the bound. */
static int kind_for(const struct problem *p) {
    const int plain = plain_kind(p);
    if (p->indices_bytes)
        return KIND(p->op == NNPOOL_MAX ? REDUCE_INDEXED_MAX : REDUCE_INDEXED_MIN, p->dtype);
    if (p->op == NNPOOL_LP && p->p != 2)
        return KIND(p->p == INFINITE ? REDUCE_MAGNITUDE : REDUCE_POWERS, p->dtype);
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

static bool clamps(const struct problem *p) {
    const struct finish *f = &p->finish;
    if (!is_integer(p->dtype))
        return f->low > -INFINITE || f->high < INFINITE;
    return !f->requantises &&
           (f->low_code > lowest_code(p->dtype) || f->high_code < highest_code(p->dtype));
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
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
    *layout = (struct general_layout){.along = (uint8_t)along,
                                      .division = (uint8_t)nnpool_division_for(p, kind),
                                      .has_rows = !only_picks(&p->axis[HEIGHT]) || !reads_slices,
                                      /* A scan writes its outputs backwards. */
                                      .needs_no_finish =
                                          !is_sum(kind) && lane_type(kind) == p->dtype &&
                                          p->op != NNPOOL_LP && !clamps(p) && !request->in_place};
    return nnpool_lay_out(layout, p, request, kind);
}

VECTOR_KERNEL(general, .family = FAMILY_GENERAL, .in_place = true);

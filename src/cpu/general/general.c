/* Any window, in time that does not depend on it. Max, min and sums separate by axis, and a divisor
 * is a product over the axes. So a tile is reduced along one axis at a time, the width last, when
 * the data is smallest, and finished once. tile.h shows the steps. */
#include "cpu/general/tile.h"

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
        rows = nnpool_climb(t, rows.first, z, ys);
    } else if (layout->along == ALONG_FOLD) {
        rows = nnpool_fold_windows(t, rows, length(ys));
    }
    if (!rows.first)
        return;
#if SIMD_EVERY_KIND
    if (is_indexed(t->tensor.kind)) {
        nnpool_put_indexed(t, rows, z, ys);
        return;
    }
    if (reduction_of(t->tensor.kind) == REDUCE_POWERS)
        nnpool_take_roots(t, rows, z, ys);
#endif
    nnpool_put_outputs(t, rows, z, ys);
}

/* Whether the ladder can read rows `ys` straight from the tensor. They must have no pads, have the
 * type of the lanes, and end far enough from the tensor's end for the ladder to read past them. */
static bool climbs_in_tensor(const struct tile *t, struct rows slice, struct range ys) {
    const struct axis *height = &t->job->problem->axis[HEIGHT];
    if (t->layout->along != ALONG_LADDER || t->layout->step > 1 || !only_picks(height))
        return false;
    if (slice.source != &t->tensor || t->tensor.kind != t->lanes.kind ||
        slice.pixel_step != t->pixel_bytes || nnpool_has_pads(t))
        return false;
    const ptrdiff_t last_row = window_start(height, ys.end - 1) - t->inputs[HEIGHT].begin;
    return t->tensor.end - (slice.first + (last_row * slice.row_step)) >= t->layout->result_bytes;
}

/* Reduces the height of a slice for output rows `ys`. Returns no rows if they are finished. */
static struct rows reduce_height(struct tile *t, struct rows slice, ptrdiff_t z, struct range ys) {
    const struct general_layout *layout = t->layout;
    const struct axis *a = t->job->problem->axis;
    if (!layout->has_rows || climbs_in_tensor(t, slice, ys)) {
        slice.first +=
            (window_start(&a[HEIGHT], ys.begin) - t->inputs[HEIGHT].begin) * slice.row_step;
        slice.row_step *= lesser(a[HEIGHT].stride, a[HEIGHT].in);
        return slice;
    }
    const bool has_pads = layout->along == ALONG_LADDER;
    const bool runs_on = slice.pixel_step == length(t->channels) * slice.source->size;
    const ptrdiff_t run_bytes = (runs_on ? length(t->inputs[WIDTH]) : 1) * t->pixel_bytes;
    const bool is_last_pass = layout->needs_no_finish && layout->along == ALONG_NOTHING &&
                              has_dense_outputs(t) && run_bytes >= VECTOR_BYTES;
    char *to = is_last_pass ? output_at(t, z, ys.begin) : t->job->workspace + layout->rows;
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
    return (struct rows){&t->lanes, is_last_pass ? NULL : to, layout->pitch, t->pixel_bytes};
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
    if (t->ladder.scans)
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
    const ptrdiff_t fewest = lesser(t->tensor.lanes, length(wanted));
    t->tensor.plane = job->in + (plane.in - job->region.bytes.begin);
    for (t->channels.end = wanted.begin; t->channels.end < wanted.end;) {
        /* The last channels overlap those before them, if they would not fill a vector. */
        t->channels.begin = lesser(t->channels.end, wanted.end - fewest);
        t->channels.end = lesser(t->channels.begin + t->layout->channels, wanted.end);
        const ptrdiff_t skipped = (t->channels.begin - wanted.begin) * size;
        t->place = (struct place){plane.in + skipped, plane.out + skipped};
        t->pixel_bytes = length(t->channels) * t->tensor.lane;
        pool_channels(t);
    }
}

static void pool_planes(const struct job *job) {
    const struct problem *p = job->problem;
    const int kind = job->schedule->kind;
    const struct general_layout *layout = layout_in(job->schedule);
    struct tile t = {.job = job,
                     .layout = layout,
                     .tensor = nnpool_source_of(kind, job->schedule->loop),
                     .lanes = nnpool_source_of(lane_kind(kind), nnpool_scan_for(lane_kind(kind))),
                     .width = trimmed(&p->axis[WIDTH])};
    t.tensor.end = job->in + p->in_bytes;
    t.lanes.plane = job->workspace;
#if SIMD_EVERY_KIND
    if (reduction_of(kind) == REDUCE_POWERS)
        nnpool_power_init(&t.tensor.power, p);
#endif
    if (layout->along == ALONG_LADDER)
        nnpool_start_ladder(&t);
    /* With narrow pixels the loops also read the gaps in the workspace. A NaN left there would make
     * the frame repeat the job. */
    if (layout->along != ALONG_SCAN)
        nnpool_fill_neutral(job->workspace + layout->rows, job->workspace + layout->tables, kind);
    for (t.image = job->region.batch.begin; t.image < job->region.batch.end; t.image++)
        for (t.plane = job->region.planes.begin; t.plane < job->region.planes.end; t.plane++)
            pool_plane(&t);
}

/* Planes of a single row are pooled as the rows of one plane, and so share the work on their
 * columns. */
static void as_rows(struct problem *rows, const struct problem *p) {
    const struct loop planes = p->planes;
    *rows = *p;
    rows->planes = (struct loop){1, 0, 0};
    rows->axis[HEIGHT] = (struct axis){.in = planes.count,
                                       .out = planes.count,
                                       .window = 1,
                                       .stride = 1,
                                       .dilation = 1,
                                       .interior = {0, planes.count},
                                       .in_step = planes.in_step,
                                       .out_step = planes.out_step};
}

static void pool(const struct job *job) {
    const struct general_layout *layout = layout_in(job->schedule);
    if (!layout->planes_are_rows) {
        pool_planes(job);
        return;
    }
    struct problem problem;
    struct job rows = *job;
    as_rows(&problem, job->problem);
    rows.problem = &problem;
    rows.region.axis[HEIGHT] = job->region.planes;
    rows.region.planes = (struct range){0, 1};
    pool_planes(&rows);
}

static bool is_lone(const struct axis *a) { return a->in == 1 && a->out == 1 && a->window == 1; }

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    const struct axis *a = p->axis;
    const bool has_one_row = is_lone(&a[DEPTH]) && is_lone(&a[HEIGHT]);
    /* Not with indices, whose places count within a plane. Not in place either, where the rows
     * could then not be cut. */
    const bool planes_are_rows =
        has_one_row && p->planes.count > 1 && !p->indices_bytes && !request->in_place;
    struct problem rows;
    if (planes_are_rows)
        as_rows(&rows, p);
    const ptrdiff_t workspace = nnpool_choose_steps(schedule, planes_are_rows ? &rows : p, request);
    ((struct general_layout *)layout_to_fill(schedule))->planes_are_rows = planes_are_rows;
    return workspace;
}

VECTOR_KERNEL(general, .family = FAMILY_GENERAL, .in_place = true);

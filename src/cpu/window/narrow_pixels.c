/* Planes, or pixels of a few bytes, where any byte of a vector can move to any other: 2x2 and 3x3
 * at stride 2, 3x3 at stride 1, and a max of up to 16x16 at stride 1. Rows that are short go two or
 * four planes to a vector. This file cuts a job into bands, and those into strips of columns. */
#include "cpu/window/narrow_dividers.h"
#include "cpu/window/narrow_walks.h"

/* Only bytes have rows that are short enough for four pieces. */
ALWAYS_INLINE int most_pieces(ptrdiff_t window, int kind) {
    return window <= 3 && !is_sum(kind) && size_of(kind) == 1 ? 4 : 2;
}

/* 2x2 sums of bytes are left to planar_window, which adds neighbouring bytes without a permute. */
ALWAYS_INLINE bool is_worth_a_loop(ptrdiff_t window, int kind) {
    return window > 2 || reduction_of(kind) != REDUCE_SHORT_SUM;
}

ALWAYS_INLINE void walk_pieces(const struct walks *w, int window, int stride, int kind) {
    if (!is_worth_a_loop(window, kind))
        return;
    if (w->strip->pieces == 1)
        walk_strips(w, (struct walk_shape){window, stride, 1}, kind);
    else if (w->strip->pieces == 2)
        walk_strips(w, (struct walk_shape){window, stride, 2}, kind);
    else if (most_pieces(window, kind) == 4)
        walk_strips(w, (struct walk_shape){window, stride, 4}, kind);
}

/* Named by window and stride. */
ALWAYS_INLINE void walk_2_2(const struct walks *w, int kind) { walk_pieces(w, 2, 2, kind); }
ALWAYS_INLINE void walk_3_2(const struct walks *w, int kind) { walk_pieces(w, 3, 2, kind); }
ALWAYS_INLINE void walk_3_1(const struct walks *w, int kind) { walk_pieces(w, 3, 1, kind); }
ALWAYS_INLINE void walk_8_1(const struct walks *w, int kind) { walk_pieces(w, 8, 1, kind); }
ALWAYS_INLINE void walk_16_1(const struct walks *w, int kind) { walk_pieces(w, 16, 1, kind); }
SPECIALISE(walk_2_2, PAIRS)
SPECIALISE(walk_3_2, PAIRS)
SPECIALISE(walk_3_1, PAIRS)
SPECIALISE(walk_8_1, STREAMS)
SPECIALISE(walk_16_1, STREAMS)

/* A row is a first strip, some middle ones and a last, which may overlap the one before it. */
struct narrow_layout {
    int32_t piece_shift;   /* A vector has 1 << piece_shift pieces. */
    int32_t read, loaded;  /* The columns that windows reach in a row, and in a piece. */
    int32_t first_outputs; /* All of them, if the row is one strip. */
    int32_t middle_outputs, middle_strips;
    int32_t last_begin;
    int32_t band_rows, band_groups;
    bool clamps;
};
LAYOUT_FITS(struct narrow_layout);

/* The columns of the first strip of its third. */
static struct columns columns_of(const struct narrow_layout *l, const struct axis *a, int third) {
    if (third == FIRST)
        return (struct columns){{0, l->loaded}, {0, l->first_outputs}};
    if (third == LAST)
        return (struct columns){{l->read - l->loaded, l->read}, {l->last_begin, a->out}};
    const ptrdiff_t start = window_start(a, l->first_outputs);
    const ptrdiff_t under = ((l->middle_outputs - 1) * a->stride) + a->window;
    return (struct columns){{start, start + under},
                            {l->first_outputs, l->first_outputs + l->middle_outputs}};
}

struct banding {
    struct strip strips[THIRDS];
    struct place starts[THIRDS];
    struct loop repeats[THIRDS];
    struct loop groups; /* Of planes, in the band. */
    struct walks walks;
};

static void prepare_strips(struct banding *b, const struct job *job, struct row_dividers *room) {
    const struct problem *p = job->problem;
    const struct axis *width = &p->axis[WIDTH];
    const struct narrow_layout *l = layout_in(job->schedule);
    const int kind = job->schedule->kind;
    const ptrdiff_t middle_bytes = l->middle_outputs * p->pixel_bytes;
    b->repeats[FIRST] = (struct loop){1, 0, 0};
    b->repeats[MIDDLE] =
        (struct loop){l->middle_strips, width->stride * middle_bytes, middle_bytes};
    b->repeats[LAST] = (struct loop){l->first_outputs < width->out, 0, 0};
    for (int third = FIRST; third < THIRDS; third++) {
        if (!b->repeats[third].count)
            continue;
        const struct columns columns = columns_of(l, width, third);
        b->starts[third] =
            (struct place){columns.in.begin * p->pixel_bytes, columns.out.begin * p->pixel_bytes};
        b->strips[third].pieces = 1 << l->piece_shift;
        aim_strip(&b->strips[third], p, columns, l->piece_shift, kind);
        if (is_sum(kind))
            room = divide_strip(&b->strips[third], room, job, columns.out, l->piece_shift);
    }
}

/* Output rows `ys` of some groups of planes. */
static void walk_band(struct banding *b, struct place planes, struct range ys) {
    struct walks *w = &b->walks;
    const struct job *job = w->job;
    const struct axis *height = &job->problem->axis[HEIGHT];
    const bool has_thirds = is_sum(job->schedule->kind) && has_borders(height);
    const ptrdiff_t top = window_start(height, ys.begin);
    w->pads = greater(-top, 0);
    w->to_bottom = (height->in - 1 - top - w->pads) * height->in_step;
    w->rows[FIRST] = has_thirds && ys.begin == 0;
    w->rows[LAST] = has_thirds && ys.end == height->out && ys.end > 1;
    w->rows[MIDDLE] = length(ys) - w->rows[FIRST] - w->rows[LAST];
    const char *in = job->in + planes.in + ((top + w->pads) * height->in_step);
    char *out = job->out + planes.out + (ys.begin * height->out_step);
    for (int third = FIRST; third < THIRDS; third++) {
        const bool repeats_groups = b->repeats[third].count < b->groups.count;
        const struct loop outer = repeats_groups ? b->repeats[third] : b->groups;
        w->strip = &b->strips[third];
        w->repeat = repeats_groups ? b->groups : b->repeats[third];
        for (ptrdiff_t i = 0; i < outer.count; i++) {
            w->in = in + b->starts[third].in + (i * outer.in_step);
            w->out = out + b->starts[third].out + (i * outer.out_step);
            job->schedule->loop(w);
        }
    }
}

/* The last group overlaps the one before it. With too few planes for that, each is a group. */
static void walk_stack(struct banding *b, struct place first, struct loop planes) {
    struct walks *w = &b->walks;
    const struct narrow_layout *l = layout_in(w->job->schedule);
    const struct range rows = w->job->region.axis[HEIGHT];
    const int shift = planes.count >> l->piece_shift ? l->piece_shift : 0;
    const ptrdiff_t group = (ptrdiff_t)1 << shift;
    w->apart = shift ? (struct place){planes.in_step, planes.out_step} : (struct place){0, 0};
    b->groups = (struct loop){0, group * planes.in_step, group * planes.out_step};
    for (ptrdiff_t next = 0; next < planes.count; next += b->groups.count * group) {
        const ptrdiff_t plane = lesser(next, planes.count - group);
        const struct place at = {first.in + (plane * planes.in_step),
                                 first.out + (plane * planes.out_step)};
        b->groups.count = lesser(l->band_groups, (planes.count - plane) >> shift);
        for (ptrdiff_t y = rows.begin; y < rows.end; y += l->band_rows)
            walk_band(b, at, (struct range){y, lesser(y + l->band_rows, rows.end)});
    }
}

static void pool_with(const struct job *job, struct row_dividers *room) {
    const struct problem *p = job->problem;
    const struct region *r = &job->region;
    const struct narrow_layout *l = layout_in(job->schedule);
    struct banding b;
    b.walks.job = job;
    b.walks.clamps = l->clamps;
    prepare_strips(&b, job, room);
    const bool of_images = p->planes.count == 1;
    struct loop stack = of_images ? p->batch : p->planes;
    stack.count = length(of_images ? r->batch : r->planes);
    const ptrdiff_t last_image = of_images ? r->batch.begin : r->batch.end - 1;
    for (ptrdiff_t image = r->batch.begin; image <= last_image; image++)
        walk_stack(&b, plane_at(job, image, r->planes.begin), stack);
}

/* Not inlined, because the stack cannot hold both the dividers and the rows that a large max
 * keeps. */
static NEVER_INLINE void pool_sums(const struct job *job) {
    struct row_dividers dividers[THIRDS * THIRDS];
    pool_with(job, dividers);
}

static void pool(const struct job *job) {
    if (is_sum(job->schedule->kind))
        pool_sums(job);
    else
        pool_with(job, NULL);
}

/* ---- Planning ---- */

static bool is_plain(const struct axis *a) { return !a->uneven && a->dilation == 1; }

/* Only the first window may lose its first tap, and the last its last. */
static bool cuts_only_ends(const struct axis *a) {
    const ptrdiff_t overhang = window_start(a, a->out - 1) + a->window - a->in;
    return a->pad_before <= a->window - 2 && overhang <= 1;
}

static loop_copies *loops_for(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    const ptrdiff_t longest = greater(height->window, width->window);
    if (!is_plain(height) || !is_plain(width) || height->stride != width->stride)
        return NULL;
    if (height->window >= 4) {
        const bool holds_half = width->window - width->pad_before >= half_window(width->window);
        if (width->stride != 1 || longest > LONGEST_WINDOW || !holds_half)
            return NULL;
        return compiled_window(p) == 8 ? walk_8_1_for : walk_16_1_for;
    }
    if (height->window != width->window || !cuts_only_ends(height) || !cuts_only_ends(width))
        return NULL;
    if (width->stride == 2 && width->window >= 2)
        return width->window == 2 ? walk_2_2_for : walk_3_2_for;
    const bool pairs_outputs = p->op == NNPOOL_AVG && dtype_bytes(p->dtype) == 1;
    if (pairs_outputs && p->channels > 1)
        return NULL;
    return width->stride == 1 && width->window == 3 ? walk_3_1_for : NULL;
}

/* False if a vector holds too few pixels for the window. */
static bool cut_into_strips(struct narrow_layout *l, const struct problem *p, int kind) {
    const struct axis *a = &p->axis[WIDTH];
    const ptrdiff_t stack = p->planes.count == 1 ? p->batch.count : p->planes.count;
    const ptrdiff_t read = inputs_under(a, (struct range){0, a->out}).end;
    const ptrdiff_t room = VECTOR_BYTES / a->stride;
    const ptrdiff_t most = lesser(most_pieces(p->axis[HEIGHT].window, kind), stack);
    l->piece_shift = 0;
    for (ptrdiff_t pieces = 2; pieces <= most; pieces *= 2)
        if (pieces * read * p->pixel_bytes <= VECTOR_BYTES &&
            pieces * a->out * p->pixel_bytes <= room)
            l->piece_shift++;

    const ptrdiff_t pixels = VECTOR_BYTES / p->pixel_bytes;
    const ptrdiff_t outputs = room / p->pixel_bytes;
    if (pixels < a->window || !outputs)
        return false;
    const ptrdiff_t loaded = lesser(read, pixels);
    const ptrdiff_t from_start =
        read <= pixels ? a->out : ((pixels + a->pad_before - a->window) / a->stride) + 1;
    const ptrdiff_t first_at_end =
        read <= pixels ? 0 : divide_up(read - pixels + a->pad_before, a->stride);
    l->read = (int32_t)read;
    l->loaded = (int32_t)loaded;
    l->first_outputs = (int32_t)lesser(from_start, outputs);
    l->middle_outputs = (int32_t)lesser(((pixels - a->window) / a->stride) + 1, outputs);
    l->last_begin = (int32_t)greater(greater(first_at_end, a->out - outputs), l->first_outputs);
    l->middle_strips = (int32_t)divide_up(l->last_begin - l->first_outputs, l->middle_outputs);
    return l->last_begin < a->out || l->first_outputs == a->out;
}

/* A band and the next stay in the first cache. It is some whole planes, or some rows of one. */
static void cut_into_bands(struct narrow_layout *l, const struct problem *p) {
    enum { BAND_BYTES = 8192, FEWEST_ROWS = 4, WINDOWS_IN_BAND = 4 };
    const struct axis *height = &p->axis[HEIGHT];
    const int64_t in_row = (int64_t)p->axis[WIDTH].in * p->pixel_bytes << l->piece_shift;
    const int64_t out_row = (int64_t)p->axis[WIDTH].out * p->pixel_bytes << l->piece_shift;
    const int64_t per_row = (height->stride * in_row) + out_row;
    const ptrdiff_t shared = height->window - height->stride;
    const ptrdiff_t fitting = (ptrdiff_t)(BAND_BYTES / per_row);
    const ptrdiff_t rows =
        lesser(greater(fitting, greater(FEWEST_ROWS, WINDOWS_IN_BAND * shared)), MOST_BAND_ROWS);
    l->band_rows = (int32_t)divide_up(height->out, divide_up(height->out, rows));
    l->band_groups = (int32_t)greater(fitting / height->out, 1);
}

/* Whether a divider in each lane is enough for the finish. This kernel can do no other. */
static bool divides_by_lanes(const struct problem *p, int kind) {
    if (!is_byte_sum(kind) || reduction_of(kind) == REDUCE_SHORT_SUM)
        return true;
    struct finish_constants constants = {.multiplies = true};
    for (int i = 0; i < THIRDS * THIRDS && constants.multiplies; i++)
        nnpool_finish_constants(&constants, p, tally_of_thirds(p, i / THIRDS, i % THIRDS), kind);
    return constants.multiplies;
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    const struct axis *depth = &p->axis[DEPTH];
    loop_copies *copies = loops_for(p);
    if (!copies || depth->in != 1 || depth->out != 1 || depth->window != 1 || !has_dense_rows(p) ||
        !p->axis[HEIGHT].in_step || p->axis[WIDTH].in > INT32_MAX / 2 || !nnpool_has_vector_form(p))
        return UNABLE;
    const int kind = nnpool_kind_for_all(p);
    struct narrow_layout *layout = layout_to_fill(schedule);
    if (!copies(kind) || !is_worth_a_loop(compiled_window(p), kind) ||
        !cut_into_strips(layout, p, kind) || !divides_by_lanes(p, kind))
        return UNABLE;
    cut_into_bands(layout, p);
    layout->clamps = has_bounds(p);
    return nnpool_schedule_loop(schedule, p, request, copies, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(narrow_pixels, .family = FAMILY_NARROW_PIXELS, .whole_rows = true);

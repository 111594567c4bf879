/* Planar rows under the usual windows: 2 or 3 wide at stride 2, and 3 wide at stride 1. A window's
 * rows are reduced first, and its columns then come from splitting or shifting that register.
 * This file picks a loop for each block of rows, and prepares its divisors. */
#include "cpu/window/planar_rows.h"
#include "cpu/window/planar_short_rows.h"

/* At stride 1, bytes are quicker in narrow_pixels, or in vectors of half the width. */
ALWAYS_INLINE bool spreads(int kind) { return !SIMD_HAS_PERMUTES || size_of(kind) > 1; }

/* Named by width and then stride; twins have stride 2. */
ALWAYS_INLINE void twins_2(const struct planar_rows *s, int kind) { pool_twins(s, 2, kind); }
ALWAYS_INLINE void twins_3(const struct planar_rows *s, int kind) { pool_twins(s, 3, kind); }
ALWAYS_INLINE void square_2_2(const struct planar_rows *s, int kind) {
    pool_rows(s, 2, 2, true, kind);
}
ALWAYS_INLINE void square_3_2(const struct planar_rows *s, int kind) {
    pool_rows(s, 3, 2, true, kind);
}
ALWAYS_INLINE void square_3_1(const struct planar_rows *s, int kind) {
    if (spreads(kind))
        pool_rows(s, 3, 1, true, kind);
}
ALWAYS_INLINE void any_2_2(const struct planar_rows *s, int kind) {
    pool_rows(s, 2, 2, false, kind);
}
ALWAYS_INLINE void any_3_2(const struct planar_rows *s, int kind) {
    pool_rows(s, 3, 2, false, kind);
}
ALWAYS_INLINE void any_3_1(const struct planar_rows *s, int kind) {
    if (spreads(kind))
        pool_rows(s, 3, 1, false, kind);
}
SPECIALISE(twins_2, SHORT_ROWS)
SPECIALISE(twins_3, SHORT_ROWS)
SPECIALISE(square_2_2, FIXED_TAPS)
SPECIALISE(square_3_2, FIXED_TAPS)
SPECIALISE(square_3_1, FIXED_TAPS)
SPECIALISE(any_2_2, PAIRS)
SPECIALISE(any_3_2, THREES)
SPECIALISE(any_3_1, THREES)

enum row_window { WIDTH_2_STRIDE_2, WIDTH_3_STRIDE_2, WIDTH_3_STRIDE_1, NO_ROW_WINDOW };

static loop_copies *const any_loops[] = {any_2_2_for, any_3_2_for, any_3_1_for};
static loop_copies *const square_loops[] = {square_2_2_for, square_3_2_for, square_3_1_for};
static loop_copies *const twin_loops[] = {twins_2_for, twins_3_for};

struct rows_layout {
    int32_t window;                       /* An enum row_window. */
    bool has_square;                      /* Whether the schedule's loop is a square one. */
    int32_t skipped, vectors, edge_bytes; /* As in struct planar_rows. */
};
LAYOUT_FITS(struct rows_layout);

/* The block's tally covers depth and height; this adds the width. */
static struct tally tally_at(const struct planar_rows *s, struct span width) {
    const struct tally down = s->block->tally;
    return (struct tally){down.inside * width.inside,
                          s->problem->divisor ? down.divisor : down.divisor * width.counted,
                          down.depth, down.height};
}

/* Which part of a vector of outputs holds one of them, and in which lane. */
struct seat {
    ptrdiff_t part, lane;
};

static struct seat seat_of(const struct planar_rows *s, ptrdiff_t x) {
    const ptrdiff_t index = x % (VECTOR_BYTES / size_of(s->kind));
    const ptrdiff_t lanes = VECTOR_BYTES / partial_lane(s->kind);
    /* At stride 1, sums of bytes keep the even outputs in one part and the odd in the other. */
    if (is_byte_sum(s->kind) && s->problem->axis[WIDTH].stride == 1)
        return (struct seat){index % 2, index / 2};
    return (struct seat){index / lanes, index % lanes};
}

/* Gives output `x` of each row a divisor of its own, in the dividers of its vector. */
static void set_edge_divisor(struct planar_rows *s, struct divider parts[2], ptrdiff_t x) {
    const struct range interior = s->problem->axis[WIDTH].interior;
    if (x >= interior.begin && x < interior.end)
        return;
    struct finish_constants constants;
    const struct tally tally = tally_at(s, span_at(s->problem, WIDTH, x));
    nnpool_finish_constants(&constants, s->problem, tally, s->kind);
    const struct divider edge = divider_of(&constants);

    const struct seat seat = seat_of(s, x);
    const ptrdiff_t lane_bytes = partial_lane(s->kind);
    const vec lanes_before = v_first_bytes(seat.lane * lane_bytes);
    const vec own_lane = v_xor(lanes_before, v_first_bytes((seat.lane + 1) * lane_bytes));
    struct divider *d = &parts[seat.part];
    d->multiplier = v_select(own_lane, edge.multiplier, d->multiplier);
    d->bias = v_select(own_lane, edge.bias, d->bias);
    d->ties = v_select(own_lane, edge.ties, d->ties);
    d->negative = v_select(own_lane, edge.negative, d->negative);
    s->has_ties |= constants.has_ties;
}

static void prepare_finish(struct planar_rows *s, struct finish_constants *spare) {
    const struct job *job = s->block->job;
    s->constants = &job->schedule->constants;
    s->has_ties = false;
    if (!is_sum(s->kind))
        return;
    /* A row narrower than the window has no full window, so count only the taps that can be
     * inside. */
    const struct axis *width = &s->problem->axis[WIDTH];
    const ptrdiff_t inside = most_inside(width);
    const bool counts_inside = s->problem->divisor_rule == NNPOOL_DIVIDE_INSIDE;
    const struct span middle = {0, inside, counts_inside ? inside : width->window, 1};
    s->constants = constants_for(job, tally_at(s, middle), spare);
    s->has_ties = s->constants->has_ties;
    for (int i = 0; i < partial_parts(s->kind); i++)
        s->first[i] = s->middle[i] = s->last[i] = divider_of(s->constants);
    set_edge_divisor(s, s->vectors == 1 ? s->last : s->first, 0);
    set_edge_divisor(s, s->last, width->out - 1);
}

static void pool_block(const struct block *block, void *context) {
    struct planar_rows *s = context;
    /* One loop can take all the planes if each has one row, as in a border, or if each plane's rows
     * follow the previous plane's. */
    const struct loop rows = block->rows;
    const struct loop planes = block->planes;
    struct block all;
    if (rows.count == 1 || (planes.in_step == rows.count * rows.in_step &&
                            planes.out_step == rows.count * rows.out_step)) {
        all = *block;
        all.rows = rows.count == 1 ? planes : rows;
        all.rows.count = rows.count * planes.count;
        all.planes.count = 1;
        block = &all;
    }
    s->block = block;
    const struct run column[AXES] = {block->taps[DEPTH], block->taps[HEIGHT], {1, 0}};
    s->rows = list_taps(s->offsets, column);
    struct finish_constants spare;
    prepare_finish(s, &spare);
    const struct axis *width = &s->problem->axis[WIDTH];
    *s->next = first_row(block);
    /* Repeats the last row to make three, which does not change a max. */
    for (int row = s->rows; row < 3; row++)
        s->offsets[row] = s->offsets[row - 1];
    const struct schedule *schedule = block->job->schedule;
    const struct rows_layout *layout = layout_in(schedule);
    const bool is_square = s->rows == width->window || (!is_sum(s->kind) && s->rows == 2);
    if (is_square || !layout->has_square)
        schedule->loop(s);
    if (s->next->in)
        any_loops[layout->window](s->kind)(s);
}

static void pool(const struct job *job) {
    const struct rows_layout *layout = layout_in(job->schedule);
    struct planar_rows s;
    struct row next;
    s.next = &next;
    s.problem = job->problem;
    s.kind = job->schedule->kind;
    s.skipped = layout->skipped;
    s.vectors = layout->vectors;
    s.edge_bytes = layout->edge_bytes;
    nnpool_visit_row_blocks(job, pool_block, &s);
}

static enum row_window row_window_of(const struct axis *width) {
    if (width->dilation != 1 || width->uneven)
        return NO_ROW_WINDOW;
    if (width->window == 2 && width->stride == 2 && width->pad_before == 0)
        return WIDTH_2_STRIDE_2;
    if (width->window == 3 && width->stride == 2 && width->pad_before <= 1)
        return WIDTH_3_STRIDE_2;
    const bool keeps_size = width->pad_before == 1 && width->out == width->in;
    return width->window == 3 && width->stride == 1 && keeps_size ? WIDTH_3_STRIDE_1
                                                                  : NO_ROW_WINDOW;
}

/* Whether two rows' outputs can share a vector. */
static bool takes_twins(const struct axis *width) {
    if (width->stride != 2 || width->in > VECTOR_BYTES)
        return false;
    /* A shift brings in one lane from the other row. That lane must be neutral, or belong to no
     * output. */
    const bool apart = width->pad_before ? width->in < VECTOR_BYTES : width->out < VECTOR_BYTES / 2;
    return width->window == 2 || (apart && width->out <= VECTOR_BYTES / 2);
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    const struct axis *width = &p->axis[WIDTH];
    const enum row_window window = row_window_of(width);
    const int64_t rows = (int64_t)most_inside(&p->axis[DEPTH]) * most_inside(&p->axis[HEIGHT]);
    if (p->channels != 1 || window == NO_ROW_WINDOW || !has_dense_rows(p) || rows > MOST_ROWS ||
        p->in_bytes < VECTOR_BYTES || width->in > INT32_MAX / 8 || !nnpool_has_vector_form(p))
        return UNABLE;
    const int kind = nnpool_kind_for_all(p);
    /* Only short sums can give a row's ends a divisor of their own. */
    const bool has_one_divisor = is_byte_sum(kind) && reduction_of(kind) == REDUCE_SUM;
    if ((has_one_divisor && has_borders(width)) || (width->stride == 1 && !spreads(kind)))
        return UNABLE;

    loop_copies *square = square_loops[window];
    if (takes_twins(width) && twin_loops[window](kind))
        square = twin_loops[window];
    struct rows_layout *layout = layout_to_fill(schedule);
    layout->window = window;
    layout->has_square = square(kind) != NULL;
    layout->skipped = width->window == 3 && !width->pad_before ? (int32_t)p->pixel_bytes : 0;
    layout->vectors = (int32_t)divide_up(width->out * p->pixel_bytes, VECTOR_BYTES);
    const ptrdiff_t before_last = (layout->vectors - 1) * width->stride * VECTOR_BYTES;
    layout->edge_bytes = (int32_t)((width->in * p->pixel_bytes) - layout->skipped - before_last);
    loop_copies *copies = layout->has_square ? square : any_loops[window];
    return nnpool_schedule_loop(schedule, p, request, copies, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(planar_window, .family = FAMILY_PLANAR_WINDOW, .whole_rows = true);

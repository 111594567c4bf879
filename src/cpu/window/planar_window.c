/* Planar rows under the usual windows: 2 or 3 wide at stride 2, and 3 wide at stride 1. A window's
 * rows are reduced first, and its columns then come from splitting or shifting that register.
 * This file picks a loop for each block of rows, and prepares its divisors. */
#include "cpu/window/planar_rows.h"
#include "cpu/window/planar_short_rows.h"

/* Named by width and then stride; twins have stride 2. */
ALWAYS_INLINE void twins_2(const struct strip *s, int kind) { pool_twins(s, 2, kind); }
ALWAYS_INLINE void twins_3(const struct strip *s, int kind) { pool_twins(s, 3, kind); }
ALWAYS_INLINE void square_2_2(const struct strip *s, int kind) { pool_rows(s, 2, 2, true, kind); }
ALWAYS_INLINE void square_3_2(const struct strip *s, int kind) { pool_rows(s, 3, 2, true, kind); }
ALWAYS_INLINE void square_3_1(const struct strip *s, int kind) { pool_rows(s, 3, 1, true, kind); }
ALWAYS_INLINE void any_2_2(const struct strip *s, int kind) { pool_rows(s, 2, 2, false, kind); }
ALWAYS_INLINE void any_3_2(const struct strip *s, int kind) { pool_rows(s, 3, 2, false, kind); }
ALWAYS_INLINE void any_3_1(const struct strip *s, int kind) { pool_rows(s, 3, 1, false, kind); }
#define TWIN_KINDS(X, loop) RARE(BYTE_KINDS(X, loop, MAX) BYTE_KINDS(X, loop, SHORT_SUM))
#define PAIR_KINDS(X, loop) COMMON_KINDS(X, loop) RARE(BYTE_KINDS(X, loop, SUM))
SPECIALISE(twins_2, TWIN_KINDS)
SPECIALISE(twins_3, TWIN_KINDS)
SPECIALISE(square_2_2, SHORTCUT_KINDS)
SPECIALISE(square_3_2, SHORTCUT_KINDS)
SPECIALISE(square_3_1, SHORTCUT_KINDS)
SPECIALISE(any_2_2, PAIR_KINDS)
SPECIALISE(any_3_2, COMMON_KINDS)
SPECIALISE(any_3_1, COMMON_KINDS)

static specialised *twins_for(const struct axis *width, int kind) {
    if (width->stride != 2 || width->in > VECTOR_BYTES)
        return NULL;
    if (width->window == 2)
        return twins_2_for(kind);
    /* The lane that a shift brings in from the other twin must be neutral, or no output. */
    const bool apart = width->pad_before ? width->in < VECTOR_BYTES : width->out < VECTOR_BYTES / 2;
    return apart && width->out <= VECTOR_BYTES / 2 ? twins_3_for(kind) : NULL;
}

static specialised *loop_for(const struct axis *width, bool square, int kind) {
    /* Only short sums can give a row's ends a divisor of their own. */
    const bool one_divisor = is_byte_sum(kind) && reduction_of(kind) == REDUCE_SUM;
    if (width->dilation != 1 || width->uneven || (one_divisor && has_borders(width)))
        return NULL;
    if (square && twins_for(width, kind))
        return twins_for(width, kind);
    if (width->window == 2 && width->stride == 2 && width->pad_before == 0)
        return square ? square_2_2_for(kind) : any_2_2_for(kind);
    if (width->window == 3 && width->stride == 2 && width->pad_before <= 1)
        return square ? square_3_2_for(kind) : any_3_2_for(kind);
    if (width->window == 3 && width->stride == 1 && width->pad_before == 1 &&
        width->out == width->in)
        return square ? square_3_1_for(kind) : any_3_1_for(kind);
    return NULL;
}

/* The block's tally covers depth and height; this adds the width. */
static struct tally tally_at(const struct strip *s, struct span width) {
    const struct tally down = s->block->tally;
    return (struct tally){down.inside * width.inside,
                          s->problem->divisor ? down.divisor : down.divisor * width.counted,
                          down.depth, down.height};
}

/* Gives output `x` of each row a divisor of its own, in the dividers of its vector. */
static void set_edge_divisor(struct strip *s, struct divider parts[2], ptrdiff_t x) {
    const struct range interior = s->problem->axis[WIDTH].interior;
    if (x >= interior.begin && x < interior.end)
        return;
    struct finisher edge;
    nnpool_finisher_init(&edge, s->problem, tally_at(s, span_at(s->problem, WIDTH, x)), s->kind);
    const ptrdiff_t lane = partial_lane(s->kind);
    const ptrdiff_t index = x % (VECTOR_BYTES / size_of(s->kind));
    const bool interleaved = is_byte_sum(s->kind) && s->problem->axis[WIDTH].stride == 1;
    const ptrdiff_t from = (interleaved ? index / 2 : index) * lane % VECTOR_BYTES;
    struct divider *d = &parts[interleaved ? index % 2 : index * lane / VECTOR_BYTES];
    const vec mask = v_select(v_first_bytes(from), v_zero(), v_first_bytes(from + lane));
    d->multiplier = v_select(mask, edge.divider.multiplier, d->multiplier);
    if (!is_byte_sum(s->kind))
        return;
    d->bias = v_select(mask, edge.divider.bias, d->bias);
    d->ties = v_select(mask, edge.divider.ties, d->ties);
    d->negative = v_select(mask, edge.divider.negative, d->negative);
    s->finisher.has_ties |= edge.has_ties;
}

static void prepare_finish(struct strip *s) {
    const struct axis *width = &s->problem->axis[WIDTH];
    /* A row narrower than the window has no whole one, and must not pretend to. */
    const ptrdiff_t inside = most_inside(width);
    const struct span whole = {
        0, inside, s->problem->divisor_rule == NNPOOL_DIVIDE_INSIDE ? inside : width->window, 1};
    nnpool_finisher_init(&s->finisher, s->problem, tally_at(s, whole), s->kind);
    if (!is_sum(s->kind))
        return;
    for (int i = 0; i < partial_parts(s->kind); i++)
        s->first[i] = s->middle[i] = s->last[i] = s->finisher.divider;
    set_edge_divisor(s, s->vectors == 1 ? s->last : s->first, 0);
    set_edge_divisor(s, s->last, width->out - 1);
}

static void pool_block(const struct block *block, void *context) {
    struct strip *s = context;
    /* One loop can take all the planes if each has one row, as in a border, or if they run on. */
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
    prepare_finish(s);
    const struct axis *width = &s->problem->axis[WIDTH];
    *s->next = first_row(block);
    /* A max does not mind seeing a row twice. */
    for (int row = s->rows; row < 3; row++)
        s->offsets[row] = s->offsets[row - 1];
    specialised *square = loop_for(width, true, s->kind);
    if (square && (s->rows == width->window || (!is_sum(s->kind) && s->rows == 2)))
        square(s);
    if (s->next->in)
        loop_for(width, false, s->kind)(s);
}

static void pool(const struct job *job, int kind) {
    const struct problem *p = job->problem;
    const struct axis *width = &p->axis[WIDTH];
    struct strip s;
    struct row next;
    s.next = &next;
    s.problem = p;
    s.kind = kind_for_all(p, kind);
    s.skipped = width->window == 3 && !width->pad_before ? p->pixel_bytes : 0;
    s.vectors = divide_up(width->out * p->pixel_bytes, VECTOR_BYTES);
    s.edge_bytes =
        (width->in * p->pixel_bytes) - s.skipped - ((s.vectors - 1) * width->stride * VECTOR_BYTES);
    nnpool_visit_row_blocks(job, pool_block, &s);
}

static struct fit fit(const struct problem *p) {
    const struct axis *width = &p->axis[WIDTH];
    const int64_t rows = (int64_t)most_inside(&p->axis[DEPTH]) * most_inside(&p->axis[HEIGHT]);
    const bool able = p->channels == 1 && has_dense_rows(p) && nnpool_has_vector_form(p) &&
                      rows <= MOST_ROWS && p->in_bytes >= VECTOR_BYTES &&
                      loop_for(width, false, kind_for_all(p, general_kind(p)));
    /* Many planes with short rows fill vectors better when transposed. */
    ptrdiff_t eighths = 6; /* Of a vector, for a row to be long enough. */
    if (able && twins_for(width, kind_for_all(p, general_kind(p))))
        eighths = p->op == NNPOOL_AVG ? 3 : 2;
    const bool fills_vectors = width->in * p->pixel_bytes >= eighths * VECTOR_BYTES / 8;
    return fit_if(able, fills_vectors || p->planes.count * p->pixel_bytes < VECTOR_BYTES, 0);
}

VECTOR_KERNEL(rows, .whole_rows = true);

/* Planar rows under the usual windows: 2 or 3 wide at stride 2, and 3 wide at stride 1.
 *
 * Each input vector is loaded once per output row. The window's rows are reduced first; neighbours
 * along the row then come from splitting or shifting registers. Lanes here are in memory order. */
#include "kernels/element.h"
#include "kernels/vector/vector.h"

enum { MOST_ROWS = 9 };

struct strip {
    struct finisher finisher;
    /* One for each part. A row's first and last output may have divisors of their own. */
    struct divider first[2], middle[2], last[2];
    const struct block *block;
    const struct problem *problem;
    ptrdiff_t skipped;    /* The bytes of a row that come before its first vector. */
    ptrdiff_t vectors;    /* Of output, in a row. */
    ptrdiff_t edge_bytes; /* The input that the last of them has inside the row. */
    struct row *next;     /* Where a loop starts, and where it leaves off. */
    int kind;
    int rows; /* Under each output row, at these offsets. */
    ptrdiff_t offsets[MOST_ROWS];
};

/* A loop's constants. A `square` loop has as many rows as the window is wide, and stops short of
 * the tensor's end; the other kind takes any rows, and checks its loads at the edge. */
struct shape {
    int width, stride;
    bool square;
    int rows;
    ptrdiff_t offsets[3];
    const ptrdiff_t *all_offsets;
    const char *end;
    const struct finisher *finisher;
    vec masks[2]; /* The bytes of a row's last vectors that lie inside it. */
};

ALWAYS_INLINE ptrdiff_t row_offset(const struct shape *s, int row) {
    return s->square ? s->offsets[row] : s->all_offsets[row];
}

/* Bytes that are summed become the sums of neighbours, and the odd ones alone. */
ALWAYS_INLINE struct state load_columns(const struct shape *s, const char *in, ptrdiff_t v,
                                        bool edge, int kind) {
    const char *at = in + (v * VECTOR_BYTES);
    vec taps = edge && !s->square ? v_load_before(at, s->end) : v_load(at);
    if (!is_byte_sum(kind))
        return partial_of(taps, kind);
    taps = edge ? v_and(taps, s->masks[v]) : taps;
    return (struct state){
        {v_sum_neighbours(taps, 1, dtype_of(kind)), v_odd_bytes(taps, dtype_of(kind))}};
}

ALWAYS_INLINE struct state reduce_down(const struct shape *s, const char *in, ptrdiff_t v,
                                       bool edge, int kind) {
    struct state columns = load_columns(s, in, v, edge, kind);
    if (s->square) {
        UNROLL
        for (int row = 1; row < s->width; row++)
            columns = merge(columns, load_columns(s, in + row_offset(s, row), v, edge, kind), kind);
    }
    for (int row = 1; !s->square && row < s->rows; row++)
        columns = merge(columns, load_columns(s, in + row_offset(s, row), v, edge, kind), kind);
    if (edge && !is_byte_sum(kind))
        columns.part[0] = v_select(s->masks[v], columns.part[0], neutral(kind));
    return columns;
}

ALWAYS_INLINE vec merge_part(vec a, vec b, int kind) {
    return merge_lanes(a, b, partial_lane(kind), kind);
}

/* Windows at stride 2: each pair of columns, and for width 3 the column before it, which for the
 * first pair is the last lane of `carry`. */
ALWAYS_INLINE struct state halve(const struct shape *s, vec *carry, const char *in, bool edge,
                                 int kind) {
    const struct state columns[2] = {reduce_down(s, in, 0, edge, kind),
                                     reduce_down(s, in, 1, edge, kind)};
    struct state windows = {0};
    UNROLL
    for (int i = 0; i < partial_parts(kind); i++) {
        vec pairs = columns[i].part[0];
        vec odds = columns[i].part[1];
        if (!is_byte_sum(kind)) {
            const vec evens = v_unzip(columns[0].part[0], columns[1].part[0], 0, size_of(kind));
            odds = v_unzip(columns[0].part[0], columns[1].part[0], 1, size_of(kind));
            pairs = v_sort_segments(merge_part(evens, odds, kind));
            odds = v_sort_segments(odds);
        }
        windows.part[i] =
            s->width == 2 ? pairs
                          : merge_part(v_shift_in(*carry, odds, partial_lane(kind)), pairs, kind);
        *carry = odds;
    }
    return windows;
}

/* Windows at stride 1: each column and its two neighbours. For bytes that are summed, the parts of
 * the result are the even and the odd outputs. */
ALWAYS_INLINE struct state spread(vec *carry, struct state columns, struct state after, int kind) {
    const int lane = partial_lane(kind);
    const vec own = columns.part[0];
    const vec last = columns.part[is_byte_sum(kind)];
    const vec with_left = merge_part(v_shift_in(*carry, last, lane), own, kind);
    *carry = last;
    if (!is_byte_sum(kind))
        return (struct state){{merge_part(with_left, v_shift_out(own, after.part[0], lane), kind)}};
    const vec next_evens =
        v_shift_out(v_sub(own, last, 2), v_sub(after.part[0], after.part[1], 2), 2);
    return (struct state){{with_left, v_add(own, next_evens, 2)}};
}

ALWAYS_INLINE vec finish_windows(const struct shape *s, const struct finisher *f,
                                 const struct divider d[2], struct state windows, int kind) {
    const int dtype = dtype_of(kind);
    if (!is_byte_sum(kind))
        return clamp_as(f, is_sum(kind) ? divide_floats(d, windows.part[0], kind) : windows.part[0],
                        kind);
    if (fold_of(kind) == FOLD_SUM)
        return v_sort_segments(finish_partial(f, s->finisher, windows, kind));
    const vec a = divide_short(f, &d[0], windows.part[0]);
    const vec b = divide_short(f, &d[1], windows.part[1]);
    return clamp(f,
                 s->stride == 2 ? v_sort_segments(v_narrow(a, b, 1, dtype))
                                : v_narrow(v_zip(a, b, 0, 2), v_zip(a, b, 1, 2), 1, dtype),
                 dtype);
}

ALWAYS_INLINE vec splat_tap(const char *at, int kind) {
    return is_integer(dtype_of(kind)) ? v_splat(load_code(at, dtype_of(kind)), partial_lane(kind))
                                      : v_splat_f32(*(const float *)at);
}

/* The first column of a row, in every lane. */
ALWAYS_INLINE vec first_column(const struct shape *s, const char *in, int kind) {
    vec column = splat_tap(in, kind);
    if (s->square)
        return merge_part(merge_part(column, splat_tap(in + s->offsets[1], kind), kind),
                          splat_tap(in + s->offsets[2], kind), kind);
    for (int row = 1; row < s->rows; row++)
        column = merge_part(column, splat_tap(in + row_offset(s, row), kind), kind);
    return column;
}

/* Stores a row's first `body` bytes, and returns the windows of its last vector. */
ALWAYS_INLINE struct state pool_row(const struct shape *s, const struct finisher *f,
                                    const struct strip *strip, const char *in, char *out,
                                    ptrdiff_t body, vec carry, int kind) {
    const struct divider *divider = strip->first;
    if (s->stride == 2) {
        for (ptrdiff_t at = 0; at < body; at += VECTOR_BYTES, divider = strip->middle)
            v_store(out + at, finish_windows(s, f, divider,
                                             halve(s, &carry, in + (2 * at), false, kind), kind));
        return halve(s, &carry, in + (2 * body), true, kind);
    }
    if (!body)
        return spread(&carry, reduce_down(s, in, 0, true, kind), empty_state(kind), kind);
    struct state held = reduce_down(s, in, 0, false, kind);
    for (ptrdiff_t at = VECTOR_BYTES; at < body; at += VECTOR_BYTES, divider = strip->middle) {
        const struct state next = reduce_down(s, in + at, 0, false, kind);
        v_store(out + at - VECTOR_BYTES,
                finish_windows(s, f, divider, spread(&carry, held, next, kind), kind));
        held = next;
    }
    const struct state last = reduce_down(s, in + body, 0, true, kind);
    v_store(out + body - VECTOR_BYTES,
            finish_windows(s, f, divider, spread(&carry, held, last, kind), kind));
    return spread(&carry, last, empty_state(kind), kind);
}

ALWAYS_INLINE struct shape shape_of(const struct strip *strip, int width, int stride, bool square,
                                    ptrdiff_t edge_bytes) {
    return (struct shape){width,
                          stride,
                          square,
                          strip->rows,
                          {0, strip->offsets[1], strip->offsets[2]},
                          strip->offsets,
                          strip->block->job->in + strip->problem->in_bytes,
                          &strip->finisher,
                          {v_first_bytes(edge_bytes), v_first_bytes(edge_bytes - VECTOR_BYTES)}};
}

/* How many of a plane's rows, from `first` on, can load `reach` bytes without leaving the tensor.
 */
ALWAYS_INLINE ptrdiff_t safe_rows(const struct shape *s, struct loop rows, struct row first,
                                  ptrdiff_t reach) {
    const ptrdiff_t left = rows.count - first.index;
    const ptrdiff_t spare = s->end - first.in - reach;
    if (!s->square || spare >= (left - 1) * rows.in_step)
        return left;
    return spare < 0 ? 0 : (spare / rows.in_step) + 1;
}

/* Whether the plane has more rows than those done. If so, the next loop starts with them. */
ALWAYS_INLINE bool hands_over(const struct strip *strip, struct row first, ptrdiff_t done) {
    const struct loop rows = strip->block->rows;
    if (first.index + done == rows.count)
        return false;
    *strip->next =
        (struct row){first.in + (done * rows.in_step), first.out + (done * rows.out_step),
                     first.plane, first.index + done};
    return true;
}

ALWAYS_INLINE void pool_rows(const struct strip *strip, int width, int stride, bool square,
                             int kind) {
    const struct block *b = strip->block;
    const struct finisher f = strip->finisher;
    const struct shape s = shape_of(strip, width, stride, square, strip->edge_bytes);
    const ptrdiff_t body = (strip->vectors - 1) * VECTOR_BYTES;
    const ptrdiff_t row_bytes = strip->problem->axis[WIDTH].out * size_of(kind);
    const ptrdiff_t skipped = width == 3 && stride == 2 ? strip->skipped : 0;
    const ptrdiff_t reach =
        strip->offsets[s.rows - 1] + skipped + (strip->vectors * stride * VECTOR_BYTES);
    const struct loop rows = b->rows;
    for (struct row first = *strip->next; first.in; next_plane(b, &first)) {
        const char *in = first.in;
        char *out = first.out;
        const uintptr_t last_whole =
            (uintptr_t)overrun_limit(b, first, row_bytes) - (uintptr_t)(body + VECTOR_BYTES);
        const ptrdiff_t count = safe_rows(&s, rows, first, reach);
        for (ptrdiff_t left = count; left; left--, in += rows.in_step, out += rows.out_step) {
            OPAQUE(in);
            const vec carry = skipped ? first_column(&s, in, kind) : neutral(kind);
            const struct state windows =
                pool_row(&s, &f, strip, in + skipped, out, body, carry, kind);
            const vec outputs = finish_windows(&s, &f, strip->last, windows, kind);
            if (UNLIKELY((uintptr_t)out > last_whole))
                v_store_first(out + body, outputs, row_bytes - body);
            else
                v_store(out + body, outputs);
        }
        if (square && hands_over(strip, first, count))
            return;
    }
    strip->next->in = NULL;
}

/* A vector holds a whole row of each twin; the windows of each fill half of the result. The third
 * column is the one before a pair if the row is padded, and otherwise the one after. */
ALWAYS_INLINE struct state halve_twins(struct state a, struct state b, int width, bool padded,
                                       int kind) {
    struct state twins[2] = {a, b};
    const vec none = neutral(kind);
    const int lane = partial_lane(kind);
    struct state windows = {0};
    UNROLL
    for (int i = 0; i < partial_parts(kind); i++) {
        vec evens = v_sub(twins[i].part[0], twins[i].part[1], 2);
        vec odds = twins[i].part[1];
        vec pairs = twins[i].part[0];
        if (!is_sum(kind)) {
            evens = v_unzip(a.part[0], b.part[0], 0, 1);
            odds = v_unzip(a.part[0], b.part[0], 1, 1);
            pairs = v_sort_segments(merge_part(evens, odds, kind));
            evens = v_sort_segments(evens);
            odds = v_sort_segments(odds);
        }
        if (width == 3)
            pairs = merge_part(
                pairs, padded ? v_shift_in(none, odds, lane) : v_shift_out(evens, none, lane),
                kind);
        windows.part[i] = pairs;
    }
    return windows;
}

/* A square loop for rows of bytes that fit one vector: two output rows at a time. */
ALWAYS_INLINE void pool_twins(const struct strip *strip, int width, int kind) {
    enum { HALF = VECTOR_BYTES / 2 };
    const struct block *b = strip->block;
    const struct axis *along = &strip->problem->axis[WIDTH];
    const struct finisher f = strip->finisher;
    const struct divider dividers[2] = {strip->last[0], strip->last[0]};
    const struct shape s = shape_of(strip, width, 2, true, along->in);
    const bool padded = along->pad_before;
    const ptrdiff_t row_bytes = along->out;
    const struct loop rows = b->rows;
    const ptrdiff_t reach = strip->offsets[s.rows - 1] + VECTOR_BYTES;
    for (struct row first = *strip->next; first.in; next_plane(b, &first)) {
        const char *in = first.in;
        char *out = first.out;
        const uintptr_t last_whole = (uintptr_t)overrun_limit(b, first, row_bytes) - HALF;
        const ptrdiff_t count = safe_rows(&s, rows, first, reach);
        struct loop twin = rows;
        for (ptrdiff_t left = count; left > 0; left -= 2) {
            if (left == 1) /* An odd row is its own twin. */
                twin.in_step = twin.out_step = 0;
            OPAQUE(in);
            const struct state upper = reduce_down(&s, in, 0, true, kind);
            in += twin.in_step;
            OPAQUE(in);
            const struct state lower = reduce_down(&s, in, 0, true, kind);
            const vec outputs = finish_windows(
                &s, &f, dividers, halve_twins(upper, lower, width, padded, kind), kind);
            char *twin_out = out + twin.out_step;
            if (UNLIKELY((uintptr_t)twin_out > last_whole))
                v_store_short_halves(out, twin_out, outputs, row_bytes);
            else
                v_store_halves(out, twin_out, outputs);
            in += twin.in_step;
            out = twin_out + twin.out_step;
        }
        if (hands_over(strip, first, count))
            return;
    }
    strip->next->in = NULL;
}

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
    const bool one_divisor = is_byte_sum(kind) && fold_of(kind) == FOLD_SUM;
    if (width->dilation != 1 || width->uneven ||
        (one_divisor && length(width->interior) < width->out))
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

/* The block's tally covers depth and height; this adds the width of output `x`. */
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
    s->rows = 0;
    for (ptrdiff_t z = 0; z < block->taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < block->taps[HEIGHT].count; y++)
            s->offsets[s->rows++] = (z * block->taps[DEPTH].step) + (y * block->taps[HEIGHT].step);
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
    const bool able = p->channels == 1 && has_dense_rows(p) && nnpool_has_vector_form(p) &&
                      most_inside(&p->axis[DEPTH]) * most_inside(&p->axis[HEIGHT]) <= MOST_ROWS &&
                      p->in_bytes >= VECTOR_BYTES &&
                      loop_for(width, false, kind_for_all(p, general_kind(p)));
    /* Many planes with short rows fill vectors better when transposed. */
    ptrdiff_t eighths = 6;
    if (able && twins_for(width, kind_for_all(p, general_kind(p))))
        eighths = p->op == NNPOOL_AVG ? 3 : 2;
    const bool fills_vectors = width->in * p->pixel_bytes >= eighths * VECTOR_BYTES / 8;
    return fit_if(able, fills_vectors || p->planes.count * p->pixel_bytes < VECTOR_BYTES, 0);
}

VECTOR_KERNEL(rows, .whole_rows = true);

/* Planar rows under the usual windows: 2 or 3 wide at stride 2, and 3 wide at stride 1.
 *
 * Each input vector is loaded once per output row. The window's rows are reduced first; neighbours
 * along the row then come from splitting or shifting registers. Lanes here are in memory order. */
#include "kernels/element.h"
#include "kernels/vector/vector.h"

enum { MOST_ROWS = 9 };

/* The input rows under one output row. The first three offsets stay in registers. */
struct stack {
    int rows;
    ptrdiff_t second, third;
    const ptrdiff_t *offsets;
};

struct strip {
    const struct block *block;
    const struct problem *problem;
    int kind;
    ptrdiff_t skipped;    /* The bytes of a row that come before its first vector. */
    ptrdiff_t vectors;    /* Of output, in a row. */
    ptrdiff_t edge_bytes; /* The input that the last of them has inside the row. */
    int rows;
    ptrdiff_t offsets[MOST_ROWS];
    struct finisher finisher;
    /* One for each part. A row's first and last output may have divisors of their own. */
    struct divider first[2], middle[2], last[2];
};

/* `mask`, if not NULL, marks the bytes that lie inside the row. */
ALWAYS_INLINE vec load_inside(const char *at, const vec *mask) {
    return mask ? v_and(v_load(at), *mask) : v_load(at);
}

/* What a vector's worth of columns holds: for bytes that are summed, either their two halves or,
 * at stride 2, the sums of neighbours and the odd ones alone. */
ALWAYS_INLINE struct state columns_of(const char *at, const vec *mask, int stride, int kind) {
    if (!is_byte_sum(kind))
        return one_tap(at, kind);
    const vec bytes = load_inside(at, mask);
    if (stride == 1)
        return partial_of(bytes, kind);
    return (struct state){
        {v_sum_neighbours(bytes, 1, dtype_of(kind)), v_odd_bytes(bytes, dtype_of(kind))}};
}

ALWAYS_INLINE void reduce_down(struct state *columns, int stride, const char *in,
                               struct stack stack, const vec *masks, int kind) {
    UNROLL
    for (int row = 0; row < 3; row++) {
        if (row && row >= stack.rows)
            break;
        const char *at = in + (row == 1 ? stack.second : 0) + (row == 2 ? stack.third : 0);
        UNROLL
        for (ptrdiff_t v = 0; v < stride; v++) {
            const struct state taps =
                columns_of(at + (v * VECTOR_BYTES), masks ? masks + v : NULL, stride, kind);
            columns[v] = row ? merge(columns[v], taps, kind) : taps;
        }
    }
    for (int row = 3; UNLIKELY(row < stack.rows); row++) {
        UNROLL
        for (ptrdiff_t v = 0; v < stride; v++)
            columns[v] = merge(columns[v],
                               columns_of(in + stack.offsets[row] + (v * VECTOR_BYTES),
                                          masks ? masks + v : NULL, stride, kind),
                               kind);
    }
    if (!masks || is_byte_sum(kind))
        return;
    UNROLL
    for (int v = 0; v < stride; v++)
        columns[v].part[0] = v_select(masks[v], columns[v].part[0], neutral(kind));
}

ALWAYS_INLINE vec merge_part(vec a, vec b, int kind) {
    return merge_lanes(a, b, partial_lane(kind), kind);
}

/* Windows at stride 2: each pair of columns, and for width 3 the column before it, which for the
 * first pair is the last lane of `carry`. */
ALWAYS_INLINE struct state halve(vec *carry, const struct state columns[2], int width, int kind) {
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
            width == 2 ? pairs
                       : merge_part(v_shift_in(*carry, odds, partial_lane(kind)), pairs, kind);
        *carry = odds;
    }
    return windows;
}

/* Windows at stride 1: each column and its two neighbours. */
ALWAYS_INLINE struct state spread(vec *carry, struct state columns, vec after, int kind) {
    const int lane = partial_lane(kind);
    struct state windows = {0};
    UNROLL
    for (int i = 0; i < partial_parts(kind); i++) {
        const vec own = columns.part[i];
        const vec next = i + 1 < partial_parts(kind) ? columns.part[i + 1] : after;
        windows.part[i] = merge_part(merge_part(v_shift_in(*carry, own, lane), own, kind),
                                     v_shift_out(own, next, lane), kind);
        *carry = own;
    }
    return windows;
}

ALWAYS_INLINE vec finish_windows(const struct finisher *f, const struct divider d[2],
                                 struct state windows, int kind) {
    vec outputs = windows.part[0];
    if (is_float_sum(kind))
        outputs = v_mul_f32(outputs, d->multiplier);
    if (is_byte_sum(kind))
        outputs =
            v_sort_segments(v_narrow(divide_short(f, &d[0], windows.part[0]),
                                     divide_short(f, &d[1], windows.part[1]), 1, dtype_of(kind)));
    return clamp(f, outputs, dtype_of(kind));
}

/* The first column of a row, in every lane. */
ALWAYS_INLINE vec first_column(const char *in, struct stack stack, int kind) {
    vec column = neutral(kind);
    for (int row = 0; row < stack.rows; row++) {
        const char *at = in + stack.offsets[row];
        const vec tap = is_integer(dtype_of(kind))
                            ? v_splat(load_code(at, dtype_of(kind)), partial_lane(kind))
                            : v_splat_f32(*(const float *)at);
        column = merge_part(column, tap, kind);
    }
    return column;
}

/* A copy of the rows' last columns, for where whole vectors would run off the tensor. */
struct edge_copy {
    ptrdiff_t offsets[MOST_ROWS];
    vec rows[MOST_ROWS][2];
};

static NEVER_INLINE void copy_edge(struct edge_copy *copy, const struct strip *s,
                                   const char *edge) {
    for (int row = 0; row < s->rows; row++) {
        copy->offsets[row] = row * (ptrdiff_t)sizeof copy->rows[0];
        for (ptrdiff_t v = 0; v < 2; v++) {
            const ptrdiff_t bytes = lesser(s->edge_bytes - (v * VECTOR_BYTES), VECTOR_BYTES);
            copy->rows[row][v] = v_zero();
            if (bytes > 0)
                copy_short((char *)&copy->rows[row][v], edge + s->offsets[row] + (v * VECTOR_BYTES),
                           bytes);
        }
    }
}

ALWAYS_INLINE void pool_rows(const struct strip *s, int width, int stride, int kind) {
    const struct block *b = s->block;
    const struct finisher f = s->finisher;
    const struct stack stack = {s->rows, s->offsets[1], s->offsets[2], s->offsets};
    const vec masks[2] = {v_first_bytes(s->edge_bytes),
                          v_first_bytes(s->edge_bytes - VECTOR_BYTES)};
    const ptrdiff_t body = (s->vectors - 1) * VECTOR_BYTES;
    const ptrdiff_t row_bytes = s->problem->axis[WIDTH].out * size_of(kind);
    const ptrdiff_t skipped = s->skipped;
    const ptrdiff_t last_safe =
        s->problem->in_bytes - s->offsets[s->rows - 1] - ((ptrdiff_t)stride * VECTOR_BYTES);
    const char *tensor = b->job->in;
    /* A whole vector may be stored where all that it overruns is written afterwards. */
    const ptrdiff_t roomy_rows =
        b->rows.out_step == row_bytes
            ? b->rows.count - divide_up(body + VECTOR_BYTES - row_bytes, row_bytes)
            : 0;
    for (struct row row = first_row(b); row.in; next_row(b, &row)) {
        const char *in = row.in + skipped;
        vec carry = width == 3 && stride == 2 && skipped ? first_column(row.in, stack, kind)
                                                         : neutral(kind);
        const struct divider *divider = s->first;
        struct state columns[2];
        struct state held = {0};
        for (ptrdiff_t at = 0; at < body; at += VECTOR_BYTES) {
            reduce_down(columns, stride, in + (at * stride), stack, NULL, kind);
            if (stride == 2) {
                v_store(row.out + at,
                        finish_windows(&f, divider, halve(&carry, columns, width, kind), kind));
                divider = s->middle;
                continue;
            }
            const struct state next = in_memory_order(columns[0], partial_parts(kind));
            if (at) {
                v_store(
                    row.out + at - VECTOR_BYTES,
                    finish_windows(&f, divider, spread(&carry, held, next.part[0], kind), kind));
                divider = s->middle;
            }
            held = next;
        }

        const char *edge = in + (body * stride);
        struct stack edge_stack = stack;
        struct edge_copy copy;
        if (UNLIKELY(edge - tensor > last_safe)) {
            copy_edge(&copy, s, edge);
            edge = (const char *)copy.rows;
            edge_stack = (struct stack){stack.rows, sizeof copy.rows[0], 2 * sizeof copy.rows[0],
                                        copy.offsets};
        }
        reduce_down(columns, stride, edge, edge_stack, masks, kind);
        struct state windows;
        if (stride == 2) {
            windows = halve(&carry, columns, width, kind);
        } else {
            const struct state next = in_memory_order(columns[0], partial_parts(kind));
            if (body)
                v_store(
                    row.out + body - VECTOR_BYTES,
                    finish_windows(&f, divider, spread(&carry, held, next.part[0], kind), kind));
            windows = spread(&carry, next, neutral(kind), kind);
        }
        const vec outputs = finish_windows(&f, s->last, windows, kind);
        if (row.index < roomy_rows)
            v_store(row.out + body, outputs);
        else
            v_store_first(row.out + body, outputs, row_bytes - body);
    }
}

ALWAYS_INLINE void two_by_two(const struct strip *s, int kind) { pool_rows(s, 2, 2, kind); }
ALWAYS_INLINE void three_by_two(const struct strip *s, int kind) { pool_rows(s, 3, 2, kind); }
ALWAYS_INLINE void three_by_one(const struct strip *s, int kind) { pool_rows(s, 3, 1, kind); }
SPECIALISE(two_by_two, COMMON_KINDS)
SPECIALISE(three_by_two, COMMON_KINDS)
SPECIALISE(three_by_one, COMMON_KINDS)

static specialised *loop_for(const struct axis *width, int kind) {
    if (width->dilation != 1)
        return NULL;
    if (width->window == 2 && width->stride == 2 && width->pad_before == 0)
        return two_by_two_for(kind);
    if (width->window == 3 && width->stride == 2 && width->pad_before <= 1)
        return three_by_two_for(kind);
    if (width->window == 3 && width->stride == 1 && width->pad_before == 1 &&
        width->out == width->in)
        return three_by_one_for(kind);
    return NULL;
}

/* The block's tally covers depth and height; this adds the width of output `x`. */
static struct tally tally_at(const struct strip *s, struct span width) {
    const struct tally down = s->block->tally;
    return (struct tally){down.inside * width.inside,
                          s->problem->divisor ? down.divisor : down.divisor * width.counted};
}

/* Gives output `x` of each row a divisor of its own, in the dividers of its vector. */
static void set_edge_divisor(struct strip *s, struct divider parts[2], ptrdiff_t x) {
    const struct range interior = s->problem->axis[WIDTH].interior;
    if (x >= interior.begin && x < interior.end)
        return;
    struct finisher edge;
    nnpool_finisher_init(&edge, s->problem, tally_at(s, span_at(s->problem, WIDTH, x)), s->kind);
    const ptrdiff_t lane = partial_lane(s->kind);
    const ptrdiff_t from = x % (VECTOR_BYTES / size_of(s->kind)) * lane;
    struct divider *d = &parts[from / VECTOR_BYTES];
    const vec mask = v_select(v_first_bytes(from % VECTOR_BYTES), v_zero(),
                              v_first_bytes((from % VECTOR_BYTES) + lane));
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
    s->block = block;
    s->rows = 0;
    s->offsets[1] = s->offsets[2] = 0;
    for (ptrdiff_t z = 0; z < block->taps[DEPTH].count; z++)
        for (ptrdiff_t y = 0; y < block->taps[HEIGHT].count; y++)
            s->offsets[s->rows++] = (z * block->taps[DEPTH].step) + (y * block->taps[HEIGHT].step);
    prepare_finish(s);
    loop_for(&s->problem->axis[WIDTH], s->kind)(s);
}

static void pool(const struct job *job, int kind) {
    const struct problem *p = job->problem;
    const struct axis *width = &p->axis[WIDTH];
    struct strip s;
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
    const bool able = p->channels == 1 && has_dense_rows(p) && has_vector_form(p) &&
                      most_inside(&p->axis[DEPTH]) * most_inside(&p->axis[HEIGHT]) <= MOST_ROWS &&
                      loop_for(width, kind_for_all(p, general_kind(p)));
    /* Many planes with short rows fill vectors better when transposed. */
    const bool fills_vectors = width->in * p->pixel_bytes >= VECTOR_BYTES * 3 / 4;
    return fit_if(able, fills_vectors || p->planes.count * p->pixel_bytes < VECTOR_BYTES, 0);
}

VECTOR_KERNEL(rows, .whole_rows = true);

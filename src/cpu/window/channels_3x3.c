/* 3x3 at stride 1, across channels. Two output rows share their middle input rows, and each column
 * is reduced once and kept in registers for the three windows that hold it. */
#include "cpu/frame/frame.h"
#include "cpu/slices.h"

enum { LEFT, MIDDLE, RIGHT, STRETCHES };

/* Two output rows and the four input rows under them. A row of padding is a neutral vector. */
struct row_pair {
    const char *in[4];
    ptrdiff_t inside[4]; /* All ones, or zero for padding: a mask for offsets. */
    char *out[2];
    const struct axis *width;
    ptrdiff_t bytes;
    ptrdiff_t ends[STRETCHES + 1]; /* Where each stretch of outputs starts and ends. */
    struct finisher finishers[2][STRETCHES];
    bool plain_middle; /* Whether both rows finish their middle alike, and meet no ties. */
};

struct pair_columns {
    struct state at[2][2]; /* By output row, then vector. */
};

ALWAYS_INLINE struct pair_columns empty_columns(int kind) {
    const struct state empty = empty_state(kind);
    return (struct pair_columns){{{empty, empty}, {empty, empty}}};
}

ALWAYS_INLINE struct pair_columns load_columns(const char *const in[4], int count, int kind) {
    struct pair_columns columns = empty_columns(kind);
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++) {
        const ptrdiff_t at = v * VECTOR_BYTES;
        const struct state shared = two_taps(in[1] + at, in[2] + at, kind);
        columns.at[0][v] = merge(shared, one_tap(in[0] + at, kind), kind);
        columns.at[1][v] = merge(shared, one_tap(in[3] + at, kind), kind);
    }
    return columns;
}

ALWAYS_INLINE struct pair_columns merge_columns(struct pair_columns a, struct pair_columns b,
                                                int kind) {
    UNROLL
    for (int i = 0; i < 4; i++)
        a.at[i % 2][i / 2] = merge(a.at[i % 2][i / 2], b.at[i % 2][i / 2], kind);
    return a;
}

ALWAYS_INLINE void point_at(const char *in[4], const struct row_pair *p, ptrdiff_t offset) {
    UNROLL
    for (int row = 0; row < 4; row++)
        in[row] = p->in[row] + (offset & p->inside[row]);
}

ALWAYS_INLINE struct pair_columns columns_at(const struct row_pair *p, ptrdiff_t x, ptrdiff_t at,
                                             int count, int kind) {
    if (x < 0 || x >= p->width->in)
        return empty_columns(kind);
    const char *in[4];
    point_at(in, p, (x * p->width->in_step) + at);
    return load_columns(in, count, kind);
}

/* What moves along the row. `one` is the latest column, and `two` the latest two together. */
struct cursor {
    const char *in[4];
    ptrdiff_t steps[4];
    char *out[2];
    struct pair_columns one, two;
};

ALWAYS_INLINE void store_windows(const struct cursor *c, const struct finisher *upper,
                                 const struct finisher *lower, struct pair_columns windows,
                                 int count, int kind) {
    UNROLL
    for (ptrdiff_t i = 0; i < (ptrdiff_t)2 * count; i++) {
        const struct finisher *f = i < count ? upper : lower;
        v_store(c->out[i / count] + (i % count * VECTOR_BYTES),
                finish_partial(f, windows.at[i / count][i % count], kind));
    }
}

ALWAYS_INLINE void advance(struct cursor *c, ptrdiff_t outputs, ptrdiff_t out_step,
                           const struct finisher *upper, const struct finisher *lower, int count,
                           int kind) {
    for (const char *end = c->out[0] + (outputs * out_step); c->out[0] != end;) {
        UNROLL
        for (int row = 0; row < 4; row++)
            c->in[row] += c->steps[row];
        const struct pair_columns next = load_columns(c->in, count, kind);
        store_windows(c, upper, lower, merge_columns(c->two, next, kind), count, kind);
        c->two = merge_columns(c->one, next, kind);
        c->one = next;
        c->out[0] += out_step;
        c->out[1] += out_step;
    }
}

/* Slides along the row with `count` vectors of each pixel, from byte `at` on. */
ALWAYS_INLINE void slide_strip(const struct row_pair *p, ptrdiff_t at, int count, int kind) {
    const struct axis *width = p->width;
    const ptrdiff_t out_step = width->out_step;
    const ptrdiff_t start = window_start(width, p->ends[0]);
    struct cursor c;
    c.out[0] = p->out[0] + at + (p->ends[0] * out_step);
    c.out[1] = p->out[1] + at + (p->ends[0] * out_step);
    c.one = columns_at(p, start + 1, at, count, kind);
    c.two = merge_columns(columns_at(p, start, at, count, kind), c.one, kind);
    point_at(c.in, p, ((start + 1) * width->in_step) + at);
    UNROLL
    for (int row = 0; row < 4; row++)
        c.steps[row] = width->in_step & p->inside[row];

    /* Outputs from here to the right edge finish alike in both rows. A max's all do. */
    int first_plain = LEFT;
    if (is_sum(kind))
        first_plain = p->plain_middle ? MIDDLE : RIGHT;
    for (int stretch = LEFT; stretch < first_plain; stretch++)
        advance(&c, p->ends[stretch + 1] - p->ends[stretch], out_step, &p->finishers[0][stretch],
                &p->finishers[1][stretch], count, kind);
    if (first_plain < RIGHT) {
        struct finisher in_registers = p->finishers[0][MIDDLE];
        in_registers.has_ties = false;
        advance(&c, p->ends[RIGHT] - p->ends[first_plain], out_step, &in_registers, &in_registers,
                count, kind);
    }
    if (p->ends[RIGHT] < p->ends[STRETCHES])
        store_windows(&c, &p->finishers[0][RIGHT], &p->finishers[1][RIGHT], c.two, count, kind);
}

/* Two vectors at a time where their state fits the registers. The last strip may overlap. */
ALWAYS_INLINE void slide(const struct row_pair *p, int kind) {
    enum { STRIP = 2 * VECTOR_BYTES };
    ptrdiff_t at = 0;
    for (; partial_parts(kind) == 1 && p->bytes >= STRIP && at < p->bytes - VECTOR_BYTES;
         at += STRIP)
        slide_strip(p, lesser(at, p->bytes - STRIP), 2, kind);
    for (; at < p->bytes; at += VECTOR_BYTES)
        slide_strip(p, lesser(at, p->bytes - VECTOR_BYTES), 1, kind);
}
SPECIALISE(slide, THREES)

struct slider {
    const struct job *job;
    struct row_pair pair;
    vec padding[2];
    struct span heights[2]; /* What the finishers of each row were made for. */
};

/* Sets up output row `y` as the upper (0) or lower (1) of the pair. */
static void aim_row(struct slider *s, struct place slice, ptrdiff_t y, int side) {
    const struct problem *p = s->job->problem;
    struct row_pair *pair = &s->pair;
    pair->out[side] = s->job->out + (slice.out + (y * p->axis[HEIGHT].out_step));
    const struct span height = span_at(p, HEIGHT, y);
    const struct span before = s->heights[side];
    if (before.inside && (!is_sum(s->job->schedule->kind) ||
                          (height.inside == before.inside && height.counted == before.counted)))
        return;
    s->heights[side] = height;
    for (int stretch = LEFT; stretch < STRETCHES; stretch++) {
        if (pair->ends[stretch] == pair->ends[stretch + 1])
            continue;
        const struct span width = span_at(p, WIDTH, pair->ends[stretch]);
        const struct tally tally = tally_of(p, span_at(p, DEPTH, 0), height, width);
        struct finish_constants spare; /* These kinds keep no pointer to it. */
        pair->finishers[side][stretch] = finisher_of(constants_for(s->job, tally, &spare), p);
    }
}

static bool middle_is_plain(const struct slider *s) {
    return s->heights[0].inside == s->heights[1].inside &&
           s->heights[0].counted == s->heights[1].counted &&
           !(is_byte_sum(s->job->schedule->kind) && s->pair.finishers[0][MIDDLE].has_ties);
}

/* Pairs start at even rows whatever the region, since a sum's order depends on its side. A row
 * without its partner is computed twice. */
static void pool_slice(struct slider *s, struct place slice) {
    const struct axis *height = &s->job->problem->axis[HEIGHT];
    const struct range rows = s->job->region.axis[HEIGHT];
    for (ptrdiff_t y = rows.begin & ~1; y < rows.end; y += 2) {
        const bool has_upper = y >= rows.begin;
        const bool has_lower = y + 1 < rows.end;
        const ptrdiff_t top = window_start(height, y);
        const ptrdiff_t inputs[4] = {has_upper ? top : top + 3, top + 1, top + 2,
                                     has_lower ? top + 3 : top};
        for (int i = 0; i < 4; i++) {
            const bool inside = inputs[i] >= 0 && inputs[i] < height->in;
            s->pair.inside[i] = inside ? -1 : 0;
            s->pair.in[i] = inside ? s->job->in + (slice.in + (inputs[i] * height->in_step))
                                   : (const char *)s->padding;
        }
        aim_row(s, slice, has_upper ? y : y + 1, 0);
        aim_row(s, slice, has_lower ? y + 1 : y, 1);
        s->pair.plain_middle = middle_is_plain(s);
        s->job->schedule->loop(&s->pair);
    }
}

static void pool(const struct job *job) {
    const struct problem *p = job->problem;
    const struct range columns = job->region.axis[WIDTH];
    const struct range interior = p->axis[WIDTH].interior;
    struct slider s;
    s.job = job;
    s.padding[0] = s.padding[1] = neutral(job->schedule->kind);
    s.pair.width = &p->axis[WIDTH];
    s.pair.bytes = length(job->region.bytes);
    s.pair.ends[LEFT] = columns.begin;
    s.pair.ends[MIDDLE] = greater(columns.begin, interior.begin);
    s.pair.ends[RIGHT] = lesser(columns.end, interior.end);
    s.pair.ends[STRETCHES] = columns.end;
    s.heights[0] = s.heights[1] = (struct span){0};
    for (struct slice slice = first_slice(job); slice.left; next_slice(job, &slice))
        pool_slice(&s, slice.place);
}

static bool slides(const struct axis *a) {
    return a->window == 3 && has_unit_steps(a) && a->pad_before <= 1 && length(a->interior) > 0 &&
           a->out <= a->interior.end + 1;
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    if (p->pixel_bytes < VECTOR_BYTES || !is_flat(p) || !slides(&p->axis[HEIGHT]) ||
        !slides(&p->axis[WIDTH]) || !nnpool_has_vector_form(p))
        return UNABLE;
    const int kind = nnpool_kind_for_all(p);
    return nnpool_schedule_loop(schedule, p, request, slide_for, kind) ? 0 : UNABLE;
}

VECTOR_KERNEL(channels_3x3, .family = FAMILY_CHANNELS_3X3, .whole_rows = true);

/* 3x3 at stride 1, across channels. Two output rows share their middle input rows, and each column
 * is reduced once and kept in registers for the three windows that hold it. */
#include "kernels/vector/vector.h"

enum { LEFT, MIDDLE, RIGHT, STRETCHES };

/* Two output rows and the four input rows under them. A row of padding is a neutral vector. */
struct pair {
    const char *in[4];
    ptrdiff_t inside[4]; /* All ones, or zero for padding: a mask for offsets. */
    char *out[2];
    const struct axis *width;
    ptrdiff_t bytes;
    ptrdiff_t ends[STRETCHES + 1]; /* Where each stretch of outputs starts and ends. */
    const struct finisher *finishers[2][STRETCHES];
};

/* Vectors at a time: as many as leave the state in registers. */
ALWAYS_INLINE int lanes_at_once(int kind) { return 2 / partial_parts(kind); }

struct columns {
    struct state at[2][2]; /* By output row, then vector. */
};

ALWAYS_INLINE struct columns empty_columns(int kind) {
    const struct state empty = empty_state(kind);
    return (struct columns){{{empty, empty}, {empty, empty}}};
}

ALWAYS_INLINE struct columns load_columns(const char *const in[4], ptrdiff_t second, int kind) {
    struct columns columns = empty_columns(kind);
    UNROLL
    for (ptrdiff_t v = 0; v < lanes_at_once(kind); v++) {
        const struct state shared = two_taps(in[1] + (v * second), in[2] + (v * second), kind);
        columns.at[0][v] = merge(shared, one_tap(in[0] + (v * second), kind), kind);
        columns.at[1][v] = merge(shared, one_tap(in[3] + (v * second), kind), kind);
    }
    return columns;
}

ALWAYS_INLINE struct columns merge_columns(struct columns a, struct columns b, int kind) {
    UNROLL
    for (int i = 0; i < 2 * lanes_at_once(kind); i++)
        a.at[i % 2][i / 2] = merge(a.at[i % 2][i / 2], b.at[i % 2][i / 2], kind);
    return a;
}

ALWAYS_INLINE void point_at(const char *in[4], const struct pair *p, ptrdiff_t offset) {
    UNROLL
    for (int row = 0; row < 4; row++)
        in[row] = p->in[row] + (offset & p->inside[row]);
}

ALWAYS_INLINE struct columns columns_at(const struct pair *p, ptrdiff_t x, ptrdiff_t at,
                                        ptrdiff_t second, int kind) {
    if (x < 0 || x >= p->width->in)
        return empty_columns(kind);
    const char *in[4];
    point_at(in, p, (x * p->width->in_step) + at);
    return load_columns(in, second, kind);
}

ALWAYS_INLINE void store_windows(char *const out[2], ptrdiff_t to, ptrdiff_t second,
                                 const struct finisher *const f[2], struct columns windows,
                                 int kind) {
    UNROLL
    for (int row = 0; row < 2; row++) {
        UNROLL
        for (ptrdiff_t v = 0; v < lanes_at_once(kind); v++)
            v_store(out[row] + to + (v * second),
                    finish_partial(f[row], f[row], windows.at[row][v], kind));
    }
}

/* Slides along the row with the vectors at `at` and `at + second` of each pixel. */
ALWAYS_INLINE void slide_strip(const struct pair *p, ptrdiff_t at, ptrdiff_t second, int kind) {
    const struct axis *width = p->width;
    const ptrdiff_t out_step = width->out_step;
    const ptrdiff_t start = window_start(width, p->ends[0]);
    char *const out[2] = {p->out[0] + at, p->out[1] + at};
    struct columns one = columns_at(p, start + 1, at, second, kind);
    struct columns two = merge_columns(columns_at(p, start, at, second, kind), one, kind);
    const char *in[4];
    point_at(in, p, ((start + 1) * width->in_step) + at);
    const ptrdiff_t steps[4] = {width->in_step & p->inside[0], width->in_step & p->inside[1],
                                width->in_step & p->inside[2], width->in_step & p->inside[3]};
    ptrdiff_t to = p->ends[0] * out_step;
    for (int stretch = LEFT; stretch < RIGHT; stretch++) {
        const struct finisher *const f[2] = {p->finishers[0][stretch], p->finishers[1][stretch]};
        for (const ptrdiff_t end = p->ends[stretch + 1] * out_step; to < end; to += out_step) {
            UNROLL
            for (int row = 0; row < 4; row++)
                in[row] += steps[row];
            const struct columns next = load_columns(in, second, kind);
            store_windows(out, to, second, f, merge_columns(two, next, kind), kind);
            two = merge_columns(one, next, kind);
            one = next;
        }
    }
    if (p->ends[RIGHT] < p->ends[STRETCHES]) {
        const struct finisher *const f[2] = {p->finishers[0][RIGHT], p->finishers[1][RIGHT]};
        store_windows(out, to, second, f, two, kind);
    }
}

ALWAYS_INLINE void slide(const struct pair *p, int kind) {
    const ptrdiff_t last = p->bytes - VECTOR_BYTES;
    for (ptrdiff_t at = 0; at < p->bytes; at += (ptrdiff_t)lanes_at_once(kind) * VECTOR_BYTES) {
        const ptrdiff_t first = lesser(at, last);
        slide_strip(p, first, lesser(VECTOR_BYTES, last - first), kind);
    }
}
SPECIALISE(slide, COMMON_KINDS)

struct slider {
    const struct job *job;
    int kind;
    struct pair pair;
    vec padding[2];
    struct finisher_cache caches[2][STRETCHES];
};

/* Sets up output row `y` as the upper (0) or lower (1) of the pair. */
static void aim_row(struct slider *s, struct place slice, ptrdiff_t y, int side) {
    const struct problem *p = s->job->problem;
    struct pair *pair = &s->pair;
    pair->out[side] = s->job->out + (slice.out + (y * p->axis[HEIGHT].out_step));
    for (int stretch = LEFT; stretch < STRETCHES; stretch++) {
        if (pair->ends[stretch] == pair->ends[stretch + 1])
            continue;
        const struct tally tally = tally_of(p, span_at(p, DEPTH, 0), span_at(p, HEIGHT, y),
                                            span_at(p, WIDTH, pair->ends[stretch]));
        pair->finishers[side][stretch] = finisher_for(&s->caches[side][stretch], p, tally, s->kind);
    }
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
        slide_for(s->kind)(&s->pair);
    }
}

static void pool(const struct job *job, int kind) {
    const struct problem *p = job->problem;
    const struct range columns = job->region.axis[WIDTH];
    const struct range interior = p->axis[WIDTH].interior;
    struct slider s;
    s.job = job;
    s.kind = kind_for_all(p, kind);
    s.padding[0] = s.padding[1] = neutral(kind);
    s.pair = (struct pair){.width = &p->axis[WIDTH],
                           .bytes = length(job->region.bytes),
                           .ends = {columns.begin, greater(columns.begin, interior.begin),
                                    lesser(columns.end, interior.end), columns.end}};
    for (int i = 0; i < 2 * STRETCHES; i++)
        s.caches[i % 2][i / 2].tally = (struct tally){0};
    for (struct slice slice = first_slice(job); slice.left; next_slice(job, &slice))
        pool_slice(&s, slice.place);
}

static bool slides(const struct axis *a) {
    return a->window == 3 && a->stride == 1 && a->dilation == 1 && a->pad_before <= 1 &&
           length(a->interior) > 0 && a->out <= a->interior.end + 1;
}

static struct fit fit(const struct problem *p) {
    const bool able = p->pixel_bytes >= VECTOR_BYTES && is_flat(p) && slides(&p->axis[HEIGHT]) &&
                      slides(&p->axis[WIDTH]) && nnpool_has_vector_form(p) &&
                      slide_for(kind_for_all(p, general_kind(p)));
    return fit_if(able, p->axis[WIDTH].out >= 4 && p->axis[HEIGHT].out >= 2, 0);
}

VECTOR_KERNEL(slide, .whole_rows = true);

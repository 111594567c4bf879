/* 3x3 at stride 1 on small planes, with an output the size of the input. Rows and planes are joined
 * into one run, so every vector is full. Tables that repeat with the plane say which of a lane's
 * neighbours are really padding, and what it divides by. */
#include "cpu/frame/frame.h"
#include "cpu/slices.h"

enum { MOST_ROW = 4 * VECTOR_BYTES, MOST_PLANE = 4096 };

/* HAS_ABOVE is as wide as the elements, and the others as their partials. Read one row or one lane
 * further on, the masks say the same of the neighbour below and to the right. */
enum table { HAS_ABOVE, HAS_LEFT, MULTIPLIER, BIAS, TIES, NEGATIVE, TABLES };

struct table_layout {
    int32_t period; /* The bytes after which the tables repeat: whole planes, a vector or more. */
    int32_t rows, bytes; /* Of each table. */
    int32_t tables;      /* How many of them are needed. */
};
LAYOUT_FITS(struct table_layout);

struct run_of_planes {
    struct finisher finisher;
    const char *tables[TABLES];
    ptrdiff_t row, period;
    bool by_table; /* False if all lanes divide alike, and meet no ties. */
    /* Whole vectors. A row and a vector on either side of them can be read. */
    const char *in;
    char *out;
    ptrdiff_t bytes;
    ptrdiff_t phase; /* Where `in` lies in the period. */
};

ALWAYS_INLINE vec keep(const char *mask, vec v, vec own, int kind) {
    return is_sum(kind) ? v_and(v_load(mask), v) : v_select(v_load(mask), v, own);
}

/* In memory order. */
ALWAYS_INLINE struct state columns_at(const char *in, const char *has_above, ptrdiff_t row,
                                      int kind) {
    const vec own = v_load(in);
    const vec above = keep(has_above, v_load(in - row), own, kind);
    const vec below = keep(has_above + row, v_load(in + row), own, kind);
    const struct state sum = merge(partial_of_two(above, below, kind), partial_of(own, kind), kind);
    if (!is_byte_sum(kind))
        return sum;
    return (struct state){{v_join_segments(sum.part[0], sum.part[1], 0),
                           v_join_segments(sum.part[0], sum.part[1], 1)}};
}

ALWAYS_INLINE vec merge_along(vec before, vec own, vec after, const char *has_left, int kind) {
    const int lane = partial_lane(kind);
    const vec left = keep(has_left, v_shift_in(before, own, lane), own, kind);
    const vec right = keep(has_left + lane, v_shift_out(own, after, lane), own, kind);
    return merge_lanes(merge_lanes(left, right, lane, kind), own, lane, kind);
}

ALWAYS_INLINE vec divide(const struct run_of_planes *r, vec sums, ptrdiff_t entry, bool by_table,
                         int kind) {
    struct divider d = r->finisher.divider;
    if (by_table)
        d.multiplier = v_load(r->tables[MULTIPLIER] + entry);
    if (!is_byte_sum(kind))
        return divide_floats(&d, sums, kind);
    if (by_table) {
        d.bias = v_load(r->tables[BIAS] + entry);
        d.ties = v_load(r->tables[TIES] + entry);
        d.negative = v_load(r->tables[NEGATIVE] + entry);
    }
    return divide_short(&r->finisher, &d, sums);
}

ALWAYS_INLINE void pool_vectors(const struct run_of_planes *run, bool by_table, int kind) {
    struct run_of_planes r = *run;
    r.finisher.has_ties = by_table;
    const int parts = partial_parts(kind);
    const char *has_above = r.tables[HAS_ABOVE];
    ptrdiff_t phase = r.phase;
    const ptrdiff_t earlier = phase - VECTOR_BYTES + (phase < VECTOR_BYTES ? r.period : 0);
    vec before = columns_at(r.in - VECTOR_BYTES, has_above + earlier, r.row, kind).part[parts - 1];
    struct state own = columns_at(r.in, has_above + phase, r.row, kind);
    for (ptrdiff_t at = 0; at < r.bytes; at += VECTOR_BYTES) {
        const struct state next =
            columns_at(r.in + at + VECTOR_BYTES, has_above + phase + VECTOR_BYTES, r.row, kind);
        vec outputs[2];
        UNROLL
        for (int i = 0; i < parts; i++) {
            const ptrdiff_t entry = (phase * parts) + ((ptrdiff_t)i * VECTOR_BYTES);
            const vec after = i + 1 < parts ? own.part[1] : next.part[0];
            outputs[i] = merge_along(before, own.part[i], after, r.tables[HAS_LEFT] + entry, kind);
            if (is_sum(kind))
                outputs[i] = divide(&r, outputs[i], entry, by_table, kind);
            before = own.part[i];
        }
        if (is_byte_sum(kind))
            outputs[0] = v_sort_segments(v_narrow(outputs[0], outputs[1], 1, dtype_of(kind)));
        v_store(r.out + at, clamp_as(&r.finisher, outputs[0], kind));
        own = next;
        phase += VECTOR_BYTES;
        phase -= phase >= r.period ? r.period : 0;
    }
}

ALWAYS_INLINE void pool_joined(const struct run_of_planes *run, int kind) {
    if (is_sum(kind) && run->by_table)
        pool_vectors(run, true, kind);
    else
        pool_vectors(run, false, kind);
}
SPECIALISE(pool_joined, THREES)

/* Pools a few bytes at an end of the run from a copy, which has room around it. */
static void pool_copy(struct run_of_planes *r, const struct job *job, struct place at,
                      ptrdiff_t bytes) {
    enum { MARGIN = MOST_ROW + VECTOR_BYTES, MOST = MARGIN + VECTOR_BYTES };
    char in[MARGIN + MOST + MARGIN] = {0};
    char out[MOST];
    const ptrdiff_t first = greater(-at.in, -r->row - VECTOR_BYTES);
    const ptrdiff_t end = lesser(job->problem->in_bytes - at.in, bytes + r->row + VECTOR_BYTES);
    copy_bytes(in + MARGIN + first, job->in + at.in + first, (size_t)(end - first));
    r->in = in + MARGIN;
    r->out = out;
    r->bytes = bytes;
    job->schedule->loop(r);
    copy_bytes(job->out + at.out, out, (size_t)bytes);
}

/* `run` is counted from the start of `plane`. */
static void pool_run(struct run_of_planes *r, const struct job *job, struct place plane,
                     struct range run) {
    const ptrdiff_t margin = r->row + VECTOR_BYTES;
    for (ptrdiff_t done = run.begin, bytes = 0; done < run.end; done += bytes) {
        const struct place at = {plane.in + done, plane.out + done};
        const ptrdiff_t safe = lesser(run.end - done, job->problem->in_bytes - margin - at.in);
        r->phase = done % r->period;
        if (at.in < margin || safe < VECTOR_BYTES) {
            bytes = lesser(run.end - done, round_up(margin, VECTOR_BYTES));
            pool_copy(r, job, at, bytes);
            continue;
        }
        r->in = job->in + at.in;
        r->out = job->out + at.out;
        r->bytes = bytes = safe / VECTOR_BYTES * VECTOR_BYTES;
        job->schedule->loop(r);
    }
}

static ptrdiff_t row_bytes(const struct problem *p) { return p->axis[WIDTH].in * p->pixel_bytes; }
static ptrdiff_t plane_bytes(const struct problem *p) { return p->axis[HEIGHT].in * row_bytes(p); }

/* Splats for the first, the middle and the last rows of a plane, and columns likewise. */
struct pattern {
    vec at[3][3];
};

static void paint(char *table, ptrdiff_t rows, const struct problem *p,
                  const struct pattern *pattern, int lane) {
    const ptrdiff_t height = p->axis[HEIGHT].in;
    const ptrdiff_t row = p->axis[WIDTH].in * lane;
    for (ptrdiff_t left = rows, y = 0; left; left--, table += row) {
        const vec *columns = pattern->at[(y > 0) + (y == height - 1)];
        v_store(table, columns[0]);
        for (ptrdiff_t at = lane; at < row - lane; at += VECTOR_BYTES)
            v_store(table + at, columns[1]);
        v_store(table + row - lane, columns[2]);
        y = y + 1 < height ? y + 1 : 0;
    }
}

/* The first, a middle or the last output of an axis. */
static struct span span_of_third(const struct problem *p, int axis, int third) {
    return span_at(p, axis, third < 2 ? third : p->axis[axis].in - 1);
}

static void draw_patterns(struct pattern patterns[TABLES], const struct job *job, bool by_table) {
    const struct problem *p = job->problem;
    for (int i = 0; i < 9; i++) {
        const int y = i / 3;
        const int x = i % 3;
        patterns[HAS_ABOVE].at[y][x] = v_splat(y ? -1 : 0, 4);
        patterns[HAS_LEFT].at[y][x] = v_splat(x ? -1 : 0, 4);
        if (!by_table)
            continue;
        const struct tally tally = tally_of(p, span_at(p, DEPTH, 0), span_of_third(p, HEIGHT, y),
                                            span_of_third(p, WIDTH, x));
        struct finish_constants spare;
        const struct divider divider = divider_of(constants_for(job, tally, &spare));
        patterns[MULTIPLIER].at[y][x] = divider.multiplier;
        patterns[BIAS].at[y][x] = divider.bias;
        patterns[TIES].at[y][x] = divider.ties;
        patterns[NEGATIVE].at[y][x] = divider.negative;
    }
}

static NEVER_INLINE void paint_tables(struct run_of_planes *r, const struct job *job) {
    const struct table_layout *layout = layout_in(job->schedule);
    const int kind = job->schedule->kind;
    struct pattern patterns[TABLES];
    draw_patterns(patterns, job, r->by_table);
    for (int i = 0; i < layout->tables; i++) {
        char *table = job->workspace + ((ptrdiff_t)i * layout->bytes);
        const int lane = i == HAS_ABOVE ? size_of(kind) : partial_lane(kind);
        paint(table, layout->rows, job->problem, &patterns[i], lane);
        r->tables[i] = table;
    }
}

static void pool(const struct job *job) {
    const struct problem *p = job->problem;
    const struct table_layout *layout = layout_in(job->schedule);
    struct run_of_planes r;
    r.finisher = finisher_of(&job->schedule->constants, p);
    r.row = row_bytes(p);
    r.period = layout->period;
    r.by_table = layout->tables > MULTIPLIER;
    paint_tables(&r, job);

    const struct range rows = job->region.axis[HEIGHT];
    struct range run = {rows.begin * r.row, rows.end * r.row};
    struct job runs = *job;
    if (planes_touch(p) && length(run) == plane_bytes(p)) {
        run.end *= length(job->region.planes);
        runs.region.planes.end = runs.region.planes.begin + 1;
    }
    for (struct slice slice = first_slice(&runs); slice.left; next_slice(&runs, &slice))
        pool_run(&r, job, slice.place, run);
}

static bool keeps_size(const struct axis *a) {
    return a->window == 3 && has_unit_steps(a) && a->in >= 2 && a->out == a->in &&
           a->pad_before == 1 && a->pad_after >= 1;
}

/* Sums need no tables of their own if every lane divides alike, and meets no tie. */
static int32_t tables_needed(const struct schedule *schedule, const struct problem *p) {
    const bool alike = p->divisor_rule != NNPOOL_DIVIDE_INSIDE && !p->finish.in.zero_point &&
                       schedule->full_taps && !schedule->constants.has_ties;
    if (!is_sum(schedule->kind) || alike)
        return HAS_LEFT + 1;
    return is_byte_sum(schedule->kind) ? TABLES : MULTIPLIER + 1;
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    const struct axis *height = &p->axis[HEIGHT];
    if (p->channels != 1 || !keeps_size(height) || !keeps_size(&p->axis[WIDTH]) || !is_flat(p))
        return UNABLE;
    const bool is_dense =
        has_dense_rows(p) && height->in_step == row_bytes(p) && height->out_step == row_bytes(p);
    if (!is_dense || row_bytes(p) > MOST_ROW || plane_bytes(p) > MOST_PLANE ||
        !nnpool_has_vector_form(p) ||
        !nnpool_schedule_loop(schedule, p, request, pool_joined_for, nnpool_kind_for_all(p)))
        return UNABLE;
    /* A table covers the period, and what the last vector and the one after it read beyond that. */
    const ptrdiff_t period = round_up(VECTOR_BYTES, plane_bytes(p));
    const ptrdiff_t rows = divide_up(period + (2 * VECTOR_BYTES), row_bytes(p)) + 1;
    const ptrdiff_t painted = rows * row_bytes(p) * partial_parts(schedule->kind);
    struct table_layout *layout = layout_to_fill(schedule);
    *layout = (struct table_layout){(int32_t)period, (int32_t)rows,
                                    (int32_t)round_up(painted, VECTOR_BYTES) + VECTOR_BYTES,
                                    tables_needed(schedule, p)};
    return (ptrdiff_t)layout->tables * layout->bytes;
}

VECTOR_KERNEL(small_planes_3x3, .family = FAMILY_SMALL_PLANES_3X3, .whole_rows = true);

/* Many planes with short rows. A tile of them is turned channels-last in the workspace, pooled by a
 * channels-last kernel, and turned back, so that vectors are full whatever the geometry. */
#include "cpu/frame/frame.h"
#include "cpu/window/transpose.h"

/* The input that a tile aims for, in bytes. */
enum { TILE_BYTES = 32 * 1024, MOST_VECTORS = 8 };

extern const struct kernel SIMD_NAME(nnpool_slide), SIMD_NAME(nnpool_separable),
    SIMD_NAME(nnpool_deep), SIMD_NAME(nnpool_direct), SIMD_NAME(nnpool_in_order);

struct tiling {
    struct problem problem; /* The whole problem, with the tile's steps. */
    ptrdiff_t outputs[AXES];
    const struct kernel *kernel;
    ptrdiff_t workspace;
};

/* A tile that has all of an axis's outputs also takes a little unread input, since whole rows join
 * into one run. */
static bool takes_whole_axis(const struct axis *a, ptrdiff_t outputs) {
    return outputs == a->out && a->in - inputs_under(a, (struct range){0, outputs}).end < 4;
}

static ptrdiff_t tile_inputs(const struct axis *a, ptrdiff_t outputs) {
    if (takes_whole_axis(a, outputs))
        return a->in;
    return lesser(a->in, ((outputs - 1) * a->stride) + window_extent(a));
}

/* Cuts the outer axes first, and none so short that much of its input is shared with the next. */
static void size_tile(struct tiling *t) {
    for (int i = 0; i < AXES; i++)
        t->outputs[i] = t->problem.axis[i].out;
    for (int i = 0; i < AXES; i++) {
        const struct axis *a = &t->problem.axis[i];
        int64_t others = t->problem.pixel_bytes;
        for (int j = 0; j < AXES; j++)
            others *= j == i ? 1 : tile_inputs(&t->problem.axis[j], t->outputs[j]);
        if (others * tile_inputs(a, a->out) <= (a->uneven ? 2 * TILE_BYTES : TILE_BYTES))
            return;
        const ptrdiff_t fitting =
            (((ptrdiff_t)(TILE_BYTES / others) - window_extent(a)) / a->stride) + 1;
        const ptrdiff_t shared = divide_up(window_extent(a), a->stride) - 1;
        const ptrdiff_t longest = greater(fitting, (4 * lesser(shared, (a->out / 4) + 1)) + 1);
        const ptrdiff_t pieces = divide_up(a->out, longest);
        /* Only a few pieces are evened out, so that the workspace stops growing with the axis. */
        t->outputs[i] = pieces <= 4 ? divide_up(a->out, pieces) : longest;
        /* Whole rows move as one run, which is worth a tile that only the next cache holds. */
        if (i == HEIGHT && others * tile_inputs(a, t->outputs[i]) <= 8 * TILE_BYTES)
            return;
    }
}

static bool lay_out_tile(struct tiling *t) {
    int64_t in = t->problem.pixel_bytes;
    int64_t out = in;
    for (int i = WIDTH; i >= DEPTH; i--) {
        struct axis *a = &t->problem.axis[i];
        a->in_step = (ptrdiff_t)in;
        a->out_step = (ptrdiff_t)out;
        in *= tile_inputs(a, t->outputs[i]);
        out *= t->outputs[i];
        if (in + out > MOST_WORKSPACE / 8)
            return false;
    }
    t->problem.in_bytes = (ptrdiff_t)in;
    t->problem.out_bytes = (ptrdiff_t)out;
    if (t->problem.indices_bytes)
        t->problem.indices_bytes =
            (ptrdiff_t)out / dtype_bytes(t->problem.dtype) * (ptrdiff_t)sizeof(int64_t);
    return true;
}

static bool choose_kernel(struct tiling *t) {
    static const struct kernel *const kernels[] = {
        &SIMD_NAME(nnpool_slide), &SIMD_NAME(nnpool_separable), &SIMD_NAME(nnpool_deep),
        &SIMD_NAME(nnpool_direct), &SIMD_NAME(nnpool_in_order)};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        const struct fit fit = kernels[i]->fit(&t->problem);
        t->kernel = kernels[i];
        t->workspace = fit.workspace;
        if (fit.fitness == SUITED &&
            (!t->kernel->whole_rows || t->outputs[WIDTH] == t->problem.axis[WIDTH].out))
            return true;
    }
    return false;
}

/* Wider pixels spread the cost of each window and each border. Sliding kernels take two vectors at
 * a time; beyond that, widen only while whole planes stay in the cache. */
static ptrdiff_t tile_vectors(const struct problem *p) {
    const struct axis *a = p->axis;
    const int64_t pixels = (int64_t)a[DEPTH].in * a[HEIGHT].in * a[WIDTH].in;
    const int64_t budget = a[HEIGHT].uneven || a[WIDTH].uneven ? 2 * TILE_BYTES : TILE_BYTES / 2;
    ptrdiff_t least = a[HEIGHT].stride == 1 || a[WIDTH].stride == 1 ? 2 : 1;
    if (least == 2 && most_taps(p) > 25 && 4 * VECTOR_BYTES * pixels <= 2 * TILE_BYTES)
        least = 4;
    ptrdiff_t vectors = 1;
    while (vectors < MOST_VECTORS &&
           2 * vectors * VECTOR_BYTES <= p->planes.count * p->pixel_bytes &&
           (vectors < least || 2 * vectors * VECTOR_BYTES * pixels <= budget))
        vectors *= 2;
    return vectors;
}

static bool plan_tiling(struct tiling *t, const struct problem *p) {
    t->problem = *p;
    t->problem.is_tile = t->problem.indexes_planes = true;
    t->problem.batch = t->problem.planes = (struct loop){1, 0, 0};
    t->problem.pixel_bytes = tile_vectors(p) * VECTOR_BYTES;
    t->problem.channels = t->problem.pixel_bytes / p->pixel_bytes;
    size_tile(t);
    return lay_out_tile(t) && choose_kernel(t);
}

/* One side of a tile: its box in the tensor, and the steps there and in the tile. */
struct side {
    char *tensor, *tile;
    ptrdiff_t offsets[MOST_VECTORS * VECTOR_BYTES];
    struct loop axis[AXES];
};

static void move_side(struct side *s, const struct problem *tile, bool to_tile) {
    const int size = dtype_bytes(tile->dtype);
    struct loop *a = s->axis;
    struct transfer t = {.pixel_bytes = tile->pixel_bytes, .elements = a[WIDTH].count};
    ptrdiff_t counts[2] = {a[DEPTH].count, a[HEIGHT].count};
    for (int i = HEIGHT; i >= DEPTH; i--) {
        if (counts[i] > 1 &&
            (a[i].in_step != t.elements * size || a[i].out_step != t.elements * t.pixel_bytes))
            break;
        t.elements *= counts[i];
        counts[i] = 1;
    }
    for (ptrdiff_t v = 0; v < tile->pixel_bytes; v += VECTOR_BYTES)
        for (ptrdiff_t z = 0; z < counts[DEPTH]; z++)
            for (ptrdiff_t y = 0; y < counts[HEIGHT]; y++) {
                t.planes = s->tensor + (z * a[DEPTH].in_step) + (y * a[HEIGHT].in_step);
                t.offsets = s->offsets + (v / size);
                t.tile = s->tile + v + (z * a[DEPTH].out_step) + (y * a[HEIGHT].out_step);
                transfer(&t, to_tile, size);
            }
}

struct tiler {
    const struct job *job;
    int kind;
    struct tiling tiling;
    struct job tile_job;
    struct side in, out;
    struct range planes; /* Those in the tile, counted through the batch. */
};

static void move_indices(const struct tiler *t) {
    const struct axis *a = t->job->problem->axis;
    const struct problem *tile = &t->tiling.problem;
    const struct range *box = t->tile_job.region.axis;
    const ptrdiff_t size = dtype_bytes(tile->dtype);
    const int64_t inputs =
        t->job->problem->indexes_planes ? 0 : (int64_t)a[DEPTH].in * a[HEIGHT].in * a[WIDTH].in;
    for (ptrdiff_t plane = t->planes.begin; plane < t->planes.end; plane++)
        for (ptrdiff_t z = box[DEPTH].begin; z < box[DEPTH].end; z++)
            for (ptrdiff_t y = box[HEIGHT].begin; y < box[HEIGHT].end; y++) {
                const ptrdiff_t row = (z * tile->axis[DEPTH].out_step) +
                                      (y * tile->axis[HEIGHT].out_step) - t->tile_job.out_origin;
                const ptrdiff_t from = (row / size) + plane - t->planes.begin;
                int64_t *to = t->job->indices +
                              (((((plane * a[DEPTH].out) + z) * a[HEIGHT].out) + y) * a[WIDTH].out);
                for (ptrdiff_t x = box[WIDTH].begin; x < box[WIDTH].end; x++)
                    to[x] = t->tile_job.indices[from + (x * tile->channels)] + (plane * inputs);
            }
}

static void pool_tile(struct tiler *t, struct place planes) {
    const struct problem *p = t->job->problem;
    const struct problem *tile = &t->tiling.problem;
    struct job *job = &t->tile_job;
    job->in_origin = job->out_origin = 0;
    for (int i = 0; i < AXES; i++) {
        const struct range outputs = job->region.axis[i];
        const struct range inputs = takes_whole_axis(&p->axis[i], length(outputs))
                                        ? (struct range){0, p->axis[i].in}
                                        : inputs_under(&p->axis[i], outputs);
        planes.in += inputs.begin * p->axis[i].in_step;
        planes.out += outputs.begin * p->axis[i].out_step;
        job->in_origin += inputs.begin * tile->axis[i].in_step;
        job->out_origin += outputs.begin * tile->axis[i].out_step;
        t->in.axis[i] = (struct loop){length(inputs), p->axis[i].in_step, tile->axis[i].in_step};
        t->out.axis[i] =
            (struct loop){length(outputs), p->axis[i].out_step, tile->axis[i].out_step};
    }
    t->in.tensor = (char *)t->job->in + planes.in; /* Only read. */
    t->out.tensor = t->job->out + planes.out;
    move_side(&t->in, tile, true);
    t->tiling.kernel->pool(job, t->kind);
    move_side(&t->out, tile, false);
    if (p->indices_bytes)
        move_indices(t);
}

static void pool_planes(struct tiler *t, struct place planes) {
    const struct range *whole = t->job->region.axis;
    struct range *part = t->tile_job.region.axis;
    for (int i = 0; i < AXES; i++)
        part[i].begin = whole[i].begin;
    for (int moved = 0; moved >= 0;) {
        for (int i = 0; i < AXES; i++)
            part[i].end = lesser(part[i].begin + t->tiling.outputs[i], whole[i].end);
        pool_tile(t, planes);
        for (moved = WIDTH; moved >= 0 && part[moved].end == whole[moved].end; moved--)
            part[moved].begin = whole[moved].begin;
        if (moved >= 0)
            part[moved].begin = part[moved].end;
    }
}

static void pool(const struct job *job, int kind) {
    const struct problem *p = job->problem;
    struct tiler t;
    t.job = job;
    t.kind = kind;
    plan_tiling(&t.tiling, p);
    const struct problem *tile = &t.tiling.problem;
    t.in.tile = job->workspace + t.tiling.workspace;
    t.out.tile = t.in.tile + tile->in_bytes;
    t.tile_job = (struct job){
        .problem = tile,
        .in = t.in.tile,
        .out = t.out.tile,
        .indices = (int64_t *)(t.out.tile + tile->out_bytes),
        .workspace = job->workspace,
        .region = {.batch = {0, 1}, .planes = {0, 1}, .bytes = {0, tile->pixel_bytes}}};
    const struct range planes = job->region.planes;
    for (ptrdiff_t image = job->region.batch.begin; image < job->region.batch.end; image++)
        for (ptrdiff_t first = planes.begin; first < planes.end; first += tile->channels) {
            /* Lanes with no plane of their own repeat the last. */
            for (ptrdiff_t i = 0; i < tile->channels; i++) {
                t.in.offsets[i] = lesser(i, planes.end - first - 1) * p->planes.in_step;
                t.out.offsets[i] = lesser(i, planes.end - first - 1) * p->planes.out_step;
            }
            t.planes.begin = (image * p->planes.count) + first;
            t.planes.end = t.planes.begin + lesser(tile->channels, planes.end - first);
            pool_planes(&t, plane_at(job, image, first));
        }
}

/* Whether the kernels that run along rows would leave much of their vectors empty. */
static bool has_short_rows(const struct problem *p) {
    const struct axis *width = &p->axis[WIDTH];
    if (p->indices_bytes)
        return width->stride > 2 || length(width->interior) < LANES;
    if (window_step(width) >= VECTOR_BYTES)
        return true;
    const bool runs_flat = most_taps(p) <= 9 && width->stride == 1 && !has_borders(width);
    return width->out * p->pixel_bytes < (ptrdiff_t)(runs_flat ? 3 : 8) * VECTOR_BYTES;
}

static struct fit fit(const struct problem *p) {
    /* A lone window is a tile as large as the image, and mostly has better kernels. */
    const bool in_order = depends_on_order(p);
    if (has_one_window(p) && !(in_order && most_taps(p) <= TILE_BYTES / VECTOR_BYTES))
        return (struct fit){UNABLE, 0};
    struct tiling t;
    if (p->channels != 1 || dtype_bytes(p->dtype) > 4 || !has_dense_rows(p) || !plan_tiling(&t, p))
        return (struct fit){UNABLE, 0};
    const bool many_planes = p->planes.count * p->pixel_bytes >= VECTOR_BYTES / 2;
    return fit_if(true, many_planes && has_short_rows(p),
                  t.workspace + t.problem.in_bytes + t.problem.out_bytes + t.problem.indices_bytes);
}

VECTOR_KERNEL(transposed, .whole_rows = true, .plane_grain = 2 * VECTOR_BYTES);

/* Many planes with short rows. A tile of them is turned channels-last in the workspace, pooled by a
 * child, and turned back, so that vectors are full whatever the geometry. */
#include "cpu/window/tiling.h"
#include "cpu/window/transpose.h"

/* One side of a tile: its box in the tensor, and the steps there and in the tile. */
struct side {
    char *tensor, *tile;
    struct loop axis[AXES];
    ptrdiff_t plane_step;
    /* Of a vector's planes, from its first. In the last, lanes with no plane repeat another. */
    ptrdiff_t offsets[VECTOR_BYTES], last_offsets[VECTOR_BYTES];
};

struct tiler {
    const struct job *job;
    const struct tile_layout *layout;
    struct problem tile;
    struct job tile_job;
    struct side in, out;
    struct range planes; /* Those in the tile, counted through the batch. */
};

static void list_planes(ptrdiff_t *offsets, ptrdiff_t lanes, ptrdiff_t planes, ptrdiff_t step) {
    for (ptrdiff_t i = 0; i < lanes; i++)
        offsets[i] = lesser(i, planes - 1) * step;
}

static void start_side(struct side *s, char *tile, ptrdiff_t plane_step, const struct job *job) {
    const ptrdiff_t lanes = VECTOR_BYTES / job->problem->pixel_bytes;
    const ptrdiff_t planes = length(job->region.planes);
    s->tile = tile;
    s->plane_step = plane_step;
    list_planes(s->offsets, lanes, planes, plane_step);
    if (planes % lanes)
        list_planes(s->last_offsets, lanes, planes % lanes, plane_step);
}

static void move_side(const struct side *s, const struct tiler *tiler, bool to_tile) {
    const int size = dtype_bytes(tiler->tile.dtype);
    const struct loop *a = s->axis;
    struct transfer t = {.pixel_bytes = tiler->tile.pixel_bytes, .elements = a[WIDTH].count};
    /* Rows and slices that are contiguous in both the tensor and the tile are moved as one run. */
    ptrdiff_t counts[2] = {a[DEPTH].count, a[HEIGHT].count};
    for (int i = HEIGHT; i >= DEPTH; i--) {
        if (counts[i] > 1 &&
            (a[i].in_step != t.elements * size || a[i].out_step != t.elements * t.pixel_bytes))
            break;
        t.elements *= counts[i];
        counts[i] = 1;
    }
    const ptrdiff_t lanes = VECTOR_BYTES / size;
    const ptrdiff_t planes = length(tiler->planes);
    for (ptrdiff_t first = 0; first < planes; first += lanes) {
        t.offsets = first + lanes <= planes ? s->offsets : s->last_offsets;
        for (ptrdiff_t z = 0; z < counts[DEPTH]; z++)
            for (ptrdiff_t y = 0; y < counts[HEIGHT]; y++) {
                t.planes = s->tensor + (first * s->plane_step) + (z * a[DEPTH].in_step) +
                           (y * a[HEIGHT].in_step);
                t.tile =
                    s->tile + (first * size) + (z * a[DEPTH].out_step) + (y * a[HEIGHT].out_step);
                transfer(&t, to_tile, size);
            }
    }
}

static void move_indices(const struct tiler *t) {
    const struct axis *a = t->job->problem->axis;
    const struct problem *tile = &t->tile;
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
                const ptrdiff_t slice = (plane * a[DEPTH].out) + z;
                int64_t *to = t->job->indices + (((slice * a[HEIGHT].out) + y) * a[WIDTH].out);
                for (ptrdiff_t x = box[WIDTH].begin; x < box[WIDTH].end; x++)
                    to[x] = t->tile_job.indices[from + (x * tile->channels)] + (plane * inputs);
            }
}

static void pool_tile(struct tiler *t, struct place planes) {
    const struct problem *p = t->job->problem;
    const struct problem *tile = &t->tile;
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
    move_side(&t->in, t, true);
    run_job(job);
    move_side(&t->out, t, false);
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
            part[i].end = lesser(part[i].begin + t->layout->outputs[i], whole[i].end);
        pool_tile(t, planes);
        for (moved = WIDTH; moved >= 0 && part[moved].end == whole[moved].end; moved--)
            part[moved].begin = whole[moved].begin;
        if (moved >= 0)
            part[moved].begin = part[moved].end;
    }
}

static void pool(const struct job *job) {
    const struct problem *p = job->problem;
    const struct tile_layout *layout = layout_in(job->schedule);
    struct tiler t;
    t.job = job;
    t.layout = layout;
    tile_problem(&t.tile, layout, p);
    start_side(&t.in, job->workspace, p->planes.in_step, job);
    start_side(&t.out, t.in.tile + layout->in_bytes, p->planes.out_step, job);
    t.tile_job = (struct job){.problem = &t.tile,
                              .schedule = job->schedule + 1,
                              .in = t.in.tile,
                              .out = t.out.tile,
                              .indices = (int64_t *)(t.out.tile + layout->out_bytes),
                              .workspace = job->workspace + tile_workspace(layout),
                              .region = {.batch = {0, 1}, .planes = {0, 1}}};
    const struct range planes = job->region.planes;
    for (ptrdiff_t image = job->region.batch.begin; image < job->region.batch.end; image++)
        for (ptrdiff_t first = planes.begin; first < planes.end; first += t.tile.channels) {
            const ptrdiff_t count = lesser(t.tile.channels, planes.end - first);
            t.planes.begin = (image * p->planes.count) + first;
            t.planes.end = t.planes.begin + count;
            t.tile_job.region.bytes.end = round_up(count * p->pixel_bytes, VECTOR_BYTES);
            pool_planes(&t, plane_at(job, image, first));
        }
}

static bool child_problem(struct problem *child, int index, const struct schedule *schedule,
                          const struct problem *p) {
    (void)index;
    const struct tile_layout *layout = layout_in(schedule);
    tile_problem(child, layout, p);
    return layout->outputs[WIDTH] < p->axis[WIDTH].out;
}

static ptrdiff_t plan(struct schedule *schedule, const struct problem *p,
                      const struct request *request) {
    if (p->channels != 1 || p->pixel_bytes > 4 || !has_dense_rows(p))
        return UNABLE;
    /* A lone window is a tile as large as the image. */
    if (has_one_window(p) && most_taps(p) > TILE_BYTES / VECTOR_BYTES)
        return UNABLE;
    /* Under a limit, tiles have fewer planes. Tile and child together stay within 4 MiB. */
    enum { MOST_TILE_WORKSPACE = 1 << 20 };
    const ptrdiff_t limit = lesser(request->workspace_limit, MOST_TILE_WORKSPACE);
    struct tile_layout *layout = layout_to_fill(schedule);
    for (ptrdiff_t bytes = tile_pixel_bytes(p); bytes >= VECTOR_BYTES; bytes /= 2)
        if (lay_out_tile(layout, p, bytes) && tile_workspace(layout) <= limit)
            return tile_workspace(layout);
    return UNABLE;
}

VECTOR_KERNEL(many_planes, .family = FAMILY_MANY_PLANES, .whole_rows = true,
              .plane_grain = 2 * VECTOR_BYTES, .children = 1, .child_problem = child_problem);

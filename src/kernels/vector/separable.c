/* Large windows at stride 1, across channels. A group of rows is scanned down into the workspace,
 * two vectors of each pixel at a time, and each of its rows is then scanned along. */
#include "kernels/vector/scan.h"

struct band {
    const struct job *job;
    struct place slice;
    struct group rows;
    struct row_finish *finish;
};

static ptrdiff_t backward_bytes(const struct problem *p, int kind) {
    return greater(scan_workspace(&p->axis[HEIGHT], kind), scan_workspace(&p->axis[WIDTH], kind));
}

ALWAYS_INLINE ptrdiff_t cell_bytes(int kind) {
    return (ptrdiff_t)2 * partial_parts(kind) * VECTOR_BYTES;
}

ALWAYS_INLINE void pool_band(const struct band *band, int kind) {
    const struct job *job = band->job;
    const struct problem *p = job->problem;
    const struct axis height = p->axis[HEIGHT];
    const struct axis width = p->axis[WIDTH];
    const struct group rows = band->rows;
    const struct range outputs = job->region.axis[WIDTH];
    const struct range inputs = inputs_under(&width, outputs);
    const ptrdiff_t top = inputs_under(&height, rows.outputs).begin;
    const ptrdiff_t cell = cell_bytes(kind);
    const ptrdiff_t pitch = length(inputs) * cell;
    const ptrdiff_t last = length(job->region.bytes) - VECTOR_BYTES;
    vec *backward = (vec *)job->workspace;
    char *partials = job->workspace + backward_bytes(p, kind);

    for (ptrdiff_t at = 0; at < last + VECTOR_BYTES; at += (ptrdiff_t)2 * VECTOR_BYTES) {
        const ptrdiff_t first = lesser(at, last);
        const ptrdiff_t second = lesser(VECTOR_BYTES, last - first);
        for (ptrdiff_t x = inputs.begin; x < inputs.end; x++) {
            const ptrdiff_t from =
                band->slice.in + (top * height.in_step) + (x * width.in_step) + first;
            const struct line down = {job->in + from,
                                      top,
                                      height.in_step,
                                      second,
                                      partials + ((x - inputs.begin) * cell),
                                      pitch,
                                      cell / 2};
            scan_group(down, &height, rows, backward, NULL, DOWN_TO_PARTIALS, kind);
        }
        for (ptrdiff_t y = rows.outputs.begin; y < rows.outputs.end; y++) {
            if (is_sum(kind))
                band->finish->height = span_at(p, HEIGHT, y);
            struct group group = group_at(&width, outputs.begin, outputs.end);
            for (; group.outputs.begin < outputs.end;
                 group = next_group(&width, group, outputs.end)) {
                const ptrdiff_t to = band->slice.out + (y * height.out_step) +
                                     (group.outputs.begin * width.out_step) + first;
                const struct line along = {partials + ((y - rows.outputs.begin) * pitch),
                                           inputs.begin,
                                           cell,
                                           cell / 2,
                                           job->out + to,
                                           width.out_step,
                                           second};
                scan_group(along, &width, group, backward, band->finish, ALONG_TO_OUTPUTS, kind);
            }
        }
    }
}
SPECIALISE(pool_band, GENERAL_KINDS)

static void pool(const struct job *job, int kind) {
    const struct axis *height = &job->problem->axis[HEIGHT];
    const struct range rows = job->region.axis[HEIGHT];
    struct row_finish finish;
    finish.problem = job->problem;
    finish.cache.tally = (struct tally){0};
    finisher_for(&finish.cache, job->problem, LONE_TAP, kind);
    for (struct slice slice = first_slice(job); slice.left; next_slice(job, &slice)) {
        struct band band = {job, slice.place, group_at(height, rows.begin, rows.end), &finish};
        for (; band.rows.outputs.begin < rows.end;
             band.rows = next_group(height, band.rows, rows.end))
            pool_band_for(kind)(&band);
    }
}

static struct fit fit(const struct problem *p) {
    const struct axis *height = &p->axis[HEIGHT];
    const struct axis *width = &p->axis[WIDTH];
    const int kind = general_kind(p);
    if (p->pixel_bytes < VECTOR_BYTES || !is_flat(p) || !scans(height) || !scans(width) ||
        !nnpool_has_vector_form(p) || !scan_is_accurate(p, most_inside(width)))
        return (struct fit){UNABLE, 0};
    const int64_t partials =
        (int64_t)lesser(height->window, height->out) * width->in * cell_bytes(kind);
    return fit_if(partials < MOST_WORKSPACE, overlaps_much(p),
                  backward_bytes(p, kind) + (ptrdiff_t)partials);
}

VECTOR_KERNEL(separable, .whole_rows = false);

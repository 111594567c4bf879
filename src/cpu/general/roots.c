/* From sums of powers to Lp norms, where they lie in the workspace. */
#include "base/element.h"
#include "cpu/general/tile.h"
#include "cpu/portable/portable.h"

static bool is_in_doubt(double sum) {
    return (sum > 0 && sum < LEAST_SURE_SUM) || (sum > MOST_SURE_SUM && sum < (double)INFINITE);
}

/* One output of the tile's row, from the portable kernel. */
static double norm_at(const struct tile *t, ptrdiff_t z, ptrdiff_t y, ptrdiff_t entry) {
    const struct problem *p = t->job->problem;
    const ptrdiff_t size = dtype_bytes(p->dtype);
    const ptrdiff_t pixel = entry / length(t->channels);
    const ptrdiff_t channel = entry % length(t->channels);
    const ptrdiff_t x = t->outputs[WIDTH].begin + pixel;
    const ptrdiff_t first_byte = (t->channels.begin + channel) * size;
    const char *place = output_at(t, z, y) + (pixel * p->axis[WIDTH].out_step) + (channel * size);
    double element = 0;
    struct job one = *t->job;
    one.is_whole = false;
    one.region = (struct region){{t->image, t->image + 1},
                                 {t->plane, t->plane + 1},
                                 {{z, z + 1}, {y, y + 1}, {x, x + 1}},
                                 {first_byte, first_byte + size}};
    one.out_origin += place - one.out;
    one.out = (char *)&element;
    nnpool_portable.pool(&one);
    return load_real(one.out, p->dtype);
}

void nnpool_take_roots(const struct tile *t, struct rows results, ptrdiff_t z, struct range ys) {
    enum { STRIP_LANES = STRIP_BYTES / sizeof(double) };
    const struct power *power = &t->tensor.power;
    const ptrdiff_t entries = length(t->outputs[WIDTH]) * length(t->channels);
    for (ptrdiff_t y = ys.begin; y < ys.end; y++, results.first += results.row_step)
        for (ptrdiff_t first = 0; first < entries; first += STRIP_LANES) {
            /* Results lie in the workspace, so they may be written. */
            double *sums = (double *)results.first + first;
            const ptrdiff_t count = lesser(entries - first, STRIP_LANES);
            struct state strip = load_state(sums, ABREAST);
            double *norms = (double *)strip.part;
            if (power->p != 1)
                nnpool_raise(strip.part, 1 / power->p, power->is_precise);
            for (ptrdiff_t i = 0; power->cuts && i < count; i++)
                if (is_in_doubt(sums[i]))
                    norms[i] = norm_at(t, z, y, first + i);
            if (count == STRIP_LANES)
                store_state(sums, strip, ABREAST);
            else
                copy_bytes(sums, norms, (size_t)count * sizeof *sums);
        }
}

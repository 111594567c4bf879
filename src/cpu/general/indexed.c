/* Turns lanes that hold an extreme's place into outputs: the element at that place, and its
 * index. */
#include "base/element.h"
#include "cpu/general/tile.h"

/* Copies an extreme, clamped. A code that is to be requantised is clamped after that. */
ALWAYS_INLINE void put_extreme(char *out, const char *in, const struct finish *finish, int dtype) {
    if (dtype == NNPOOL_S64) {
        *(int64_t *)out = clamp_s64(finish, load_integer(in, dtype));
        return;
    }
    if (is_integer(dtype)) {
        ptrdiff_t code = load_code(in, dtype);
        if (!finish->requantises)
            code = lesser(greater(code, finish->low_code), finish->high_code);
        store_code(out, (int32_t)code, dtype);
        return;
    }
    const double real = load_real(in, dtype);
    if (real >= finish->low && real <= finish->high)
        __builtin_memmove(out, in, (size_t)dtype_bytes(dtype));
    else if (__builtin_isnan(real))
        fill_bytes(out, UINT8_MAX, (size_t)dtype_bytes(dtype));
    else
        store_real(out, real < finish->low ? finish->low : finish->high, dtype);
}

/* The number of the pixel that lies `offset` bytes into its plane. */
static int64_t pixel_number(const struct problem *p, ptrdiff_t offset) {
    int64_t number = 0;
    for (int i = DEPTH; i <= WIDTH; i++) {
        const struct axis *a = &p->axis[i];
        const ptrdiff_t position = a->in > 1 ? offset / a->in_step : 0;
        number = (number * a->in) + position;
        offset -= position * a->in_step;
    }
    return number;
}

/* One row of results. Where `indexes_places`, an index is `first_index` plus the place. */
struct indexed_row {
    const struct tile *tile;
    const int64_t *lanes;
    char *out;
    int64_t *slot;
    int64_t first_index;
    bool indexes_places;
};

ALWAYS_INLINE void put_row(struct indexed_row row, int dtype) {
    const struct tile *t = row.tile;
    const struct problem *p = t->job->problem;
    const struct finish finish = p->finish;
    const int kind = KIND(REDUCE_INDEXED_MAX, dtype);
    const ptrdiff_t size = dtype_bytes(dtype);
    const struct range channels = t->channels;
    const char *plane = t->tensor.plane;
    for (ptrdiff_t left = length(t->outputs[WIDTH]); left; left--) {
        for (ptrdiff_t c = 0; c < length(channels); c++, row.lanes += lane_bytes(kind) / 8) {
            const ptrdiff_t place = (ptrdiff_t)place_in(row.lanes, kind);
            put_extreme(row.out + (c * size), plane + (place * size), &finish, dtype);
            if (row.indexes_places)
                row.slot[c] = row.first_index + place;
            else if (p->indexes_planes)
                row.slot[c] = pixel_number(p, place * size);
            else
                row.slot[c] = row.first_index + (pixel_number(p, place * size) * p->channels) +
                              channels.begin + c;
        }
        row.out += p->axis[WIDTH].out_step;
        row.slot += p->channels;
    }
}

void nnpool_put_indexed(const struct tile *t, struct rows results, ptrdiff_t z, struct range ys) {
    const struct problem *p = t->job->problem;
    const struct axis *a = p->axis;
    const int64_t plane = ((int64_t)t->image * p->planes.count) + t->plane;
    const int64_t plane_inputs = (int64_t)a[DEPTH].in * a[HEIGHT].in * a[WIDTH].in * p->channels;
    struct indexed_row row = {.tile = t,
                              .first_index = p->indexes_planes ? 0 : plane * plane_inputs,
                              .indexes_places =
                                  has_dense_planes(p) && (!p->indexes_planes || p->channels == 1)};
    for (ptrdiff_t y = ys.begin; y < ys.end; y++, results.first += results.row_step) {
        const int64_t output_row = (((plane * a[DEPTH].out) + z) * a[HEIGHT].out) + y;
        const int64_t pixel = (output_row * a[WIDTH].out) + t->outputs[WIDTH].begin;
        row.lanes = (const int64_t *)results.first;
        row.out = output_at(t, z, y);
        row.slot = t->job->indices + (pixel * p->channels) + t->channels.begin;
        switch (p->dtype) {
        case NNPOOL_F32: put_row(row, NNPOOL_F32); break;
        case NNPOOL_U8: put_row(row, NNPOOL_U8); break;
        default: put_row(row, p->dtype);
        }
    }
}

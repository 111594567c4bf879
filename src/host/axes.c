/* Between an array's named axes and a descriptor's. */
#include <nnpool/axes.h>

#include <string.h>

#include "base/compiler.h"
#include "base/error.h"
#include "host/spelling.h"

/* All else follows from the letters, so a further layout needs only its name here. */
static const char *const known_axes[] = {"nhwc", "nchw", "nwc", "ncw",  "ndhwc", "ncdhw",
                                         "hwc",  "chw",  "hw",  "nhw",  "w",     "wc",
                                         "cw",   "nw",   "dhw", "dhwc", "cdhw",  "ndhw"};

const char *nnpool_axes_at(int32_t index) {
    return (uint32_t)index < COUNT_OF(known_axes) ? known_axes[index] : NULL;
}

const char *nnpool_axes_named(const char *text) {
    for (size_t i = 0; text && i < COUNT_OF(known_axes); i++)
        if (spells(text, known_axes[i]))
            return known_axes[i];
    return NULL;
}

const char *nnpool_default_axes(int32_t rank) {
    if (rank == 1 || rank == 2)
        return rank == 1 ? "w" : "hw";
    return rank == 3 ? NULL : nnpool_layout_name(NNPOOL_CHANNELS_LAST, rank);
}

nnpool_status nnpool_map_axes(const char *from, const int64_t *values, const char *to,
                              int64_t absent, int64_t *mapped) {
    if (!from || !values || !to || !mapped)
        return NNPOOL_INVALID;
    for (size_t i = 0; to[i]; i++) {
        const char *found = strchr(from, to[i]);
        mapped[i] = found ? values[found - from] : absent;
    }
    return NNPOOL_OK;
}

static bool holds_shape(const nnpool_desc *desc) {
    return desc->struct_size >= offsetof(nnpool_desc, shape) + sizeof desc->shape;
}

nnpool_status nnpool_set_shape(nnpool_desc *desc, const char *axes, const int64_t *sizes,
                               nnpool_error *error) {
    if (!desc || !sizes)
        return INVALID(desc ? "sizes" : "desc", "is NULL");
    if (!holds_shape(desc))
        return INVALID("struct_size", "must be set to the struct's sizeof");
    const char *letters = nnpool_axes_named(axes);
    if (!letters)
        return INVALID("axes", "are not those of a known layout");

    const char *channels = strchr(letters, 'c');
    desc->layout = channels && channels[1] ? NNPOOL_CHANNELS_FIRST : NNPOOL_CHANNELS_LAST;
    desc->rank = (int32_t)strlen(letters) + !channels + !strchr(letters, 'n');
    int64_t shape[NNPOOL_MAX_RANK] = {0}; /* `sizes` may be the descriptor's own shape. */
    nnpool_map_axes(letters, sizes, nnpool_layout_name(desc->layout, desc->rank), 1, shape);
    memcpy(desc->shape, shape, sizeof shape);
    return NNPOOL_OK;
}

/* The axes that the entries of a descriptor's field stand for, or NULL. */
static const char *axes_of_field(const nnpool_desc *desc, const char *field) {
    static const char *const spatial[NNPOOL_MAX_AXES] = {"w", "hw", "dhw"};
    const char *all = nnpool_layout_name(desc->layout, desc->rank);
    if (!all || strcmp(field, "indices") == 0)
        return NULL;
    return strcmp(field, "shape") == 0 || strstr(field, "_strides") ? all : spatial[desc->rank - 3];
}

const char *nnpool_axis_at_fault(const nnpool_desc *desc, const nnpool_error *error) {
    static const char letters[] = "ncdhw";
    static const char *const names[] = {"batch", "channels", "depth", "height", "width"};
    /* A device's `index` is its error code. */
    if (!desc || !holds_shape(desc) || !error || !error->field ||
        error->status == NNPOOL_DEVICE_FAILED)
        return NULL;
    const char *axes = axes_of_field(desc, error->field);
    if (!axes || (size_t)error->index >= strlen(axes))
        return NULL;
    return names[strchr(letters, axes[error->index]) - letters];
}

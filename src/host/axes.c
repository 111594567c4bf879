#define _POSIX_C_SOURCE 200809L

#include "host/axes.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

const char *nnpool_axes_at(int index) {
    static const char *const layouts[] = {"nhwc",  "nchw", "nwc", "ncw", "ndhwc",
                                          "ncdhw", "hwc",  "chw", "hw"};
    return (size_t)index < sizeof layouts / sizeof *layouts ? layouts[index] : NULL;
}

const char *nnpool_axes_named(const char *text) {
    int i = 0;
    while (nnpool_axes_at(i) && strcasecmp(text, nnpool_axes_at(i)) != 0)
        i++;
    return nnpool_axes_at(i);
}

const char *nnpool_default_axes(int rank) {
    if (rank == 3)
        return NULL;
    return rank == 2 ? "hw" : nnpool_layout_name(NNPOOL_CHANNELS_LAST, rank);
}

void nnpool_map_axes(const char *from, const int64_t *values, const char *to, int64_t absent,
                     int64_t *mapped) {
    for (int i = 0; to[i]; i++) {
        const char *found = strchr(from, to[i]);
        mapped[i] = found ? values[found - from] : absent;
    }
}

void nnpool_set_shape(nnpool_desc *desc, const char *axes, const int64_t *sizes) {
    const char *channels = strchr(axes, 'c');
    desc->layout = channels && channels[1] ? NNPOOL_CHANNELS_FIRST : NNPOOL_CHANNELS_LAST;
    desc->rank = (int32_t)strlen(axes) + !channels + !strchr(axes, 'n');
    nnpool_map_axes(axes, sizes, full_axes(desc), 1, desc->shape);
}

const char *nnpool_axis_at_fault(const nnpool_desc *desc, const nnpool_error *error) {
    static const char letters[] = "ncdhw";
    static const char *const names[] = {"batch", "channels", "depth", "height", "width"};
    bool per_tensor_axis = strcmp(error->field, "shape") == 0 || strstr(error->field, "_strides");
    const char *axes = per_tensor_axis ? full_axes(desc) : &letters[7 - desc->rank];
    if (strcmp(error->field, "indices") == 0 || error->index < 0 ||
        error->index >= (int)strlen(axes))
        return NULL;
    return names[strchr(letters, axes[error->index]) - letters];
}

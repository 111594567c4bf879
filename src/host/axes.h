/* Arrays whose axes are named by letters, as in "hwc": the command's and the Python package's. */
#ifndef NNPOOL_HOST_AXES_H
#define NNPOOL_HOST_AXES_H

#include <nnpool/text.h>

/* The layouts that an array may have, counted from 0, or NULL past the last. */
const char *nnpool_axes_at(int index);

/* The one of those that `text` spells in any letter case, or NULL. */
const char *nnpool_axes_named(const char *text);

/* Channels last, or NULL: out of range, and at rank 3, where it would be a guess. */
const char *nnpool_default_axes(int rank);

/* Rearranges one value per axis of `from` into the order of `to`, with `absent` for new axes. */
void nnpool_map_axes(const char *from, const int64_t *values, const char *to, int64_t absent,
                     int64_t *mapped);

/* Sets the layout, rank and shape. A batch or channels that the array lacks have size 1. */
void nnpool_set_shape(nnpool_desc *desc, const char *axes, const int64_t *sizes);

/* The axis that `error` is about, such as "height", or NULL. */
const char *nnpool_axis_at_fault(const nnpool_desc *desc, const nnpool_error *error);

/* The descriptor's axes, which always include the batch and the channels. */
static inline const char *full_axes(const nnpool_desc *desc) {
    return nnpool_layout_name(desc->layout, desc->rank);
}

#endif

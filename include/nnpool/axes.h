/* Arrays whose axes are named by letters, outermost first, as in "hwc". Hosts only.
 *
 * The letters are n for the batch, c for channels, and d, h and w for depth, height and width.
 * An array may lack the batch, the channels or both, as in "cw", "nhw" and "dhw". A descriptor
 * never does, and nnpool_layout_name() gives its letters. All names that are returned are static
 * strings.
 */
#ifndef NNPOOL_AXES_H
#define NNPOOL_AXES_H

#include "text.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The axes that an array may have, counted from 0, or NULL past the last. Later releases may
 * append more. */
NNPOOL_API const char *nnpool_axes_at(int32_t index);

/* The name from nnpool_axes_at() that `text` spells in any letter case, or NULL. */
NNPOOL_API const char *nnpool_axes_named(const char *text);

/* The axes to assume for an array of `rank` axes: "w", "hw", "nhwc" or "ndhwc". NULL for any other
 * rank, including 3, where the axes would be a guess. */
NNPOOL_API const char *nnpool_default_axes(int32_t rank);

/* Sets the layout, rank and shape of `desc` for an array with one of `sizes` for each letter of
 * `axes`, which nnpool_axes_named() must know. If `axes` lacks the batch or the channels, they get
 * size 1. The sizes are checked only when the descriptor is used. */
NNPOOL_API nnpool_status nnpool_set_shape(nnpool_desc *desc, const char *axes, const int64_t *sizes,
                                          nnpool_error *error);

/* Reorders sizes or strides from one order of axes to another. For each letter of `to`, it writes
 * to `mapped` the entry of `values` that has exactly that letter in `from`, or `absent` if `from`
 * lacks the letter. Any letters will do. `mapped` must not overlap `values`. Returns NNPOOL_INVALID
 * if a pointer is NULL. */
NNPOOL_API nnpool_status nnpool_map_axes(const char *from, const int64_t *values, const char *to,
                                         int64_t absent, int64_t *mapped);

/* The axis that a refusal of `desc` is about: "batch", "channels", "depth", "height" or "width".
 * NULL if it is about none. */
NNPOOL_API const char *nnpool_axis_at_fault(const nnpool_desc *desc, const nnpool_error *error);

#ifdef __cplusplus
}
#endif

#endif

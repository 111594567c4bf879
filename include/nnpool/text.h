/* The names of nnpool's constants, and a problem as command-line flags. Hosts only. */
#ifndef NNPOOL_TEXT_H
#define NNPOOL_TEXT_H

#include "nnpool.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The kinds of constant that have names. NNPOOL_PAD_EXPLICIT and NNPOOL_DIVIDE_GIVEN have none,
 * as numbers stand for them. All names are static strings. */
enum {
    NNPOOL_NAME_OP = 1,
    NNPOOL_NAME_DTYPE = 2,
    NNPOOL_NAME_PADDING = 3,
    NNPOOL_NAME_DIVISOR_RULE = 4,
    NNPOOL_NAME_ACTIVATION = 5,
    NNPOOL_NAME_DIALECT = 6,
    NNPOOL_NAME_ISA = 7,
};

/* The canonical name of `value`, such as "f32" for NNPOOL_F32, or NULL if it has none. */
NNPOOL_API const char *nnpool_name(int32_t kind, int32_t value);

/* The canonical names of a kind, counted from 0: the name, or NULL past the last. Writes the value
 * that it names unless `value` is NULL. */
NNPOOL_API const char *nnpool_name_at(int32_t kind, int32_t index, int32_t *value);

/* Writes the value of a canonical name, or of an alias such as "float32" or "cmsis-nn", in any
 * letter case. NNPOOL_INVALID if there is no such name. */
NNPOOL_API nnpool_status nnpool_name_lookup(int32_t kind, const char *name, int32_t *value);

/* The axes of a layout at a rank, such as "nhwc" or "ncdhw", or NULL if either is out of range. */
NNPOOL_API const char *nnpool_layout_name(int32_t layout, int32_t rank);

/* Enough for the flags of any descriptor, with the terminator. */
#define NNPOOL_FORMAT_FLAGS_BYTES 2048

/* Writes the flags with which `nnpool explain` and `nnpool bench` repeat a valid `desc`, as in
 * "--shape 1x8x8x3 --dtype f32 --layout nhwc --op max --window 2x2". Scales and bounds read back
 * exactly, given the "C" numeric locale. An invalid `desc` is safe, but its text may hide the
 * fault.
 *
 * Like snprintf(), it writes at most `size` bytes, the terminator among them, and returns the
 * length of the whole text. `text` may be NULL if `size` is 0. */
NNPOOL_API size_t nnpool_format_flags(const nnpool_desc *desc, char *text, size_t size);

#ifdef __cplusplus
}
#endif

#endif

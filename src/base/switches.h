/* What this build leaves out. docs/firmware.md describes the switches:
 *     -DNNPOOL_OPS=MAX,AVG -DNNPOOL_DTYPES=S8 -DNNPOOL_DIALECTS=TFLITE -DNNPOOL_ERROR_TEXTS=0
 * With a constant argument each function is a constant, so the compiler drops what it guards. */
#ifndef NNPOOL_SWITCHES_H
#define NNPOOL_SWITCHES_H

#include <stdbool.h>

#include "base/compiler.h"
#include "nnpool/nnpool.h"

/* One bit for each name in a list. Repeating the list makes it at least twelve names long. */
#define SET_OF(prefix, ...) SET_OF_REPEATED(prefix, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__)
#define SET_OF_REPEATED(prefix, ...)                                                               \
    SET_OF_TWELVE(prefix, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, 0)
#define SET_OF_TWELVE(p, a, b, c, d, e, f, g, h, i, j, k, l, ...)                                  \
    (1U << p##a | 1U << p##b | 1U << p##c | 1U << p##d | 1U << p##e | 1U << p##f | 1U << p##g |    \
     1U << p##h | 1U << p##i | 1U << p##j | 1U << p##k | 1U << p##l)

#ifdef NNPOOL_OPS
#define BUILT_OPS SET_OF(NNPOOL_, NNPOOL_OPS)
#else
#define BUILT_OPS UINT32_MAX
#endif

#ifdef NNPOOL_DTYPES
#define BUILT_DTYPES SET_OF(NNPOOL_, NNPOOL_DTYPES)
#else
#define BUILT_DTYPES UINT32_MAX
#endif

#ifdef NNPOOL_DIALECTS
#define BUILT_DIALECTS SET_OF(NNPOOL_DIALECT_, NNPOOL_DIALECTS)
#else
#define BUILT_DIALECTS UINT32_MAX
#endif

#ifndef NNPOOL_ERROR_TEXTS
#define NNPOOL_ERROR_TEXTS 1
#endif

ALWAYS_INLINE bool has_op(int op) { return BUILT_OPS >> op & 1; }
ALWAYS_INLINE bool has_dtype(int dtype) { return BUILT_DTYPES >> dtype & 1; }
ALWAYS_INLINE bool has_dialect(int dialect) { return BUILT_DIALECTS >> dialect & 1; }

/* Every dialect but `tflite` has some formula that computes in floats. */
ALWAYS_INLINE bool has_float_formulas(void) {
    return BUILT_DIALECTS != 1U << NNPOOL_DIALECT_TFLITE;
}

ALWAYS_INLINE bool has_mean_dialect(void) {
    return has_dialect(NNPOOL_DIALECT_TFLITE_MEAN) ||
           has_dialect(NNPOOL_DIALECT_TFLITE_MEAN_KEEPDIMS);
}

ALWAYS_INLINE bool has_mindspore_dialect(void) {
    return has_dialect(NNPOOL_DIALECT_MINDSPORE) || has_dialect(NNPOOL_DIALECT_MINDSPORE_PLAIN);
}

#endif

/* What this build leaves out. docs/firmware.md describes the switches:
 *     -DNNPOOL_OPS=MAX,AVG -DNNPOOL_DTYPES=S8 -DNNPOOL_DIALECTS=TFLITE -DNNPOOL_ERROR_TEXTS=0
 * With a constant argument each function is a constant, so the compiler drops what it guards. */
#ifndef NNPOOL_SWITCHES_H
#define NNPOOL_SWITCHES_H

#include <stdbool.h>

#include "base/compiler.h"
#include "nnpool/nnpool.h"

/* One bit for each name in a list. Repeating the list makes it at least sixteen names long. */
enum { LONGEST_SET = 16 };
#define SET_OF(prefix, ...)                                                                        \
    SET_OF_REPEATED(prefix, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__)
#define SET_OF_REPEATED(prefix, ...)                                                               \
    SET_OF_SIXTEEN(prefix, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, 0)
#define SET_OF_SIXTEEN(x, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                     \
    (1U << x##a | 1U << x##b | 1U << x##c | 1U << x##d | 1U << x##e | 1U << x##f | 1U << x##g |    \
     1U << x##h | 1U << x##i | 1U << x##j | 1U << x##k | 1U << x##l | 1U << x##m | 1U << x##n |    \
     1U << x##o | 1U << x##p)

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
/* Booleans are pooled as bytes, so a build that lists either u8 or bool has both. */
ALWAYS_INLINE bool has_dtype(int dtype) {
    return (BUILT_DTYPES >> dtype & 1) || (dtype == NNPOOL_U8 && BUILT_DTYPES >> NNPOOL_BOOL & 1);
}
ALWAYS_INLINE bool has_dialect(int dialect) { return BUILT_DIALECTS >> dialect & 1; }

#endif

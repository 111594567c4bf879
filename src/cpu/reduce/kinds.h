/* The lists of kinds that loops are compiled for. Each kind in a list costs code, so only what
 * networks mostly use gets every kernel. */
#ifndef NNPOOL_KINDS_H
#define NNPOOL_KINDS_H

#include "cpu/reduce/reduction.h"

// clang-format off
#if SIMD_DOUBT_FLAGS
#define F32_KINDS(X, loop, reduction) X(loop, HASTY_##reduction, F32) X(loop, reduction, F32)
#else
#define F32_KINDS(X, loop, reduction) X(loop, reduction, F32)
#endif
#if SIMD_FLUSHES
#define FLOAT_SUM_KINDS(X, loop, reduction, dtype) X(loop, reduction, dtype) X(loop, GRADUAL_##reduction, dtype)
#else
#define FLOAT_SUM_KINDS(X, loop, reduction, dtype) X(loop, reduction, dtype)
#endif
/* A set with few kinds has max and average of f32 and of bytes, without shortcuts, and leaves the
 * rest to the portable kernel. */
#if SIMD_FEW_KINDS
#define RARE(kinds)
#else
#define RARE(kinds) kinds
#endif

#define BYTE_KINDS(X, loop, reduction) X(loop, reduction, S8) X(loop, reduction, U8)
#define WORD_KINDS(X, loop, reduction) X(loop, reduction, S16) X(loop, reduction, F16) X(loop, reduction, BF16)
#define HALF_SUM_KINDS(X, loop, reduction) X(loop, reduction, F16) FLOAT_SUM_KINDS(X, loop, reduction, BF16)
#define WORD_SUM_KINDS(X, loop) RARE(X(loop, SUM, S16) HALF_SUM_KINDS(X, loop, SUM))

#define INTEGER_SUM_KINDS(X, loop) BYTE_KINDS(X, loop, SUM) RARE(X(loop, SUM, S16))
#define SUM_KINDS(X, loop) FLOAT_SUM_KINDS(X, loop, SUM, F32) BYTE_KINDS(X, loop, SUM)

/* For the loops of particular windows. */
#define COMMON_KINDS(X, loop) \
    F32_KINDS(X, loop, MAX) BYTE_KINDS(X, loop, MAX) \
    FLOAT_SUM_KINDS(X, loop, SUM, F32) BYTE_KINDS(X, loop, SHORT_SUM)

/* For loops that only speed up a window which another loop of the kernel can do. */
#define SHORTCUT_KINDS(X, loop) RARE(COMMON_KINDS(X, loop))

/* Max, min and average of f32 and of bytes. */
#define BASIC_KINDS(X, loop) \
    F32_KINDS(X, loop, MAX) BYTE_KINDS(X, loop, MAX) \
    RARE(X(loop, MIN, F32) BYTE_KINDS(X, loop, MIN)) SUM_KINDS(X, loop)

/* One for every problem that has a vector form. */
#define GENERAL_KINDS(X, loop) \
    BASIC_KINDS(X, loop) RARE(WORD_KINDS(X, loop, MAX) WORD_KINDS(X, loop, MIN)) \
    WORD_SUM_KINDS(X, loop) \
    RARE(FLOAT_SUM_KINDS(X, loop, SQUARES, F32) HALF_SUM_KINDS(X, loop, SQUARES))

#define INDEXED_KINDS(X, loop) \
    X(loop, MAX, F32) RARE(BYTE_KINDS(X, loop, MAX) WORD_KINDS(X, loop, MAX)) \
    RARE(X(loop, MIN, F32) BYTE_KINDS(X, loop, MIN) WORD_KINDS(X, loop, MIN))
#define ORDERED_KINDS(X, loop) \
    INDEXED_KINDS(X, loop) X(loop, SUM, F32) RARE(INTEGER_SUM_KINDS(X, loop))

#define ALL_KINDS(X, loop) GENERAL_KINDS(X, loop) BYTE_KINDS(X, loop, SHORT_SUM)
// clang-format on

#define OR_IS_KIND(kind, reduction, dtype) || (kind) == KIND(REDUCE_##reduction, NNPOOL_##dtype)
static inline bool is_general_kind(int kind) { return false GENERAL_KINDS(OR_IS_KIND, kind); }

/* Compiles `loop(work, kind)` once for each of KINDS. `loop_for(kind)` then gives the copy for a
 * kind, or NULL. */
typedef void specialised(const void *work);

#define COPY_FOR_KIND(loop, reduction, dtype)                                                      \
    static void loop##_##reduction##_##dtype(const void *work) {                                   \
        loop(work, KIND(REDUCE_##reduction, NNPOOL_##dtype));                                      \
    }
#define CASE_FOR_KIND(loop, reduction, dtype)                                                      \
    case KIND(REDUCE_##reduction, NNPOOL_##dtype): return loop##_##reduction##_##dtype;
#define SPECIALISE(loop, KINDS)                                                                    \
    KINDS(COPY_FOR_KIND, loop)                                                                     \
    static specialised *loop##_for(int kind) {                                                     \
        (void)(loop); /* KINDS may be empty. */                                                    \
        switch (kind) {                                                                            \
            KINDS(CASE_FOR_KIND, loop)                                                             \
        default: return NULL;                                                                      \
        }                                                                                          \
    }

#endif

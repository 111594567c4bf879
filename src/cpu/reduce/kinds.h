/* Which kinds each loop is compiled for. Every copy costs code, so only what networks mostly use
 * gets every loop. */
#ifndef NNPOOL_KINDS_H
#define NNPOOL_KINDS_H

#include "cpu/reduce/reduction.h"
#include "cpu/schedule.h"

// clang-format off
/* The columns of the table below. */
#define ANY_TAPS(a, ...) a /* small_window: any window; sliding_square: 3x3 */
#define FIXED_WIDE(a, b, ...) b /* unrolled, on wide pixels */
#define FIXED_TAPS(a, b, c, ...) c /* other unrolled loops */
#define PAIRS(a, b, c, d, ...) d /* planar_window: 2 wide; narrow_pixels: small */
#define THREES(a, b, c, d, e, ...) e /* 3 wide, and small_planes_3x3 */
#define SHORT_ROWS(a, b, c, d, e, f, ...) f /* two rows to a vector */
#define FIVES(a, b, c, d, e, f, g, ...) g /* sliding_square: 5x5 */
#define LONG_WINDOWS(a, b, c, d, e, f, g, h, ...) h /* long_reduction */
#define PLANES(a, b, c, d, e, f, g, h, i, ...) i /* planar_global */
#define IN_ORDER(a, b, c, d, e, f, g, h, i, j, ...) j /* ordered */
#define INDEXED(a, b, c, d, e, f, g, h, i, j, k, ...) k /* its search */
#define AVERAGES(a, b, c, d, e, f, g, h, i, j, k, l, ...) l /* finishing totals */
#define CODES(a, b, c, d, e, f, g, h, i, j, k, l, m, ...) m /* requantising */
#define STREAMS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) n /* stream.c, and narrow_pixels */
#define SHORT_SCANS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, ...) o /* on the stack */
#define LOADS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) p /* loads by a call */
#define SCANS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, ...) q /* in the loop */
#define LANE_KINDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, ...) r /* merging */
#define PUTS(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s) s /* finishing */

/* A cell says which instruction sets have the loop for the kind.
 *
 *                     ALL  NAR  TOP  BIG  WID  MOR  FUL  NO
 *     AVX2, NEON       x    x    x    x    x    x    x
 *     AVX-512          x         x         x                 It leaves the rest to AVX2.
 *     Plain C          x    x              x    x    x       It has only the general kernel.
 *     RVV              x    x              x    x            It leaves the rest to plain C.
 *     SSE4.1, Wasm     x    x                                So do they.
 *
 *                          a   b   c   d   e   f   g   h   i   j   k   l   m   n   o   p   q   r   s */
#define KIND_TABLE(X, u) \
  X(u, MAX, F32,            ALL,ALL,TOP,ALL,ALL,NO, BIG,NAR,NAR,ALL,ALL,NO, NO, TOP,BIG,ALL,ALL,ALL,ALL) \
  X(u, MAX, S8,             ALL,ALL,TOP,ALL,ALL,TOP,BIG,NAR,NAR,BIG,BIG,NO, NO, TOP,BIG,ALL,ALL,ALL,ALL) \
  X(u, MAX, U8,             ALL,ALL,TOP,ALL,ALL,TOP,BIG,NAR,NAR,BIG,BIG,NO, NO, TOP,BIG,ALL,ALL,ALL,ALL) \
  X(u, MAX, S16,            BIG,BIG,NO, NO, NO, NO, NO, NO, NO, BIG,BIG,NO, NO, NO, BIG,FUL,FUL,FUL,FUL) \
  X(u, MAX, U16,            BIG,NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, BIG,FUL,FUL,FUL,FUL) \
  X(u, MAX, F16,            BIG,BIG,NO, NO, NO, NO, NO, NO, NO, BIG,BIG,NO, NO, NO, NO, FUL,BIG,NO, FUL) \
  X(u, MAX, BF16,           BIG,BIG,NO, NO, NO, NO, NO, NO, NO, BIG,BIG,NO, NO, NO, NO, FUL,BIG,NO, FUL) \
  X(u, MIN, F32,            BIG,NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, MOR,MOR,MOR,MOR) \
  X(u, MIN, S8,             BIG,NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, MOR,MOR,MOR,MOR) \
  X(u, MIN, U8,             BIG,NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, MOR,MOR,MOR,MOR) \
  X(u, MIN, S16,            NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, FUL,FUL,FUL,FUL) \
  X(u, MIN, U16,            NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, FUL,FUL,FUL,FUL) \
  X(u, MIN, F16,            NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, FUL,NO, NO, FUL) \
  X(u, MIN, BF16,           NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, FUL,NO, NO, FUL) \
  X(u, SUM, F32,            ALL,ALL,TOP,ALL,ALL,NO, BIG,ALL,ALL,ALL,NO, ALL,NO, NO, BIG,ALL,ALL,ALL,ALL) \
  X(u, SUM, S8,             ALL,TOP,NO, TOP,NO, NO, BIG,ALL,ALL,TOP,NO, ALL,ALL,NO, BIG,ALL,ALL,NO, ALL) \
  X(u, SUM, U8,             ALL,TOP,NO, TOP,NO, NO, BIG,ALL,ALL,TOP,NO, ALL,ALL,NO, BIG,ALL,ALL,NO, NO) \
  X(u, SUM, S16,            BIG,NO, NO, NO, NO, NO, NO, BIG,BIG,BIG,NO, BIG,FUL,NO, NO, FUL,BIG,NO, FUL) \
  X(u, SUM, U16,            BIG,NO, NO, NO, NO, NO, NO, BIG,NO, NO, NO, NO, FUL,NO, NO, FUL,BIG,NO, NO) \
  X(u, SUM, F16,            BIG,NO, NO, NO, NO, NO, NO, BIG,BIG,NO, NO, BIG,NO, NO, NO, FUL,BIG,NO, FUL) \
  X(u, SUM, BF16,           BIG,NO, NO, NO, NO, NO, NO, BIG,BIG,NO, NO, BIG,NO, NO, NO, FUL,BIG,NO, FUL) \
  X(u, SHORT_SUM, S8,       ALL,ALL,TOP,ALL,ALL,TOP,NO, NO, NO, NO, NO, NO, NO, NO, BIG,TOP,TOP,NO, TOP) \
  X(u, SHORT_SUM, U8,       ALL,ALL,TOP,ALL,ALL,TOP,NO, NO, NO, NO, NO, NO, NO, NO, BIG,TOP,TOP,NO, NO) \
  X(u, SQUARES, F32,        BIG,NO, NO, NO, NO, NO, NO, BIG,BIG,NO, NO, BIG,NO, NO, NO, FUL,BIG,NO, FUL) \
  X(u, SQUARES, F16,        NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, FUL,NO, NO, FUL) \
  X(u, SQUARES, BF16,       NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, FUL,NO, NO, FUL) \
  IF_DOUBTS( \
  X(u, HASTY_MAX, F32,      ALL,ALL,TOP,ALL,ALL,NO, BIG,NAR,NAR,NO, NO, NO, NO, TOP,BIG,ALL,ALL,ALL,ALL)) \
  IF_FLUSHES( \
  X(u, GRADUAL_SUM, F32,    ALL,BIG,BIG,ALL,ALL,NO, BIG,ALL,ALL,NO, NO, ALL,NO, NO, NO, ALL,ALL,ALL,ALL) \
  X(u, GRADUAL_SUM, BF16,   BIG,NO, NO, NO, NO, NO, NO, BIG,BIG,NO, NO, BIG,NO, NO, NO, FUL,NO, NO, FUL) \
  X(u, GRADUAL_SQUARES, F32, BIG,NO, NO, NO, NO, NO, NO, BIG,BIG,NO, NO, BIG,NO, NO, NO, FUL,NO, NO, FUL) \
  X(u, GRADUAL_SQUARES, BF16, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, FUL,NO, NO, FUL)) \
  /* Only the general kernel has these. */ \
  GENERAL(X, u, MAX, F64,                                                          NO, FUL,FUL,FUL,FUL) \
  GENERAL(X, u, MIN, F64,                                                          NO, FUL,FUL,FUL,FUL) \
  GENERAL(X, u, SUM, F64,                                                          NO, WID,WID,WID,WID) \
  GENERAL(X, u, SUM, S32,                                                          BIG,NO, ALL,ALL,NO) \
  GENERAL(X, u, SHORT_SUM, S16,                                                    BIG,NO, TOP,TOP,NO) \
  GENERAL(X, u, MAX, S32,                                                          NO, FUL,BIG,FUL,FUL) \
  GENERAL(X, u, MIN, S32,                                                          NO, FUL,BIG,FUL,NO) \
  GENERAL(X, u, MAX, S64,                                                          NO, FUL,FUL,FUL,FUL) \
  GENERAL(X, u, MIN, S64,                                                          NO, FUL,BIG,FUL,NO) \
  GENERAL(X, u, SUM, S64,                                                          NO, FUL,BIG,FUL,NO) \
  GENERAL(X, u, MAX, PAIR,                                                         NO, FUL,NO, FUL,NO) \
  GENERAL(X, u, WIDE_SUM, S8,                                                      NO, FUL,BIG,NO, FUL) \
  GENERAL(X, u, WIDE_SUM, U8,                                                      NO, FUL,BIG,NO, NO) \
  GENERAL(X, u, WIDE_SUM, S16,                                                     NO, FUL,BIG,NO, FUL) \
  GENERAL(X, u, WIDE_SUM, U16,                                                     NO, FUL,BIG,NO, NO) \
  GENERAL(X, u, WIDE_SUM, S32,                                                     NO, FUL,BIG,NO, FUL) \
  GENERAL(X, u, WIDE_SUM, F32,                                                     NO, WID,TOP,NO, WID) \
  GENERAL(X, u, WIDE_SUM, F16,                                                     NO, FUL,NO, NO, FUL) \
  GENERAL(X, u, WIDE_SUM, BF16,                                                    NO, FUL,NO, NO, FUL) \
  GENERAL(X, u, POWERS, F32,                                                       NO, FUL,BIG,NO, NO) \
  ONLY_LOADED(X, u, POWERS, F16) ONLY_LOADED(X, u, POWERS, BF16) ONLY_LOADED(X, u, POWERS, F64) \
  EACH_FLOAT(LOADED_AND_PUT, X, u, WIDE_SQUARES) EACH_FLOAT(ONLY_LOADED, X, u, MAGNITUDE) \
  EACH_FLOAT(ONLY_LOADED, X, u, INDEXED_MAX) EACH_INTEGER(ONLY_LOADED, X, u, INDEXED_MAX) \
  EACH_FLOAT(ONLY_LOADED, X, u, INDEXED_MIN) EACH_INTEGER(ONLY_LOADED, X, u, INDEXED_MIN)

#define GENERAL(X, u, reduction, type, ...) \
    X(u, reduction, type, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, __VA_ARGS__)
#define ONLY_LOADED(X, u, reduction, type) GENERAL(X, u, reduction, type, NO, FUL, NO, NO, NO)
#define LOADED_AND_PUT(X, u, reduction, type) GENERAL(X, u, reduction, type, NO, FUL, NO, NO, FUL)
#define EACH_FLOAT(ROW, ...) \
    ROW(__VA_ARGS__, F32) ROW(__VA_ARGS__, F64) ROW(__VA_ARGS__, F16) ROW(__VA_ARGS__, BF16)
#define EACH_INTEGER(ROW, ...) \
    ROW(__VA_ARGS__, S8) ROW(__VA_ARGS__, U8) ROW(__VA_ARGS__, S16) ROW(__VA_ARGS__, U16) \
    ROW(__VA_ARGS__, S32) ROW(__VA_ARGS__, S64)
// clang-format on

#define CELL_ALL(...) __VA_ARGS__
#define CELL_NO(...)
#if VECTOR_BYTES < 64
#define CELL_NAR CELL_ALL
#else
#define CELL_NAR CELL_NO
#endif
#if !SIMD_FEW_KINDS
#define CELL_TOP CELL_ALL
#else
#define CELL_TOP CELL_NO
#endif
#if !SIMD_FEW_KINDS && SIMD_EVERY_KIND
#define CELL_BIG CELL_ALL
#else
#define CELL_BIG CELL_NO
#endif
#if !SIMD_FEW_KINDS || SIMD_EVERY_KIND || SIMD_MORE_KINDS
#define CELL_WID CELL_ALL
#else
#define CELL_WID CELL_NO
#endif
#if SIMD_EVERY_KIND || SIMD_MORE_KINDS
#define CELL_MOR CELL_ALL
#else
#define CELL_MOR CELL_NO
#endif
#if SIMD_EVERY_KIND
#define CELL_FUL CELL_ALL
#else
#define CELL_FUL CELL_NO
#endif
#if SIMD_DOUBT_FLAGS
#define IF_DOUBTS CELL_ALL
#else
#define IF_DOUBTS CELL_NO
#endif
#if SIMD_FLUSHES
#define IF_FLUSHES CELL_ALL
#else
#define IF_FLUSHES CELL_NO
#endif

/* The table's `u` is (what to do with a kind, the loop, the column). */
#define FOR_CELL(use, reduction, type, ...) FOR_CELL_OF(UNWRAP use, reduction, type, __VA_ARGS__)
#define UNWRAP(...) __VA_ARGS__
#define FOR_CELL_OF(...) FOR_CELL_IN(__VA_ARGS__)
#define FOR_CELL_IN(ACTION, loop, COLUMN, reduction, type, ...)                                    \
    CELL(COLUMN(__VA_ARGS__))(ACTION(loop, reduction, type))
#define CELL(cell) CELL_NAMED(cell)
#define CELL_NAMED(cell) CELL_##cell

#define COPY_FOR_KIND(loop, reduction, type)                                                       \
    static void loop##_##reduction##_##type(const void *work) {                                    \
        loop(work, KIND(REDUCE_##reduction, NNPOOL_##type));                                       \
    }
#define CASE_FOR_KIND(loop, reduction, type)                                                       \
    case KIND(REDUCE_##reduction, NNPOOL_##type): return loop##_##reduction##_##type;

/* Gives a loop's copy for a kind, or NULL. */
typedef loop_function *loop_copies(int kind);

/* Compiles `loop(work, kind)` once for each kind in a column, and defines its loop_copies,
 * `loop_for()`. */
#define SPECIALISE(loop, COLUMN)                                                                   \
    KIND_TABLE(FOR_CELL, (COPY_FOR_KIND, loop, COLUMN))                                            \
    static loop_function *loop##_for(int kind) {                                                   \
        (void)(loop); /* The column may be empty. */                                               \
        switch (kind) {                                                                            \
            KIND_TABLE(FOR_CELL, (CASE_FOR_KIND, loop, COLUMN))                                    \
        default: return NULL;                                                                      \
        }                                                                                          \
    }

#endif

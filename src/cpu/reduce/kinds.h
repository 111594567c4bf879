/* Which kinds each loop is compiled for. Every copy costs code, so only what networks mostly use
 * gets every loop. */
#ifndef NNPOOL_KINDS_H
#define NNPOOL_KINDS_H

#include "cpu/reduce/reduction.h"
#include "cpu/schedule.h"

// clang-format off
/* A cell says which instruction sets have the loop for the kind: ALL, the BIG ones that do not say
 * SIMD_FEW_KINDS, or NO set. The columns are named below the table.
 *
 *                                       small_window   planar_window, 3x3  global    ordered   finish
 *                                       any  wide fixed pairs 3s  short    long plane all  index avg  codes */
#define KIND_TABLE(X, loop, COLUMN) \
    ROW(X, loop, COLUMN, MAX, F32,       ALL, BIG, BIG,  ALL, ALL, NO,      ALL, ALL,  ALL, ALL,  NO,  NO) \
    ROW(X, loop, COLUMN, MAX, S8,        ALL, BIG, BIG,  ALL, ALL, BIG,     ALL, ALL,  BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MAX, U8,        ALL, BIG, BIG,  ALL, ALL, BIG,     ALL, ALL,  BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MAX, S16,       BIG, NO,  NO,   NO,  NO,  NO,      BIG, NO,   BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MAX, F16,       BIG, NO,  NO,   NO,  NO,  NO,      BIG, NO,   BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MAX, BF16,      BIG, NO,  NO,   NO,  NO,  NO,      BIG, NO,   BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MIN, F32,       BIG, NO,  NO,   NO,  NO,  NO,      BIG, BIG,  BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MIN, S8,        BIG, NO,  NO,   NO,  NO,  NO,      BIG, BIG,  BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MIN, U8,        BIG, NO,  NO,   NO,  NO,  NO,      BIG, BIG,  BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MIN, S16,       BIG, NO,  NO,   NO,  NO,  NO,      BIG, NO,   BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MIN, F16,       BIG, NO,  NO,   NO,  NO,  NO,      BIG, NO,   BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, MIN, BF16,      BIG, NO,  NO,   NO,  NO,  NO,      BIG, NO,   BIG, BIG,  NO,  NO) \
    ROW(X, loop, COLUMN, SUM, F32,       ALL, BIG, BIG,  ALL, ALL, NO,      ALL, ALL,  ALL, NO,   ALL, NO) \
    ROW(X, loop, COLUMN, SUM, S8,        ALL, BIG, NO,   BIG, NO,  NO,      ALL, ALL,  BIG, NO,   ALL, ALL) \
    ROW(X, loop, COLUMN, SUM, U8,        ALL, BIG, NO,   BIG, NO,  NO,      ALL, ALL,  BIG, NO,   ALL, ALL) \
    ROW(X, loop, COLUMN, SUM, S16,       BIG, NO,  NO,   NO,  NO,  NO,      BIG, BIG,  BIG, NO,   BIG, BIG) \
    ROW(X, loop, COLUMN, SUM, F16,       BIG, NO,  NO,   NO,  NO,  NO,      BIG, BIG,  NO,  NO,   BIG, NO) \
    ROW(X, loop, COLUMN, SUM, BF16,      BIG, NO,  NO,   NO,  NO,  NO,      BIG, BIG,  NO,  NO,   BIG, NO) \
    ROW(X, loop, COLUMN, SHORT_SUM, S8,  ALL, BIG, BIG,  ALL, ALL, BIG,     NO,  NO,   NO,  NO,   NO,  NO) \
    ROW(X, loop, COLUMN, SHORT_SUM, U8,  ALL, BIG, BIG,  ALL, ALL, BIG,     NO,  NO,   NO,  NO,   NO,  NO) \
    ROW(X, loop, COLUMN, SQUARES, F32,   BIG, NO,  NO,   NO,  NO,  NO,      BIG, NO,   NO,  NO,   NO,  NO) \
    ROW(X, loop, COLUMN, SQUARES, F16,   BIG, NO,  NO,   NO,  NO,  NO,      BIG, NO,   NO,  NO,   NO,  NO) \
    ROW(X, loop, COLUMN, SQUARES, BF16,  BIG, NO,  NO,   NO,  NO,  NO,      BIG, NO,   NO,  NO,   NO,  NO) \
    IF_DOUBTS( \
    ROW(X, loop, COLUMN, HASTY_MAX, F32, ALL, BIG, BIG,  ALL, ALL, NO,      ALL, ALL,  NO,  NO,   NO,  NO)) \
    IF_FLUSHES( \
    ROW(X, loop, COLUMN, GRADUAL_SUM, F32,      ALL, BIG, BIG, ALL, ALL, NO, ALL, ALL, NO,  NO,   ALL, NO) \
    ROW(X, loop, COLUMN, GRADUAL_SUM, BF16,     BIG, NO,  NO,  NO,  NO,  NO, BIG, BIG, NO,  NO,   BIG, NO) \
    ROW(X, loop, COLUMN, GRADUAL_SQUARES, F32,  BIG, NO,  NO,  NO,  NO,  NO, BIG, NO,  NO,  NO,   NO,  NO) \
    ROW(X, loop, COLUMN, GRADUAL_SQUARES, BF16, BIG, NO,  NO,  NO,  NO,  NO, BIG, NO,  NO,  NO,   NO,  NO))

#define ANY_TAPS(a, ...)                           a /* Any small window. */
#define FIXED_WIDE(a, b, ...)                      b /* Unrolled, on wide pixels. */
#define FIXED_TAPS(a, b, c, ...)                   c /* Other unrolled loops. */
#define PAIRS(a, b, c, d, ...)                     d /* Planar rows, 2 wide. */
#define THREES(a, b, c, d, e, ...)                 e /* 3 wide. */
#define SHORT_ROWS(a, b, c, d, e, f, ...)          f /* Two rows to a vector. */
#define LONG_WINDOWS(a, b, c, d, e, f, g, ...)     g
#define PLANES(a, b, c, d, e, f, g, h, ...)        h
#define IN_ORDER(a, b, c, d, e, f, g, h, i, ...)   i
#define INDEXED(a, b, c, d, e, f, g, h, i, j, ...) j
#define AVERAGES(a, b, c, d, e, f, g, h, i, j, k, ...) k /* Finishing totals in memory. */
#define CODES(a, b, c, d, e, f, g, h, i, j, k, l)  l /* Requantising. */
// clang-format on

#define CELL_ALL(...) __VA_ARGS__
#define CELL_NO(...)
#if SIMD_FEW_KINDS
#define CELL_BIG CELL_NO
#else
#define CELL_BIG CELL_ALL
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

#define CELL_NAMED(cell) CELL_##cell
#define CELL(cell) CELL_NAMED(cell)
#define ROW(X, loop, COLUMN, reduction, dtype, ...)                                                \
    CELL(COLUMN(__VA_ARGS__))(X(loop, reduction, dtype))

#define COPY_FOR_KIND(loop, reduction, dtype)                                                      \
    static void loop##_##reduction##_##dtype(const void *work) {                                   \
        loop(work, KIND(REDUCE_##reduction, NNPOOL_##dtype));                                      \
    }
#define CASE_FOR_KIND(loop, reduction, dtype)                                                      \
    case KIND(REDUCE_##reduction, NNPOOL_##dtype): return loop##_##reduction##_##dtype;

/* Gives a loop's copy for a kind, or NULL. */
typedef loop_function *loop_copies(int kind);

/* Compiles `loop(work, kind)` once for each kind in a column, and defines its loop_copies,
 * `loop_for()`. */
#define SPECIALISE(loop, COLUMN)                                                                   \
    KIND_TABLE(COPY_FOR_KIND, loop, COLUMN)                                                        \
    static loop_function *loop##_for(int kind) {                                                   \
        (void)(loop); /* The column may be empty. */                                               \
        switch (kind) {                                                                            \
            KIND_TABLE(CASE_FOR_KIND, loop, COLUMN)                                                \
        default: return NULL;                                                                      \
        }                                                                                          \
    }

#endif

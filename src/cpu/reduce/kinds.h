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
 *                        any  fixed     planar rows    long      ordered   finish    general
 *                        taps wide all  2    3    short     plane     index avg codes scan lane */
#define KIND_TABLE(X, u) \
    X(u, MAX, F32,        ALL, BIG, BIG, ALL, ALL, NO,  ALL, ALL, ALL, ALL, NO,  NO,  ALL, ALL) \
    X(u, MAX, S8,         ALL, BIG, BIG, ALL, ALL, BIG, ALL, ALL, BIG, BIG, NO,  NO,  ALL, ALL) \
    X(u, MAX, U8,         ALL, BIG, BIG, ALL, ALL, BIG, ALL, ALL, BIG, BIG, NO,  NO,  ALL, ALL) \
    X(u, MAX, S16,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  BIG, BIG, NO,  NO,  ALL, ALL) \
    X(u, MAX, U16,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  NO,  NO,  NO,  NO,  ALL, ALL) \
    X(u, MAX, F16,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  BIG, BIG, NO,  NO,  ALL, NO) \
    X(u, MAX, BF16,       BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  BIG, BIG, NO,  NO,  ALL, NO) \
    X(u, MIN, F32,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, BIG, BIG, BIG, NO,  NO,  ALL, ALL) \
    X(u, MIN, S8,         BIG, NO,  NO,  NO,  NO,  NO,  BIG, BIG, BIG, BIG, NO,  NO,  ALL, ALL) \
    X(u, MIN, U8,         BIG, NO,  NO,  NO,  NO,  NO,  BIG, BIG, BIG, BIG, NO,  NO,  ALL, ALL) \
    X(u, MIN, S16,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  BIG, BIG, NO,  NO,  ALL, ALL) \
    X(u, MIN, U16,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  NO,  NO,  NO,  NO,  ALL, ALL) \
    X(u, MIN, F16,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  BIG, BIG, NO,  NO,  ALL, NO) \
    X(u, MIN, BF16,       BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  BIG, BIG, NO,  NO,  ALL, NO) \
    X(u, SUM, F32,        ALL, BIG, BIG, ALL, ALL, NO,  ALL, ALL, ALL, NO,  ALL, NO,  ALL, ALL) \
    X(u, SUM, S8,         ALL, BIG, NO,  BIG, NO,  NO,  ALL, ALL, BIG, NO,  ALL, ALL, ALL, NO) \
    X(u, SUM, U8,         ALL, BIG, NO,  BIG, NO,  NO,  ALL, ALL, BIG, NO,  ALL, ALL, ALL, NO) \
    X(u, SUM, S16,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, BIG, BIG, NO,  BIG, ALL, ALL, NO) \
    X(u, SUM, U16,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  NO,  NO,  NO,  ALL, ALL, NO) \
    X(u, SUM, F16,        BIG, NO,  NO,  NO,  NO,  NO,  BIG, BIG, NO,  NO,  BIG, NO,  BIG, NO) \
    X(u, SUM, BF16,       BIG, NO,  NO,  NO,  NO,  NO,  BIG, BIG, NO,  NO,  BIG, NO,  BIG, NO) \
    X(u, SHORT_SUM, S8,   ALL, BIG, BIG, ALL, ALL, BIG, NO,  NO,  NO,  NO,  NO,  NO,  ALL, NO) \
    X(u, SHORT_SUM, U8,   ALL, BIG, BIG, ALL, ALL, BIG, NO,  NO,  NO,  NO,  NO,  NO,  ALL, NO) \
    X(u, SQUARES, F32,    BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  NO,  NO,  NO,  NO,  ALL, NO) \
    X(u, SQUARES, F16,    BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO) \
    X(u, SQUARES, BF16,   BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO) \
    IF_DOUBTS( \
    X(u, HASTY_MAX, F32,  ALL, BIG, BIG, ALL, ALL, NO,  ALL, ALL, NO,  NO,  NO,  NO,  ALL, ALL)) \
    IF_FLUSHES( \
    X(u, GRADUAL_SUM, F32, \
                          ALL, BIG, BIG, ALL, ALL, NO,  ALL, ALL, NO,  NO,  ALL, NO,  ALL, ALL) \
    X(u, GRADUAL_SUM, BF16, \
                          BIG, NO,  NO,  NO,  NO,  NO,  BIG, BIG, NO,  NO,  BIG, NO,  BIG, NO) \
    X(u, GRADUAL_SQUARES, F32, \
                          BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  NO,  NO,  NO,  NO,  ALL, NO) \
    X(u, GRADUAL_SQUARES, BF16, \
                          BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO,  NO,  NO,  NO,  NO,  BIG, NO)) \
    /* Only the general kernel has these. */ \
    LANE_KIND(X, u, MAX, F64) LANE_KIND(X, u, MIN, F64) LANE_KIND(X, u, SUM, F64) \
    LANE_KIND(X, u, SUM, S32) LANE_KIND(X, u, SHORT_SUM, S16) \
    LANE_KIND(X, u, MAX, S64) LANE_KIND(X, u, MAX, PAIR) \
    FOR_INTEGERS(X, u, WIDE_SUM, ALL) FOR_FLOATS(X, u, WIDE_SUM) FOR_FLOATS(X, u, WIDE_SQUARES) \
    FOR_FLOATS(X, u, POWERS) FOR_FLOATS(X, u, MAGNITUDE) \
    FOR_INTEGERS(X, u, INDEXED_MAX, BIG) FOR_FLOATS(X, u, INDEXED_MAX) \
    FOR_INTEGERS(X, u, INDEXED_MIN, BIG) FOR_FLOATS(X, u, INDEXED_MIN)

#define GENERAL_ONLY(X, u, reduction, type, scan, lane) \
    X(u, reduction, type, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, scan, lane)
#define LANE_KIND(X, u, reduction, type) GENERAL_ONLY(X, u, reduction, type, ALL, ALL)
#define FOR_INTEGERS(X, u, reduction, sets) \
    GENERAL_ONLY(X, u, reduction, S8, sets, NO) GENERAL_ONLY(X, u, reduction, U8, sets, NO) \
    GENERAL_ONLY(X, u, reduction, S16, sets, NO) GENERAL_ONLY(X, u, reduction, U16, sets, NO)
#define FOR_FLOATS(X, u, reduction) \
    GENERAL_ONLY(X, u, reduction, F32, ALL, NO) GENERAL_ONLY(X, u, reduction, F64, BIG, NO) \
    GENERAL_ONLY(X, u, reduction, F16, BIG, NO) GENERAL_ONLY(X, u, reduction, BF16, BIG, NO)

#define ANY_TAPS(a, ...) a /* small_window: any window */
#define FIXED_WIDE(a, b, ...) b /* unrolled, on wide pixels */
#define FIXED_TAPS(a, b, c, ...) c /* other unrolled loops */
#define PAIRS(a, b, c, d, ...) d /* planar_window: 2 wide */
#define THREES(a, b, c, d, e, ...) e /* 3 wide, and the 3x3s */
#define SHORT_ROWS(a, b, c, d, e, f, ...) f /* two rows to a vector */
#define LONG_WINDOWS(a, b, c, d, e, f, g, ...) g /* long_reduction */
#define PLANES(a, b, c, d, e, f, g, h, ...) h /* planar_global */
#define IN_ORDER(a, b, c, d, e, f, g, h, i, ...) i /* ordered */
#define INDEXED(a, b, c, d, e, f, g, h, i, j, ...) j /* its search */
#define AVERAGES(a, b, c, d, e, f, g, h, i, j, k, ...) k /* finishing totals */
#define CODES(a, b, c, d, e, f, g, h, i, j, k, l, ...) l /* requantising */
#define SCANS(a, b, c, d, e, f, g, h, i, j, k, l, m, ...) m /* general */
#define LANE_KINDS(a, b, c, d, e, f, g, h, i, j, k, l, m, n) n /* its ladder */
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
        loop(work, KIND(REDUCE_##reduction, NNPOOL_##type));                                         \
    }
#define CASE_FOR_KIND(loop, reduction, type)                                                       \
    case KIND(REDUCE_##reduction, NNPOOL_##type): return loop##_##reduction##_##type;

/* Gives a loop's copy for a kind, or NULL. */
typedef loop_function *loop_copies(int kind);

/* Compiles `loop(work, kind)` once for each kind in a column, and defines its loop_copies,
 * `loop_for()`. */
#define SPECIALISE(loop, COLUMN)                                                                   \
    KIND_TABLE(FOR_CELL, (COPY_FOR_KIND, loop, COLUMN))                                                        \
    static loop_function *loop##_for(int kind) {                                                   \
        (void)(loop); /* The column may be empty. */                                               \
        switch (kind) {                                                                            \
            KIND_TABLE(FOR_CELL, (CASE_FOR_KIND, loop, COLUMN))                                                \
        default: return NULL;                                                                      \
        }                                                                                          \
    }

#endif

/* Which steps of a formula the dialects of this build use. As in switches.h, each function is a
 * constant for a constant argument, so the compiler drops the code that it guards. */
#ifndef NNPOOL_BUILT_STEPS_H
#define NNPOOL_BUILT_STEPS_H

#include "base/switches.h"
#include "problem/dialect_table.h"
#include "problem/formula.h"

/* A dialect needs its own rows and those that it falls back on. If it requantises, it also needs
 * the default dialect's rows, which requantise a max. */
#define ROWS_NEEDED(name, requantises, indexes_planes, otherwise)                                  \
    | (BUILT_DIALECTS & 1U << NNPOOL_DIALECT_##name                                                \
           ? 1 << NNPOOL_DIALECT_##name | 1 << NNPOOL_DIALECT_##otherwise |                        \
                 (requantises) << NNPOOL_DIALECT_DEFAULT                                           \
           : 0)
enum { DIALECTS_NEEDED = 0 EACH_DIALECT(ROWS_NEEDED) };

#define STEP_IF_NEEDED(dialect, step) | (DIALECTS_NEEDED >> (dialect) & 1) << (step)
#define CORE_OF_ROW(name, when, core, tie, zero, ratio, then)                                      \
    STEP_IF_NEEDED(NNPOOL_DIALECT_##name, CORE_##core)
#define ZERO_OF_ROW(name, when, core, tie, zero, ratio, then)                                      \
    STEP_IF_NEEDED(NNPOOL_DIALECT_##name, ZERO_##zero)
#define THEN_OF_ROW(name, when, core, tie, zero, ratio, then)                                      \
    STEP_IF_NEEDED(NNPOOL_DIALECT_##name, THEN_##then)
enum {
    BUILT_CORES = 0 EACH_AVERAGE(CORE_OF_ROW),
    BUILT_ZEROS = 0 EACH_AVERAGE(ZERO_OF_ROW),
    BUILT_THENS = 0 EACH_AVERAGE(THEN_OF_ROW),
};

ALWAYS_INLINE bool has_core(enum core core) { return BUILT_CORES >> core & 1; }
ALWAYS_INLINE bool has_zero(enum zero zero) { return BUILT_ZEROS >> zero & 1; }
ALWAYS_INLINE bool has_then(enum then then) { return BUILT_THENS >> then & 1; }

#endif

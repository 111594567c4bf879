/* Which steps go together. The scalar, vector, Cortex-M and OpenCL finishes give the same bits for
 * every formula that is defined here, and may assume that they meet no other. tests/formulas tries
 * each one, and rejects any other in the dialect table, so the library need not ask at run time. */
#ifndef NNPOOL_DEFINED_FORMULAS_H
#define NNPOOL_DEFINED_FORMULAS_H

#include "problem/dialect.h"

/* What a formula may be asked to do. */
struct demands {
    bool new_zero_point, new_scale, words;
};

static inline const char *fault_in_core(struct formula f) {
    switch (f.core) {
    case CORE_DIVIDE:
    case CORE_FLOAT_DIVIDE:
        if (f.ratio != RATIO_NONE)
            return "a division has no ratio";
        return f.zero == ZERO_BEFORE ? "a division has no float to add ZERO_BEFORE to" : NULL;
    case CORE_MULTIPLY:
        if (f.ratio == RATIO_NONE || f.ratio == RATIO_MEAN)
            return "CORE_MULTIPLY needs a float ratio";
        return f.then == THEN_MINDSPORE ? "it has two multipliers, and a scaler holds one" : NULL;
    case CORE_FIXED:
        if (f.ratio != RATIO_SCALES && f.ratio != RATIO_MEAN)
            return "CORE_FIXED needs a ratio of the scales";
        if (f.zero == ZERO_BEFORE)
            return "CORE_FIXED has no float to add ZERO_BEFORE to";
        return f.tie == TIE_EVEN ? "CORE_FIXED cannot round ties to even" : NULL;
    case CORE_PER_TAP:
        return f.tie == TIE_EVEN && f.zero == ZERO_BEFORE && f.ratio == RATIO_NONE
                   ? NULL
                   : "CORE_PER_TAP goes only with TIE_EVEN, ZERO_BEFORE and RATIO_NONE";
    case CORE_AFFINE:
        return f.tie == TIE_EVEN && f.zero == ZERO_RAW && f.ratio == RATIO_SCALES
                   ? NULL
                   : "CORE_AFFINE goes only with TIE_EVEN, ZERO_RAW and RATIO_SCALES";
    default: return "its core is unknown";
    }
}

static inline const char *fault_in_quantisation(struct formula f, struct demands demands) {
    if (f.core == CORE_AFFINE)
        return f.then == THEN_NOTHING ? NULL : "CORE_AFFINE has requantised already";
    const bool scales = f.ratio == RATIO_SCALES || f.ratio == RATIO_MEAN || f.core == CORE_PER_TAP;
    if (f.zero == ZERO_RAW && scales)
        return "ZERO_RAW would scale the zero point too";
    if (f.then != THEN_NOTHING)
        return f.zero == ZERO_RAW ? NULL : "a second step needs the stored value: ZERO_RAW";
    if (demands.new_scale && !scales)
        return "no step applies the output's scale";
    return demands.new_zero_point && f.zero == ZERO_RAW ? "no step applies the output's zero point"
                                                        : NULL;
}

/* Why the formula is not defined, or NULL if it is. */
static inline const char *formula_fault(struct formula f, struct demands demands) {
    const bool is_blocked_mean = f.core == CORE_FIXED && f.tie == TIE_UP_IN_BLOCKS &&
                                 f.zero == ZERO_IN_OFFSET && f.ratio == RATIO_SCALES;
    if ((f.tie == TIE_UP_IN_BLOCKS || f.zero == ZERO_IN_OFFSET) &&
        (!is_blocked_mean || demands.words))
        return "TIE_UP_IN_BLOCKS and ZERO_IN_OFFSET need each other, CORE_FIXED, RATIO_SCALES and "
               "8-bit types";
    const char *fault = fault_in_core(f);
    return fault ? fault : fault_in_quantisation(f, demands);
}

#endif

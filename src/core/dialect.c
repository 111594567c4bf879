#include "core/dialect.h"

#include "core/compiler.h"

struct dialect {
    struct formula same_quant, same_scale, rescaled;
};

static const struct dialect dialects[] = {
    [NNPOOL_DIALECT_DEFAULT] = {.same_quant = {CORE_DIVIDE, TIE_EVEN, ZERO_AFTER},
                                .same_scale = {CORE_DIVIDE, TIE_EVEN, ZERO_AFTER},
                                .rescaled = {CORE_MULTIPLY, TIE_EVEN, ZERO_AFTER}},
    [NNPOOL_DIALECT_TFLITE] = {.same_quant = {CORE_DIVIDE, TIE_AWAY, ZERO_RAW}},
};

const struct formula *nnpool_formula(const nnpool_desc *desc, nnpool_quant in, nnpool_quant out) {
    if ((uint32_t)desc->dialect >= COUNT_OF(dialects))
        return NULL;
    const struct dialect *dialect = &dialects[desc->dialect];
    if (in.scale != out.scale)
        return &dialect->rescaled;
    return in.zero_point == out.zero_point ? &dialect->same_quant : &dialect->same_scale;
}

#include "problem/dialect.h"

#include "problem/built_steps.h"
#include "problem/dialect_table.h"
#include "problem/problem.h"

/* The cases that a runtime tells apart. */
enum when {
    ALWAYS,
    SAME_SCALE,
    BYTES,
    WHOLE_INPUT,
    TORCH_INTERLEAVED, /* Whatever PyTorch holds or treats as channels-last. */
    TORCH_ADAPTIVE,
    QNNPACK,
    ONEDNN_JIT,
    XNNPACK,
};

struct rule {
    uint8_t dialect, when;
    struct formula formula;
};

#define RULE(name, when, core, tie, zero, ratio, then)                                             \
    {NNPOOL_DIALECT_##name,                                                                        \
     when,                                                                                         \
     {CORE_##core, TIE_##tie, ZERO_##zero, RATIO_##ratio, THEN_##then}},
static const struct rule averages[] = {EACH_AVERAGE(RULE)};

struct dialect {
    bool requantises;
    bool indexes_planes;
    uint8_t otherwise; /* Whose averages apply where its own do not. */
};

#define DIALECT(name, requantises, indexes_planes, otherwise)                                      \
    [NNPOOL_DIALECT_##name] = {requantises, indexes_planes, NNPOOL_DIALECT_##otherwise},
static const struct dialect dialects[] = {EACH_DIALECT(DIALECT)};
_Static_assert(COUNT_OF(dialects) <= LONGEST_SET, "a build must be able to list every dialect");

bool nnpool_is_dialect(int32_t dialect) { return (uint32_t)dialect < COUNT_OF(dialects); }
bool nnpool_dialect_requantises(int32_t dialect) { return dialects[dialect].requantises; }
bool nnpool_dialect_indexes_planes(int32_t dialect) { return dialects[dialect].indexes_planes; }

static bool is_whole_input(const struct problem *p) {
    for (int i = 0; i < AXES; i++)
        if (!is_whole(&p->axis[i]) || p->axis[i].pad_after)
            return false;
    return true;
}

/* Runtimes tell the layout from the strides, and the strides of a tensor with one channel or one
 * pixel fit both layouts. */
static bool looks_channels_last(const nnpool_desc *desc, const struct problem *p) {
    return desc->layout == NNPOOL_CHANNELS_LAST || desc->shape[1] == 1 ||
           (p->axis[DEPTH].in == 1 && p->axis[HEIGHT].in == 1 && p->axis[WIDTH].in == 1);
}

/* oneDNN's vector kernel declines dilation, and tensors that one SSE register would overrun. */
static bool is_onednn_jit(const nnpool_desc *desc, const struct problem *p) {
    if (!looks_channels_last(desc, p) || (p->planes.count > 1 && !has_one_window(p)))
        return false;
    int64_t elements = (int64_t)p->batch.count * p->planes.count * p->channels;
    for (int i = 0; i < AXES; i++) {
        if (desc->dilation[i] > 1)
            return false;
        elements *= lesser(p->axis[i].in, p->axis[i].out);
    }
    return elements >= 16;
}

/* Beyond this ratio of the scales, XNNPACK's float32 offset loses the output's zero point. */
static bool is_xnnpack_mean(const nnpool_desc *desc, const struct finish *finish) {
    return dtype_bytes(desc->dtype) == 1 && finish->in.scale / finish->out.scale <= 0x1p16F;
}

static bool applies(enum when when, const nnpool_desc *desc, const struct problem *p) {
    const bool bins = desc->flags & (NNPOOL_ADAPTIVE | NNPOOL_GLOBAL);
    switch (when) {
    case SAME_SCALE: return p->finish.in.scale == p->finish.out.scale;
    case BYTES: return dtype_bytes(desc->dtype) == 1;
    case WHOLE_INPUT: return is_whole_input(p);
    case TORCH_INTERLEAVED: return looks_channels_last(desc, p) || (desc->rank == 5 && !bins);
    case TORCH_ADAPTIVE: return bins;
    case ONEDNN_JIT: return is_onednn_jit(desc, p);
    case XNNPACK: return has_core(CORE_AFFINE) && is_xnnpack_mean(desc, &p->finish);
    case QNNPACK:
        return desc->dtype == NNPOOL_U8 && desc->rank < 5 &&
               (!(desc->flags & NNPOOL_CEIL) || pads_same(desc)) && !p->axis[HEIGHT].uneven &&
               !p->axis[WIDTH].uneven;
    default: return true;
    }
}

bool nnpool_dialect_rounds_by_layout(int32_t dialect) {
    for (const struct rule *rule = averages; rule < averages + COUNT_OF(averages); rule++)
        if ((rule->dialect == dialect || rule->dialect == dialects[dialect].otherwise) &&
            (rule->when == TORCH_INTERLEAVED || rule->when == ONEDNN_JIT))
            return true;
    return false;
}

static struct formula average_formula(int32_t dialect, const nnpool_desc *desc,
                                      const struct problem *p) {
    for (;; dialect = dialects[dialect].otherwise)
        for (const struct rule *rule = averages; rule < averages + COUNT_OF(averages); rule++)
            if (rule->dialect == dialect && applies(rule->when, desc, p))
                return rule->formula;
}

struct formula nnpool_formula(const nnpool_desc *desc, const struct problem *problem) {
    struct formula formula = average_formula(desc->dialect, desc, problem);
    if (!problem->finish.requantises)
        formula.then = THEN_NOTHING;
    /* A max or min has a formula of its own only where requantising is a separate step. */
    if (desc->op != NNPOOL_AVG && formula.then == THEN_NOTHING)
        return average_formula(NNPOOL_DIALECT_DEFAULT, desc, problem);
    return formula;
}

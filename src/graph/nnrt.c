/* OpenHarmony NNRt's tagged parameter tensors. Height comes before width in them. */
#include "base/error.h"
#include "graph/build.h"

enum { KERNEL_SIZE, STRIDE, PAD_MODE, PAD, ACTIVATION, ROUND_MODE, GLOBAL, ALL };
enum { TOP, BOTTOM, LEFT, RIGHT, MOST_ELEMENTS };

static const struct {
    int32_t average_tag, max_tag; /* Either operation takes both. */
    struct parameter parameter;
} kinds[ALL] = {
    [KERNEL_SIZE] = {2, 36, {"kernel size", NNPOOL_OPERAND_S64, 2, 1, INT32_MAX}},
    [STRIDE] = {3, 37, {"stride", NNPOOL_OPERAND_S64, 2, 1, INT32_MAX}},
    [PAD_MODE] = {4, 38, {"pad mode", NNPOOL_S8, 1, 0, 2}},
    [PAD] = {5, 39, {"pad list", NNPOOL_OPERAND_S64, 4, 0, INT32_MAX}},
    [ACTIVATION] = {6, 40, {"activation", NNPOOL_S8, 1, 0, 2}},
    [ROUND_MODE] = {109, 114, {"round mode", NNPOOL_OPERAND_S32, 1, 0, 1}},
    [GLOBAL] = {110, 115, {"global", NNPOOL_OPERAND_BOOL, 1, 0, 1}},
};

struct settings {
    bool given[ALL];
    int32_t values[ALL][MOST_ELEMENTS];
};

/* ALL for an unknown tag. As in NNRt, the element count tells a pad mode from a pad list. */
static int kind_of(const nnpool_operand *operand) {
    int kind = 0;
    while (kind < ALL && operand->tag != kinds[kind].average_tag &&
           operand->tag != kinds[kind].max_tag)
        kind++;
    if (kind == PAD && element_count(operand) == 1)
        return PAD_MODE;
    return kind == PAD_MODE && element_count(operand) == MOST_ELEMENTS ? PAD : kind;
}

static nnpool_status read_settings(const nnpool_model *model, uint32_t operation,
                                   struct settings *settings, nnpool_graph_error *error) {
    const struct index_list list = model->operations[operation].parameters;
    if (list.count > ALL)
        return GRAPH_INVALID(operation, NOBODY,
                             "the count of parameters must be at most %d, not %u", ALL,
                             (unsigned)list.count);
    for (uint32_t i = 0; i < list.count; i++) {
        const nnpool_operand *operand = &model->operands[list.indices[i]].declared;
        const int kind = kind_of(operand);
        if (kind == ALL)
            return GRAPH_INVALID(operation, list.indices[i], "tag %d is not a pooling parameter's",
                                 (int)operand->tag);
        TRY(nnpool_graph_read_parameter(model, operation, list.indices[i], &kinds[kind].parameter,
                                        settings->values[kind], error));
        settings->given[kind] = true;
    }
    return NNPOOL_OK;
}

static void set_window(nnpool_desc *desc, const struct settings *settings) {
    for (int i = 0; i < 2; i++) {
        desc->window[i] = settings->values[KERNEL_SIZE][i];
        desc->stride[i] = settings->values[STRIDE][i];
    }
    if (settings->values[ROUND_MODE][0])
        desc->flags |= NNPOOL_CEIL;
    if (settings->given[PAD_MODE]) { /* A pad list does not undo a mode. */
        desc->padding = settings->values[PAD_MODE][0] ? NNPOOL_PAD_VALID : NNPOOL_PAD_SAME;
        return;
    }
    const int32_t *pads = settings->values[PAD];
    desc->pad_before[0] = pads[TOP];
    desc->pad_after[0] = pads[BOTTOM];
    desc->pad_before[1] = pads[LEFT];
    desc->pad_after[1] = pads[RIGHT];
}

nnpool_status nnpool_graph_read_nnrt(const nnpool_model *model, struct step *step,
                                     nnpool_graph_error *error) {
    static const int32_t activations[] = {NNPOOL_ACTIVATION_NONE, NNPOOL_RELU, NNPOOL_RELU6};
    struct settings settings = {0};
    TRY(read_settings(model, step->operation, &settings, error));
    step->desc.rank = 4;
    step->desc.activation = activations[settings.values[ACTIVATION][0]];
    if (settings.values[GLOBAL][0]) {
        step->desc.flags |= NNPOOL_GLOBAL;
        return NNPOOL_OK;
    }
    for (int kind = KERNEL_SIZE; kind <= STRIDE; kind++)
        if (!settings.given[kind])
            return GRAPH_INVALID(step->operation, NOBODY, "the %s parameter is missing",
                                 kinds[kind].parameter.name);
    set_window(&step->desc, &settings);
    return NNPOOL_OK;
}

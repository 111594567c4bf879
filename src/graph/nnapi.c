/* NNAPI's operand lists. Width comes before height in them. */
#include "base/error.h"
#include "graph/build.h"

enum { LEFT, RIGHT, TOP, BOTTOM, PADDING, STRIDE_W, STRIDE_H, FILTER_W, FILTER_H, FUSE, NCHW, ALL };
enum { IMPLICIT_INPUTS = 7, EXPLICIT_INPUTS = 10 };

static const struct parameter parameters[ALL] = {
    [LEFT] = {"left padding", NNPOOL_OPERAND_S32, 1, 0, INT32_MAX},
    [RIGHT] = {"right padding", NNPOOL_OPERAND_S32, 1, 0, INT32_MAX},
    [TOP] = {"top padding", NNPOOL_OPERAND_S32, 1, 0, INT32_MAX},
    [BOTTOM] = {"bottom padding", NNPOOL_OPERAND_S32, 1, 0, INT32_MAX},
    [PADDING] = {"padding code", NNPOOL_OPERAND_S32, 1, 1, 2},
    [STRIDE_W] = {"stride_w", NNPOOL_OPERAND_S32, 1, 1, INT32_MAX},
    [STRIDE_H] = {"stride_h", NNPOOL_OPERAND_S32, 1, 1, INT32_MAX},
    [FILTER_W] = {"filter_w", NNPOOL_OPERAND_S32, 1, 1, INT32_MAX},
    [FILTER_H] = {"filter_h", NNPOOL_OPERAND_S32, 1, 1, INT32_MAX},
    [FUSE] = {"fuse code", NNPOOL_OPERAND_S32, 1, 0, 3},
    [NCHW] = {"NCHW flag", NNPOOL_OPERAND_BOOL, 1, 0, 1},
};

static void describe(nnpool_desc *desc, const int32_t *values) {
    static const int32_t paddings[] = {NNPOOL_PAD_EXPLICIT, NNPOOL_PAD_SAME, NNPOOL_PAD_VALID};
    static const int32_t activations[] = {NNPOOL_ACTIVATION_NONE, NNPOOL_RELU, NNPOOL_RELU1,
                                          NNPOOL_RELU6};
    *desc = (nnpool_desc){
        .struct_size = sizeof *desc,
        .op = desc->op,
        .layout = values[NCHW] ? NNPOOL_NCHW : NNPOOL_NHWC,
        .rank = 4,
        .window = {values[FILTER_H], values[FILTER_W]},
        .stride = {values[STRIDE_H], values[STRIDE_W]},
        .pad_before = {values[TOP], values[LEFT]},
        .pad_after = {values[BOTTOM], values[RIGHT]},
        .padding = paddings[values[PADDING]],
        .dialect = NNPOOL_DIALECT_NNAPI,
        .activation = activations[values[FUSE]],
    };
}

nnpool_status nnpool_graph_read_nnapi(const nnpool_model *model, struct step *step,
                                      nnpool_graph_error *error) {
    const uint32_t count = (uint32_t)step->inputs.count;
    const bool is_explicit = count == EXPLICIT_INPUTS || count == EXPLICIT_INPUTS + 1;
    if (!is_explicit && count != IMPLICIT_INPUTS && count != IMPLICIT_INPUTS + 1)
        return GRAPH_INVALID(step->operation, NOBODY,
                             "the count of inputs must be 7, 8, 10 or 11, not %u", (unsigned)count);
    int32_t values[ALL] = {0};
    int which = is_explicit ? LEFT : PADDING;
    for (uint32_t i = 1; i < count; i++) {
        TRY(nnpool_graph_read_parameter(model, step->operation, step->inputs.indices[i],
                                        &parameters[which], &values[which], error));
        which = which == BOTTOM ? STRIDE_W : which + 1;
    }
    describe(&step->desc, values);
    step->inputs.count = 1;
    step->keeps_quant = true;
    step->zero_is_open = true;
    return NNPOOL_OK;
}

/* Walking a finished model, and the text dump built on that. */
#include "base/error.h"
#include "graph/build.h"
#include "host/writer.h"
#include "nnpool/text.h"

nnpool_status nnpool_model_visit(const nnpool_model *model, nnpool_visitor *visitor, void *context,
                                 nnpool_graph_error *error) {
    TRY(nnpool_graph_check_finished(model, error));
    if (!visitor)
        return GRAPH_INVALID(NOBODY, NOBODY, "visitor is NULL");
    for (uint32_t i = 0; i < model->operation_count; i++) {
        const struct step *step = &model->steps[i];
        const nnpool_step shown = {.struct_size = sizeof shown,
                                   .operation = step->operation,
                                   .layout = step->desc.layout,
                                   .desc = step->is_concat ? NULL : &model->shapes.descs[i],
                                   .inputs = step->inputs,
                                   .outputs = step->outputs};
        visitor(context, &shown);
    }
    return NNPOOL_OK;
}

struct dump {
    const nnpool_operand *operands;
    writer out;
};

static void put_operands(struct dump *dump, nnpool_operands list) {
    writer *out = &dump->out;
    for (uint32_t i = 0; i < list.count; i++) {
        const nnpool_operand *operand = &dump->operands[list.indices[i]];
        put(out, "%s%%%lu %s", i ? ", " : "", (unsigned long)list.indices[i],
            nnpool_graph_dtype_name(operand->dtype));
        for (int axis = 0; axis < operand->rank; axis++) {
            const long long size = operand->shape[axis];
            put(out, size == NNPOOL_OPEN ? "%c?" : "%c%lld", axis ? 'x' : '[', size);
        }
        put(out, "]");
    }
}

static void put_step(void *context, const nnpool_step *step) {
    struct dump *dump = context;
    writer *out = &dump->out;
    put(out, "%lu: ", (unsigned long)step->operation);
    put_operands(dump, step->outputs);
    put(out, " = %s(", step->desc ? nnpool_name(NNPOOL_NAME_OP, step->desc->op) : "concat");
    put_operands(dump, step->inputs);
    put(out, ") ");
    if (step->desc)
        out->length += nnpool_format_flags(step->desc, cursor(out), room_left(out));
    else
        put(out, "--layout %s",
            nnpool_layout_name(step->layout, dump->operands[step->outputs.indices[0]].rank));
    put(out, "\n");
}

size_t nnpool_model_dump(const nnpool_model *model, char *text, size_t size) {
    struct dump dump = {model ? model->shapes.operands : NULL, start_writing(text, size)};
    nnpool_model_visit(model, put_step, &dump, NULL);
    return dump.out.length;
}

/* Walking a finished model, and the text dump built on that. */
#include <stdio.h>

#include "core/error.h"
#include "graph/build.h"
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
    char *text;
    size_t size;
    size_t length; /* Goes on counting once the text is full. */
};

static size_t room(const struct dump *dump) {
    return dump->length < dump->size ? dump->size - dump->length : 0;
}

static char *cursor(const struct dump *dump) {
    return room(dump) ? dump->text + dump->length : NULL;
}

static void put(struct dump *dump, const char *text) {
    dump->length += (size_t)snprintf(cursor(dump), room(dump), "%s", text);
}

static void put_number(struct dump *dump, int64_t number) {
    if (number == NNPOOL_OPEN)
        put(dump, "?");
    else
        dump->length += (size_t)snprintf(cursor(dump), room(dump), "%lld", (long long)number);
}

static void put_operands(struct dump *dump, nnpool_operands list) {
    for (uint32_t i = 0; i < list.count; i++) {
        const nnpool_operand *operand = &dump->operands[list.indices[i]];
        put(dump, i ? ", %" : "%");
        put_number(dump, list.indices[i]);
        put(dump, " ");
        put(dump, nnpool_graph_dtype_name(operand->dtype));
        for (int axis = 0; axis < operand->rank; axis++) {
            put(dump, axis ? "x" : "[");
            put_number(dump, operand->shape[axis]);
        }
        put(dump, "]");
    }
}

static void put_step(void *context, const nnpool_step *step) {
    struct dump *dump = context;
    put_number(dump, step->operation);
    put(dump, ": ");
    put_operands(dump, step->outputs);
    put(dump, " = ");
    put(dump, step->desc ? nnpool_name(NNPOOL_NAME_OP, step->desc->op) : "concat");
    put(dump, "(");
    put_operands(dump, step->inputs);
    put(dump, ") ");
    if (step->desc) {
        dump->length += nnpool_format_flags(step->desc, cursor(dump), room(dump));
    } else {
        put(dump, "--layout ");
        put(dump, nnpool_layout_name(step->layout, dump->operands[step->outputs.indices[0]].rank));
    }
    put(dump, "\n");
}

size_t nnpool_model_dump(const nnpool_model *model, char *text, size_t size) {
    struct dump dump = {model ? model->shapes.operands : NULL, text, size, 0};
    if (size)
        text[0] = '\0';
    nnpool_model_visit(model, put_step, &dump, NULL);
    return dump.length;
}

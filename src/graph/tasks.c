/* Turns stages into tasks. Where possible, a tensor is stored directly in its slice of a
 * concatenation, so that joining needs no copy. The other slices are copied. */
#include "graph/compiled.h"
#include "graph/memory.h"

/* By operand. */
struct home {
    struct location place;
    bool is_movable;  /* Written by a step that can write a slice, and not placed yet. */
    unsigned layouts; /* A bit for the layout of each concatenation that reads or writes it. */
};

static size_t product(const nnpool_operand *tensor, int first_axis, int end_axis) {
    size_t elements = 1;
    for (int i = first_axis; i < end_axis; i++)
        elements *= (size_t)tensor->shape[i];
    return elements;
}

/* The run of bytes that a tensor brings to each row of a concatenation. */
static size_t row_bytes(const nnpool_operand *tensor, int32_t layout) {
    return product(tensor, channel_axis(layout, tensor->rank), tensor->rank) *
           nnpool_graph_element_bytes(tensor->dtype);
}

static void give_buffer(nnpool_compiled *compiled, struct home *homes, uint32_t operand) {
    homes[operand].place.buffer = (uint32_t)compiled->buffer_count;
    homes[operand].is_movable = false;
    compiled->buffers[compiled->buffer_count++] =
        (struct buffer){operand, nnpool_graph_operand_bytes(&compiled->shapes.operands[operand]),
                        compiled->model->operands[operand].value};
}

static void list_buffers(nnpool_compiled *compiled, struct home *homes) {
    const nnpool_model *model = compiled->model;
    compiled->buffers[compiled->buffer_count++].operand = NOBODY;
    for (uint32_t i = 0; i < model->inputs.count; i++)
        give_buffer(compiled, homes, model->inputs.indices[i]);
    for (uint32_t i = 0; i < model->outputs.count; i++)
        give_buffer(compiled, homes, model->outputs.indices[i]);
    for (uint32_t i = 0; i < model->operation_count; i++)
        for (uint32_t j = 0; j < model->steps[i].inputs.count; j++) {
            const uint32_t operand = model->steps[i].inputs.indices[j];
            if (model->operands[operand].value && homes[operand].place.buffer == ARENA)
                give_buffer(compiled, homes, operand);
        }
}

static void survey(const nnpool_compiled *compiled, struct home *homes) {
    const nnpool_model *model = compiled->model;
    for (uint32_t i = 0; i < model->operand_count; i++)
        homes[i].place.host = i;
    for (uint32_t i = 0; i < model->operation_count; i++) {
        const struct step *step = &model->steps[i];
        const uint32_t output = step->outputs.indices[0];
        /* Indices are always dense. */
        homes[output].is_movable = nnpool_dtype_bytes(compiled->shapes.operands[output].dtype);
        if (!step->is_concat)
            continue;
        homes[output].layouts |= 1U << step->desc.layout;
        for (uint32_t j = 0; j < step->inputs.count; j++)
            homes[step->inputs.indices[j]].layouts |= 1U << step->desc.layout;
    }
}

/* A tensor that is joined along two different axes stays dense, so every copy is a rectangle. */
static void move_into_slices(const nnpool_compiled *compiled, struct home *homes,
                             const struct step *concat) {
    struct location slice = homes[concat->outputs.indices[0]].place;
    for (uint32_t i = 0; i < concat->inputs.count; i++) {
        const uint32_t input = concat->inputs.indices[i];
        if (homes[input].is_movable && homes[input].layouts == 1U << concat->desc.layout) {
            homes[input].place = slice;
            homes[input].is_movable = false;
        }
        slice.offset += row_bytes(&compiled->shapes.operands[input], concat->desc.layout);
    }
}

static void add_copies(nnpool_compiled *compiled, const struct home *homes,
                       const struct step *concat) {
    const nnpool_operand *operands = compiled->shapes.operands;
    const int32_t layout = concat->desc.layout;
    struct location slice = homes[concat->outputs.indices[0]].place;
    for (uint32_t i = 0; i < concat->inputs.count; i++) {
        const nnpool_operand *input = &operands[concat->inputs.indices[i]];
        const struct location source = homes[concat->inputs.indices[i]].place;
        const struct rectangle copy = {
            product(input, 0, channel_axis(layout, input->rank)), row_bytes(input, layout),
            row_bytes(&operands[source.host], layout), row_bytes(&operands[slice.host], layout)};
        const bool is_there = source.host == slice.host && source.offset == slice.offset;
        if (!is_there && copy.rows && copy.row_bytes)
            compiled->tasks[compiled->task_count++] =
                (struct task){.operation = concat->operation,
                              .is_copy = true,
                              .places = {source, slice, {.host = NOBODY}},
                              .copy = copy};
        slice.offset += copy.row_bytes;
    }
}

static void copy_strides(int64_t *strides, const nnpool_operand *host) {
    for (int i = 0; i < host->rank; i++)
        strides[i] = (int64_t)product(host, i + 1, host->rank);
}

static void add_pool(nnpool_compiled *compiled, const struct home *homes,
                     const struct stage *stage) {
    if (!stage->desc.shape[0])
        return;
    const struct step *step = stage->step;
    const uint32_t target = step->outputs.indices[0];
    struct task *task = &compiled->tasks[compiled->task_count++];
    *task =
        (struct task){.operation = step->operation,
                      .places = {homes[stage->source].place, homes[target].place, {.host = NOBODY}},
                      .desc = stage->desc};
    const nnpool_operands with_indices = step->inputs.count > 1 ? step->inputs : step->outputs;
    if (with_indices.count > 1)
        task->places[INDEX_TENSOR] = homes[with_indices.indices[1]].place;
    const nnpool_operand *operands = compiled->shapes.operands;
    if (task->places[SOURCE].host != stage->source) {
        task->desc.flags |= NNPOOL_HAS_INPUT_STRIDES;
        copy_strides(task->desc.input_strides, &operands[task->places[SOURCE].host]);
    }
    if (task->places[TARGET].host != target) {
        task->desc.flags |= NNPOOL_HAS_OUTPUT_STRIDES;
        copy_strides(task->desc.output_strides, &operands[task->places[TARGET].host]);
    }
}

bool nnpool_graph_list_tasks(nnpool_compiled *compiled, const struct stage *stages) {
    const nnpool_model *model = compiled->model;
    size_t reads = 0;
    for (uint32_t i = 0; i < model->operation_count; i++)
        reads += model->steps[i].inputs.count;
    compiled->tasks = graph_allocate(reads, sizeof *compiled->tasks);
    compiled->buffers = graph_allocate(first_output(model) + model->outputs.count + reads,
                                       sizeof *compiled->buffers);
    struct home *homes = graph_allocate(model->operand_count, sizeof *homes);
    if (!compiled->tasks || !compiled->buffers || !homes) {
        free(homes);
        return false;
    }
    survey(compiled, homes);
    list_buffers(compiled, homes);
    /* Backwards, so that a concatenation has its own place before its slices get theirs. */
    for (uint32_t i = model->operation_count; i--;)
        if (model->steps[i].is_concat)
            move_into_slices(compiled, homes, &model->steps[i]);
    for (uint32_t i = 0; i < model->operation_count; i++) {
        if (stages[i].step->is_concat)
            add_copies(compiled, homes, stages[i].step);
        else
            add_pool(compiled, homes, &stages[i]);
    }
    free(homes);
    return true;
}

/* One task's share of an nnacl pooling, in terms that no version of nnacl's headers changes. */
#ifndef NNPOOL_NNACL_TASK_H
#define NNPOOL_NNACL_TASK_H

#include <nnpool/nnpool.h>

#include "../common/spatial_axis.h"

/* Bytes of stack that a task lends to its kernel. Wide windows need them to be fast. */
#ifndef NNPOOL_NNACL_WORKSPACE
#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
#define NNPOOL_NNACL_WORKSPACE 32768
#else
#define NNPOOL_NNACL_WORKSPACE 1
#endif
#endif

struct pooling {
    struct spatial_axis height, width;
    int32_t batch, channels;
    nnpool_quant input_quant, output_quant;
};

struct task {
    int32_t op, dialect, id, count;
};

static nnpool_desc describe_arithmetic(const struct pooling *p, struct task task) {
    return (nnpool_desc){.struct_size = sizeof(nnpool_desc),
                         .flags = NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT,
                         .op = task.op,
                         .dtype = NNPOOL_S8,
                         .rank = 4,
                         .shape = {1, 1, 1, 1},
                         .window = {1, 1},
                         .dialect = task.dialect,
                         .input_quant = p->input_quant,
                         .output_quant = p->output_quant};
}

/* In nnacl, the max of a window with no input is the lowest code, requantised. */
static bool fill_empty_maxima(const struct pooling *p, struct task task, int8_t *output) {
    const nnpool_desc one_tap = describe_arithmetic(p, task);
    const int8_t lowest = INT8_MIN;
    int8_t code = 0;
    if (nnpool_pool(&one_tap, &lowest, 1, &code, 1, NULL) != NNPOOL_OK)
        return false;
    const ptrdiff_t image = (ptrdiff_t)p->height.out * p->width.out * p->channels;
    for (int32_t i = 0; i < p->batch; i++)
        fill_empty_windows(&p->height, &p->width, p->channels, code, output + (i * image));
    return true;
}

/* Describes only `outputs` along one axis, and returns the first input that they read. */
static int32_t describe_axis(nnpool_desc *desc, int axis, const struct spatial_axis *s,
                             struct interval outputs) {
    const int32_t skipped = inputs_of(s, outputs.first).first;
    desc->shape[axis + 1] = s->in - skipped;
    desc->window[axis] = s->window;
    desc->stride[axis] = s->stride;
    desc->pad_before[axis] = (int32_t)(skipped - start_of_window(s, outputs.first));
    desc->output_size[axis] = outputs.end - outputs.first;
    return skipped;
}

static void set_dense_strides(int64_t *strides, int64_t height, int64_t width, int64_t channels) {
    strides[3] = 1;
    strides[2] = channels;
    strides[1] = width * channels;
    strides[0] = height * strides[1];
}

static bool pool_part(const struct pooling *p, struct task task, struct interval rows,
                      struct interval columns, const int8_t *input, int8_t *output) {
    nnpool_desc desc = describe_arithmetic(p, task);
    desc.flags |= NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES;
    desc.shape[0] = p->batch;
    desc.shape[3] = p->channels;
    set_dense_strides(desc.input_strides, p->height.in, p->width.in, p->channels);
    set_dense_strides(desc.output_strides, p->height.out, p->width.out, p->channels);
    input += describe_axis(&desc, 0, &p->height, rows) * desc.input_strides[1];
    input += describe_axis(&desc, 1, &p->width, columns) * desc.input_strides[2];
    output += (rows.first * desc.output_strides[1]) + (columns.first * desc.output_strides[2]);

    /* nnacl passes no workspace and no sizes, so the buffers are taken to suffice. */
    unsigned char workspace[NNPOOL_NNACL_WORKSPACE];
    const nnpool_options options = {.struct_size = sizeof options,
                                    .flags = NNPOOL_HAS_WORKSPACE_LIMIT,
                                    .workspace_limit = sizeof workspace};
    const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                    .input = input,
                                    .input_bytes = SIZE_MAX,
                                    .output = output,
                                    .output_bytes = SIZE_MAX,
                                    .workspace = workspace,
                                    .workspace_bytes = sizeof workspace};
    nnpool_plan plan;
    return nnpool_plan_init(&plan, &desc, &options, NULL) == NNPOOL_OK &&
           nnpool_run_part(&plan, &buffers, task.id, task.count, NULL) == NNPOOL_OK;
}

/* nnacl indexes with int. */
static bool is_tensor(int32_t batch, int32_t height, int32_t width, int32_t channels) {
    return batch > 0 && height > 0 && width > 0 && channels > 0 &&
           batch <= INT32_MAX / height / width / channels;
}

static bool has_window(const struct spatial_axis *s) { return s->window > 0 && s->stride > 0; }

/* Returns false, having written nothing, if the call is refused. */
static bool run_task(const struct pooling *p, struct task task, const int8_t *input,
                     int8_t *output) {
    if (!input || !output || task.id < 0 || task.id >= task.count ||
        !is_tensor(p->batch, p->height.in, p->width.in, p->channels) ||
        !is_tensor(p->batch, p->height.out, p->width.out, p->channels) || !has_window(&p->height) ||
        !has_window(&p->width))
        return false;
    const struct interval rows = outputs_with_input(&p->height);
    const struct interval columns = outputs_with_input(&p->width);
    const bool has_empty_windows =
        rows.end - rows.first < p->height.out || columns.end - columns.first < p->width.out;
    if (has_empty_windows && task.op == NNPOOL_AVG)
        return false;
    if (!is_empty(rows) && !is_empty(columns) && !pool_part(p, task, rows, columns, input, output))
        return false;
    return !has_empty_windows || task.id > 0 || fill_empty_maxima(p, task, output);
}

#endif

#include "problem.h"

#include "memory.h"

#include <math.h>
#include <reference.h>

static extent extent_of(const nnpool_desc *desc, const int64_t *shape) {
    bool planar = desc->layout == NNPOOL_CHANNELS_FIRST;
    extent size = {.batch = shape[0], .channels = shape[planar ? 1 : desc->rank - 1], .pixels = 1};
    for (int i = 0; i < desc->rank - 2; i++) {
        size.axis[i] = shape[i + (planar ? 2 : 1)];
        size.pixels *= size.axis[i];
    }
    return size;
}

extent problem_input(const problem *task) { return extent_of(&task->desc, task->desc.shape); }

extent problem_output(const problem *task) {
    return extent_of(&task->desc, task->geometry.output_shape);
}

problem problem_describe(const nnpool_desc *desc, int32_t layout) {
    problem task = {.desc = *desc, .geometry = {.struct_size = sizeof task.geometry}};
    extent size = extent_of(desc, desc->shape);
    bool planar = layout == NNPOOL_CHANNELS_FIRST;
    task.desc.layout = layout;
    task.desc.shape[planar ? 1 : desc->rank - 1] = size.channels;
    for (int i = 0; i < problem_axes(&task); i++)
        task.desc.shape[i + (planar ? 2 : 1)] = size.axis[i];
    nnpool_resolve(&task.desc, &task.geometry, NULL);
    return task;
}

void problem_allocate(problem *task) {
    task->input = memory_take(task->geometry.input_bytes);
    task->output = memory_take(task->geometry.output_bytes);

    int32_t dtype = task->desc.dtype;
    bool integer = problem_is_integer(task);
    double low = integer ? reference_lowest(dtype) : -1;
    double span = integer ? reference_highest(dtype) + 1 - low : 2;
    int64_t elements = (int64_t)(task->geometry.input_bytes / nnpool_dtype_bytes(dtype));
    uint64_t state = 1;
    for (int64_t i = 0; i < elements; i++) {
        state = (state * 6364136223846793005U) + 1442695040888963407U; /* Knuth's MMIX generator */
        double above = span * (double)(uint32_t)(state >> 32) * 0x1p-32;
        reference_store(dtype, task->input, i, low + (integer ? (double)(int64_t)above : above));
    }
}

bool problem_is_integer(const problem *task) {
    return isfinite(reference_highest(task->desc.dtype));
}

bool problem_is_global(const problem *task) {
    const nnpool_geometry *geometry = &task->geometry;
    extent input = problem_input(task);
    for (int i = 0; i < problem_axes(task); i++) {
        if (geometry->window[i] != input.axis[i] || geometry->dilation[i] != 1 ||
            geometry->pad_before[i] != 0)
            return false;
    }
    return problem_output(task).pixels == 1;
}

int64_t problem_overhang(const problem *task, int axis) {
    const nnpool_geometry *geometry = &task->geometry;
    int64_t last_start = ((problem_output(task).axis[axis] - 1) * geometry->stride[axis]) -
                         geometry->pad_before[axis];
    int64_t last_tap = last_start + ((geometry->window[axis] - 1) * geometry->dilation[axis]);
    int64_t overhang = last_tap + 1 - problem_input(task).axis[axis];
    return overhang > 0 ? overhang : 0;
}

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
    size_t offset = task->offset;
    task->input = (char *)memory_take(offset + task->geometry.input_bytes) + offset;
    size_t output_bytes = lines_in(task->geometry.output_bytes) * CACHE_LINE;
    task->output =
        (char *)memory_take(offset + output_bytes + task->geometry.indices_bytes) + offset;
    if (problem_has_indices(task))
        task->indices = (int64_t *)task->output + (output_bytes / sizeof(int64_t));

    int32_t dtype = task->desc.dtype;
    bool integer = problem_is_integer(task);
    double low = integer ? reference_lowest(dtype) : -1;
    double span = integer ? reference_highest(dtype) + 1 - low : 2;
    int64_t elements = (int64_t)(task->geometry.input_bytes / nnpool_dtype_bytes(dtype));
    uint64_t state = 1;
    for (int64_t i = 0; i < elements; i++) {
        state = (state * 6364136223846793005U) + 1442695040888963407U; /* Knuth's MMIX generator */
        double above = span * (double)(uint32_t)(state >> 32) * 0x1p-32;
        reference_store(dtype, task->input, i, low + (integer ? floor(above) : above));
    }
}

bool problem_is_integer(const problem *task) { return !reference_is_float(task->desc.dtype); }

rescaling problem_rescaling(const problem *task) {
    if (!(task->desc.flags & NNPOOL_HAS_OUTPUT_QUANT))
        return (rescaling){1, 0};
    nnpool_quant in = task->desc.input_quant;
    nnpool_quant out = task->desc.output_quant;
    double gain = (double)in.scale / out.scale;
    return (rescaling){gain, out.zero_point - (gain * in.zero_point)};
}

bool problem_requantises(const problem *task) {
    rescaling change = problem_rescaling(task);
    return change.gain != 1 || change.offset != 0;
}

static int64_t bin_end(int64_t bin, int64_t size, int64_t bins) {
    return (((bin + 1) * size) + bins - 1) / bins;
}

/* `first` is where the first window starts, at or before the input. */
static bool windows_are_bins(int64_t size, int64_t bins, int64_t window, int64_t stride,
                             int64_t first) {
    for (int64_t bin = 0, start = first; bin < bins; bin++, start += stride) {
        int64_t end = start + window;
        if ((start > 0 ? start : 0) != bin * size / bins ||
            (end < size ? end : size) != bin_end(bin, size, bins))
            return false;
    }
    return true;
}

static bool axis_to_windows(problem *task, int axis) {
    int64_t size = problem_input(task).axis[axis];
    int64_t bins = problem_output(task).axis[axis];
    int64_t window = task->geometry.window[axis];
    int64_t pad = window - bin_end(0, size, bins);
    for (int64_t stride = 1; stride <= window; stride++) {
        if (windows_are_bins(size, bins, window, stride, -pad)) {
            task->desc.window[axis] = (int32_t)window;
            task->desc.stride[axis] = (int32_t)stride;
            task->desc.pad_before[axis] = (int32_t)pad;
            return true;
        }
    }
    return false;
}

bool problem_to_windows(problem *task) {
    if (!(task->desc.flags & NNPOOL_ADAPTIVE))
        return true;
    for (int i = 0; i < problem_axes(task); i++) {
        if (!axis_to_windows(task, i))
            return false;
    }
    task->desc.flags &= ~(uint32_t)NNPOOL_ADAPTIVE;
    task->desc.divisor_rule = NNPOOL_DIVIDE_INSIDE;
    return nnpool_resolve(&task->desc, &task->geometry, NULL) == NNPOOL_OK;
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

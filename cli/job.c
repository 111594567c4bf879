#include "job.h"

#include "device.h"

#include <nnpool/axes.h>

#include <stdlib.h>
#include <string.h>
#include <time.h>

tensor described_input(const request *asked) {
    tensor input = {.dtype = asked->desc.dtype, .rank = asked->shape.count};
    memcpy(input.shape, asked->shape.at, sizeof input.shape);
    return input;
}

/* Where the shape is at fault: the file that it came from, or --shape. */
static bool blame_input(const request *asked, failure *why) {
    return asked->files[0] ? blame_file(asked->files[0], why) : blame_field(asked, "shape", why);
}

static bool name_axes(tensor *input, const request *asked, failure *why) {
    int rank = input->rank;
    if (asked->axes) {
        input->axes = asked->axes;
        return (int)strlen(asked->axes) == rank ||
               FAIL(why, STATUS_INVALID, "--layout %s has %zu axes, but the input has %d",
                    asked->axes, strlen(asked->axes), rank);
    }
    if (!input->axes)
        input->axes = nnpool_default_axes(rank);
    if (input->axes)
        return true;
    if (rank == 3)
        failure_set(why, STATUS_INVALID,
                    "3 axes are ambiguous; give --layout hwc, chw, nwc, ncw, nhw or dhw");
    else
        failure_set(why, STATUS_INVALID, "pooling needs at least 1 axis, not %d", rank);
    return blame_input(asked, why);
}

static int64_t entry_for(const number_list *list, int axis) {
    return list->count ? list->at[list->count == 1 ? 0 : axis] : 0;
}

/* Fills one entry per spatial axis of either `narrow` or `wide`. */
static bool spread(const number_list *list, int axes, int32_t *narrow, int64_t *wide,
                   failure *why) {
    if (list->count > 1 && list->count != axes)
        return FAIL(why, STATUS_INVALID, "%d values for %d spatial %s; give one, or one per axis",
                    list->count, axes, axes == 1 ? "axis" : "axes");
    for (int axis = 0; axis < axes; axis++) {
        if (wide)
            wide[axis] = entry_for(list, axis);
        else
            narrow[axis] = (int32_t)entry_for(list, axis);
    }
    return true;
}

static bool describe_windows(const request *asked, nnpool_desc *desc, failure *why) {
    const struct {
        const char *field;
        const number_list *list;
        int32_t *narrow;
        int64_t *wide;
    } lists[] = {
        {"window", &asked->window, desc->window, NULL},
        {"stride", &asked->stride, desc->stride, NULL},
        {"dilation", &asked->dilation, desc->dilation, NULL},
        {"pad_before", &asked->pad_before, desc->pad_before, NULL},
        {"pad_after", &asked->pad_after, desc->pad_after, NULL},
        {"output_size", &asked->output_size, NULL, desc->output_size},
    };
    for (size_t i = 0; i < COUNT(lists); i++)
        if (!spread(lists[i].list, desc->rank - 2, lists[i].narrow, lists[i].wide, why))
            return blame_field(asked, lists[i].field, why);
    return true;
}

static bool map_strides(const job *work, const number_list *list, int64_t *strides, failure *why) {
    if (list->count == work->input.rank)
        nnpool_map_axes(work->input.axes, list->at, full_axes(&work->desc), 1, strides);
    else if (list->count)
        return FAIL(why, STATUS_INVALID, "expected %d values, one per axis", work->input.rank);
    return true;
}

static bool describe_strides(job *work, const request *asked, failure *why) {
    if (!map_strides(work, &asked->input_strides, work->desc.input_strides, why))
        return blame_field(asked, "input_strides", why);
    return map_strides(work, &asked->output_strides, work->desc.output_strides, why) ||
           blame_field(asked, "output_strides", why);
}

bool job_refused(const job *work, const request *asked, const nnpool_error *error, failure *why) {
    if (error->status == NNPOOL_DEVICE_FAILED) {
        failure_set(why, STATUS_FAILED, "%s (%s gave %d)", error->reason, error->field,
                    error->index);
        return blame_field(asked, "device", why);
    }
    failure_set(why, error->status == NNPOOL_NO_MEMORY ? STATUS_FAILED : STATUS_INVALID, "%s",
                error->reason);
    const char *axis = nnpool_axis_at_fault(&work->desc, error);
    if (axis)
        failure_add(why, " (%s)", axis);
    if (strcmp(error->field, "kernel") == 0)
        failure_add(why, "; `nnpool info` lists the kernels");
    if (strcmp(error->field, "shape") == 0 || strcmp(error->field, "rank") == 0)
        return blame_input(asked, why);
    return blame_field(asked, error->field, why);
}

static bool cpu_plan(job *work, const request *asked, failure *why) {
    nnpool_error error;
    if (nnpool_plan_init(&work->plan, &work->desc, &asked->options, &error) != NNPOOL_OK)
        return job_refused(work, asked, &error, why);
    work->threads =
        nnpool_plan_parts(&work->plan, asked->threads ? asked->threads : nnpool_default_threads());
    return true;
}

bool job_plan(job *work, const request *asked, failure *why) {
    if (!name_axes(&work->input, asked, why))
        return false;
    work->desc = asked->desc;
    if (!work->desc.dtype)
        work->desc.dtype = work->input.dtype;
    nnpool_error error;
    if (nnpool_set_shape(&work->desc, work->input.axes, work->input.shape, &error) != NNPOOL_OK)
        return job_refused(work, asked, &error, why);
    if (!describe_windows(asked, &work->desc, why) || !describe_strides(work, asked, why))
        return false;

    work->geometry.struct_size = sizeof work->geometry;
    if (nnpool_resolve(&work->desc, &work->geometry, &error) != NNPOOL_OK)
        return job_refused(work, asked, &error, why);

    const tensor *input = &work->input;
    work->output = (tensor){.dtype = input->dtype, .rank = input->rank, .axes = input->axes};
    nnpool_map_axes(full_axes(&work->desc), work->geometry.output_shape, input->axes, 1,
                    work->output.shape);
    if (asked->indices || work->desc.op == NNPOOL_UNPOOL) {
        const tensor *like = work->desc.op == NNPOOL_UNPOOL ? input : &work->output;
        work->indices = (tensor){.dtype = NNPOOL_S64, .rank = like->rank};
        memcpy(work->indices.shape, like->shape, sizeof like->shape);
    }
    return asked->opencl ? device_plan(work, asked, why) : cpu_plan(work, asked, why);
}

/* Touches every page, so that no page fault is timed. */
static bool allocate_cleared(uint64_t bytes, void **memory, size_t *size, failure *why) {
    if (!allocate(bytes, memory, why))
        return false;
    *size = (size_t)bytes;
    memset(*memory, 0, *size);
    return true;
}

static bool provide(tensor *array, uint64_t bytes, failure *why) {
    return array->data || allocate_cleared(bytes, &array->data, &array->bytes, why);
}

bool job_allocate(job *work, failure *why) {
    uint64_t workspace = (uint64_t)work->threads * nnpool_plan_workspace(&work->plan);
    const nnpool_geometry *sizes = &work->geometry;
    uint64_t together = sizes->input_bytes + sizes->output_bytes + sizes->indices_bytes + workspace;
    return fits_in_memory(together, why) && provide(&work->input, sizes->input_bytes, why) &&
           provide(&work->output, sizes->output_bytes, why) &&
           (!work->indices.rank || provide(&work->indices, sizes->indices_bytes, why)) &&
           allocate_cleared(workspace, &work->workspace, &work->workspace_bytes, why);
}

double clock_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

bool job_run(const job *work, const request *asked, int64_t calls, double *microseconds,
             failure *why) {
    nnpool_buffers buffers = {
        .struct_size = sizeof buffers,
        .input = work->input.data,
        .input_bytes = work->input.bytes,
        .output = work->output.data,
        .output_bytes = work->output.bytes,
        .workspace = work->workspace,
        .workspace_bytes = work->workspace_bytes,
        .indices = work->indices.data,
        .indices_bytes = work->indices.bytes,
    };
    nnpool_error error;
    uint64_t on_device = 0;
    double start = clock_us();
    for (int64_t i = 0; i < calls; i++) {
        uint64_t nanoseconds = 0;
        nnpool_status status =
            work->device_plan ? nnpool_opencl_run(work->device_plan, &buffers, &nanoseconds, &error)
                              : nnpool_run_threads(&work->plan, &buffers, work->threads, &error);
        if (status != NNPOOL_OK)
            return job_refused(work, asked, &error, why);
        on_device += nanoseconds;
    }
    double elapsed = work->device_plan ? (double)on_device / 1e3 : clock_us() - start;
    *microseconds = elapsed / (double)calls;
    return true;
}

void job_report_problem(const job *work, report *out) {
    report_text(out, "op", nnpool_name(NNPOOL_NAME_OP, work->desc.op));
    report_text(out, "dtype", nnpool_name(NNPOOL_NAME_DTYPE, work->desc.dtype));
    report_text(out, "layout", work->input.axes);
    report_sizes(out, "input_shape", work->input.shape, work->input.rank);
    report_sizes(out, "output_shape", work->output.shape, work->output.rank);
}

void job_report(const job *work, report *out) {
    job_report_problem(work, out);
    if (work->device_plan) {
        report_text(out, "kernel", nnpool_opencl_plan_kernel(work->device_plan));
        report_text(out, "device", work->device.name);
    } else {
        report_text(out, "kernel", nnpool_plan_kernel(&work->plan));
        report_count(out, "threads", (uint64_t)work->threads);
    }
}

void job_free(const job *work) {
    free(work->input.data);
    free(work->output.data);
    free(work->indices.data);
    free(work->workspace);
    nnpool_opencl_plan_destroy(work->device_plan);
}

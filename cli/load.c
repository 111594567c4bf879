#include "load.h"

#include "tensor_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool read_file(const char *path, const tensor *raw, tensor *array, failure *why) {
    if (is_standard_input(path))
        return tensor_read(stdin, raw, array, why);
    FILE *file = fopen(path, "rb");
    if (!file)
        return FAIL(why, STATUS_FAILED, "%s", strerror(errno));
    bool loaded = tensor_read(file, raw, array, why);
    fclose(file);
    return loaded;
}

/* A picture's axes are known, so --layout asks for an arrangement instead of describing one. */
static bool arrange_picture(tensor *picture, const char *axes, failure *why) {
    if (!strchr(axes, 'h') || strchr(axes, 'd'))
        return FAIL(why, STATUS_INVALID, "--layout %s does not fit a picture, which is 2-D", axes);
    if (!strchr(axes, 'c') && tensor_extent(picture, 'c') != 1)
        return FAIL(why, STATUS_INVALID, "--layout %s has no axis for the picture's %d channels",
                    axes, (int)tensor_extent(picture, 'c'));
    return tensor_arrange(picture, axes, why);
}

static bool holds(const tensor *array, int32_t dtype) {
    bool is_picture = array->axes != NULL;
    if (dtype == NNPOOL_BF16)
        return array->dtype == TYPE_RAW16 || (array->dtype == NNPOOL_U16 && !is_picture);
    return array->dtype == dtype;
}

static bool load_input(const request *asked, tensor *input, failure *why) {
    tensor raw = described_input(asked);
    if (raw.dtype == NNPOOL_BF16)
        raw.dtype = TYPE_RAW16;
    if (!read_file(asked->files[0], raw.rank ? &raw : NULL, input, why))
        return false;
    int32_t dtype = asked->desc.dtype;
    if (dtype && !holds(input, dtype))
        return FAIL(why, STATUS_INVALID, "holds %s, not %s, and --dtype never converts a file",
                    type_name(input->dtype), type_name(dtype));
    if (!dtype && input->dtype == TYPE_RAW16)
        return FAIL(why, STATUS_INVALID, "holds raw 2-byte data; if it is bf16, give --dtype bf16");
    if (!dtype && input->dtype < 0) {
        failure_set(why, STATUS_INVALID, "unsupported type %s", type_name(input->dtype));
        return advise_conversion(why);
    }
    return !input->axes || !asked->axes || arrange_picture(input, asked->axes, why);
}

static void add_shape(failure *why, const char *prefix, const tensor *array) {
    failure_add(why, "%s(", prefix);
    for (int i = 0; i < array->rank; i++)
        failure_add(why, "%s%lld", i ? ", " : "", (long long)array->shape[i]);
    failure_add(why, ")");
}

static bool wrong_shape(const tensor *found, const char *but, const tensor *wanted, failure *why) {
    failure_set(why, STATUS_INVALID, "has the shape");
    add_shape(why, " ", found);
    add_shape(why, but, wanted);
    return false;
}

static bool same_shape(const tensor *a, const tensor *b) {
    return a->rank == b->rank &&
           memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

static bool is_float(int32_t dtype) {
    return dtype == NNPOOL_F16 || dtype == NNPOOL_F32 || dtype == NNPOOL_F64 || dtype == TYPE_RAW16;
}

/* A uint64 beyond int64 comes out negative, which is out of range as well. */
static int64_t index_at(const tensor *array, size_t i) {
    switch (array->dtype) {
    case NNPOOL_S8: return ((const int8_t *)array->data)[i];
    case NNPOOL_U8: return ((const uint8_t *)array->data)[i];
    case NNPOOL_S16: return ((const int16_t *)array->data)[i];
    case NNPOOL_U16: return ((const uint16_t *)array->data)[i];
    case NNPOOL_S32: return ((const int32_t *)array->data)[i];
    case TYPE_U32: return ((const uint32_t *)array->data)[i];
    default: return ((const int64_t *)array->data)[i];
    }
}

static bool widen_indices(const tensor *stored, tensor *indices, failure *why) {
    if (is_float(stored->dtype) || stored->dtype == NNPOOL_BOOL)
        return FAIL(why, STATUS_INVALID, "holds %s, but indices are integers",
                    type_name(stored->dtype));
    if (!tensor_allocate(indices, why))
        return false;
    int64_t *wide = indices->data;
    for (size_t i = 0; i < indices->bytes / sizeof *wide; i++)
        wide[i] = index_at(stored, i);
    return true;
}

static bool load_unpool_indices(const char *path, tensor *indices, failure *why) {
    tensor stored = {0};
    bool done = read_file(path, NULL, &stored, why) &&
                (same_shape(&stored, indices) ||
                 wrong_shape(&stored, ", but indices must have the input's, ", indices, why)) &&
                widen_indices(&stored, indices, why);
    free(stored.data);
    return done || blame_file(path, why);
}

/* A .npy or PNG file has a shape of its own. */
static bool has_given_shape(const tensor *input, const request *asked, failure *why) {
    const tensor given = described_input(asked);
    return !given.rank || same_shape(input, &given) ||
           wrong_shape(input, ", but --shape is ", &given, why);
}

bool load_job(job *work, const request *asked, failure *why) {
    if (!load_input(asked, &work->input, why) || !has_given_shape(&work->input, asked, why))
        return blame_file(asked->files[0], why);
    return job_plan(work, asked, why) && (work->desc.op != NNPOOL_UNPOOL ||
                                          load_unpool_indices(asked->indices, &work->indices, why));
}

static tensor squeezed(const tensor *array) {
    tensor result = {0};
    for (int i = 0; i < array->rank; i++)
        if (array->shape[i] != 1)
            result.shape[result.rank++] = array->shape[i];
    return result;
}

/* Axes of size 1 may be missing or extra: a mean over height and width often drops them. */
static bool adopt_axes(tensor *expected, const tensor *output, failure *why) {
    expected->axes = output->axes;
    if (expected->rank == output->rank)
        return true;
    tensor theirs = squeezed(expected);
    tensor ours = squeezed(output);
    if (!same_shape(&theirs, &ours))
        return wrong_shape(expected, ", which has other axes than the output's, ", output, why);
    expected->rank = output->rank;
    memcpy(expected->shape, output->shape, sizeof expected->shape);
    return true;
}

static bool fit_expected(const job *work, tensor *expected, failure *why) {
    if (!holds(expected, work->desc.dtype))
        return FAIL(why, STATUS_INVALID, "holds %s, but the input is %s",
                    type_name(expected->dtype), type_name(work->desc.dtype));
    return expected->axes ? arrange_picture(expected, work->output.axes, why)
                          : adopt_axes(expected, &work->output, why);
}

bool load_expected(const job *work, const request *asked, tensor *expected, failure *why) {
    const tensor *raw = asked->shape.count ? &work->output : NULL;
    return (read_file(asked->expected, raw, expected, why) && fit_expected(work, expected, why)) ||
           blame_file(asked->expected, why);
}

static bool fit_indices(job *work, tensor *stored, const tensor *expected, failure *why) {
    if (!adopt_axes(stored, &work->output, why))
        return false;
    if (expected->data && !same_shape(stored, expected))
        return wrong_shape(stored, ", but the expected output has ", expected, why);
    work->indices.axes = stored->axes;
    memcpy(work->indices.shape, stored->shape, sizeof stored->shape);
    return widen_indices(stored, &work->indices, why);
}

bool load_expected_indices(job *work, const request *asked, const tensor *expected, failure *why) {
    tensor stored = {0};
    bool done =
        read_file(asked->indices, NULL, &stored, why) && fit_indices(work, &stored, expected, why);
    free(stored.data);
    return done || blame_file(asked->indices, why);
}

#include "tensor.h"

#include <nnpool/axes.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CACHE_LINE = 64 };

static const struct {
    const char *name;
    size_t bytes;
} file_types[] = {
    [-TYPE_U32] = {"uint32", 4},
    [-TYPE_U64] = {"uint64", 8},
    [-TYPE_RAW16] = {"raw 2-byte data", 2},
};

size_t type_bytes(int32_t dtype) {
    return dtype < 0 ? file_types[-dtype].bytes : nnpool_dtype_bytes(dtype);
}

const char *type_name(int32_t dtype) {
    return dtype < 0 ? file_types[-dtype].name : nnpool_name(NNPOOL_NAME_DTYPE, dtype);
}

static bool lacks_memory(uint64_t bytes, failure *why) {
    return FAIL(why, STATUS_FAILED, "not enough memory for %llu bytes", (unsigned long long)bytes);
}

bool fits_in_memory(uint64_t bytes, failure *why) {
    uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return (bytes <= installed && bytes == (size_t)bytes) || lacks_memory(bytes, why);
}

bool allocate(uint64_t bytes, void **memory, failure *why) {
    if (!fits_in_memory(bytes, why))
        return false;
    return posix_memalign(memory, CACHE_LINE, bytes ? (size_t)bytes : 1) == 0 ||
           lacks_memory(bytes, why);
}

uint64_t tensor_size(const tensor *array) {
    uint64_t bytes = type_bytes(array->dtype);
    for (int i = 0; i < array->rank; i++)
        if (__builtin_mul_overflow(bytes, (uint64_t)array->shape[i], &bytes))
            return UINT64_MAX;
    return bytes;
}

bool tensor_allocate(tensor *array, failure *why) {
    uint64_t bytes = tensor_size(array);
    array->bytes = (size_t)bytes;
    return allocate(bytes, &array->data, why);
}

int64_t tensor_extent(const tensor *array, char axis) {
    int64_t extent = 1;
    nnpool_map_axes(array->axes, array->shape, (char[]){axis, '\0'}, 1, &extent);
    return extent;
}

/* Fills `to` in order, reading `from` at `steps` bytes per axis of `to`. */
static void gather(const char *from, const int64_t *steps, const tensor *to) {
    size_t element = type_bytes(to->dtype);
    int64_t index[NNPOOL_MAX_RANK] = {0};
    int64_t offset = 0;
    for (size_t done = 0; done < to->bytes; done += element) {
        memcpy((char *)to->data + done, from + offset, element);
        for (int axis = to->rank - 1; axis >= 0; axis--) {
            offset += steps[axis];
            if (++index[axis] < to->shape[axis])
                break;
            offset -= steps[axis] * index[axis];
            index[axis] = 0;
        }
    }
}

bool tensor_arrange(tensor *array, const char *axes, failure *why) {
    if (strcmp(array->axes, axes) == 0)
        return true;
    tensor arranged = {.dtype = array->dtype, .rank = (int)strlen(axes), .axes = axes};
    nnpool_map_axes(array->axes, array->shape, axes, 1, arranged.shape);
    if (!tensor_allocate(&arranged, why))
        return false;

    int64_t old_steps[NNPOOL_MAX_RANK] = {0};
    int64_t step = array->bytes ? (int64_t)type_bytes(array->dtype) : 0;
    for (int i = array->rank - 1; i >= 0; i--) {
        old_steps[i] = step;
        step *= array->shape[i];
    }
    int64_t steps[NNPOOL_MAX_RANK] = {0};
    nnpool_map_axes(array->axes, old_steps, axes, 0, steps);
    gather(array->data, steps, &arranged);
    free(array->data);
    *array = arranged;
    return true;
}

#include "tensor_file.h"

#include <nnpool/text.h>

#include <errno.h>
#include <string.h>

bool read_exactly(FILE *file, void *to, size_t bytes, const char *part, failure *why) {
    if (fread(to, 1, bytes, file) == bytes)
        return true;
    if (ferror(file))
        return FAIL(why, STATUS_FAILED, "%s", strerror(errno));
    return FAIL(why, STATUS_FAILED, "truncated: the file ends within its %s", part);
}

bool advise_conversion(failure *why) {
    failure_add(why, "; convert the array with astype() to one of ");
    failure_add_names(why, NNPOOL_NAME_DTYPE);
    return false;
}

/* A pipe has no size to check a header against. */
static uint64_t bytes_left(FILE *file) {
    off_t here = ftello(file);
    if (here < 0 || fseeko(file, 0, SEEK_END) != 0)
        return UINT64_MAX;
    off_t end = ftello(file);
    return fseeko(file, here, SEEK_SET) == 0 && end >= here ? (uint64_t)(end - here) : 0;
}

static bool starts_with(const unsigned char *start, const char *signature) {
    return memcmp(start, signature, strlen(signature)) == 0;
}

bool tensor_read(FILE *file, const tensor *raw, tensor *array, failure *why) {
    *array = (tensor){0};
    unsigned char start[8] = {0};
    size_t length = fread(start, 1, sizeof start, file);
    if (ferror(file))
        return FAIL(why, STATUS_FAILED, "%s", strerror(errno));
    if (length == 0 && !raw)
        return FAIL(why, STATUS_FAILED, "the file is empty");

    if (starts_with(start, "\x89PNG\r\n\x1a\n"))
        return picture_read(file, bytes_left(file), array, why);
    if (starts_with(start, "\x93NUMPY") && length == sizeof start)
        return npy_read(file, bytes_left(file), start[6], array, why);
    if (raw) {
        *array = (tensor){.dtype = raw->dtype, .rank = raw->rank};
        memcpy(array->shape, raw->shape, sizeof array->shape);
        return raw_read(file, bytes_left(file), start, length, array, why);
    }
    if (starts_with(start, "PK"))
        return FAIL(why, STATUS_FAILED,
                    "a zip archive, as a .npz file is; save one array with numpy.save");
    /* Raw bytes can start as a pickle does. */
    return FAIL(why, STATUS_FAILED, "%s; a raw tensor needs the input's --shape and --dtype",
                starts_with(start, "\x80") ? "a Python pickle; save the array with numpy.save"
                                           : "neither a .npy nor a PNG file");
}

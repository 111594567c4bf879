/* Tensors as a device dumps them: the elements alone, in C order and this machine's byte order. */
#include "tensor_file.h"

#include <errno.h>
#include <string.h>

static bool wrong_size(const tensor *array, const char *bound, uint64_t held, failure *why) {
    failure_set(why, STATUS_INVALID, "holds %s%llu bytes, but ", bound, (unsigned long long)held);
    for (int i = 0; i < array->rank; i++)
        failure_add(why, "%s%lld", i ? "x" : "", (long long)array->shape[i]);
    failure_add(why, " of a %zu-byte type needs %llu", type_bytes(array->dtype),
                (unsigned long long)tensor_size(array));
    return false;
}

bool raw_read(FILE *file, uint64_t size, const void *start, size_t start_bytes, tensor *array,
              failure *why) {
    const uint64_t needed = tensor_size(array);
    if (needed == UINT64_MAX)
        return FAIL(why, STATUS_INVALID, "the size of --shape overflows");
    if (size != UINT64_MAX && start_bytes + size != needed)
        return wrong_size(array, "", start_bytes + size, why);
    if (start_bytes > needed)
        return wrong_size(array, "more than ", needed, why);
    if (!tensor_allocate(array, why))
        return false;

    memcpy(array->data, start, start_bytes);
    const size_t held =
        start_bytes + fread((char *)array->data + start_bytes, 1, array->bytes - start_bytes, file);
    const bool has_more = fgetc(file) != EOF;
    if (ferror(file))
        return FAIL(why, STATUS_FAILED, "%s", strerror(errno));
    return (held == needed && !has_more) ||
           wrong_size(array, has_more ? "more than " : "", held, why);
}

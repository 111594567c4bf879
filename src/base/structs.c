#include "base/structs.h"

#include "base/error.h"

/* A `struct_size` below this range is taken for the size of a pointer to the struct, and one above
 * it for uninitialised memory. */
enum { MIN_STRUCT_BYTES = 16, MAX_STRUCT_BYTES = 4096 };

nnpool_status nnpool_adopt_struct(void *ours, size_t our_size, const void *theirs,
                                  nnpool_error *error) {
    const unsigned char *bytes = theirs;
    const size_t size = *(const uint32_t *)theirs;
    if (size < MIN_STRUCT_BYTES || size > MAX_STRUCT_BYTES || size % sizeof(uint32_t))
        return INVALID("struct_size", "must be set to the struct's sizeof");
    for (size_t i = our_size; i < size; i++)
        if (bytes[i])
            return UNSUPPORTED("struct_size", "a field from a later release is set");
    fill_bytes(ours, 0, our_size);
    copy_bytes(ours, theirs, size < our_size ? size : our_size);
    return NNPOOL_OK;
}

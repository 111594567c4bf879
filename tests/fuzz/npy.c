/* The reader of tensor files. An array must be no larger than its file, and must survive being
 * written and read again. libFuzzer's -malloc_limit_mb catches a picture's false header. */
#include "target.h"
#include "tensor_file.h"

#include <string.h>

static bool read_memory(const void *data, size_t size, const tensor *raw, tensor *array) {
    FILE *file = fmemopen((void *)data, size, "rb");
    require(file != NULL, "fmemopen works");
    failure why = {0};
    const bool done = tensor_read(file, raw, array, &why);
    require(done || (why.status && *why.message), "a refusal says why");
    require(done || array->axes || !array->data, "a refused array was never allocated");
    fclose(file);
    return done;
}

static void write_and_read_again(tensor *array) {
    char *data = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&data, &size);
    failure why;
    require(file && npy_write(file, array, &why) && fclose(file) == 0, "what is read is written");
    tensor again = {0};
    require(read_memory(data, size, NULL, &again), "what is written is read");
    require(again.dtype == array->dtype && again.rank == array->rank &&
                memcmp(again.shape, array->shape, (size_t)again.rank * sizeof *again.shape) == 0 &&
                memcmp(again.data, array->data, array->bytes) == 0,
            "it comes back the same");
    free(again.data);
    free(data);
}

/* The first byte is the number of elements, so that most sizes are wrong and some are right. */
static void read_as_raw(const uint8_t *data, size_t size) {
    const tensor raw = {.dtype = NNPOOL_U16, .rank = 2, .shape = {1, data[0]}};
    tensor array = {0};
    if (read_memory(data, size, &raw, &array))
        require(array.bytes == size && memcmp(array.data, data, size) == 0, "raw bytes are kept");
    free(array.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tensor array = {0};
    if (size && read_memory(data, size, NULL, &array)) {
        const bool is_picture = array.axes != NULL;
        require(array.bytes == tensor_size(&array), "the data has the shape's size");
        require(is_picture || array.bytes < size, "the data was in the file");
        write_and_read_again(&array);
    } else if (size) {
        read_as_raw(data, size);
    }
    free(array.data);
    return 0;
}

#include "fenced.h"

#include <string.h>

enum { INPUT, OUTPUT, INDICES, WORKSPACE, TENSORS };
enum { FENCE_AFTER = 256 };

typedef struct fenced {
    size_t offset, bytes, buffer_bytes;
    unsigned char *sent;
    cl_mem memory;
} fenced;

static unsigned char *allocate(size_t bytes) {
    unsigned char *memory = malloc(bytes + 1);
    if (!memory) {
        perror("staging a buffer");
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* Fences and workspace hold NaN, a huge float, or a code of either sign, so that using one shows.
 * An odd number of elements before the tensor leaves it aligned to nothing wider. */
static fenced send(const fenced_device *device, const void *content, size_t bytes, size_t alignment,
                   bool is_misaligned, rng *random) {
    static const unsigned char garbage[] = {0xFF, 0x7F, 0x80, 0xFE};
    static const size_t any_elements[] = {0, 1, 3, 6, 37, 129};
    static const size_t whole_vectors[] = {0, 0, 16, 128};
    const size_t before = is_misaligned ? PICK(random, any_elements) : PICK(random, whole_vectors);
    fenced tensor = {.offset = alignment * before, .bytes = bytes};
    tensor.buffer_bytes = tensor.offset + bytes + (device->exact_size ? 0 : FENCE_AFTER);
    tensor.sent = allocate(tensor.buffer_bytes);
    memset(tensor.sent, PICK(random, garbage), tensor.buffer_bytes);
    if (content)
        memcpy(tensor.sent + tensor.offset, content, bytes);
    tensor.memory = make_buffer(device->opencl, tensor.buffer_bytes, tensor.sent);
    return tensor;
}

/* Frees the buffer. Returns whether all that must not change is as it was sent. */
static bool take_back(const fenced_device *device, fenced *tensor, bool writable, void *content) {
    unsigned char *back = allocate(tensor->buffer_bytes);
    read_buffer(device->opencl, tensor->memory, tensor->buffer_bytes, back);
    if (content)
        memcpy(content, back + tensor->offset, tensor->bytes);
    if (writable)
        memcpy(tensor->sent + tensor->offset, back + tensor->offset, tensor->bytes);
    bool intact = memcmp(back, tensor->sent, tensor->buffer_bytes) == 0;
    release_buffer(tensor->memory);
    free(tensor->sent);
    free(back);
    return intact;
}

static nnpool_opencl_buffer start_of(const fenced *tensor) {
    return tensor->bytes ? (nnpool_opencl_buffer){tensor->memory, tensor->offset}
                         : (nnpool_opencl_buffer){0};
}

verdict run_fenced(const fenced_device *device, nnpool_opencl_plan *plan, int32_t dtype,
                   const nnpool_buffers *buffers, bool is_misaligned, rng *random,
                   nnpool_error *error) {
    size_t element = nnpool_dtype_bytes(dtype);
    fenced tensors[TENSORS];
    tensors[INPUT] =
        send(device, buffers->input, buffers->input_bytes, element, is_misaligned, random);
    tensors[OUTPUT] =
        send(device, buffers->output, buffers->output_bytes, element, is_misaligned, random);
    tensors[INDICES] = send(device, buffers->indices, buffers->indices_bytes, 8, true, random);
    tensors[WORKSPACE] = send(device, NULL, nnpool_opencl_plan_workspace(plan), 4, true, random);
    nnpool_opencl_call call = {.struct_size = sizeof call,
                               .queue = nnpool_opencl_queue(device->opencl),
                               .input = start_of(&tensors[INPUT]),
                               .output = start_of(&tensors[OUTPUT]),
                               .indices = start_of(&tensors[INDICES]),
                               .workspace = start_of(&tensors[WORKSPACE])};
    nnpool_status status = nnpool_opencl_enqueue(plan, &call, error);

    void *const results[TENSORS] = {[OUTPUT] = buffers->output, [INDICES] = buffers->indices};
    bool intact = true;
    for (int i = 0; i < TENSORS; i++)
        intact &= take_back(device, &tensors[i], i != INPUT, results[i]);
    if (status != NNPOOL_OK)
        return WRONGLY_REFUSED;
    return intact ? PASSED : STRAY_WRITE;
}

#include "problem/tensor.h"

#include "base/error.h"
#include "problem/problem.h"

/* Half the address space, so that one step past the end of a tensor still has an offset. */
#define MAX_TENSOR_BYTES (PTRDIFF_MAX / 2)

/* Outputs are distinct if each axis steps over everything that the faster axes span. */
static int overlapping_axis(const struct tensor *tensor, const int64_t *shape, int rank,
                            ptrdiff_t element) {
    for (int i = 0; i < rank; i++) {
        ptrdiff_t spanned = element;
        for (int j = 0; j < rank; j++)
            if (j != i && shape[j] > 1 && tensor->step[j] <= tensor->step[i])
                spanned += (ptrdiff_t)(shape[j] - 1) * tensor->step[j];
        if (shape[i] > 1 && tensor->step[i] < spanned)
            return i;
    }
    return -1;
}

/* The input's size is checked first. So if the output is too large and the caller gave
 * `output_size`, the error names that field. */
static nnpool_status too_large(const nnpool_desc *desc, int i, bool output, const char *reason,
                               nnpool_error *error) {
    if (!output || !desc->output_size[0])
        return INVALID_AT("shape", i, reason);
    const ptrdiff_t axis = i - first_spatial_axis(desc);
    return INVALID_AT("output_size", (int)lesser(greater(axis, 0), desc->rank - 3), reason);
}

static nnpool_status check_strides(const nnpool_desc *desc, const int64_t *shape,
                                   const int64_t *strides, bool strided, const char *field,
                                   nnpool_error *error) {
    for (int i = 0; i < NNPOOL_MAX_RANK; i++) {
        const bool given = strided && i < desc->rank;
        if (strides[i] && !given)
            return INVALID_AT(field, i, "is set without its flag, or beyond the rank");
        if (given && shape[i] > 1 && strides[i] < 0)
            return INVALID_AT(field, i, "must not be negative");
        if (given && shape[i] > 1 && i == desc->rank - 1 && strides[i] != 1)
            return INVALID_AT(field, i, "the last axis must have stride 1");
    }
    return NNPOOL_OK;
}

nnpool_status nnpool_tensor_init(struct tensor *tensor, const nnpool_desc *desc,
                                 const int64_t *shape, bool output, nnpool_error *error) {
    const bool strided =
        desc->flags & (output ? NNPOOL_HAS_OUTPUT_STRIDES : NNPOOL_HAS_INPUT_STRIDES);
    const int64_t *strides = output ? desc->output_strides : desc->input_strides;
    const char *field = output ? "output_strides" : "input_strides";
    const ptrdiff_t element = dtype_bytes(desc->dtype);

    TRY(check_strides(desc, shape, strides, strided, field, error));

    int64_t elements = 1;
    ptrdiff_t bytes = element;
    for (int i = desc->rank - 1; i >= 0; i--) {
        const int64_t size = shape[i] ? shape[i] : 1;
        ptrdiff_t step = bytes;
        ptrdiff_t reach = 0;
        const bool overflows =
            strided && size > 1 && __builtin_mul_overflow(strides[i], element, &step);
        if (__builtin_mul_overflow(elements, size, &elements) || elements > MAX_ELEMENTS)
            return too_large(desc, i, output, "the size overflows the limit of 2^46 elements",
                             error);
        /* Even where strides make elements coincide, kernels count them in a ptrdiff_t. */
        if (elements * element > MAX_TENSOR_BYTES)
            return too_large(desc, i, output, "the size overflows the address space", error);
        if (overflows || __builtin_mul_overflow(size - 1, step, &reach) ||
            reach > MAX_TENSOR_BYTES - bytes)
            return INVALID_AT(field, i, "the size overflows the address space");
        tensor->step[i] = step;
        bytes += reach;
    }
    tensor->bytes = shape[0] ? bytes : 0;

    const int axis =
        output && strided && shape[0] ? overlapping_axis(tensor, shape, desc->rank, element) : -1;
    return axis < 0 ? NNPOOL_OK : INVALID_AT(field, axis, "outputs would overlap each other");
}

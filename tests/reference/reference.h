/* Pooling by the definition, one tap at a time. It shares no code with the library, never
 * allocates, and trusts a descriptor's fields to be well formed. */
#ifndef NNPOOL_REFERENCE_H
#define NNPOOL_REFERENCE_H

#include <nnpool/nnpool.h>
#include <stdbool.h>

typedef struct reference_axis {
    int64_t input, output;
    int64_t window, stride, dilation;
    int64_t pad_before, pad_after;
} reference_axis;

typedef struct reference_tensor {
    int64_t shape[NNPOOL_MAX_RANK]; /* In the order of the layout, as are the strides. */
    int64_t strides[NNPOOL_MAX_RANK];
    int64_t elements;
    size_t bytes; /* From the first element to the end of the last, gaps included. */
} reference_tensor;

typedef struct reference_problem {
    nnpool_desc desc; /* With the default quantisation written out. */
    int axes;
    int first_spatial, channel; /* Positions in a shape. */
    size_t element_bytes;
    reference_axis axis[NNPOOL_MAX_AXES];
    reference_tensor input, output;
} reference_problem;

typedef struct reference_mismatch {
    int64_t index[NNPOOL_MAX_RANK]; /* Of the output, in the order of the layout. */
    int64_t offset;                 /* In elements. */
    double expected, actual;
} reference_mismatch;

/* Returns NULL, or why the contract refuses this problem. */
const char *reference_resolve(const nnpool_desc *desc, reference_problem *problem);

/* Writes the exact results, rounded once. */
void reference_pool(const reference_problem *problem, const void *input, void *output);

/* Whether the contract allows `output`. If not, `mismatch` is the first element at fault. */
bool reference_check(const reference_problem *problem, const void *input, const void *output,
                     reference_mismatch *mismatch);

/* The dialect's mean over `count`, before any clamp, of codes whose distances from the zero point
 * add up to `total`. `desc` is that of a resolved problem. */
double reference_mean_code(const nnpool_desc *desc, int64_t total, int64_t count);

/* One stored value, which a double holds exactly. Offsets are in elements. */
double reference_load(int32_t dtype, const void *data, int64_t offset);
void reference_store(int32_t dtype, void *data, int64_t offset, double value);

/* The range of stored values; infinite for floats. */
double reference_lowest(int32_t dtype);
double reference_highest(int32_t dtype);

#endif

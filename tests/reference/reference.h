/* Pooling by the definition, one tap at a time. It shares no code with the library, never
 * allocates, and trusts a descriptor's fields to be well formed. */
#ifndef NNPOOL_REFERENCE_H
#define NNPOOL_REFERENCE_H

#include <nnpool/nnpool.h>
#include <stdbool.h>

typedef struct reference_axis {
    int64_t input, output;
    int64_t window, stride, dilation; /* Adaptive: the largest bin, 0 and 1. */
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
    size_t indices_bytes;
    /* If above 1, the checks look at about one in this many outputs, and at the first and last. */
    uint32_t sample_one_in;
} reference_problem;

typedef struct reference_mismatch {
    int64_t index[NNPOOL_MAX_RANK]; /* Of the output, in the order of the layout. */
    int64_t offset;                 /* In elements. */
    double expected, actual;
} reference_mismatch;

/* ---- Problems ---- */

/* Returns NULL, or why the contract refuses this problem. */
const char *reference_resolve(const nnpool_desc *desc, reference_problem *problem);

/* The taps of one window along one axis, inside the input or not. */
typedef struct reference_span {
    int64_t start, taps;
} reference_span;

reference_span reference_window(const reference_axis *axis, int64_t output);

/* How many of them come before `position` of the input. */
int64_t reference_taps_below(const reference_axis *axis, reference_span window, int64_t position);

/* Writes the exact results, rounded once. For every operator but unpool, as are the next three. */
void reference_pool(const reference_problem *problem, const void *input, void *output);

/* Whether the contract allows `output`. If not, `mismatch` is the first element at fault. */
bool reference_check(const reference_problem *problem, const void *input, const void *output,
                     reference_mismatch *mismatch);

/* The same two for the indices of a max or min. */
void reference_indices(const reference_problem *problem, const void *input, int64_t *indices);
bool reference_check_indices(const reference_problem *problem, const void *input,
                             const int64_t *indices, reference_mismatch *mismatch);

/* Every index is from 0 to below reference_index_limit(). */
void reference_unpool(const reference_problem *problem, const void *input, const int64_t *indices,
                      void *output);
int64_t reference_index_limit(const reference_problem *problem);

/* ---- Dialects ---- */

/* All that any dialect needs to know of an integer window, in the symbols of docs/dialects.md. */
typedef struct reference_sum {
    int64_t total;   /* D */
    int64_t divisor; /* N */
    float running;   /* t */
    int64_t channel;
    int64_t taps[NNPOOL_MAX_AXES]; /* Along each axis, inside the input or not. */
} reference_sum;

/* Adds a stored value to `total` and `running`. `desc` is that of a resolved problem. */
void reference_add_code(const nnpool_desc *desc, reference_sum *sum, int64_t code);

/* The output of an average, and of a max or min that found `code`, before any clamp. */
double reference_mean_code(const reference_problem *problem, const reference_sum *sum);
double reference_extreme_code(const nnpool_desc *desc, int64_t code);

bool reference_requantises(int32_t dialect);
bool reference_indexes_planes(int32_t dialect);

/* ---- Stored values ---- */

/* A double holds each exactly, but for s64, whose largest value it holds as 2^63. Offsets are in
 * elements. Storing a float rounds it. */
double reference_load(int32_t dtype, const void *data, int64_t offset);
void reference_store(int32_t dtype, void *data, int64_t offset, double value);

/* The nearest value of a float type, with ties to even. */
double reference_round(int32_t dtype, double value);

/* The range of stored values; infinite for floats. */
double reference_lowest(int32_t dtype);
double reference_highest(int32_t dtype);

bool reference_is_float(int32_t dtype);
bool reference_is_quantised(int32_t dtype);
size_t reference_bytes(int32_t dtype);

/* Unlike rint(), this ignores the rounding mode. */
double reference_ties_even(double x);
float reference_ties_away(float x);

static inline int64_t reference_floor_divide(int64_t a, int64_t b) { return (a / b) - (a % b < 0); }

#endif

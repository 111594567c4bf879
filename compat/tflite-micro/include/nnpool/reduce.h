/* TFLite Micro's quantised MEAN and REDUCE_MAX, with the same bits as its reference code. They use
 * no floating point, heap or scratch buffer. */
#ifndef NNPOOL_REDUCE_H
#define NNPOOL_REDUCE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of the values below. A call that is refused writes nothing. */
typedef int32_t nnpool_reduce_status;
enum {
    NNPOOL_REDUCE_OK = 0,
    NNPOOL_REDUCE_INVALID = 1,
    NNPOOL_REDUCE_UNSUPPORTED = 2, /* The request makes sense, but other code must run it. */
};

/* A dense input of [outer, reduced, inner] gives an output of [outer, inner]. For the height and
 * width of an NHWC tensor, that is {N, H * W, C}. Each is at least 1, and the input is smaller
 * than 2^30 bytes. */
typedef struct nnpool_reduce_shape {
    int32_t outer, reduced, inner;
} nnpool_reduce_shape;

/* Finds the shape for a tensor of `rank` sizes and an operator's axes, which may be negative,
 * repeated and in any order. They are unsupported if an axis that is kept lies between two that
 * are reduced; axes of size 1 do not count. */
nnpool_reduce_status nnpool_reduce_shape_init(nnpool_reduce_shape *shape, const int *sizes,
                                              int32_t rank, const int32_t *axes,
                                              int32_t axis_count);

/* The input's scale over the output's is multiplier * 2^(shift - 31), as TFLite's
 * QuantizeMultiplier() splits it. It is not yet divided by the number of values. */
typedef struct nnpool_mean_params {
    int32_t multiplier;                          /* At least 0. */
    int32_t shift;                               /* From -31 to 30. */
    int32_t input_zero_point, output_zero_point; /* Within the type's range. */
} nnpool_mean_params;

/* In all four, no pointer may be NULL. The output may start at the input, and must not overlap it
 * in any other way. */

/* Where TFLite Micro's 32-bit arithmetic would overflow, these stay exact. */
nnpool_reduce_status nnpool_mean_s8(const nnpool_reduce_shape *shape,
                                    const nnpool_mean_params *params, const int8_t *input,
                                    int8_t *output);
nnpool_reduce_status nnpool_mean_s16(const nnpool_reduce_shape *shape,
                                     const nnpool_mean_params *params, const int16_t *input,
                                     int16_t *output);

/* The output has the input's scale and zero point. */
nnpool_reduce_status nnpool_reduce_max_s8(const nnpool_reduce_shape *shape, const int8_t *input,
                                          int8_t *output);
nnpool_reduce_status nnpool_reduce_max_s16(const nnpool_reduce_shape *shape, const int16_t *input,
                                           int16_t *output);

#ifdef __cplusplus
}
#endif

#endif

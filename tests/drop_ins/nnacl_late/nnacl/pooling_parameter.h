/* A stand-in for nnacl's later headers: the names that the drop-in reads, in another order. */
#ifndef STAND_IN_POOLING_PARAMETER_H
#define STAND_IN_POOLING_PARAMETER_H

#include "nnacl/kernel/pooling.h"

#include <stdint.h>

typedef struct QuantArg {
    int32_t zp_;
    float scale_;
} QuantArg;

typedef struct PoolingParameter {
    int window_h_, stride_h_, pad_u_;
    int window_w_, stride_w_, pad_l_;
} PoolingParameter;

int AvgPoolingInt8(const int8_t *, int8_t *, const PoolingParameter *, const PoolingComputeParam *,
                   QuantArg **);
int AvgPoolingOptInt8(const int8_t *, int8_t *, const PoolingParameter *,
                      const PoolingComputeParam *, QuantArg **, int task_id, int thread_num);
void MaxPoolingInt8(const int8_t *, int8_t *, const PoolingParameter *, const PoolingComputeParam *,
                    QuantArg **);
void MaxPoolingWithQuantInt8(const int8_t *, int8_t *, const PoolingParameter *,
                             const PoolingComputeParam *, QuantArg **, int task_id, int thread_num);
void MaxPoolingOptInt8(const int8_t *, int8_t *, const PoolingParameter *,
                       const PoolingComputeParam *, int task_id, int thread_num);

#endif

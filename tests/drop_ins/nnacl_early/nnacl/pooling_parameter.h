/* A stand-in for nnacl's earlier headers: the names that the drop-in reads, in another order. */
#ifndef STAND_IN_POOLING_PARAMETER_H
#define STAND_IN_POOLING_PARAMETER_H

#include <stdint.h>

typedef struct QuantArg {
    int32_t zp_;
    float scale_;
} QuantArg;

typedef struct PoolingParameter {
    QuantArg **quant_args_;
    int thread_num_, output_batch_, input_channel_;
    int input_h_, output_h_, window_h_, stride_h_, pad_u_;
    int input_w_, output_w_, window_w_, stride_w_, pad_l_;
} PoolingParameter;

int AvgPoolingInt8(const int8_t *, int8_t *, const PoolingParameter *, int task_id);
int AvgPoolingOptInt8(const int8_t *, int8_t *, const PoolingParameter *, int task_id);
void MaxPoolingInt8(const int8_t *, int8_t *, const PoolingParameter *, int task_id);
void MaxPoolingWithQuantInt8(const int8_t *, int8_t *, const PoolingParameter *, int task_id);
void MaxPoolingOptInt8(const int8_t *, int8_t *, const PoolingParameter *, int task_id);

#endif

#ifndef STAND_IN_KERNEL_POOLING_H
#define STAND_IN_KERNEL_POOLING_H

typedef struct PoolingComputeParam {
    int output_batch_, input_channel_;
    int input_h_, output_h_, window_h_;
    int input_w_, output_w_, window_w_;
} PoolingComputeParam;

#endif

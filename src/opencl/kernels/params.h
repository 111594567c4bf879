/* A problem as the device sees it. This is both C and OpenCL C, and has no implicit padding. */
#ifndef NNPOOL_PARAMS_H
#define NNPOOL_PARAMS_H

#ifdef __OPENCL_C_VERSION__
typedef long int64_t;
typedef int int32_t;
/* As in nnpool.h. */
enum { DIVIDE_INSIDE, DIVIDE_PADDED, DIVIDE_WINDOW };
#else
#include <stdint.h>
#endif

enum {
    GROUP = 64,     /* Work-items in a group, at most. */
    NEIGHBOURS = 4, /* Outputs of one work-item, where they share input. */
};

/* Steps count elements. */
struct params_axis {
    int64_t in_step, out_step;
    int32_t in, out, window, stride, dilation, pad_before, pad_after, uneven;
};

struct params {
    struct params_axis axis[3];
    int64_t batch_in_step, batch_out_step, plane_in_step, plane_out_step;
    int64_t in_elements; /* From the first to the last. */
    int64_t items;       /* Work-items from here on only fill up the last group. */
    int64_t first_pass_items, zero_offset;
    int32_t batch, planes, channels,
        strips;   /* Strips are vectors in a pixel, or in a planar row. */
    int32_t team; /* Work-items that share one global window. */
    int32_t divisor_rule, divisor, indexes_planes, tail_start;
    int32_t core, tie, zero, ratio, then, requantises;
    int32_t in_zero, out_zero, low_code, high_code;
    int32_t fraction, exponent; /* si / so in Q31, for RATIO_MEAN or THEN_MINDSPORE. */
    int32_t offset_shift, unused;
    int32_t nought; /* 0, which the compiler cannot know. */
    float in_scale, out_scale, low, high;
};

#endif

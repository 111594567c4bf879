/* One pass as the device sees it. This is both C and OpenCL C. Every field is made of 32-bit words,
 * so there is no padding, and a device without 64-bit integers can read it. */
#ifndef NNPOOL_PARAMS_H
#define NNPOOL_PARAMS_H

#ifdef __OPENCL_C_VERSION__
typedef int int32_t;
typedef uint uint32_t;
#else
#include <stdint.h>
#endif

/* A tensor's dimensions, outermost first. Spatial axis i is DIM_Z + i. */
enum { DIM_IMAGE, DIM_PLANE, DIM_Z, DIM_Y, DIM_X, DIM_CHANNEL, DIMS };

/* The buffers, in the order of a kernel's arguments. */
enum { INPUT, OUTPUT, INDICES, WORKSPACE, TENSORS };

enum {
    LOADS_IN_FLIGHT = 4,    /* A long loop starts this many loads before it waits for one. */
    LONGEST_RUN = 8,        /* Outputs of one work-item along an axis. */
    BLOCK_LENGTH = 16,      /* Entries that one entry of the next level stands for. */
    PARTIAL_ALIGNMENT = 64, /* Kernels round the workspace's address up to this many bytes. */
};

/* How a pass turns its reduced lanes into outputs. Macros, as they choose what is compiled. */
#define FINISH_NONE 0     /* It stores them in the workspace. */
#define FINISH_CLAMP 1    /* An extreme that is not requantised. */
#define FINISH_MEAN 2     /* A float sum in any order. */
#define FINISH_DIVIDE 3   /* CORE_DIVIDE, in 32 bits. */
#define FINISH_MULTIPLY 4 /* CORE_MULTIPLY with TIE_EVEN, in 32 bits. */
#define FINISH_SNAP 5     /* CORE_DIVIDE of bytes by a small divisor, in floats. */
#define FINISH_EACH 6     /* Any formula, a lane at a time, in 64 bits. */

struct wide {
    uint32_t low, high;
};

/* n / by is mul_hi(2 * n, multiplier) >> shift, for n below 2^31. */
struct divider {
    int32_t by;
    uint32_t multiplier;
    int32_t shift;
};

/* Where a tensor lies in its buffer, in its own elements. */
struct params_tensor {
    struct wide start, step[DIMS];
};

struct params_axis {
    int32_t in, out, window, stride, dilation, pad_before, uneven;
    int32_t counted_begin, counted_end; /* The taps between these count in the divisor. */
};

/* Work-items that share one window, or one part of it. */
struct params_team {
    struct divider neighbours; /* With one channel, `members`. With more, `teams`. */
    int32_t members, teams;
    struct wide taps, part_taps;
};

/* The windows along one axis. Outputs that are `period` apart read taps of the same dilated
 * sequence. Output phase + i * period starts at phase * stride + i * leap - pad_before.
 * At stride 2 and dilation 6, outputs 0, 3, 6 and so on all read taps 0, 6, 12 and so on. So the
 * period is 3 and the leap 6, which is an advance of 1 in that sequence. */
struct params_line {
    int32_t dim;
    struct params_axis axis;
    struct divider period;
    int32_t leap, run;
    int32_t levels; /* Of blocks, above the taps themselves. */
    struct wide from_step, blocks_step;
};

struct params_finish {
    int32_t divisor, indexes_planes, tail_start;
    int32_t tie, zero, ratio;
    int32_t in_zero, out_zero, low_code, high_code;
    int32_t fraction, exponent; /* si / so in Q31, for RATIO_MEAN or THEN_MINDSPORE. */
    int32_t offset_shift;
    struct wide zero_offset;
    int32_t nought;   /* 0, which the compiler cannot know. */
    float reciprocal; /* Of the divisor, if the windows are all alike. */
    float in_scale, out_scale, low, high;
};

struct params {
    struct wide buffer_offset[TENSORS]; /* In bytes. Each call sets them. */

    /* A number below `items` counts through the loops, the last one fastest. */
    struct wide items;
    struct divider loop[DIMS];
    int32_t lane_extent; /* The size of the dimension that the lanes run along. */

    struct params_tensor from, to, blocks;
    struct wide from_elements; /* From the first to the last. */

    struct params_axis axis[3];
    int32_t planes, channels;
    struct params_team team;
    struct params_line line;
    struct params_finish finish;
};

#endif

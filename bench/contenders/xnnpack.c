/* XNNPACK's operators as of 2022, without a thread pool. */
#include "contender.h"
#include "memory.h"

#include <math.h>
#include <xnnpack.h>

enum { WINDOWED, GLOBAL, VARIANTS };

/* The problem in the types that XNNPACK takes. */
typedef struct sizes {
    size_t n, h, w, c;
    uint32_t top, right, bottom, left;
    uint32_t kh, kw, sh, sw, dh, dw;
} sizes;

/* A 1-D problem is a 2-D one of height 1. */
static sizes sizes_of(const problem *task) {
    const nnpool_geometry *geometry = &task->geometry;
    extent input = problem_input(task);
    int x = problem_axes(task) - 1;
    return (sizes){
        .n = input.batch,
        .h = x ? input.axis[0] : 1,
        .w = input.axis[x],
        .c = input.channels,
        .top = x ? geometry->pad_before[0] : 0,
        .left = geometry->pad_before[x],
        .bottom = x ? problem_overhang(task, 0) : 0,
        .right = problem_overhang(task, x),
        .kh = x ? geometry->window[0] : 1,
        .kw = geometry->window[x],
        .sh = x ? geometry->stride[0] : 1,
        .sw = geometry->stride[x],
        .dh = x ? geometry->dilation[0] : 1,
        .dw = geometry->dilation[x],
    };
}

static nnpool_quant or_unit(nnpool_quant quant) {
    return quant.scale > 0 ? quant : (nnpool_quant){1, 0};
}

/* Each of these creates an operator and sets it up. XNNPACK's success is 0. */

static bool max_pooling(const problem *task, sizes s, xnn_operator_t *op) {
    switch (task->desc.dtype) {
    case NNPOOL_F32:
        return !xnn_create_max_pooling2d_nhwc_f32(s.top, s.right, s.bottom, s.left, s.kh, s.kw,
                                                  s.sh, s.sw, s.dh, s.dw, s.c, s.c, s.c, -INFINITY,
                                                  INFINITY, 0, op) &&
               !xnn_setup_max_pooling2d_nhwc_f32(*op, s.n, s.h, s.w, task->input, task->output,
                                                 NULL);
    case NNPOOL_S8:
        return !xnn_create_max_pooling2d_nhwc_s8(s.top, s.right, s.bottom, s.left, s.kh, s.kw, s.sh,
                                                 s.sw, s.dh, s.dw, s.c, s.c, s.c, INT8_MIN,
                                                 INT8_MAX, 0, op) &&
               !xnn_setup_max_pooling2d_nhwc_s8(*op, s.n, s.h, s.w, task->input, task->output,
                                                NULL);
    case NNPOOL_U8:
        return !xnn_create_max_pooling2d_nhwc_u8(s.top, s.right, s.bottom, s.left, s.kh, s.kw, s.sh,
                                                 s.sw, s.dh, s.dw, s.c, s.c, s.c, 0, UINT8_MAX, 0,
                                                 op) &&
               !xnn_setup_max_pooling2d_nhwc_u8(*op, s.n, s.h, s.w, task->input, task->output,
                                                NULL);
    default: return false;
    }
}

/* Its indices are 32-bit positions within the window, and its windows lie side by side. */
static bool argmax_pooling(const problem *task, sizes s, xnn_operator_t *op) {
    if (task->desc.dtype != NNPOOL_F32 || s.sh != s.kh || s.sw != s.kw || s.dh != 1 || s.dw != 1)
        return false;
    return !xnn_create_argmax_pooling2d_nhwc_f32(s.top, s.right, s.bottom, s.left, s.kh, s.kw, s.c,
                                                 s.c, s.c, 0, op) &&
           !xnn_setup_argmax_pooling2d_nhwc_f32(*op, s.n, s.h, s.w, task->input, task->output,
                                                memory_take(task->geometry.output_bytes), NULL);
}

/* XNNPACK's divisor is fixed: f32 leaves the padding out, and u8 counts it. The judge rejects the
 * output where the problem asks for the other rule. */
static bool average_pooling(const problem *task, sizes s, xnn_operator_t *op) {
    if (s.dh != 1 || s.dw != 1)
        return false;
    nnpool_quant in = or_unit(task->desc.input_quant), out = or_unit(task->desc.output_quant);
    switch (task->desc.dtype) {
    case NNPOOL_F32:
        return !xnn_create_average_pooling2d_nhwc_f32(s.top, s.right, s.bottom, s.left, s.kh, s.kw,
                                                      s.sh, s.sw, s.c, s.c, s.c, -INFINITY,
                                                      INFINITY, 0, op) &&
               !xnn_setup_average_pooling2d_nhwc_f32(*op, s.n, s.h, s.w, task->input, task->output,
                                                     NULL);
    case NNPOOL_U8:
        return !xnn_create_average_pooling2d_nhwc_qu8(
                   s.top, s.right, s.bottom, s.left, s.kh, s.kw, s.sh, s.sw, s.c, s.c, s.c,
                   in.zero_point, in.scale, out.zero_point, out.scale, 0, UINT8_MAX, 0, op) &&
               !xnn_setup_average_pooling2d_nhwc_qu8(*op, s.n, s.h, s.w, task->input, task->output,
                                                     NULL);
    default: return false;
    }
}

static bool global_average(const problem *task, xnn_operator_t *op) {
    extent input = problem_input(task);
    size_t n = input.batch, pixels = input.pixels, c = input.channels;
    nnpool_quant in = or_unit(task->desc.input_quant), out = or_unit(task->desc.output_quant);
    if (task->desc.layout == NNPOOL_CHANNELS_FIRST)
        return task->desc.dtype == NNPOOL_F32 &&
               !xnn_create_global_average_pooling_ncw_f32(c, -INFINITY, INFINITY, 0, op) &&
               !xnn_setup_global_average_pooling_ncw_f32(*op, n, pixels, task->input, task->output,
                                                         NULL);
    switch (task->desc.dtype) {
    case NNPOOL_F32:
        return !xnn_create_global_average_pooling_nwc_f32(c, c, c, -INFINITY, INFINITY, 0, op) &&
               !xnn_setup_global_average_pooling_nwc_f32(*op, n, pixels, task->input, task->output,
                                                         NULL);
    case NNPOOL_S8:
        return !xnn_create_global_average_pooling_nwc_qs8(c, c, c, (int8_t)in.zero_point, in.scale,
                                                          (int8_t)out.zero_point, out.scale,
                                                          INT8_MIN, INT8_MAX, 0, op) &&
               !xnn_setup_global_average_pooling_nwc_qs8(*op, n, pixels, task->input, task->output,
                                                         NULL);
    case NNPOOL_U8:
        return !xnn_create_global_average_pooling_nwc_qu8(c, c, c, in.zero_point, in.scale,
                                                          out.zero_point, out.scale, 0, UINT8_MAX,
                                                          0, op) &&
               !xnn_setup_global_average_pooling_nwc_qu8(*op, n, pixels, task->input, task->output,
                                                         NULL);
    default: return false;
    }
}

static bool create(const problem *task, int variant, xnn_operator_t *op) {
    if (variant == GLOBAL)
        return task->desc.op == NNPOOL_AVG && problem_is_global(task) && global_average(task, op);
    if (problem_axes(task) > 2 || task->desc.layout != NNPOOL_NHWC)
        return false;
    switch (task->desc.op) {
    case NNPOOL_MAX:
        return (problem_has_indices(task) ? argmax_pooling : max_pooling)(task, sizes_of(task), op);
    case NNPOOL_AVG: return average_pooling(task, sizes_of(task), op);
    default: return false;
    }
}

static void run(void *op) { xnn_run_operator(op, NULL); }
static void release(void *op) { xnn_delete_operator(op); }

static bool prepare(const problem *task, int variant, step *call) {
    xnn_operator_t op = NULL;
    if (xnn_initialize(NULL) != xnn_status_success || !create(task, variant, &op)) {
        release(op);
        return false;
    }
    const char *windowed = problem_has_indices(task) ? "argmax" : "pooling";
    *call = (step){.run = run,
                   .release = release,
                   .state = op,
                   .method = variant == GLOBAL ? "global" : windowed};
    return true;
}

const contender xnnpack_contender = {"XNNPACK", ROLE_PEER, VARIANTS, prepare};

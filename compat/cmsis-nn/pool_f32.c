/* CMSIS-NN's f32 pooling. Its rules for NaN, infinity and the order of a sum are not nnpool's, so
 * it has a loop of its own, which keeps four channels in registers from first tap to store. */
#include "nnpool/cmsis_nn.h"

#include <float.h>

#include "../common/spatial_axis.h"
#include "cpu/masked/lanes.h"

/* A project that compiles CMSIS-NN without its s8 and s16 pooling files still links. */
#ifdef NNPOOL_WEAK_F32
#pragma weak arm_max_pool_f32
#pragma weak arm_avg_pool_f32
#pragma weak arm_max_pool_nhwc_f32
#pragma weak arm_avg_pool_nhwc_f32
#endif

enum { F32_LANES = 4 };

/* One window's taps inside the input, which may be none. Steps are in elements. */
struct f32_window {
    int32_t rows, columns;
    ptrdiff_t row_step, column_step;
    cmsis_nn_activation_f32 bounds;
};

#if NNPOOL_HAS_HELIUM_FLOAT

ALWAYS_INLINE void pool_f32_lanes(const struct f32_window *w, const float *row, float *out,
                                  int lanes, bool is_max) {
    const int part = lanes == F32_LANES ? WHOLE : lanes * (int)sizeof(float);
    float32x4_t result = vdupq_n_f32(is_max ? -FLT_MAX : 0);
    for (int32_t rows = w->rows; rows; rows--, row += w->row_step) {
        const float *tap = row;
        int32_t columns = w->columns;
        do {
            const float32x4_t values = (float32x4_t)load((const char *)tap, part, NNPOOL_F32);
            result = is_max ? vmaxnmq_f32(result, values) : vaddq_f32(result, values);
            tap += w->column_step;
        } while (--columns);
    }
    if (!is_max && w->rows)
        result = vmulq_n_f32(result, 1 / (float)(w->rows * w->columns));
    result = vmaxnmq_f32(result, vdupq_n_f32(w->bounds.min));
    result = vminnmq_f32(result, vdupq_n_f32(w->bounds.max));
    store((char *)out, (vector)result, part, NNPOOL_F32);
}

#else

ALWAYS_INLINE void pool_f32_lanes(const struct f32_window *w, const float *row, float *out,
                                  int lanes, bool is_max) {
    float results[F32_LANES];
    UNROLL
    for (int i = 0; i < lanes; i++)
        results[i] = is_max ? -FLT_MAX : 0;
    for (int32_t rows = w->rows; rows; rows--, row += w->row_step) {
        const float *tap = row;
        int32_t columns = w->columns;
        do {
            UNROLL
            for (int i = 0; i < lanes; i++) {
                if (!is_max)
                    results[i] += tap[i];
                else if (tap[i] > results[i])
                    results[i] = tap[i];
            }
            tap += w->column_step;
        } while (--columns);
    }
    UNROLL
    for (int i = 0; i < lanes; i++) {
        float result = results[i];
        if (!is_max && w->rows)
            result /= (float)(w->rows * w->columns);
        result = result < w->bounds.max ? result : w->bounds.max;
        out[i] = result > w->bounds.min ? result : w->bounds.min;
    }
}

#endif

ALWAYS_INLINE void pool_f32_pixel(const struct f32_window *w, const float *in, float *out,
                                  bool is_max) {
    ptrdiff_t left = w->column_step;
    for (; left >= F32_LANES; left -= F32_LANES, in += F32_LANES, out += F32_LANES)
        pool_f32_lanes(w, in, out, F32_LANES, is_max);
#if NNPOOL_HAS_HELIUM_FLOAT
    if (left)
        pool_f32_lanes(w, in, out, (int)left, is_max);
#else
    for (; left; left--)
        pool_f32_lanes(w, in++, out++, 1, is_max);
#endif
}

/* Whether every window, and one more, starts and ends within 32 bits. */
static bool fits_32_bits(const struct spatial_axis *s) {
    return s->in >= 0 && s->stride >= 0 && s->window >= 0 && s->pad > INT32_MIN &&
           start_of_window(s, s->out) + s->window <= INT32_MAX &&
           (int64_t)s->window - s->pad <= INT32_MAX;
}

ALWAYS_INLINE arm_cmsis_nn_status pool_f32(const cmsis_nn_pool_params_f32 *params,
                                           const cmsis_nn_dims *in_dims, const float *in,
                                           const cmsis_nn_dims *window,
                                           const cmsis_nn_dims *out_dims, float *out, bool is_max) {
    if (!params || !in_dims || !in || !window || !out_dims || !out)
        return ARM_CMSIS_NN_ARG_ERROR;
    const struct spatial_axis height = {in_dims->h, out_dims->h, window->h, params->stride.h,
                                        params->padding.h};
    const struct spatial_axis width = {in_dims->w, out_dims->w, window->w, params->stride.w,
                                       params->padding.w};
    if (in_dims->n < 1 || in_dims->c < 0 || !fits_32_bits(&height) || !fits_32_bits(&width))
        return ARM_CMSIS_NN_ARG_ERROR;
    struct f32_window w = {0, 0, (ptrdiff_t)in_dims->c * width.in, in_dims->c, params->activation};
    for (int32_t images = in_dims->n; images; images--, in += height.in * w.row_step)
        for (int32_t y = 0; y < height.out; y++) {
            const struct interval rows = inputs_of(&height, y);
            const float *row = in + (rows.first * w.row_step);
            int32_t start = -width.pad;
            for (int32_t x = 0; x < width.out; x++, start += width.stride, out += w.column_step) {
                const ptrdiff_t first = greater(start, 0);
                w.columns =
                    (int32_t)(greater(lesser(start + width.window, width.in), first) - first);
                w.rows = w.columns ? rows.end - rows.first : 0;
                pool_f32_pixel(&w, w.rows ? row + (first * w.column_step) : in, out, is_max);
            }
        }
    return ARM_CMSIS_NN_SUCCESS;
}

arm_cmsis_nn_status arm_max_pool_f32(const cmsis_nn_context *context,
                                     const cmsis_nn_pool_params_f32 *params,
                                     const cmsis_nn_dims *in_dims, const float *in,
                                     const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                     float *out) {
    (void)context;
    return pool_f32(params, in_dims, in, window, out_dims, out, true);
}

arm_cmsis_nn_status arm_avg_pool_f32(const cmsis_nn_context *context,
                                     const cmsis_nn_pool_params_f32 *params,
                                     const cmsis_nn_dims *in_dims, const float *in,
                                     const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                     float *out) {
    (void)context;
    return pool_f32(params, in_dims, in, window, out_dims, out, false);
}

arm_cmsis_nn_status arm_max_pool_nhwc_f32(const cmsis_nn_context *context,
                                          const cmsis_nn_pool_params_f32 *params,
                                          const cmsis_nn_dims *in_dims, const float *in,
                                          const cmsis_nn_dims *window,
                                          const cmsis_nn_dims *out_dims, float *out) {
    return arm_max_pool_f32(context, params, in_dims, in, window, out_dims, out);
}

arm_cmsis_nn_status arm_avg_pool_nhwc_f32(const cmsis_nn_context *context,
                                          const cmsis_nn_pool_params_f32 *params,
                                          const cmsis_nn_dims *in_dims, const float *in,
                                          const cmsis_nn_dims *window,
                                          const cmsis_nn_dims *out_dims, float *out) {
    return arm_avg_pool_f32(context, params, in_dims, in, window, out_dims, out);
}

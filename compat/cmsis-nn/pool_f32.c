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

enum { MASKS_F32_LANES = 1 };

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

ALWAYS_INLINE void short_max_lanes(const float *in, float *out, ptrdiff_t step, int taps,
                                   int lanes) {
    const int part = lanes == F32_LANES ? WHOLE : lanes * (int)sizeof(float);
    float32x4_t max = (float32x4_t)load((const char *)in, part, NNPOOL_F32);
    max = vmaxnmq_f32(max, (float32x4_t)load((const char *)(in + step), part, NNPOOL_F32));
    if (taps == 3)
        max =
            vmaxnmq_f32(max, (float32x4_t)load((const char *)(in + step + step), part, NNPOOL_F32));
    store((char *)out, (vector)max, part, NNPOOL_F32);
}

#else

enum { MASKS_F32_LANES = 0 };

/* False if either is NaN. With -ffast-math, a compiler may turn the comparison round. */
ALWAYS_INLINE bool is_above(float a, float b) {
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
    const union {
        float values[2];
        uint32_t bits[2];
    } both = {{a, b}};
    if (both.bits[0] << 1 > 0xFF000000U || both.bits[1] << 1 > 0xFF000000U)
        return false;
#endif
    return a > b;
}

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
                else if (is_above(tap[i], results[i]))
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
        result = is_above(w->bounds.max, result) ? result : w->bounds.max;
        out[i] = is_above(result, w->bounds.min) ? result : w->bounds.min;
    }
}

ALWAYS_INLINE void short_max_lanes(const float *in, float *out, ptrdiff_t step, int taps,
                                   int lanes) {
    float maxima[F32_LANES];
    UNROLL
    for (int i = 0; i < lanes; i++)
        maxima[i] = in[i];
    UNROLL
    for (int tap = 1; tap < taps; tap++) {
        in += step;
        OPAQUE(in);
        UNROLL
        for (int i = 0; i < lanes; i++)
            maxima[i] = is_above(maxima[i], in[i]) ? maxima[i] : in[i];
    }
    UNROLL
    for (int i = 0; i < lanes; i++)
        out[i] = maxima[i];
}

#endif

/* Helium takes the last channels together, and a scalar unit one by one. */
ALWAYS_INLINE int last_lanes(ptrdiff_t left) { return MASKS_F32_LANES ? (int)left : 1; }

ALWAYS_INLINE void pool_f32_pixel(const struct f32_window *w, const float *in, float *out,
                                  bool is_max) {
    ptrdiff_t left = w->column_step;
    for (; left >= F32_LANES; left -= F32_LANES, in += F32_LANES, out += F32_LANES)
        pool_f32_lanes(w, in, out, F32_LANES, is_max);
    for (; left; left -= last_lanes(left))
        pool_f32_lanes(w, in++, out++, last_lanes(left), is_max);
}

ALWAYS_INLINE void short_max_row(const float *in, float *out, int32_t pixels, ptrdiff_t channels,
                                 int taps) {
    for (; pixels > 0; pixels--, in += (taps - 1) * channels) {
        ptrdiff_t left = channels;
        for (; left >= F32_LANES; left -= F32_LANES, in += F32_LANES, out += F32_LANES)
            short_max_lanes(in, out, channels, taps, F32_LANES);
        for (int lanes = last_lanes(left); left; left -= lanes, in += lanes, out += lanes)
            short_max_lanes(in, out, channels, taps, lanes);
    }
}

/* CMSIS-NN has loops of its own for a 1-D max of two or three neighbours, as audio models have. */
static bool is_short_max(const struct spatial_axis *y, const struct spatial_axis *x) {
    return y->in == 1 && y->out == 1 && y->window == 1 && y->stride == 1 && y->pad == 0 &&
           (x->window == 2 || x->window == 3) && x->stride == x->window && x->pad == 0 &&
           x->out > 0 && x->out <= x->in / x->window;
}

static void short_max(const float *in, float *out, const struct spatial_axis *x, ptrdiff_t channels,
                      cmsis_nn_activation_f32 bounds) {
    if (x->window == 2)
        short_max_row(in, out, x->out, channels, 2);
    else
        short_max_row(in, out, x->out, channels, 3);
    if (bounds.min > -FLT_MAX || bounds.max < FLT_MAX) {
        const struct f32_window one_tap = {1, 1, 0, x->out * channels, bounds};
        pool_f32_pixel(&one_tap, out, out, true);
    }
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
    if (is_max && is_short_max(&height, &width)) {
        for (ptrdiff_t image = 0; image < in_dims->n; image++)
            short_max(in + (image * w.row_step), out + (image * width.out * w.column_step), &width,
                      w.column_step, w.bounds);
        return ARM_CMSIS_NN_SUCCESS;
    }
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

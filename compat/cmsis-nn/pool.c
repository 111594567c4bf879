/* Checks CMSIS-NN's arguments, and turns them into a layer for the microcontroller loops. */
#include "nnpool/cmsis_nn.h"

#include "base/dtype.h"
#include "cpu/masked/layer.h"

/* Positions stay this close to 0, so that no sum of two overflows. */
enum { REACH = 1 << 30 };

ALWAYS_INLINE bool is_within_reach(const struct slide *s) {
    if (s->in < 0 || s->in >= REACH || s->stride < 0 || s->pad <= -REACH || s->pad >= REACH)
        return false;
    return s->out <= 1 ||
           ((int64_t)(int32_t)(s->out - 1) * (int32_t)s->stride) + greater(-s->pad, 0) < REACH;
}

ALWAYS_INLINE bool set_slide(struct slide *s, int32_t in, int32_t out, int32_t window,
                             int32_t stride, int32_t pad) {
    s->in = in;
    s->out = out;
    s->window = window;
    s->stride = stride;
    s->pad = pad;
    /* One test passes the usual sizes: none is negative, and no product is out of reach. */
    if (!NNPOOL_SIZE_FIRST && (uint32_t)(in | out | window | stride | pad) < 1U << 15)
        return true;
    s->out = greater(out, 0);
    s->window = greater(window, 0);
    return is_within_reach(s);
}

/* Sets the geometry of a layer of `size`-byte elements, or returns false. */
static bool set_geometry(struct layer *layer, const cmsis_nn_pool_params *params,
                         const cmsis_nn_dims *in, const cmsis_nn_dims *window,
                         const cmsis_nn_dims *out, int size) {
    struct slide *h = &layer->height;
    struct slide *w = &layer->width;
    if (in->n < 1 || in->c < 0 ||
        !set_slide(h, in->h, out->h, window->h, params->stride.h, params->padding.h) ||
        !set_slide(w, in->w, out->w, window->w, params->stride.w, params->padding.w))
        return false;
    layer->bytes = w->in_step = w->out_step = (ptrdiff_t)in->c * size;
    h->in_step = w->in * w->in_step;
    h->out_step = w->out * w->out_step;
    return true;
}

ALWAYS_INLINE void set_loops(struct layer *layer, cmsis_nn_activation bounds,
                             enum reduction reduction, int dtype) {
    const int32_t lowest = lowest_code(dtype);
    const int32_t highest = highest_code(dtype);
    const ptrdiff_t taps = lesser(layer->height.window, layer->height.in) *
                           lesser(layer->width.window, layer->width.in);
    layer->reduction = reduction;
    layer->pool = integer_loop(reduction, dtype, taps);
    layer->zero_point = 0;
    layer->clamp = NULL;
    if (needs_clamp(bounds.min, bounds.max, dtype)) {
        layer->clamp = clamp_loop(dtype);
        layer->low.code = (int32_t)lesser(greater(bounds.min, lowest), highest);
        layer->high.code = (int32_t)lesser(greater(bounds.max, lowest), highest);
    }
}

ALWAYS_INLINE arm_cmsis_nn_status pool(const cmsis_nn_pool_params *params,
                                       const cmsis_nn_dims *in_dims, const char *in,
                                       const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                       char *out, enum reduction reduction, int dtype) {
    struct layer layer;
    if (!set_geometry(&layer, params, in_dims, window, out_dims, dtype_bytes(dtype)))
        return ARM_CMSIS_NN_ARG_ERROR;
    set_loops(&layer, params->activation, reduction, dtype);
    for (int32_t images = in_dims->n; images; images--) {
        if (!nnpool_mcu_pool(&layer, in, out))
            return ARM_CMSIS_NN_ARG_ERROR;
        in += layer.height.in * layer.height.in_step;
        out += layer.height.out * layer.height.out_step;
    }
    return ARM_CMSIS_NN_SUCCESS;
}

arm_cmsis_nn_status arm_max_pool_s8(const cmsis_nn_context *context,
                                    const cmsis_nn_pool_params *params,
                                    const cmsis_nn_dims *in_dims, const int8_t *in,
                                    const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                    int8_t *out) {
    (void)context;
    return pool(params, in_dims, (const char *)in, window, out_dims, (char *)out, REDUCE_MAX,
                NNPOOL_S8);
}

arm_cmsis_nn_status arm_max_pool_s16(const cmsis_nn_context *context,
                                     const cmsis_nn_pool_params *params,
                                     const cmsis_nn_dims *in_dims, const int16_t *in,
                                     const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                     int16_t *out) {
    (void)context;
    return pool(params, in_dims, (const char *)in, window, out_dims, (char *)out, REDUCE_MAX,
                NNPOOL_S16);
}

arm_cmsis_nn_status arm_avgpool_s8(const cmsis_nn_context *context,
                                   const cmsis_nn_pool_params *params, const cmsis_nn_dims *in_dims,
                                   const int8_t *in, const cmsis_nn_dims *window,
                                   const cmsis_nn_dims *out_dims, int8_t *out) {
    (void)context;
    return pool(params, in_dims, (const char *)in, window, out_dims, (char *)out, REDUCE_AWAY,
                NNPOOL_S8);
}

arm_cmsis_nn_status arm_avgpool_s16(const cmsis_nn_context *context,
                                    const cmsis_nn_pool_params *params,
                                    const cmsis_nn_dims *in_dims, const int16_t *in,
                                    const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                    int16_t *out) {
    (void)context;
    return pool(params, in_dims, (const char *)in, window, out_dims, (char *)out, REDUCE_AWAY,
                NNPOOL_S16);
}

/* MEAN's and REDUCE_MAX's arguments, checked and put as a layer for the microcontroller loops. */
#include "nnpool/reduce.h"

#include "base/element.h"
#include "cpu/masked/layer.h"

enum { MOST_REDUCE_BYTES = (1 << 30) - 1 };

/* Sets a layer with one row for each output pixel, or returns false. */
static bool set_reduction(struct layer *layer, const nnpool_reduce_shape *shape, const void *input,
                          const void *output, int size) {
    if (!shape || !input || !output || shape->outer < 1 || shape->reduced < 1 || shape->inner < 1 ||
        shape->outer > MOST_REDUCE_BYTES / size / shape->inner / shape->reduced)
        return false;
    const ptrdiff_t bytes = (ptrdiff_t)shape->inner * size;
    const ptrdiff_t row = bytes * shape->reduced;
    const uintptr_t in = (uintptr_t)input;
    const uintptr_t out = (uintptr_t)output;
    if (in != out &&
        (out - in < (size_t)(row * shape->outer) || in - out < (size_t)(bytes * shape->outer)))
        return false;
    layer->height = (struct slide){shape->outer, shape->outer, 1, 1, 0, row, bytes};
    layer->width = (struct slide){shape->reduced, 1, shape->reduced, 1, 0, bytes, bytes};
    layer->bytes = bytes;
    layer->clamp = NULL;
    layer->zero_point = 0;
    return true;
}

ALWAYS_INLINE nnpool_reduce_status reduce_max(const nnpool_reduce_shape *shape, const void *input,
                                              void *output, int dtype) {
    struct layer layer;
    if (!set_reduction(&layer, shape, input, output, dtype_bytes(dtype)))
        return NNPOOL_REDUCE_INVALID;
    layer.reduction = REDUCE_MAX;
    layer.pool = integer_loop(REDUCE_MAX, dtype, shape->reduced);
    nnpool_mcu_pool(&layer, input, output);
    return NNPOOL_REDUCE_OK;
}

static bool is_code(int32_t code, int dtype) {
    return code >= lowest_code(dtype) && code <= highest_code(dtype);
}

static bool is_mean(const nnpool_mean_params *p, int dtype) {
    return p && p->multiplier >= 0 && p->shift >= -31 && p->shift <= 30 &&
           is_code(p->input_zero_point, dtype) && is_code(p->output_zero_point, dtype);
}

static int64_t scaled_mean(int64_t x, int32_t multiplier, int shift) {
    const int64_t most = (int64_t)1 << (60 - greater(shift, 0));
    x = x > most ? most : x;
    x = (x < -most ? -most : x) * ((int64_t)1 << greater(shift, 0));
    x = ((x >> 31) * multiplier) + ((((x & INT32_MAX) * multiplier) + (1 << 30)) >> 31);
    return shift < 0 ? (x + ((int64_t)1 << (-shift - 1)) - (x < 0)) >> -shift : x;
}

static nnpool_reduce_status reduce_mean(const nnpool_reduce_shape *shape,
                                        const nnpool_mean_params *p, const char *in, char *out,
                                        int dtype) {
    struct layer layer;
    if (!is_mean(p, dtype) || !set_reduction(&layer, shape, in, out, dtype_bytes(dtype)))
        return NNPOOL_REDUCE_INVALID;
    int raised = 0;
    while (shape->reduced >> (raised + 1) && raised < 31 + p->shift)
        raised++;
    const int32_t multiplier = (int32_t)(((int64_t)p->multiplier << raised) / shape->reduced);
    for (int32_t i = 0; i < shape->outer; i++, in += layer.height.in_step, out += layer.bytes)
        for (ptrdiff_t at = 0; at < layer.bytes; at += dtype_bytes(dtype)) {
            int64_t x = 0;
            for (int32_t tap = 0; tap < shape->reduced; tap++)
                x += load_code(in + (tap * layer.bytes) + at, dtype) - p->input_zero_point;
            x = scaled_mean(x, multiplier, p->shift - raised) + p->output_zero_point;
            x = x < lowest_code(dtype) ? lowest_code(dtype) : x;
            store_code(out + at, x > highest_code(dtype) ? highest_code(dtype) : (int32_t)x, dtype);
        }
    return NNPOOL_REDUCE_OK;
}

nnpool_reduce_status nnpool_mean_s8(const nnpool_reduce_shape *shape,
                                    const nnpool_mean_params *params, const int8_t *input,
                                    int8_t *output) {
    return reduce_mean(shape, params, (const char *)input, (char *)output, NNPOOL_S8);
}

nnpool_reduce_status nnpool_mean_s16(const nnpool_reduce_shape *shape,
                                     const nnpool_mean_params *params, const int16_t *input,
                                     int16_t *output) {
    return reduce_mean(shape, params, (const char *)input, (char *)output, NNPOOL_S16);
}

nnpool_reduce_status nnpool_reduce_max_s8(const nnpool_reduce_shape *shape, const int8_t *input,
                                          int8_t *output) {
    return reduce_max(shape, input, output, NNPOOL_S8);
}

nnpool_reduce_status nnpool_reduce_max_s16(const nnpool_reduce_shape *shape, const int16_t *input,
                                           int16_t *output) {
    return reduce_max(shape, input, output, NNPOOL_S16);
}

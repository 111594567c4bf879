/* Checks the arguments of MEAN and REDUCE_MAX, and turns them into a layer for the microcontroller
 * loops. */
#include "nnpool/reduce.h"

#include "cpu/masked/layer.h"
#include "cpu/masked/q31.h"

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

/* Inlined, it would enlarge a frame that stays on the stack under all the loops. */
static NEVER_INLINE bool is_mean(const nnpool_mean_params *p, int dtype) {
    return p && p->multiplier >= 0 && p->shift >= -31 && p->shift <= 30 &&
           is_code(p->input_zero_point, dtype) && is_code(p->output_zero_point, dtype);
}

struct mean {
    struct sum_finish finish;
    int32_t multiplier, shift; /* These include the division by the number of values. */
    int32_t offset, low, high;
    int64_t bias;
};

struct mean_layer {
    struct layer layer;
    struct mean mean;
};

static int32_t quick_mean(const struct sum_finish *finish, int64_t sum) {
    const struct mean *m = (const struct mean *)finish;
    const int32_t x = (int32_t)(sum + m->bias);
    const int32_t code = multiply_q31(x, m->multiplier, -m->shift, true) + m->offset;
    return (int32_t)lesser(greater(code, m->low), m->high);
}

/* The same for any sum and shift, with the product in two halves. */
static int32_t wide_mean(const struct sum_finish *finish, int64_t sum) {
    const struct mean *m = (const struct mean *)finish;
    /* A product that has come this far saturates, unless its multiplier is 0. */
    const int64_t most = INT64_C(1) << 59;
    int64_t x = sum + m->bias;
    for (int left = m->shift; left > 0 && x < most && x > -most; left--)
        x *= 2;
    x = ((x >> 31) * m->multiplier) + ((((x & INT32_MAX) * m->multiplier) + (1 << 30)) >> 31);
    if (m->shift < 0)
        x = (x + (1 << (-m->shift - 1)) - (x < 0)) >> -m->shift;
    return code_within(x + m->offset, m->low, m->high);
}

/* TFLite raises the multiplier by up to log2(count) bits before it divides. Long division saves the
 * flash of a 64-bit one. */
static void divide_multiplier(struct mean *m, const nnpool_mean_params *params, int32_t count) {
    int32_t rest = params->multiplier % count;
    m->multiplier = params->multiplier / count;
    m->shift = params->shift;
    for (int32_t left = count / 2; left && m->shift > -31; left /= 2, m->shift--) {
        const bool carries = 2 * rest >= count;
        rest = (2 * rest) - (carries ? count : 0);
        m->multiplier = (2 * m->multiplier) + carries;
    }
}

static void mean_strip_s8(const struct strip *strip) {
    nnpool_mcu_sum_s8(strip, &((const struct mean_layer *)strip->layer)->mean.finish);
}

static void mean_strip_s16(const struct strip *strip) {
    nnpool_mcu_sum_s16(strip, &((const struct mean_layer *)strip->layer)->mean.finish);
}

ALWAYS_INLINE nnpool_reduce_status reduce_mean(const nnpool_reduce_shape *shape,
                                               const nnpool_mean_params *params, const char *in,
                                               char *out, int dtype) {
    struct mean_layer m;
    if (!is_mean(params, dtype) || !set_reduction(&m.layer, shape, in, out, dtype_bytes(dtype)))
        return NNPOOL_REDUCE_INVALID;
    m.layer.reduction = REDUCE_AWAY;
    m.layer.pool = dtype == NNPOOL_S8 ? mean_strip_s8 : mean_strip_s16;
    m.mean.bias = -(int64_t)params->input_zero_point * shape->reduced;
    m.mean.offset = params->output_zero_point;
    m.mean.low = lowest_code(dtype);
    m.mean.high = highest_code(dtype);
    divide_multiplier(&m.mean, params, shape->reduced);
    const bool is_quick = shape->reduced <= MOST_QUICK_TAPS && m.mean.shift <= 0;
    m.mean.finish.code_of = is_quick ? quick_mean : wide_mean;
    nnpool_mcu_pool(&m.layer, in, out);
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

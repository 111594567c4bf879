#include "layers.h"

#include "platform.h"

#include <stdio.h>
#include <string.h>

enum { PAINT = 0xA5 };

void paint(void *bytes, size_t count) { memset(bytes, PAINT, count); }

bool is_painted(const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (((const unsigned char *)bytes)[i] != PAINT)
            return false;
    return true;
}

/* The part of a window that is inside the input. */
static reference_span inside(const test_axis *a, int32_t output) {
    const int32_t start = (output * a->stride) - a->pad;
    const int32_t first = start < 0 ? 0 : start;
    const int32_t end = start + a->window < a->in ? start + a->window : a->in;
    return (reference_span){first, end - first};
}

static test_axis draw_axis(rng *random) {
    test_axis a;
    a.in = between(random, 1, 8);
    a.window = skewed_between(random, 1, a.in);
    a.stride = between(random, 1, 3);
    const bool overreaches = one_in(random, 6);
    a.pad = between(random, 0, overreaches ? a.window + 1 : a.window - 1);
    const int32_t with_input = ((a.in + a.pad - 1) / a.stride) + 1;
    a.out = between(random, 1, with_input + overreaches);
    a.out = a.out < 8 ? a.out : 8;
    return a;
}

static bool has_empty_window(const test_axis *a) {
    return inside(a, 0).taps < 1 || inside(a, a->out - 1).taps < 1;
}

nnpool_desc draw_clamped(rng *random, int32_t dtype) {
    nnpool_desc desc = {.flags = NNPOOL_HAS_CLAMP,
                        .op = one_in(random, 2) ? NNPOOL_MAX : NNPOOL_AVG,
                        .dtype = dtype,
                        .dialect = NNPOOL_DIALECT_CMSIS_NN,
                        .clamp_min = reference_lowest(dtype),
                        .clamp_max = reference_highest(dtype)};
    if (one_in(random, 2)) {
        const double unit = dtype == NNPOOL_F32 ? 1.0 / 128 : 1;
        const int32_t low = between(random, -100, 20);
        desc.clamp_min = low * unit;
        desc.clamp_max = between(random, low, 100) * unit;
    }
    return desc;
}

test_layer draw_layer(rng *random, nnpool_desc arithmetic, int32_t most_images) {
    const int32_t dtype = arithmetic.dtype;
    test_layer l = {.arithmetic = arithmetic};
    l.y = draw_axis(random);
    l.x = draw_axis(random);
    l.batch = between(random, 1, most_images);
    l.channels = skewed_between(random, 1, 37);
    l.has_empty_windows = has_empty_window(&l.y) || has_empty_window(&l.x);
    const int32_t inputs = l.batch * l.y.in * l.x.in * l.channels;
    const int32_t outputs = l.batch * l.y.out * l.x.out * l.channels;
    l.input_bytes = (size_t)inputs * reference_bytes(dtype);
    l.output_bytes = (size_t)outputs * reference_bytes(dtype);
    l.input = region_end(REGION_INPUT, l.input_bytes);
    l.output = region_end(REGION_OUTPUT, l.output_bytes);
    if (dtype == NNPOOL_F32) {
        for (int32_t i = 0; i < inputs; i++)
            ((float *)l.input)[i] = random_fraction(random);
    } else {
        for (size_t i = 0; i < l.input_bytes; i++)
            ((unsigned char *)l.input)[i] = (unsigned char)random_bits(random);
    }
    paint(l.output, l.output_bytes);
    return l;
}

/* The reference refuses empty windows, so it is given each pixel's window as a problem of its own.
 */
static bool is_pixel_pooled(const test_layer *l, const char *image, int32_t y, int32_t x,
                            const char *output, double of_nothing) {
    const reference_span rows = inside(&l->y, y);
    const reference_span columns = inside(&l->x, x);
    nnpool_desc desc = l->arithmetic;
    if (rows.taps < 1 || columns.taps < 1) {
        for (int32_t channel = 0; channel < l->channels; channel++)
            if (reference_load(desc.dtype, output, channel) != of_nothing)
                return false;
        return true;
    }
    desc.struct_size = sizeof desc;
    desc.flags |= NNPOOL_GLOBAL | NNPOOL_HAS_INPUT_STRIDES;
    desc.rank = 4;
    const int64_t shape[] = {1, rows.taps, columns.taps, l->channels};
    const int64_t strides[] = {0, (int64_t)l->x.in * l->channels, l->channels, 1};
    memcpy(desc.shape, shape, sizeof shape);
    memcpy(desc.input_strides, strides, sizeof strides);
    static reference_problem problem;
    reference_mismatch mismatch;
    const int64_t first = (rows.start * strides[1]) + (columns.start * strides[2]);
    return !reference_resolve(&desc, &problem) &&
           reference_check(&problem, image + ((size_t)first * problem.element_bytes), output,
                           &mismatch);
}

bool is_pooled(const test_layer *layer, double of_nothing) {
    const size_t pixel_bytes = (size_t)layer->channels * reference_bytes(layer->arithmetic.dtype);
    const char *image = layer->input;
    const char *output = layer->output;
    for (int32_t i = 0; i < layer->batch; i++, image += layer->input_bytes / (size_t)layer->batch)
        for (int32_t y = 0; y < layer->y.out; y++)
            for (int32_t x = 0; x < layer->x.out; x++, output += pixel_bytes)
                if (!is_pixel_pooled(layer, image, y, x, output, of_nothing))
                    return false;
    return true;
}

typedef struct attempt {
    bool (*trial)(rng *);
    rng random;
    bool passed;
} attempt;

static void run_attempt(void *argument) {
    attempt *a = argument;
    a->passed = a->trial(&a->random);
}

int try_seeds(const char *name, bool (*trial)(rng *), int32_t seeds) {
#if __ARM_ARCH_PROFILE == 'M' /* Emulated, the reference is slow. */
    seeds = (seeds + 19) / 20;
#endif
    for (int32_t seed = 0; seed < seeds; seed++) {
        attempt a = {trial, {scramble((uint32_t)seed)}, false};
        if (!platform_survives(run_attempt, &a) || !a.passed) {
            printf("FAILED %s, with seed %ld\n", name, (long)seed);
            return 1;
        }
    }
    printf("passed %s: %ld trials\n", name, (long)seeds);
    return 0;
}

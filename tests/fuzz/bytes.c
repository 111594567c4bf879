#include "bytes.h"

#include <math.h>
#include <string.h>

uint64_t take_bits(byte_source *bytes, int byte_count) {
    uint64_t bits = 0;
    for (int i = 0; i < byte_count && bytes->next < bytes->end; i++)
        bits |= (uint64_t)*bytes->next++ << (8 * i);
    return bits;
}

int32_t take_choice(byte_source *bytes, int32_t count) {
    return (int32_t)take_bits(bytes, 1) % count;
}

int64_t take_integer(byte_source *bytes) {
    const int32_t kind = take_choice(bytes, 16);
    const int32_t small = take_choice(bytes, 256);
    const uint64_t nudge = (uint64_t)(small / 64) - 2;
    switch (kind) {
    case 8: return -small;
    case 9:
    case 10: return (int64_t)((UINT64_C(1) << (small % 32)) + nudge);
    case 11: return (int64_t)((UINT64_C(1) << (small % 64)) + nudge);
    case 12: return INT32_MAX - small;
    case 13: return (int64_t)take_bits(bytes, 4);
    case 14: return (int64_t)take_bits(bytes, 8);
    case 15: return small;
    default: return small % 12;
    }
}

double take_real(byte_source *bytes) {
    switch (take_choice(bytes, 4)) {
    case 0: return (double)take_integer(bytes);
    case 1: {
        const int exponent = (int)(take_bits(bytes, 2) % 290) - 155;
        return ldexp(1 + (take_choice(bytes, 256) / 256.0), exponent);
    }
    case 2: return (const double[]){0, -0.0, NAN, INFINITY, -INFINITY}[take_choice(bytes, 5)];
    default: {
        const uint64_t bits = take_bits(bytes, 8);
        double real = 0;
        memcpy(&real, &bits, sizeof real);
        return real;
    }
    }
}

/* Random fields would seldom give a huge window the pads that make it valid. */
static void set_padded_window(byte_source *bytes, nnpool_desc *desc, int axis) {
    desc->flags &= ~(uint32_t)(NNPOOL_GLOBAL | NNPOOL_ADAPTIVE);
    memset(desc->output_size, 0, sizeof desc->output_size);
    desc->window[axis] = (int32_t)take_integer(bytes);
    desc->stride[axis] = take_choice(bytes, 3) == 2 ? (int32_t)take_integer(bytes) : 1;
    desc->dilation[axis] = take_choice(bytes, 3) == 2 ? (int32_t)take_integer(bytes) : 1;
    const int64_t reach = ((int64_t)desc->window[axis] - 1) * desc->dilation[axis];
    const int64_t pads = desc->padding == NNPOOL_PAD_EXPLICIT ? reach : 0;
    const int64_t before = pads / 4 * take_choice(bytes, 5);
    desc->pad_before[axis] = (int32_t)before;
    desc->pad_after[axis] = (int32_t)(pads - before);
}

static void set_windows(byte_source *bytes, nnpool_desc *desc) {
    for (int axis = 0; axis < NNPOOL_MAX_AXES && axis + 2 < desc->rank; axis++)
        set_padded_window(bytes, desc, axis);
}

/* Shares out about as many elements as a tensor may have, and makes it dense. */
static void set_vast_shape(byte_source *bytes, nnpool_desc *desc, int first) {
    desc->flags &= ~(uint32_t)(NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES);
    memset(desc->input_strides, 0, sizeof desc->input_strides);
    memset(desc->output_strides, 0, sizeof desc->output_strides);
    int32_t bits = (sizeof(size_t) == 4 ? 30 : 46) - take_choice(bytes, 4);
    for (int i = 0; i < NNPOOL_MAX_RANK; i++) {
        const int axis = (first + i) % NNPOOL_MAX_RANK;
        if (axis >= desc->rank)
            continue;
        const int32_t share = bits - take_choice(bytes, bits + 1);
        desc->shape[axis] = (INT64_C(1) << share) - (share && take_choice(bytes, 2));
        bits -= share;
    }
}

static void set_quant(byte_source *bytes, nnpool_desc *desc, nnpool_quant *quant, uint32_t flag) {
    desc->flags |= flag;
    quant->scale = (float)take_real(bytes);
    quant->zero_point = (int32_t)take_integer(bytes);
}

void edit_desc(byte_source *bytes, nnpool_desc *desc) {
    const int axis = take_choice(bytes, NNPOOL_MAX_AXES);
    const int i = take_choice(bytes, NNPOOL_MAX_RANK);
    int32_t *const narrow[] = {&desc->op,
                               &desc->dtype,
                               &desc->layout,
                               &desc->rank,
                               &desc->window[axis],
                               &desc->stride[axis],
                               &desc->dilation[axis],
                               &desc->pad_before[axis],
                               &desc->pad_after[axis],
                               &desc->padding,
                               &desc->divisor_rule,
                               &desc->divisor,
                               &desc->dialect,
                               &desc->activation};
    int64_t *const wide[] = {&desc->shape[i], &desc->output_size[axis], &desc->input_strides[i],
                             &desc->output_strides[i]};
    double *const reals[] = {&desc->clamp_min, &desc->clamp_max, &desc->p};
    const int32_t field = take_choice(bytes, 256);
    switch (take_choice(bytes, 12)) {
    case 0:
    case 1: *narrow[field % (sizeof narrow / sizeof *narrow)] = (int32_t)take_integer(bytes); break;
    case 2:
    case 3: *wide[field % (sizeof wide / sizeof *wide)] = take_integer(bytes); break;
    case 4: *reals[field % (sizeof reals / sizeof *reals)] = take_real(bytes); break;
    case 5: desc->flags ^= 1U << (field % 14); break;
    case 6: set_quant(bytes, desc, &desc->input_quant, NNPOOL_HAS_INPUT_QUANT); break;
    case 7: set_quant(bytes, desc, &desc->output_quant, NNPOOL_HAS_OUTPUT_QUANT); break;
    case 8: set_vast_shape(bytes, desc, i); break;
    case 9:
    case 10: set_windows(bytes, desc); break;
    default: set_padded_window(bytes, desc, axis); break;
    }
}

#include "problem/axis.h"

#include "base/error.h"

/* An axis while it is being checked. Windows, strides and pads come from 32-bit fields and sizes
 * are bounded by the caller, so nothing here overflows. */
struct draft {
    int64_t in, out, window, stride, dilation, before, after, extent;
};

static nnpool_status check_signs(const nnpool_desc *desc, int i, nnpool_error *error) {
    if (desc->window[i] < 1)
        return INVALID_AT("window", i, "must be at least 1");
    if (desc->stride[i] < 0)
        return INVALID_AT("stride", i, "must not be negative");
    if (desc->dilation[i] < 0)
        return INVALID_AT("dilation", i, "must not be negative");
    if (desc->pad_before[i] < 0)
        return INVALID_AT("pad_before", i, "must not be negative");
    if (desc->pad_after[i] < 0)
        return INVALID_AT("pad_after", i, "must not be negative");
    if (desc->padding != NNPOOL_PAD_EXPLICIT && (desc->pad_before[i] || desc->pad_after[i]))
        return INVALID_AT(desc->pad_before[i] ? "pad_before" : "pad_after", i,
                          "must be zero with SAME or VALID padding");
    return NNPOOL_OK;
}

static void pad_same(struct draft *d, bool odd_pad_before) {
    d->out = ((d->in - 1) / d->stride) + 1;
    const int64_t missing = ((d->out - 1) * d->stride) + d->extent - d->in;
    const int64_t total = missing > 0 ? missing : 0;
    d->before = (total + odd_pad_before) / 2;
    d->after = total - d->before;
}

static bool last_starts_beyond(const struct draft *d) {
    return d->out - 1 > (d->in + d->before - 1) / d->stride;
}

static nnpool_status check_output_size(const nnpool_desc *desc, int i, nnpool_error *error) {
    if (!desc->output_size[0] && !desc->output_size[i])
        return NNPOOL_OK;
    if (desc->output_size[0] < 1 || desc->output_size[i] < 1)
        return INVALID_AT("output_size", desc->output_size[0] < 1 ? 0 : i,
                          "must be at least 1 on every axis, or zero on all");
    if (pads_same(desc) || desc->flags & NNPOOL_CEIL)
        return INVALID_AT("output_size", i, "cannot be combined with SAME padding or ceil");
    return NNPOOL_OK;
}

static nnpool_status size_output(struct draft *d, const nnpool_desc *desc, int i,
                                 nnpool_error *error) {
    const bool ceil = desc->flags & NNPOOL_CEIL;
    TRY(check_output_size(desc, i, error));
    if (desc->output_size[i]) {
        d->out = desc->output_size[i];
        if (last_starts_beyond(d))
            return INVALID_AT("output_size", i, "the last window would start beyond the input");
    } else if (pads_same(desc)) {
        pad_same(d, desc->padding == NNPOOL_PAD_SAME_LOWER);
    } else {
        const int64_t slack = d->in + d->before + d->after - d->extent + (ceil ? d->stride - 1 : 0);
        if (slack < 0)
            return INVALID_AT("window", i, "is larger than the padded input: the output is empty");
        d->out = (slack / d->stride) + 1;
        if (ceil && last_starts_beyond(d))
            d->out--;
        if (last_starts_beyond(d))
            return INVALID_AT("pad_after", i, "the last window would hold only padding");
    }
    if (d->before >= d->extent)
        return INVALID_AT("pad_before", i, "the first window would hold only padding");
    return NNPOOL_OK;
}

/* The sum of (first + i * step) / divisor over all i below `count`, modulo 2^64. It counts the
 * lattice points under a line, and exchanges the axes in each round as Euclid's algorithm does. */
static uint64_t sum_of_quotients(uint64_t count, uint64_t first, uint64_t step, uint64_t divisor) {
    uint64_t sum = 0;
    while (count) {
        sum += (count * (count - 1) / 2 * (step / divisor)) + (count * (first / divisor));
        const uint64_t slope = step % divisor;
        const uint64_t top = (count * slope) + (first % divisor);
        count = top / divisor;
        first = top % divisor;
        step = divisor;
        divisor = slope;
    }
    return sum;
}

/* With a dilation longer than the input, a window can straddle it. That happens when its start,
 * modulo the dilation, is `in` or more, so that adding dilation - in carries into the quotient.
 * There may be 2^31 windows, too many to try one by one. */
static bool some_window_misses(const struct axis *a) {
    if (a->dilation <= a->in)
        return false;
    const uint64_t dilation = (uint64_t)a->dilation;
    const uint64_t stride = (uint64_t)a->stride;
    const uint64_t windows = (uint64_t)a->out;
    const uint64_t phase = dilation - (uint64_t)(a->pad_before % a->dilation);
    return sum_of_quotients(windows, phase + dilation - (uint64_t)a->in, stride, dilation) !=
           sum_of_quotients(windows, phase, stride, dilation);
}

static struct range find_interior(const struct axis *a) {
    const ptrdiff_t last_start = a->in + a->pad_before - window_extent(a);
    const ptrdiff_t end = last_start < 0 ? 0 : lesser(a->out, (last_start / a->stride) + 1);
    return (struct range){lesser(divide_up(a->pad_before, a->stride), end), end};
}

static nnpool_status read_window(struct draft *d, const nnpool_desc *desc, int i,
                                 nnpool_error *error) {
    TRY(check_signs(desc, i, error));
    d->window = desc->window[i];
    d->stride = desc->stride[i] ? desc->stride[i] : d->window;
    d->dilation = desc->dilation[i] ? desc->dilation[i] : 1;
    d->before = desc->pad_before[i];
    d->after = desc->pad_after[i];
    d->extent = ((d->window - 1) * d->dilation) + 1;
    return NNPOOL_OK;
}

static nnpool_status set_adaptive(struct axis *axis, int64_t in, int64_t out, int i,
                                  nnpool_error *error) {
    if (out < 1)
        return INVALID_AT("output_size", i, "must be at least 1 for adaptive pooling");
    if (out > PTRDIFF_MAX / 2 || out > INT64_MAX / 2 / in)
        return INVALID_AT("output_size", i, "times the input's size, it overflows");
    const bool uneven = in % out;
    *axis = (struct axis){.in = (ptrdiff_t)in,
                          .out = (ptrdiff_t)out,
                          .window = (ptrdiff_t)((in + out - common_divisor(in, out) - 1) / out) + 1,
                          .stride = (ptrdiff_t)((in - 1) / out) + 1,
                          .dilation = 1,
                          .interior = {0, uneven ? 0 : (ptrdiff_t)out},
                          .uneven = uneven};
    return NNPOOL_OK;
}

/* The size that pooling with this window would have come from. */
static nnpool_status set_unpooled(struct axis *axis, const nnpool_desc *desc, int i, int64_t in,
                                  nnpool_error *error) {
    struct draft d = {.in = in, .out = desc->output_size[i]};
    TRY(check_output_size(desc, i, error));
    if (!d.out || desc->window[i])
        TRY(read_window(&d, desc, i, error));
    if (!d.out) {
        if (in > INT64_MAX / 4 / d.stride)
            return INVALID_AT("stride", i, "the output's size overflows");
        d.out =
            pads_same(desc) ? in * d.stride : ((in - 1) * d.stride) + d.extent - d.before - d.after;
    }
    if (d.out < 1)
        return INVALID_AT("pad_before", i, "with pad_after, it leaves the output empty");
    if (d.out > PTRDIFF_MAX / 2)
        return INVALID_AT("output_size", i, "the size overflows the address space");
    *axis = (struct axis){.in = (ptrdiff_t)in,
                          .out = (ptrdiff_t)d.out,
                          .window = (ptrdiff_t)d.window,
                          .stride = (ptrdiff_t)d.stride,
                          .dilation = 1,
                          .pad_before = (ptrdiff_t)d.before,
                          .pad_after = (ptrdiff_t)d.after};
    return NNPOOL_OK;
}

nnpool_status nnpool_axis_init(struct axis *axis, const nnpool_desc *desc, int index, int64_t in,
                               nnpool_error *error) {
    struct draft d = {.in = in, .out = 1, .window = in, .stride = in, .dilation = 1};
    if (has_op(NNPOOL_UNPOOL) && desc->op == NNPOOL_UNPOOL)
        return set_unpooled(axis, desc, index, in, error);
    if (desc->flags & NNPOOL_ADAPTIVE)
        return set_adaptive(axis, in, desc->output_size[index], index, error);
    if (!(desc->flags & NNPOOL_GLOBAL)) {
        TRY(read_window(&d, desc, index, error));
        TRY(size_output(&d, desc, index, error));
    }
    const int64_t reach = d.extent > d.after ? d.extent : d.after;
    if (d.in + d.before > PTRDIFF_MAX - reach)
        return INVALID_AT("window", index, "with its pads, it overflows the address space");
    *axis = (struct axis){
        .in = (ptrdiff_t)d.in,
        .out = (ptrdiff_t)d.out,
        .window = (ptrdiff_t)d.window,
        .stride = (ptrdiff_t)d.stride,
        /* The dilation of a one-tap window has no effect, and more kernels take a dilation of 1. */
        .dilation = d.window == 1 ? 1 : (ptrdiff_t)d.dilation,
        .pad_before = (ptrdiff_t)d.before,
        .pad_after = (ptrdiff_t)d.after,
    };
    axis->interior = find_interior(axis);
    if (some_window_misses(axis))
        return INVALID_AT("dilation", index, "a window's taps would all miss the input");
    return NNPOOL_OK;
}

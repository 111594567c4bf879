/* What a device cannot compute exactly, and so is refused. */
#include "base/error.h"
#include "opencl/launch/planner.h"

enum { REACH = 1 << 30 }; /* Coordinates have 32 bits on the device. */

static bool is_moderate(float scale) { return scale > 0x1p-30F && scale < 0x1p30F; }

/* How far a window's last tap can be from its first, in pixels of the plane. */
static int64_t window_span(const struct problem *p) {
    int64_t span = 0;
    for (int i = DEPTH; i <= WIDTH; i++)
        span = (span * p->axis[i].in) + lesser(window_extent(&p->axis[i]), p->axis[i].in) - 1;
    return span;
}

static nnpool_status check_limits(const struct problem *p, nnpool_error *error) {
    if (p->op == NNPOOL_LP || p->op == NNPOOL_UNPOOL)
        return UNSUPPORTED("op", "OpenCL has max, min, avg and rms");
    if (p->dtype == NNPOOL_F64 || p->dtype == NNPOOL_BF16 || p->dtype == NNPOOL_U16 ||
        is_plain_integer(p->dtype))
        return UNSUPPORTED("dtype",
                           "OpenCL has f32, f16, s8, u8, s16 and bool; use one, or the CPU");
    if (p->batch.count >= REACH || p->planes.count >= REACH || p->channels >= REACH)
        return UNSUPPORTED("shape", "OpenCL takes fewer than 2^30 images, planes or channels");
    for (int i = 0; i < AXES; i++) {
        const struct axis *a = &p->axis[i];
        if ((int64_t)a->in + a->pad_before + a->pad_after + window_extent(a) > REACH ||
            a->out > REACH)
            return UNSUPPORTED("window",
                               "on OpenCL an axis with its pads and window is at most 2^30 long");
    }
    if (p->finish.formula.then == THEN_MINDSPORE && p->divisor &&
        most_taps(p) / p->divisor >= (dtype_bytes(p->dtype) == 1 ? 1 << 20 : 1 << 12))
        return UNSUPPORTED("divisor", "is so small that MindSpore's product would need doubles");
    if (p->indices_bytes && window_span(p) >= most_positions(p))
        return UNSUPPORTED("window",
                           "with indices of floats, one spans at most 2^32 pixels on OpenCL");
    return NNPOOL_OK;
}

static nnpool_status check_without_subnormals(const struct problem *p, nnpool_error *error) {
    if (p->ordered)
        return UNSUPPORTED("flags",
                           "this device flushes subnormals, so an ordered sum would not be exact");
    const bool uses_scales =
        p->finish.requantises || p->finish.formula.ratio == RATIO_SCALES || sums_in_order(p);
    if (uses_scales && !(is_moderate(p->finish.in.scale) && is_moderate(p->finish.out.scale)))
        return UNSUPPORTED("input_quant",
                           "this device flushes subnormals, so scales must be from 2^-30 to 2^30");
    return NNPOOL_OK;
}

nnpool_status nnpool_check_problem(const struct problem *p, const struct device_traits *device,
                                   nnpool_error *error) {
    TRY(check_limits(p, error));
    if (device->argument_bytes < sizeof(struct params) + (TENSORS * sizeof(int64_t)))
        return UNSUPPORTED("device", "has too little room for a kernel's arguments");
    if (p->dtype == NNPOOL_F16 && !device->exact_halves)
        return UNSUPPORTED("dtype", "this embedded device may flush subnormal halves");
    return device->keeps_subnormals ? NNPOOL_OK : check_without_subnormals(p, error);
}

/* The embedded profile leaves these things optional. */
nnpool_status nnpool_check_launch(const struct launch *launch, const struct problem *p,
                                  const struct device_traits *device, nnpool_error *error) {
    const int finish = launch->pass[launch->passes - 1].form.finish;
    const bool rounds_floats = finish == FINISH_MEAN || finish == FINISH_SNAP ||
                               finish == FINISH_MULTIPLY || finish == FINISH_EACH ||
                               p->dtype == NNPOOL_F16;
    if (rounds_floats && !device->ieee_floats)
        return UNSUPPORTED("device",
                           "lacks rounding to nearest, infinity or NaN, which this problem needs");
    if (device->long_integers)
        return NNPOOL_OK;
    if (p->indices_bytes)
        return UNSUPPORTED("flags", "this device has no 64-bit integers, which indices need");
    if (launch->far)
        return UNSUPPORTED("shape",
                           "this device has no 64-bit integers, which tensors this large need");
    if (finish == FINISH_EACH || (finish == FINISH_MULTIPLY && !device->exact_division))
        return UNSUPPORTED("device", "has no 64-bit integers, which this problem's rounding needs");
    return NNPOOL_OK;
}

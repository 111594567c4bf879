/* The yardstick for a core that has no tuned library: the usual nest of loops, which clips each
 * window to the input and then visits its taps. It is compiled for each operator and type. */
#include "call.h"

#define SPECIALISED __attribute__((always_inline)) static inline

static inline int32_t least(int32_t a, int32_t b) { return a < b ? a : b; }
static inline int32_t most(int32_t a, int32_t b) { return a > b ? a : b; }

struct box {
    int32_t top, bottom, left, right;
};

SPECIALISED int32_t pool_box(const struct call *c, const void *in, struct box box, int32_t channel,
                             bool average, int size) {
    int32_t value = average ? 0 : INT32_MIN;
    for (int32_t y = box.top; y < box.bottom; y++)
        for (int32_t x = box.left; x < box.right; x++) {
            const int32_t at = (((y * c->in.w) + x) * c->in.c) + channel;
            const int32_t tap = size == 1 ? ((const int8_t *)in)[at] : ((const int16_t *)in)[at];
            value = average ? value + tap : most(value, tap);
        }
    if (average) {
        const int32_t taps = (box.bottom - box.top) * (box.right - box.left);
        value = (value > 0 ? value + (taps / 2) : value - (taps / 2)) / taps;
    }
    return least(most(value, c->params.activation.min), c->params.activation.max);
}

/* The call is passed by value, so that the compiler knows that no store to the output changes
 * it. */
SPECIALISED void pool_image(struct call c, const void *in, void *out, bool average, int size) {
    for (int32_t y = 0; y < c.out.h; y++)
        for (int32_t x = 0; x < c.out.w; x++) {
            const int32_t top = (y * c.params.stride.h) - c.params.padding.h;
            const int32_t left = (x * c.params.stride.w) - c.params.padding.w;
            const struct box box = {most(top, 0), least(top + c.window.h, c.in.h), most(left, 0),
                                    least(left + c.window.w, c.in.w)};
            for (int32_t channel = 0; channel < c.in.c; channel++) {
                const int32_t at = (((y * c.out.w) + x) * c.in.c) + channel;
                const int32_t value = pool_box(&c, in, box, channel, average, size);
                if (size == 1)
                    ((int8_t *)out)[at] = (int8_t)value;
                else
                    ((int16_t *)out)[at] = (int16_t)value;
            }
        }
}

void pool_plainly(const struct call *c, const char *in, char *out) {
    for (int32_t image = 0; image < c->in.n; image++) {
        if (c->average && c->size == 1)
            pool_image(*c, in, out, true, 1);
        else if (c->average)
            pool_image(*c, in, out, true, 2);
        else if (c->size == 1)
            pool_image(*c, in, out, false, 1);
        else
            pool_image(*c, in, out, false, 2);
        in += c->in.h * c->in.w * c->in.c * c->size;
        out += c->out.h * c->out.w * c->in.c * c->size;
    }
}

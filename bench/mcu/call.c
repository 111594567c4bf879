#include "call.h"

uint32_t next_random(uint32_t *state) {
    *state = (*state * 1664525U) + 1013904223U;
    return *state >> 12;
}

static int32_t element(const struct call *c, const void *tensor, int32_t index) {
    return c->size == 1 ? ((const int8_t *)tensor)[index] : ((const int16_t *)tensor)[index];
}

static int64_t expected(const struct call *c, const void *in, int32_t index) {
    const int32_t pixel = index / c->in.c;
    const int32_t image = pixel / c->out.w / c->out.h;
    const int32_t top = (pixel / c->out.w % c->out.h * c->params.stride.h) - c->params.padding.h;
    const int32_t left = (pixel % c->out.w * c->params.stride.w) - c->params.padding.w;
    int64_t sum = 0, taps = 0, max = INT32_MIN;
    for (int32_t y = top; y < top + c->window.h; y++)
        for (int32_t x = left; x < left + c->window.w; x++) {
            if (y < 0 || y >= c->in.h || x < 0 || x >= c->in.w)
                continue;
            const int32_t at = (((image * c->in.h) + y) * c->in.w) + x;
            const int32_t tap = element(c, in, (at * c->in.c) + (index % c->in.c));
            sum += tap;
            taps++;
            max = tap > max ? tap : max;
        }
    int64_t value = c->average && taps ? (sum + ((sum < 0 ? -taps : taps) / 2)) / taps : max;
    value = value < c->params.activation.min ? c->params.activation.min : value;
    return value > c->params.activation.max ? c->params.activation.max : value;
}

bool is_right(const struct call *c, const void *in, const void *out) {
    for (int32_t i = 0; i < elements_out(c); i++)
        if (element(c, out, i) != expected(c, in, i))
            return false;
    return true;
}

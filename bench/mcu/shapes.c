/* Checks the drop-in on shapes that reach every loop, and prints the most stack that a call took.
 */
#include <nnpool/reduce.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board.h"
#include "call.h"

#if __ARM_ARCH >= 7 || defined(__riscv)
enum { ROOM = 150000 };
#else
enum { ROOM = 4000 }; /* The Cortex-M0 board has 16 KiB. */
#endif
enum { MARGIN = 32, MARK = 0x5A, PAINTED_WORDS = 512, PAINT = 0x5AA5C33C, SHAPES = 3000 };

static _Alignas(16) char in[ROOM], out[4000];
static uint32_t seed = 1;
static int most_stack, most_reduce_stack;

static int32_t between(int32_t low, int32_t high) {
    return low + (int32_t)(next_random(&seed) % (uint32_t)(high - low + 1));
}

static void require(bool holds, const char *what, const struct call *c) {
    if (holds)
        return;
    printf("%s: %s s%d %dx%dx%d, window %dx%d\n", what, c->average ? "average" : "max", c->size * 8,
           (int)c->in.h, (int)c->in.w, (int)c->in.c, (int)c->window.h, (int)c->window.w);
    exit(1);
}

/* Without a frame of its own, so that it can paint right below its caller's. */
__attribute__((always_inline)) static inline volatile uint32_t *paint_stack(void) {
    volatile uint32_t *top;
    BOARD_READ_STACK_POINTER(top);
    for (int i = 1; i <= PAINTED_WORDS; i++)
        top[-i] = PAINT;
    return top;
}

__attribute__((always_inline)) static inline void note_stack(const volatile uint32_t *top,
                                                             int *most) {
    int words = PAINTED_WORDS;
    while (words && top[-words] == PAINT)
        words--;
    *most = words * 4 > *most ? words * 4 : *most;
}

__attribute__((noinline)) static arm_cmsis_nn_status measured(const struct call *c,
                                                              const void *from, void *to) {
    const volatile uint32_t *top = paint_stack();
    const arm_cmsis_nn_status status = make_call(c, from, to);
    note_stack(top, &most_stack);
    return status;
}

/* Only the stack: tests/drop_ins checks the results. */
__attribute__((noinline)) static bool measure_reductions(const nnpool_reduce_shape *shape,
                                                         int32_t shift) {
    const nnpool_mean_params params = {1 << 30, shift, 1, 2};
    const volatile uint32_t *top = paint_stack();
    const bool refused = nnpool_mean_s8(shape, &params, (int8_t *)in, (int8_t *)out) ||
                         nnpool_mean_s16(shape, &params, (int16_t *)in, (int16_t *)out) ||
                         nnpool_reduce_max_s8(shape, (int8_t *)in, (int8_t *)out) ||
                         nnpool_reduce_max_s16(shape, (int16_t *)in, (int16_t *)out);
    note_stack(top, &most_reduce_stack);
    return !refused;
}

static void put(const struct call *c, char *tensor, int32_t index, int32_t code) {
    if (c->size == 1)
        ((int8_t *)tensor)[index] = (int8_t)code;
    else
        ((int16_t *)tensor)[index] = (int16_t)code;
}

static int32_t highest(const struct call *c) { return c->size == 1 ? INT8_MAX : INT16_MAX; }

static bool keeps_ahead(int32_t size, int32_t outputs, int32_t stride, int32_t pad) {
    return outputs == 1 || (stride - pad >= 1 && outputs <= size);
}

/* Ends with the same call in place, if that is allowed. */
static void check(const struct call *c, char *from) {
    const int32_t begin = MARGIN + (between(0, 3) * c->size);
    const int32_t end = begin + (elements_out(c) * c->size);
    memset(out, MARK, (size_t)end + MARGIN);
    require(measured(c, from, out + begin) == ARM_CMSIS_NN_SUCCESS, "refused", c);
    require(is_right(c, from, out + begin), "wrong output", c);
    for (int i = 0; i < MARGIN; i++)
        require(out[begin - 1 - i] == MARK && out[end + i] == MARK, "stray store", c);
    const cmsis_nn_pool_params *p = &c->params;
    if (keeps_ahead(c->in.h, c->out.h, p->stride.h, p->padding.h) &&
        keeps_ahead(c->in.w, c->out.w, p->stride.w, p->padding.w))
        require(measured(c, from, from) == ARM_CMSIS_NN_SUCCESS &&
                    !memcmp(from, out + begin, (size_t)(end - begin)),
                "wrong in place", c);
}

static struct call global_call(bool average, int size, int32_t h, int32_t w, int32_t channels) {
    struct call c = {average,
                     size,
                     {1, h, w, channels},
                     {1, h, w, 1},
                     {1, 1, 1, channels},
                     {{1, 1}, {0, 0}, {0, 0}}};
    c.params.activation = (cmsis_nn_activation){-highest(&c) - 1, highest(&c)};
    return c;
}

static struct call random_call(void) {
    const bool average = between(0, 1);
    const int size = (int)between(1, 2);
    const int32_t side = between(0, 3) ? 7 : 24;
    /* Long rows of few channels fill their lanes from several pixels. */
    const bool is_thin = !between(0, 2);
    const int32_t height = between(0, 5) ? between(1, side) : 1;
    const int32_t width = between(0, 5) ? between(1, is_thin ? 90 : side) : 1;
    struct call c = global_call(average, size, height, width, between(1, is_thin ? 4 : 37));
    c.in.n = between(1, 2);
    if (between(0, 3)) {
        c.window.h = between(1, side == 7 ? 4 : side);
        c.window.w = between(0, 1) ? c.window.h : between(1, side);
        c.params.stride.h = between(1, side / 2);
        c.params.stride.w = between(1, side / 2);
        c.params.padding.h = between(0, c.window.h - 1);
        c.params.padding.w = between(0, c.window.w - 1);
        c.out.h = between(1, ((c.in.h + c.params.padding.h - 1) / c.params.stride.h) + 1);
        c.out.w = between(1, ((c.in.w + c.params.padding.w - 1) / c.params.stride.w) + 1);
    }
    if (!between(0, 3)) {
        c.params.activation.min = between(-highest(&c), 5);
        c.params.activation.max = between(-5, highest(&c));
    }
    return c;
}

static void check_random_shapes(void) {
    for (int done = 0; done < SHAPES;) {
        const struct call c = random_call();
        if ((elements_in(&c) + 3) * c.size > ROOM ||
            ((elements_out(&c) + 3) * c.size) + (2 * MARGIN) > (int)sizeof out)
            continue;
        char *from = in + (between(0, 3) * c.size);
        for (int32_t i = 0; i < elements_in(&c); i++)
            put(&c, from, i, (int32_t)next_random(&seed));
        check(&c, from);
        done++;
    }
}

/* A reciprocal errs most on the largest sums, and that shows first beside a tie. */
static void check_extreme_sums(int size, int32_t taps) {
    const struct call c = global_call(true, size, 1, taps, taps < 300 ? 6 : 1);
    if (elements_in(&c) * size > ROOM)
        return;
    for (int32_t channel = 0; channel < c.in.c; channel++) {
        const int32_t extreme = channel % 2 ? highest(&c) : -highest(&c) - 1;
        const int32_t moved = (taps / 2) + (((channel / 2) + 1) % 3) - 1;
        for (int32_t i = 0; i < taps; i++)
            put(&c, in, (i * c.in.c) + channel, extreme + (i < moved) * (extreme < 0 ? 1 : -1));
    }
    check(&c, in);
}

/* An average writes all that comes before its first empty window, and nothing after. */
static void check_stop_in_first_row(void) {
    struct call c = global_call(true, 1, 1, 1, 1);
    c.in.h = c.out.h = c.out.w = 2;
    in[0] = 3, in[1] = 4;
    memset(out, MARK, 4);
    require(make_call(&c, in, out) == ARM_CMSIS_NN_ARG_ERROR && out[0] == 3 && out[2] == MARK,
            "written after an empty window", &c);
}

static void check_refusals(void) {
    struct call c = global_call(true, 1, 1, 1, 1);
    c.out.w = 2; /* The second window holds no input. */
    in[0] = 3, out[0] = 0, out[1] = 100;
    require(make_call(&c, in, out) == ARM_CMSIS_NN_ARG_ERROR && out[0] == 3 && out[1] == 100,
            "empty window", &c);
    c.average = false;
    c.params.activation.max = 50;
    require(make_call(&c, in, out) == ARM_CMSIS_NN_SUCCESS && out[1] == 50, "empty window", &c);
    c.params.stride.w = INT32_MAX;
    require(make_call(&c, in, out) == ARM_CMSIS_NN_ARG_ERROR, "stride past the limit", &c);
    c.params.stride.w = 1;
    c.in.n = 0;
    require(make_call(&c, in, out) == ARM_CMSIS_NN_ARG_ERROR, "no batch", &c);
}

int main(void) {
    check_random_shapes();
    for (int size = 1; size <= 2; size++) {
        for (int32_t taps = 1; taps < 300; taps++)
            check_extreme_sums(size, taps);
        check_extreme_sums(size, 70000); /* Past 32 bits for s16. */
    }
    check_stop_in_first_row();
    check_refusals();
    for (int32_t channels = 1; channels <= 40; channels++)
        if (!measure_reductions(&(nnpool_reduce_shape){between(1, 2), between(1, 24), channels},
                                between(-2, 8)))
            return 1;
    printf("stack %d %d\n", most_stack, most_reduce_stack);
    return 0;
}

/* Pools the layers of cmsis-nn-baseline.tsv between the instruction counter's markers, and prints
 * the name of each once its output has been checked. */
#include <stdio.h>

#include "call.h"

struct layer {
    const char *name;
    int32_t height, width, channels;
    int32_t window; /* 0 if it is global. */
    int32_t stride, pad;
};

static const struct layer layers[] = {
    {"avg_global_25x5x64", 25, 5, 64, 0, 1, 0},  {"avg_global_8x8x64", 8, 8, 64, 0, 1, 0},
    {"avg_global_3x3x256", 3, 3, 256, 0, 1, 0},  {"max_2x2s2_32x32x16", 32, 32, 16, 2, 2, 0},
    {"max_2x2s2_24x24x6", 24, 24, 6, 2, 2, 0},   {"max_3x3s2_same_32x32x32", 32, 32, 32, 3, 2, 0},
    {"avg_2x2s2_16x16x32", 16, 16, 32, 2, 2, 0}, {"avg_3x3s1_same_16x16x16", 16, 16, 16, 3, 1, 1},
};

static _Alignas(16) int8_t in[32 * 32 * 32], out[16 * 16 * 32];

__attribute__((noinline)) static void count_begin(void) { __asm__ volatile("nop" ::: "memory"); }
__attribute__((noinline)) static void count_end(void) { __asm__ volatile("nop; nop" ::: "memory"); }

static struct call call_for(const struct layer *l) {
    struct call c = {.average = l->name[0] == 'a',
                     .size = 1,
                     .in = {1, l->height, l->width, l->channels},
                     .window = {1, l->height, l->width, 1},
                     .out = {1, 1, 1, l->channels},
                     .params = {{l->stride, l->stride}, {l->pad, l->pad}, {INT8_MIN, INT8_MAX}}};
    if (l->window) {
        c.window.h = c.window.w = l->window;
        c.out.h = l->height / l->stride;
        c.out.w = l->width / l->stride;
    }
    return c;
}

int main(void) {
    uint32_t seed = 1;
    for (const struct layer *l = layers; l < layers + (sizeof layers / sizeof *l); l++) {
        const struct call c = call_for(l);
        for (int32_t i = 0; i < elements_in(&c); i++)
            in[i] = (int8_t)next_random(&seed);
        count_begin();
        const arm_cmsis_nn_status status = make_call(&c, in, out);
        count_end();
        if (status != ARM_CMSIS_NN_SUCCESS || !is_right(&c, in, out)) {
            printf("%s is wrong\n", l->name);
            return 1;
        }
        printf("layer %s\n", l->name);
    }
    return 0;
}

/* Pools each layer of a table like layers.tsv between the instruction counter's markers: by a
 * drop-in, by nnpool_run() and by a plain loop. It prints a layer's name once the outputs have been
 * checked. */
#include <nnpool/nnpool.h>
#include <nnpool/reduce.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "call.h"

enum { ROOM = 65536 };

static _Alignas(16) char in[ROOM], out[ROOM], planned_out[ROOM];

/* MEAN's quantisation: 0.75 over 0.5 is 0.75 * 2^1. */
static const nnpool_quant MEAN_INPUT = {0.75F, -7}, MEAN_OUTPUT = {0.5F, 5};
static const nnpool_mean_params MEAN_PARAMS = {3 << 29, 1, -7, 5};

__attribute__((noinline)) static void count_begin(void) { __asm__ volatile("nop" ::: "memory"); }
__attribute__((noinline)) static void count_end(void) { __asm__ volatile("nop; nop" ::: "memory"); }

static int32_t next_number(void) {
    const char *field = strtok(NULL, "\t");
    return field ? (int32_t)strtol(field, NULL, 10) : 0;
}

static struct call read_call(const char *op) {
    struct call c = {.average = strcmp(op, "max") != 0, .size = (int)next_number() / 8};
    int32_t *const columns[] = {&c.in.n,
                                &c.in.h,
                                &c.in.w,
                                &c.in.c,
                                &c.window.h,
                                &c.window.w,
                                &c.params.stride.h,
                                &c.params.stride.w,
                                &c.params.padding.h,
                                &c.params.padding.w,
                                &c.out.h,
                                &c.out.w,
                                &c.params.activation.min,
                                &c.params.activation.max};
    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        *columns[i] = next_number();
    c.out.c = c.in.c;
    return c;
}

static bool count_drop_in(const struct call *c) {
    count_begin();
    const arm_cmsis_nn_status status = make_call(c, in, out);
    count_end();
    return status == ARM_CMSIS_NN_SUCCESS && is_right(c, in, out);
}

static bool count_mean(const struct call *c) {
    const nnpool_reduce_shape shape = {c->in.n, c->in.h * c->in.w, c->in.c};
    count_begin();
    const nnpool_reduce_status status =
        c->size == 1 ? nnpool_mean_s8(&shape, &MEAN_PARAMS, (int8_t *)in, (int8_t *)out)
                     : nnpool_mean_s16(&shape, &MEAN_PARAMS, (int16_t *)in, (int16_t *)out);
    count_end();
    return status == NNPOOL_REDUCE_OK;
}

static int32_t pad_after(int32_t size, int32_t outputs, int32_t window, int32_t stride,
                         int32_t before) {
    const int32_t beyond = ((outputs - 1) * stride) + window - before - size;
    return beyond > 0 ? beyond : 0;
}

static nnpool_desc desc_for(const struct call *c, bool is_mean) {
    const cmsis_nn_pool_params *p = &c->params;
    nnpool_desc desc = {
        .struct_size = sizeof desc,
        .flags = NNPOOL_HAS_CLAMP,
        .op = c->average ? NNPOOL_AVG : NNPOOL_MAX,
        .dtype = c->size == 1 ? NNPOOL_S8 : NNPOOL_S16,
        .dialect = NNPOOL_DIALECT_TFLITE,
        .layout = NNPOOL_NHWC,
        .rank = 4,
        .shape = {c->in.n, c->in.h, c->in.w, c->in.c},
        .window = {c->window.h, c->window.w},
        .stride = {p->stride.h, p->stride.w},
        .pad_before = {p->padding.h, p->padding.w},
        .pad_after = {pad_after(c->in.h, c->out.h, c->window.h, p->stride.h, p->padding.h),
                      pad_after(c->in.w, c->out.w, c->window.w, p->stride.w, p->padding.w)},
        .clamp_min = p->activation.min,
        .clamp_max = p->activation.max};
    if (is_mean) {
        desc.flags |= NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT;
        desc.dialect = NNPOOL_DIALECT_TFLITE_MEAN;
        desc.input_quant = MEAN_INPUT;
        desc.output_quant = MEAN_OUTPUT;
    }
    return desc;
}

static bool count_run(const struct call *c, bool is_mean) {
    const nnpool_desc desc = desc_for(c, is_mean);
    const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                    .input = in,
                                    .input_bytes = sizeof in,
                                    .output = planned_out,
                                    .output_bytes = sizeof planned_out};
    nnpool_plan plan;
    if (nnpool_plan_init(&plan, &desc, NULL, NULL) != NNPOOL_OK)
        return false;
    count_begin();
    const nnpool_status status = nnpool_run(&plan, &buffers, NULL);
    count_end();
    return status == NNPOOL_OK && !memcmp(out, planned_out, (size_t)(elements_out(c) * c->size));
}

/* For MEAN it takes the bare average. */
static bool count_plain_loop(const struct call *c) {
    memset(out, 0, (size_t)(elements_out(c) * c->size));
    count_begin();
    pool_plainly(c, in, out);
    count_end();
    return is_right(c, in, out);
}

static bool count_layer(const char *op) {
    const bool is_mean = strcmp(op, "mean") == 0;
    const struct call c = read_call(op);
    if (elements_in(&c) * c.size > ROOM || elements_out(&c) * c.size > ROOM)
        return false;
    uint32_t seed = 1;
    for (int32_t i = 0; i < elements_in(&c) * c.size; i++)
        in[i] = (char)next_random(&seed);
    return (is_mean ? count_mean(&c) : count_drop_in(&c)) && count_run(&c, is_mean) &&
           count_plain_loop(&c);
}

int main(int argc, char **argv) {
    static char line[512];
    FILE *table = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (!table) {
        printf("name a table of layers\n");
        return 1;
    }
    bool right = fgets(line, sizeof line, table); /* The heading. */
    while (right && fgets(line, sizeof line, table)) {
        const char *name = strtok(line, "\t");
        const char *op = strtok(NULL, "\t");
        right = op && count_layer(op);
        printf("%s%s\n", name, right ? "" : " is wrong or too large");
    }
    return fclose(table) || !right;
}

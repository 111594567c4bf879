/* nnacl's five functions, on vectors recorded from nnacl and on random layers. */
#include "layers.h"
#include "nnacl/pooling_parameter.h"
#include "platform.h"
#include "records.h"

#include <stdio.h>
#include <string.h>

typedef enum function { AVG, AVG_OPT, MAX, MAX_WITH_QUANT, MAX_OPT } function;

/* What a call takes besides its tensors. */
#if __has_include("nnacl/kernel/pooling.h")
typedef PoolingComputeParam Sizes;
#define PLAIN_ARGUMENTS p, &sizes, quant
#define TASK_ARGUMENTS p, &sizes, quant, task, tasks
#define MAX_OPT_ARGUMENTS p, &sizes, task, tasks
#else
typedef PoolingParameter Sizes;
#define ONE_STRUCT
#define PLAIN_ARGUMENTS p, task
#define TASK_ARGUMENTS p, task
#define MAX_OPT_ARGUMENTS p, task
#endif

/* Returns an average's status, and 0 for a max. */
static int call(function f, const test_layer *l, int task, int tasks) {
    const nnpool_desc *d = &l->arithmetic;
    QuantArg in = {.scale_ = d->input_quant.scale, .zp_ = d->input_quant.zero_point};
    QuantArg out = {.scale_ = d->output_quant.scale, .zp_ = d->output_quant.zero_point};
    QuantArg *quant[] = {&in, &out};
    Sizes sizes = {.output_batch_ = l->batch,
                   .input_channel_ = l->channels,
                   .input_h_ = l->y.in,
                   .output_h_ = l->y.out,
                   .window_h_ = l->y.window,
                   .input_w_ = l->x.in,
                   .output_w_ = l->x.out,
                   .window_w_ = l->x.window};
#ifdef ONE_STRUCT
    PoolingParameter *p = &sizes;
    p->quant_args_ = quant;
    p->thread_num_ = tasks;
#else
    PoolingParameter *p = &(PoolingParameter){.window_h_ = l->y.window, .window_w_ = l->x.window};
#endif
    p->stride_h_ = l->y.stride;
    p->stride_w_ = l->x.stride;
    p->pad_u_ = l->y.pad;
    p->pad_l_ = l->x.pad;
    if (f == AVG)
        return AvgPoolingInt8(l->input, l->output, PLAIN_ARGUMENTS);
    if (f == AVG_OPT)
        return AvgPoolingOptInt8(l->input, l->output, TASK_ARGUMENTS);
    if (f == MAX)
        MaxPoolingInt8(l->input, l->output, PLAIN_ARGUMENTS);
    else if (f == MAX_WITH_QUANT)
        MaxPoolingWithQuantInt8(l->input, l->output, TASK_ARGUMENTS);
    else
        MaxPoolingOptInt8(l->input, l->output, MAX_OPT_ARGUMENTS);
    return 0;
}

/* A plain function is called once, with an id that it must ignore. */
static bool call_every_task(function f, const test_layer *l, int tasks) {
    if (f == AVG || f == MAX)
        return call(f, l, tasks, tasks) == 0;
    bool pooled = true;
    for (int task = tasks - 1; task >= 0; task--)
        pooled = call(f, l, task, tasks) == 0 && pooled;
    return pooled;
}

static test_layer draw_for(rng *random, function f) {
    nnpool_desc d = {.flags = NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT,
                     .op = f <= AVG_OPT ? NNPOOL_AVG : NNPOOL_MAX,
                     .dtype = NNPOOL_S8,
                     .dialect =
                         f == AVG ? NNPOOL_DIALECT_MINDSPORE_PLAIN : NNPOOL_DIALECT_MINDSPORE};
    nnpool_quant *sides[] = {&d.input_quant, &d.output_quant};
    for (int i = 0; i < 2; i++) {
        sides[i]->scale = (float)between(random, 50, 150) / 1000;
        sides[i]->zero_point = between(random, -20, 20);
    }
    if (one_in(random, 3))
        d.output_quant = d.input_quant;
    return draw_layer(random, d, 2);
}

static bool pools_a_layer(rng *random) {
    const function f = (function)between(random, AVG, MAX_OPT);
    test_layer l = draw_for(random, f);
    const bool pooled = call_every_task(f, &l, between(random, 1, 9));
    if (l.arithmetic.op == NNPOOL_AVG && l.has_empty_windows)
        return !pooled && is_painted(l.output, l.output_bytes);
    if (f == MAX_OPT)
        l.arithmetic.output_quant = l.arithmetic.input_quant;
    return pooled &&
           is_pooled(&l, clamped(reference_extreme_code(&l.arithmetic, INT8_MIN),
                                 &(nnpool_desc){.clamp_min = INT8_MIN, .clamp_max = INT8_MAX}));
}

/* Tasks run at once, so no output may be written by two. */
static bool tasks_share_no_output(rng *random) {
    static const function split[] = {AVG_OPT, MAX_WITH_QUANT, MAX_OPT};
    const function f = PICK(random, split);
    const test_layer l = draw_for(random, f);
    const int tasks = between(random, 2, 5);
    unsigned char *taken = memset(platform_region(REGION_FIRST_RESULT), 0, l.output_bytes);
    for (int task = 0; task < tasks; task++) {
        paint(l.output, l.output_bytes);
        call(f, &l, task, tasks);
        for (size_t i = 0; i < l.output_bytes; i++)
            if (!is_painted((char *)l.output + i, 1) && taken[i]++)
                return false;
    }
    return true;
}

static bool refuses_bad_arguments(rng *random) {
    const function f = one_in(random, 2) ? AVG_OPT : MAX_WITH_QUANT;
    const test_layer good = draw_for(random, f);
    test_layer bad[] = {good, good, good, good, good, good, good};
    bad[0].input = NULL;
    bad[1].x.out = 0;
    bad[2].y.stride = 0;
    bad[3].x.window = 0;
    bad[4].channels = -1;
    bad[5].arithmetic.output_quant.scale = 0;
    bad[6].y.in = bad[6].x.in = INT32_MAX;
    const int status = f == AVG_OPT;
    bool right = call(f, &good, -1, 2) == status && call(f, &good, 2, 2) == status;
    for (int i = 0; i < COUNT_OF(bad); i++)
        right = right && call(f, &bad[i], 0, 1) == status;
    return right && is_painted(good.output, good.output_bytes);
}

static test_axis axis_of(const record *r, int axis) {
    const nnpool_desc *d = &r->desc;
    return (test_axis){(int32_t)d->shape[axis + 1], (int32_t)r->output_shape[axis + 1],
                       d->window[axis], d->stride[axis], d->pad_before[axis]};
}

static function function_of(const nnpool_desc *d) {
    const bool is_opt = d->dialect == NNPOOL_DIALECT_MINDSPORE;
    if (d->op == NNPOOL_AVG)
        return is_opt ? AVG_OPT : AVG;
    return is_opt ? MAX_OPT : MAX_WITH_QUANT;
}

static bool gives_the_recorded_outputs(rng *random) {
    int tried = 0;
    for (const record *r = records; r < records + record_count; r++) {
        if (!strstr(r->name, "nnacl-"))
            continue;
        const test_layer l = {.y = axis_of(r, 0),
                              .x = axis_of(r, 1),
                              .batch = (int32_t)r->desc.shape[0],
                              .channels = (int32_t)r->desc.shape[3],
                              .arithmetic = r->desc,
                              .input = memcpy(region_end(REGION_INPUT, r->input.bytes),
                                              r->input.elements, r->input.bytes),
                              .output = region_end(REGION_OUTPUT, r->output.bytes)};
        paint(l.output, r->output.bytes);
        if (!call_every_task(function_of(&r->desc), &l, between(random, 1, 4)) ||
            memcmp(l.output, r->output.elements, r->output.bytes) != 0) {
            printf("%s differs\n", r->name);
            return false;
        }
        tried++;
    }
    return tried > 0;
}

int main(void) {
    return try_seeds("recorded vectors", gives_the_recorded_outputs, 4) +
           try_seeds("random layers", pools_a_layer, 2000) +
           try_seeds("disjoint tasks", tasks_share_no_output, 300) +
           try_seeds("bad arguments", refuses_bad_arguments, 20);
}

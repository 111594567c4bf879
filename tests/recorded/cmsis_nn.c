/* Runs the vectors that were recorded from CMSIS-NN through the drop-in functions. */
#include "platform.h"
#include "records.h"

#include <nnpool/cmsis_nn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct attempt {
    const record *record;
    bool right;
} attempt;

static cmsis_nn_dims dims_of(const int64_t *shape) {
    return (cmsis_nn_dims){.n = (int32_t)shape[0],
                           .h = (int32_t)shape[1],
                           .w = (int32_t)shape[2],
                           .c = (int32_t)shape[3]};
}

static arm_cmsis_nn_status call(const record *r, const void *input, void *output) {
    const nnpool_desc *d = &r->desc;
    const cmsis_nn_context none = {0};
    const cmsis_nn_pool_params params = {
        .stride = {.h = d->stride[0], .w = d->stride[1]},
        .padding = {.h = d->pad_before[0], .w = d->pad_before[1]},
        .activation = {.min = (int32_t)d->clamp_min, .max = (int32_t)d->clamp_max},
    };
    const cmsis_nn_dims in = dims_of(d->shape);
    const cmsis_nn_dims out = dims_of(r->output_shape);
    const cmsis_nn_dims window = {.h = d->window[0], .w = d->window[1]};
    bool is_max = d->op == NNPOOL_MAX;
    if (d->dtype == NNPOOL_S8)
        return (is_max ? arm_max_pool_s8 : arm_avgpool_s8)(&none, &params, &in, input, &window,
                                                           &out, output);
    return (is_max ? arm_max_pool_s16 : arm_avgpool_s16)(&none, &params, &in, input, &window, &out,
                                                         output);
}

static void try_record(void *argument) {
    attempt *a = argument;
    const record *r = a->record;
    unsigned char *input = region_end(REGION_INPUT, r->input.bytes);
    unsigned char *output = region_end(REGION_OUTPUT, r->output.bytes);
    const unsigned char *expected = r->output.elements;
    memcpy(input, r->input.elements, r->input.bytes);
    for (size_t i = 0; i < r->output.bytes; i++)
        output[i] = (unsigned char)~expected[i];
    a->right = call(r, input, output) == ARM_CMSIS_NN_SUCCESS &&
               memcmp(output, expected, r->output.bytes) == 0;
}

int main(void) {
    long tried = 0;
    long passed = 0;
    for (int32_t i = 0; i < record_count; i++) {
        attempt a = {.record = &records[i]};
        if (!strstr(a.record->name, "cmsis_nn-"))
            continue;
        tried++;
        if (platform_survives(try_record, &a) && a.right) {
            passed++;
        } else {
            printf("FAILED %s\n  problem: ", a.record->name);
            platform_print_problem(&a.record->desc);
        }
    }
    printf("passed %ld of %ld vectors through the drop-in\n", passed, tried);
    return tried && passed == tried ? EXIT_SUCCESS : EXIT_FAILURE;
}

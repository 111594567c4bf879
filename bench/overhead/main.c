/* Calls nnpool_run() between the instruction counter's markers, on problems so small that little
 * but the call's own cost is left. It names each on stderr, after the counter's line, and
 * report.awk reads both. */
#include "count/markers.h"

#include <nnpool/text.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* A 2x2 window over 2x4 pixels gives two output pixels. */
enum { WINDOW = 2, HEIGHT = 2, WIDTH = 4, MOST_CHANNELS = 32 };
enum { MOST_ELEMENTS = HEIGHT * WIDTH * MOST_CHANNELS };

static void require(nnpool_status status, const nnpool_error *error) {
    if (status != NNPOOL_OK) {
        fprintf(stderr, "nnpool_overhead: %s: %s\n", error->field, error->reason);
        exit(EXIT_FAILURE);
    }
}

static void count_run(int32_t layout, int32_t channels, int32_t dtype, int32_t op) {
    static _Alignas(64) float input[MOST_ELEMENTS];
    static _Alignas(64) float output[MOST_ELEMENTS];
    static char workspace[64 << 10];
    const bool planar = layout == NNPOOL_NCHW;
    const nnpool_desc desc = {
        .struct_size = sizeof desc,
        .op = op,
        .dtype = dtype,
        .layout = layout,
        .rank = 4,
        .shape = {1, planar ? channels : HEIGHT, planar ? HEIGHT : WIDTH,
                  planar ? WIDTH : channels},
        .window = {WINDOW, WINDOW},
    };
    nnpool_plan plan;
    nnpool_error error;
    require(nnpool_plan_init(&plan, &desc, NULL, &error), &error);
    const nnpool_buffers buffers = {
        .struct_size = sizeof buffers,
        .input = input,
        .input_bytes = sizeof input,
        .output = output,
        .output_bytes = sizeof output,
        .workspace = nnpool_plan_workspace(&plan) ? workspace : NULL,
        .workspace_bytes = nnpool_plan_workspace(&plan) ? sizeof workspace : 0,
    };
    require(nnpool_run(&plan, &buffers, &error), &error); /* The first call binds symbols. */

    count_begin();
    const nnpool_status status = nnpool_run(&plan, &buffers, &error);
    count_end();
    require(status, &error);
    fprintf(stderr, "run %s %d %s %s %s\n", nnpool_layout_name(layout, desc.rank), (int)channels,
            nnpool_name(NNPOOL_NAME_DTYPE, dtype), nnpool_name(NNPOOL_NAME_OP, op),
            nnpool_plan_kernel(&plan));
}

static void count_runs(int32_t layout, int32_t channels) {
    count_run(layout, channels, NNPOOL_F32, NNPOOL_MAX);
    count_run(layout, channels, NNPOOL_F32, NNPOOL_AVG);
    count_run(layout, channels, NNPOOL_S8, NNPOOL_MAX);
    count_run(layout, channels, NNPOOL_S8, NNPOOL_AVG);
}

int main(void) {
    count_runs(NNPOOL_NHWC, 16);
    count_runs(NNPOOL_NHWC, MOST_CHANNELS);
    count_runs(NNPOOL_NCHW, 16);
    return EXIT_SUCCESS;
}

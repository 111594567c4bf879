/* A device divides sums of bytes by estimating in floats. This tries every divisor up to and past
 * the last that gets the quick finish, on the sums at and beside each tie, in each rule for ties.
 */
#include "driver.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LARGEST_DIVISOR = 600, TIES = 255, AROUND = 3, CHANNELS = TIES * AROUND };

static int8_t input[LARGEST_DIVISOR][CHANNELS];

/* Channel 3 * q + i sums to the nearest to (q - 128 + 0.5) * taps from below, plus i - 1. */
static void fill(int taps) {
    for (int channel = 0; channel < CHANNELS; channel++) {
        const int quotient = (channel / AROUND) + INT8_MIN;
        const int extra = (taps / 2) + (channel % AROUND) - 1;
        for (int tap = 0; tap < taps; tap++)
            input[tap][channel] = (int8_t)(quotient + (tap < extra));
    }
}

/* With a pad, the windows are not alike, and the device finds the reciprocal itself. */
static nnpool_desc describe(int taps, int32_t dialect, bool is_padded) {
    return (nnpool_desc){.struct_size = sizeof(nnpool_desc),
                         .op = NNPOOL_AVG,
                         .dtype = NNPOOL_S8,
                         .layout = NNPOOL_NHWC,
                         .dialect = dialect,
                         .rank = 3,
                         .shape = {1, taps, CHANNELS},
                         .window = {taps + is_padded},
                         .pad_after = {is_padded}};
}

static bool agrees(nnpool_opencl *opencl, const nnpool_desc *desc) {
    int8_t expected[CHANNELS];
    int8_t actual[CHANNELS];
    nnpool_buffers buffers = {.struct_size = sizeof buffers,
                              .input = input,
                              .input_bytes = sizeof input,
                              .output = expected,
                              .output_bytes = sizeof expected};
    nnpool_error error;
    nnpool_plan on_cpu;
    require_ok(nnpool_plan_init(&on_cpu, desc, NULL, &error), &error);
    require_ok(nnpool_run(&on_cpu, &buffers, &error), &error);

    const nnpool_options options = {.struct_size = sizeof options, .kernel = "opencl-direct"};
    nnpool_opencl_plan *plan = NULL;
    buffers.output = actual;
    require_ok(nnpool_opencl_plan_create(&plan, opencl, desc, &options, &error), &error);
    require_ok(nnpool_opencl_run(plan, &buffers, NULL, &error), &error);
    nnpool_opencl_plan_destroy(plan);
    return memcmp(actual, expected, sizeof actual) == 0;
}

int main(void) {
    static const int32_t dialects[] = {NNPOOL_DIALECT_DEFAULT, NNPOOL_DIALECT_TFLITE,
                                       NNPOOL_DIALECT_MINDSPORE};
    nnpool_opencl_info info;
    nnpool_opencl *opencl = open_device(NULL, &info);
    int failures = 0;
    for (int taps = 1; taps <= LARGEST_DIVISOR; taps++) {
        fill(taps);
        for (size_t i = 0; i < 2 * sizeof dialects / sizeof *dialects; i++) {
            const nnpool_desc desc = describe(taps, dialects[i / 2], i % 2);
            if (!agrees(opencl, &desc)) {
                printf("FAILED: %d taps, dialect %d, pad %d\n", taps, desc.dialect, (int)i % 2);
                failures++;
            }
        }
    }
    printf("%s: the ties of %d divisors on %s\n", failures ? "FAILED" : "passed", LARGEST_DIVISOR,
           info.name);
    nnpool_opencl_destroy(opencl);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

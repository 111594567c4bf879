/* The caller's rounding mode is left as found, and changes no result. It is the part of
 * test_float_modes.c that matters on RISC-V, for builds that have no cmocka. */
#include <fenv.h>
#include <nnpool/nnpool.h>
#include <stdbool.h>
#include <stdio.h>

enum { TAPS = 2, CHANNELS = 2 };

/* Rounded to nearest, each sum loses its second tap. Any other mode moves one of them. */
static bool is_right_in_mode(int mode) {
    static const float input[TAPS][CHANNELS] = {{1, 1}, {0x1p-30F, -0x1p-30F}};
    static const nnpool_desc desc = {.struct_size = sizeof desc,
                                     .op = NNPOOL_AVG,
                                     .dtype = NNPOOL_F32,
                                     .layout = NNPOOL_NHWC,
                                     .rank = 4,
                                     .shape = {1, 1, TAPS, CHANNELS},
                                     .window = {1, TAPS}};
    float output[CHANNELS] = {0};
    fesetround(mode);
    const nnpool_status status =
        nnpool_pool(&desc, input, sizeof input, output, sizeof output, NULL);
    const int after = fegetround();
    fesetround(FE_TONEAREST);
    printf("mode %d: status %d, mode %d after, outputs %a and %a\n", mode, (int)status, after,
           (double)output[0], (double)output[1]);
    return status == NNPOOL_OK && after == mode && output[0] == 0.5F && output[1] == 0.5F;
}

int main(void) {
    return !(is_right_in_mode(FE_UPWARD) && is_right_in_mode(FE_DOWNWARD) &&
             is_right_in_mode(FE_TOWARDZERO));
}

/* Helium flushes subnormals, but an f32 average must keep them: as taps, and as results. */
#include <float.h>
#include <nnpool/nnpool.h>
#include <stdbool.h>
#include <stdio.h>

enum { TAPS = 4, CHANNELS = 7 }; /* A whole vector and a part of one. */

static const struct {
    float taps[TAPS], average;
} CASES[] = {
    {{6.5F * FLT_MIN, FLT_MIN / 2, FLT_MIN / 2, FLT_MIN / 2}, 2 * FLT_MIN},
    {{FLT_MIN, 0, 0, 0}, FLT_MIN / 4},
    {{1.5F * FLT_MIN, -FLT_MIN, 7.5F * FLT_MIN, 0}, 2 * FLT_MIN},
};

/* Every channel but `tiny` holds ones. */
static bool is_right(const float *taps, float average, int tiny, bool in_place) {
    const nnpool_desc desc = {.struct_size = sizeof desc,
                              .op = NNPOOL_AVG,
                              .dtype = NNPOOL_F32,
                              .layout = NNPOOL_NHWC,
                              .rank = 4,
                              .shape = {1, 2, 2, CHANNELS},
                              .window = {2, 2}};
    float in[TAPS * CHANNELS];
    float apart[CHANNELS];
    float *out = in_place ? in : apart;
    for (int i = 0; i < TAPS * CHANNELS; i++)
        in[i] = i % CHANNELS == tiny ? taps[i / CHANNELS] : 1;
    if (nnpool_pool(&desc, in, sizeof in, out, sizeof apart, NULL) != NNPOOL_OK)
        return false;
    for (int channel = 0; channel < CHANNELS; channel++)
        if (out[channel] != (channel == tiny ? average : 1))
            return false;
    return true;
}

int main(void) {
    for (unsigned i = 0; i < sizeof CASES / sizeof *CASES; i++)
        for (int tiny = 0; tiny < CHANNELS; tiny++)
            if (!is_right(CASES[i].taps, CASES[i].average, tiny, false) ||
                !is_right(CASES[i].taps, CASES[i].average, tiny, true)) {
                printf("case %u is wrong in channel %d\n", i, tiny);
                return 1;
            }
    return 0;
}

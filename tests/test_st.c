/* Needs only printf, so that it runs on bare metal too. */
#include <nnpool/st.h>
#include <stdbool.h>
#include <stdio.h>

enum { WIDTH = 5, HEIGHT = 3, CHANNELS = 2, OUTPUTS = 3 * 3 * CHANNELS, ARGUMENTS = 11 };
#define UNTOUCHED 1e9F

/* A 3-wide, 2-tall window at strides 2 and 1, with a left pad and a bottom overhang. Every axis
 * differs, so that no two arguments can be swapped. */
static const uint16_t valid[ARGUMENTS] = {WIDTH, HEIGHT, CHANNELS, 3, 2, 1, 0, 2, 1, 3, 3};

static float input[HEIGHT * WIDTH * CHANNELS];
static float output[OUTPUTS + 1];

/* Channel 0 holds 10 * y + x, and channel 1 its negative. */
static void call(nnpool_st_pool *pool, const uint16_t *a, float *from, float *to) {
    for (int i = 0; i < HEIGHT * WIDTH * CHANNELS; i++) {
        const int value = (10 * (i / CHANNELS / WIDTH)) + (i / CHANNELS % WIDTH);
        input[i] = (float)(i % CHANNELS ? -value : value);
    }
    for (int i = 0; i <= OUTPUTS; i++)
        output[i] = UNTOUCHED;
    pool(from, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], to);
}

static bool gives(nnpool_st_pool *pool, const float *expected) {
    call(pool, valid, input, output);
    bool right = output[OUTPUTS] == UNTOUCHED;
    for (int i = 0; i < OUTPUTS; i++)
        right &= output[i] - expected[i] < 1e-4F && expected[i] - output[i] < 1e-4F;
    return right;
}

static bool writes_nothing(nnpool_st_pool *pool, const uint16_t *arguments, float *from) {
    call(pool, arguments, from, output);
    bool untouched = true;
    for (int i = 0; i <= OUTPUTS; i++)
        untouched &= output[i] == UNTOUCHED;
    return untouched;
}

static bool refuses_bad_arguments(nnpool_st_pool *pool) {
    static const uint16_t faults[][2] = {{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0},  {5, 3}, {6, 2},
                                         {7, 0}, {8, 0}, {9, 0}, {9, 4}, {10, 0}, {10, 4}};
    bool right = writes_nothing(pool, valid, NULL) && writes_nothing(pool, valid, output + 1);
    for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
        uint16_t arguments[ARGUMENTS];
        for (int j = 0; j < ARGUMENTS; j++)
            arguments[j] = j == faults[i][0] ? faults[i][1] : valid[j];
        right &= writes_nothing(pool, arguments, input);
    }
    return right;
}

static int check(const char *name, bool passed) {
    printf("%s %s\n", passed ? "passed" : "FAILED", name);
    return !passed;
}

int main(void) {
    static const float maxima[OUTPUTS] = {11,  0,  13,  -1, 14,  -3, 21,  -10, 23,
                                          -11, 24, -13, 21, -20, 23, -21, 24,  -23};
    static const float means[OUTPUTS] = {5.5F,  -5.5F,  7,  -7,  8.5F,  -8.5F,
                                         15.5F, -15.5F, 17, -17, 18.5F, -18.5F,
                                         20.5F, -20.5F, 22, -22, 23.5F, -23.5F};
    int failures = check("max", gives(pool_func_mp_array_f32, maxima));
    failures += check("average", gives(pool_func_ap_array_f32, means));
    failures += check("max refusals", refuses_bad_arguments(pool_func_mp_array_f32));
    failures += check("average refusals", refuses_bad_arguments(pool_func_ap_array_f32));
    return failures;
}

/* The pooling layer of MLPerf Tiny's keyword-spotting model: an int8 average over 25 x 5 pixels of
 * 64 channels. It runs in place, so the whole program fits a Cortex-M0 with 16 KiB of RAM. */
#include <nnpool/nnpool.h>
#include <stdio.h>

enum { HEIGHT = 25, WIDTH = 5, CHANNELS = 64, PIXELS = HEIGHT * WIDTH };

static const nnpool_desc layer = {
    .struct_size = sizeof layer,
    .op = NNPOOL_AVG,
    .dtype = NNPOOL_S8,
    .dialect = NNPOOL_DIALECT_TFLITE,
    .layout = NNPOOL_NHWC,
    .rank = 4,
    .shape = {1, HEIGHT, WIDTH, CHANNELS},
    .window = {HEIGHT, WIDTH},
};

static int8_t tensor[PIXELS * CHANNELS];
static nnpool_plan plan;

/* Stands in for the convolution before: each channel is a ramp whose mean is known. */
static int mean_of(int channel) { return (2 * channel) - CHANNELS; }

static void fill_tensor(void) {
    for (int pixel = 0; pixel < PIXELS; pixel++)
        for (int channel = 0; channel < CHANNELS; channel++)
            tensor[(pixel * CHANNELS) + channel] =
                (int8_t)(mean_of(channel) + pixel - (PIXELS / 2));
}

static int refused(const nnpool_error *error) {
    printf("refused with status %d: %s %s\n", (int)error->status, error->field, error->reason);
    return 1;
}

int main(void) {
    /* Once, at start-up. */
    nnpool_error error;
    if (nnpool_plan_init(&plan, &layer, NULL, &error) != NNPOOL_OK)
        return refused(&error);

    /* For each inference. */
    fill_tensor();
    const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                    .input = tensor,
                                    .input_bytes = sizeof tensor,
                                    .output = tensor,
                                    .output_bytes = CHANNELS};
    if (nnpool_run(&plan, &buffers, &error) != NNPOOL_OK)
        return refused(&error);

    int right = 0;
    for (int channel = 0; channel < CHANNELS; channel++)
        right += tensor[channel] == mean_of(channel);
    printf("%d of %d averages are right, on kernel %s\n", right, CHANNELS,
           nnpool_plan_kernel(&plan));
    return right != CHANNELS;
}

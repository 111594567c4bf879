/* nnpool bench */
#include "commands.h"
#include "job.h"

#include <stdlib.h>

enum {
    SAMPLE_US = 100, /* Long enough that reading the clock does not count. */
    TOTAL_US = 250000,
    MIN_SAMPLES = 5,
    MAX_SAMPLES = TOTAL_US / SAMPLE_US,
};

/* Any bytes make valid integers. For types wider than a byte, bytes of 0x38 to 0x3f with either
 * sign make ordinary floats. A NaN or a subnormal would send the kernel down another path, and
 * change its time. */
static void fill_with_noise(const tensor *input) {
    bool one_byte = nnpool_dtype_bytes(input->dtype) == 1;
    unsigned char *bytes = input->data;
    uint32_t state = 1;
    for (size_t i = 0; i < input->bytes; i++) {
        state = state * 1664525U + 1013904223U;
        unsigned noise = state >> 24;
        if (input->dtype == NNPOOL_BOOL)
            noise &= 1;
        bytes[i] = (unsigned char)(one_byte ? noise : (noise & 0x87U) | 0x38U);
    }
}

/* Evenly spaced, so that unpool writes all over its output as it does after a real max. */
static void spread_indices(const job *work) {
    int64_t *indices = work->indices.data;
    size_t count = work->indices.bytes / sizeof *indices;
    int64_t outputs = (int64_t)(tensor_size(&work->output) / type_bytes(work->output.dtype));
    bool per_plane = nnpool_dialect_traits(work->desc.dialect) & NNPOOL_TRAIT_INDEXES_PLANES;
    int64_t planes = tensor_extent(&work->output, 'n') * tensor_extent(&work->output, 'c');
    for (size_t i = 0; i < count; i++)
        indices[i] =
            (int64_t)i * (outputs / (int64_t)count) % (per_plane ? outputs / planes : outputs);
}

/* Warms the caches and the threads, and finds how many calls make one sample.
 * A device times each call by itself. */
static bool calibrate(const job *work, const request *asked, int64_t *calls, failure *why) {
    double each = 0;
    if (!job_run(work, asked, 1, &each, why))
        return false;
    for (*calls = 1; job_run(work, asked, *calls, &each, why); *calls *= 2)
        if (work->device_plan || each * (double)*calls >= SAMPLE_US)
            return true;
    return false;
}

static int ascending(const void *first, const void *second) {
    double a = *(const double *)first;
    double b = *(const double *)second;
    return (a > b) - (a < b);
}

static bool measure(const job *work, const request *asked, failure *why) {
    fill_with_noise(&work->input);
    if (work->desc.op == NNPOOL_UNPOOL)
        spread_indices(work);
    int64_t calls = 0;
    if (!calibrate(work, asked, &calls, why))
        return false;

    double samples[MAX_SAMPLES];
    size_t count = 0;
    double deadline = clock_us() + TOTAL_US;
    while (count < MIN_SAMPLES || (count < MAX_SAMPLES && clock_us() < deadline))
        if (!job_run(work, asked, calls, &samples[count++], why))
            return false;
    qsort(samples, count, sizeof *samples, ascending);

    report out = {.json = asked->json};
    job_report(work, &out);
    report_count(&out, "samples", count);
    report_microseconds(&out, "min", samples[0]);
    report_microseconds(&out, "median", (samples[(count - 1) / 2] + samples[count / 2]) / 2);
    return report_finish(&out, why);
}

bool command_bench(const request *asked, failure *why) {
    job work = {.input = described_input(asked)};
    bool done =
        job_plan(&work, asked, why) && job_allocate(&work, why) && measure(&work, asked, why);
    job_free(&work);
    return done;
}

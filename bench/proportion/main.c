/* Calls nnpool_run() between the instruction counter's markers, on random problems at four scales.
 * It describes each on stderr, after the counter's line, and judge.py reads both. */
#include "count/markers.h"
#include "draw.h"
#include "runner/random.h"

#include <nnpool/text.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROWTH = 10 };

static void stop(const char *what, const char *why) {
    fprintf(stderr, "nnpool_proportion: %s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

static void *allocate(size_t bytes) {
    void *memory = calloc(bytes + 1, 1);
    if (!memory)
        stop("calloc", "out of memory");
    return memory;
}

/* A float's top byte makes it positive and near 1, since rare values may take slower paths. */
static void fill(unsigned char *input, size_t bytes, int32_t dtype) {
    const size_t width = nnpool_dtype_bytes(dtype);
    rng random = {0};
    for (size_t i = 0; i < bytes; i++)
        input[i] = (unsigned char)random_bits(&random);
    for (size_t top = width - 1; width > 1 && top < bytes; top += width)
        input[top] = 0x3F;
}

/* Problems of one class share a bound. */
static const char *cost_class(const nnpool_desc *desc) {
    if (desc->op == NNPOOL_LP)
        return "lp";
    return desc->flags & NNPOOL_INDICES ? "indices" : "plain";
}

static void count_problem(const nnpool_desc *desc, const nnpool_options *options) {
    char flags[NNPOOL_FORMAT_FLAGS_BYTES];
    nnpool_format_flags(desc, flags, sizeof flags);
    nnpool_geometry sizes = {.struct_size = sizeof sizes};
    nnpool_plan plan;
    nnpool_error error;
    if (nnpool_resolve(desc, &sizes, &error) != NNPOOL_OK ||
        nnpool_plan_init(&plan, desc, options, &error) != NNPOOL_OK)
        stop(flags, error.reason);

    unsigned char *input = allocate(sizes.input_bytes);
    fill(input, sizes.input_bytes, desc->dtype);
    const nnpool_buffers buffers = {
        .struct_size = sizeof buffers,
        .input = input,
        .input_bytes = sizes.input_bytes,
        .output = allocate(sizes.output_bytes),
        .output_bytes = sizes.output_bytes,
        .workspace = allocate(nnpool_plan_workspace(&plan)),
        .workspace_bytes = nnpool_plan_workspace(&plan),
        .indices = sizes.indices_bytes ? allocate(sizes.indices_bytes) : NULL,
        .indices_bytes = sizes.indices_bytes,
    };
    count_begin();
    const nnpool_status status = nnpool_run(&plan, &buffers, &error);
    count_end();
    if (status != NNPOOL_OK)
        stop(flags, error.reason);

    const size_t elements =
        (sizes.input_bytes + sizes.output_bytes) / nnpool_dtype_bytes(desc->dtype);
    fprintf(stderr, "run %zu %s %s %s\n", elements, cost_class(desc), nnpool_plan_kernel(&plan),
            flags);
    free(input);
    free(buffers.output);
    free(buffers.workspace);
    free(buffers.indices);
}

int main(int argc, char **argv) {
    if (argc != 4 && argc != 5)
        stop("usage", "FIRST_SEED COUNT ISA [KERNEL]");
    const uint32_t first_seed = (uint32_t)strtoul(argv[1], NULL, 10);
    const uint32_t count = (uint32_t)strtoul(argv[2], NULL, 10);
    nnpool_options options = {.struct_size = sizeof options, .kernel = argv[4]};
    if (nnpool_name_lookup(NNPOOL_NAME_ISA, argv[3], &options.isa) != NNPOOL_OK)
        stop(argv[3], "no such instruction set");

    for (uint32_t i = 0; i < count; i++)
        for (int32_t image_scale = 1; image_scale <= GROWTH; image_scale *= GROWTH)
            for (int32_t window_scale = 1; window_scale <= GROWTH; window_scale *= GROWTH) {
                const nnpool_desc desc =
                    draw_scaled_problem(first_seed + i, window_scale, image_scale);
                count_problem(&desc, &options);
            }
    return EXIT_SUCCESS;
}

/* YOLO's spatial pyramid pooling as a model: a tensor, joined with its 5, 9 and 13 max pools.
 * Checks it against separate calls. With --bench it also times both, on one thread. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "nnpool/graph.h"

enum { SIDE = 20, PIXELS = SIDE * SIDE, CHANNELS = 512, POOLS = 3, SLICES = 1 + POOLS };
enum { PASSES = 1000 };

static _Alignas(64) float slices[SLICES][PIXELS][CHANNELS]; /* The input, and then its pools. */
static _Alignas(64) float expected[PIXELS][SLICES][CHANNELS];
static _Alignas(64) float actual[PIXELS][SLICES][CHANNELS];

static nnpool_graph_error error;
static nnpool_execution *execution;
static nnpool_plan dense_plans[POOLS], strided_plans[POOLS];

static void require(nnpool_status status) {
    if (status == NNPOOL_OK)
        return;
    fprintf(stderr, "spp: failed with status %d. %s\n", (int)status, error.message);
    exit(EXIT_FAILURE);
}

static nnpool_desc max_pool(int index) {
    const int32_t window = 5 + (4 * index);
    return (nnpool_desc){.struct_size = sizeof(nnpool_desc),
                         .op = NNPOOL_MAX,
                         .dtype = NNPOOL_F32,
                         .rank = 4,
                         .shape = {1, SIDE, SIDE, CHANNELS},
                         .window = {window, window},
                         .stride = {1, 1},
                         .padding = NNPOOL_PAD_SAME};
}

static nnpool_model *build_model(void) {
    const nnpool_operand image = {.struct_size = sizeof image,
                                  .dtype = NNPOOL_F32,
                                  .rank = 4,
                                  .shape = {1, SIDE, SIDE, CHANNELS}};
    const nnpool_operand inferred = {.struct_size = sizeof inferred, .dtype = NNPOOL_F32};
    uint32_t parts[SLICES];
    uint32_t joined = 0;
    const nnpool_operands input = {1, parts};
    const nnpool_operands output = {1, &joined};

    nnpool_model *model = NULL;
    require(nnpool_model_create(&model, &error));
    require(nnpool_model_add_operand(model, &image, &parts[0], &error));
    for (int i = 0; i < POOLS; i++) {
        const nnpool_desc desc = max_pool(i);
        uint32_t *pooled = &parts[1 + i];
        require(nnpool_model_add_operand(model, &inferred, pooled, &error));
        require(nnpool_model_add_pool(model, &desc, input, (nnpool_operands){1, pooled}, &error));
    }
    require(nnpool_model_add_operand(model, &inferred, &joined, &error));
    require(nnpool_model_add_concat(model, NNPOOL_NHWC, (nnpool_operands){SLICES, parts}, output,
                                    &error));
    require(nnpool_model_set_io(model, input, output, &error));
    require(nnpool_model_finish(model, &error));
    return model;
}

static void run_model(void) {
    const nnpool_input input = {slices[0], sizeof slices[0]};
    const nnpool_output output = {actual, sizeof actual};
    require(nnpool_execution_run(execution, &input, 1, &output, 1, &error));
}

static void plan_separate_calls(void) {
    for (int i = 0; i < POOLS; i++) {
        nnpool_desc desc = max_pool(i);
        require(nnpool_plan_init(&dense_plans[i], &desc, NULL, NULL));
        desc.flags = NNPOOL_HAS_OUTPUT_STRIDES;
        desc.output_strides[1] = SIDE * SLICES * CHANNELS;
        desc.output_strides[2] = SLICES * CHANNELS;
        desc.output_strides[3] = 1;
        require(nnpool_plan_init(&strided_plans[i], &desc, NULL, NULL));
    }
}

static void pool_into(const nnpool_plan *plan, void *output, size_t bytes) {
    static char workspace[1 << 20];
    const nnpool_buffers buffers = {.struct_size = sizeof buffers,
                                    .input = slices[0],
                                    .input_bytes = sizeof slices[0],
                                    .output = output,
                                    .output_bytes = bytes,
                                    .workspace = workspace,
                                    .workspace_bytes = sizeof workspace};
    require(nnpool_run(plan, &buffers, NULL));
}

static void copy_slices(int count) {
    for (int pixel = 0; pixel < PIXELS; pixel++)
        for (int i = 0; i < count; i++)
            memcpy(expected[pixel][i], slices[i][pixel], sizeof slices[i][pixel]);
}

static void pool_then_join(void) {
    for (int i = 0; i < POOLS; i++)
        pool_into(&dense_plans[i], slices[1 + i], sizeof slices[0]);
    copy_slices(SLICES);
}

static void pool_into_slices(void) {
    for (size_t i = 1; i < SLICES; i++)
        pool_into(&strided_plans[i - 1], expected[0][i],
                  sizeof expected - (i * sizeof expected[0][0]));
    copy_slices(1);
}

static double microseconds(void (*work)(void)) {
    struct timespec start;
    struct timespec end;
    work(); /* So that each way finds its own buffers in the cache. */
    timespec_get(&start, TIME_UTC);
    work();
    timespec_get(&end, TIME_UTC);
    return (1e6 * (double)(end.tv_sec - start.tv_sec)) +
           (1e-3 * (double)(end.tv_nsec - start.tv_nsec));
}

static void bench(void) {
    struct way {
        const char *name;
        void (*work)(void);
        double best;
    } ways[] = {{"the model", run_model, 0},
                {"three calls, then a copy that joins all", pool_then_join, 0},
                {"three calls into slices, and a copy of the input", pool_into_slices, 0}};
    const struct way *end = ways + (sizeof ways / sizeof *ways);
    for (int pass = 0; pass < PASSES; pass++)
        for (struct way *way = ways; way < end; way++) {
            const double time = microseconds(way->work);
            if (!pass || time < way->best)
                way->best = time;
        }
    printf("One thread, the fastest of %d interleaved passes:\n", PASSES);
    for (const struct way *way = ways; way < end; way++)
        printf("%8.1f us  %.2fx  %s\n", way->best, way->best / ways[0].best, way->name);
}

static int count_differences(void) {
    int count = 0;
    for (int pixel = 0; pixel < PIXELS; pixel++)
        for (int i = 0; i < SLICES; i++)
            for (int channel = 0; channel < CHANNELS; channel++)
                count += actual[pixel][i][channel] != expected[pixel][i][channel];
    return count;
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && strcmp(argv[1], "--bench") != 0)) {
        fputs("usage: spp [--bench]\n", stderr);
        return 2;
    }
    uint32_t noise = 1;
    for (int pixel = 0; pixel < PIXELS; pixel++)
        for (int channel = 0; channel < CHANNELS; channel++) {
            noise = (noise * 1664525U) + 1013904223U;
            slices[0][pixel][channel] = ((float)(noise >> 8) * 0x1p-23F) - 1;
        }

    nnpool_model *model = build_model();
    const nnpool_compile_options options = {.struct_size = sizeof options, .threads = 1};
    nnpool_compiled *compiled = NULL;
    require(nnpool_compile(&compiled, model, &options, &error));
    require(nnpool_execution_create(&execution, compiled, &error));
    run_model();

    plan_separate_calls();
    pool_then_join();
    const int differences = count_differences();
    char text[1024];
    nnpool_model_dump(model, text, sizeof text);
    printf("%sThe arena has %zu bytes. %d outputs differ from those of separate calls.\n", text,
           nnpool_compiled_arena_bytes(compiled), differences);
    if (argc == 2 && !differences)
        bench();

    nnpool_execution_destroy(execution);
    nnpool_compiled_destroy(compiled);
    nnpool_model_destroy(model);
    return differences ? EXIT_FAILURE : EXIT_SUCCESS;
}

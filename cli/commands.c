/* The table of commands. The tests run every example, in this order. */
#include "commands.h"

enum { POOLS = GROUP_SHAPE | GROUP_PROBLEM | GROUP_EXECUTION | GROUP_GENERAL };

#define WINDOWS "(--window SIZE | --global | --adaptive SIZE)"

const command commands[] = {
    {
        .name = "run",
        .usage = "IN OUT " WINDOWS " [flags]",
        .files = 2,
        .groups = POOLS,
        .perform = command_run,
        .summary = "Pool a .npy, .png or raw file; print shapes, kernel and time.",
        .examples = {"examples/chelsea.png small.png --op avg --window 4",
                     "examples/chelsea.png maps.npy --layout nchw --window 3 --stride 2 --pad 1",
                     "maps.npy means.npy --layout nchw --op avg --global --dialect tflite",
                     "examples/chelsea.png thumbnail.png --op avg --adaptive 64x96",
                     "examples/chelsea.png peaks.png --window 2 --indices where.npy",
                     "peaks.png sparse.png --op unpool --output-size 300x451 --indices where.npy"},
    },
    {
        .name = "explain",
        .usage = "--shape SHAPE --dtype NAME " WINDOWS " [flags]",
        .groups = POOLS | GROUP_STRIDES,
        .perform = command_explain,
        .summary = "Show a problem's output shape, resolved pads, kernel and workspace.",
        .examples = {"--shape 1x112x112x64 --dtype f32 --window 3 --stride 2 --pad same",
                     "--shape 1x64x55x55 --dtype s8 --layout nchw --window 2 --ceil --json"},
    },
    {
        .name = "bench",
        .usage = "--shape SHAPE --dtype NAME " WINDOWS " [flags]",
        .groups = POOLS | GROUP_STRIDES,
        .perform = command_bench,
        .summary = "Time one problem, without its planning.",
        .examples = {"--shape 1x7x7x2048 --dtype s8 --op avg --global --threads 1",
                     "--shape 1x56x56x64 --dtype f32 --window 2 --isa portable --json"},
    },
    {
        .name = "compare",
        .usage = "IN [--expected OUT] " WINDOWS " [flags]",
        .files = 1,
        .groups = POOLS | GROUP_COMPARISON,
        .perform = command_compare,
        .summary = "Group the dialects by result, and say whose answer an output is.",
        .examples =
            {"examples/chelsea.png --op avg --window 2 --input-quant 0.02,127",
             "examples/chelsea.png --op avg --window 4 --expected small.png --check",
             "examples/chelsea.png --window 2 --expected peaks.png --indices where.npy",
             "examples/chelsea.png --layout nchw --window 3 --stride 2 --expected maps.npy"},
    },
    {
        .name = "info",
        .usage = "[--json]",
        .groups = GROUP_GENERAL,
        .perform = command_info,
        .summary = "Show the version, instruction sets, kernels and devices.",
        .examples = {"--json"},
    },
    {.name = NULL},
};

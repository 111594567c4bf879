#include "settings.h"

#include <getopt.h>
#include <nnpool/opencl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20, LARGEST_NUMBER = 1000000 };

static const char usage[] =
    "Usage: nnpool_bench_opencl [FLAGS] LAYERS.tsv\n"
    "Times each layer on an OpenCL device, beside a plain kernel and a buffer copy.\n"
    "\n"
    "  --device TEXT  a device's number, or part of its name (default: a GPU if there is one)\n"
    "  --batch N,N    batch sizes, in place of the list's own (default 1,32)\n"
    "  --dtype TEXT   types whose name holds TEXT (default f32,u8)\n"
    "  --layer TEXT, --group TEXT, --layout TEXT\n"
    "                 filters, each of which may list alternatives: --layer resnet,yolo\n"
    "  --kernel NAME  force this nnpool kernel, and skip the cases that it cannot do\n"
    "  --passes N     turns that each contender gets in each case (default 5)\n"
    "  --memory MIB   skip the cases that need more device memory (default 1024)\n"
    "  --tsv FILE     also write the times to FILE\n";

const char program_name[] = "nnpool_bench_opencl";

static int parse_number(const char *text) {
    char *end = NULL;
    long number = strtol(text, &end, 10);
    if (*end || number < 1 || number > LARGEST_NUMBER)
        refuse("expected a number from 1 to 1000000, not ", text);
    return (int)number;
}

static void parse_batches(char *list, int *batches) {
    int count = 0;
    while (list) {
        if (count == MAX_BATCHES)
            refuse("--batch takes at most 8 sizes", "");
        batches[count++] = parse_number(strsep(&list, ","));
    }
    batches[count] = 0;
}

static const char *parse_kernel(const char *name) {
    int32_t i = 0;
    while (nnpool_opencl_kernel_name(i) && strcmp(name, nnpool_opencl_kernel_name(i)) != 0)
        i++;
    if (!nnpool_opencl_kernel_name(i))
        refuse("there is no OpenCL kernel called ", name);
    return name;
}

settings settings_parse(int argc, char **argv) {
    static const struct option flags[] = {
        SHARED_FLAGS,
        {"device", required_argument, NULL, 'D'},
        {"batch", required_argument, NULL, 'b'},
        {"memory", required_argument, NULL, 'm'},
        {"tsv", required_argument, NULL, 't'},
        {0},
    };
    settings chosen = {.batches = {1, 32}, .memory = 1024 * (uint64_t)MIB};
    options *common = &chosen.common;
    *common =
        (options){.dtype = "f32,u8", .nnpool = {.struct_size = sizeof common->nnpool}, .passes = 5};
    for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'D': chosen.device = optarg; break;
        case 'b': parse_batches(optarg, chosen.batches); break;
        case 'm': chosen.memory = (uint64_t)parse_number(optarg) * MIB; break;
        case 'k': common->nnpool.kernel = parse_kernel(optarg); break;
        case 't': common->tsv = optarg; break;
        default: options_take_shared(common, flag, usage);
        }
    }
    if (argc - optind != 1)
        refuse("give one list of layers", "");
    common->lists = argv + optind;
    return chosen;
}

#include "options.h"

#include <nnpool/text.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_PASSES = 25, MAX_PASSES = 10000 };

static const char usage[] =
    "Usage: nnpool_bench [FLAGS] LAYERS.tsv...\n"
    "Times each layer on one thread, beside the peers and the memory floor.\n"
    "Each list gets a table and means of its own.\n"
    "\n"
    "  --layer TEXT    only layers whose name holds TEXT\n"
    "  --group TEXT    only groups whose name holds TEXT\n"
    "  --dtype TEXT    only types whose name holds TEXT: '8' is s8 and u8\n"
    "  --layout TEXT   only nhwc or nchw, at any rank; or one rank's layout, such as ncdhw\n"
    "  --kernel NAME   force this nnpool kernel, and skip the cases that it cannot do\n"
    "  --isa NAME      let nnpool and release 1.0 use nothing beyond this instruction set\n"
    "  --passes N      turns that each contender gets in each case (default 25)\n"
    "  --misaligned    start the tensors 16 bytes into a cache line\n"
    "  --cold          empty the caches before every call\n"
    "  --runtimes CMD  add ONNX Runtime, PyTorch and LiteRT, served by this shell command\n"
    "  --release FILE  add release 1.0, from this shared library\n"
    "  --no-peers      time only nnpool, release 1.0 and the floor\n"
    "  --without TEXT  leave out the peers' methods whose name holds TEXT\n"
    "  --no-check      do not compare outputs with the reference\n"
    "  --tsv FILE      also write every contender's time to FILE\n"
    "\n"
    "A filter may list alternatives: --layer resnet,yolo --dtype f32,u8\n";

_Noreturn void refuse(const char *reason, const char *value) {
    fprintf(stderr, "%s: %s%s; see --help\n", program_name, reason, value);
    exit(EXIT_USAGE);
}

static int parse_passes(const char *text) {
    char *end = NULL;
    long passes = strtol(text, &end, 10);
    if (*end || passes < 1 || passes > MAX_PASSES)
        refuse("--passes takes 1 to 10000, not ", text);
    return (int)passes;
}

static const char *parse_kernel(const char *name) {
    for (int32_t i = 0; nnpool_kernel_name(i, NULL); i++) {
        if (strcmp(name, nnpool_kernel_name(i, NULL)) == 0)
            return name;
    }
    refuse("this build has no kernel called ", name);
}

static int32_t parse_isa(const char *name) {
    int32_t isa = 0;
    if (nnpool_name_lookup(NNPOOL_NAME_ISA, name, &isa) != NNPOOL_OK || !nnpool_isa_available(isa))
        refuse("this build or CPU has no instruction set called ", name);
    return isa;
}

void options_take_shared(options *chosen, int flag, const char *help) {
    switch (flag) {
    case 'n': chosen->name = optarg; break;
    case 'g': chosen->group = optarg; break;
    case 'd': chosen->dtype = optarg; break;
    case 'l': chosen->layout = optarg; break;
    case 'k': chosen->nnpool.kernel = parse_kernel(optarg); break;
    case 'p': chosen->passes = parse_passes(optarg); break;
    case 'h': fputs(help, stdout); exit(EXIT_SUCCESS);
    default: exit(EXIT_USAGE); /* getopt has said why. */
    }
}

options options_parse(int argc, char **argv) {
    static const struct option flags[] = {
        SHARED_FLAGS,
        {"no-peers", no_argument, NULL, 'P'},
        {"without", required_argument, NULL, 'w'},
        {"no-check", no_argument, NULL, 'C'},
        {"tsv", required_argument, NULL, 't'},
        {"misaligned", no_argument, NULL, 'm'},
        {"cold", no_argument, NULL, 'c'},
        {"runtimes", required_argument, NULL, 'r'},
        {"release", required_argument, NULL, 'R'},
        {"isa", required_argument, NULL, 'i'},
        {0},
    };
    options chosen = {.nnpool = {.struct_size = sizeof chosen.nnpool},
                      .passes = DEFAULT_PASSES,
                      .peers = true,
                      .check = true};
    for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'm': chosen.misaligned = true; break;
        case 'c': chosen.cold = true; break;
        case 'r': chosen.runtimes = optarg; break;
        case 'R': chosen.release = optarg; break;
        case 'i': chosen.nnpool.isa = parse_isa(optarg); break;
        case 'P': chosen.peers = false; break;
        case 'w': chosen.without = optarg; break;
        case 'C': chosen.check = false; break;
        case 't': chosen.tsv = optarg; break;
        default: options_take_shared(&chosen, flag, usage);
        }
    }
    if (optind == argc || argc - optind > MAX_LISTS)
        refuse("give 1 to 8 lists of layers", "");
    chosen.lists = argv + optind;
    return chosen;
}

static bool passes_filter(const char *filter, const char *text) {
    if (!filter)
        return true;
    while (*filter) {
        size_t length = strcspn(filter, ",");
        for (const char *at = text; *at; at++) {
            if (length > 0 && strncasecmp(at, filter, length) == 0)
                return true;
        }
        filter += length + (filter[length] == ',');
    }
    return false;
}

bool options_select(const options *chosen, const layer *row, int32_t dtype, int32_t layout) {
    return passes_filter(chosen->name, row->name) && passes_filter(chosen->group, row->group) &&
           passes_filter(chosen->dtype, nnpool_name(NNPOOL_NAME_DTYPE, dtype)) &&
           (passes_filter(chosen->layout, nnpool_layout_name(layout, row->desc.rank)) ||
            passes_filter(chosen->layout, nnpool_layout_name(layout, 4)));
}

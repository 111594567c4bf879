#include "study.h"

#include <nnpool/text.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PASSES = 12 };

const char program_name[] = "nnpool_scaling";

static const char usage[] =
    "Usage: nnpool_scaling [FLAGS] STUDY [LAYERS.tsv...]\n"
    "Times nnpool against itself. The studies:\n"
    "\n"
    "  cliffs   jumps in the time per byte, over 1 to 130 channels and columns\n"
    "  windows  the time per output, over windows from 9 to 63 at stride 1\n"
    "  size     ten times the image\n"
    "  finish   clamping and requantising, on the lists of layers\n"
    "  threads  two threads against one, on the lists\n"
    "  plan     the time to plan, on the lists\n"
    "  all      each of these in turn\n"
    "\n"
    "  --layer TEXT, --group TEXT, --dtype TEXT, --layout TEXT\n"
    "                 filters, each of which may list alternatives: --layer 2x2s2,global\n"
    "  --op NAME      only this operator\n"
    "  --kernel NAME  force this kernel, and skip the cases that it cannot do\n"
    "  --passes N     turns for each contender (default 12); a sweep takes a quarter as many\n"
    "  --verbose      print every point of cliffs and plan\n";

static const struct study {
    const char *name;
    void (*run)(const settings *chosen);
    bool needs_lists;
} studies[] = {
    {"cliffs", study_cliffs, false}, {"windows", study_windows, false}, {"size", study_size, false},
    {"finish", study_finish, true},  {"threads", study_threads, true},  {"plan", study_plan, true},
};

static int32_t parse_op(const char *name) {
    int32_t op = 0;
    if (nnpool_name_lookup(NNPOOL_NAME_OP, name, &op) != NNPOOL_OK)
        refuse("there is no operator called ", name);
    return op;
}

static settings parse_flags(int argc, char **argv) {
    static const struct option flags[] = {
        SHARED_FLAGS,
        {"op", required_argument, NULL, 'o'},
        {"verbose", no_argument, NULL, 'v'},
        {0},
    };
    settings chosen = {
        .common = {.nnpool = {.struct_size = sizeof(nnpool_options)}, .passes = DEFAULT_PASSES}};
    for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 'o': chosen.op = parse_op(optarg); break;
        case 'v': chosen.verbose = true; break;
        default: options_take_shared(&chosen.common, flag, usage);
        }
    }
    return chosen;
}

int main(int argc, char **argv) {
    settings chosen = parse_flags(argc, argv);
    if (optind == argc)
        refuse("name a study", "");
    const char *name = argv[optind];
    chosen.common.lists = argv + optind + 1;

    int run = 0;
    for (const struct study *study = studies; study < studies + COUNT_OF(studies); study++) {
        if (strcmp(name, study->name) != 0 && strcmp(name, "all") != 0)
            continue;
        if (study->needs_lists && !*chosen.common.lists)
            refuse("give a list of layers for ", study->name);
        if (run++)
            putchar('\n');
        study->run(&chosen);
    }
    if (!run)
        refuse("there is no study called ", name);
    return EXIT_SUCCESS;
}

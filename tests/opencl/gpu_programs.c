/* Lists the programs that a large GPU builds for the benchmark's layers, for machine_code.py. Each
 * line has a name, the bytes that its loads must have, the loads that may be narrower, and the
 * build options. With --source it prints the kernels instead. */
#include "listed.h"
#include "opencl/source.h"
#include "pretend.h"

#include <nnpool/text.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PROGRAMS = 1024 };

static bool is_new(const char *options) {
    static char known[MOST_PROGRAMS][OPTIONS_BYTES];
    static int count;
    for (int i = 0; i < count; i++)
        if (strcmp(known[i], options) == 0)
            return false;
    if (count == MOST_PROGRAMS) {
        fputs("there are too many programs\n", stderr);
        exit(EXIT_FAILURE);
    }
    memcpy(known[count++], options, OPTIONS_BYTES);
    return true;
}

/* No GPU loads more than 16 bytes at once. A partial is at least as wide as an element. */
static int load_bytes(const struct pass_form *form, int dtype) {
    return (int)lesser((ptrdiff_t)(form->aligned ? form->lanes : 1) * dtype_bytes(dtype), 16);
}

/* Along a row, a work-item needs only part of the vector on either side of its own. */
static int edge_loads(const struct pass_form *form) {
    return form->along_rows ? 2 * (((form->rows - 1) * form->stride_y) + form->window_y) : 0;
}

static void list_programs(const char *name, const nnpool_desc *desc, void *context) {
    (void)context;
    static struct launch launch;
    const struct device_traits *device = named_device("large-gpu");
    struct problem problem;
    if (!plan_launch(&launch, &problem, device, desc, NULL))
        return;
    for (int i = 0; i < launch.passes; i++) {
        char options[OPTIONS_BYTES];
        nnpool_launch_options(options, &launch, &launch.pass[i], &problem, device, false);
        if (is_new(options))
            printf("%s/%s/%s/batch%d/pass%d\t%d\t%d\t%s\n", name,
                   nnpool_name(NNPOOL_NAME_DTYPE, desc->dtype),
                   nnpool_layout_name(desc->layout, desc->rank), (int)desc->shape[0], i + 1,
                   load_bytes(&launch.pass[i].form, desc->dtype), edge_loads(&launch.pass[i].form),
                   options);
    }
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--source") == 0) {
        char *source = unpack_source();
        const bool is_printed = source && fputs(source, stdout) >= 0;
        free(source);
        return is_printed ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    visit_layers("layers.tsv", list_programs, NULL);
    visit_layers("operators.tsv", list_programs, NULL);
    return EXIT_SUCCESS;
}

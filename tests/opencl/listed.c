#include "listed.h"

#include "layers.h"
#include "problem.h"

#include <stdio.h>
#include <stdlib.h>

static void visit_cases(const layer *row, int32_t dtype, layer_visitor *visit, void *context) {
    static const int batches[] = {1, 32};
    for (int32_t layout = NNPOOL_NHWC; layout <= NNPOOL_NCHW; layout++) {
        for (size_t i = 0; i < sizeof batches / sizeof *batches; i++) {
            nnpool_desc desc = row->desc;
            desc.dtype = dtype;
            desc.shape[0] = batches[i];
            const problem task = problem_describe(&desc, layout);
            visit(row->name, &task.desc, context);
        }
    }
}

void visit_layers(const char *list, layer_visitor *visit, void *context) {
    static layer rows[MAX_LAYERS];
    char path[sizeof BENCH_FOLDER + NAME_BYTES];
    snprintf(path, sizeof path, "%s/%s", BENCH_FOLDER, list);
    const int count = layers_read(path, rows);
    if (count == 0)
        exit(EXIT_FAILURE);
    for (const layer *row = rows; row < rows + count; row++)
        for (int32_t dtype = 1; dtype <= LAST_DTYPE; dtype++)
            if (row->in_dtype[dtype])
                visit_cases(row, dtype, visit, context);
}

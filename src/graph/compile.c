/* Compiling a finished model for one device and one set of sizes. */
#include "base/error.h"
#include "graph/build.h"
#include "graph/compiled.h"
#include "graph/memory.h"
#include "nnpool/opencl.h"

static nnpool_status read_options(nnpool_compile_options *ours,
                                  const nnpool_compile_options *options,
                                  nnpool_graph_error *error) {
    if (options)
        TRY(nnpool_graph_adopt(ours, sizeof *ours, options, "options", error));
    if (ours->threads < 0)
        return GRAPH_INVALID(NOBODY, NOBODY, "threads must not be negative");
    if (ours->opencl && !nnpool_opencl_queue(ours->opencl))
        return GRAPH_INVALID(NOBODY, NOBODY, "opencl is an attached device, which has no queue");
    return NNPOOL_OK;
}

static nnpool_status compile(nnpool_compiled *compiled, nnpool_graph_error *error) {
    struct stage *stages = graph_allocate(compiled->model->operation_count, sizeof *stages);
    const bool has_memory = stages &&
                            nnpool_graph_cascade(stages, compiled->model, &compiled->shapes) &&
                            nnpool_graph_list_tasks(compiled, stages);
    free(stages);
    if (!has_memory)
        return GRAPH_NO_MEMORY();
    TRY(nnpool_graph_lay_out_arena(compiled, error));
    return compiled->back_end->prepare(compiled, error);
}

nnpool_status nnpool_compile(nnpool_compiled **compiled, const nnpool_model *model,
                             const nnpool_compile_options *options, nnpool_graph_error *error) {
    if (!compiled)
        return GRAPH_INVALID(NOBODY, NOBODY, "compiled is NULL");
    nnpool_compile_options ours = {0};
    TRY(read_options(&ours, options, error));
    struct shapes shapes;
    TRY(nnpool_graph_infer(model, ours.input_shapes, &shapes, error));
    nnpool_compiled *made = graph_allocate(1, sizeof *made);
    if (!made) {
        nnpool_graph_free_shapes(&shapes);
        return GRAPH_NO_MEMORY();
    }
    *made = (nnpool_compiled){.model = model,
                              .shapes = shapes,
                              .back_end = &nnpool_graph_on_cpu,
                              .threads = ours.threads ? ours.threads : nnpool_default_threads(),
                              .opencl = ours.opencl};
#ifdef NNPOOL_HAS_OPENCL
    if (ours.opencl)
        made->back_end = &nnpool_graph_on_opencl;
#endif
    const nnpool_status status = compile(made, error);
    if (status == NNPOOL_OK)
        *compiled = made;
    else
        nnpool_compiled_destroy(made);
    return status;
}

void nnpool_compiled_destroy(nnpool_compiled *compiled) {
    if (!compiled)
        return;
    compiled->back_end->release(compiled);
    nnpool_graph_free_shapes(&compiled->shapes);
    free(compiled->tasks);
    free(compiled->buffers);
    free(compiled);
}

nnpool_status nnpool_compiled_operand(const nnpool_compiled *compiled, uint32_t index,
                                      nnpool_operand *operand, nnpool_graph_error *error) {
    if (!compiled)
        return GRAPH_INVALID(NOBODY, NOBODY, "compiled is NULL");
    return nnpool_graph_describe(compiled->model, &compiled->shapes, index, operand, error);
}

size_t nnpool_compiled_arena_bytes(const nnpool_compiled *compiled) {
    return compiled ? compiled->buffers[ARENA].bytes : 0;
}

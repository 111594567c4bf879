/* A compiled model: a list of tasks, where their tensors lie, and the back end that runs them. */
#ifndef NNPOOL_GRAPH_COMPILED_H
#define NNPOOL_GRAPH_COMPILED_H

#include "graph/model.h"

/* A run's buffers are the arena, the model's inputs, its outputs and then its constants. */
enum { ARENA, FIRST_INPUT };
enum { ARENA_ALIGNMENT = 64 };

struct buffer {
    int64_t operand; /* NOBODY for the arena. */
    size_t bytes;
    const void *constant;
};

/* Where a tensor starts. Its `host` is the outermost concatenation that it is a slice of, or else
 * the tensor itself. Hosts are dense. */
struct location {
    int64_t host; /* NOBODY for the indices of a task that has none. */
    uint32_t buffer;
    size_t offset;
};

enum { SOURCE, TARGET, INDEX_TENSOR, PLACES };

struct rectangle {
    size_t rows, row_bytes;
    size_t source_pitch, target_pitch;
};

/* A pool, or a copy into a slice of a concatenation. Never empty. */
struct task {
    uint32_t operation;
    bool is_copy;
    struct location places[PLACES];
    struct rectangle copy;
    nnpool_desc desc;
};

/* After a failure of `prepare` or `open`, `release` or `close` is still called. */
struct back_end {
    nnpool_status (*prepare)(nnpool_compiled *compiled, nnpool_graph_error *error);
    void (*release)(nnpool_compiled *compiled);
    nnpool_status (*open)(nnpool_execution *execution, nnpool_graph_error *error);
    void (*close)(nnpool_execution *execution);
    nnpool_status (*run)(nnpool_execution *execution, const nnpool_input *inputs,
                         const nnpool_output *outputs, nnpool_graph_error *error);
};

extern const struct back_end nnpool_graph_on_cpu, nnpool_graph_on_opencl;

struct nnpool_compiled {
    const nnpool_model *model;
    struct shapes shapes;
    struct task *tasks;
    struct buffer *buffers;
    size_t task_count, buffer_count;

    const struct back_end *back_end;
    int32_t threads;
    struct nnpool_opencl *opencl;
    void *plans; /* The back end's, by task. */
    size_t workspace_bytes;
};

struct nnpool_execution {
    const nnpool_compiled *compiled;
    void *buffers; /* The back end's handles, by buffer. */
    void *workspace;
};

static inline size_t first_output(const nnpool_model *model) {
    return FIRST_INPUT + (size_t)model->inputs.count;
}

/* A step as it will run. A cascaded pool has another source and descriptor than the model's. */
struct stage {
    const struct step *step;
    uint32_t source;
    nnpool_desc desc;
};

/* cascade.c: fills one stage for each step, in the order to run them. False without memory. */
bool nnpool_graph_cascade(struct stage *stages, const nnpool_model *model,
                          const struct shapes *shapes);

/* tasks.c: lists the tasks and the buffers. Offsets into the arena count from each host. */
bool nnpool_graph_list_tasks(nnpool_compiled *compiled, const struct stage *stages);

/* arena.c: gives each host in the arena its offset, and the arena its size. */
nnpool_status nnpool_graph_lay_out_arena(nnpool_compiled *compiled, nnpool_graph_error *error);

#endif

/* oneDNN 3 on one thread, with a scratchpad that is allocated beforehand. */
#include "contender.h"
#include "memory.h"

#include <omp.h>
#include <oneapi/dnnl/dnnl.h>
#include <stdio.h>

typedef struct recipe {
    const char *method;
    bool reduction; /* That primitive in place of pooling. */
    bool blocked;   /* A detour through oneDNN's own preferred layout. */
    bool widened;   /* A detour through f32: only recent CPUs get its 16-bit primitives. */
} recipe;

static const recipe recipes[] = {
    {.method = "pooling"},
    {.method = "reduction", .reduction = true},
    {.method = "blocked", .blocked = true},
    {.method = "f32 pooling", .widened = true},
    {.method = "f32 reduction", .widened = true, .reduction = true},
    {.method = "f32 blocked", .widened = true, .blocked = true},
};

enum { LAYOUT_BLOCKED = -1 }; /* Beside nnpool's layouts: channels in blocks of eight. */
enum { MAX_ARGUMENTS = 4, MAX_STAGES = 4 };

static dnnl_engine_t engine;
static dnnl_stream_t stream;

/* Primitives that run in turn, and the tensors between them. */
typedef struct pipeline {
    int stages, tensors;
    dnnl_primitive_t primitive[MAX_STAGES];
    int argument_count[MAX_STAGES];
    dnnl_exec_arg_t arguments[MAX_STAGES][MAX_ARGUMENTS];
    dnnl_memory_t tensor[(3 * MAX_STAGES) + 1];
    dnnl_primitive_attr_t attributes;
    dnnl_primitive_attr_t finishing; /* The same with post-ops, for the stage that pools. */
    char method[32];
} pipeline;

static void run(void *state) {
    const pipeline *line = state;
    for (int i = 0; i < line->stages; i++)
        dnnl_primitive_execute(line->primitive[i], stream, line->argument_count[i],
                               line->arguments[i]);
}

static void release(void *state) {
    pipeline *line = state;
    for (int i = 0; i < line->stages; i++)
        dnnl_primitive_destroy(line->primitive[i]);
    for (int i = 0; i < line->tensors; i++)
        dnnl_memory_destroy(line->tensor[i]);
    dnnl_primitive_attr_destroy(line->attributes);
    dnnl_primitive_attr_destroy(line->finishing);
}

static pipeline *begin(void) {
    if (!engine) {
        omp_set_num_threads(1);
        dnnl_engine_create(&engine, dnnl_cpu, 0);
        dnnl_stream_create(&stream, engine, dnnl_stream_default_flags);
    }
    pipeline *line = memory_take(sizeof *line);
    dnnl_primitive_attr_create(&line->attributes);
    dnnl_primitive_attr_set_scratchpad_mode(line->attributes, dnnl_scratchpad_mode_user);
    return line;
}

static bool finish(pipeline *line, bool complete, const char *method, step *call) {
    if (complete)
        *call = (step){.run = run, .release = release, .state = line, .method = method};
    else
        release(line);
    return complete;
}

/* ---- Tensors ---- */

static dnnl_data_type_t data_type(int32_t dtype) {
    switch (dtype) {
    case NNPOOL_F32: return dnnl_f32;
    case NNPOOL_F16: return dnnl_f16;
    case NNPOOL_BF16: return dnnl_bf16;
    case NNPOOL_S8: return dnnl_s8;
    case NNPOOL_U8: return dnnl_u8;
    default: return dnnl_data_type_undef;
    }
}

static dnnl_format_tag_t format(int32_t layout, int axes) {
    static const dnnl_format_tag_t last[] = {dnnl_nwc, dnnl_nhwc, dnnl_ndhwc};
    static const dnnl_format_tag_t first[] = {dnnl_ncw, dnnl_nchw, dnnl_ncdhw};
    static const dnnl_format_tag_t blocked[] = {dnnl_nCw8c, dnnl_nChw8c, dnnl_nCdhw8c};
    if (layout == LAYOUT_BLOCKED)
        return blocked[axes - 1];
    return (layout == NNPOOL_CHANNELS_FIRST ? first : last)[axes - 1];
}

/* Takes new memory if `data` is NULL. */
static dnnl_memory_t wrap(pipeline *line, const_dnnl_memory_desc_t desc, void *data) {
    dnnl_memory_t *tensor = &line->tensor[line->tensors++];
    dnnl_memory_create(tensor, desc, engine,
                       data ? data : memory_take(dnnl_memory_desc_get_size(desc)));
    return *tensor;
}

static dnnl_memory_t add_tensor(pipeline *line, const problem *task, extent size, int32_t layout,
                                void *data) {
    dnnl_dims_t dims = {size.batch, size.channels, size.axis[0], size.axis[1], size.axis[2]};
    dnnl_memory_desc_t desc = NULL;
    dnnl_memory_desc_create_with_tag(&desc, task->desc.rank, dims, data_type(task->desc.dtype),
                                     format(layout, problem_axes(task)));
    dnnl_memory_t tensor = wrap(line, desc, data);
    dnnl_memory_desc_destroy(desc);
    return tensor;
}

static const_dnnl_memory_desc_t desc_of(dnnl_memory_t tensor) {
    const_dnnl_memory_desc_t desc = NULL;
    dnnl_memory_get_memory_desc(tensor, &desc);
    return desc;
}

/* ---- Stages: each returns false if oneDNN lacks the case ---- */

/* Consumes `desc`, which is NULL if oneDNN refused it. */
static bool add_stage(pipeline *line, dnnl_primitive_desc_t desc, dnnl_memory_t from,
                      dnnl_memory_t to) {
    bool created = dnnl_primitive_create(&line->primitive[line->stages], desc) == dnnl_success;
    if (created) {
        const_dnnl_memory_desc_t scratchpad =
            dnnl_primitive_desc_query_md(desc, dnnl_query_scratchpad_md, 0);
        dnnl_exec_arg_t *arguments = line->arguments[line->stages++];
        arguments[0] = (dnnl_exec_arg_t){DNNL_ARG_SRC, from};
        arguments[1] = (dnnl_exec_arg_t){DNNL_ARG_DST, to};
        arguments[2] = (dnnl_exec_arg_t){DNNL_ARG_SCRATCHPAD, wrap(line, scratchpad, NULL)};
        const_dnnl_memory_desc_t workspace =
            dnnl_primitive_desc_query_md(desc, dnnl_query_workspace_md, 0);
        int count = 3;
        if (dnnl_memory_desc_get_size(workspace) > 0)
            arguments[count++] = (dnnl_exec_arg_t){DNNL_ARG_WORKSPACE, wrap(line, workspace, NULL)};
        line->argument_count[line->stages - 1] = count;
    }
    dnnl_primitive_desc_destroy(desc);
    return created;
}

static bool add_reorder(pipeline *line, dnnl_memory_t from, dnnl_memory_t to) {
    dnnl_primitive_desc_t desc = NULL;
    dnnl_reorder_primitive_desc_create(&desc, desc_of(from), engine, desc_of(to), engine,
                                       line->attributes);
    return add_stage(line, desc, from, to);
}

static bool add_square(pipeline *line, dnnl_memory_t from, dnnl_memory_t to) {
    dnnl_primitive_desc_t desc = NULL;
    dnnl_eltwise_forward_primitive_desc_create(&desc, engine, dnnl_forward_inference,
                                               dnnl_eltwise_square, desc_of(from), desc_of(to), 0,
                                               0, line->attributes);
    return add_stage(line, desc, from, to);
}

static dnnl_alg_kind_t pooling_algorithm(const nnpool_desc *desc) {
    switch (desc->op) {
    case NNPOOL_MAX: return dnnl_pooling_max;
    case NNPOOL_AVG:
    case NNPOOL_RMS:
        return desc->divisor_rule == NNPOOL_DIVIDE_INSIDE ? dnnl_pooling_avg_exclude_padding
                                                          : dnnl_pooling_avg_include_padding;
    default: return dnnl_alg_kind_undef;
    }
}

static bool add_pooling(pipeline *line, const problem *task, dnnl_memory_t from, dnnl_memory_t to) {
    const nnpool_geometry *geometry = &task->geometry;
    dnnl_dims_t stride = {0}, window = {0}, gap = {0}, before = {0}, after = {0};
    for (int i = 0; i < problem_axes(task); i++) {
        stride[i] = geometry->stride[i];
        window[i] = geometry->window[i];
        gap[i] = geometry->dilation[i] - 1;
        before[i] = geometry->pad_before[i];
        after[i] = problem_overhang(task, i);
    }
    /* Training records in a workspace which tap of each window won: the nearest thing to indices.
     */
    dnnl_prop_kind_t kind =
        problem_has_indices(task) ? dnnl_forward_training : dnnl_forward_inference;
    dnnl_primitive_desc_t desc = NULL;
    dnnl_pooling_forward_primitive_desc_create(&desc, engine, kind, pooling_algorithm(&task->desc),
                                               desc_of(from), desc_of(to), stride, window, gap,
                                               before, after, line->finishing);
    return add_stage(line, desc, from, to);
}

static dnnl_alg_kind_t reduction_algorithm(int32_t op) {
    switch (op) {
    case NNPOOL_MAX: return dnnl_reduction_max;
    case NNPOOL_MIN: return dnnl_reduction_min;
    case NNPOOL_AVG:
    case NNPOOL_RMS: return dnnl_reduction_mean;
    default: return dnnl_alg_kind_undef;
    }
}

static bool add_reduction(pipeline *line, const problem *task, dnnl_memory_t from,
                          dnnl_memory_t to) {
    dnnl_primitive_desc_t desc = NULL;
    dnnl_reduction_primitive_desc_create(&desc, engine, reduction_algorithm(task->desc.op),
                                         desc_of(from), desc_of(to), 0, 0, line->finishing);
    return add_stage(line, desc, from, to);
}

/* ---- Recipes ---- */

static void set_post_ops(pipeline *line, const problem *task) {
    dnnl_post_ops_t post_ops = NULL;
    dnnl_post_ops_create(&post_ops);
    rescaling change = problem_rescaling(task);
    if (problem_requantises(task))
        dnnl_post_ops_append_eltwise(post_ops, dnnl_eltwise_linear, (float)change.gain,
                                     (float)change.offset);
    if (task->desc.op == NNPOOL_RMS)
        dnnl_post_ops_append_eltwise(post_ops, dnnl_eltwise_sqrt, 0, 0);
    dnnl_primitive_attr_clone(&line->finishing, line->attributes);
    dnnl_primitive_attr_set_post_ops(line->finishing, post_ops);
    dnnl_post_ops_destroy(post_ops);
}

static bool add_operator(pipeline *line, const problem *task, const recipe *how, dnnl_memory_t from,
                         dnnl_memory_t to) {
    if (task->desc.op == NNPOOL_RMS) {
        dnnl_memory_t squares = wrap(line, desc_of(from), NULL);
        if (!add_square(line, from, squares))
            return false;
        from = squares;
    }
    set_post_ops(line, task);
    return (how->reduction ? add_reduction : add_pooling)(line, task, from, to);
}

static bool add_detour(pipeline *line, const problem *task, const recipe *how, dnnl_memory_t from,
                       dnnl_memory_t to) {
    problem inner = *task;
    if (how->widened)
        inner.desc.dtype = NNPOOL_F32;
    int32_t layout = how->blocked ? LAYOUT_BLOCKED : task->desc.layout;
    dnnl_memory_t input = add_tensor(line, &inner, problem_input(task), layout, NULL);
    dnnl_memory_t output = add_tensor(line, &inner, problem_output(task), layout, NULL);
    return add_reorder(line, from, input) && add_operator(line, &inner, how, input, output) &&
           add_reorder(line, output, to);
}

static bool applies(const recipe *how, const problem *task) {
    int32_t dtype = task->desc.dtype;
    if (how->reduction && (!problem_is_global(task) || problem_has_indices(task)))
        return false;
    if (how->blocked && (task->desc.layout != NNPOOL_CHANNELS_FIRST || problem_is_integer(task)))
        return false;
    return how->widened ? dtype == NNPOOL_F16 || dtype == NNPOOL_BF16
                        : data_type(dtype) != dnnl_data_type_undef;
}

static bool prepare(const problem *task, int variant, step *call) {
    const recipe *how = &recipes[variant];
    if (!applies(how, task))
        return false;
    pipeline *line = begin();
    dnnl_memory_t from =
        add_tensor(line, task, problem_input(task), task->desc.layout, task->input);
    dnnl_memory_t to =
        add_tensor(line, task, problem_output(task), task->desc.layout, task->output);
    snprintf(line->method, sizeof line->method, "%s%s",
             problem_has_indices(task) ? "training " : "", how->method);
    bool complete =
        (how->blocked || how->widened ? add_detour : add_operator)(line, task, how, from, to);
    return finish(line, complete, line->method, call);
}

bool onednn_reorder(const problem *task, extent size, int32_t from_layout, void *from, void *to,
                    step *call) {
    if (data_type(task->desc.dtype) == dnnl_data_type_undef)
        return false;
    int32_t to_layout = from_layout == NNPOOL_NCHW ? NNPOOL_NHWC : NNPOOL_NCHW;
    pipeline *line = begin();
    dnnl_memory_t source = add_tensor(line, task, size, from_layout, from);
    dnnl_memory_t target = add_tensor(line, task, size, to_layout, to);
    return finish(line, add_reorder(line, source, target), "reorder", call);
}

const contender onednn_contender = {"oneDNN", ROLE_PEER, sizeof recipes / sizeof *recipes, prepare};

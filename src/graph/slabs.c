/* Pixels that lie kilobytes apart crowd into a few cache sets, so a pool finds little of what the
 * last one wrote. Instead the whole cascade runs between two small dense slabs, and each result is
 * copied out. Slabs are independent, so threads need not wait for each other between pools. */
#include "core/run.h"
#include "graph/on_cpu.h"

enum {
    SLAB_PIXEL_BYTES = 256,  /* Narrower ones copy slowly. */
    MOST_SLAB_PIXELS = 1024, /* So that two slabs fit a second-level cache. */
};

static ptrdiff_t pixels_of(const struct problem *p, bool output) {
    ptrdiff_t pixels = 1;
    for (int i = 0; i < AXES; i++)
        pixels *= output ? p->axis[i].out : p->axis[i].in;
    return pixels;
}

static ptrdiff_t pixel_pitch(const nnpool_desc *desc, bool output) {
    const int channels = desc->rank - 1;
    const int64_t *strides = output ? desc->output_strides : desc->input_strides;
    return (ptrdiff_t)(strides[0] ? strides[channels - 1] : desc->shape[channels]) *
           dtype_bytes(desc->dtype);
}

/* They are not in a slice of a channels-first concatenation. */
static bool pixels_are_evenly_spaced(const struct task *task, const struct problem *p,
                                     bool output) {
    const int64_t image = output ? task->desc.output_strides[0] : task->desc.input_strides[0];
    return !image ||
           image * dtype_bytes(p->dtype) == pixels_of(p, output) * pixel_pitch(&task->desc, output);
}

static bool suits_slabs(const struct task *task, const struct problem *p) {
    return task->desc.layout == NNPOOL_CHANNELS_LAST && pixels_are_evenly_spaced(task, p, false) &&
           pixels_are_evenly_spaced(task, p, true) && p->pixel_bytes > SLAB_PIXEL_BYTES &&
           p->pixel_bytes % SLAB_PIXEL_BYTES == 0 &&
           greater(pixels_of(p, false), pixels_of(p, true)) <= MOST_SLAB_PIXELS;
}

static ptrdiff_t slabs_per_image(const nnpool_desc *desc) {
    return (ptrdiff_t)desc->shape[desc->rank - 1] * dtype_bytes(desc->dtype) / SLAB_PIXEL_BYTES;
}

/* Cannot fail: it is a part of a problem that has been planned. */
static void plan_one_slab(nnpool_plan *plan, nnpool_desc desc) {
    desc.flags &= ~(uint32_t)(NNPOOL_HAS_INPUT_STRIDES | NNPOOL_HAS_OUTPUT_STRIDES);
    memset(desc.input_strides, 0, sizeof desc.input_strides);
    memset(desc.output_strides, 0, sizeof desc.output_strides);
    desc.shape[0] = 1;
    desc.shape[desc.rank - 1] = SLAB_PIXEL_BYTES / dtype_bytes(desc.dtype);
    nnpool_plan_init(plan, &desc, NULL, NULL);
}

void nnpool_graph_plan_slabs(struct cpu_plan *plans, const struct task *tasks, size_t count,
                             int32_t threads) {
    for (size_t i = 0; i < count; i++)
        if (!suits_slabs(&tasks[i], problem_of(&plans[i])))
            return;
    const ptrdiff_t slabs = (ptrdiff_t)tasks->desc.shape[0] * slabs_per_image(&tasks->desc);
    plans->parts = (int32_t)lesser(nnpool_plan_parts(&plans->pool, threads), slabs);
    ptrdiff_t slab_bytes = 0;
    ptrdiff_t workspace = 0;
    for (size_t i = 0; i < count; i++) {
        plan_one_slab(&plans[i].pool, tasks[i].desc);
        const struct problem *p = problem_of(&plans[i]);
        slab_bytes = greater(slab_bytes, greater(p->in_bytes, p->out_bytes));
        workspace = greater(workspace, (ptrdiff_t)nnpool_plan_workspace(&plans[i].pool));
        plans[i].workspace = 0;
    }
    plans->pools = count;
    plans->slab_bytes = (size_t)slab_bytes;
    plans->workspace = (size_t)((2 * slab_bytes) + round_up(workspace, ARENA_ALIGNMENT));
}

/* Copies a task's source into a dense slab, or the slab out to its target. */
static void move_slab(char *dense, const struct task *task, const struct problem *p,
                      char *const *buffers, ptrdiff_t slab, bool output) {
    const ptrdiff_t per_image = slabs_per_image(&task->desc);
    const ptrdiff_t pixels = pixels_of(p, output);
    const ptrdiff_t pitch = pixel_pitch(&task->desc, output);
    char *wide = address_of(buffers, task->places[output ? TARGET : SOURCE]) +
                 (slab / per_image * pixels * pitch) + (slab % per_image * SLAB_PIXEL_BYTES);
    const struct rectangle in = {(size_t)pixels, SLAB_PIXEL_BYTES, (size_t)pitch, SLAB_PIXEL_BYTES};
    const struct rectangle out = {in.rows, in.row_bytes, in.target_pitch, in.source_pitch};
    if (output)
        copy_rows(wide, dense, out, 0, out.rows);
    else
        copy_rows(dense, wide, in, 0, in.rows);
}

void nnpool_graph_run_slabs(const struct cpu_plan *plans, const struct task *tasks,
                            char *const *buffers, char *workspace, int32_t part) {
    workspace += (size_t)part * plans->workspace;
    char *const dense[] = {workspace, workspace + plans->slab_bytes};
    const ptrdiff_t slabs = (ptrdiff_t)tasks->desc.shape[0] * slabs_per_image(&tasks->desc);
    const ptrdiff_t share = divide_up(slabs, plans->parts);
    for (ptrdiff_t slab = share * part; slab < lesser(share * (part + 1), slabs); slab++) {
        move_slab(dense[0], tasks, problem_of(plans), buffers, slab, false);
        for (size_t i = 0; i < plans->pools; i++) {
            const nnpool_buffers pair = {.input = dense[i % 2],
                                         .output = dense[(i + 1) % 2],
                                         .workspace = dense[1] + plans->slab_bytes};
            nnpool_run_unchecked(&plans[i].pool, &pair, 0, 1);
            move_slab(pair.output, &tasks[i], problem_of(&plans[i]), buffers, slab, true);
        }
    }
}

/* The max of maxes is the max of a larger window: at stride 1, a window of 5 over the output of a
 * window of 5 is a window of 9. So among the stride-1 pools of one tensor, each may read the output
 * of the next smaller one. */
#include "graph/compiled.h"
#include "graph/memory.h"
#include "problem/problem.h"
#include "problem/tensor.h"

struct sibling {
    uint32_t source, step;
    const nnpool_desc *desc;
    nnpool_geometry geometry;
};

/* By step: the chain of pools that it is in. */
struct link {
    uint32_t head;
    int64_t next;
    bool is_listed;
    struct stage stage;
};

static bool may_cascade(struct sibling *pool) {
    const nnpool_desc *desc = pool->desc;
    if (!is_extremum(desc->op) || desc->flags & (NNPOOL_GLOBAL | NNPOOL_ADAPTIVE | NNPOOL_INDICES))
        return false;
    pool->geometry.struct_size = sizeof pool->geometry;
    if (nnpool_resolve(desc, &pool->geometry, NULL) != NNPOOL_OK)
        return false;
    for (int i = 0; i < desc->rank - 2; i++)
        if (pool->geometry.stride[i] != 1 || pool->geometry.dilation[i] != 1)
            return false;
    return true;
}

static int smaller_first(const void *left, const void *right) {
    const struct sibling *a = left;
    const struct sibling *b = right;
    const int64_t *v = a->geometry.window;
    const int64_t *w = b->geometry.window;
    const int64_t differences[] = {(int64_t)a->source - b->source, a->desc->op - b->desc->op,
                                   a->desc->layout - b->desc->layout,
                                   (v[0] + v[1] + v[2]) - (w[0] + w[1] + w[2]),
                                   (int64_t)a->step - b->step};
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

/* Whether each output is one of the inputs, unchanged. */
static bool only_selects(const nnpool_desc *desc) {
    struct finish finish;
    return !desc->activation && !(desc->flags & NNPOOL_HAS_CLAMP) &&
           nnpool_finish_init(&finish, desc, NULL) == NNPOOL_OK && !finish.requantises;
}

/* Describes `large` as a pool of the output of `small`, if that has the same result. A window is
 * cut short at the borders of that output, which loses nothing as long as the first and the last
 * window of `small` reach the borders of the input. */
static bool derive(nnpool_desc *desc, const struct sibling *small, const struct sibling *large) {
    *desc = *large->desc;
    if (small->source != large->source || small->desc->op != desc->op ||
        small->desc->layout != desc->layout || !only_selects(small->desc))
        return false;
    const nnpool_geometry *s = &small->geometry;
    const nnpool_geometry *l = &large->geometry;
    desc->flags &= ~(uint32_t)NNPOOL_CEIL;
    desc->padding = NNPOOL_PAD_EXPLICIT;
    for (int i = 0; i < desc->rank - 2; i++) {
        const int axis = i + first_spatial_axis(desc);
        const int64_t reach = s->output_shape[axis] - 1 - s->pad_before[i] + s->window[i];
        if (l->window[i] < s->window[i] || l->pad_before[i] < s->pad_before[i] ||
            reach < desc->shape[axis])
            return false;
        desc->shape[axis] = s->output_shape[axis];
        desc->window[i] = (int32_t)(l->window[i] - s->window[i] + 1);
        desc->stride[i] = 1;
        desc->pad_before[i] = (int32_t)(l->pad_before[i] - s->pad_before[i]);
        desc->pad_after[i] = 0;
        desc->output_size[i] = l->output_shape[axis];
    }
    /* This refuses a window that would lie wholly outside the smaller pool's output. */
    nnpool_geometry geometry = {.struct_size = sizeof geometry};
    return nnpool_resolve(desc, &geometry, NULL) == NNPOOL_OK;
}

static void link_siblings(struct link *links, struct sibling *siblings, size_t count) {
    qsort(siblings, count, sizeof *siblings, smaller_first);
    for (size_t i = 1; i < count; i++) {
        nnpool_desc desc;
        if (!derive(&desc, &siblings[i - 1], &siblings[i]))
            continue;
        struct link *small = &links[siblings[i - 1].step];
        struct link *large = &links[siblings[i].step];
        small->next = siblings[i].step;
        large->head = small->head;
        large->stage.source = small->stage.step->outputs.indices[0];
        large->stage.desc = desc;
    }
}

/* A chain of pools depends only on the source of its first, so the whole chain is listed where any
 * of its steps is first due. */
static void list_stages(struct stage *stages, struct link *links, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        for (int64_t at = links[i].head; at != NOBODY && !links[at].is_listed;
             at = links[at].next) {
            links[at].is_listed = true;
            *stages++ = links[at].stage;
        }
}

bool nnpool_graph_cascade(struct stage *stages, const nnpool_model *model,
                          const struct shapes *shapes) {
    struct link *links = graph_allocate(model->operation_count, sizeof *links);
    struct sibling *siblings = graph_allocate(model->operation_count, sizeof *siblings);
    const bool has_memory = links && siblings;
    if (has_memory) {
        size_t count = 0;
        for (uint32_t i = 0; i < model->operation_count; i++) {
            const struct step *step = &model->steps[i];
            const uint32_t source = step->inputs.indices[0];
            links[i] = (struct link){i, NOBODY, false, {step, source, shapes->descs[i]}};
            siblings[count] = (struct sibling){source, i, &shapes->descs[i], {0}};
            count += !step->is_concat && may_cascade(&siblings[count]);
        }
        link_siblings(links, siblings, count);
        list_stages(stages, links, model->operation_count);
    }
    free(links);
    free(siblings);
    return has_memory;
}

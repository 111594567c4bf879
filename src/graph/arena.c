/* Sharing the arena by lifetime: the tasks are replayed against an allocator that takes constant
 * time for each request. It keeps holes in bins by size, and merges those that touch. */
#include "base/compiler.h"
#include "graph/compiled.h"
#include "graph/memory.h"

enum { BINS = 64, HOLES_TRIED_PER_BIN = 8 };

struct block {
    size_t offset, bytes;
    struct block *below, *above;
    struct block *next_hole, **hole_link; /* The link is NULL while the block is in use. */
};

struct arena {
    struct block *spare; /* Each request takes at most one. */
    struct block *top;
    struct block *bins[BINS];
};

/* By operand. */
struct tenant {
    const struct task *last_task;
    struct block *block;
};

static int bin_of(size_t bytes) { return BINS - 1 - __builtin_clzll(bytes); }

static bool is_hole(const struct block *block) { return block && block->hole_link; }

static void add_hole(struct arena *arena, struct block *hole) {
    hole->hole_link = &arena->bins[bin_of(hole->bytes)];
    hole->next_hole = *hole->hole_link;
    if (hole->next_hole)
        hole->next_hole->hole_link = &hole->next_hole;
    *hole->hole_link = hole;
}

static struct block *remove_hole(struct block *hole) {
    *hole->hole_link = hole->next_hole;
    if (hole->next_hole)
        hole->next_hole->hole_link = hole->hole_link;
    hole->hole_link = NULL;
    return hole;
}

static void join(struct arena *arena, struct block *below, struct block *above) {
    if (below)
        below->above = above;
    if (above)
        above->below = below;
    else
        arena->top = below;
}

static size_t end_of(const struct block *block) { return block ? block->offset + block->bytes : 0; }

static struct block *insert_above(struct arena *arena, struct block *below, size_t bytes) {
    struct block *block = arena->spare++;
    *block = (struct block){.offset = end_of(below), .bytes = bytes};
    join(arena, block, below ? below->above : NULL);
    join(arena, below, block);
    return block;
}

static struct block *find_hole(const struct arena *arena, size_t bytes) {
    for (int bin = bin_of(bytes); bin < BINS; bin++) {
        struct block *hole = arena->bins[bin];
        for (int i = 0; hole && i < HOLES_TRIED_PER_BIN; i++, hole = hole->next_hole)
            if (hole->bytes >= bytes)
                return hole;
    }
    return is_hole(arena->top) ? arena->top : NULL; /* That one can grow. */
}

static struct block *take(struct arena *arena, size_t bytes) {
    struct block *block = find_hole(arena, bytes);
    if (!block)
        return insert_above(arena, arena->top, bytes);
    const size_t had = remove_hole(block)->bytes;
    block->bytes = bytes;
    if (had > bytes)
        add_hole(arena, insert_above(arena, block, had - bytes));
    return block;
}

static void give_back(struct arena *arena, struct block *block) {
    if (is_hole(block->above)) {
        block->bytes += remove_hole(block->above)->bytes;
        join(arena, block, block->above->above);
    }
    if (is_hole(block->below)) {
        remove_hole(block->below)->bytes += block->bytes;
        join(arena, block->below, block->above);
        block = block->below;
    }
    add_hole(arena, block);
}

static struct tenant *tenant_at(struct tenant *tenants, struct location place) {
    return place.host != NOBODY && place.buffer == ARENA ? &tenants[place.host] : NULL;
}

/* False if the arena outgrows the address space. */
static bool move_in(struct arena *arena, struct tenant *tenants, struct task *task,
                    const nnpool_operand *operands) {
    for (struct location *place = task->places; place < task->places + PLACES; place++) {
        struct tenant *tenant = tenant_at(tenants, *place);
        if (!tenant)
            continue;
        if (!tenant->block) {
            const size_t bytes = nnpool_graph_operand_bytes(&operands[place->host]);
            if (bytes > PTRDIFF_MAX / 2 - end_of(arena->top))
                return false;
            tenant->block = take(arena, (size_t)round_up((ptrdiff_t)bytes, ARENA_ALIGNMENT));
            if (end_of(arena->top) > PTRDIFF_MAX / 2)
                return false;
        }
        place->offset += tenant->block->offset;
    }
    return true;
}

static void move_out(struct arena *arena, struct tenant *tenants, const struct task *task) {
    for (int i = 0; i < PLACES; i++) {
        struct tenant *tenant = tenant_at(tenants, task->places[i]);
        if (tenant && tenant->block && tenant->last_task == task) {
            give_back(arena, tenant->block);
            tenant->block = NULL;
        }
    }
}

static bool replay(nnpool_compiled *compiled, struct tenant *tenants, struct block *blocks) {
    struct arena arena = {.spare = blocks};
    struct task *tasks = compiled->tasks;
    for (size_t i = 0; i < compiled->task_count; i++)
        for (int j = 0; j < PLACES; j++) {
            struct tenant *tenant = tenant_at(tenants, tasks[i].places[j]);
            if (tenant)
                tenant->last_task = &tasks[i];
        }
    for (size_t i = 0; i < compiled->task_count; i++) {
        if (!move_in(&arena, tenants, &tasks[i], compiled->shapes.operands))
            return false;
        move_out(&arena, tenants, &tasks[i]);
    }
    compiled->buffers[ARENA].bytes = end_of(arena.top);
    return true;
}

nnpool_status nnpool_graph_lay_out_arena(nnpool_compiled *compiled, nnpool_graph_error *error) {
    struct tenant *tenants = graph_allocate(compiled->model->operand_count, sizeof *tenants);
    struct block *blocks = graph_allocate(compiled->model->operand_count, sizeof *blocks);
    nnpool_status status = NNPOOL_OK;
    if (!tenants || !blocks)
        status = GRAPH_NO_MEMORY();
    else if (!replay(compiled, tenants, blocks))
        status = GRAPH_INVALID(NOBODY, NOBODY, "the arena overflows the address space");
    free(tenants);
    free(blocks);
    return status;
}

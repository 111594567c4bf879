#include "timing.h"

#include "clock.h"
#include "memory.h"

#include <math.h>
#include <stdlib.h>

/* runtimes/timing.py takes its turns by the same rules. */
static const double batch_seconds = 20e-6; /* Long enough to hide the cost of the clock. */
static const double turn_seconds = 500e-6;

/* Runs the steps that this process times, and returns the time of the whole batch. */
static double time_batch(entry *way, int calls) {
    double start = seconds_now();
    for (int call = 0; call < calls; call++) {
        for (int i = 0; i < way->steps; i++) {
            if (!way->step[i].time_elsewhere)
                way->step[i].run(way->step[i].state);
        }
    }
    double elapsed = seconds_now() - start;
    /* A coarse clock may not have moved. */
    if (elapsed > 0)
        way->seconds_here = fmin(way->seconds_here, elapsed / calls);
    return elapsed;
}

static void time_here(entry *way, turn kind) {
    if (kind == TURN_COLD)
        memory_evict_caches();
    double spent = time_batch(way, 1);
    /* At least one more batch, as the first found another entry's data in the caches. */
    for (int batch = 1; kind == TURN_WARM && (batch < 2 || spent < turn_seconds); batch++)
        spent += time_batch(way, 1 + (int)(batch_seconds / way->seconds_here));
}

static const step *remote_step(const entry *way) {
    for (int i = 0; i < way->steps; i++) {
        if (way->step[i].time_elsewhere)
            return &way->step[i];
    }
    return NULL;
}

/* The reorders around a step in another process are timed apart from it, and added. */
static void take_turn(entry *way, turn kind) {
    const step *remote = remote_step(way);
    way->seconds = remote ? remote->time_elsewhere(remote->state, kind) : 0;
    if (!remote || way->steps > 1) {
        time_here(way, kind);
        way->seconds += way->seconds_here;
    }
}

void time_first_call(entry *way) {
    const step *remote = remote_step(way);
    if (remote)
        remote->run(remote->state);
    take_turn(way, TURN_FIRST);
}

/* Whether an entry is too far behind the best of its role to be worth another turn. The margin
 * narrows as the times become surer. A first call may have met untouched pages and lazy set-up. */
static bool is_hopeless(const entry *field, const entry *way, int turns) {
    if (!isfinite(way->seconds) || (turns == 0 && way->seconds < 20e-3))
        return false;
    return way->seconds > (turns < 3 ? 6 : 2) * field_best(field, way->who->role)->seconds;
}

/* An entry's time depends on the one before it: in a fixed order, one of two copies of the same
 * library can read a tenth slower. */
static void shuffle(entry **order, int count) {
    for (int last = count - 1; last > 0; last--) {
        const long drawn = random() % (last + 1);
        entry *moved = order[last];
        order[last] = order[drawn];
        order[drawn] = moved;
    }
}

void time_field(entry *field, int passes, turn kind) {
    /* The first calls did not run on cold caches, so their times are discarded. */
    for (entry *way = field; way && kind == TURN_COLD; way = way->next)
        way->seconds = way->seconds_here = INFINITY;

    int count = 0;
    for (const entry *way = field; way; way = way->next)
        count++;
    entry **order = (entry **)memory_take((size_t)count * sizeof *order);
    entry **end = order;
    for (entry *way = field; way; way = way->next)
        *end++ = way;

    for (int pass = 0; pass < passes; pass++) {
        shuffle(order, count);
        for (entry **way = order; way < end; way++) {
            if (!(*way)->wrong && !is_hopeless(field, *way, pass))
                take_turn(*way, kind);
        }
    }
}

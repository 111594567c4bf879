#include "timing.h"

#include <math.h>
#include <time.h>

static const double batch_seconds = 20e-6; /* Long enough to hide the cost of the clock. */
static const double turn_seconds = 500e-6;

/* An entry is timed no more once it is this far behind the best of its role, and slow enough for
 * the saving to matter. The margin covers a first call on cold caches and untouched pages. */
static const double hopeless_ratio = 6;
static const double hopeless_seconds = 5e-3;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + ((double)time.tv_nsec * 1e-9);
}

/* Returns the time of the whole batch. */
static double time_batch(entry *way, int calls) {
    double start = now();
    for (int call = 0; call < calls; call++) {
        for (int i = 0; i < way->steps; i++)
            way->step[i].run(way->step[i].state);
    }
    double elapsed = now() - start;
    /* A coarse clock may not have moved. */
    if (elapsed > 0)
        way->seconds = fmin(way->seconds, elapsed / calls);
    return elapsed;
}

void time_first_call(entry *way) { time_batch(way, 1); }

/* At least two batches, as the first finds another entry's data in the caches. */
static void take_turn(entry *way) {
    double spent = 0;
    for (int batch = 0; batch < 2 || spent < turn_seconds; batch++)
        spent += time_batch(way, 1 + (int)(batch_seconds / way->seconds));
}

/* One that has not had a turn yet has no time to be judged by. */
static bool is_hopeless(const entry *field, const entry *way) {
    return isfinite(way->seconds) && way->seconds > hopeless_seconds &&
           way->seconds > hopeless_ratio * field_best(field, way->who->role)->seconds;
}

void time_field(entry *field, int passes) {
    for (int pass = 0; pass < passes; pass++) {
        for (entry *way = field; way; way = way->next) {
            if (!way->wrong && !is_hopeless(field, way))
                take_turn(way);
        }
    }
}

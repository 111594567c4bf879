#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "field.h"

/* Runs an entry once, which leaves its output to be judged, and notes the time. */
void time_first_call(entry *way);

/* Times the entries in turn, `passes` times over and in a new order each time, and keeps the least
 * time of each. */
void time_field(entry *field, int passes, turn kind);

#endif

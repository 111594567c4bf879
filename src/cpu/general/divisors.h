/* Under a large window most outputs have a divisor of their own, too many to prepare a finish for
 * each. But a tally is a row's factor times a column's. So the columns' factors go into tables,
 * with an entry for each lane of a row, and the finish multiplies them by the row's factor. */
#ifndef NNPOOL_DIVISORS_H
#define NNPOOL_DIVISORS_H

#include "cpu/general/tile.h"

/* The tables that a problem needs lie one after another in the workspace. BIN_OFFSETS is for
 * ladder.c. */
enum table { BIN_OFFSETS, COUNTED_TAPS, INSIDE_TAPS };

static inline bool has_bins(const struct general_layout *layout, const struct axis *width) {
    return layout->along == ALONG_LADDER && width->uneven;
}

static inline char *table_of(const struct tile *t, enum table table) {
    const ptrdiff_t index = (ptrdiff_t)table - !has_bins(t->layout, &t->width);
    return t->job->workspace + t->layout->tables + (index * t->layout->table_bytes);
}

/* Whether the table holds reciprocals. Integer sums with few spare bits in their lanes need a true
 * division, so their table holds the counts of taps. */
static inline bool tabulates_reciprocals(enum division division, int dtype) {
    return !is_integer(dtype) || (division == DIVIDE_IN_F64 && dtype != NNPOOL_S32);
}

static inline bool has_tables(enum division division) {
    return division == DIVIDE_IN_F32 || division == DIVIDE_IN_F64;
}

#endif

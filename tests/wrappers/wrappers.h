/* Between main() and the checks of one instruction set's wrappers. */
#ifndef TESTS_WRAPPERS_H
#define TESTS_WRAPPERS_H

#include "nnpool/nnpool.h"

#include <stdbool.h>

extern const int32_t checked_isa;

/* Tries every wrapper once, on new values. */
void check_wrappers(void);

/* Seeded. Half of the values lie at an edge of their type. */
int32_t draw_between(int32_t low, int32_t high);
uint32_t draw_integer(int size);
uint32_t draw_float_bits(void);

/* Ends the program unless `right`. */
void expect(bool right, const char *call, int line, int lane, int64_t actual, int64_t expected);

#endif

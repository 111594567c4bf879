/* What plugin.c counts between. Their bodies differ, so that the compiler cannot merge them.
 * Only one file of a program includes this. */
#ifndef BENCH_COUNT_MARKERS_H
#define BENCH_COUNT_MARKERS_H

void count_begin(void);
void count_end(void);
// NOLINTBEGIN(misc-definitions-in-headers)
__attribute__((noinline)) void count_begin(void) { __asm__ volatile("nop"); }
__attribute__((noinline)) void count_end(void) { __asm__ volatile("nop\nnop"); }
// NOLINTEND(misc-definitions-in-headers)

#endif

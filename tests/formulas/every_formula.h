/* Holds a kernel to the scalar finish on every defined formula, whether a dialect uses it or not.
 * The linker sends the library's look-up in the dialect table here. */
#ifndef TESTS_EVERY_FORMULA_H
#define TESTS_EVERY_FORMULA_H

#include <nnpool/nnpool.h>
#include <stdbool.h>

/* Pools on the named kernel, or returns false if that does not take the problem. Without
 * `buffers` it only answers. */
typedef bool try_kernel(const char *kernel, const nnpool_desc *desc, const nnpool_buffers *buffers);

try_kernel try_cpu_kernel;

typedef enum outcome { PASSES, TAKES_NONE, FAILS } outcome;

/* Tries them all on each of `count` seeded problems that the kernel takes. Prints the outcome. */
outcome try_every_formula(const char *kernel, try_kernel *pool, int count);

#endif

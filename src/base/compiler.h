/* The few things that the library asks of its compiler beyond C11. */
#ifndef NNPOOL_COMPILER_H
#define NNPOOL_COMPILER_H

#include <stddef.h>
#include <stdint.h>

_Static_assert(sizeof(int) >= 4 && sizeof(ptrdiff_t) >= 4, "nnpool needs a 32-bit or 64-bit CPU");

/* Whether src/host/ is part of the build. */
#ifndef NNPOOL_HOSTED
#define NNPOOL_HOSTED 0
#endif

/* Without GNU C there are only the plain loops. -DNNPOOL_GNU_C=0 tries that on any compiler. */
#ifndef NNPOOL_GNU_C
#ifdef __GNUC__
#define NNPOOL_GNU_C 1
#else
#define NNPOOL_GNU_C 0
#endif
#endif

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define NNPOOL_INSTRUMENTED
#endif
#endif

#if !NNPOOL_GNU_C
#define ALWAYS_INLINE static inline
#define UNROLL
/* Inlining is not forced in these builds. With instrumentation, the specialised loops take many
 * minutes to compile, and one shared loop checks the same code. Without optimisation, each copy
 * would keep all of its branches. */
#elif defined(NNPOOL_INSTRUMENTED) || defined(__SANITIZE_ADDRESS__) ||                             \
    defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
#define ALWAYS_INLINE static inline __attribute__((unused))
#define UNROLL
#else
#define ALWAYS_INLINE static inline __attribute__((always_inline))
/* For loops over a constant number of registers. */
#define UNROLL _Pragma("GCC unroll 16")
#endif

#if NNPOOL_GNU_C
/* Hides where a value came from, so that the compiler does not rearrange the code around it. For
 * example, the compiler then adds each tap's offset to one pointer, instead of advancing a separate
 * pointer for every tap. */
#define OPAQUE(value) __asm__("" : "+r"(value))
#define NEVER_INLINE __attribute__((noinline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
/* <string.h> is not freestanding, but every compiler needs these two anyway. */
#define copy_bytes __builtin_memcpy
#define fill_bytes __builtin_memset
#else
#include <string.h>
#define OPAQUE(value) (void)(value)
#define NEVER_INLINE
#define UNLIKELY(condition) (condition)
#define copy_bytes memcpy
#define fill_bytes memset
#endif

/* Whether the compiler optimises loops. GCC's -Og does not, and no macro tells it from -O2. */
ALWAYS_INLINE int optimises_loops(void) {
#if NNPOOL_GNU_C
    int turns = 0;
    while (turns < 2)
        turns++;
    return __builtin_constant_p(turns);
#else
    return 1;
#endif
}

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline ptrdiff_t lesser(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
static inline ptrdiff_t greater(ptrdiff_t a, ptrdiff_t b) { return a > b ? a : b; }
/* For n >= 0 and d > 0. */
static inline ptrdiff_t divide_up(ptrdiff_t n, ptrdiff_t d) { return n ? ((n - 1) / d) + 1 : 0; }
static inline ptrdiff_t round_up(ptrdiff_t n, ptrdiff_t d) { return divide_up(n, d) * d; }

static inline int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif

/* Seeded numbers that are the same on every machine. C leaves the order of arguments open, so a
 * statement draws at most one, or sequences its draws with `?:`, `&&` or `||`. */
#ifndef RUNNER_RANDOM_H
#define RUNNER_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

#define COUNT_OF(array) ((int32_t)(sizeof(array) / sizeof((array)[0])))
#define PICK(random, array) ((array)[between(random, 0, COUNT_OF(array) - 1)])

typedef struct rng {
    uint32_t state;
} rng;

/* A permutation, so distinct seeds stay distinct. */
static inline uint32_t scramble(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x85EBCA6BU;
    x = (x ^ (x >> 13)) * 0xC2B2AE35U;
    return x ^ (x >> 16);
}

static inline uint32_t random_bits(rng *random) { return scramble(random->state += 0x9E3779B9U); }

/* Both ends are included. */
static inline int32_t between(rng *random, int32_t low, int32_t high) {
    return low + (int32_t)(((uint64_t)random_bits(random) * (uint32_t)(high - low + 1)) >> 32);
}

static inline bool one_in(rng *random, int32_t n) { return between(random, 1, n) == 1; }

/* Favours small values, and still reaches `high`. */
static inline int32_t skewed_between(rng *random, int32_t low, int32_t high) {
    int32_t span = high - low;
    while (span > 3 && !one_in(random, 3))
        span /= 2;
    return between(random, low, low + span);
}

/* From -1 to 1, with a full significand. */
static inline float random_fraction(rng *random) {
    return (float)between(random, -(1 << 24), 1 << 24) / (float)(1 << 24);
}

#endif

/* One element at a time, with no unaligned access and no floating point. See lanes.h. */
#ifndef NNPOOL_MCU_PLAIN_H
#define NNPOOL_MCU_PLAIN_H

#include "cpu/masked/scalar.h"

#define HAS_MASKS 0
enum { HAS_PARTS = false, MOST_LANES = 1 };

typedef int32_t vector;
typedef int32_t quotients;

struct sums {
    int32_t only;
};

ALWAYS_INLINE int vector_bytes(int dtype) { return dtype_bytes(dtype); }

ALWAYS_INLINE vector splat(int32_t code, int dtype) {
    (void)dtype;
    return code;
}

ALWAYS_INLINE vector load(const char *from, int part, int dtype) {
    (void)part;
    return dtype == NNPOOL_S8 ? *(const int8_t *)from : *(const int16_t *)from;
}

ALWAYS_INLINE void store(char *to, vector v, int part, int dtype) {
    (void)part;
    if (dtype == NNPOOL_S8)
        *(int8_t *)to = (int8_t)v;
    else
        *(int16_t *)to = (int16_t)v;
}

ALWAYS_INLINE vector larger(vector a, vector b, int dtype) {
    (void)dtype;
    vector max = a >= b ? a : b;
    /* If the compiler regrouped the comparisons, they would need more registers than Thumb-1
     * has. */
    OPAQUE(max);
    return max;
}

ALWAYS_INLINE vector smaller(vector a, vector b, int dtype) {
    (void)dtype;
    return a < b ? a : b;
}

ALWAYS_INLINE struct sums no_sums(void) { return (struct sums){0}; }

ALWAYS_INLINE struct sums add_tap(struct sums s, const char *tap, int part, int dtype) {
    s.only += load(tap, part, dtype);
    OPAQUE(s.only);
    return s;
}

ALWAYS_INLINE void clear_totals(int32_t *totals) { totals[0] = 0; }

ALWAYS_INLINE void add_lanes(int32_t *totals, struct sums s, int part, int dtype) {
    (void)part, (void)dtype;
    totals[0] += s.only;
}

ALWAYS_INLINE quotients scale(struct sums s, int32_t reciprocal, int bits, int part, int dtype) {
    (void)part;
    return scale_one(s.only, reciprocal, bits, dtype);
}

ALWAYS_INLINE quotients even_of(quotients a, quotients b, int32_t zero_point, int dtype) {
    (void)dtype;
    return (a ^ zero_point) & 1 ? b : a;
}

ALWAYS_INLINE void store_quotients(char *to, quotients q, int part, int dtype) {
    store(to, q, part, dtype);
}

#endif

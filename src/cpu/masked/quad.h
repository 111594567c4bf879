/* RV32 without vectors. It has many registers, so four of them are a vector, and four channels
 * share each tap's address and each turn of a loop. No access is unaligned. See lanes.h. */
#ifndef NNPOOL_MCU_QUAD_H
#define NNPOOL_MCU_QUAD_H

#include "cpu/masked/scalar.h"

#define HAS_MASKS 0
enum { HAS_PARTS = true, MOST_LANES = 4 };

/* Fields, and not an array, so that they stay in registers even where no loop is unrolled. */
typedef struct {
    int32_t a, b, c, d;
} vector;
typedef vector quotients;

struct sums {
    vector lanes;
};

ALWAYS_INLINE int vector_bytes(int dtype) { return MOST_LANES * dtype_bytes(dtype); }

ALWAYS_INLINE vector splat(int32_t code, int dtype) {
    (void)dtype;
    return (vector){code, code, code, code};
}

ALWAYS_INLINE int32_t load_lane(const char *from, int lane, int dtype) {
    int32_t code =
        dtype == NNPOOL_S8 ? ((const int8_t *)from)[lane] : ((const int16_t *)from)[lane];
    OPAQUE(code); /* Or the compiler narrows a max, and extends it again for each comparison. */
    return code;
}

/* A part leaves three lanes unused, and the compiler drops their work. */
ALWAYS_INLINE vector load(const char *from, int part, int dtype) {
    __asm__ volatile(""); /* Or GCC moves a whole window's loads to its start, and spills. */
    if (part)
        return (vector){load_lane(from, 0, dtype), 0, 0, 0};
    return (vector){load_lane(from, 0, dtype), load_lane(from, 1, dtype), load_lane(from, 2, dtype),
                    load_lane(from, 3, dtype)};
}

ALWAYS_INLINE void store_lane(char *to, int lane, int32_t code, int dtype) {
    if (dtype == NNPOOL_S8)
        ((int8_t *)to)[lane] = (int8_t)code;
    else
        ((int16_t *)to)[lane] = (int16_t)code;
}

ALWAYS_INLINE void store(char *to, vector v, int part, int dtype) {
    store_lane(to, 0, v.a, dtype);
    if (part)
        return;
    store_lane(to, 1, v.b, dtype);
    store_lane(to, 2, v.c, dtype);
    store_lane(to, 3, v.d, dtype);
}

ALWAYS_INLINE int32_t larger_lane(int32_t x, int32_t y) {
#ifdef __riscv_zbb
    return x >= y ? x : y;
#else
    __asm__("bge %0, %1, 1f\n\tmv %0, %1\n1:" : "+r"(x) : "r"(y));
    return x;
#endif
}

ALWAYS_INLINE vector larger(vector x, vector y, int dtype) {
    (void)dtype;
    return (vector){larger_lane(x.a, y.a), larger_lane(x.b, y.b), larger_lane(x.c, y.c),
                    larger_lane(x.d, y.d)};
}

ALWAYS_INLINE int32_t smaller_lane(int32_t x, int32_t y) { return x < y ? x : y; }

ALWAYS_INLINE vector smaller(vector x, vector y, int dtype) {
    (void)dtype;
    return (vector){smaller_lane(x.a, y.a), smaller_lane(x.b, y.b), smaller_lane(x.c, y.c),
                    smaller_lane(x.d, y.d)};
}

ALWAYS_INLINE struct sums no_sums(void) { return (struct sums){{0, 0, 0, 0}}; }

ALWAYS_INLINE int32_t add_lane(int32_t sum, int32_t code) {
    sum += code;
    /* If the compiler regrouped the additions, it would hold all of a window's taps at once. */
    OPAQUE(sum);
    return sum;
}

ALWAYS_INLINE struct sums add_tap(struct sums s, const char *tap, int part, int dtype) {
    const vector v = load(tap, part, dtype);
    return (struct sums){{add_lane(s.lanes.a, v.a), add_lane(s.lanes.b, v.b),
                          add_lane(s.lanes.c, v.c), add_lane(s.lanes.d, v.d)}};
}

ALWAYS_INLINE void clear_totals(int32_t *totals) {
    totals[0] = totals[1] = totals[2] = totals[3] = 0;
}

ALWAYS_INLINE void add_lanes(int32_t *totals, struct sums s, int part, int dtype) {
    (void)part, (void)dtype;
    totals[0] += s.lanes.a;
    totals[1] += s.lanes.b;
    totals[2] += s.lanes.c;
    totals[3] += s.lanes.d;
}

ALWAYS_INLINE quotients scale(struct sums s, int32_t reciprocal, int bits, int part, int dtype) {
    (void)part;
    return (quotients){scale_one(s.lanes.a, reciprocal, bits, dtype),
                       scale_one(s.lanes.b, reciprocal, bits, dtype),
                       scale_one(s.lanes.c, reciprocal, bits, dtype),
                       scale_one(s.lanes.d, reciprocal, bits, dtype)};
}

ALWAYS_INLINE int32_t even_lane(int32_t x, int32_t y, int32_t zero_point) {
    return (x ^ zero_point) & 1 ? y : x;
}

ALWAYS_INLINE quotients even_of(quotients x, quotients y, int32_t zero_point, int dtype) {
    (void)dtype;
    return (quotients){even_lane(x.a, y.a, zero_point), even_lane(x.b, y.b, zero_point),
                       even_lane(x.c, y.c, zero_point), even_lane(x.d, y.d, zero_point)};
}

ALWAYS_INLINE void store_quotients(char *to, quotients q, int part, int dtype) {
    store(to, q, part, dtype);
}

#endif

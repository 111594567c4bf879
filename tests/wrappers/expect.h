/* Vectors a lane at a time, for any width. An expectation is written for lane `i`. */
#ifndef TESTS_EXPECT_H
#define TESTS_EXPECT_H

#include "cpu/simd/simd.h"
#include "reference.h"
#include "wrappers.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* ---- Reading lanes ---- */

static uint32_t unsigned_at(const void *lanes, int i, int size) {
    uint32_t bits = 0;
    memcpy(&bits, (const char *)lanes + ((ptrdiff_t)i * size), (size_t)size);
    return bits;
}

static int64_t unsigned_lane(vec v, int i, int size) { return unsigned_at(&v, i, size); }

static int64_t signed_lane(vec v, int i, int size) {
    const int64_t sign = INT64_C(1) << ((8 * size) - 1);
    return (unsigned_lane(v, i, size) ^ sign) - sign;
}

/* The element of any type, which a double holds exactly. */
static double element(vec v, int i, int dtype) { return reference_load(dtype, &v, i); }
static int64_t code(vec v, int i, int dtype) { return (int64_t)element(v, i, dtype); }
static float real(vec v, int i) { return (float)element(v, i, NNPOOL_F32); }

/* ---- Drawing vectors ---- */

static vec draw_vector(int size, bool floats) {
    vec v;
    for (int at = 0; at < VECTOR_BYTES; at += size) {
        const uint32_t bits = floats ? draw_float_bits() : draw_integer(size);
        memcpy((char *)&v + at, &bits, (size_t)size);
    }
    return v;
}

static vec draw_integers(int size) { return draw_vector(size, false); }
static vec draw_floats(void) { return draw_vector(4, true); }

/* ---- Expectations ---- */

static void expect_bits(const char *call, int line, vec v, int i, int size, int64_t expected) {
    const int64_t bits = unsigned_at(&expected, 0, size);
    expect(unsigned_lane(v, i, size) == bits, call, line, i, unsigned_lane(v, i, size), bits);
}

static void expect_value(const char *call, int line, vec v, int i, int dtype, double expected) {
    const int size = dtype_bytes(dtype);
    uint32_t bits = 0;
    reference_store(dtype, &bits, 0, expected);
    const bool right =
        isnan(expected) ? isnan(element(v, i, dtype)) : unsigned_lane(v, i, size) == bits;
    expect(right, call, line, i, unsigned_lane(v, i, size), bits);
}

#define EACH_LANE(size, call, where, check)                                                        \
    do {                                                                                           \
        const vec result = call;                                                                   \
        for (int i = 0; i < VECTOR_BYTES / (size); i++)                                            \
            if (where)                                                                             \
                (check);                                                                           \
    } while (0)

/* Each lane of `size` bytes has the low bits of `expected`. */
#define EXPECT_WHERE(size, call, where, expected)                                                  \
    EACH_LANE(size, call, where, expect_bits(#call, __LINE__, result, i, size, expected))
#define EXPECT(size, call, expected) EXPECT_WHERE(size, call, true, expected)

/* Each element is `expected`, rounded to `dtype`. Any NaN will do for another. */
#define EXPECT_VALUE_WHERE(dtype, call, where, expected)                                           \
    EACH_LANE(dtype_bytes(dtype), call, where,                                                     \
              expect_value(#call, __LINE__, result, i, dtype, expected))
#define EXPECT_VALUE(dtype, call, expected) EXPECT_VALUE_WHERE(dtype, call, true, expected)

/* For stores: `call` writes to `memory`, whose byte `i` must then be `expected`. */
enum { MEMORY_BYTES = 4 * VECTOR_BYTES, UNTOUCHED = 0xA5 };
#define EXPECT_STORED(call, expected)                                                              \
    do {                                                                                           \
        _Alignas(int64_t) char memory[MEMORY_BYTES];                                               \
        memset(memory, UNTOUCHED, sizeof memory);                                                  \
        call;                                                                                      \
        for (int i = 0; i < MEMORY_BYTES; i++)                                                     \
            expect((uint8_t)memory[i] == (expected), #call, __LINE__, i, (uint8_t)memory[i],       \
                   expected);                                                                      \
    } while (0)

/* Byte `i` of a memory to whose start `count` bytes were copied. `i` may be negative. */
static int stored(const void *bytes, int count, int i) {
    return i >= 0 && i < count ? ((const uint8_t *)bytes)[i] : UNTOUCHED;
}

#endif

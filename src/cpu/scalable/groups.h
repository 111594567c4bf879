/* Groups of four RVV registers, of whatever length the core has. Only the first `n` lanes of one
 * mean anything, and no other element is read or written. */
#ifndef NNPOOL_SCALABLE_GROUPS_H
#define NNPOOL_SCALABLE_GROUPS_H

#include <riscv_vector.h>

#include "base/dtype.h"

typedef vuint8m4_t group;

#define AS_S8(g) __riscv_vreinterpret_i8m4(g)
#define AS_U16(g) __riscv_vreinterpret_u16m4(g)
#define AS_S16(g) __riscv_vreinterpret_i16m4(AS_U16(g))
#define AS_U32(g) __riscv_vreinterpret_u32m4(g)
#define AS_F32(g) __riscv_vreinterpret_f32m4(AS_U32(g))
#define OF_UNSIGNED(v) __riscv_vreinterpret_u8m4(v)
#define OF_S8(v) __riscv_vreinterpret_u8m4(v)
#define OF_S16(v) OF_UNSIGNED(__riscv_vreinterpret_u16m4(v))
#define OF_F32(v) OF_UNSIGNED(__riscv_vreinterpret_u32m4(v))

/* How elements of `size` bytes are held: bytes that will be widened to lanes of 2 or 4 take only
 * the first half or quarter of a group. Both are constants. */
struct shape {
    int size, lane;
};

/* How many of `count` lanes the next group takes. */
ALWAYS_INLINE size_t group_lanes(ptrdiff_t count, int lane) {
    if (lane == 1)
        return __riscv_vsetvl_e8m4((size_t)count);
    return lane == 2 ? __riscv_vsetvl_e16m4((size_t)count) : __riscv_vsetvl_e32m4((size_t)count);
}

ALWAYS_INLINE vuint8m2_t first_half(group g) { return __riscv_vlmul_trunc_u8m2(g); }
ALWAYS_INLINE vuint8m1_t first_quarter(group g) { return __riscv_vlmul_trunc_u8m1(g); }

ALWAYS_INLINE group load_dense(const char *from, size_t n, struct shape shape) {
    const uint8_t *bytes = (const uint8_t *)from;
    if (shape.size == 4)
        return OF_F32(__riscv_vle32_v_f32m4((const float *)from, n));
    if (shape.lane == 1)
        return __riscv_vle8_v_u8m4(bytes, n);
    return shape.lane == 2 ? __riscv_vlmul_ext_u8m4(__riscv_vle8_v_u8m2(bytes, n))
                           : __riscv_vlmul_ext_u8m4(__riscv_vle8_v_u8m1(bytes, n));
}

ALWAYS_INLINE group load_strided(const char *from, ptrdiff_t step, size_t n, struct shape shape) {
    const uint8_t *bytes = (const uint8_t *)from;
    if (shape.size == 4)
        return OF_F32(__riscv_vlse32_v_f32m4((const float *)from, step, n));
    if (shape.lane == 1)
        return __riscv_vlse8_v_u8m4(bytes, step, n);
    return shape.lane == 2 ? __riscv_vlmul_ext_u8m4(__riscv_vlse8_v_u8m2(bytes, step, n))
                           : __riscv_vlmul_ext_u8m4(__riscv_vlse8_v_u8m1(bytes, step, n));
}

/* The even and the odd ones of 2n elements, by one segment load. Not for a quarter of a group. */
ALWAYS_INLINE void load_pairs(group *even, group *odd, const char *from, size_t n,
                              struct shape shape) {
    if (shape.size == 4) {
        const vfloat32m4x2_t pairs = __riscv_vlseg2e32_v_f32m4x2((const float *)from, n);
        *even = OF_F32(__riscv_vget_f32m4(pairs, 0));
        *odd = OF_F32(__riscv_vget_f32m4(pairs, 1));
    } else if (shape.lane == 1) {
        const vuint8m4x2_t pairs = __riscv_vlseg2e8_v_u8m4x2((const uint8_t *)from, n);
        *even = __riscv_vget_u8m4(pairs, 0);
        *odd = __riscv_vget_u8m4(pairs, 1);
    } else {
        const vuint8m2x2_t pairs = __riscv_vlseg2e8_v_u8m2x2((const uint8_t *)from, n);
        *even = __riscv_vlmul_ext_u8m4(__riscv_vget_u8m2(pairs, 0));
        *odd = __riscv_vlmul_ext_u8m4(__riscv_vget_u8m2(pairs, 1));
    }
}

#define STORE(bits, to, step, v, n)                                                                \
    ((step) == (bits) / 8 ? __riscv_vse##bits(to, v, n) : __riscv_vsse##bits(to, step, v, n))

ALWAYS_INLINE void store_group(char *to, ptrdiff_t step, group g, size_t n, struct shape shape) {
    if (shape.size == 4)
        STORE(32, (float *)to, step, AS_F32(g), n);
    else if (shape.lane == 1)
        STORE(8, (uint8_t *)to, step, g, n);
    else if (shape.lane == 2)
        STORE(8, (uint8_t *)to, step, first_half(g), n);
    else
        STORE(8, (uint8_t *)to, step, first_quarter(g), n);
}

#undef STORE

/* Floats pass over a NaN. */
ALWAYS_INLINE group extreme_of(group a, group b, size_t n, bool largest, int dtype) {
    if (dtype == NNPOOL_U8)
        return largest ? __riscv_vmaxu(a, b, n) : __riscv_vminu(a, b, n);
    if (dtype == NNPOOL_S8)
        return OF_S8(largest ? __riscv_vmax(AS_S8(a), AS_S8(b), n)
                             : __riscv_vmin(AS_S8(a), AS_S8(b), n));
    return OF_F32(largest ? __riscv_vfmax(AS_F32(a), AS_F32(b), n)
                          : __riscv_vfmin(AS_F32(a), AS_F32(b), n));
}

/* These take half a group of bytes to 16-bit lanes. */
ALWAYS_INLINE group sum_of_bytes(group a, group b, size_t n, int dtype) {
    if (dtype == NNPOOL_U8)
        return OF_UNSIGNED(__riscv_vwaddu_vv(first_half(a), first_half(b), n));
    return OF_S16(__riscv_vwadd_vv(__riscv_vreinterpret_i8m2(first_half(a)),
                                   __riscv_vreinterpret_i8m2(first_half(b)), n));
}

ALWAYS_INLINE group add_bytes(group sums, group bytes, size_t n, int dtype) {
    if (dtype == NNPOOL_U8)
        return OF_UNSIGNED(__riscv_vwaddu_wv(AS_U16(sums), first_half(bytes), n));
    return OF_S16(__riscv_vwadd_wv(AS_S16(sums), __riscv_vreinterpret_i8m2(first_half(bytes)), n));
}

/* And this a quarter of one to 32-bit lanes. */
ALWAYS_INLINE vint32m4_t codes_of(group bytes, size_t n, int dtype) {
    if (dtype == NNPOOL_U8)
        return __riscv_vreinterpret_i32m4(__riscv_vzext_vf4(first_quarter(bytes), n));
    return __riscv_vsext_vf4(__riscv_vreinterpret_i8m1(first_quarter(bytes)), n);
}

#endif

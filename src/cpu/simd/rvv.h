/* RISC-V's vector extension 1.0, as the 16 bytes that every core with it has. Its intrinsics' types
 * have no size and cannot go into a struct, so these are clang's own vectors. simd.h states what
 * each wrapper does, and scalable/groups.h has those that use a register's whole length. */
#include <riscv_vector.h>

#define SIMD_NAME(name) name##_rvv
#define SIMD_TEXT "rvv"
#define SIMD_ISA NNPOOL_ISA_RVV
#define SIMD_FEW_KINDS 1
#define SIMD_EVERY_KIND 0
#define SIMD_MORE_KINDS 1
#define SIMD_HAS_MASKS 1
#define SIMD_DOUBT_FLAGS 0
#define SIMD_FLUSHES 0
#define SIMD_HAS_ONE_NAN 0
#define SIMD_ONE_NAN_MODE 0
#define SIMD_SHORT_BITS 16
#define SIMD_REGISTERS 32
#define VECTOR_BYTES 16

#include "cpu/simd/lane_types.h"

typedef u8_lanes vec;

/* The calling convention makes a `vec` a 128-bit integer. If one is made with one type of lanes and
 * used with another, clang keeps it as that integer, in scalar registers. To prevent this, each
 * wrapper's operands and result pass through one type of lanes, where a zero is added. The zero is
 * the size of the object at a null pointer, which clang works out only after inlining. Only speed
 * depends on this. */
ALWAYS_INLINE vec kept(vec v) {
    return (vec)((u32_lanes)v + (uint32_t)__builtin_object_size((const void *)0, 2));
}

#define S8(v) ((s8_lanes)kept(v))
#define U8(v) ((u8_lanes)kept(v))
#define S16(v) ((s16_lanes)kept(v))
#define U16(v) ((u16_lanes)kept(v))
#define S32(v) ((s32_lanes)kept(v))
#define U32(v) ((u32_lanes)kept(v))
#define F32(v) ((f32_lanes)kept(v))
/* `count` lanes, each converted to another type. */
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a type
#define AS(type, count, v) __builtin_convertvector(v, type __attribute__((ext_vector_type(count))))
/* Lanes of a and then b: `count` of them, `step` apart. */
#define TWO(first, step) first, (first) + (step)
#define FOUR(first, step) TWO(first, step), TWO((first) + (2 * (step)), step)
#define EIGHT(first, step) FOUR(first, step), FOUR((first) + (4 * (step)), step)
#define SIXTEEN(first, step) EIGHT(first, step), EIGHT((first) + (8 * (step)), step)
#define PICK(a, b, count, first, step) __builtin_shufflevector(a, b, count(first, step))

ALWAYS_INLINE vec v_load(const void *from) {
    vec v;
    copy_bytes(&v, from, sizeof v);
    return kept(v);
}

ALWAYS_INLINE void v_store(void *to, vec v) {
    v = kept(v);
    copy_bytes(to, &v, sizeof v);
}

#include "cpu/simd/lane_by_lane.h"
#include "cpu/simd/one_segment.h"

ALWAYS_INLINE vec v_splat(int32_t value, int size) {
    if (size == 1)
        return kept((vec){0} + (uint8_t)value);
    return kept(size == 2 ? (vec)((u16_lanes){0} + (uint16_t)value)
                          : (vec)((s32_lanes){0} + value));
}

ALWAYS_INLINE vec v_splat_f32(float value) {
    return kept((vec)(f32_lanes){value, value, value, value});
}

/* These use 32-bit lanes, as most operations around them do: changing the width costs an
 * instruction. */
ALWAYS_INLINE vec v_and(vec a, vec b) { return kept((vec)(U32(a) & U32(b))); }
ALWAYS_INLINE vec v_or(vec a, vec b) { return kept((vec)(U32(a) | U32(b))); }
ALWAYS_INLINE vec v_xor(vec a, vec b) { return kept((vec)(U32(a) ^ U32(b))); }
ALWAYS_INLINE vec v_select(vec mask, vec a, vec b) { return v_xor(b, v_and(mask, v_xor(a, b))); }

ALWAYS_INLINE vec v_add(vec a, vec b, int size) {
    if (size == 1)
        return kept(U8(a) + U8(b));
    return kept(size == 2 ? (vec)(U16(a) + U16(b)) : (vec)(U32(a) + U32(b)));
}

ALWAYS_INLINE vec v_greater(vec a, vec b, int size) {
    return kept(size == 2 ? (vec)(S16(a) > S16(b)) : (vec)(S32(a) > S32(b)));
}

ALWAYS_INLINE vec v_sub(vec a, vec b, int size) {
    return kept(size == 2 ? (vec)(U16(a) - U16(b)) : (vec)(U32(a) - U32(b)));
}

ALWAYS_INLINE vec v_mul_32(vec a, vec b) { return kept((vec)(U32(a) * U32(b))); }
ALWAYS_INLINE vec v_shift_right_u32(vec v, int bits) { return kept((vec)(U32(v) >> bits)); }
ALWAYS_INLINE vec v_shift_right_s32(vec v, int bits) { return kept((vec)(S32(v) >> bits)); }
ALWAYS_INLINE vec v_shift_left_32(vec v, int bits) { return kept((vec)(U32(v) << bits)); }
ALWAYS_INLINE vec v_max_s32(vec a, vec b) {
    return kept((vec)__builtin_elementwise_max(S32(a), S32(b)));
}
ALWAYS_INLINE vec v_min_s32(vec a, vec b) {
    return kept((vec)__builtin_elementwise_min(S32(a), S32(b)));
}

ALWAYS_INLINE vec v_add_saturated_s16(vec a, vec b) {
    return kept((vec)__builtin_elementwise_add_sat(S16(a), S16(b)));
}

ALWAYS_INLINE vec v_mul_short(vec a, vec b) {
    return kept((vec)AS(uint16_t, 8, (AS(uint32_t, 8, U16(a)) * AS(uint32_t, 8, U16(b))) >> 16));
}

ALWAYS_INLINE vec v_mul_q31(vec v, vec fraction, bool rounds) {
    const int64_t half = rounds ? 1 << 30 : 0;
    return kept((vec)AS(int32_t, 4,
                        ((AS(int64_t, 4, S32(v)) * AS(int64_t, 4, S32(fraction))) + half) >> 31));
}

ALWAYS_INLINE vec v_add_f32(vec a, vec b) { return kept((vec)(F32(a) + F32(b))); }
ALWAYS_INLINE vec v_mul_f32(vec a, vec b) { return kept((vec)(F32(a) * F32(b))); }
ALWAYS_INLINE vec v_sub_f32(vec a, vec b) { return kept((vec)(F32(a) - F32(b))); }
ALWAYS_INLINE vec v_div_f32(vec a, vec b) { return kept((vec)(F32(a) / F32(b))); }
ALWAYS_INLINE vec v_sqrt_f32(vec v) { return kept((vec)__builtin_elementwise_sqrt(F32(v))); }
ALWAYS_INLINE vec v_s32_to_f32(vec v) { return kept((vec)AS(float, 4, S32(v))); }
ALWAYS_INLINE vec v_greater_f32(vec a, vec b) { return kept((vec)(F32(a) > F32(b))); }

ALWAYS_INLINE vec v_either_nan(vec a, vec b) {
    return kept(
        (vec)((F32(a) != F32(a)) | (F32(b) != F32(b)))); // NOLINT(misc-redundant-expression)
}

/* C leaves a conversion that overflows undefined. */
ALWAYS_INLINE vec v_truncate_to_s32(vec v) {
    const f32_lanes raised = __builtin_elementwise_max(F32(v), F32(v_splat_f32(-0x1p31F)));
    return kept(
        (vec)AS(int32_t, 4, __builtin_elementwise_min(raised, F32(v_splat_f32(0x1.fffffep30F)))));
}

ALWAYS_INLINE vec v_round_to_s32(vec v) {
    return v_truncate_to_s32((vec)__builtin_elementwise_rint(F32(v)));
}

/* The instructions pass over a NaN. */
ALWAYS_INLINE vec v_extreme_f32(vec a, vec b, bool largest) {
    const f32_lanes number = largest ? __builtin_elementwise_max(F32(a), F32(b))
                                     : __builtin_elementwise_min(F32(a), F32(b));
    return v_or((vec)number, v_either_nan(a, b));
}

ALWAYS_INLINE vec v_max(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return kept((vec)__builtin_elementwise_max(S8(a), S8(b)));
    case NNPOOL_U8: return kept(__builtin_elementwise_max(U8(a), U8(b)));
    case NNPOOL_S16: return kept((vec)__builtin_elementwise_max(S16(a), S16(b)));
    case NNPOOL_U16: return kept((vec)__builtin_elementwise_max(U16(a), U16(b)));
    default: return v_select(v_greater_f32(a, b), a, b);
    }
}

ALWAYS_INLINE vec v_min(vec a, vec b, int dtype) {
    switch (dtype) {
    case NNPOOL_S8: return kept((vec)__builtin_elementwise_min(S8(a), S8(b)));
    case NNPOOL_U8: return kept(__builtin_elementwise_min(U8(a), U8(b)));
    case NNPOOL_S16: return kept((vec)__builtin_elementwise_min(S16(a), S16(b)));
    case NNPOOL_U16: return kept((vec)__builtin_elementwise_min(U16(a), U16(b)));
    default: return v_select(v_greater_f32(b, a), a, b);
    }
}

ALWAYS_INLINE vec v_bound_f32(vec v, vec low, vec high) {
    return v_min(high, v_max(low, v, NNPOOL_F32), NNPOOL_F32);
}

ALWAYS_INLINE vec v_unzip(vec a, vec b, int odd, int size) {
    if (size == 1)
        return kept(odd ? PICK(U8(a), U8(b), SIXTEEN, 1, 2) : PICK(U8(a), U8(b), SIXTEEN, 0, 2));
    if (size == 2)
        return kept(
            (vec)(odd ? PICK(U16(a), U16(b), EIGHT, 1, 2) : PICK(U16(a), U16(b), EIGHT, 0, 2)));
    return kept((vec)(odd ? PICK(U32(a), U32(b), FOUR, 1, 2) : PICK(U32(a), U32(b), FOUR, 0, 2)));
}

ALWAYS_INLINE vec v_odd_bytes(vec v, int dtype) {
    return kept(dtype == NNPOOL_S8 ? (vec)(S16(v) >> 8) : (vec)(U16(v) >> 8));
}

ALWAYS_INLINE vec v_sum_neighbours(vec v, int size, int dtype) {
    if (size == 2)
        return kept((vec)((S32(U32(v) << 16) >> 16) + (S32(v) >> 16)));
    return v_add(v_odd_bytes((vec)(U16(v) << 8), dtype), v_odd_bytes(v, dtype), 2);
}

#define HALF(v, half, lanes, second)                                                               \
    ((half) ? PICK(v, v, lanes, second, 1) : PICK(v, v, lanes, 0, 1))

ALWAYS_INLINE vec v_widen(vec v, int half, int size, int dtype) {
    if (dtype == NNPOOL_U16)
        return kept((vec)AS(int32_t, 4, HALF(U16(v), half, FOUR, 4)));
    if (size == 2)
        return kept((vec)AS(int32_t, 4, HALF(S16(v), half, FOUR, 4)));
    return kept(dtype == NNPOOL_S8 ? (vec)AS(int16_t, 8, HALF(S8(v), half, EIGHT, 8))
                                   : (vec)AS(int16_t, 8, HALF(U8(v), half, EIGHT, 8)));
}

ALWAYS_INLINE vec v_widen_sum(vec a, vec b, int half, int size, int dtype) {
    return v_add(v_widen(a, half, size, dtype), v_widen(b, half, size, dtype), 2 * size);
}

ALWAYS_INLINE vec v_zip(vec a, vec b, int half, int size) {
    if (size == 4)
        return kept((vec)(half ? __builtin_shufflevector(U32(a), U32(b), TWO(2, 4), TWO(3, 4))
                               : __builtin_shufflevector(U32(a), U32(b), TWO(0, 4), TWO(1, 4))));
    const int as_unsigned = size == 1 ? NNPOOL_U8 : NNPOOL_U16;
    return v_or(v_widen(a, half, size, as_unsigned),
                v_shift_left_32(v_widen(b, half, size, as_unsigned), 8 * size));
}

ALWAYS_INLINE vec v_evens_and_odds(vec a, vec b) {
    return kept((vec)__builtin_shufflevector(U32(a), U32(b), 0, 2, 5, 7));
}

ALWAYS_INLINE vec within_narrow_range(vec v, int size, int dtype) {
    const int narrow = size == 1 || dtype == NNPOOL_U16 ? dtype : NNPOOL_S16;
    const vec low = v_splat(lowest_code(narrow), 2 * size);
    const vec high = v_splat(highest_code(narrow), 2 * size);
    return size == 2 ? v_min_s32(v_max_s32(v, low), high)
                     : v_min(v_max(v, low, NNPOOL_S16), high, NNPOOL_S16);
}

ALWAYS_INLINE vec v_narrow(vec a, vec b, int size, int dtype) {
    const vec low = within_narrow_range(a, size, dtype);
    const vec high = within_narrow_range(b, size, dtype);
    if (size == 1)
        return kept((vec)AS(uint8_t, 16, PICK(U16(low), U16(high), SIXTEEN, 0, 1)));
    return kept((vec)AS(uint16_t, 8, PICK(U32(low), U32(high), EIGHT, 0, 1)));
}

ALWAYS_INLINE vec v_shift_in(vec before, vec v, int size) {
    switch (size) {
    case 1: return kept(PICK(U8(before), U8(v), SIXTEEN, 15, 1));
    case 2: return kept(PICK(U8(before), U8(v), SIXTEEN, 14, 1));
    case 4: return kept(PICK(U8(before), U8(v), SIXTEEN, 12, 1));
    default: return kept(PICK(U8(before), U8(v), SIXTEEN, 8, 1));
    }
}

ALWAYS_INLINE vec v_shift_out(vec v, vec after, int size) {
    if (size == 1)
        return kept(PICK(U8(v), U8(after), SIXTEEN, 1, 1));
    return kept(size == 2 ? PICK(U8(v), U8(after), SIXTEEN, 2, 1)
                          : PICK(U8(v), U8(after), SIXTEEN, 4, 1));
}

ALWAYS_INLINE vec v_load_widened(const void *from, int type, int lane) {
    if (lane == 8 ? type != NNPOOL_F32 : !is_integer(type))
        return widen_each(from, type, lane);
    typedef uint8_t half_vec __attribute__((vector_size(VECTOR_BYTES / 2)));
    half_vec low = {0};
    if (lane == 2 * type_bytes(type)) {
        copy_bytes(&low, from, sizeof low);
        const vec v = PICK(low, low, SIXTEEN, 0, 1);
        return kept(lane == 8 ? (vec)AS(double, 2, PICK(F32(v), F32(v), TWO, 0, 1))
                              : v_widen(v, 0, type_bytes(type), type));
    }
    typedef uint8_t quarter_vec __attribute__((vector_size(VECTOR_BYTES / 4)));
    quarter_vec bytes;
    copy_bytes(&bytes, from, sizeof bytes);
    const vec v = __builtin_shufflevector(bytes, bytes, FOUR(0, 1), EIGHT(-1, 0), FOUR(-1, 0));
    return v_widen(v_widen(v, 0, 1, type), 0, 2, type);
}

ALWAYS_INLINE void v_store_indices(int64_t *to, int64_t base, vec offsets) {
    __riscv_vse64(to,
                  __riscv_vadd(__riscv_vreinterpret_i64m2(__riscv_vzext_vf2(
                                   __riscv_vle32_v_u32m1((const uint32_t *)&offsets, 4), 4)),
                               base, 4),
                  4);
}

/* Clang's vectors have no gather by a variable, and reach the intrinsics only through memory. */
ALWAYS_INLINE vec v_shuffle(vec v, struct shuffle shuffle) {
    const vuint8m1_t bytes = __riscv_vle8_v_u8m1((const uint8_t *)&v, VECTOR_BYTES);
    const vuint8m1_t indices = __riscv_vle8_v_u8m1((const uint8_t *)&shuffle, VECTOR_BYTES);
    __riscv_vse8((uint8_t *)&v, __riscv_vrgather(bytes, indices, VECTOR_BYTES), VECTOR_BYTES);
    return kept(v);
}

ALWAYS_INLINE void copy_first(void *to, const void *from, ptrdiff_t bytes) {
    __riscv_vse8((uint8_t *)to, __riscv_vle8_v_u8m1(from, (size_t)bytes), (size_t)bytes);
}

ALWAYS_INLINE vec v_load_first(const char *from, ptrdiff_t bytes) {
    vec v = {0};
    copy_first(&v, from, bytes);
    return kept(v);
}

ALWAYS_INLINE void v_store_first(char *to, vec v, ptrdiff_t bytes) {
    v = kept(v);
    copy_first(to, &v, bytes);
}

ALWAYS_INLINE vec v_select_winner(vec rival, vec holder, vec a, vec b, bool largest) {
    const vec beats = largest ? v_greater_f32(rival, holder) : v_greater_f32(holder, rival);
    return v_select(v_or(beats, v_either_nan(rival, rival)), a, b);
}

#undef S8
#undef U8
#undef S16
#undef U16
#undef S32
#undef U32
#undef F32
#undef AS
#undef TWO
#undef FOUR
#undef EIGHT
#undef SIXTEEN
#undef PICK
#undef HALF

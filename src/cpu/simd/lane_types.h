/* A `vec` as the compiler's own vectors, whose operators serve where no instruction set needs help.
 */

typedef int8_t s8_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t u8_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int16_t s16_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t u16_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t s32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t u32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t s64_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t u64_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef float f32_lanes __attribute__((vector_size(VECTOR_BYTES)));
typedef double f64_lanes __attribute__((vector_size(VECTOR_BYTES)));

/* Types that lanes have, and tensors do not. */
enum { NNPOOL_S32 = NNPOOL_U16 + 1, NNPOOL_S64, NNPOOL_PAIR };

ALWAYS_INLINE int type_bytes(int type) {
    if (type < NNPOOL_S32)
        return dtype_bytes(type);
    return 4 << (type - NNPOOL_S32);
}

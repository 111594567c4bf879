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

/* A type that lanes have, and tensors do not: two 64-bit words. */
enum { NNPOOL_PAIR = 15 };

ALWAYS_INLINE int type_bytes(int type) { return type == NNPOOL_PAIR ? 16 : dtype_bytes(type); }

/* The wrappers that the integer loops are written over, chosen by the compiler's flags.
 *
 * `dtype` is a constant, s8 or s16. `part` is WHOLE, or how many bytes of a vector there are: no
 * other byte is read or written. Each header defines:
 *
 *   HAS_PARTS, largest_part         whether a vector has several lanes; the most bytes in a part
 *   MOST_LANES                      in a vector of s8
 *   HAS_MASKS                       whether a part can be more than one lane
 *   vector_bytes, vector, splat, load, store, larger, smaller
 *   struct sums, no_sums, add_tap   a vector's sums, in lanes twice as wide as its own
 *   clear_totals, add_lanes         32-bit totals of sums
 *   lane_of                         where a channel's total is
 *   reciprocal_bits, scale          floor(sum * reciprocal / 2^bits + 1/2), as `quotients`
 *   even_of                         the first quotient if even from a zero point, else the second
 *   store_quotients
 *
 * With HAS_MASKS it also defines these:
 *
 *   add_overlapping, store_overlapping   sums and quotients of a part that is over half a vector
 *   gather_offsets, gather          where the lanes of several pixels are, within 256 bytes
 *   add_gathered, narrow_gathered   its sums, in an order of their own; their quotients as a vector
 */
#ifndef NNPOOL_MCU_LANES_H
#define NNPOOL_MCU_LANES_H

#include "base/dtype.h"
#include "cpu/detect.h"

enum { WHOLE = 0 };

/* RV32 takes four elements at a time, unless flash comes first or it has only 16 registers. */
#if NNPOOL_GNU_C && __riscv_xlen == 32 && !defined(__riscv_32e) && !NNPOOL_SIZE_FIRST
#define IS_QUAD 1
#else
#define IS_QUAD 0
#endif

#if NNPOOL_HAS_HELIUM
#include "cpu/masked/helium.h"
#elif NNPOOL_HAS_DSP
#include "cpu/masked/dsp.h"
#elif IS_QUAD
#include "cpu/masked/quad.h"
#else
#include "cpu/masked/plain.h"
#endif

ALWAYS_INLINE ptrdiff_t vectors_in(ptrdiff_t bytes, int dtype) {
    return (ptrdiff_t)(dtype == NNPOOL_S8 ? (size_t)bytes / (size_t)vector_bytes(NNPOOL_S8)
                                          : (size_t)bytes / (size_t)vector_bytes(NNPOOL_S16));
}

/* A zero that the compiler cannot see. Thumb-1 loads signed values only at an offset in a register,
 * and the compiler would otherwise zero a register for each load. */
ALWAYS_INLINE ptrdiff_t no_offset(void) {
    ptrdiff_t zero = 0;
#if defined(__thumb__) && !defined(__thumb2__)
    OPAQUE(zero);
#endif
    return zero;
}

/* Otherwise the compiler keeps a pointer for each tap, and spills. */
ALWAYS_INLINE const char *opaque(const char *pointer) {
    OPAQUE(pointer);
    return pointer;
}

#endif

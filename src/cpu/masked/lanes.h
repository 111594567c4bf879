/* The wrappers that the integer loops are written over, chosen by the compiler's flags.
 *
 * `dtype` is a constant, s8 or s16. `part` is WHOLE, or how many bytes of a vector there are: no
 * other byte is read or written. Each header defines:
 *
 *   vector_bytes, vector, splat, load, store, larger, smaller
 *   struct sums, no_sums, add_tap   a vector's sums, in lanes twice as wide as its own
 *   add_lanes, lane_of              add sums to 32-bit totals; where a channel's total is
 *   reciprocal_bits, scale          floor(sum * reciprocal / 2^bits + 1/2), as `quotients`
 *   even_of                         the first quotient if even from a zero point, else the second
 *   store_quotients
 */
#ifndef NNPOOL_MCU_LANES_H
#define NNPOOL_MCU_LANES_H

#include "base/dtype.h"
#include "cpu/detect.h"

#ifndef NNPOOL_SIZE_FIRST
#define NNPOOL_SIZE_FIRST 0
#endif

enum { WHOLE = 0 };

#if NNPOOL_HAS_HELIUM
#include "cpu/masked/helium.h"
#elif NNPOOL_HAS_DSP
#include "cpu/masked/dsp.h"
#else
#include "cpu/masked/plain.h"
#endif

/* Otherwise the compiler keeps a pointer for each tap, and spills. */
ALWAYS_INLINE const char *opaque(const char *pointer) {
    OPAQUE(pointer);
    return pointer;
}

#endif

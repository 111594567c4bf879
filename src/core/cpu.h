/* What the CPU offers. A host asks it once; a freestanding build knows from its compiler flags. */
#ifndef NNPOOL_CPU_H
#define NNPOOL_CPU_H

#include <stdbool.h>

#include "nnpool/nnpool.h"

struct cpu {
    int16_t isa;    /* The best instruction set that it runs. */
    bool flags_nan; /* Whether a vector max that meets a NaN raises the invalid flag. */
};

#if NNPOOL_HOSTED
struct cpu nnpool_cpu(void);
#else
static inline struct cpu nnpool_cpu(void) {
#if defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
    return (struct cpu){.isa = NNPOOL_ISA_AVX2};
#else
    return (struct cpu){.isa = NNPOOL_ISA_PORTABLE};
#endif
}
#endif

/* The high byte of an instruction set is its CPU family. */
static inline bool isa_includes(int32_t isa, int32_t other) {
    return other == NNPOOL_ISA_PORTABLE || (isa >> 8 == other >> 8 && other <= isa);
}

#endif

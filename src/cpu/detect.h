/* What the CPU offers. A host asks it once; a freestanding build knows from its compiler flags. */
#ifndef NNPOOL_DETECT_H
#define NNPOOL_DETECT_H

#include <stdbool.h>

#include "base/compiler.h"
#include "nnpool/nnpool.h"

/* A Cortex-M build has the kernels of at most one of its two extensions. */
#if NNPOOL_GNU_C && defined(__ARM_FEATURE_MVE) && !defined(__ARM_BIG_ENDIAN)
#define NNPOOL_HAS_HELIUM 1
#define NNPOOL_HAS_HELIUM_FLOAT (__ARM_FEATURE_MVE & 2)
#else
#define NNPOOL_HAS_HELIUM 0
#if NNPOOL_GNU_C && defined(__ARM_FEATURE_DSP) && __ARM_ARCH_PROFILE == 'M' &&                     \
    !defined(__ARM_BIG_ENDIAN)
#define NNPOOL_HAS_DSP 1
#endif
#endif

#ifndef NNPOOL_HAS_AVX512
#define NNPOOL_HAS_AVX512 0
#endif

#ifndef NNPOOL_HAS_RVV
#define NNPOOL_HAS_RVV 0
#endif

#if NNPOOL_HAS_AVX512 || NNPOOL_HAS_AVX2 || NNPOOL_HAS_SSE41 || NNPOOL_HAS_NEON ||                 \
    NNPOOL_HAS_WASM || NNPOOL_HAS_RVV || NNPOOL_HAS_PORTABLE
#define NNPOOL_HAS_VECTORS 1
#else
#define NNPOOL_HAS_VECTORS 0
#endif

struct cpu {
    int16_t isa;      /* The best instruction set that it runs. */
    bool flags_doubt; /* Whether a vector max that loses a NaN or a subnormal raises its flag. */
};

#if NNPOOL_HOSTED
struct cpu nnpool_cpu(void);
#else
static inline struct cpu nnpool_cpu(void) {
#if __AVX512BW__ && __AVX512VL__ && __AVX512DQ__ && __AVX512VBMI__ && __AVX512VNNI__ && __BMI2__
    return (struct cpu){.isa = NNPOOL_ISA_AVX512};
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
    return (struct cpu){.isa = NNPOOL_ISA_AVX2};
#elif defined(__SSE4_1__)
    return (struct cpu){.isa = NNPOOL_ISA_SSE41};
#elif defined(__wasm_simd128__)
    return (struct cpu){.isa = NNPOOL_ISA_WASM};
#elif NNPOOL_HAS_HELIUM
    return (struct cpu){.isa = NNPOOL_ISA_HELIUM};
#elif NNPOOL_HAS_DSP
    return (struct cpu){.isa = NNPOOL_ISA_DSP};
#elif defined(__ARM_NEON)
    return (struct cpu){.isa = NNPOOL_ISA_NEON, .flags_doubt = true};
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

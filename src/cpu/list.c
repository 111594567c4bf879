/* The one list of kernels. It drives dispatch, the tests and the benchmark. */
#include "cpu/detect.h"
#include "cpu/kernel.h"

// clang-format off
#define VECTOR_KERNELS(X, isa) \
    X(banded_##isa) X(planes_##isa) X(joined_##isa) X(rows_##isa) X(slide_##isa) X(ladder_##isa) \
    X(separable_##isa) X(transposed_##isa) X(deep_##isa) X(folded_##isa) X(direct_##isa) \
    X(in_order_##isa)
// clang-format on

#if NNPOOL_HAS_AVX2
#define AVX2_KERNELS(X) VECTOR_KERNELS(X, avx2)
#else
#define AVX2_KERNELS(X)
#endif

#if NNPOOL_HAS_SSE41
#define SSE41_KERNELS(X) VECTOR_KERNELS(X, sse41)
#else
#define SSE41_KERNELS(X)
#endif

#if NNPOOL_HAS_NEON
#define NEON_KERNELS(X) VECTOR_KERNELS(X, neon)
#else
#define NEON_KERNELS(X)
#endif

#if NNPOOL_HAS_WASM
#define WASM_KERNELS(X) VECTOR_KERNELS(X, wasm)
#else
#define WASM_KERNELS(X)
#endif

#if NNPOOL_HAS_DSP || NNPOOL_HAS_HELIUM
#define MCU_KERNELS(X) X(direct_mcu)
#else
#define MCU_KERNELS(X)
#endif

#define ALL_KERNELS(X)                                                                             \
    AVX2_KERNELS(X) SSE41_KERNELS(X) NEON_KERNELS(X) WASM_KERNELS(X) MCU_KERNELS(X) X(portable)

#define DECLARATION(name) extern const struct kernel nnpool_##name;
#define ADDRESS(name) &nnpool_##name,

ALL_KERNELS(DECLARATION)
const struct kernel *const nnpool_kernels[] = {ALL_KERNELS(ADDRESS) NULL};

const char *nnpool_kernel_name(int32_t index, int32_t *isa) {
    if ((uint32_t)index >= COUNT_OF(nnpool_kernels) - 1)
        return NULL;
    if (isa)
        *isa = nnpool_kernels[index]->isa;
    return nnpool_kernels[index]->name;
}

int32_t nnpool_isa_available(int32_t isa) {
    for (const struct kernel *const *kernel = nnpool_kernels; *kernel; kernel++)
        if ((*kernel)->isa == isa)
            return isa_includes(nnpool_cpu().isa, isa);
    return isa == NNPOOL_ISA_BEST;
}

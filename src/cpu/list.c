/* The one list of kernels. It drives dispatch, the tests and the benchmark. */
#include "cpu/detect.h"
#include "cpu/kernel.h"

#if NNPOOL_HAS_AVX512
#define IF_AVX512(kernel) kernel
#else
#define IF_AVX512(kernel)
#endif

#if NNPOOL_HAS_AVX2
#define IF_AVX2(kernel) kernel
#else
#define IF_AVX2(kernel)
#endif

#if NNPOOL_HAS_SSE41
#define IF_SSE41(kernel) kernel
#else
#define IF_SSE41(kernel)
#endif

#if NNPOOL_HAS_NEON
#define IF_NEON(kernel) kernel
#else
#define IF_NEON(kernel)
#endif

#if NNPOOL_HAS_WASM
#define IF_WASM(kernel) kernel
#else
#define IF_WASM(kernel)
#endif

#if NNPOOL_HAS_RVV
#define IF_RVV(kernel) kernel
#else
#define IF_RVV(kernel)
#endif

#if NNPOOL_HAS_PORTABLE
#define IF_PORTABLE(kernel) kernel
#else
#define IF_PORTABLE(kernel)
#endif

#if NNPOOL_HAS_DSP || NNPOOL_HAS_HELIUM || !(NNPOOL_HOSTED || NNPOOL_HAS_VECTORS)
#define IF_MASKED(kernel) kernel
#else
#define IF_MASKED(kernel)
#endif

// clang-format off
#define IN_NARROW_SETS(X, family) \
    IF_AVX2(X(family##_avx2)) IF_SSE41(X(family##_sse41)) \
    IF_NEON(X(family##_neon)) IF_WASM(X(family##_wasm))
#define IN_EACH_SET(X, family) IF_AVX512(X(family##_avx512)) IN_NARROW_SETS(X, family)

#define ALL_KERNELS(X) \
    IN_EACH_SET(X, few_outputs) IF_RVV(X(few_outputs_rvv)) \
    IN_EACH_SET(X, planar_global) IF_RVV(X(planar_global_rvv)) \
    IF_AVX512(X(narrow_pixels_avx512)) \
    IN_NARROW_SETS(X, small_planes_3x3) \
    IN_EACH_SET(X, planar_window) \
    IN_EACH_SET(X, many_planes) \
    IN_EACH_SET(X, sliding_square) \
    IN_EACH_SET(X, small_window) \
    IN_EACH_SET(X, long_reduction) IF_RVV(X(long_reduction_rvv)) \
    IN_EACH_SET(X, ordered) \
    IF_RVV(X(scalable_rvv)) \
    IN_EACH_SET(X, general) IF_RVV(X(general_rvv)) IF_PORTABLE(X(general_portable)) \
    IF_MASKED(X(window_2d)) \
    X(portable)
// clang-format on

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

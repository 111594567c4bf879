#include "cpu/detect.h"

#include <stdatomic.h>

#if defined(__x86_64__)
#include <cpuid.h>

#include "base/float_modes.h"

/* Whether a max of a NaN raises the invalid flag. It does on real CPUs, but not on some emulators,
 * such as Valgrind. */
static bool nan_raises_flag(void) {
    const uint32_t callers = read_float_control();
    write_float_control(DEFAULT_FLOAT_MODES);
    float value = __builtin_nanf("");
    __asm__ volatile("maxps %0, %0" : "+x"(value));
    const bool raised = read_float_control() & 1;
    write_float_control(callers);
    return raised;
}

static bool has_f16c(void) {
    unsigned registers[4] = {0};
    return __get_cpuid(1, &registers[0], &registers[1], &registers[2], &registers[3]) &&
           (registers[2] & bit_F16C);
}

static bool has_avx512(void) {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vbmi") &&
           __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("bmi2");
}

static int16_t best_isa(void) {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && has_f16c())
        return has_avx512() ? NNPOOL_ISA_AVX512 : NNPOOL_ISA_AVX2;
    return __builtin_cpu_supports("sse4.1") ? NNPOOL_ISA_SSE41 : NNPOOL_ISA_PORTABLE;
}

static struct cpu detect(void) { return (struct cpu){best_isa(), nan_raises_flag()}; }
#elif defined(__wasm_simd128__)
/* An engine without SIMD refuses the whole module, so there is nothing to ask. */
static struct cpu detect(void) { return (struct cpu){.isa = NNPOOL_ISA_WASM}; }
#elif defined(__aarch64__)
static struct cpu detect(void) { return (struct cpu){.isa = NNPOOL_ISA_NEON}; }
#elif defined(__arm__) && defined(__linux__)
#include <sys/auxv.h>

#include "base/float_modes.h"

/* NEON reports a flushed subnormal as the scalar unit does, unless an emulator leaves that out. */
static bool flushing_raises_flag(void) {
    enum { FLUSH_MODE = 1 << 24, FLUSHED_FLAG = 1 << 7 };
    const uint32_t callers = read_float_control();
    write_float_control(FLUSH_MODE);
    volatile float value = 0x1p-140F;
    value = value + 1;
    const bool raised = read_float_control() & FLUSHED_FLAG;
    write_float_control(callers);
    return raised;
}

static struct cpu detect(void) {
    enum { HAS_NEON = 1 << 12 }; /* Each C library has its own name for this. */
    const bool neon = getauxval(AT_HWCAP) & HAS_NEON;
    return (struct cpu){neon ? NNPOOL_ISA_NEON : NNPOOL_ISA_PORTABLE, flushing_raises_flag()};
}
#elif defined(__riscv) && defined(__linux__)
#include <sys/auxv.h>

/* Some vendors' Linux kernels report the draft 0.7 of the extension as V too. That draft has no
 * tail-agnostic mode, and vsetvli gives a length of 0 when asked for it. */
static bool has_ratified_vectors(void) {
    size_t bytes;
    /* vsetvli bytes, zero, e8, m1, ta, ma, in a file that is built without vectors. */
    __asm__ volatile(".insn i 0x57, 7, %0, zero, 0xC0" : "=r"(bytes));
    return bytes >= 16;
}

static struct cpu detect(void) {
    enum { HAS_V = 1 << ('V' - 'A') };
    const bool rvv = (getauxval(AT_HWCAP) & HAS_V) && has_ratified_vectors();
    return (struct cpu){.isa = rvv ? NNPOOL_ISA_RVV : NNPOOL_ISA_PORTABLE};
}
#else
static struct cpu detect(void) { return (struct cpu){.isa = NNPOOL_ISA_PORTABLE}; }
#endif

struct cpu nnpool_cpu(void) {
    /* The answer is cached, because under a hypervisor detection takes longer than most layers.
     * Threads that race store the same value. */
    static _Atomic struct cpu known;
    struct cpu cpu = atomic_load_explicit(&known, memory_order_relaxed);
    if (!cpu.isa) {
        cpu = detect();
        atomic_store_explicit(&known, cpu, memory_order_relaxed);
    }
    return cpu;
}

/* Results must not depend on the caller's rounding mode, flushing of subnormals or unmasked
 * exceptions. Entry points switch to the IEEE defaults and back, which usually costs one read of
 * the control register. The compiler may move arithmetic across a switch, so put only calls to
 * other files between the two switches. */
#ifndef NNPOOL_FLOAT_MODES_H
#define NNPOOL_FLOAT_MODES_H

#include <stdint.h>

#if defined(__SSE__)
enum { FLOAT_MODE_BITS = 0xFFC0, DEFAULT_FLOAT_MODES = 0x1F80 };
static inline uint32_t read_float_control(void) { return __builtin_ia32_stmxcsr(); }
static inline void write_float_control(uint32_t bits) { __builtin_ia32_ldmxcsr(bits); }
#elif defined(__aarch64__)
/* FPCR: half format, default NaN, flushing, rounding, traps and the alternate behaviours. */
enum { FLOAT_MODE_BITS = 0x07C89F07, DEFAULT_FLOAT_MODES = 0 };
static inline uint32_t read_float_control(void) {
    uint64_t bits;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits)::"memory");
    return (uint32_t)bits;
}
static inline void write_float_control(uint32_t bits) {
    __asm__ volatile("msr fpcr, %0" ::"r"((uint64_t)bits) : "memory");
}
#elif defined(__ARM_FP) && !defined(__SOFTFP__)
/* FPSCR: the same modes. Its other bits, such as Helium's loop state, must stay as they are. */
enum { FLOAT_MODE_BITS = 0x07C89F00, DEFAULT_FLOAT_MODES = 0 };
static inline uint32_t read_float_control(void) {
    uint32_t bits;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(bits)::"memory");
    return bits;
}
static inline void write_float_control(uint32_t bits) {
    __asm__ volatile("vmsr fpscr, %0" ::"r"(bits) : "memory");
}
#elif defined(__riscv_flen)
/* fcsr: the rounding mode, which vectors follow too. */
enum { FLOAT_MODE_BITS = 0xE0, DEFAULT_FLOAT_MODES = 0 };
static inline uint32_t read_float_control(void) {
    uintptr_t bits;
    __asm__ volatile("frcsr %0" : "=r"(bits)::"memory");
    return (uint32_t)bits;
}
static inline void write_float_control(uint32_t bits) {
    __asm__ volatile("fscsr %0" ::"r"((uintptr_t)bits) : "memory");
}
#else
enum { FLOAT_MODE_BITS = 0, DEFAULT_FLOAT_MODES = 0 };
static inline uint32_t read_float_control(void) { return 0; }
static inline void write_float_control(uint32_t bits) { (void)bits; }
#endif

static inline uint32_t enter_default_float_modes(void) {
    const uint32_t callers = read_float_control();
    if ((callers & FLOAT_MODE_BITS) != DEFAULT_FLOAT_MODES)
        write_float_control((callers & ~(uint32_t)FLOAT_MODE_BITS) | DEFAULT_FLOAT_MODES);
    return callers;
}

static inline void restore_float_modes(uint32_t callers) {
    if ((callers & FLOAT_MODE_BITS) != DEFAULT_FLOAT_MODES)
        write_float_control(callers);
}

#endif

/* The regions lie between fences. A memory protection unit makes any touch of a fence fault;
 * without one, as on a Cortex-M0, only writes to it are noticed. */
#include "board.h"
#include "platform.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

enum { REGION_BYTES = 28 * 1024, FENCE_BYTES = 4096, FENCE_PAINT = 0x5A };

static _Alignas(
    FENCE_BYTES) unsigned char memory[FENCE_BYTES + (REGION_COUNT * (REGION_BYTES + FENCE_BYTES))];

/* The one before each region, and one after the last. */
static unsigned char *fence(int index) { return memory + (index * (REGION_BYTES + FENCE_BYTES)); }

size_t platform_region_bytes(void) { return REGION_BYTES; }

unsigned char *platform_region(int region) { return fence(region) + FENCE_BYTES; }

#ifdef __riscv
/* Physical memory protection. Only a locked entry binds machine mode, and it stays until a reset.
 */
enum { PMPCFG0 = 0x3A0, PMPADDR0 = 0x3B0, PMP_LOCKED = 0x80, PMP_POWER_OF_TWO = 0x18 };

/* The count of low ones gives the size. */
#define SET_PMP_ADDRESS(index)                                                                     \
    BOARD_WRITE_CSR(PMPADDR0 + (index), ((uintptr_t)fence(index) + (FENCE_BYTES / 2) - 1) >> 2)

static void raise_fences(void) {
    _Static_assert(REGION_COUNT == 6, "each fence needs an entry, and a byte of configuration");
    SET_PMP_ADDRESS(0);
    SET_PMP_ADDRESS(1);
    SET_PMP_ADDRESS(2);
    SET_PMP_ADDRESS(3);
    SET_PMP_ADDRESS(4);
    SET_PMP_ADDRESS(5);
    SET_PMP_ADDRESS(6);
    const uint32_t no_access = PMP_LOCKED | PMP_POWER_OF_TWO;
    BOARD_WRITE_CSR(PMPCFG0, no_access * 0x01010101U);
    BOARD_WRITE_CSR(PMPCFG0 + 1, no_access * 0x010101U);
}

static bool fences_intact(void) { return true; }
#elif __ARM_ARCH >= 7
struct mpu {
    uint32_t type, control, number, base, extent, aliases[6], reserved, attributes;
};

#define MPU ((volatile struct mpu *)0xE000ED90)
enum { MPU_ON = 1, MPU_ALLOWS_THE_REST = 4 };

static void set_mpu_region(int number, uintptr_t base, uintptr_t extent) {
    MPU->number = (uint32_t)number;
    MPU->base = base;
    MPU->extent = extent | MPU_ON;
}

static void raise_fences(void) {
    MPU->control = 0;
#if __ARM_ARCH >= 8
    /* Armv8-M cannot forbid a range, so allow all that lies between the fences. */
    enum { GRANULE = 32, NORMAL_MEMORY = 0x44 };
    MPU->attributes = NORMAL_MEMORY;
    for (int i = 0; i <= REGION_COUNT + 1; i++) {
        const uintptr_t end = i <= REGION_COUNT ? (uintptr_t)fence(i) : (uintptr_t)board_stack_top;
        set_mpu_region(i, i ? (uintptr_t)platform_region(i - 1) : 0, end - GRANULE);
    }
    MPU->control = MPU_ON;
#else
    for (int i = 0; i <= REGION_COUNT; i++)
        set_mpu_region(i, (uintptr_t)fence(i), (__builtin_ctz(FENCE_BYTES) - 1) << 1);
    MPU->control = MPU_ON | MPU_ALLOWS_THE_REST;
#endif
    __asm volatile("dsb\n\tisb" ::: "memory");
}

static bool fences_intact(void) { return true; }
#else
static void raise_fences(void) {
    for (int i = 0; i <= REGION_COUNT; i++)
        memset(fence(i), FENCE_PAINT, FENCE_BYTES);
}

static bool fences_intact(void) {
    for (int i = 0; i <= REGION_COUNT; i++)
        for (int at = 0; at < FENCE_BYTES; at++)
            if (fence(i)[at] != FENCE_PAINT)
                return false;
    return true;
}
#endif

static jmp_buf recovery;

/* The CPU stays in its handler from here on, which is enough to report the failure. */
void board_fault(void) { longjmp(recovery, 1); }

bool platform_survives(void (*body)(void *), void *argument) {
    raise_fences();
    if (setjmp(recovery))
        return false;
    body(argument);
    return fences_intact();
}

void platform_print_problem(const nnpool_desc *desc) {
    printf("op %ld, dtype %ld, layout %ld, dialect %ld, flags 0x%lx, padding %ld, shape",
           (long)desc->op, (long)desc->dtype, (long)desc->layout, (long)desc->dialect,
           (unsigned long)desc->flags, (long)desc->padding);
    for (int i = 0; i < desc->rank; i++)
        printf(" %ld", (long)desc->shape[i]);
    for (int i = 0; i < desc->rank - 2; i++)
        printf("; window %ld stride %ld dilation %ld pads %ld %ld", (long)desc->window[i],
               (long)desc->stride[i], (long)desc->dilation[i], (long)desc->pad_before[i],
               (long)desc->pad_after[i]);
    printf("\n");
}

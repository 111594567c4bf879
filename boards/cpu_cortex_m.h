/* The part of startup.c that is for a Cortex-M and newlib. */
#ifndef BOARDS_CPU_CORTEX_M_H
#define BOARDS_CPU_CORTEX_M_H

#include "board.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

void initialise_monitor_handles(void);

/* Every other fault is disabled after a reset, and so becomes a hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vectors = {board_stack_top, board_reset, board_fault, board_fault};

/* The FPU and Helium are off after a reset. */
static void prepare_cpu(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    volatile uint32_t *const access_control = (volatile uint32_t *)0xE000ED88;
    *access_control |= 0xFU << 20;
    __asm volatile("dsb\n\tisb" ::: "memory");
#endif
}

static void prepare_c_library(void) {
    initialise_monitor_handles();
    /* A buffer would take heap, and a fault would lose what it holds. */
    (void)setvbuf(stdout, NULL, _IONBF, 0);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the emulator writes it
static bool read_command_line(char *line, int bytes) {
    enum { GET_COMMAND_LINE = 0x15 };
    uintptr_t request[] = {(uintptr_t)line, (uintptr_t)bytes};
    register int result __asm("r0") = GET_COMMAND_LINE;
    register uintptr_t *argument __asm("r1") = request;
    __asm volatile("bkpt 0xAB" : "+r"(result) : "r"(argument) : "memory");
    return result == 0;
}

#endif

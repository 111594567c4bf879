/* What a program may use of the start-up code and the link map. */
#ifndef BOARDS_BOARD_H
#define BOARDS_BOARD_H

extern char board_stack_top[];

void board_reset(void);

/* Handles a fault by exiting with status 70, unless the program defines its own. */
void board_fault(void);

/* A macro, so that it reads its user's frame. */
#ifdef __riscv
#define BOARD_READ_STACK_POINTER(pointer) __asm volatile("mv %0, sp" : "=r"(pointer))
#else
#define BOARD_READ_STACK_POINTER(pointer) __asm volatile("mov %0, sp" : "=r"(pointer))
#endif

#ifdef __riscv
/* CSRRW, by its encoding: whether rv32imc has that name depends on the assembler's version. */
#define BOARD_WRITE_CSR(number, value)                                                             \
    __asm volatile(".insn i 0x73, 1, zero, %0, %1" : : "r"(value), "i"(number) : "memory")
#endif

#endif

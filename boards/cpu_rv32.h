/* The part of startup.c that is for RV32 in machine mode and picolibc. */
#ifndef BOARDS_CPU_RV32_H
#define BOARDS_CPU_RV32_H

#include "board.h"

#include <semihost.h>
#include <stdbool.h>

/* The board starts here, with no stack. The linker must not reach gp's value through gp. */
__asm(".pushsection .text.init.enter, \"ax\"\n"
      ".global _start\n"
      "_start:\n"
      ".option push\n"
      ".option norelax\n"
      "la gp, __global_pointer$\n"
      ".option pop\n"
      "la sp, board_stack_top\n"
      "tail board_reset\n"
      ".popsection");

/* The low two bits of mtvec are a mode, so a handler is aligned beyond what code needs. */
__attribute__((aligned(4))) static void trap(void) { board_fault(); }

static void prepare_cpu(void) {
    enum { MTVEC = 0x305 };
    BOARD_WRITE_CSR(MTVEC, trap);
}

static void prepare_c_library(void) { __asm volatile("la tp, __tls_base" ::: "memory"); }

static bool read_command_line(char *line, int bytes) {
    return sys_semihost_get_cmdline(line, bytes) == 0;
}

#endif

/* Boots a Cortex-M into main(). Arguments, output and the exit status go by semihosting. */
#include "board.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FAULT_STATUS = 70, GET_COMMAND_LINE = 0x15, MOST_ARGUMENTS = 15 };

/* From sections.ld. */
extern char board_data[], board_data_end[], board_data_image[];
extern char board_bss[], board_bss_end[];

void initialise_monitor_handles(void);
void board_reset(void);
int main(int argc, char **argv);

/* The FPU and Helium are off after a reset. */
static void enable_coprocessors(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    volatile uint32_t *const access_control = (volatile uint32_t *)0xE000ED88;
    *access_control |= 0xFU << 20;
    __asm volatile("dsb\n\tisb" ::: "memory");
#endif
}

/* The image's path, and the words of QEMU's -append. Returns their count, or -1 if too long. */
static int read_arguments(char **argv) {
    static char line[1024];
    uintptr_t request[] = {(uintptr_t)line, sizeof line};
    register int result __asm("r0") = GET_COMMAND_LINE;
    register uintptr_t *argument __asm("r1") = request;
    __asm volatile("bkpt 0xAB" : "+r"(result) : "r"(argument) : "memory");
    if (result)
        return -1;
    int argc = 0;
    for (char *at = line; *at; at++) {
        if (*at == ' ')
            *at = '\0';
        else if (at == line || !at[-1])
            argv[argc++] = at;
        if (argc > MOST_ARGUMENTS)
            return -1;
    }
    return argc;
}

static void give_up(const char *message) {
    (void)write(STDERR_FILENO, message, strlen(message));
    _exit(FAULT_STATUS);
}

void board_reset(void) {
    enable_coprocessors();
    memcpy(board_data, board_data_image, (uintptr_t)board_data_end - (uintptr_t)board_data);
    memset(board_bss, 0, (uintptr_t)board_bss_end - (uintptr_t)board_bss);
    initialise_monitor_handles();
    /* A buffer would take heap, and a fault would lose what it holds. */
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    static char *argv[MOST_ARGUMENTS + 1];
    const int argc = read_arguments(argv);
    if (argc < 0)
        give_up("the command line is too long\n");
    _exit(main(argc, argv));
}

__attribute__((weak)) void board_fault(void) { give_up("the CPU faulted\n"); }

/* Every other fault is disabled after a reset, and so becomes a hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vectors = {board_stack_top, board_reset, board_fault, board_fault};

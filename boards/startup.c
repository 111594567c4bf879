/* Boots a Cortex-M into main(). Output and the exit status reach the host by semihosting. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { FAULT_STATUS = 70 };

/* From sections.ld. */
extern char board_data[], board_data_end[], board_data_image[];
extern char board_bss[], board_bss_end[], board_stack_top[];

void initialise_monitor_handles(void);
void board_reset(void);
int main(void);

/* The FPU and Helium are off after a reset. */
static void enable_coprocessors(void) {
#if defined(__ARM_FP) || defined(__ARM_FEATURE_MVE)
    volatile uint32_t *const access_control = (volatile uint32_t *)0xE000ED88;
    *access_control |= 0xFU << 20;
    __asm volatile("dsb\n\tisb" ::: "memory");
#endif
}

void board_reset(void) {
    enable_coprocessors();
    memcpy(board_data, board_data_image, (uintptr_t)board_data_end - (uintptr_t)board_data);
    memset(board_bss, 0, (uintptr_t)board_bss_end - (uintptr_t)board_bss);
    initialise_monitor_handles();
    /* A buffer would take heap, and a fault would lose what it holds. */
    (void)setvbuf(stdout, NULL, _IONBF, 0);
    _exit(main());
}

static void fault(void) {
    static const char message[] = "the CPU faulted\n";
    (void)write(STDERR_FILENO, message, sizeof message - 1);
    _exit(FAULT_STATUS);
}

/* Every other fault is disabled after a reset, and so becomes a hard fault. */
__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vectors = {board_stack_top, board_reset, fault, fault};

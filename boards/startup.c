/* Boots a board into main(). Arguments, output and the exit status go by semihosting. */
#include "board.h"

#ifdef __riscv
#include "cpu_rv32.h"
#else
#include "cpu_cortex_m.h"
#endif

#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { FAULT_STATUS = 70, MOST_ARGUMENTS = 15 };

/* From the link map. */
extern char board_data[], board_data_end[], board_data_image[];
extern char board_bss[], board_bss_end[];

int main(int argc, char **argv);

/* The image's path, and the words of QEMU's -append. Returns their count, or -1 if too long. */
static int read_arguments(char **argv) {
    static char line[1024];
    if (!read_command_line(line, sizeof line))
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
    prepare_cpu();
    memcpy(board_data, board_data_image, (uintptr_t)board_data_end - (uintptr_t)board_data);
    memset(board_bss, 0, (uintptr_t)board_bss_end - (uintptr_t)board_bss);
    prepare_c_library();
    static char *argv[MOST_ARGUMENTS + 1];
    const int argc = read_arguments(argv);
    if (argc < 0)
        give_up("the command line is too long\n");
    _exit(main(argc, argv));
}

__attribute__((weak)) void board_fault(void) { give_up("the CPU faulted\n"); }

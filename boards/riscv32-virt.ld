/* QEMU's virt board. All its memory is RAM, and the first part stands in for flash. */
__flash = 0x80000000;
__flash_size = 4M;
__ram = 0x80400000;
__ram_size = 4M;
__stack_size = 64K;

/* The C library keeps errno in thread-local storage, which its own layout provides. */
INCLUDE picolibc.ld

board_data = __data_start;
board_data_end = __data_end;
board_data_image = __data_source;
board_bss = __bss_start;
board_bss_end = __bss_end;
board_stack_top = __stack;

/* The layout on every Cortex-M board. The stack grows down from the end of RAM, towards the heap. */
ENTRY(board_reset)
SECTIONS {
    .text : {
        KEEP(*(.vectors))
        *(.text .text.* .rodata .rodata.*)
    } > CODE
    .ARM.exidx : { *(.ARM.exidx .ARM.exidx.*) } > CODE
    .data : ALIGN(8) {
        board_data = .;
        *(.data .data.*)
        board_data_end = .;
    } > RAM AT > CODE
    board_data_image = LOADADDR(.data);
    .bss (NOLOAD) : ALIGN(8) {
        board_bss = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(8);
        board_bss_end = .;
    } > RAM
    end = board_bss_end; /* Where newlib starts its heap. */
    board_stack_top = ORIGIN(RAM) + LENGTH(RAM);
}

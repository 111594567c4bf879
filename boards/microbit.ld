/* BBC micro:bit, with a Cortex-M0. Tests that enlarge the emulated RAM define board_ram_bytes. */
MEMORY {
    CODE (rx) : ORIGIN = 0x00000000, LENGTH = 256K
    RAM (rw)  : ORIGIN = 0x20000000, LENGTH = DEFINED(board_ram_bytes) ? board_ram_bytes : 16K
}
INCLUDE sections.ld

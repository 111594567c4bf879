/* Arm MPS3 with a Cortex-M55. */
MEMORY {
    CODE (rx) : ORIGIN = 0x00000000, LENGTH = 512K
    RAM (rw)  : ORIGIN = 0x21000000, LENGTH = 4M
}
INCLUDE sections.ld

#!/bin/sh
# Usage: run.sh microbit|mps2-an386|mps3-an547|riscv32-virt IMAGE [QEMU OPTIONS]
# Boots an ELF image on an emulated board. The exit status is main's, 70 after a fault, or 124 if
# the image runs for longer than BOARD_TIMEOUT seconds.
set -eu
board=${1:?name a board}
image=${2:?name an image}
shift 2
case $board in
riscv32-virt)
    # Ibex is RV32IMC, so any other extension's instruction faults. Without a character device,
    # picolibc's output would go to stderr.
    set -- qemu-system-riscv32 -M virt -cpu lowrisc-ibex -bios none \
        -chardev stdio,id=console -semihosting-config enable=on,chardev=console "$@"
    ;;
*) set -- qemu-system-arm -M "$board" -semihosting "$@" ;;
esac
exec timeout "${BOARD_TIMEOUT:-300}" "$@" -display none -monitor none -serial null \
    -kernel "$image" </dev/null

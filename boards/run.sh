#!/bin/sh
# Usage: run.sh microbit|mps2-an386|mps3-an547 IMAGE [QEMU OPTIONS]
# Boots an ELF image on an emulated board. The exit status is main's, 70 after a fault, or 124 if
# the image runs for longer than BOARD_TIMEOUT seconds.
set -eu
board=${1:?name a board}
image=${2:?name an image}
shift 2
exec timeout "${BOARD_TIMEOUT:-300}" qemu-system-arm -M "$board" -display none -monitor none \
    -serial null -semihosting -kernel "$image" "$@" </dev/null

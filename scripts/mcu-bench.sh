#!/bin/sh
# Usage: mcu-bench.sh count|limits FOLDER [CMAKE OPTIONS]
# Builds bench/mcu under FOLDER and runs it on the emulated boards. `count` writes FOLDER/mcu.tsv.
set -eu
mode=${1:?say count or limits}
folder=${2:?name a folder}
shift 2
mkdir -p "$folder"

FLASH_LIMIT=8192
SIZE_FIRST_FLASH_LIMIT=3072
STACK_LIMIT=512

# build CORE SIZE_FIRST [CMAKE OPTIONS]: sets `images` and `board`.
build() {
    tree=$folder/$1-size-first-$2
    toolchain=$PWD/cmake/toolchains/$1.cmake
    size_first=$2
    shift 2
    cmake -S . -B "$tree" --log-level=WARNING --toolchain "$toolchain" -DNNPOOL_WERROR=ON \
        -DNNPOOL_SIZE_FIRST="$size_first" "$@" >/dev/null
    MAKEFLAGS=-s cmake --build "$tree" --target "mcu_$mode" >/dev/null
    images=$tree/bench/mcu
    board=$(sed -n 's/^set(NNPOOL_BOARD \(.*\))$/\1/p' "$toolchain")
}

# boot IMAGE [QEMU OPTIONS]: leaves the output in IMAGE.out, and QEMU's own in IMAGE.err.
boot() {
    boards/run.sh "$board" "$@" >"$1.out" 2>"$1.err" || { cat "$1.out" "$1.err" >&2 && exit 1; }
}

count() {
    gcc -O2 -shared -fPIC bench/count/plugin.c -o "$folder/count.so"
    printf 'core\tlayer\tinstructions\n' >"$folder/mcu.tsv"
    for core in cortex-m4 cortex-m55; do
        build $core OFF "$@"
        image=$images/mcu_layers.elf
        boot "$image" -plugin "$folder/count.so"
        grep '^instructions ' "$image.err" | paste "$image.out" - |
            awk -v core=$core -v OFS='\t' '{ print core, $2, $4 }' >>"$folder/mcu.tsv"
    done
    awk -f bench/mcu/ratios.awk bench/mcu/cmsis-nn-baseline.tsv "$folder/mcu.tsv"
}

limits() {
    for core in cortex-m0 cortex-m4 cortex-m55; do
        for size_first in OFF ON; do
            build $core "$size_first" "$@"
            boot "$images/mcu_shapes.elf"
            stack=$(sed -n 's/^stack //p' "$images/mcu_shapes.elf.out")
            flash=$(arm-none-eabi-size "$images/mcu_flash.elf" | awk 'NR == 2 { print $1 + $2 }')
            limit=$FLASH_LIMIT
            [ "$size_first" = OFF ] || limit=$SIZE_FIRST_FLASH_LIMIT
            echo "$core, size-first $size_first: flash $flash of $limit, stack $stack of $STACK_LIMIT"
            [ "$flash" -le $limit ] && [ "$stack" -le $STACK_LIMIT ] && continue
            echo 'mcu-bench.sh: that is over a limit' >&2
            exit 1
        done
    done
}

case $mode in
count) count "$@" ;;
limits) limits "$@" ;;
*) echo "mcu-bench.sh: say count or limits, not $mode" >&2 && exit 2 ;;
esac

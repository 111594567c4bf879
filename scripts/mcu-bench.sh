#!/bin/sh
# Usage: mcu-bench.sh count|limits|all-limits FOLDER [CMAKE OPTIONS]
# Builds bench/mcu under FOLDER and runs it on the emulated boards. `count` writes FOLDER/mcu.tsv.
set -eu
mode=${1:?say count, limits or all-limits}
folder=${2:?name a folder}
shift 2
mkdir -p "$folder"

# build TARGET CORE BUILD [CMAKE OPTIONS]: sets `images`, `board` and `tools`.
build() {
    target=$1
    tree=$folder/$2-$3
    toolchain=$PWD/cmake/toolchains/cortex-$2.cmake tools=arm-none-eabi
    [ "$2" != rv32imc ] || toolchain=$PWD/cmake/toolchains/$2.cmake tools=riscv64-unknown-elf
    case $3 in
    size-first) type=Release option=-DNNPOOL_SIZE_FIRST=ON ;;
    O0 | Og) type=Debug option=-DCMAKE_C_FLAGS_DEBUG=-$3 ;;
    *) type=$3 option=-DNNPOOL_SIZE_FIRST=OFF ;;
    esac
    shift 3
    cmake -S . -B "$tree" --log-level=WARNING --toolchain "$toolchain" -DNNPOOL_WERROR=ON \
        -DCMAKE_BUILD_TYPE="$type" "$option" "$@" >/dev/null
    MAKEFLAGS=-s cmake --build "$tree" --target "$target" >/dev/null
    images=$tree/bench/mcu
    board=$(sed -n 's/^set(NNPOOL_BOARD \(.*\))$/\1/p' "$toolchain")
}

# boot IMAGE [QEMU OPTIONS]: leaves the output in IMAGE.out, and QEMU's own in IMAGE.err.
boot() {
    boards/run.sh "$board" "$@" >"$1.out" 2>"$1.err" || { cat "$1.out" "$1.err" >&2 && exit 1; }
}

# count_build CORE BUILD [CMAKE OPTIONS]: leaves each layer's name and three counts in FOLDER/BUILD.txt.
count_build() {
    build mcu_count "$@"
    image=$images/mcu_layers.elf
    ram=
    [ "$board" != microbit ] || ram=nrf51-soc.sram-size=262144
    boot "$image" -plugin "$folder/count.so" -append bench/mcu/layers.tsv ${ram:+-global "$ram"}
    sed -n 's/^instructions //p' "$image.err" | paste "$image.out" - - - >"$folder/$2.txt"
}

count() {
    gcc -O2 -shared -fPIC bench/count/plugin.c -o "$folder/count.so"
    printf 'core\tlayer\tdrop_in\tnnpool_run\tsize_first\tplain_loop\n' >"$folder/mcu.tsv"
    for core in m0 m4 m55 rv32imc; do
        count_build $core Release "$@"
        count_build $core size-first "$@"
        paste "$folder/Release.txt" "$folder/size-first.txt" |
            awk -v core=$core -v OFS='\t' '{ print core, $1, $2, $3, $6, $4 }' >>"$folder/mcu.tsv"
    done
    awk -f bench/mcu/ratios.awk bench/mcu/layers.tsv "$folder/mcu.tsv"
}

flash_of() {
    "$tools-size" "$images/mcu_flash_$1.elf" | awk 'NR == 2 { print $1 + $2 }'
}

# hold WHAT BYTES LIMIT
hold() {
    printf '  %s %s of %s' "$1" "$2" "$3"
    [ "$2" -le "$3" ] && return
    printf '\nmcu-bench.sh: that is over the limit\n' >&2
    exit 1
}

# check_limits CORE BUILD [CMAKE OPTIONS]. Optimised, flash stays within a fifth over release 1.0's,
# or on RV32IMC a tenth over its measured size.
check_limits() {
    stack=512
    case $1-$2 in
    *-O0 | *-Og) s8=32768 both=32768 stack=1536 ;;
    m0-size-first) s8=2635 both=3931 ;;
    m4-size-first) s8=2479 both=3859 ;;
    m55-size-first) s8=2428 both=3940 ;;
    rv32imc-size-first) s8=2490 both=3766 ;;
    rv32imc-*) s8=8324 both=15232 ;;
    m0-*) s8=4804 both=8899 ;;
    m4-*) s8=7012 both=11366 ;;
    *) s8=7051 both=12571 ;;
    esac
    build mcu_limits "$@"
    boot "$images/mcu_shapes.elf"
    read -r _ used reduce_used <"$images/mcu_shapes.elf.out"
    printf '%s %s:' "$1" "$2"
    hold 's8 flash' "$(flash_of s8)" $s8
    hold 'with s16' "$(flash_of s8_and_s16)" $both
    hold stack "$used" $stack
    hold 'reduce flash' "$(flash_of reduce)" $both
    hold 'reduce stack' "$reduce_used" $stack
    echo
}

# The Cortex-M55 takes the most in every build type, so it alone gets them all in `limits`.
limits() {
    for core in m0 m4 m55 rv32imc; do
        builds='Release size-first'
        [ $core != m55 ] || builds="$builds MinSizeRel O0 Og"
        [ $core != rv32imc ] || builds=Release
        [ "$mode" = limits ] || builds='Release size-first MinSizeRel RelWithDebInfo O0 Og'
        for each in $builds; do
            check_limits $core "$each" "$@"
        done
    done
}

case $mode in
count) count "$@" ;;
limits | all-limits) limits "$@" ;;
*) echo "mcu-bench.sh: say count, limits or all-limits, not $mode" >&2 && exit 2 ;;
esac

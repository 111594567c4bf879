#!/bin/sh
# Usage: try-device.sh [REPORT [BENCHMARK FLAGS...]]
# Tests and times the OpenCL kernels on this machine's best device, and writes all that it prints to
# REPORT. It fetches and installs nothing. It needs a C compiler, CMake, Python 3 and an OpenCL
# driver. If TORCH_PYTHON (default python3) has a PyTorch that finds the card, that is timed too.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
tree=${BUILD:-$root/build}/device
report=${1:-device-report.txt}
[ $# -eq 0 ] || shift
jobs=$(getconf _NPROCESSORS_ONLN)

build() {
    cmake -S "$root" -B "$tree" --log-level=WARNING -DNNPOOL_OPENCL=ON -DNNPOOL_CLI=OFF \
        -DNNPOOL_SHARED=OFF -DNNPOOL_TESTS=ON -DNNPOOL_TEST_WITH_CMOCKA=OFF &&
        cmake --build "$tree" --parallel "$jobs" --target opencl_runner opencl_recorded \
            opencl_formulas opencl_ties nnpool_bench_opencl
}

test_and_time() {
    ctest --test-dir "$tree" --label-regex opencl --parallel "$jobs" --verbose --no-tests=error &&
        "$tree/bench/opencl/nnpool_bench_opencl" --memory 8192 --tsv "$tree/times.tsv" "$@" \
            "$root/bench/layers.tsv" &&
        "${TORCH_PYTHON:-python3}" "$root/bench/opencl/pytorch.py" "$tree/times.tsv"
}

mkdir -p "$tree"
build > "$tree/build.log" 2>&1 || { cat "$tree/build.log" >&2 && exit 1; }
verdict='Every test passed, and every timed output was right.'
{ test_and_time "$@" 2>&1 && echo "$verdict"; } | tee "$report"
grep -qxF "$verdict" "$report"

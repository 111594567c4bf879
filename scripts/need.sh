#!/bin/sh
# Usage: need.sh PACKAGE...
# Makes sure that what these Debian packages provide is present, however it got there. Installs
# what is missing where there is apt, and names it elsewhere.
set -eu

has_command() { command -v "$1" >/dev/null; }

has_header() {
    # shellcheck disable=SC2086 # CC and CFLAGS may hold several words.
    echo "#include <$1>" | ${2:-${CC:-cc}} ${CFLAGS:-} -E -x c - >/dev/null
}

# Any will do but Intel's for GPUs, which comes with ocloc and may have no device to drive.
has_opencl_driver() {
    [ -n "${OCL_ICD_VENDORS:-}${OCL_ICD_FILENAMES:-}" ] ||
        grep -qv -e libigdrcl -e '^$' /etc/OpenCL/vendors/*.icd
}

is_present() {
    case $1 in
    gcc) has_command cc ;;
    binutils) has_command objdump ;;
    libc6-dev) has_header stdio.h ;;
    libpng-dev) has_header png.h ;;
    libcmocka-dev) has_header cmocka.h ;;
    libxnnpack-dev) has_header xnnpack.h ;;
    libpthreadpool-dev) has_header pthreadpool.h ;;
    ocl-icd-opencl-dev) has_header CL/cl.h ;;
    pocl-opencl-icd) has_opencl_driver ;;
    intel-opencl-icd) has_command ocloc ;;
    libclc-19) [ -e /usr/lib/clc/nvptx64--nvidiacl.bc ] ;;
    libomp-19-dev) has_header omp.h clang-19 ;;
    libclang-rt-19-dev) has_header sanitizer/asan_interface.h clang-19 ;;
    python3-venv) python3 -c 'import ensurepip, venv' ;;
    python3-dev) python3 -c 'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")' ;;
    gcc-aarch64-linux-gnu | gcc-arm-linux-gnueabihf) has_command "${1#gcc-}-gcc" ;;
    libc6-dev-arm64-cross) has_header stdio.h aarch64-linux-gnu-gcc ;;
    libc6-dev-armhf-cross) has_header stdio.h arm-linux-gnueabihf-gcc ;;
    libc6-dev-riscv64-cross) [ -e /usr/riscv64-linux-gnu/include/stdio.h ] ;;
    libgcc-12-dev-riscv64-cross) [ -e "$(clang-19 --target=riscv64-linux-gnu -print-libgcc-file-name)" ] ;;
    gcc-arm-none-eabi) has_command arm-none-eabi-gcc ;;
    libnewlib-arm-none-eabi) has_header newlib.h arm-none-eabi-gcc ;;
    gcc-riscv64-unknown-elf) has_command riscv64-unknown-elf-gcc ;;
    picolibc-riscv64-unknown-elf) has_header picolibc.h 'riscv64-unknown-elf-gcc --specs=picolibc.specs' ;;
    qemu-system-misc) has_command qemu-system-riscv32 ;;
    lld-19) has_command wasm-ld-19 ;;
    wasi-libc) has_header wasi/api.h 'clang-19 --target=wasm32-wasi' ;;
    libclang-rt-19-dev-wasm32) [ -e "$(clang-19 --target=wasm32-wasi -print-libgcc-file-name)" ] ;;
    nodejs) has_command node ;;
    wine64) has_command wine64 || [ -x /usr/lib/wine/wine64 ] ;;
    abigail-tools) has_command abidiff ;;
    gcc-mingw-w64-x86-64-win32) has_command x86_64-w64-mingw32-gcc ;;
    bochsbios) [ -e /usr/share/bochs/BIOS-bochs-latest ] ;;
    vgabios) [ -e /usr/share/bochs/VGABIOS-lgpl-latest ] ;;
    bochs-term) ls /usr/lib/*/bochs/plugins/libbx_term_gui.so* >/dev/null ;;
    qemu-user) has_command qemu-x86_64 ;;
    *) has_command "$1" ;;
    esac 2>/dev/null
}

missing=
for package; do
    is_present "$package" || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if ! has_command apt-get; then
    echo "Please install these (named as in Debian), then try again:$missing" >&2
    exit 1
fi

as_root=
if [ "$(id -u)" -ne 0 ]; then
    if ! has_command sudo; then
        echo "Packages are missing. As root, run: apt-get install$missing" >&2
        exit 1
    fi
    as_root=sudo
fi

echo "Installing missing packages with ${as_root:+sudo }apt-get:$missing"
# apt fails if it is running already, so the checks that run side by side take turns.
exec 9</etc/apt
flock 9
# One unreachable source fails the update, though the others may have all that is needed.
$as_root apt-get update -qq || true
# shellcheck disable=SC2086 # One word for each package.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing

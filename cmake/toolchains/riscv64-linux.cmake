# 64-bit RISC-V Linux, with clang and Debian's cross libraries. Tests run under qemu-user.
# Only the vector kernels are built for RVV, so the library also runs on a core without it.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR riscv64)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_C_COMPILER_TARGET riscv64-linux-gnu)
set(CMAKE_C_FLAGS_INIT -march=rv64gc)
set(CMAKE_EXE_LINKER_FLAGS_INIT -fuse-ld=lld-19)
set(CMAKE_SHARED_LINKER_FLAGS_INIT -fuse-ld=lld-19)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -fuse-ld=lld-19)
# The environment variable QEMU_CPU chooses the core, and so the length of its vectors.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-riscv64 -L /usr/riscv64-linux-gnu)

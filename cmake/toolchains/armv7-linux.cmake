# 32-bit Arm Linux, with Debian's gcc-arm-linux-gnueabihf. Tests run under qemu-user.
# Only the vector kernels are built for NEON, so the library also runs on a CPU without it.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR armv7)
set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)
# The Cortex-A8 has none of the optional instructions.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-arm -cpu cortex-a8 -L /usr/arm-linux-gnueabihf)

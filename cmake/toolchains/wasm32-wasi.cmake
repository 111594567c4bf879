# WebAssembly with SIMD128, with Debian's clang-19, lld-19 and wasi-libc. Tests run under Node.
set(CMAKE_SYSTEM_NAME Generic) # CMake knows WASI only from 3.31 on.
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)
set(CMAKE_C_FLAGS_INIT -msimd128)
# The stack comes first in memory, so that overflowing it traps.
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,--stack-first,-z,stack-size=1048576)
set(CMAKE_CROSSCOMPILING_EMULATOR node --no-warnings ${CMAKE_CURRENT_LIST_DIR}/../../scripts/run-wasi.mjs)

set(NNPOOL_FREESTANDING OFF CACHE BOOL "WASI has a C library")
set(NNPOOL_OPENMP OFF CACHE BOOL "WASI has no threads")
set(NNPOOL_SHARED OFF CACHE BOOL "WASI has no shared libraries")
set(NNPOOL_CLI OFF CACHE BOOL "The command needs libpng")

# What the Cortex-M toolchain files share. Each sets NNPOOL_CPU_FLAGS and NNPOOL_BOARD first.
# GCC compiles, or with -DNNPOOL_CLANG=clang-19 that clang does. GCC links either way.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES NNPOOL_CLANG)
set(CMAKE_C_FLAGS_INIT "${NNPOOL_CPU_FLAGS} -ffunction-sections -fdata-sections")

if(NNPOOL_CLANG)
  set(CMAKE_C_COMPILER ${NNPOOL_CLANG})
  set(CMAKE_C_COMPILER_TARGET arm-none-eabi)
  # Use GCC's C library, and its size of enums.
  execute_process(COMMAND arm-none-eabi-gcc -print-file-name=../../../arm-none-eabi/include
                  OUTPUT_VARIABLE newlib OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${newlib} newlib)
  string(APPEND CMAKE_C_FLAGS_INIT " -isystem ${newlib} -fshort-enums")
  set(CMAKE_C_LINK_EXECUTABLE "arm-none-eabi-gcc ${NNPOOL_CPU_FLAGS} -Wl,-z,noexecstack \
<LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")
else()
  set(CMAKE_C_COMPILER arm-none-eabi-gcc)
endif()

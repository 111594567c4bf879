# Cortex-M0: the plain C kernels.
set(CMAKE_SYSTEM_PROCESSOR cortex-m0)
set(NNPOOL_CPU_FLAGS "-mcpu=cortex-m0 -mthumb -mfloat-abi=soft")
set(NNPOOL_BOARD microbit)
include(${CMAKE_CURRENT_LIST_DIR}/cortex-m.cmake)

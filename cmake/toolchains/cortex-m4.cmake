# Cortex-M4 with its FPU: the DSP kernels.
set(CMAKE_SYSTEM_PROCESSOR cortex-m4)
set(NNPOOL_CPU_FLAGS "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16")
set(NNPOOL_BOARD mps2-an386)
include(${CMAKE_CURRENT_LIST_DIR}/cortex-m.cmake)

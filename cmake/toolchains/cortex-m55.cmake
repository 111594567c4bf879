# Cortex-M55: the Helium kernels. The soft float ABI would turn Helium off.
set(CMAKE_SYSTEM_PROCESSOR cortex-m55)
set(NNPOOL_CPU_FLAGS "-mcpu=cortex-m55 -mthumb -mfloat-abi=hard")
set(NNPOOL_BOARD mps3-an547)
include(${CMAKE_CURRENT_LIST_DIR}/cortex-m.cmake)

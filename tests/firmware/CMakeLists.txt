include_directories(../runner)

foreach(side before after)
  add_plain_test(fence_${side} test_fence_${side} SOURCES fences.c LIBRARIES nnpool_trials
                 BOARD_ARGUMENTS ${side})
endforeach()

# These keep the board's true RAM.
nnpool_add_firmware(test_stack stack.c)
target_link_libraries(test_stack PRIVATE nnpool)
add_test(NAME stack COMMAND test_stack)

if("${NNPOOL_OPS} ${NNPOOL_DTYPES} ${NNPOOL_DIALECTS}" STREQUAL "MAX,AVG S8 TFLITE")
  target_compile_definitions(test_stack PRIVATE INT8_ONLY)
  nnpool_add_firmware(test_switches switches.c)
  target_link_libraries(test_switches PRIVATE nnpool)
  add_test(NAME switches COMMAND test_switches)
endif()

if(NNPOOL_BOARD MATCHES "^(microbit|riscv32-virt)$")
  nnpool_add_firmware(test_no_floats no_floats.c)
  target_link_libraries(test_no_floats PRIVATE nnpool)
  add_test(NAME no_floats
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/no-floats.sh ${NNPOOL_BOARD}
                   $<TARGET_FILE:test_no_floats>)
endif()

# Fails if the compiler's flags have quietly turned the core's extension off.
set(kernel_on_microbit plain-window_2d)
set(kernel_on_mps2-an386 dsp-window_2d)
set(kernel_on_mps3-an547 helium-window_2d)
set(kernel_on_riscv32-virt plain-window_2d)
set(ram_on_microbit -global nrf51-soc.sram-size=262144)
if(kernel_on_${NNPOOL_BOARD})
  add_test(NAME tuned_kernel COMMAND kernel_runner ${ram_on_${NNPOOL_BOARD}}
           -append "--kernel ${kernel_on_${NNPOOL_BOARD}} --seed 2 --count 200")
endif()

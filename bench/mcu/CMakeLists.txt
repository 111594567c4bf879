# Firmware that measures and checks the CMSIS-NN drop-in. scripts/mcu-bench.sh runs it.
foreach(name layers shapes)
  nnpool_add_firmware(mcu_${name} ${name}.c call.c)
  target_link_libraries(mcu_${name} PRIVATE nnpool_cmsis_nn)
endforeach()

# Only the int8 functions and all that they call, from the C library and libgcc too.
add_executable(mcu_flash flash.c)
target_link_libraries(mcu_flash PRIVATE nnpool_cmsis_nn)
target_link_options(mcu_flash PRIVATE -nostartfiles -Wl,--gc-sections,--entry=entries)
set_target_properties(mcu_flash PROPERTIES SUFFIX .elf)

# What each of the script's modes needs.
add_custom_target(mcu_count DEPENDS mcu_layers)
add_custom_target(mcu_limits DEPENDS mcu_shapes mcu_flash)

if(NNPOOL_BOARD STREQUAL mps3-an547)
  nnpool_add_firmware(mcu_subnormals subnormals.c)
  target_link_libraries(mcu_subnormals PRIVATE nnpool)
  add_custom_target(mcu_check_subnormals COMMAND mcu_subnormals 1>&2)
  add_dependencies(mcu_limits mcu_check_subnormals)
endif()

# Firmware that measures and checks the CMSIS-NN drop-in and MEAN. scripts/mcu-bench.sh runs it.
foreach(name layers shapes)
  nnpool_add_firmware(mcu_${name} ${name}.c call.c)
  target_link_libraries(mcu_${name} PRIVATE nnpool_cmsis_nn nnpool_tflite_micro)
endforeach()
target_sources(mcu_layers PRIVATE plain_loop.c)
set_source_files_properties(plain_loop.c PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(mcu_layers PRIVATE nnpool)
target_link_options(mcu_layers BEFORE PRIVATE LINKER:--defsym=board_ram_bytes=262144)

# What each of the script's modes needs.
add_custom_target(mcu_count DEPENDS mcu_layers)
add_custom_target(mcu_limits DEPENDS mcu_shapes)

# Only some functions and all that they call, from the C library and libgcc too.
foreach(name s8 s8_and_s16 reduce)
  add_executable(mcu_flash_${name} flash.c)
  target_link_libraries(mcu_flash_${name} PRIVATE nnpool_cmsis_nn nnpool_tflite_micro)
  target_link_options(mcu_flash_${name} PRIVATE -nostartfiles
                      LINKER:--gc-sections,--entry=${name}_entries)
  set_target_properties(mcu_flash_${name} PROPERTIES SUFFIX .elf)
  add_dependencies(mcu_limits mcu_flash_${name})
endforeach()

# It needs the whole core, so one build type has to do.
if(NNPOOL_BOARD STREQUAL mps3-an547 AND CMAKE_BUILD_TYPE STREQUAL Release)
  nnpool_add_firmware(mcu_subnormals subnormals.c)
  target_link_libraries(mcu_subnormals PRIVATE nnpool)
  add_custom_target(mcu_check_subnormals COMMAND mcu_subnormals 1>&2)
  add_dependencies(mcu_limits mcu_check_subnormals)
endif()

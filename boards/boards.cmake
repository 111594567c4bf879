# Programs for the emulated board that the toolchain file names.

# The emulator of every executable that follows, so that add_test() boots it.
set(CMAKE_CROSSCOMPILING_EMULATOR ${CMAKE_CURRENT_LIST_DIR}/run.sh ${NNPOOL_BOARD})

# Builds NAME.elf from sources that define main() and may call printf.
function(nnpool_add_firmware name)
  set(boards ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_executable(${name} ${ARGN} ${boards}/startup.c)
  target_include_directories(${name} PRIVATE ${boards})
  set(semihosting --specs=nano.specs --specs=rdimon.specs)
  if(NNPOOL_BOARD STREQUAL riscv32-virt)
    set(semihosting --oslib=semihost)
  endif()
  target_link_options(${name} PRIVATE -nostartfiles ${semihosting}
                      -L${boards} -T${NNPOOL_BOARD}.ld LINKER:--gc-sections
                      LINKER:-Map=$<TARGET_FILE:${name}>.map)
  set_target_properties(${name} PROPERTIES SUFFIX .elf
                        LINK_DEPENDS "${boards}/${NNPOOL_BOARD}.ld;${boards}/sections.ld")
endfunction()

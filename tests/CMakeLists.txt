# A program that needs no more than printf, and so also runs on an emulated board.
function(add_plain_test test program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" BOARD_ARGUMENTS "SOURCES;LIBRARIES")
  set(options)
  if(NNPOOL_BOARD)
    nnpool_add_firmware(${program} ${arg_SOURCES})
    if(arg_BOARD_ARGUMENTS)
      list(APPEND options -append ${arg_BOARD_ARGUMENTS})
    endif()
  else()
    add_executable(${program} ${arg_SOURCES})
  endif()
  # The tests' buffers outgrow a real micro:bit.
  if(NNPOOL_BOARD STREQUAL microbit)
    target_link_options(${program} BEFORE PRIVATE LINKER:--defsym=board_ram_bytes=262144)
    list(APPEND options -global nrf51-soc.sram-size=262144)
  endif()
  target_link_libraries(${program} PRIVATE ${arg_LIBRARIES})
  add_test(NAME ${test} COMMAND ${program} ${options})
endfunction()

add_compile_definitions(_DEFAULT_SOURCE) # mmap, sigaction and fork under strict C11
if(NOT TARGET nnpool_reference)
  add_subdirectory(reference)
endif()
add_subdirectory(runner)
add_subdirectory(recorded)
add_subdirectory(formulas)
add_subdirectory(wrappers)
add_subdirectory(drop_ins)
add_plain_test(st test_st SOURCES test_st.c LIBRARIES nnpool_st)

# Compiled in, as a board has no files.
add_custom_command(OUTPUT choices_table.c VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFILES=${CMAKE_CURRENT_SOURCE_DIR}/choices.txt -DNAME=choices_table
          -DOUTPUT=choices_table.c -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS choices.txt ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_plain_test(choices test_choices SOURCES test_choices.c choices_table.c LIBRARIES nnpool)
set_tests_properties(choices PROPERTIES SKIP_RETURN_CODE 77)

if(NNPOOL_BOARD)
  add_subdirectory(firmware)
  return()
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL wasm32 OR WIN32) # The rest need cmocka and threads.
  return()
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL riscv64 AND CMAKE_CROSSCOMPILING) # Debian 12 has no cmocka for it.
  add_plain_test(rounding_mode test_rounding_mode SOURCES test_rounding_mode.c LIBRARIES nnpool m)
  return()
endif()

option(NNPOOL_TEST_WITH_CMOCKA "Also build the tests that need cmocka and OpenCL's headers" ON)
if(NOT NNPOOL_TEST_WITH_CMOCKA)
  add_subdirectory(opencl)
  return()
endif()

find_package(Threads REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_library(nnpool_test_support STATIC support.c)
target_include_directories(nnpool_test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(nnpool_test_support PUBLIC nnpool_trials ${CMOCKA_LIBRARY} Threads::Threads)

foreach(name abi address_space axes buffers compare descriptors every_sum extremes float_modes
             general half_floats huge in_place large_windows limits long_drop_in peer_defects
             plain_integers planted_bugs plans scales small_planes stack threads traits)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE nnpool_test_support)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
set_tests_properties(every_sum general huge PROPERTIES LABELS long)
target_link_libraries(test_long_drop_in PRIVATE nnpool_cmsis_nn)
if(CMAKE_C_FLAGS MATCHES -fsanitize)
  target_compile_definitions(test_stack PRIVATE SANITIZED)
endif()
# Binding a symbol at its first call would count the loader's stack as the library's.
set_tests_properties(stack PROPERTIES ENVIRONMENT LD_BIND_NOW=1)
# Needs gigabytes, so only `make check-billions` builds and runs it.
add_executable(test_billions EXCLUDE_FROM_ALL test_billions.c)
target_link_libraries(test_billions PRIVATE nnpool_test_support)
set_tests_properties(threads PROPERTIES ENVIRONMENT
                     "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/lsan.supp'")

if(NNPOOL_HAS_OPENCL)
  add_subdirectory(opencl_library)
endif()
if(NNPOOL_CAN_LINK_OPENCL)
  add_subdirectory(opencl)
elseif(NNPOOL_HAS_OPENCL AND NOT CMAKE_CROSSCOMPILING)
  message(WARNING "Skipping tests/opencl, which needs OpenCL's headers and loader")
endif()
if(NOT CMAKE_CROSSCOMPILING AND NOT NNPOOL_FREESTANDING)
  add_subdirectory(faults)
  add_subdirectory(graph)
endif()
add_subdirectory(packaging)
add_subdirectory(fuzz)

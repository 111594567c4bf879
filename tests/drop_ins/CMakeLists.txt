add_library(nnpool_test_layers STATIC layers.c)
target_link_libraries(nnpool_test_layers PUBLIC nnpool_trials)
target_include_directories(nnpool_test_layers PUBLIC ../../compat/cmsis-nn/include)

add_plain_test(reduce test_reduce SOURCES reduce.c LIBRARIES nnpool::tflite_micro nnpool_test_layers)
add_plain_test(cmsis_nn test_cmsis_nn SOURCES cmsis_nn.c LIBRARIES nnpool::cmsis_nn nnpool_test_layers)
add_plain_test(cmsis_nn_f32 test_cmsis_nn_f32 SOURCES cmsis_nn_f32.c
               LIBRARIES nnpool::cmsis_nn nnpool_test_layers)
add_plain_test(esp_nn test_esp_nn SOURCES esp_nn.c LIBRARIES nnpool::esp_nn nnpool_test_layers)

# Against stand-ins for the two generations of nnacl's headers.
if(NOT NNPOOL_BOARD)
  foreach(version early late)
    add_plain_test(nnacl_${version} test_nnacl_${version} LIBRARIES nnpool_records nnpool_test_layers
                   SOURCES nnacl.c ${PROJECT_SOURCE_DIR}/compat/nnacl/pooling_int8.c)
    target_include_directories(test_nnacl_${version} PRIVATE nnacl_${version})
  endforeach()
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(links)
endif()

# The same tests on the amalgamation, which gets no flags but the CPU's and the warnings.
string(COMPARE EQUAL "${CMAKE_CROSSCOMPILING}" FALSE is_native)
option(NNPOOL_TEST_AMALGAMATION "Build and test the amalgamation too" ${is_native})
set(NNPOOL_AMALGAMATION_FLAGS "" CACHE STRING "More flags for it, as in -O0")
if(NNPOOL_TEST_AMALGAMATION)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  set(script ${PROJECT_SOURCE_DIR}/scripts/amalgamate.py)
  add_custom_command(OUTPUT nnpool_mcu.c nnpool_mcu.h VERBATIM
                     COMMAND Python3::Interpreter ${script} .
                     DEPENDS ${script} nnpool_cmsis_nn nnpool_tflite_micro)
  add_library(nnpool_amalgamation OBJECT nnpool_mcu.c)
  get_target_property(flags nnpool_amalgamation COMPILE_OPTIONS)
  list(FILTER flags EXCLUDE REGEX ^-f)
  set_target_properties(nnpool_amalgamation PROPERTIES
                        COMPILE_OPTIONS "${flags};${NNPOOL_AMALGAMATION_FLAGS}")
  target_include_directories(nnpool_amalgamation INTERFACE ../../compat/cmsis-nn/include
                             ../../compat/tflite-micro/include)
  add_custom_target(amalgamation_tests)
  foreach(source reduce.c cmsis_nn_f32.c cmsis_nn.c ../recorded/cmsis_nn.c)
    string(REGEX REPLACE "\\.\\./|\\.c$" "" name ${source})
    string(REPLACE / _ name amalgamated_${name})
    add_plain_test(${name} test_${name} SOURCES ${source}
                   LIBRARIES nnpool_amalgamation nnpool_records nnpool_test_layers)
    add_dependencies(amalgamation_tests test_${name})
  endforeach()
endif()

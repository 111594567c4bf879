add_library(nnpool_device_trials STATIC cover.c device_trial.c draw_for_device.c fenced.c pretend.c)
target_include_directories(nnpool_device_trials PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(nnpool_device_trials PUBLIC nnpool_records)

function(add_device_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS opencl SKIP_RETURN_CODE 77 COST 100
                       ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache)
endfunction()

foreach(name runner recorded formulas ties)
  add_executable(opencl_${name} ${name}.c)
  target_link_libraries(opencl_${name} PRIVATE nnpool_device_trials)
endforeach()
target_link_libraries(opencl_formulas PRIVATE nnpool_formula_trials)

add_device_test(opencl_kernels opencl_runner --thorough)
add_device_test(opencl_recorded opencl_recorded opencl-direct)
add_device_test(opencl_formulas opencl_formulas)
add_device_test(opencl_ties opencl_ties)

if(NOT NNPOOL_TEST_WITH_CMOCKA)
  return()
endif()

set(bench ${PROJECT_SOURCE_DIR}/bench)
add_library(nnpool_listed_layers STATIC listed.c ${bench}/layers.c ${bench}/memory.c ${bench}/problem.c)
target_include_directories(nnpool_listed_layers PRIVATE ${bench})
target_compile_definitions(nnpool_listed_layers PRIVATE BENCH_FOLDER="${bench}")
target_link_libraries(nnpool_listed_layers PUBLIC nnpool nnpool_reference)

add_executable(opencl_gpu_programs gpu_programs.c)
target_link_libraries(opencl_gpu_programs PRIVATE nnpool_listed_layers nnpool_device_trials)

add_executable(test_opencl_work test_work.c)
target_include_directories(test_opencl_work PRIVATE ..)
target_link_libraries(test_opencl_work PRIVATE nnpool_test_support nnpool_listed_layers
                      nnpool_device_trials)
add_test(NAME opencl_work COMMAND test_opencl_work)

# These link OpenCL themselves, as a runtime does.
add_executable(opencl_over_read over_read.c)
add_executable(test_opencl_host test_host.c)
foreach(name opencl_over_read test_opencl_host)
  target_compile_definitions(${name} PRIVATE CL_TARGET_OPENCL_VERSION=120)
  target_link_libraries(${name} PRIVATE nnpool_device_trials OpenCL::OpenCL)
endforeach()
target_include_directories(test_opencl_host PRIVATE ..)
target_link_libraries(test_opencl_host PRIVATE nnpool_test_support nnpool_failing_heap)
add_device_test(opencl_host test_opencl_host)

# These reach OpenCL through the library's own table of functions, and replace some of them.
foreach(name cache launch_sizes)
  add_executable(test_opencl_${name} test_${name}.c)
  target_include_directories(test_opencl_${name} PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(test_opencl_${name} PRIVATE nnpool_test_support)
  add_device_test(opencl_${name} test_opencl_${name})
endforeach()
target_link_libraries(test_opencl_cache PRIVATE nnpool_failing_heap)
set_property(TEST opencl_cache APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread")

find_package(ZLIB REQUIRED)
add_executable(test_inflate test_inflate.c)
target_include_directories(test_inflate PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_inflate PRIVATE
                           SOURCE_TEXT="${PROJECT_BINARY_DIR}/src/opencl_source.c.txt")
target_link_libraries(test_inflate PRIVATE nnpool_test_support ZLIB::ZLIB)
add_test(NAME inflate COMMAND test_inflate)

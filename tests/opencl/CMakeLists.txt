add_library(nnpool_device_trials STATIC device_trial.c fenced.c usual_programs.c)
target_include_directories(nnpool_device_trials PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(nnpool_device_trials PUBLIC CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(nnpool_device_trials PUBLIC nnpool_records OpenCL::OpenCL)

foreach(name runner recorded formulas over_read)
  add_executable(opencl_${name} ${name}.c)
  target_link_libraries(opencl_${name} PRIVATE nnpool_device_trials)
endforeach()
target_link_libraries(opencl_formulas PRIVATE nnpool_formula_trials)

add_executable(test_opencl_host test_host.c)
target_include_directories(test_opencl_host PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_opencl_host PRIVATE nnpool_test_support nnpool_device_trials
                      nnpool_failing_heap)

function(add_device_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS opencl SKIP_RETURN_CODE 77 COST 100
                       ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache)
endfunction()

add_device_test(opencl_kernels opencl_runner --thorough)
add_device_test(opencl_recorded opencl_recorded)
add_device_test(opencl_formulas opencl_formulas)
add_device_test(opencl_inexact_division opencl_runner --inexact-division --kernel opencl-direct)
add_device_test(opencl_host test_opencl_host)

# libFuzzer's targets. Without NNPOOL_FUZZ they are still compiled, for their warnings.
add_library(nnpool_fuzz_support STATIC bytes.c graph_run.c)
target_include_directories(nnpool_fuzz_support PUBLIC ..)
target_link_libraries(nnpool_fuzz_support PUBLIC nnpool_test_support)

set(names descriptors graph)
if(TARGET nnpool_cli_parts)
  list(APPEND names flags npy)
  target_link_libraries(nnpool_fuzz_support PUBLIC nnpool_cli_parts)
endif()

add_custom_target(fuzzers)
foreach(name ${names})
  add_library(fuzz_${name}_objects OBJECT ${name}.c)
  target_link_libraries(fuzz_${name}_objects PUBLIC nnpool_fuzz_support)
  if(NNPOOL_FUZZ)
    add_executable(fuzz_${name} EXCLUDE_FROM_ALL)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_${name}_objects)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${name})
  endif()
endforeach()

add_executable(blind_descriptors EXCLUDE_FROM_ALL blind.c)
target_link_libraries(blind_descriptors PRIVATE fuzz_descriptors_objects)

# The code that reads input guides the fuzzer. Counters in the vector kernels would slow the tests
# that share this tree, so they guide it only where CMAKE_C_FLAGS says so. The judges never do.
if(NNPOOL_FUZZ)
  foreach(name nnpool_core nnpool_graph nnpool_cli_parts fuzz_graph_objects)
    target_compile_options(${name} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endforeach()
  foreach(name nnpool_reference nnpool_trials nnpool_test_support)
    target_compile_options(${name} PRIVATE -fno-sanitize=fuzzer-no-link)
  endforeach()
endif()

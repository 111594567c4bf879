add_library(nnpool_graph_support STATIC models.c network.c)
target_include_directories(nnpool_graph_support PUBLIC ..)
target_link_libraries(nnpool_graph_support PUBLIC nnpool_test_support nnpool_shortage)

foreach(name conventions forms networks reading refusals resources)
  add_executable(test_graph_${name} test_${name}.c)
  target_link_libraries(test_graph_${name} PRIVATE nnpool_graph_support)
  add_test(NAME graph_${name} COMMAND test_graph_${name})
  set_tests_properties(graph_${name} PROPERTIES LABELS graph ENVIRONMENT
                       "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/../lsan.supp'")
endforeach()
target_link_libraries(test_graph_resources PRIVATE nnpool_failing_heap)

if(NNPOOL_HAS_OPENCL)
  # A driver's compiler keeps memory until the process ends.
  set(environment POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache ASAN_OPTIONS=detect_leaks=0)
  foreach(name forms networks resources)
    add_test(NAME graph_${name}_opencl COMMAND test_graph_${name} --opencl)
    set_tests_properties(graph_${name}_opencl PROPERTIES LABELS "graph;opencl" SKIP_RETURN_CODE 77
                         COST 100 ENVIRONMENT "${environment}")
  endforeach()
endif()

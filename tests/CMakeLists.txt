find_package(Threads REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_compile_definitions(_DEFAULT_SOURCE) # mmap, sigaction and fork under strict C11
if(NOT TARGET nnpool_reference)
  add_subdirectory(reference)
endif()
add_subdirectory(runner)
add_subdirectory(recorded)

add_library(nnpool_test_support STATIC support.c)
target_include_directories(nnpool_test_support SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(nnpool_test_support PUBLIC nnpool_trials ${CMOCKA_LIBRARY} Threads::Threads)

foreach(name abi buffers compare descriptors every_sum extremes float_modes half_floats huge
             peer_defects planted_bugs plans threads)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE nnpool_test_support)
  add_test(NAME ${name} COMMAND test_${name})
endforeach()
set_tests_properties(threads PROPERTIES ENVIRONMENT
                     "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/lsan.supp'")

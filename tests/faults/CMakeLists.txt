add_library(nnpool_shortage STATIC shortage.c)
target_include_directories(nnpool_shortage PUBLIC . ..)
target_include_directories(nnpool_shortage SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(nnpool_shortage PUBLIC ${CMOCKA_LIBRARY})

add_library(nnpool_failing_heap OBJECT failing_heap.c)
target_link_libraries(nnpool_failing_heap PUBLIC nnpool_shortage)
target_link_options(nnpool_failing_heap INTERFACE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free)

add_executable(test_library_memory test_library_memory.c)
target_link_libraries(test_library_memory PRIVATE nnpool_test_support nnpool_failing_heap)
add_test(NAME library_memory COMMAND test_library_memory)
set_tests_properties(library_memory PROPERTIES ENVIRONMENT
                     "LSAN_OPTIONS=suppressions='${PROJECT_SOURCE_DIR}/tests/lsan.supp'")

if(TARGET nnpool_cli_parts)
  find_package(PNG 1.6 REQUIRED)
  add_executable(test_command_memory test_command_memory.c)
  target_link_libraries(test_command_memory PRIVATE nnpool_cli_parts nnpool_failing_heap PNG::PNG)
  target_link_options(test_command_memory PRIVATE LINKER:--wrap=fopen64,--wrap=fdopen
    LINKER:--wrap=png_create_read_struct,--wrap=png_create_write_struct)
  add_test(NAME command_memory COMMAND test_command_memory)
endif()

add_executable(test_sharing EXCLUDE_FROM_ALL test_sharing.c)
target_link_libraries(test_sharing PRIVATE nnpool_graph_support)

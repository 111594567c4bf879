find_package(PNG 1.6 REQUIRED)

# Everything but main(), so that the parsers can also be linked into a test.
add_library(nnpool_cli_parts STATIC
  arguments.c bench.c commands.c compare.c device.c explain.c failure.c flags.c help.c info.c job.c
  load.c npy.c npy_header.c picture.c raw.c report.c run.c staged_file.c tensor.c tensor_file.c
  values.c)
target_compile_definitions(nnpool_cli_parts PUBLIC _XOPEN_SOURCE=700 _FILE_OFFSET_BITS=64)
target_include_directories(nnpool_cli_parts INTERFACE .)
target_link_libraries(nnpool_cli_parts PUBLIC nnpool PRIVATE PNG::PNG)

add_executable(nnpool_cli main.c)
target_link_libraries(nnpool_cli PRIVATE nnpool_cli_parts)
set_target_properties(nnpool_cli PROPERTIES
  OUTPUT_NAME nnpool RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

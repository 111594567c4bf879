# It holds its own copy of the loops, so that firmware links this library alone.
set(loops integer.c layer.c long_average.c sweep.c)
list(TRANSFORM loops PREPEND ${PROJECT_SOURCE_DIR}/src/cpu/masked/)
add_library(nnpool_cmsis_nn STATIC buffer_size.c pool.c ${loops})
add_library(nnpool::cmsis_nn ALIAS nnpool_cmsis_nn)
target_include_directories(nnpool_cmsis_nn PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
target_compile_options(nnpool_cmsis_nn PRIVATE ${NNPOOL_MCU_OPTIONS})
set_target_properties(nnpool_cmsis_nn PROPERTIES EXPORT_NAME cmsis_nn
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

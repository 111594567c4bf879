add_library(nnpool_st STATIC pool.c)
add_library(nnpool::st ALIAS nnpool_st)
target_include_directories(nnpool_st PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(nnpool_st PRIVATE nnpool)
set_target_properties(nnpool_st PROPERTIES EXPORT_NAME st
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

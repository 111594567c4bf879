add_executable(nnpool_proportion draw.c main.c)
target_include_directories(nnpool_proportion PRIVATE .. ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(nnpool_proportion PRIVATE nnpool m)

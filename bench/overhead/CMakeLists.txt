add_executable(nnpool_overhead main.c)
target_include_directories(nnpool_overhead PRIVATE ..)
target_link_libraries(nnpool_overhead PRIVATE nnpool)

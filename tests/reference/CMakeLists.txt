# Takes the descriptor's definition from the public header, and links none of the library.
add_library(nnpool_reference STATIC dialects.c geometry.c pool.c values.c)
target_include_directories(nnpool_reference PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(nnpool_reference PUBLIC m)

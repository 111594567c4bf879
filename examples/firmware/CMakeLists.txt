cmake_minimum_required(VERSION 3.21)
project(keyword_spotting LANGUAGES C)

set(NNPOOL_OPS AVG)
set(NNPOOL_DTYPES S8)
set(NNPOOL_DIALECTS TFLITE)
add_subdirectory(../.. nnpool EXCLUDE_FROM_ALL)

# add_executable(), with the start-up code and link map of an emulated board.
nnpool_add_firmware(keyword_spotting main.c)
target_link_libraries(keyword_spotting PRIVATE nnpool::nnpool)

# Each way to link the CMSIS-NN drop-in beside CMSIS-NN itself. It is part of the tests, and also a
# project of its own for an installed nnpool.
if(NOT TARGET nnpool::cmsis_nn)
  cmake_minimum_required(VERSION 3.21)
  project(links C)
  enable_testing()
  find_package(nnpool REQUIRED)
endif()

include_directories($<TARGET_PROPERTY:nnpool::cmsis_nn,INTERFACE_INCLUDE_DIRECTORIES>)
add_library(links_main OBJECT main.c)
add_library(links_cmsis_nn_objects OBJECT cmsis_nn.c cmsis_nn_f32.c)
add_library(links_cmsis_nn_f32 OBJECT cmsis_nn_f32.c)
add_library(links_cmsis_nn STATIC $<TARGET_OBJECTS:links_cmsis_nn_objects>)
add_library(links_runtime STATIC runtime.c)
target_link_libraries(links_runtime PRIVATE links_cmsis_nn)

# The program prints how many of the runtime's 14 calls reached nnpool.
function(add_link_test name calls)
  add_executable(link_${name})
  target_link_libraries(link_${name} PRIVATE links_main ${ARGN})
  add_test(NAME link_${name} COMMAND link_${name})
  set_tests_properties(link_${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${calls} calls")
endfunction()

add_link_test(first 14 nnpool::cmsis_nn links_runtime)
add_link_test(last 14 links_runtime links_cmsis_nn nnpool::cmsis_nn)
add_link_test(whole_again 14 -Wl,--whole-archive nnpool::cmsis_nn -Wl,--no-whole-archive links_runtime)
add_link_test(beside_f32_objects 10 links_cmsis_nn_f32 nnpool::cmsis_nn links_runtime)
add_link_test(wrap_objects 14 links_cmsis_nn_objects nnpool::cmsis_nn_wrap links_runtime)
add_link_test(wrap_archive 14 nnpool::cmsis_nn_wrap links_runtime)
# This is the trap that the targets avoid.
add_link_test(not_whole 0 $<TARGET_FILE:nnpool::cmsis_nn> links_runtime)
add_dependencies(link_not_whole nnpool::cmsis_nn)

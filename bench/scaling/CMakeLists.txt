if(NOT TARGET nnpool_reference)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/reference reference)
endif()

add_executable(nnpool_scaling cliffs.c growth.c lists.c main.c race.c study.c
               ../layers.c ../memory.c ../options.c ../problem.c)
target_compile_definitions(nnpool_scaling PRIVATE _DEFAULT_SOURCE)
target_include_directories(nnpool_scaling PRIVATE ..)
target_link_libraries(nnpool_scaling PRIVATE nnpool nnpool_reference m)

if(NOT TARGET nnpool_reference)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/reference reference)
endif()

set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_custom_command(OUTPUT plain_source.c DEPENDS plain.cl ${embed} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DFILES=${CMAKE_CURRENT_SOURCE_DIR}/plain.cl -DNAME=plain_source
          -DOUTPUT=plain_source.c -P ${embed})

add_executable(nnpool_bench_opencl main.c plain.c plain_source.c race.c settings.c table.c
               ../layers.c ../memory.c ../options.c ../problem.c)
target_compile_definitions(nnpool_bench_opencl PRIVATE _DEFAULT_SOURCE)
target_include_directories(nnpool_bench_opencl PRIVATE .. ${PROJECT_SOURCE_DIR}/src
                           ${PROJECT_SOURCE_DIR}/tests/opencl)
target_link_libraries(nnpool_bench_opencl PRIVATE nnpool nnpool_reference m)

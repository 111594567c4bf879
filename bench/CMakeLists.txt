find_package(dnnl 3 CONFIG REQUIRED)
find_package(OpenMP REQUIRED) # to hold oneDNN to one thread
find_library(XNNPACK_LIBRARY XNNPACK REQUIRED)
if(NOT TARGET nnpool_reference)
  add_subdirectory(${PROJECT_SOURCE_DIR}/tests/reference reference)
endif()

add_executable(nnpool_bench
  field.c judge.c layers.c main.c memory.c options.c problem.c report.c timing.c worker.c
  contenders/floor.c contenders/nnpool.c contenders/onednn.c contenders/release.c
  contenders/runtimes.c contenders/xnnpack.c)
target_compile_definitions(nnpool_bench PRIVATE _GNU_SOURCE)
target_include_directories(nnpool_bench PRIVATE .)
target_link_libraries(nnpool_bench PRIVATE
  nnpool nnpool_reference DNNL::dnnl ${XNNPACK_LIBRARY} OpenMP::OpenMP_C ${CMAKE_DL_LIBS} m)

add_library(nnpool_impostor MODULE impostor.c)
target_include_directories(nnpool_impostor PRIVATE ${PROJECT_SOURCE_DIR}/include)

# The floor must use this machine's vector instructions.
set_source_files_properties(contenders/floor.c PROPERTIES COMPILE_OPTIONS -march=native)

# conda's oneDNN lies beside the newer libgomp that it needs. CMake would warn of the two copies
# if it worked out this search path itself.
set_target_properties(nnpool_bench PROPERTIES SKIP_BUILD_RPATH ON)
target_link_options(nnpool_bench PRIVATE LINKER:-rpath,$<TARGET_FILE_DIR:DNNL::dnnl>)

cmake_minimum_required(VERSION 3.21)

file(STRINGS include/nnpool/nnpool.h version REGEX "^#define NNPOOL_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(nnpool VERSION ${version} LANGUAGES C)

string(COMPARE EQUAL "${CMAKE_SYSTEM_NAME}" Generic bare_metal)
option(NNPOOL_FREESTANDING "Build only the core, which needs no operating system" ${bare_metal})
option(NNPOOL_OPENMP "Use OpenMP as the default executor, if it is found" ON)
option(NNPOOL_SHARED "Build the shared library beside the static one" ${PROJECT_IS_TOP_LEVEL})
option(NNPOOL_CLI "Build the nnpool command (needs libpng)" ${PROJECT_IS_TOP_LEVEL})
option(NNPOOL_TESTS "Build the tests (needs cmocka)" OFF)
option(NNPOOL_BENCH "Build the benchmark (needs oneDNN and XNNPACK)" OFF)
option(NNPOOL_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
# The dialects round every float operation, so none may be fused.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla $<$<BOOL:${NNPOOL_WERROR}>:-Werror>)

if(NNPOOL_BOARD)
  include(boards/boards.cmake)
endif()

add_subdirectory(src)
add_subdirectory(compat)
if(NNPOOL_CLI AND NOT NNPOOL_FREESTANDING)
  add_subdirectory(cli)
endif()
if(NNPOOL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(NNPOOL_BENCH)
  add_subdirectory(bench)
endif()

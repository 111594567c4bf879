set(platform posix)
if(NNPOOL_BOARD)
  set(platform board)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL wasm32)
  set(platform wasm)
elseif(WIN32)
  set(platform windows)
endif()
add_library(nnpool_trials STATIC draw_geometry.c draw_input.c draw_problem.c trial.c
            trial_in_place.c trial_report.c platform_${platform}.c)
target_include_directories(nnpool_trials PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/boards)
target_link_libraries(nnpool_trials PUBLIC nnpool nnpool_reference)

# For a library that was built with only some of them.
set(NNPOOL_TEST_DTYPES "" CACHE STRING "Draw only these types, as in S8;S16")
set(NNPOOL_TEST_DIALECTS "" CACHE STRING "Draw only these dialects, as in DEFAULT;TFLITE")
list(TRANSFORM NNPOOL_TEST_DTYPES PREPEND NNPOOL_ OUTPUT_VARIABLE dtypes)
list(TRANSFORM NNPOOL_TEST_DIALECTS PREPEND NNPOOL_DIALECT_ OUTPUT_VARIABLE dialects)
target_compile_definitions(nnpool_trials PRIVATE
                           "$<$<BOOL:${dtypes}>:DRAWN_DTYPES=$<JOIN:${dtypes},$<COMMA>>>"
                           "$<$<BOOL:${dialects}>:DRAWN_DIALECTS=$<JOIN:${dialects},$<COMMA>>>")

# Emulated, the reference is slow, and slowest without an FPU.
set(board_problems 150)
if(NNPOOL_BOARD MATCHES "^(microbit|riscv32-virt)$")
  set(board_problems 100)
endif()
add_plain_test(kernels kernel_runner SOURCES main.c LIBRARIES nnpool_trials
               BOARD_ARGUMENTS "--count ${board_problems}")

add_library(nnpool_trials STATIC draw_geometry.c draw_input.c draw_problem.c trial.c platform_posix.c)
target_include_directories(nnpool_trials PUBLIC .)
target_link_libraries(nnpool_trials PUBLIC nnpool nnpool_reference)

add_executable(kernel_runner main.c)
target_link_libraries(kernel_runner PRIVATE nnpool_trials)
add_test(NAME kernels COMMAND kernel_runner)

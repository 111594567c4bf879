# Link-time replacements for other libraries' pooling functions, one small library each.
add_subdirectory(st)
add_subdirectory(cmsis-nn)

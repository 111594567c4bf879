# Replacements for other libraries' pooling functions, one small library each. nnacl's has no
# target, as it is compiled with its user's headers.

# Builds the target nnpool_NAME, with the headers of the calling folder.
function(nnpool_add_compat_archive target)
  string(REPLACE nnpool_ "" name ${target})
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target}
                             PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                             PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE ${NNPOOL_MCU_OPTIONS})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name}
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_library(nnpool::${name} ALIAS ${target})
endfunction()

# The same, linked whole. Otherwise a call from a later archive would silently go to the library that
# it replaces. A helper takes the target's place on the link line, so that a user's own
# --whole-archive around it does no harm. Its options come before all libraries.
function(nnpool_add_drop_in target)
  string(REPLACE nnpool_ "" name ${target})
  nnpool_add_compat_archive(${target} ${ARGN})
  add_library(${target}_whole INTERFACE)
  set_target_properties(${target}_whole PROPERTIES EXPORT_NAME ${name}_whole)
  set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES_DIRECT ${target}_whole
                        INTERFACE_LINK_LIBRARIES_DIRECT_EXCLUDE "${target};nnpool::${name}")
  target_link_libraries(${target}_whole INTERFACE ${target})
  set(archive "\"$<TARGET_FILE:$<TARGET_NAME:${target}>>\"")
  if(APPLE)
    target_link_options(${target}_whole INTERFACE "SHELL:-force_load ${archive}")
  else()
    target_link_options(${target}_whole INTERFACE
                        "SHELL:-Wl,--whole-archive ${archive} -Wl,--no-whole-archive")
  endif()
endfunction()

# An archive holds its own copy of the loops, so that firmware need not link the core.
# The amalgamation reads the same list.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS loops.txt)
file(STRINGS loops.txt loops)
list(TRANSFORM loops PREPEND ${PROJECT_SOURCE_DIR}/src/cpu/masked/)
add_library(nnpool_compat_loops OBJECT ${loops})
target_include_directories(nnpool_compat_loops PRIVATE ../src ../include)
target_compile_options(nnpool_compat_loops PRIVATE ${NNPOOL_MCU_OPTIONS})

add_subdirectory(cmsis-nn)
add_subdirectory(esp-nn)
add_subdirectory(st)
add_subdirectory(tflite-micro)

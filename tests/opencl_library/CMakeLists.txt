# Finding the OpenCL library. These need no driver, so they run under an emulator too.
add_executable(test_opencl_loader test_loader.c)
target_include_directories(test_opencl_loader PRIVATE ..)
target_link_libraries(test_opencl_loader PRIVATE nnpool_test_support ${CMAKE_DL_LIBS})
target_link_options(test_opencl_loader PRIVATE LINKER:--wrap=dlopen)
add_test(NAME opencl_loader COMMAND test_opencl_loader)

function(add_fake_library name)
  add_library(${name} MODULE fake_library.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  string(TOUPPER ${name} macro)
  target_compile_definitions(test_opencl_loader PRIVATE ${macro}="$<TARGET_FILE:${name}>")
  add_dependencies(test_opencl_loader ${name})
endfunction()

add_fake_library(system_opencl RESULT=7001)
add_fake_library(own_opencl RESULT=7002)
add_fake_library(old_opencl RESULT=7003 clEnqueueMarkerWithWaitList=clEnqueueMarker)

# Compiling this is the test.
if(NNPOOL_CAN_LINK_OPENCL)
  set(header ${PROJECT_SOURCE_DIR}/src/opencl/constants.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(STRINGS ${header} constants REGEX "^#define CL_")
  list(TRANSFORM constants REPLACE "#define ([A-Z_]+) (.*)" "SAME_VALUE(\\1, \\2)")
  list(JOIN constants "\n" constants)
  file(CONFIGURE OUTPUT our_constants.h CONTENT "${constants}\n")
  add_library(opencl_declarations OBJECT declarations.c)
  target_include_directories(opencl_declarations PRIVATE ${PROJECT_SOURCE_DIR}/src
                             ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(opencl_declarations PRIVATE OpenCL::OpenCL)
endif()

# Sets NNPOOL_HAS_OPENCL if the library gets the OpenCL back end, which needs nothing of OpenCL to
# build, and NNPOOL_CAN_LINK_OPENCL if tests and benchmarks can call OpenCL themselves.

# In a build tree of release 1.0, ON is only the old default.
get_property(opencl_help CACHE NNPOOL_OPENCL PROPERTY HELPSTRING)
if(NNPOOL_OPENCL AND opencl_help MATCHES "if its headers and loader are found")
  unset(NNPOOL_OPENCL CACHE)
endif()
set(NNPOOL_OPENCL AUTO CACHE STRING "Build the OpenCL back end: ON, OFF or AUTO")

set(NNPOOL_HAS_OPENCL OFF)
if(NNPOOL_OPENCL STREQUAL AUTO)
  # Not for Windows, where it would add MinGW's thread library to what users must ship.
  if(UNIX AND NOT EMSCRIPTEN AND NOT NNPOOL_FREESTANDING)
    set(NNPOOL_HAS_OPENCL ON)
  endif()
elseif(NNPOOL_OPENCL)
  if(NNPOOL_FREESTANDING)
    message(FATAL_ERROR "NNPOOL_OPENCL: a freestanding build cannot load the OpenCL library")
  elseif(EMSCRIPTEN OR NOT (UNIX OR (WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 8)))
    message(FATAL_ERROR "NNPOOL_OPENCL: the back end needs POSIX or 64-bit Windows")
  endif()
  set(NNPOOL_HAS_OPENCL ON)
endif()
message(STATUS "OpenCL back end: ${NNPOOL_HAS_OPENCL}")

set(NNPOOL_CAN_LINK_OPENCL OFF)
if(NNPOOL_HAS_OPENCL AND (PROJECT_IS_TOP_LEVEL OR NNPOOL_TESTS) AND NOT SKBUILD
   AND NOT CMAKE_CROSSCOMPILING)
  find_package(OpenCL 1.2 QUIET)
  set(NNPOOL_CAN_LINK_OPENCL ${OpenCL_FOUND})
endif()

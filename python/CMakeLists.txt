# The headers are all that an extension needs, so libpython is not looked for.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

set(sources arrays.c compare.c device.c dlpack.c errors.c explain.c keywords.c module.c pool.c
    prepared.c problem.c router.c run.c values.c)
list(TRANSFORM sources PREPEND ext/)
set(package ${CMAKE_CURRENT_BINARY_DIR}/nnpool)

Python_add_library(nnpool_python MODULE ${sources})
target_compile_definitions(nnpool_python PRIVATE Py_LIMITED_API=0x030b0000)
target_link_libraries(nnpool_python PRIVATE nnpool)
if(OpenMP::OpenMP_C IN_LIST nnpool_dependencies)
  find_package(OpenMP REQUIRED COMPONENTS C)
  target_link_libraries(nnpool_python PRIVATE OpenMP::OpenMP_C)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # Keeps another libnnpool in the process from standing in for this one.
  target_link_options(nnpool_python PRIVATE LINKER:--exclude-libs,ALL)
endif()
set_target_properties(nnpool_python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so
                      C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS nnpool_python DESTINATION nnpool)
else()
  # Links to the sources make this folder a PYTHONPATH entry.
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/nnpool nnpool/*)
  list(REMOVE_ITEM entries __pycache__)
  file(MAKE_DIRECTORY ${package})
  foreach(entry ${entries})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/nnpool/${entry} ${package}/${entry} SYMBOLIC)
  endforeach()
endif()

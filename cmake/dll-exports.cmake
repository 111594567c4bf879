# Lists the headers' functions as the DLL's exports. The static library is made of the same objects,
# so __declspec(dllexport) would make every program that links it export them too.
file(GLOB headers ${PROJECT_SOURCE_DIR}/include/nnpool/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})

set(exports "")
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "\nNNPOOL_API[^(]+" declarations "${text}")
  foreach(declaration IN LISTS declarations)
    string(REGEX MATCH "nnpool_[a-z0-9_]+$" name "${declaration}")
    string(APPEND exports "  ${name}\n")
  endforeach()
endforeach()

file(CONFIGURE OUTPUT nnpool.def CONTENT "EXPORTS\n${exports}")
target_sources(nnpool_shared PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/nnpool.def)

# What `cmake --install` writes. Its files find each other by relative paths, so the prefix may move.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nnpool)
set(components "")

macro(nnpool_install_component component)
  install(TARGETS ${ARGN} EXPORT nnpool-${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT nnpool-${component} NAMESPACE nnpool:: DESTINATION ${package_dir}
          FILE nnpool-${component}-targets.cmake)
  list(APPEND components ${component})
endmacro()

if(NNPOOL_FREESTANDING)
  # The drop-ins define other libraries' symbols, which only firmware wants.
  set(archives nnpool_cmsis_nn nnpool_cmsis_nn_wrap nnpool_esp_nn nnpool_st)
  list(TRANSFORM archives APPEND _whole OUTPUT_VARIABLE linked_whole)
  nnpool_install_component(static nnpool nnpool_tflite_micro ${archives} ${linked_whole})
  install(FILES include/nnpool/nnpool.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/nnpool)
  install(DIRECTORY compat/cmsis-nn/include/ compat/esp-nn/include/ compat/st/include/
                    compat/tflite-micro/include/ TYPE INCLUDE)
  install(FILES compat/cmsis-nn/wrap.flags DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/nnpool)
else()
  nnpool_install_component(static nnpool)
  install(DIRECTORY include/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)
endif()
if(TARGET nnpool_shared)
  nnpool_install_component(shared nnpool_shared)
endif()
if(TARGET nnpool_cli)
  install(TARGETS nnpool_cli)
  install(FILES cli/nnpool.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/nnpool)

# The CMake package
configure_file(cmake/nnpool-config.cmake.in package/nnpool-config.cmake @ONLY)
write_basic_package_version_file(package/nnpool-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/nnpool-config.cmake
              ${PROJECT_BINARY_DIR}/package/nnpool-config-version.cmake DESTINATION ${package_dir})

# The pkg-config file
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pc_to_prefix)
foreach(dir LIBDIR INCLUDEDIR)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_${dir} BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}
             OUTPUT_VARIABLE prefix_to_${dir})
endforeach()
set(flags ${nnpool_dependencies})
list(TRANSFORM flags REPLACE OpenMP::OpenMP_C "${nnpool_openmp_flags}")
list(TRANSFORM flags REPLACE Threads::Threads -pthread)
list(TRANSFORM flags REPLACE "^(m|dl)$" "-l\\1")
list(REMOVE_DUPLICATES flags)
list(JOIN flags " " private_libs)
set(libs -lnnpool)
if(NOT TARGET nnpool_shared) # Then every link is static, with --static or without.
  string(APPEND libs " ${private_libs}")
endif()
configure_file(cmake/nnpool.pc.in package/nnpool.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/nnpool.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
